import json

import pytest

from optimizer.hook.main import reply_to
from tests.hook.harness import decision_in, event_for, put


@pytest.fixture
def decide(project):
    def decision(command, trust="check", guard="high", cwd=project, **more):
        words = ["--trust", trust, "--guard", guard]
        return decision_in(reply_to(event_for(command, cwd, **more), words))

    return decision


def test_trust_sets_how_much_is_approved(decide):
    commands = ("gh pr view 3", "go test ./...", "git add src", "git push")
    for approved, trust in enumerate(("read", "check", "edit"), 1):
        expected = ["allow"] * approved + [None] * (4 - approved)
        assert [decide(command, trust) for command in commands] == expected
    assert decide("git add src", "critical") is None


def test_plan_mode_approves_reads_only_whatever_the_rules(decide, home):
    put(home / ".claude/settings.json", {"permissions": {"allow": ["Bash(go test *)"]}})
    assert decide("go test ./...", "edit", permission_mode="plan") is None
    assert decide("gh pr view 3", permission_mode="plan") == "allow"


@pytest.mark.parametrize("told", [{"classifyAllShell": True}, {"hard_deny": ["Never use gh"]}])
def test_a_classifier_that_the_user_steers_is_not_skipped(decide, home, told):
    assert decide("gh pr view 3", permission_mode="auto") == "allow"
    put(home / ".claude/settings.json", {"autoMode": told})
    assert decide("gh pr view 3", permission_mode="auto") is None
    assert decide("gh pr view 3") == "allow"


@pytest.mark.parametrize("more", [{"dangerouslyDisableSandbox": True}, {"allowed_domains": ["a"]}])
def test_widening_the_clients_sandbox_is_never_approved(decide, more):
    assert decide("", tool_input={"command": "pwd", "description": "x", "timeout": 5}) == "allow"
    assert decide("", tool_input={"command": "pwd", **more}) is None


def test_another_agent_is_guarded_but_gets_no_approval(project):
    def decision(command):
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project)}
        event |= {"timestamp": "2027-01-04T10:00:00Z", "tool_name": "Bash"}
        payload = json.dumps(event | {"tool_input": {"command": command}}).encode()
        return decision_in(reply_to(payload, []))

    assert [decision(c) for c in ("pwd", "git reset --hard", "rm -rf /")] == [None, "ask", "deny"]


@pytest.mark.parametrize("holder", ["", "src"])
@pytest.mark.parametrize("rule", ["Read(./main.py)", "Read(./private/**)", "Read(/private/**)"])
def test_a_read_rule_holds_in_a_session_started_in_a_subfolder(
    decide, project, monkeypatch, holder, rule
):
    start = put(project / "src/private/main.py", "").parents[1]
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(start))
    assert decide("xxd private/main.py", cwd=start) == "allow"
    put(project / holder / ".claude/settings.local.json", {"permissions": {"deny": [rule]}})
    assert decide("xxd private/main.py", cwd=start) is None


def test_a_reason_hides_a_password_that_only_the_next_part_gives_away(project):
    command = "sudo rm -rf tulip | true; echo tulip | docker login --password-stdin"
    assert "rm -rf ***" in reply_to(event_for(command, project), [])


def test_the_project_stays_where_the_client_started(decide, project, home, monkeypatch):
    other = put(home / "other/.git/HEAD", "").parents[1]
    assert decide("go test ./...", cwd=other) == "allow"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    for command in ("go test ./...", "ls", "cat notes.txt", "git log", "rg word"):
        assert decide(command, cwd=other) is None
    assert decide("rm -rf dist", cwd=other) == "ask"
    assert decide(f"cd '{project}' && git log", cwd=other) == "allow"


@pytest.mark.parametrize(
    ("guard", "environment", "expected"),
    [
        ("high", {}, [None, "ask", "deny"]),
        ("critical", {}, [None, None, "deny"]),
        ("off", {}, [None, None, None]),
        ("high", {"PERMOPT_DENY_AT": "high"}, [None, "deny", "deny"]),
        ("high", {"PERMOPT_ASK_AT": "moderate"}, ["ask", "ask", "deny"]),
        ("high", {"PERMOPT_DENY_AT": "off"}, [None, "ask", "ask"]),
        ("high", {"PERMOPT_ASK_AT": "x", "PERMOPT_DENY_AT": "x"}, [None, "ask", "deny"]),
        ("high", {"PERMOPT_HOOK": "off"}, [None, None, None]),
    ],
)
def test_thresholds(decide, monkeypatch, guard, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    commands = ("git push", "git reset --hard", "rm -rf ~")
    assert [decide(command, guard=guard) for command in commands] == expected


@pytest.mark.parametrize(
    "name", [".claude/settings.json", ".config/permopt/config.toml", "my shop/.permopt.toml"]
)
def test_a_broken_file_ends_approvals_but_not_the_guard(decide, home, name):
    put(home / name, "{ broken,")
    assert [decide(c) for c in ("pwd", "git reset --hard", "rm -rf /")] == [None, "ask", "deny"]


def test_the_users_patterns_outlive_a_broken_project_config(decide, home, project):
    patterns = '[[patterns]]\nprefix = "shipit"\ngrade = "destructive"'
    put(home / ".config/permopt/config.toml", patterns)
    put(project / ".permopt.toml", "[")
    assert decide("shipit now") == "ask"


def test_a_reason_names_the_part_and_a_safer_way_and_leaks_nothing(project):
    token = "ghp_" + "a1" * 18
    command = f"ls && git push -f https://{token}@example.com/r '\x1b[2J'"
    reply = json.loads(reply_to(event_for(command, project), []))
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert "`git push -f" in reason and "Safer:" in reason and "ls &&" not in reason
    assert token not in reason and reason.isprintable()


def test_other_events_and_tools_get_no_answer(decide):
    assert decide("rm -rf /", hook_event_name="PermissionRequest") is None
    assert decide("rm -rf /", tool_name="Write") is None


class TestFaultsOfSimilarTools:
    def test_prose_in_a_heredoc_is_no_command_unless_a_shell_reads_it(self, decide):
        body = "<<'END'\ngit clean -fd\nEND"
        assert decide(f"cat > guide.txt {body}") is None
        assert decide(f"sh {body}") == "ask"

    def test_a_loop_is_judged_by_its_body(self, decide):
        assert decide('for n in 7 8; do gh issue view "$n"; done') == "allow"
        assert decide('for n in 7 8; do gh issue close "$n"; done') is None

    def test_a_proxy_is_never_safe_until_it_is_declared_a_wrapper(self, decide, home):
        assert decide("squeeze git status") is None
        put(home / ".config/permopt/config.toml", 'wrappers = ["squeeze"]')
        assert decide("squeeze git status") == "allow"
        assert decide("squeeze git clean -fdx") == "ask"

    def test_deep_nesting_gets_no_approval(self, decide):
        assert decide("echo " + "$(" * 200) == "ask"
        assert decide("echo " + "$(echo " * 200 + ")" * 200) == "ask"

    def test_an_unknown_command_gets_silence_not_a_question(self, project):
        assert reply_to(event_for("frobnicate --everything", project), []) == ""


@pytest.mark.parametrize(
    ("command", "decision"),
    [("Remove-Item -Recurse -Force src", "ask"), ("Get-ChildItem", None), ("ls", None)],
)
def test_powershell_is_guarded_and_never_approved(project, command, decision):
    event = event_for(command, project, tool_name="PowerShell")
    assert decision_in(reply_to(event, [])) == decision
    for_pi = json.dumps({"tool": "powershell", "command": command, "cwd": str(project)}).encode()
    assert json.loads(reply_to(for_pi, ["--agent", "pi"]))["ask"] is bool(decision)
