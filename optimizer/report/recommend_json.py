"""The report of `permopt recommend`, as JSON."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.calls import History
from optimizer.engine.replay import Candidate
from optimizer.recommend.render import Addition, Recommendation, Row
from optimizer.report.as_json import Json
from optimizer.report.recommend import cause_of, remedy_of
from optimizer.report.terminal import span


def recommendation_json(found: Recommendation, history: History) -> Json:
    """All of the report, with no row left out."""
    data = {
        "rules": list(map(_row, found.rules)),
        "choices": [
            _row(row) | {"decision": row.candidate.decision, "picked": row.is_picked}
            for row in found.optional
        ],
        "withheld": [
            {key: value for key, value in each._asdict().items() if key != "is_local_step"}
            | {"rule": each.rule.text, "grade": str(each.grade), "tier": each.grade.tier}
            for each in found.withheld
        ],
        "left": [
            {"cause": each.cause, "count": each.calls, "hook_clears": each.hook_clears}
            | {"subjects": each.subjects, "description": cause_of(each), "remedy": remedy_of(each)}
            for each in found.remaining
        ],
        "backtest": found.backtest and found.backtest._asdict(),
        "stats": _stats(found, history),
    }
    if applied := found.applied:
        data["applied"] = applied._asdict() | {"since": applied.since.isoformat()}
    return data


def snippet_json(additions: Sequence[Addition]) -> Json:
    """The rules of `additions` as one settings object."""
    allow = list(dict.fromkeys(rule for each in additions for rule in each.allow))
    ask = list(dict.fromkeys(rule for each in additions for rule in each.ask))
    return {"permissions": {"allow": allow} | ({"ask": ask} if ask else {})}


def _row(row: Row) -> Json:
    candidate: Candidate = row.candidate
    return {
        "number": row.number,
        "rule": candidate.rule.text,
        "grade": str(candidate.grade),
        "tier": candidate.grade.tier,
        "reason": candidate.reason,
        "file": candidate.file,
        "scope": candidate.scope,
        "project": candidate.project or None,
        "fences": list(candidate.fence_reasons),
        "fence_reasons": candidate.fence_reasons,
        "prompts_removed": row.saved.prompts,
        "bypass_calls_covered": row.saved.bypass,
        "classifier_trips_avoided": row.saved.auto,
        "calls": row.calls,
        "sessions": row.sessions,
        "people": row.people or None,
        "refused": row.refused,
        "examples": row.examples,
    }


def _stats(found: Recommendation, history: History) -> Json:
    figures, before, saved, hook = found.history, found.before, found.saved, found.hook
    times = [moment.isoformat() for moment in span(figures.times)]
    with_edits = found.saved_with_edits
    return {
        "calls": figures.calls,
        "sessions": figures.sessions,
        "projects": len(figures.projects),
        "people": figures.people or None,
        "first_call": times[0] if times else None,
        "last_call": times[-1] if times else None,
        "trust": str(found.options.trust),
        "prompts_before": before.prompts,
        "prompts_after": found.after.prompts,
        "prompts_recorded": figures.prompts_recorded,
        "is_estimate": found.is_estimate,
        "prompts_after_with_edit": with_edits and before.prompts - with_edits.prompts,
        "bypass": {"would_ask": before.bypass, "covered": saved.bypass},
        "auto": {"would_ask": before.auto, "covered": saved.auto},
        "hook": {
            "installed": hook.is_installed,
            "would_clear": sum(each.total for each in hook.saved.values()),
            "would_clear_by_project": {root: each.total for root, each in hook.saved.items()},
            "would_ask": hook.asked,
            "would_deny": hook.refused,
        },
        "refused_calls": figures.refused,
        "powershell_calls": figures.powershell_calls,
        "newer_client": history.newer_client or None,
        "skipped_lines": history.skipped_lines,
        "unreadable_files": [path for path, _ in history.unreadable],
    }
