"""Selection: the fewest rules that remove the most prompts, net of their fences."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule
from optimizer.recommend.candidates import Candidate, Candidates, Terms, Vetting
from optimizer.recommend.cases import Case
from optimizer.recommend.fence_costs import FenceCosts

Needs = frozenset[Candidate]


class Clearing(NamedTuple):
    """A call, and the rules that together make it run."""

    case: Case
    needs: Needs


class Selection:
    """The rules that `cases` earn. It starts from all safe rules and drops those that do not pay,
    so rules that only pay off together stay together.
    """

    def __init__(self, cases: Sequence[Case], terms: Terms, vetting: Vetting) -> None:
        self.costs = FenceCosts(cases)
        asking = [case for case in cases if case.asks]
        self.evidence = [case for case in asking if not case.call.outcome.refused]
        self.candidates = Candidates(self.evidence, terms, vetting, self.costs)
        self.clearings = self.clearings_in(asking, self.costs)
        self.rules = self._pruned(least_gain=min(terms.min_count, 2))

    def clearings_in(self, cases: Iterable[Case], costs: FenceCosts) -> list[Clearing]:
        """Those of `cases` that candidates can clear."""
        found = ((case, self.candidates.needs(case)) for case in cases)
        return [Clearing(c, needs) for c, needs in found if needs and _holds(c, needs, costs)]

    def _pruned(self, least_gain: int) -> set[Candidate]:
        # A refusal that a rule would have overridden counts against it.
        worth: Counter[Needs] = Counter()
        for case, needs in self.clearings:
            worth[needs] += -1 if case.call.outcome.refused else 1
        chosen = {candidate for needs in worth for candidate in needs}
        while loser := self._least_useful(chosen, worth, least_gain):
            chosen -= loser
        return chosen

    def _least_useful(
        self, chosen: set[Candidate], worth: Counter[Needs], least: int
    ) -> set[Candidate]:
        """Rules that gain too little, or that share a fence which costs more than they gain."""
        live = {needs: value for needs, value in worth.items() if needs <= chosen}
        gains: Counter[Candidate] = Counter()
        for needs, value in live.items():
            for candidate in needs:
                gains[candidate] += value
        if weak := {candidate for candidate in chosen if gains[candidate] < least}:
            return weak
        users: dict[tuple[str, str], set[Candidate]] = defaultdict(set)
        for candidate in sorted(chosen):
            for fence in candidate.fences:
                users[candidate.project, fence].add(candidate)
        for key, group in users.items():
            if not self.costs.added(*key):
                continue
            cost = len(added_by(chosen, self.costs) - added_by(chosen - group, self.costs))
            if cost and sum(v for needs, v in live.items() if needs & group) - cost < least:
                return group
        return set()


def added_by(rules: Iterable[Candidate], costs: FenceCosts) -> set[str]:
    """The ids of the calls that only prompt because of the fences of `rules`."""
    fences = {(rule.project, fence) for rule in rules for fence in rule.fences}
    return {key for root, fence in fences for key in costs.added(root, fence)}


def cleared_by(
    rules: Collection[Candidate], clearings: Iterable[Clearing], costs: FenceCosts
) -> list[Clearing]:
    """The calls that run once `rules` and their fences are added."""
    fences = {(rule.project, fence) for rule in rules for fence in rule.fences}
    caught = {key for root, fence in fences for key in costs.caught(root, fence)}
    chosen = set(rules)
    return [each for each in clearings if each.needs <= chosen and each.case.call.id not in caught]


def _holds(case: Case, needs: Needs, costs: FenceCosts) -> bool:
    """Whether the rules work for this call: in its mode, and past their own fences."""
    call = case.call
    for candidate in needs:
        rule = call.mode == "auto" and parse_rule(candidate.rule)
        if rule and ignored_in_auto_mode(rule):
            return False
        for fence in candidate.fences:
            if call.id in costs.caught(call.project, fence):
                return False
    return True
