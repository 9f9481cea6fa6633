"""The report of `permopt explain`, as JSON."""

from __future__ import annotations

from optimizer.agents.claude.settings import WrittenRule
from optimizer.engine.replay import Candidate
from optimizer.explain import ExplainedPart, Explanation
from optimizer.report.as_json import Json, masked
from optimizer.report.hiding import redactor_for


def explanation_json(explanation: Explanation) -> Json:
    """The verdict, each part, and what would help, masked."""
    data = {
        "command": explanation.command,
        "decision": explanation.ruling.decision,
        "mode": explanation.mode,
        "cause": explanation.ruling.cause,
        "reason": explanation.ruling.reason,
        **_rule(explanation.ruling.rule),
        "grade": str(explanation.grade),
        "parts": [_part(part) for part in explanation.parts],
        "would_help": [_candidate(candidate) for candidate in explanation.helps],
        "hook_would_approve": explanation.hook_would_approve,
    }
    return dict(masked(data, redactor_for(explanation.command)))


def _part(part: ExplainedPart) -> Json:
    ruling, segment, miss = part.ruling, part.segment, part.near_miss
    return {
        "text": ruling.command.text,
        "decision": ruling.decision,
        "cause": ruling.cause,
        "reason": ruling.reason,
        **_rule(ruling.rule),
        "grade": segment and str(segment.grade),
        "grade_reason": segment and segment.reason,
        "near_miss": miss and {**_rule(miss.rule), "reason": miss.reason},
        "would_help": [_candidate(candidate) for candidate in part.helps],
        "why_no_rule": part.why_no_rule or None,
    }


def _rule(rule: WrittenRule | None) -> Json:
    return {"rule": rule and rule.text, "file": rule and rule.file, "line": rule and rule.line}


def _candidate(candidate: Candidate) -> Json:
    reasons = candidate.fence_reasons
    return {
        "rule": candidate.rule.text,
        "fences": list(reasons),
        "fence_reasons": reasons,
        "file": candidate.file,
    }
