"""What 0.1.0 stored still works."""

import json
import subprocess

import pytest

from tests.hook.harness import decision_in, event_for, hook_cli
from tests.stored import restore
from tests.support import run


@pytest.fixture(autouse=True)
def stored(home, shop):
    restore(home)


def hooks_in(home):
    groups = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_undo_takes_back_the_rules_that_it_added(shop):
    assert run("undo", "--yes").exit_code == 0
    settings = json.loads((shop / ".claude/settings.local.json").read_text())
    assert settings == {"permissions": {"allow": ["Bash(git push *)"]}}


@pytest.mark.parametrize(
    ("command", "grade"),
    [
        ("shrinkout jobctl list", "read"),
        ("jobctl list --export a.py", "review"),
        ("kubectl apply -f a.yaml", "destructive"),
        ("make release", "risky"),
    ],
)
def test_the_users_and_the_projects_config_still_grade(command, grade):
    assert json.loads(run("classify", "--json", command).stdout)["grade"] == grade


def test_an_accepted_finding_stays_accepted(shop):
    assert "git push --force" not in run("audit", "--all").stdout
    (shop / ".claude/settings.local.accepted.json").unlink()
    assert "git push --force" in run("audit", "--all").stdout


@pytest.mark.posix("sh")
def test_the_hook_entry_still_approves_and_guards(home, shop):
    (entry,) = hooks_in(home)
    for command, decision in {
        "pwd": "allow",
        "git reset --hard": "ask",
        "rm -rf /": "deny",
    }.items():
        reply = subprocess.check_output(["sh", "-c", entry], input=event_for(command, shop))
        assert decision_in(reply) == decision


def test_status_finds_the_entry_and_the_extension():
    shown = hook_cli("status", "--json").stdout
    assert '"claude"' in shown and '"pi"' in shown and json.loads(shown)["ok"]


def test_installing_again_replaces_the_entry_and_the_extension(home):
    (old,) = hooks_in(home)
    hook_cli("install", "--yes")
    hook_cli("install", "--agent", "pi", "--yes")
    (new,) = hooks_in(home)
    assert new != old and "powershell" in (home / ".pi/agent/extensions/permopt.ts").read_text()


def test_uninstalling_removes_the_entry_and_the_extension(home):
    hook_cli("uninstall", "--yes")
    hook_cli("uninstall", "--agent", "pi", "--yes")
    assert "optimizer" not in (home / ".claude/settings.json").read_text()
    assert not (home / ".pi/agent/extensions/permopt.ts").exists()
