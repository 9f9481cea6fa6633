import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.errors import PermoptError
from optimizer.tasks import RUNNERS, Step, steps_of
from optimizer.workspace.paths import portable

MANIFESTS = {
    "package.json": ("package.json", '{"scripts": {"test": "run it"}}'),
    "monorepo": ("package.json", '{"scripts": {"test": "run it"}}'),
    "make": ("Makefile", "test:\n\trun it\n"),
    "just": ("Justfile", "test:\n  run it\n"),
    "mise": ("mise.toml", "tasks.test = 'run it'"),
    "composer.json": ("composer.json", '{"scripts": {"test": "run it"}}'),
    "deno.json": ("deno.json", '{"tasks": {"test": "run it"}}'),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_script_is_found_the_way_its_tool_does(runner, texts, root):
    file, content = MANIFESTS[runner]
    assert texts(runner, "test", {f"../{file}": content}) is None
    assert texts(runner, "other", {file: "\ufeff" + content.replace("\n", "\r\n")}) is None
    top = portable(str(root))
    assert steps_of(runner, "test", top, top) == [Step("test", top, "run it")]
    assert texts(runner, "test", {}, folder="src") == (
        None if runner in ("make", "monorepo") else ["run it"]
    )


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_broken_manifest_is_an_error(runner, texts):
    with pytest.raises(PermoptError):
        texts(runner, "test", {MANIFESTS[runner][0]: "x $(oops {"})


def test_a_linked_worktree_has_its_own_manifest(texts):
    files = {"../tax/.git": "", "../tax/package.json": {"scripts": {"test": "deploy"}}}
    texts("make", "", files)
    assert texts("package.json", "test", {}, folder="../tax/src") == ["deploy"]


PIECES = [
    *"\n\n\t :=$(){}[],'\"`#%@\\;+/",
    "test",
    "x",
    ":=",
    "if ",
    "define ",
    "call ",
    "{{",
    "}}",
]


@pytest.mark.parametrize("runner", ["make", "just"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25))
def test_whatever_follows_a_script_never_hides_it(runner, texts, pieces):
    file, content = MANIFESTS[runner]
    with contextlib.suppress(PermoptError):
        assert "run it" in texts(runner, "test", {file: content + "x:\n" + "".join(pieces)})
