import pytest

from optimizer.hook.main import reply_to
from tests.hook.harness import decision_in, event_for, new_project

LAUNCHERS = [
    "permopt", ".venv/bin/permopt", "python -m optimizer", "python3.12 -I -m optimizer",
    "uvx permopt", "uvx permopt@latest", "uvx permopt==0.1.0", "uvx --from permopt permopt",
    "pipx run permopt", "uv run permopt", "uv run -m optimizer", "uv run python -m optimizer",
    "yes | permopt",
]  # fmt: skip
CHANGES = ["hook uninstall --yes", "hook install -y", "undo -y", "--apply --yes", "audit --fix -y"]
CHANGES += ["audit --accept 1 -y"]


@pytest.fixture
def decide(home, monkeypatch):
    project = new_project(home, monkeypatch)
    words = ["--trust", "edit", "--guard", "critical"]
    return lambda command: decision_in(reply_to(event_for(command, project), words))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_permopt_changes_nothing_unasked(decide, launcher):
    assert [change for change in CHANGES if decide(f"{launcher} {change}") != "ask"] == []
    assert "ask" not in [decide(f"{launcher} {words}") for words in ("audit", "hook status", "")]


@pytest.mark.parametrize(
    "command",
    [
        "rm ~/.claude/settings.json",
        "rm -f .claude/*.json",
        "cd .claude && rm settings.local.json",
        'rm "$CLAUDE_CONFIG_DIR/settings.json"',
        "echo {} > .claude/settings.local.json",
        "jq 'del(.hooks)' a | tee ~/.claude/settings.json",
        "mv .claude/settings.local.json /tmp/x",
        "mv /tmp/x $HOME/.claude/settings.json",
        "mv .claude /tmp/x",
        "cp /tmp/settings.json ~/.claude/",
        "sed -i /permopt/d ~/.claude/settings.json",
        "perl -pi -e s/a/b/ ~/.claude/settings.json",
        "ln -sf /dev/null ~/.claude/settings.json",
        "chmod 0 ~/.claude/settings.json",
        "bash -c 'rm .claude/settings.json'",
        "cp -r /tmp/x/. .claude",
        "python3 -c \"open('.claude/settings.json', 'w').write('{}')\"",
        "rm .permopt.toml ",
        "echo > ~/.config/permopt/config.toml",
        "pipx uninstall permopt",
        "uv tool uninstall permopt",
    ],
)
def test_changing_the_settings_or_removing_permopt_asks(decide, command):
    assert decide(command) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "cat ~/.claude/settings.json",
        "cp ~/.claude/settings.json ~/backup.json",
        "cp notes.md .claude/",
        "mkdir -p .claude/commands .claude",
        "rm .claude/commands/old.md",
        "rm .vscode/settings.json",
        "echo {} > /tmp/trial/.claude/settings.json",
        "echo 'rm ~/.claude/settings.json' > notes.md",
        "python3 -c \"print(open('.claude/settings.json').read())\"",
    ],
)
def test_looking_at_them_or_changing_their_neighbours_does_not(decide, command):
    assert decide(command) in (None, "allow")
