"""Driving the real Claude Code client in the sandbox."""

import json
from typing import NamedTuple

from tests.agents import mock_model
from tests.agents.sandbox import installed, running
from tests.hook.harness import put

CLIENT = "@anthropic-ai/claude-code-linux-*64/claude"
ALLOW, DECLINE = {"behavior": "allow"}, {"behavior": "deny", "message": "declined"}


class Outcome(NamedTuple):
    prompt: str | None
    result: str


def environment_for(home):
    """What keeps the client in `home`, and talking to the mock model."""
    return {
        "CLAUDE_CONFIG_DIR": f"{home}/.claude",
        "ANTHROPIC_BASE_URL": mock_model.URL,
        "ANTHROPIC_API_KEY": "unused",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def trust(home, *projects):
    """Record that the user has trusted these projects and no others."""
    trusted = {str(project): {"hasTrustDialogAccepted": True} for project in projects}
    put(home / ".claude/.claude.json", {"hasCompletedOnboarding": True, "projects": trusted})


def conversation(home, start, mode="default", tools="Bash", **environment):
    """A running client, which sends its prompts to the caller."""
    argv = [installed(CLIENT), "-p", "--verbose", "--tools", tools, "--permission-mode", mode]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    argv += ["--permission-prompt-tool", "stdio"]
    return running(argv, home, start, **environment_for(home), **environment)


def attempt(agent, command, answer=DECLINE):
    """Has the model try `command`."""
    return say(agent, f"run Bash {command}", answer)


def say(agent, text, answer=DECLINE):
    """Types `text` as the user, and gives `answer` to any prompt."""
    agent.send(type="user", message={"role": "user", "content": text})
    prompt, result = None, ""
    for event in agent.events():
        if event["type"] == "control_request":
            prompt = json.dumps(event["request"])
            reply = {"subtype": "success", "request_id": event["request_id"], "response": answer}
            agent.send(type="control_response", response=reply)
        elif event["type"] == "user":
            result = json.dumps(event["message"]["content"])
        elif event["type"] == "result":
            break
    return Outcome(prompt, result)
