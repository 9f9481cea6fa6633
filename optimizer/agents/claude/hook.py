"""The answer to Claude Code's PreToolUse event."""

from __future__ import annotations

import os

from optimizer.gate.decide import Gate
from optimizer.gate.options import HookOptions, is_switched_off
from optimizer.gate.wording import reason_for, usable_catalog
from optimizer.light_typing import TYPE_CHECKING, Any
from optimizer.risk import Classifier
from optimizer.rules import Mode
from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable
from optimizer.workspace.project import workspace_of

if TYPE_CHECKING:
    from optimizer.agents.claude.permissions import PossibleRestrictions

EVENT = "PreToolUse"

_PLAIN_INPUT = frozenset(("command", "description", "timeout", "run_in_background"))


def answer(event: dict[str, Any], options: HookOptions) -> dict[str, Any] | None:
    """Refuse, ask about or approve a Bash call. None leaves it to the client."""
    is_ours = (event["hook_event_name"], event["tool_name"]) == (EVENT, "Bash")
    if not is_ours or is_switched_off():
        return None
    command, cwd = event["tool_input"]["command"], portable(event["cwd"])
    if not isinstance(command, str) or not cwd.startswith("/"):
        return None
    # The event's folder follows `cd`, while the project stays where the client started.
    workspace = workspace_of(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    catalog, fault = usable_catalog(workspace.root)
    verdict = Classifier(catalog, workspace).classify(command, cwd=cwd)
    policy = options.policy.with_environment()
    if fault or not _may_approve(event):
        policy = policy._replace(trust=None)
    gate = Gate(workspace, lambda: restrictions_in(workspace, cwd))
    decided = gate.decide(command, verdict, policy, Mode(event.get("permission_mode", "")))
    if decided is None:
        return None
    is_within = f"every part is within {options.trust} trust."
    reason = reason_for(*decided.harm, command) if decided.harm else is_within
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
    # Leaving the client's sandbox, or opening hosts in it, is for the user to allow.
    call = event["tool_input"]
    asks_for_more = any(call[key] for key in call.keys() - _PLAIN_INPUT)
    # Other agents run Claude Code's hooks too, and have deny lists that permopt cannot see.
    is_claude_code = event.keys() >= {"permission_mode", "transcript_path", "tool_use_id"}
    is_other = not event.keys().isdisjoint(("timestamp", "turn_id", "cursor_version"))
    return is_claude_code and not is_other and not asks_for_more
