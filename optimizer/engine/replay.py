"""The one replay: which prompts of a history some new rules remove, and which they add."""

from __future__ import annotations

import re
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode
from optimizer.agents.claude.settings import Scope, WrittenRule, settings_path
from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis, AnalyzedCall, UncoveredPart
from optimizer.engine.fences import Fence
from optimizer.engine.project import Projects
from optimizer.gate.options import Policy
from optimizer.rules import SHELL_TOOLS, Decision, Mode, Rule, forms_of
from optimizer.wildcards import fits
from optimizer.workspace import Workspace
from optimizer.workspace.project import home_around


class Candidate(NamedTuple):
    """A rule that could be added, and where. `project` is empty for the user's own settings."""

    rule: Rule
    project: str
    scope: Scope
    grade: Grade
    reason: str = ""
    """What its commands do."""
    fences: tuple[Fence, ...] = ()
    decision: Decision = Decision.ALLOW

    def __hash__(self) -> int:
        return hash((self.rule.text, self.project))  # Far quicker than hashing every fence.

    @property
    def file(self) -> str:
        """The settings file that it goes to."""
        return settings_path(self.scope, Workspace(self.project, self.project, ""))

    @property
    def fence_reasons(self) -> dict[str, str]:
        """Why each of its fences is there."""
        return {fence.rule.text: fence.reason for fence in self.fences}

    @property
    def ask_rules(self) -> list[Rule]:
        """What it adds to the `ask` list."""
        return [self.rule] if self.decision is Decision.ASK else [f.rule for f in self.fences]


class Tally(NamedTuple):
    """Calls that would ask, by the mode in which they were made."""

    prompts: int = 0
    bypass: int = 0
    """Made in bypass mode: they raised no prompt, but the default mode would ask."""
    auto: int = 0
    """Made in auto mode: each is a trip to the client's classifier."""

    @property
    def total(self) -> int:
        """The calls of all modes."""
        return sum(self)


def tally(calls: Iterable[AnalyzedCall], added: int = 0) -> Tally:
    """`calls` counted by mode, less the prompts that ask rules have `added`."""
    modes = Counter(None if each.prompts else each.call.mode for each in calls)
    return Tally(modes[None] - added, modes[Mode.BYPASS], modes[Mode.AUTO])


_WORDS_SEARCHED = 6

Matches = frozenset[tuple[int, ...]]
"""For each part of a call, the rules that match it, by their positions in a list."""


class _Need:
    """What lacks a rule in a project, such as `cat config`, in whichever folders it ran."""

    def __init__(self, project: str, part: UncoveredPart) -> None:
        self.project, self.tool, self.text = project, part.tool, part.text
        self.uses: list[tuple[AnalyzedCall, UncoveredPart]] = []
        self.kinds: list[_CallKind] = []
        """The kinds of call that have this need."""


class _CallKind(NamedTuple):
    """All that decides which allow rules make a call run."""

    needs: frozenset[_Need]
    started_at_top: bool
    """Whether its session started at the top of a checkout, and not in a subfolder."""
    has_classifier: bool


class CallIndex:
    """The calls of a history, filed so that many sets of rules can be tried on them quickly."""

    def __init__(self, calls: Sequence[AnalyzedCall]) -> None:
        self.calls = calls
        self.asking = [each for each in calls if each.asks_in_default_mode]
        self._sessions = {each.call.session for each in calls}
        known: dict[tuple[str, str, str], _Need] = {}
        self._by_kind: dict[_CallKind, list[AnalyzedCall]] = defaultdict(list)
        for each in self.asking:
            call, needs = each.call, []
            for part in each.summary.uncovered:
                key = call.project, part.tool, part.text
                needs.append(known.get(key) or known.setdefault(key, _Need(call.project, part)))
                needs[-1].uses.append((each, part))
            if needs and each.summary.is_clearable:
                at_top = call.start == call.project or call.start in call.gone
                kind = _CallKind(frozenset(needs), at_top, call.mode.has_classifier)
                self._by_kind[kind].append(each)
        for kind in self._by_kind:
            for need in kind.needs:
                need.kinds.append(kind)
        self._needs_met_by = _NeedFinder(known.values()).met_by
        self._caught = cache(_CommandFinder(calls).caught)

    def of_sessions(self, sessions: set[str]) -> CallIndex:
        """The calls of some sessions. What has been found for all need not be sought again."""
        some = copy(self)
        some._sessions = sessions
        some.calls, some.asking = some._in_sessions(self.calls), some._in_sessions(self.asking)
        by_kind = ((kind, some._in_sessions(calls)) for kind, calls in self._by_kind.items())
        some._by_kind = {kind: calls for kind, calls in by_kind if calls}
        return some

    def uses_of(self, rule: Rule, project: str = "") -> list[tuple[AnalyzedCall, UncoveredPart]]:
        """The uncovered parts that `rule` matches, each after its call. "" is any project."""
        uses = (use for need in self._needs_met_by(rule, project) for use in need.uses)
        return [use for use in uses if use[0].call.session in self._sessions]

    def caught(self, rule: Rule, project: str) -> list[AnalyzedCall]:
        """The calls on which the ask rule `rule` prompts. It does so in every mode."""
        return self._in_sessions(self._caught(rule, project))

    def covering(
        self, rules: Sequence[Candidate], involving: Candidate | None = None
    ) -> dict[Matches, list[AnalyzedCall]]:
        """The calls that `rules` can make run; if given, only those `involving` one of them.

        Under `go *`, `go vet *` and `wc *`, the call `go vet | wc` is filed at `{(0, 1), (2,)}`.
        """
        needs_by_rule = [
            self._needs_met_by(each.rule, each.project) if each.decision is Decision.ALLOW else ()
            for each in rules
        ]
        all_met = {*chain.from_iterable(needs_by_rule)}
        kinds = [kind for kind in self._kinds(involving) if kind.needs <= all_met]
        in_use = {*chain.from_iterable(kind.needs for kind in kinds)}
        rules_by_need: dict[_Need, tuple[int, ...]] = defaultdict(tuple)
        for position, needs in enumerate(needs_by_rule):
            for need in in_use.intersection(needs):
                rules_by_need[need] += (position,)
        found: dict[Matches, list[AnalyzedCall]] = defaultdict(list)
        for kind in kinds:
            matches = frozenset(map(rules_by_need.__getitem__, kind.needs))
            if kind.has_classifier or not kind.started_at_top:
                matches = frozenset(
                    tuple(n for n in part if _is_in_force(rules[n], kind)) for part in matches
                )
            if () not in matches:
                found[matches] += self._by_kind[kind]
        return found

    def _kinds(self, involving: Candidate | None) -> Iterable[_CallKind]:
        if involving is None:
            return self._by_kind
        needs = self._needs_met_by(involving.rule, involving.project)
        return {kind: None for need in needs for kind in need.kinds if kind in self._by_kind}

    def _in_sessions(self, calls: Iterable[AnalyzedCall]) -> list[AnalyzedCall]:
        return [each for each in calls if each.call.session in self._sessions]


class _NeedFinder:
    """Finds what an allow rule matches. Commands are sorted, so that a rule's lie together."""

    def __init__(self, needs: Collection[_Need]) -> None:
        self._others = [need for need in needs if need.tool != "Bash"]
        commands = [(form, n) for n in needs if n.tool == "Bash" for form in forms_of(n.text)]
        self._commands = sorted(commands, key=itemgetter(0))
        self.met_by = cache(self._met_by)

    def _met_by(self, rule: Rule, project: str) -> list[_Need]:
        if project:
            return [need for need in self.met_by(rule, "") if need.project == project]
        if rule.tool != "Bash":
            # A path that a Read rule matches holds the plain names at the start of its pattern.
            start = re.split(r"[][\\?!]", rule.prefix)[0].lstrip("./~").rstrip("/")
            near = (need for need in self._others if rule.tool != "Read" or start in need.text)
            return [need for need in near if _allows(rule, need)]
        start = forms_of(rule.prefix)[0]
        # The lowest character sorts right after `start`, and the highest after all that begins so.
        end = start + chr(0 if rule.is_exact else sys.maxunicode)
        first, last = (bisect_left(self._commands, at, key=itemgetter(0)) for at in (start, end))
        return [*{need: None for _, need in self._commands[first:last] if rule.matches(need.text)}]


class _CommandFinder:
    """Finds what an ask rule catches. Only a command that has the rule's words is worth parsing."""

    def __init__(self, calls: Iterable[AnalyzedCall]) -> None:
        self._calls: dict[str, dict[str, list[AnalyzedCall]]] = defaultdict(dict)
        for each in calls:
            if each.call.tool in SHELL_TOOLS and each.summary.decision is not Decision.DENY:
                self._calls[each.call.project].setdefault(each.call.command, []).append(each)
        self._having = cache(self._commands_with)

    def caught(self, rule: Rule, project: str) -> list[AnalyzedCall]:
        words = " ".join(rule.segments).split()
        return [
            call
            for root in ([project] if project else list(self._calls))
            for command in self._having(root, *words[:_WORDS_SEARCHED])
            if fits(["", *words, ""], command) and catches(rule, command)
            for call in self._calls[root][command]
        ]

    def _commands_with(self, project: str, *words: str) -> list[str]:
        """The fences of one rule share all their words but the last, and so most of this work."""
        if not words:
            return list(self._calls[project])
        *others, last = words
        return [command for command in self._having(project, *others) if last in command]


class Replay(NamedTuple):
    """What some new rules change in a history."""

    removed: dict[Candidate, list[AnalyzedCall]]
    """The calls that stop asking. One that needs several rules counts for one of them."""
    added: dict[Candidate, list[AnalyzedCall]]
    """The calls that prompt only because of a rule's ask lines."""
    caught: set[str]
    """The ids of the calls that an ask line catches, whether or not they prompted before."""

    @property
    def removed_ids(self) -> set[str]:
        """The ids of all the calls that stop asking."""
        return {each.call.id for calls in self.removed.values() for each in calls}

    def saved(self, rule: Candidate | None = None) -> Tally:
        """The net saving of one rule, or of all. Those of all the rules add up to the total."""
        rules = [rule] if rule else list(self.removed)
        removed = (call for each in rules for call in self.removed[each])
        return tally(removed, sum(len(self.added[each]) for each in rules))


def replay(
    rules: Sequence[Candidate], index: CallIndex, involving: Candidate | None = None
) -> Replay:
    """What adding `rules` does, to all calls or to those `involving` one."""
    added: dict[Candidate, list[AnalyzedCall]] = {}
    caught: set[str] = set()
    for rule in rules:
        new = {c.call.id: c for ask in rule.ask_rules for c in index.caught(ask, rule.project)}
        added[rule] = [each for key, each in new.items() if key not in caught and not each.prompts]
        caught.update(new)
    needing: dict[frozenset[int], list[AnalyzedCall]] = defaultdict(list)
    for matches, calls in index.covering(rules, involving).items():
        needing[frozenset(part[0] for part in matches)] += calls
    removed: dict[Candidate, list[AnalyzedCall]] = {rule: [] for rule in rules}
    for needed, calls in needing.items():
        # To let through what was refused is no saving.
        calls = [c for c in calls if c.call.id not in caught and not c.call.outcome.refused]
        calls.sort(key=attrgetter("call.time"))
        # Rules that only help together take turns at the credit.
        for turn, rule in enumerate(sorted(rules[n] for n in needed)):
            removed[rule] += calls[turn :: len(needed)]
    return Replay(removed, added, caught)


def _is_in_force(candidate: Candidate, kind: _CallKind) -> bool:
    """The client takes the team's file only from its start folder; on Windows the local too."""
    is_local_on_windows = candidate.scope is Scope.LOCAL and sys.platform == "win32"
    if (candidate.scope is Scope.PROJECT or is_local_on_windows) and not kind.started_at_top:
        return False
    return not kind.has_classifier or not ignored_in_auto_mode(candidate.rule)


def catches(ask_rule: Rule, command: str) -> bool:
    """Whether `ask_rule` makes the client prompt on `command`."""
    return _only(ask_rule, Decision.ASK).restriction_on_command(command) is not None


def _allows(rule: Rule, need: _Need) -> bool:
    workspace = Workspace(need.project, need.project, home_around(need.project))
    allowed = _only(rule, Decision.ALLOW)
    return allowed.rule_on(Decision.ALLOW, need.tool, need.text, workspace) is not None


@lru_cache(maxsize=1024)
def _only(rule: Rule, decision: Decision) -> Permissions:
    return Permissions([WrittenRule(rule.text, decision)])


class GuardRecord(NamedTuple):
    """What the guard would have said in a history."""

    calls: int
    asked: int
    refused: int
    causes: list[tuple[int, Decision, str]]
    """For each kind of harm, most frequent first: how often, the answer, and an example."""


def guard_record(calls: Iterable[Call], policy: Policy) -> GuardRecord:
    """Replay the shell commands among `calls` through the guard of `policy`."""
    runs = Counter(
        (c.project, c.start, c.gone, c.cwd, c.command) for c in calls if c.tool == "Bash"
    )
    projects, guard = Projects(), policy._replace(trust=None)
    causes: dict[str, tuple[int, Decision, str]] = {}
    decisions: Counter[Decision] = Counter()
    for (root, start, gone, cwd, command), times in runs.items():
        answer = Analysis(projects.get(root, start, gone), command, cwd).hook_answer(guard)
        if answer and answer.harm:
            segment, finding = answer.harm
            earlier = causes[finding.id][0] if finding.id in causes else 0
            causes[finding.id] = earlier + times, answer.decision, segment.text
            decisions[answer.decision] += times
    ranked = sorted(causes.values(), reverse=True)
    return GuardRecord(runs.total(), decisions[Decision.ASK], decisions[Decision.DENY], ranked)
