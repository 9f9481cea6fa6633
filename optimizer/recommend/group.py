"""Group: the uses that one rule would match count together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from optimizer.recommend.normalize import Use
from optimizer.rules import Rule


class Group(NamedTuple):
    """A rule, and the uses that were normalized to it."""

    rule: Rule
    uses: list[Use]

    @property
    def calls(self) -> int:
        """How many calls there are among the uses."""
        return len({use.analyzed.call.id for use in self.uses})

    @property
    def sessions(self) -> int:
        """How many sessions there are among the uses."""
        return len({use.analyzed.call.session for use in self.uses})

    def by_project(self) -> dict[str, Group]:
        """The share of each project."""
        uses: dict[str, list[Use]] = defaultdict(list)
        for use in self.uses:
            uses[use.analyzed.call.project].append(use)
        return {root: Group(self.rule, own) for root, own in uses.items()}


def group(uses: Iterable[Use]) -> list[Group]:
    """`git log a` and `git log b` meet under `Bash(git log *)`, and each has its exact rule too."""
    by_rule: dict[Rule, list[Use]] = defaultdict(list)
    for use in uses:
        rules, obvious = use.normalized
        for rule in rules if obvious is None or obvious in rules else (*rules, obvious):
            by_rule[rule].append(use)
    return [Group(rule, own) for rule, own in by_rule.items()]
