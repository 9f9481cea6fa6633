"""The answer to the pi extension's question: is this a command to ask about?"""

from __future__ import annotations

from optimizer.catalog.grades import GRADES, Grade
from optimizer.gate.options import HookOptions, is_switched_off
from optimizer.gate.wording import reason_for, shown, usable_catalog
from optimizer.light_typing import Any
from optimizer.risk import Classifier, Finding
from optimizer.risk.verdict import FindingKind, grade_of
from optimizer.workspace.project import workspace_of

_REASONS_SHOWN = 5


def answer(event: dict[str, Any], options: HookOptions) -> dict[str, Any] | None:
    """The grade of the event's command, whether to ask about it, and why."""
    workspace = workspace_of(event["cwd"])
    catalog, fault = usable_catalog(workspace.root)
    verdict = Classifier(catalog, workspace).classify(event["command"])
    ask_at = GRADES[catalog.preferences.get("pi", {}).get("ask_at", "risky")]
    segments = sorted(verdict.segments, key=grade_of, reverse=True)
    alarming = [
        (segment, findings[0])
        for segment in segments
        if (findings := [each for each in segment.findings if _is_alarming(each, ask_at)])
    ]
    causes = alarming or [(segment, segment.findings[0]) for segment in segments[:1]]
    lines = [reason_for(*cause, event["command"]) for cause in causes[:_REASONS_SHOWN]]
    if more := causes[_REASONS_SHOWN:]:
        lines.append(f"And {len(more)} more.")
    if fault:
        lines.append(f"Your patterns cannot be read, so permopt asks: {shown(str(fault))}")
    return {
        "ask": bool(alarming or fault) and not is_switched_off(),
        "grade": str(verdict.grade),
        "reason": "\n".join(lines),
    }


def _is_alarming(finding: Finding, ask_at: Grade) -> bool:
    is_users = finding.kind is FindingKind.PATTERN and finding.grade.tier != "green"
    return is_users or finding.grade >= ask_at or finding.kind is FindingKind.UNREAD
