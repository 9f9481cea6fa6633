"""The prompts that remain, sorted by cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from optimizer.agents.claude.settings import Decision
from optimizer.recommend.candidates import Candidates
from optimizer.recommend.cases import Case
from optimizer.recommend.obstacles import Obstacle
from optimizer.recommend.study import Gap

_SUBJECTS = 3
_NAME_WORDS = 3


class Leftover(NamedTuple):
    """The remaining prompts of one cause."""

    obstacle: Obstacle
    calls: int
    hook_clears: int
    subjects: tuple[str, ...]
    """The programs or folders that it is most often about."""


def leftovers_of(
    remaining: Iterable[Case], claimed: Mapping[str, Obstacle], candidates: Candidates
) -> list[Leftover]:
    """Sort `remaining` by cause. `claimed` has the ids of calls that a further step clears."""
    groups: dict[Obstacle, list[Case]] = defaultdict(list)
    for case in remaining:
        groups[_cause(case, claimed, candidates)].append(case)
    found = [
        Leftover(
            obstacle,
            len(cases),
            sum(c.study.hook_approves for c in cases),
            _subjects(obstacle, cases),
        )
        for obstacle, cases in groups.items()
    ]
    return sorted(
        found, key=lambda each: (each.obstacle is Obstacle.MANUAL, -each.calls, each.obstacle)
    )


def _cause(case: Case, claimed: Mapping[str, Obstacle], candidates: Candidates) -> Obstacle:
    obstacle = case.study.obstacle
    if obstacle is Obstacle.NEW_ASK_RULE:
        return obstacle
    if case.call.id in claimed:
        return claimed[case.call.id]
    if case.study.decision is not Decision.ASK:
        return Obstacle.NOT_PREDICTED
    if case.call.outcome.refused:
        return Obstacle.MANUAL
    if obstacle is Obstacle.NO_SAFE_RULE and candidates.is_too_rare(case):
        return Obstacle.BELOW_THRESHOLD
    return obstacle


def _subjects(obstacle: Obstacle, cases: list[Case]) -> tuple[str, ...]:
    if obstacle in (Obstacle.OUTSIDE_PATH, Obstacle.UNKNOWN_PROGRAM, Obstacle.INLINE_CODE):
        counts = Counter(case.study.subject for case in cases)
    else:
        worst = (max(c.study.gaps, key=lambda gap: gap.grade) for c in cases if c.study.gaps)
        counts = Counter(map(_name_of, worst))
    return tuple(subject for subject, _ in counts.most_common(_SUBJECTS) if subject)


def _name_of(gap: Gap) -> str:
    """The program, without its folder, and its subcommands."""
    program, *rest = (*gap.shape.prefixes, gap.text)[0].split(" ")[:_NAME_WORDS]
    return " ".join([program.rpartition("/")[2], *rest])
