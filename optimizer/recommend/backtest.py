"""The backtest: how the rules from a history's earlier sessions do in its later ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from optimizer.engine.analysis import AnalyzedCall
from optimizer.engine.replay import CallIndex, Candidate, replay
from optimizer.recommend.normalize import Use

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
    later = CallIndex([each for each in analyzed.calls if each.call.session not in early])
    late = {each.call.session for each in later.calls}
    asked = sum(each.costs_attention for each in later.asking)
    if len(early) + len(late) < _FEWEST_SESSIONS or not asked:
        return None
    earlier = CallIndex([each for each in analyzed.calls if each.call.session in early])
    rules = rules_for([use for use in uses if use.call.call.session in early], earlier)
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
