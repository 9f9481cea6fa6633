import pytest

from optimizer.hook.main import reply_to
from tests.hook.harness import decision_in, event_for, new_project


@pytest.fixture
def decide(home, monkeypatch):
    project = new_project(home, monkeypatch)
    (project / "out").symlink_to(project / "src")
    (project / "dist").mkdir()
    (project / "dist/link").symlink_to(project / "src")
    return lambda command: decision_in(reply_to(event_for(command, project), ["--trust", "off"]))


def test_tidying_does_not_ask(decide):
    for command in (
        "rm -rf node_modules dist",
        "rm -rf /tmp/scratch-1 2>/dev/null",
        "cd /tmp && rm -rf scratch-1",
        "rm README.md",
    ):
        assert decide(command) is None, command


def test_what_only_looks_like_tidying_asks(decide):
    for command in (
        "rm -rf dist src",
        "rm -rf src/build",
        "rm -rf /var/tmp/*",
        "rm -rf /tmp/$NAME",
        "rm -rf ~/other/node_modules",
        "rm -rf out/",
        "rm -rf dist/*/",
        "rm -rf dist/link/../src",
        "rm -rf dist && git reset --hard 2>/dev/null",
    ):
        assert decide(command) == "ask", command


def test_the_worst_part_decides(decide):
    assert decide("git reset --hard; rm -rf ~") == "deny"
