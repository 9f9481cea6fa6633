"""How well rules do on calls that they were not drawn from: in a backtest, and since an apply."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.catalog import Grade
from optimizer.changes.backups import readable_backups
from optimizer.engine.analysis import AnalyzedCall
from optimizer.engine.project import Projects
from optimizer.engine.replay import CallIndex, Candidate, replay, tally
from optimizer.recommend import Options
from optimizer.recommend.extract import extract
from optimizer.recommend.normalize import Use
from optimizer.rules import Decision

APPLIED = "added"
"""How the description of a backup that `--apply` made begins."""

_EARLIER_SHARE = 0.7
_FEWEST_SESSIONS = 4


class Backtest(NamedTuple):
    """Of the calls that `asked` in the later sessions, so many were `removed`."""

    earlier_sessions: int
    later_sessions: int
    asked: int
    removed: int


def backtest(
    analyzed: CallIndex,
    uses: Sequence[Use],
    rules_for: Callable[[Sequence[Use], CallIndex], list[Candidate]],
) -> Backtest | None:
    """The result, if there are enough sessions to split."""
    early = _early_sessions(analyzed.calls)
    late = {each.call.session for each in analyzed.calls} - early
    later = analyzed.of_sessions(late)
    asked = sum(each.costs_attention for each in later.asking)
    if len(early) + len(late) < _FEWEST_SESSIONS or not asked:
        return None
    earlier = analyzed.of_sessions(early)
    rules = rules_for([use for use in uses if use.analyzed.call.session in early], earlier)
    saved = replay(rules, later).saved()
    return Backtest(len(early), len(late), asked, saved.prompts + saved.auto)


def _early_sessions(calls: Sequence[AnalyzedCall]) -> set[str]:
    """The sessions that hold the first 70% of each project's calls."""
    sizes = Counter((each.call.project, each.call.session) for each in calls)
    totals = Counter(each.call.project for each in calls)
    seen: Counter[str] = Counter()
    early = set()
    for (project, session), size in sizes.items():
        is_last_of_several = 0 < seen[project] == totals[project] - size
        if seen[project] < _EARLIER_SHARE * totals[project] and not is_last_of_several:
            early.add(session)
        seen[project] += size
    return early


class Applied(NamedTuple):
    """The effect of the rules that are still in force, each counted from when it was added."""

    since: datetime
    prompts_removed: int
    prompts_added: int
    rules: list[str]


class _Added(NamedTuple):
    time: datetime
    written: WrittenRule
    candidate: Candidate


def applied_so_far(analyzed: CallIndex, projects: Projects) -> Applied | None:
    """Replay the calls since each apply without its rules, and then with them."""
    added = sorted(_added_rules(projects), key=lambda each: each.time)
    if not added:
        return None
    times = sorted({each.time.timestamp() for each in added})
    # A record of no prompt is the rules' own doing, so only the model can say what was spared.
    calls = [
        each.call._replace(prompted=None)
        for each in analyzed.calls
        if each.summary.is_by_rule and each.call.time >= times[0]
    ]
    without = extract(calls, projects.without([each.written for each in added]), Options())
    removed = more = 0
    for start, end in zip(times, (*times[1:], float("inf")), strict=True):
        rules = [each.candidate for each in added if each.time.timestamp() <= start]
        replayed = replay(rules, CallIndex([c for c in without if start <= c.call.time < end]))
        removed += sum(tally(calls).prompts for calls in replayed.removed.values())
        more += sum(map(len, replayed.added.values()))
    allowed = (each.written.text for each in added if each.written.decision is Decision.ALLOW)
    return Applied(added[0].time, removed, more, list(dict.fromkeys(allowed)))


def _added_rules(projects: Projects) -> Iterator[_Added]:
    """The rules that a backup shows permopt adding, where a project still has them."""
    added = {
        (os.path.realpath(change.path), edit.keys[1], edit.item): backup.time
        for backup in reversed(readable_backups())
        if backup.description.startswith(APPLIED)
        for change in backup.changes
        for edit in change.edits
        if edit.adds and edit.keys[0] == "permissions"
    }
    in_force = {
        written: "" if written.scope is Scope.USER else project.workspace.root
        for project in (projects.opened.values() if added else ())
        for written in project.permissions.rules
    }
    for written, root in in_force.items():
        time = added.get((os.path.realpath(written.file), written.decision, written.text))
        if time and (rule := parse_rule(written.text)):
            candidate = Candidate(rule, root, written.scope, Grade.READ, decision=written.decision)
            yield _Added(time, written, candidate)
