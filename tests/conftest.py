"""Every test runs in a throwaway home, so none can touch real settings or history."""

import os
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if (mark := item.get_closest_marker("posix")) and os.name != "posix":
        pytest.skip(f"needs POSIX: {mark.args[0]}")
    if item.get_closest_marker("agent") and sys.platform != "linux":
        pytest.skip("needs Linux: the agents run in bubblewrap")


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def home(tmp_path, cache_folder, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_folder))
    others = ("CLAUDE_PROJECT_DIR", "FORCE_COLOR", "GIT_CONFIG_GLOBAL")
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", *others):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(
        "optimizer.agents.claude.settings.managed_folder", lambda: str(tmp_path / "managed")
    )
    return folder


@pytest.fixture
def shop(home, monkeypatch):
    """An empty repository in the throwaway home, as the current folder."""
    folder = home / "shop"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder
