"""The answer to the pi extension's question: is this a command to ask about?"""

from __future__ import annotations

from optimizer.catalog.grades import GRADES, Grade
from optimizer.gate.options import HookOptions, is_switched_off
from optimizer.gate.review import reason_for, review
from optimizer.light_typing import Any
from optimizer.risk import Finding
from optimizer.risk.verdict import FindingKind, grade_of
from optimizer.workspace.project import workspace_of

_REASONS_SHOWN = 5


def answer(event: dict[str, Any], options: HookOptions, fault: str) -> dict[str, Any] | None:
    """The grade of the event's command, whether to ask about it, and why."""
    workspace = workspace_of(event["cwd"])
    call = review(event["command"], event.get("tool", "bash"), workspace.cwd, workspace, fault)
    catalog, verdict = call.catalog, call.verdict
    ask_at = GRADES[catalog.preferences.get("pi", {}).get("ask_at", "risky")]
    segments = sorted(verdict.segments, key=grade_of, reverse=True)
    alarming = [
        (segment, findings[0])
        for segment in segments
        if (findings := [each for each in segment.findings if _is_alarming(each, ask_at)])
    ]
    causes = alarming or [(segment, segment.findings[0]) for segment in segments[:1]]
    lines = [reason_for(*cause, call.command) for cause in causes[:_REASONS_SHOWN]]
    if more := causes[_REASONS_SHOWN:]:
        lines.append(f"And {len(more)} more.")
    return {
        # A question is the only way to warn the user of pi.
        "ask": bool(alarming or call.warnings) and not is_switched_off(),
        "grade": str(verdict.grade),
        "reason": "\n".join(lines + call.warnings),
    }


def _is_alarming(finding: Finding, ask_at: Grade) -> bool:
    is_users = finding.kind is FindingKind.PATTERN and finding.grade.tier != "green"
    return is_users or finding.grade >= ask_at or finding.kind is FindingKind.UNREAD
