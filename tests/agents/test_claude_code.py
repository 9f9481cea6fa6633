"""The installed hook under the real Claude Code client."""

import json
import subprocess
from typing import NamedTuple

import pytest

from optimizer.agents.claude.hook_entry import Launch
from tests.agents import mock_model
from tests.agents.sandbox import installed, running
from tests.hook.harness import hook_cli, new_project, put
from tests.support import run

pytestmark = pytest.mark.agent

HARMLESS = 'for f in README.md src/main.py; do wc -l "$f"; done'
GUARDED = "git reset --hard"
CRITICAL = "mkfs.ext4 /dev/sdz9"  # The sandbox has no disks.


class Outcome(NamedTuple):
    prompt: str | None
    result: str


@pytest.fixture
def project(home, monkeypatch):
    project = new_project(home, monkeypatch)
    trusted = {str(project): {"hasTrustDialogAccepted": True}}
    put(home / ".claude/.claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    allowed = ["Bash(git reset *)", "Bash(mkfs.ext4 *)", "Bash(echo *)"]
    put(home / ".claude/settings.json", {"permissions": {"allow": allowed}})
    return project


@pytest.fixture
def session(home, project):
    """Has the model try each command in one session, and declines every prompt."""
    client = installed("@anthropic-ai/claude-code-linux-*64/claude")
    argv = [client, "-p", "--verbose", "--tools", "Bash,Monitor", "--permission-mode", "default"]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    argv += ["--permission-prompt-tool", "stdio"]
    environment = {
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_BASE_URL": mock_model.URL,
        "ANTHROPIC_API_KEY": "unused",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def attempt_all(*commands, start=project, tool="Bash"):
        with running(argv, home, start, **environment) as agent:
            return [attempt(agent, tool, command) for command in commands]

    return attempt_all


def attempt(agent, tool, command):
    agent.send(type="user", message={"role": "user", "content": f"run {tool} {command}"})
    prompt, result = None, ""
    for event in agent.events():
        if event["type"] == "control_request":
            prompt = json.dumps(event["request"])
            answer = {"subtype": "success", "request_id": event["request_id"]}
            answer["response"] = {"behavior": "deny", "message": "declined"}
            agent.send(type="control_response", response=answer)
        elif event["type"] == "user":
            result = json.dumps(event["message"]["content"])
        elif event["type"] == "result":
            break
    return Outcome(prompt, result)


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
    put(home / ".claude/.claude.json", {"hasCompletedOnboarding": True, "projects": {}})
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


def test_the_guard_sees_the_commands_of_the_monitor_tool(session):
    hook_cli("install", "--yes")
    guarded, critical = session(GUARDED, CRITICAL, tool="Monitor")
    assert "is graded destructive" in (guarded.prompt or ""), guarded
    assert critical.prompt is None and "is graded critical" in critical.result
