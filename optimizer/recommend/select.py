"""Select: of the safe rules, the few that are worth their lines."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from optimizer.engine.analysis import AnalyzedCall
from optimizer.engine.replay import CallIndex, Candidate, replay
from optimizer.recommend import Options
from optimizer.recommend.group import Group

# A line of the snippet, fence or not, must remove this share of its project's prompts.
_SHARE_PER_LINE = 0.001
_LEAST_PER_LINE = 0.25
# With this many sessions, a burst of calls in one of them says less about the sessions to come:
# n calls count as n ** _BURST, and one session alone earns no rule.
_MANY_SESSIONS = 10
_BURST = 0.7

_Needs = frozenset[frozenset[int]]
"""For each part of a call, the candidates that match it, by their numbers."""


def select(safe: dict[Candidate, Group], analyzed: CallIndex, options: Options) -> list[Candidate]:
    """The rules that remove the most prompts for their lines.

    Nine calls of `go vet ./...` and one of `go vet ./api` give `Bash(go vet ./...)`, as the
    wildcard would spend four fences on one more prompt.
    """
    ledger = _Ledger(safe, analyzed, options)
    # Starting from all rules keeps those together that only pay off together.
    chosen = ledger.pruned(set(ledger.numbers))
    for number in ledger.numbers:
        if number not in chosen and ledger.candidates[number].fences:
            # A wildcard can lose to each exact rule below it, and still beat them all.
            other = ledger.pruned(chosen - ledger.below(number) | {number})
            chosen = other if ledger.value(other) > ledger.value(chosen) else chosen
    rules = sorted(ledger.candidates[number] for number in chosen)
    while True:
        replayed = replay(rules, analyzed)
        saved = {rule: replayed.saved(rule) for rule in rules}
        paying = [rule for rule, s in saved.items() if s.prompts > 0 or (s.auto and not s.prompts)]
        if len(paying) == len(rules):
            return rules
        rules = paying


def _worth_of(call: AnalyzedCall) -> int:
    """A prompt or a trip to auto mode's classifier counts for a rule, and a refusal against it."""
    return -1 if call.call.outcome.refused else int(call.costs_attention)


class _Ledger:
    """What each set of candidates gains in prompts, and what it costs in lines and new prompts."""

    def __init__(self, safe: dict[Candidate, Group], analyzed: CallIndex, options: Options) -> None:
        costly = [each.call for each in analyzed.asking if each.costs_attention]
        sessions = {call.session for call in costly}
        self._looks_ahead = options.prices_lines and len(sessions) >= _MANY_SESSIONS
        self.candidates = sorted(c for c in safe if safe[c].sessions > 1 or not self._looks_ahead)
        self.numbers = range(len(self.candidates))
        self._least_gain = min(options.min_count, 2)
        self._worth = self._worth_by_needs(analyzed)
        self._needed_by: dict[int, list[_Needs]] = defaultdict(list)
        for needs in self._worth:
            for number in frozenset().union(*needs):
                self._needed_by[number].append(needs)
        self._prices: dict[tuple[str, str], float] = {}
        self._lines: list[list[tuple[str, str]]] = []
        sizes = Counter(call.project for call in costly)
        for candidate in self.candidates:
            size = max(sizes[root] for root in safe[candidate].by_project())
            price = max(_SHARE_PER_LINE * size, _LEAST_PER_LINE) if options.prices_lines else 0
            self._price_lines(candidate, price, analyzed)

    def value(self, chosen: set[int]) -> float:
        """The prompts that `chosen` removes, less the price of its lines."""
        lines = {line for number in chosen for line in self._lines[number]}
        return self._gain(self._worth, chosen) - sum(map(self._prices.__getitem__, lines))

    def pruned(self, chosen: set[int]) -> set[int]:
        """`chosen` without the rules that cost more than they add to the others, worst first."""
        chosen = set(chosen)
        users = Counter(line for number in chosen for line in self._lines[number])
        gains = {number: self._own_gain(number, chosen) for number in chosen}

        def margin(number: int) -> tuple[float, bool, int]:
            price = sum(self._prices[line] for line in self._lines[number] if users[line] == 1)
            gain = gains[number] if gains[number] >= self._least_gain else min(gains[number], 0)
            # Of two rules that do the same, the narrower one goes, as it covers less in future.
            return gain - price, not self.candidates[number].rule.is_exact, -number

        while chosen and margin(worst := min(chosen, key=margin))[0] <= 0:
            chosen.remove(worst)
            users.subtract(self._lines[worst])
            related = {n for needs in self._needed_by[worst] for part in needs for n in part}
            gains |= {number: self._own_gain(number, chosen) for number in related & chosen}
        return chosen

    def below(self, number: int) -> set[int]:
        """The exact rules that match a part that the candidate `number` matches too."""
        parts = (part for needs in self._needed_by[number] for part in needs if number in part)
        return {other for part in parts for other in part if self.candidates[other].rule.is_exact}

    def _own_gain(self, number: int, chosen: set[int]) -> float:
        needed = self._needed_by[number]
        return round(self._gain(needed, chosen) - self._gain(needed, chosen - {number}), 6)

    def _gain(self, some: Iterable[_Needs], chosen: set[int]) -> float:
        return sum(self._worth[needs] for needs in some if not any(map(chosen.isdisjoint, needs)))

    def _worth_by_needs(self, analyzed: CallIndex) -> dict[_Needs, float]:
        fenced: dict[str, set[int]] = defaultdict(set)
        for number, each in enumerate(self.candidates):
            for ask in each.ask_rules:
                for caught in analyzed.caught(ask, each.project):
                    fenced[caught.call.id].add(number)
        by_session: Counter[tuple[_Needs, str]] = Counter()
        for matches, calls in analyzed.covering(self.candidates).items():
            needs = frozenset(map(frozenset, matches))
            for call in calls:
                lost = fenced.get(call.call.id)
                left = frozenset(part - lost for part in needs) if lost else needs
                by_session[left, call.call.session] += _worth_of(call)
        worth: dict[_Needs, float] = defaultdict(float)
        for (needs, _), count in by_session.items():
            worth[needs] += count**_BURST if count > 0 and self._looks_ahead else count
        return worth

    def _price_lines(self, candidate: Candidate, price: float, analyzed: CallIndex) -> None:
        """A fence also costs the prompts that it adds. Rules that share one pay for it once."""
        self._prices[candidate.project, candidate.rule.text] = price
        for ask in candidate.ask_rules:
            added = sum(not c.prompts for c in analyzed.caught(ask, candidate.project))
            self._prices.setdefault((candidate.project, ask.text), price + added)
        rules = (candidate.rule, *candidate.ask_rules)
        self._lines.append([(candidate.project, rule.text) for rule in rules])
