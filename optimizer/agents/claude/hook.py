"""The answer to Claude Code's PreToolUse event."""

from __future__ import annotations

import os

from optimizer.catalog.grades import GRADES, Grade
from optimizer.gate.options import EVENT, THRESHOLDS, Options, is_switched_off
from optimizer.gate.wording import reason_for, usable_catalog
from optimizer.light_typing import Any
from optimizer.risk import Classifier, Verdict
from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable
from optimizer.workspace.project import workspace_of

_PLAIN_INPUT = frozenset(("command", "description", "timeout", "run_in_background"))


def answer(event: dict[str, Any], options: Options) -> dict[str, Any] | None:
    """Refuse, ask about or approve a Bash call. None leaves it to the client."""
    is_ours = (event["hook_event_name"], event["tool_name"]) == (EVENT, "Bash")
    if not is_ours or is_switched_off():
        return None
    call, cwd = event["tool_input"], portable(event["cwd"])
    command = call["command"]
    if not isinstance(command, str) or not cwd.startswith("/"):
        return None
    # The event's folder follows `cd`, while the project stays where the client started.
    workspace = workspace_of(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    catalog, fault = usable_catalog(workspace.root)
    verdict = Classifier(catalog, workspace).classify(command, cwd=cwd)
    if objection := _objection(command, verdict, options, workspace):
        return objection
    # Leaving the client's sandbox, or opening hosts in it, is for the user to allow.
    asks_for_more = any(call[key] for key in call.keys() - _PLAIN_INPUT)
    trust = GRADES[options.trust]
    if fault or verdict.grade > trust or asks_for_more or not _is_from_claude_code(event):
        return None
    from optimizer.agents.claude.settings import settings_that_may_apply
    from optimizer.gate.approval import Approver
    from optimizer.gate.symlinks import SymlinkResolver

    approver = Approver(
        settings_that_may_apply(workspace, cwd), workspace, SymlinkResolver(workspace)
    )
    if approver.approves(command, verdict, trust, event["permission_mode"]):
        return _reply("allow", f"every part is within {options.trust} trust.")
    return None


def _is_from_claude_code(event: dict[str, Any]) -> bool:
    """Other agents run Claude Code's hooks too, and have deny lists that permopt cannot see."""
    has_all = event.keys() >= {"permission_mode", "transcript_path", "tool_use_id"}
    return has_all and event.keys().isdisjoint(("timestamp", "turn_id", "cursor_version"))


def _objection(
    command: str, verdict: Verdict, options: Options, workspace: Workspace
) -> dict[str, Any] | None:
    ask_at, deny_at = (os.environ.get(name, "").lower() for name in THRESHOLDS)
    if verdict.grade < Grade.DESTRUCTIVE and not (ask_at or deny_at):
        return None
    from optimizer.gate.guard import LEVELS, Guard
    from optimizer.gate.symlinks import SymlinkResolver

    installed = Guard.from_level(options.guard)
    guard = Guard(LEVELS.get(ask_at, installed.ask_at), LEVELS.get(deny_at, installed.deny_at))
    alarm = guard.alarm(verdict, SymlinkResolver(workspace))
    return (
        _reply(alarm.decision, reason_for(alarm.segment, alarm.finding, command)) if alarm else None
    )


def _reply(decision: str, reason: str) -> dict[str, Any]:
    return {
        "hookSpecificOutput": {
            "hookEventName": EVENT,
            "permissionDecision": decision,
            "permissionDecisionReason": f"permopt: {reason}",
        }
    }
