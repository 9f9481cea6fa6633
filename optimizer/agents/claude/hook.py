"""The answer to Claude Code's PreToolUse event."""

from __future__ import annotations

import os

from optimizer.gate.decide import Answer, Gate
from optimizer.gate.options import HookOptions, is_switched_off
from optimizer.gate.review import reason_for, review
from optimizer.light_typing import TYPE_CHECKING, Any
from optimizer.rules import Decision, Mode
from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable
from optimizer.workspace.project import workspace_of

if TYPE_CHECKING:
    from optimizer.agents.claude.permissions import PossibleRestrictions

EVENT = "PreToolUse"
TOOLS = ("Bash", "Monitor", "PowerShell")

_PLAIN_INPUT = frozenset(("command", "description", "timeout", "run_in_background"))


def answer(event: dict[str, Any], options: HookOptions, fault: str) -> dict[str, Any] | None:
    """Refuse, ask about or approve a shell command. None leaves it to the client.

    `fault` is why an earlier attempt at this event did not finish, if one was made.
    """
    if event["hook_event_name"] != EVENT or event["tool_name"] not in TOOLS or is_switched_off():
        return None
    if event["tool_name"] == "Monitor" and "command" not in event["tool_input"]:
        return None
    cwd = portable(event["cwd"])
    if not cwd.startswith("/"):
        cwd, fault = "/", fault or "its folder is not known"
    # The event's folder follows `cd`, while the project stays where the client started.
    workspace = workspace_of(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    call = review(event["tool_input"]["command"], event["tool_name"], cwd, workspace, fault)
    policy, warnings = options.policy.with_environment(), call.warnings
    if warnings or not _may_approve(event):
        policy = policy._replace(trust=None)
    gate = Gate(workspace, lambda: restrictions_in(workspace, cwd), on_disk=not fault)
    mode = Mode(event.get("permission_mode", ""))
    decided = gate.decide(call.command, call.verdict, policy, mode)
    if decided is None and call.fault and policy.guards:
        decided = Answer(Decision.ASK)
    if decided is None:
        return {"systemMessage": " ".join(["permopt:", *warnings])} if warnings else None
    reasons = [reason_for(*decided.harm, call.command)] if decided.harm else []
    reason = " ".join(reasons + warnings) or f"every part is within {options.trust} trust."
    return {
        "hookSpecificOutput": {
            "hookEventName": EVENT,
            "permissionDecision": decided.decision,
            "permissionDecisionReason": f"permopt: {reason}",
        }
    }


def restrictions_in(workspace: Workspace, cwd: str) -> PossibleRestrictions:
    """All that may bind a client that started in `workspace.cwd` and is now in `cwd`."""
    from optimizer.agents.claude.permissions import PossibleRestrictions
    from optimizer.agents.claude.settings import settings_that_may_apply

    return PossibleRestrictions(settings_that_may_apply(workspace, cwd))


def _may_approve(event: dict[str, Any]) -> bool:
    if event["tool_name"] != "Bash":  # Its rules are not read, so it is only guarded.
        return False
    # Leaving the client's sandbox, or opening hosts in it, is for the user to allow.
    call = event["tool_input"]
    asks_for_more = any(call[key] for key in call.keys() - _PLAIN_INPUT)
    # Other agents run Claude Code's hooks too, and have deny lists that permopt cannot see.
    is_claude_code = event.keys() >= {"permission_mode", "transcript_path", "tool_use_id"}
    is_other = not event.keys().isdisjoint(("timestamp", "turn_id", "cursor_version"))
    return is_claude_code and not is_other and not asks_for_more
