"""Each Bash call with its study, worked out on all cores where that pays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from optimizer.agents.claude.settings import Decision
from optimizer.catalog import Grade
from optimizer.history import Call
from optimizer.parallel import in_workers, workers_for
from optimizer.recommend.projects import Projects
from optimizer.recommend.study import UNATTENDED_MODES, Examiner, Study

COMMANDS_PER_WORKER = 1000
_SHARE = 400

_Key = tuple[str, str, str, str, str]
"""Project, start folder, command, current folder and mode: all that a study depends on."""


class Case(NamedTuple):
    """A call, and what today's rules would make of it."""

    call: Call
    study: Study
    asks: bool
    """Whether Manual mode asks, going by the transcript's record where there is one."""
    is_prompt: bool
    """Whether it asks in the mode in which the call was really made."""


def cases_of(calls: Iterable[Call], projects: Projects, trust: Grade) -> list[Case]:
    """The Bash calls among `calls`, studied."""
    bash = [call for call in calls if call.tool == "Bash"]
    keys = [(call.project, call.start, call.command, call.cwd, call.mode) for call in bash]
    distinct = sorted(set(keys))
    # Sorted, a share keeps to few projects and to like commands, which the caches reward.
    shares = [slice(start, start + _SHARE) for start in range(0, len(distinct), _SHARE)]
    workers = workers_for(len(distinct) // COMMANDS_PER_WORKER)
    with in_workers(_Student(distinct, projects, trust), shares, workers) as found:
        studies = dict(zip(distinct, chain.from_iterable(found), strict=True))
    for root, start in dict.fromkeys(key[:2] for key in distinct):
        projects.get(root, start)  # Workers open copies, and callers look at `projects.opened`.
    return [_case(call, studies[key]) for call, key in zip(bash, keys, strict=True)]


class _Student:
    """Studies shares of `keys`, with one examiner for each project."""

    def __init__(self, keys: Sequence[_Key], projects: Projects, trust: Grade) -> None:
        self._keys, self._projects, self._trust = keys, projects, trust
        self._examiners: dict[tuple[str, str], Examiner] = {}

    def __call__(self, share: slice) -> list[Study]:
        return [self._study(*key) for key in self._keys[share]]

    def _study(self, root: str, start: str, command: str, cwd: str, mode: str) -> Study:
        if (root, start) not in self._examiners:
            # Projects come in order, so the earlier ones are done with.
            self._examiners = {
                (root, start): Examiner(self._projects.get(root, start), self._trust)
            }
        return self._examiners[root, start].study(command, cwd, mode)


def _case(call: Call, study: Study) -> Case:
    predicted = study.decision is Decision.ASK
    if call.mode in UNATTENDED_MODES:
        return Case(call, study, predicted, predicted and study.is_by_rule)
    # A record says what happened then. Rules added since have the last word.
    is_settled = call.prompted is None or (study.is_by_rule and not predicted)
    asks = predicted if is_settled else bool(call.prompted)
    return Case(call, study, asks, asks)
