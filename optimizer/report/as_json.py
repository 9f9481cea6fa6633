"""JSON output, and that of `classify` and `explain`. ASCII escapes keep control codes harmless."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from optimizer.secrets import has_secret, mask, masker_for

if TYPE_CHECKING:
    from optimizer.agents.claude.settings import WrittenRule
    from optimizer.engine.replay import Candidate
    from optimizer.explain import ExplainedPart, Explanation
    from optimizer.risk import Segment, Verdict
    from optimizer.risk.assessment import Assessment

Json = dict[str, Any]

_JSON_STRING = r'''"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'''
_LINE = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def masked(value: Any, masker: Callable[[str], str] = mask) -> Any:
    """`value` with the secrets in all its strings masked."""
    if isinstance(value, str):
        return masker(value)
    if isinstance(value, dict):
        return {key: masked(item, masker) for key, item in value.items()}
    return [masked(item, masker) for item in value] if isinstance(value, list | tuple) else value


def mask_json_line(line: str) -> str:
    """A line of a JSON file, masked as its strings read rather than as JSON escapes them."""
    return mask(re.sub(_JSON_STRING, _masked_string, line))


def _masked_string(string: re.Match[str]) -> str:
    text = json.loads(string[0], strict=False)
    return json.dumps(mask(text), ensure_ascii=False) if has_secret(text) else string[0]


def print_json(value: Any) -> None:
    """Print `value`, masked."""
    print(json.dumps(masked(value), indent=2))


def json_line(value: Any) -> bytes:
    """One line of JSON Lines. `value` must be masked already."""
    return f"{_LINE.encode(value)}\n".encode()


def verdict_json(verdict: Verdict) -> Json:
    """A command's grade and that of each segment."""
    return {
        "grade": str(verdict.grade),
        "tier": verdict.tier,
        "level": verdict.level,
        "effects": verdict.effects,
        "reasons": verdict.reasons,
        "matched": verdict.matched,
        "segments": [_segment(segment) for segment in verdict.segments],
    }


def assessment_json(assessment: Assessment) -> Json:
    """A script's verdict, with its effects counted and its parts sorted."""
    return verdict_json(assessment.verdict) | {
        "mode": assessment.mode,
        "effect_counts": {str(effect): n for effect, n in assessment.effect_counts.items()},
        "allowed": [segment.text for segment in assessment.allowed],
        "gated": [segment.text for segment in assessment.gated],
        "denied": [segment.text for segment in assessment.denied],
        "bounded": assessment.is_bounded,
    }


def _segment(segment: Segment) -> Json:
    return {
        "text": segment.text,
        "grade": str(segment.grade),
        "reason": segment.reason,
        "effects": segment.effects,
        "unknown": segment.is_unknown,
    }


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
    return dict(masked(data, masker_for(explanation.command)))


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
        "tier": candidate.grade.tier,
        "fences": list(reasons),
        "fence_reasons": reasons,
        "file": candidate.file,
    }
