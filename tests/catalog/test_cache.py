import os
from pathlib import Path

import pytest

from optimizer.catalog.cache import cached
from optimizer.workspace.paths import cache_folder


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "a.toml").write_text("a")
    assert cached([str(tmp_path / "a.toml")], lambda: {"n": 1}) == {"n": 1}
    return tmp_path / "a.toml"


def load(source):
    return cached([str(source)], lambda: {"n": 2})["n"]


@pytest.mark.posix("file modes")
def test_it_is_built_once_and_kept_private(source):
    assert load(source) == 1
    assert all(not path.stat().st_mode & 0o077 for path in Path(cache_folder()).iterdir())


def test_it_is_built_again_when_a_source_changes(source):
    source.write_text("ab")
    assert load(source) == 2


@pytest.mark.parametrize("spoil", [lambda p: p.write_bytes(b"\xff"), lambda p: os.chmod(p, 0o666)])
@pytest.mark.posix("file modes")
def test_a_damaged_or_world_writable_cache_is_not_used(source, spoil):
    spoil(next(Path(cache_folder()).iterdir()))
    assert load(source) == 2
