"""The report as JSON."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.agents.claude.settings import Decision
from optimizer.history import History
from optimizer.recommend.additions import Addition, file_of
from optimizer.recommend.candidates import Candidate
from optimizer.recommend.plan import Plan
from optimizer.report.as_json import Json
from optimizer.report.recommend.leftovers import cause_of, remedy_of
from optimizer.report.terminal import span


def plan_json(plan: Plan, history: History) -> Json:
    """All of the report, with no row left out."""
    return {
        "rules": [
            {
                "number": number,
                **_candidate(candidate),
                "fences": candidate.fences,
                "prompts_removed": credit.removed.prompts,
                "bypass_calls_covered": credit.removed.bypass,
                "classifier_trips_avoided": credit.removed.auto,
                "calls": credit.calls,
                "sessions": credit.sessions,
                "refused": credit.refused,
                "examples": credit.examples,
            }
            for number, candidate, credit in plan.rules
        ],
        "choices": [
            {"number": number, **_candidate(choice.candidate), "decision": choice.decision}
            | {"calls": choice.calls, "refused": choice.refused, "reason": choice.reason}
            | {"picked": is_picked}
            for number, choice, is_picked in plan.offers
        ],
        "withheld": [
            each._asdict() | {"grade": str(each.grade), "tier": each.grade.tier}
            for each in plan.withheld
        ],
        "left": [
            {"cause": each.obstacle, "count": each.calls, "hook_clears": each.hook_clears}
            | {"subjects": each.subjects, "description": cause_of(each), "remedy": remedy_of(each)}
            for each in plan.leftovers
        ],
        "backtest": plan.backtest and plan.backtest._asdict(),
        "stats": _stats(plan, history),
    }


def snippet_json(additions: Sequence[Addition]) -> Json:
    """The rules of `additions` as one settings object."""
    allow = list(dict.fromkeys(rule for each in additions for rule in each.allow))
    ask = list(dict.fromkeys(rule for each in additions for rule in each.ask))
    return {"permissions": {"allow": allow} | ({"ask": ask} if ask else {})}


def _candidate(candidate: Candidate) -> Json:
    return {
        "rule": candidate.rule,
        "grade": str(candidate.grade),
        "tier": candidate.grade.tier,
        "file": file_of(candidate),
        "scope": candidate.scope,
        "project": candidate.project or None,
    }


def _stats(plan: Plan, history: History) -> Json:
    cases, before, saved = plan.cases, plan.before, plan.saved
    times = [moment.isoformat() for moment in span(case.call.time for case in cases)]
    recorded = sum(bool(case.is_prompt and case.call.prompted) for case in cases)
    return {
        "calls": len(cases),
        "sessions": len({case.call.session for case in cases}),
        "projects": len({case.call.project for case in cases}),
        "first_call": times[0] if times else None,
        "last_call": times[-1] if times else None,
        "trust": str(plan.terms.trust),
        "prompts_before": before.prompts,
        "prompts_after": before.prompts - saved.prompts,
        "prompts_recorded": recorded,
        "is_estimate": recorded < before.prompts,
        "prompts_after_with_edit": plan.saved_with_edit
        and before.prompts - plan.saved_with_edit.prompts,
        "bypass": {"would_ask": before.bypass, "covered": saved.bypass},
        "auto": {"would_ask": before.auto, "covered": saved.auto},
        "hook": {
            "installed": plan.has_hook,
            "would_clear": sum(saved.total for saved in plan.saved_by_hook.values()),
            "would_clear_by_project": {
                root: saved.total for root, saved in plan.saved_by_hook.items()
            },
            "would_ask": sum(case.study.alarm is Decision.ASK for case in cases),
            "would_deny": sum(case.study.alarm is Decision.DENY for case in cases),
        },
        "refused_calls": sum(case.call.outcome.refused for case in cases),
        "powershell_calls": sum(call.tool == "PowerShell" for call in history.calls),
        "skipped_lines": history.skipped_lines,
        "unreadable_files": [path for path, _ in history.unreadable],
    }
