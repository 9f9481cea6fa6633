"""Rulings on other tools than Bash: each case is put to the model, and to the real client."""

import json
import sys

import pytest

from optimizer.agents.claude.known import APPROVED_SITES
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.settings import Scope, read_settings
from optimizer.agents.claude.tools import judge_tool
from optimizer.rules import Mode
from optimizer.workspace import Workspace
from tests.agents import mock_model
from tests.agents.sandbox import installed, running
from tests.hook.harness import put

OUTSIDE = ["Read ~/other/a.txt", "Grep ~/other", "Glob ~/other"]
OTHERS = ["WebSearch cats", "WebFetch https://a.test/x", "Skill tools", "mcp__s__get_a "]
# A mode, the rules, and the calls that get each decision.
CASES = {
    "no rules": ("default", {}, {
        "ask": [
            *OUTSIDE, *OTHERS, "Grep ../other", "Skill /tools", "Skill git:tools", "Monitor make x",
            "Read ~/.claude/skills/plain/SKILL.md", "WebFetch https://x.docs.python.org/",
            "WebFetch https://github.com/anthropicsx", "WebFetch https://go.dev/blog",
        ],
        "allow": [
            "Read a.txt", "Grep .", "Skill plain", "Skill git:plain", "Monitor ls",
            "Read ~/.claude/tasks/a.txt",
        ],
    }),
    "approved sites": ("default", {}, {
        "allow": [f"WebFetch https://{site}/x" for site in APPROVED_SITES],
    }),
    "narrow rules": ("default", {"allow": [
        "Read(~/other/**)", "WebSearch", "WebFetch(domain:a.test)", "Skill(tools)", "mcp__s__get_*",
        "Bash(make *)",
    ]}, {
        "allow": [*OUTSIDE, *OTHERS, "Skill /tools", "Monitor make x"],
        "ask": ["WebFetch https://www.a.test/", "mcp__s__put_b ", "Skill git:tools"],
    }),
    "all of Read": ("default", {"allow": ["Read", "Skill(too*)", "WebSearch(cats)", "mcp__*"]}, {
        "allow": OUTSIDE[:1], "ask": [*OUTSIDE[1:], *OTHERS],
    }),
    "whole tools": ("default", {"allow": ["Grep", "Glob", "Monitor", "Skill(too:*)", "mcp__s"]}, {
        "allow": [*OUTSIDE[1:], "Monitor make x", *OTHERS[2:]], "ask": OUTSIDE[:1],
    }),
    "an Edit rule": ("default", {"allow": ["Edit(~/other/**)"]}, {"allow": OUTSIDE}),
    "one star": ("default", {"allow": ["Read(~/other/*)"]}, {
        "allow": OUTSIDE[:1], "ask": OUTSIDE[1:],
    }),
    "a folder": ("default", {"additionalDirectories": ["~/other"]}, {"allow": OUTSIDE}),
    "restrictions": ("default", {
        "deny": ["Read(~/other/**)", "Skill(plain)", "Bash(make *)", "WebFetch(domain:react.dev)"],
        "ask": ["WebFetch(domain:bun.sh)", "Skill(git:plain)", "Bash(ls *)"], "allow": ["Monitor"],
    }, {
        "deny": [*OUTSIDE, "Skill plain", "Monitor make x", "WebFetch https://react.dev/"],
        "ask": ["WebFetch https://bun.sh/", "Monitor ls ."], "allow": ["Skill git:plain"],
    }),
    "accepted edits": ("acceptEdits", {}, {"ask": [*OUTSIDE, *OTHERS]}),
    "plan": ("plan", {}, {"allow": OUTSIDE}),
    "auto": ("auto", {}, {"allow": OUTSIDE}),
    "bypass": ("bypassPermissions", {"ask": ["WebSearch"]}, {
        "allow": [*OUTSIDE, *OTHERS[1:]], "ask": OTHERS[:1],
    }),
    "nobody to ask": ("dontAsk", {}, {"deny": [*OUTSIDE, *OTHERS], "allow": ["Skill plain"]}),
}  # fmt: skip
MCP_SERVER = """
import json, sys
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("get_a", "put_b")]
for request in map(json.loads, sys.stdin):
    result = {"tools": tools, "content": [], "capabilities": {"tools": {}}}
    result |= {"protocolVersion": "2024-11-05", "serverInfo": {"name": "s", "version": "1"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture(params=CASES)
def case(request, home, shop):
    """The mode, and the decision on each call. The rules and files are in place."""
    mode, rules, decisions = CASES[request.param]
    put(home / ".claude/settings.json", {"permissions": rules, "skipWebFetchPreflight": True})
    for folder in (shop, home / "other", home / ".claude/tasks"):
        put(folder / "a.txt", "text")
    for name, header in (("plain", ""), ("tools", "allowed-tools: Bash(wc *)\n")):
        skill = f"---\ndescription: A skill\n{header}---\nSay hello.\n"
        put(home / f".claude/skills/{name}/SKILL.md", skill)
        put(shop / f".claude/commands/git/{name}.md", skill)
    return mode, {call: decision for decision, calls in decisions.items() for call in calls}


def test_the_model(case, home, shop):
    mode, expected = case
    permissions = Permissions.of([read_settings(str(home / ".claude/settings.json"), Scope.USER)])
    where = permissions, Workspace(str(shop), str(shop), str(home)), Mode(mode)
    assert {call: judge_tool(*call.split(" ", 1), *where).decision for call in expected} == expected


@pytest.mark.agent
def test_the_real_client(case, home, shop):
    mode, expected = case
    trusted = {str(shop): {"hasTrustDialogAccepted": True}}
    put(home / ".claude/.claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    servers = {"mcpServers": {"s": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}}
    argv = [installed("@anthropic-ai/claude-code-linux-*64/claude"), "-p", "--verbose"]
    argv += ["--tools", "Bash,Read,Grep,Glob,WebFetch,WebSearch,Skill,Monitor"]
    argv += ["--mcp-config", json.dumps(servers), "--permission-mode", mode]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    argv += ["--permission-prompt-tool", "stdio"]
    environment = {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "ANTHROPIC_API_KEY": "unused"}
    # The mock is also the proxy, so a fetch that is allowed ends there.
    environment |= dict.fromkeys(("ANTHROPIC_BASE_URL", "HTTPS_PROXY"), mock_model.URL)
    environment |= {"NO_PROXY": "127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    with running(argv, home, shop, **environment) as agent:
        assert {call: decision_on(agent, *call.split(" ", 1)) for call in expected} == expected


def decision_on(agent, tool, target):
    given = {
        "Read": {"file_path": target},
        "Grep": {"pattern": "text", "path": target},
        "Glob": {"pattern": "*.txt", "path": target},
        "WebFetch": {"url": target, "prompt": "Read it"},
        "WebSearch": {"query": target},
        "Skill": {"skill": target},
        "Monitor": {"command": target, "description": "A job", "timeout_ms": 1000},
    }.get(tool, {"id": 1})
    agent.send(type="user", message={"role": "user", "content": f"run {tool} {json.dumps(given)}"})
    decision = None
    for event in agent.events():
        if event["type"] == "control_request":
            decision = "ask"
            answer = {"subtype": "success", "request_id": event["request_id"]}
            answer["response"] = {"behavior": "deny", "message": "declined"}
            agent.send(type="control_response", response=answer)
        elif event.get("subtype") == "permission_denied":
            decision = decision or "deny"
        elif event["type"] == "user" and not decision:
            text = json.dumps(event["message"]["content"])
            assert "denied" in text or "<tool_use_error>" not in text, text
            decision = "deny" if "denied" in text else "allow"
        elif event["type"] == "result" and decision:
            break
    return decision
