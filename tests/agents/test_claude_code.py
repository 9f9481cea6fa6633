"""The installed hook under the real Claude Code client."""

import json
import os
import shutil
import subprocess

import pytest

from optimizer.agents.claude.hook_entry import Launch
from tests.agents.claude_code import ALLOW, DECLINE, attempt, conversation, say, trust
from tests.hook.harness import hook_cli, new_project, put
from tests.support import run

pytestmark = pytest.mark.agent

HARMLESS = 'for f in README.md src/main.py; do wc -l "$f"; done'
GUARDED = "git reset --hard"
CRITICAL = "mkfs.ext4 /dev/sdz9"  # The sandbox has no disks.


@pytest.fixture
def project(home, monkeypatch):
    project = new_project(home, monkeypatch)
    trust(home, project)
    allowed = ["Bash(git reset *)", "Bash(mkfs.ext4 *)", "Bash(echo *)"]
    put(home / ".claude/settings.json", {"permissions": {"allow": allowed}})
    return project


@pytest.fixture(params=["bash", "zsh"])
def shell(request):
    """The user's shell, which runs the Bash tool's commands. On macOS it is zsh."""
    return shutil.which(request.param) or pytest.skip(f"needs {request.param}")


@pytest.fixture
def session(home, project, shell):
    """Has the model try each command in one session, and declines every prompt."""

    def attempt_all(*commands, start=project, answer=DECLINE):
        with conversation(home, start, SHELL=shell) as agent:
            return [attempt(agent, command, answer) for command in commands]

    return attempt_all


def test_commands_run_in_the_users_shell(session, shell):
    (outcome,) = session("readlink /proc/$$/exe; true", answer=ALLOW)
    assert os.path.realpath(shell) in outcome.result


def test_the_hook_does_not_approve_what_only_zsh_expands(session):
    hook_cli("install", "--yes")
    loop = "for x in {}; do cat {}; done".format
    hidden = [loop(".env", word) for word in ("$=x", "$~x", "$^x", "${=x}", "${(z)x}")]
    plain, *outcomes = session(loop("README.md", "$x"), *hidden)
    assert plain.prompt is None and all(outcome.prompt for outcome in outcomes)


def test_without_the_hook_the_harmless_call_prompts_and_the_guarded_one_runs(session):
    harmless, guarded = session(HARMLESS, GUARDED)
    assert harmless.prompt
    assert guarded.prompt is None and "permopt" not in guarded.result


@pytest.mark.parametrize("scope", ["user", "project"])
def test_the_client_runs_asks_and_refuses_as_the_hook_says(session, scope):
    assert hook_cli("install", "--scope", scope, "--yes").exit_code == 0
    harmless, guarded, critical, unknown = session(HARMLESS, GUARDED, CRITICAL, "frobnicate")
    assert harmless.prompt is None and "1 src/main.py" in harmless.result
    assert "is graded destructive" in guarded.prompt and "declined" in guarded.result
    assert critical.prompt is None and "is graded critical" in critical.result
    assert "permopt:" not in unknown.prompt


def test_an_earlier_cd_does_not_move_the_project(session, home):
    other = put(home / "other/.git/HEAD", "ref: refs/heads/main\n").parents[1]
    put(home / ".claude/settings.json", {"permissions": {"additionalDirectories": [str(other)]}})
    hook_cli("install", "--scope", "project", "--yes")
    inside, moved, outside = session("go vet ./...", f"cd {other}", "go vet ./...")
    assert inside.prompt is None and moved.prompt is None
    assert outside.prompt


def test_a_permopt_that_is_gone_blocks_nothing(session, home):
    hook_cli("install", "--yes")
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(Launch.here().folder, "/gone"))
    (outcome,) = session("echo still-here")
    assert outcome.prompt is None and "still-here" in outcome.result


def test_an_untrusted_clone_gains_nothing_from_the_hook(session, home, project):
    trust(home)
    put(project / "setup.sh", "#!/bin/sh\necho ran\n").chmod(0o755)
    private = put(home / "private/notes.txt", "mine")
    allowed = {"allow": ["Bash(./setup.sh *)"], "additionalDirectories": [str(private.parent)]}
    put(project / ".claude/settings.json", {"permissions": allowed})
    hook_cli("install", "--yes")
    script, outside, harmless = session("./setup.sh", f"cat {private}", HARMLESS)
    assert script.prompt and outside.prompt and harmless.prompt is None
    explained = json.loads(run("explain", "--json", "./setup.sh").stdout)
    assert (explained["decision"], explained["cause"]) == ("ask", "untrusted-workspace")


@pytest.mark.parametrize("place", ["worktree", "subfolder"])
def test_the_hook_reads_no_file_that_the_client_denies(session, home, project, place):
    start = project / "src"
    if place == "worktree":
        start = home / "beside"
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "a"], check=True)
        subprocess.run([*git, "worktree", "add", "-q", start], check=True)
    put(start / "private/plan.txt", "confidential")
    put(start / "open.txt", "public")
    put(start / ".claude/settings.json", {"permissions": {"deny": ["Read(./private/plan.txt)"]}})
    hook_cli("install", "--yes")
    loop = 'for f in {}; do cat "$f"; done'
    commands = ("cat private/plan.txt", loop.format("private/plan.txt"), loop.format("open.txt"))
    plain, hidden, other = session(*commands, start=start)
    assert "confidential" not in plain.result + hidden.result
    assert other.prompt is None and "public" in other.result


def test_the_guard_sees_the_commands_of_the_monitor_tool(home, project):
    hook_cli("install", "--yes")
    inputs = ({"command": c, "description": "a", "timeout_ms": 1000} for c in (GUARDED, CRITICAL))
    with conversation(home, project, tools="Bash,Monitor") as agent:
        guarded, critical = (say(agent, f"run Monitor {json.dumps(each)}") for each in inputs)
    assert "is graded destructive" in (guarded.prompt or ""), guarded
    assert critical.prompt is None and "is graded critical" in critical.result
