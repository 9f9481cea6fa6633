"""The installed extension under the real pi."""

import json
import os
import shutil
import sys
from typing import NamedTuple

import pytest

from optimizer.agents.installations import extension_launch
from tests.agents import mock_model
from tests.agents.sandbox import AGENTS, installed, running
from tests.hook.harness import hook_cli, new_project, put
from tests.stored import restore

pytestmark = pytest.mark.agent

RED = "rm -f nothing.txt; echo ran-$((40+2))"
ONCE, SESSION, BLOCK = "Allow once", "Allow for this session", "Block"


class Outcome(NamedTuple):
    question: dict | None
    result: str

    @property
    def ran(self):
        return "ran-42" in self.result


@pytest.fixture
def start(home, monkeypatch):
    """Installs the extension, and gives a way to start pi."""
    program = installed("@earendil-works/pi-coding-agent/dist/bundle/cli.js")
    node = shutil.which("node", path=AGENTS / "node/bin") or shutil.which("node")
    project = new_project(home, monkeypatch)
    provider = {"baseUrl": mock_model.URL, "api": "anthropic-messages", "apiKey": "unused"}
    provider["models"] = [{"id": "mock"}]
    put(home / ".pi/agent/models.json", {"providers": {"mock": provider}})
    assert hook_cli("install", "--agent", "pi", "--yes").exit_code == 0
    argv = [os.path.realpath(node), program, "--offline", "--no-session", "--model", "mock/mock"]
    return lambda *arguments: running([*argv, *arguments], home, project)


def attempt(pi, command, choice=None, tool="bash"):
    """Has the model try `command`. With no `choice`, a question is dismissed."""
    pi.send(type="prompt", message=f"run {tool} {command}")
    return outcome_of(pi, choice)


def outcome_of(pi, choice=None):
    question, result = None, ""
    for event in pi.events():
        if event.get("method") == "select":
            question = event
            answer = {"value": choice} if choice else {"cancelled": True}
            pi.send(type="extension_ui_response", id=event["id"], **answer)
        elif event["type"] == "tool_execution_end":
            result = json.dumps(event["result"]["content"])
        elif event["type"] == "agent_end":
            break
    return Outcome(question, result)


def slash(pi, text):
    pi.send(type="prompt", message=text)
    return next(event["message"] for event in pi.events() if event.get("method") == "notify")


def test_allow_once_asks_again_and_harmless_commands_never_ask(start):
    with start("--mode", "rpc") as pi:
        harmless = attempt(pi, "git add . && echo ran-$((40+2))")
        first, second = attempt(pi, RED, ONCE), attempt(pi, RED, ONCE)
    assert harmless.ran and harmless.question is None
    assert first.ran and first.question["options"] == [ONCE, SESSION, BLOCK]
    assert "`rm -f nothing.txt` is graded risky" in first.question["title"]
    assert second.question


def test_a_session_approval_covers_one_exact_command_until_it_is_cleared(start):
    with start("--mode", "rpc") as pi:
        assert attempt(pi, RED, SESSION).ran
        again = attempt(pi, RED)
        assert again.ran and again.question is None
        assert attempt(pi, RED.replace("nothing", "other")).question
        assert slash(pi, "/clear-allowed") == "Forgot 1 allowed command."
        assert attempt(pi, RED, SESSION).question
        pi.send(type="new_session")
        next(event for event in pi.events() if event.get("command") == "new_session")
        assert attempt(pi, RED).question


def test_blocking_or_dismissing_stops_the_command_and_tells_the_model_why(start):
    with start("--mode", "rpc") as pi:
        for outcome in (attempt(pi, RED, BLOCK), attempt(pi, RED)):
            assert not outcome.ran
            assert "Blocked by the user" in outcome.result and "risky" in outcome.result


def test_test_pattern_shows_the_grade(start):
    with start("--mode", "rpc") as pi:
        assert slash(pi, "/test-pattern git reset --hard").startswith("destructive: would be asked")
        assert slash(pi, "/test-pattern git status").startswith("read: would run")
        assert slash(pi, "/test-pattern").startswith("Usage")


def test_with_no_ui_a_red_command_is_blocked_with_the_reason(start):
    with start("--mode", "json", f"run bash {RED}") as pi:
        pi.close_input()
        outcome = outcome_of(pi)
    assert not outcome.ran
    assert "nobody to ask" in outcome.result and "is graded risky" in outcome.result


def test_without_permopt_every_command_is_asked_about(start, home):
    extension = home / ".pi/agent/extensions/permopt.ts"
    extension.write_text(extension.read_text().replace(sys.executable, "/gone/python"))
    with start("--mode", "rpc") as pi:
        outcome = attempt(pi, "echo ran-$((40+2))", ONCE)
    assert outcome.ran and "permopt could not be run" in outcome.question["title"]


def test_powershell_is_asked_about_and_no_approval_for_bash_covers_it(start):
    with start("--mode", "rpc", "--tools", "bash,powershell") as pi:
        assert attempt(pi, "git reset --hard", SESSION).question
        outcome = attempt(pi, "git reset --hard", BLOCK, tool="powershell")
    assert "Blocked by the user" in outcome.result


def test_the_hook_is_told_which_tool_was_called(start, home):
    echo = "console.log(JSON.stringify({ask: true, reason: fs.readFileSync(0, 'utf8')}))"
    extension = home / ".pi/agent/extensions/permopt.ts"
    launch = json.dumps(extension_launch(str(extension)).argv)
    stand_in = f"[process.execPath, '-e', {json.dumps(echo)}]"
    extension.write_text(extension.read_text().replace(launch, stand_in))
    with start("--mode", "rpc", "--tools", "bash,powershell") as pi:
        for tool in ("bash", "powershell"):
            assert f'"tool":"{tool}"' in attempt(pi, "ls", tool=tool).question["title"]


@pytest.mark.parametrize(
    ("saved", "default", "loads"),
    [
        ({}, "ask", False),
        ({".": True}, "never", True),
        ({"..": True, ".": None}, "ask", True),
        ({"..": True, ".": False}, "always", False),
        ({}, "always", True),
    ],
)
def test_status_passes_only_if_pi_loads_the_projects_extension(start, home, saved, default, loads):
    hook_cli("uninstall", "--agent", "pi", "--yes")
    hook_cli("install", "--agent", "pi", "--scope", "project", "--yes")
    put(home / ".pi/agent/trust.json", {os.path.realpath(f): d for f, d in saved.items()})
    put(home / ".pi/agent/settings.json", {"defaultProjectTrust": default})
    with start("--mode", "rpc") as pi:
        assert attempt(pi, RED).ran is not loads
    status = hook_cli("status", "--agent", "pi")
    assert (status.exit_code, "/trust" in status.stdout) == ((0, False) if loads else (1, True))


def test_the_extension_of_0_1_0_still_guards(start, home):
    restore(home)
    with start("--mode", "rpc") as pi:
        assert attempt(pi, "echo ran-$((40+2))").ran
        assert "is graded risky" in attempt(pi, RED).question["title"]
