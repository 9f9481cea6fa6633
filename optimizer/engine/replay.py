"""The one replay: which prompts of a history some new rules remove, and which they add."""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode
from optimizer.agents.claude.settings import Scope, WrittenRule, settings_path
from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.engine.analysis import AnalyzedCall, UncoveredPart
from optimizer.engine.fences import Fence
from optimizer.engine.project import Projects, moved
from optimizer.gate.options import Policy
from optimizer.rules import SHELL_TOOLS, Decision, Mode, Rule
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

_Need = tuple[str, UncoveredPart]
"""A project, and a part that lacks a rule there."""


class CallIndex:
    """The calls of a history, filed so that many sets of rules can be tried on them quickly."""

    def __init__(self, calls: Sequence[AnalyzedCall], whole: CallIndex | None = None) -> None:
        """If `calls` are some of those in `whole`, what that has found need not be sought again."""
        self.calls, self._whole = calls, whole
        self._ids = {each.call.id for each in calls} if whole else set()
        self.asking = [each for each in calls if each.asks_in_default_mode]
        self._needing: dict[_Need, list[AnalyzedCall]] = defaultdict(list)
        for each in self.asking:
            for part in each.summary.uncovered:
                self._needing[each.call.project, part].append(each)
        self._by_start: dict[tuple[str, ...], list[_Need]] = defaultdict(list)
        for need in self._needing:
            for start in _starts(need[1]):
                self._by_start[start].append(need)
        self._matched: dict[str, list[_Need]] = {}
        self._keys = {
            each.call.id: [_key_of(each.call.project, part) for part in each.summary.uncovered]
            for each in self.asking
            if each.summary.is_clearable
        }
        self._keys_matched: dict[Candidate, set[str]] = {}
        self._with_words: dict[tuple[str, ...], Sequence[AnalyzedCall]] = {(): calls}
        self._caught: dict[tuple[str, str], dict[str, AnalyzedCall]] = {}

    def parts_matching(self, rule: Rule, project: str = "") -> list[_Need]:
        """The uncovered parts that `rule` matches, each after its project. "" is any project."""
        if rule.text not in self._matched:
            words = rule.prefix.split() if rule.is_exact else rule.prefix.split(" ")[:-1]
            near = self._by_start.get((rule.tool, *words[:2]) if rule.tool == "Bash" else (), [])
            if rule.tool == "Read":
                # A path that the rule matches holds the plain names at the start of its pattern.
                start = re.split(r"[][\\?!]", rule.prefix)[0].lstrip("./~").rstrip("/")
                near = [need for need in near if start in need[1].text]
            self._matched[rule.text] = [need for need in near if _matches(rule, *need)]
        return [need for need in self._matched[rule.text] if project in ("", need[0])]

    def needing(self, project: str, part: UncoveredPart) -> list[AnalyzedCall]:
        """The calls that lack a rule for `part`."""
        return self._needing[project, part]

    def helped_by(self, rule: Candidate) -> list[AnalyzedCall]:
        """The calls with an uncovered part that `rule` matches, in time order."""
        needs = self.parts_matching(rule.rule, rule.project)
        found = {each.call.id: each for need in needs for each in self._needing[need]}
        return sorted(found.values(), key=lambda each: each.call.time)

    def covering(
        self, rules: Iterable[Candidate], calls: Iterable[AnalyzedCall] | None = None
    ) -> dict[str, list[tuple[Candidate, ...]]]:
        """For each call that `rules` can make run, by id: those that match each of its parts."""
        by_text: dict[str, tuple[Candidate, ...]] = defaultdict(tuple)
        for rule in (each for each in rules if each.decision is Decision.ALLOW):
            if rule not in self._keys_matched:
                needs = self.parts_matching(rule.rule, rule.project)
                self._keys_matched[rule] = set(starmap(_key_of, needs))
            for key in self._keys_matched[rule]:
                by_text[key] += (rule,)
        found = {}
        for call, _, _, _ in self.asking if calls is None else calls:
            keys = self._keys.get(call.id)
            if not keys or not all(map(by_text.__contains__, keys)):
                continue
            options = [by_text[key] for key in keys]
            if call.mode.has_classifier or call.start != call.project:
                options = [tuple(r for r in own if _is_in_force(r, call)) for own in options]
            if all(options):
                found[call.id] = options
        return found

    def caught(self, rule: Rule, project: str) -> dict[str, AnalyzedCall]:
        """The calls on which the ask rule `rule` prompts, by id. It does so in every mode."""
        if self._whole:
            found = self._whole.caught(rule, project)
            return {key: each for key, each in found.items() if key in self._ids}
        if (rule.text, project) not in self._caught:
            # Only a command that has the rule's words in order is worth parsing.
            words = ("", *" ".join(rule.segments).split(), "")
            self._caught[rule.text, project] = {
                each.call.id: each
                for each in self._having(words[1:-1][:_WORDS_SEARCHED])
                if project in ("", each.call.project)
                and each.call.tool in SHELL_TOOLS
                and each.summary.decision is not Decision.DENY
                and fits(words, each.call.command)
                and catches(rule, each.call.command)
            }
        return self._caught[rule.text, project]

    def _having(self, words: tuple[str, ...]) -> Sequence[AnalyzedCall]:
        """The calls that hold each of `words`. The fences of one rule share all but the last."""
        if words not in self._with_words:
            near, word = self._having(words[:-1]), words[-1]
            self._with_words[words] = [each for each in near if word in each.call.command]
        return self._with_words[words]


def _key_of(project: str, part: UncoveredPart) -> str:
    """All that decides which rules match a part, as a string, which is quick to look up."""
    return f"{project}\0{part.tool}\0{part.text}"


def _starts(part: UncoveredPart) -> set[tuple[str, ...]]:
    """The keys that a part is filed under: for `git log -3`, Bash, Bash git and Bash git log."""
    if part.tool != "Bash":
        return {()}
    words = part.text.split(None, 3)
    commands = (words, words[1:]) if words[:1] == ["xargs"] else (words,)
    return {("Bash", *each[:length]) for each in commands for length in range(3)}


class Replay(NamedTuple):
    """What some new rules change in a history."""

    removed: dict[Candidate, list[AnalyzedCall]]
    """The calls that stop asking. One that needs several rules counts for one of them."""
    added: dict[Candidate, list[AnalyzedCall]]
    """The calls that prompt only because of a rule's ask lines."""
    remaining: list[AnalyzedCall]
    """The calls that asked before, and still do."""
    caught: set[str]
    """The ids of the calls that an ask line catches, whether or not they prompted before."""

    def saved(self, rule: Candidate | None = None) -> Tally:
        """The net saving of one rule, or of all. Those of all the rules add up to the total."""
        rules = [rule] if rule else list(self.removed)
        removed = (call for each in rules for call in self.removed[each])
        return tally(removed, sum(len(self.added[each]) for each in rules))


def replay(
    rules: Sequence[Candidate], index: CallIndex, calls: Sequence[AnalyzedCall] | None = None
) -> Replay:
    """What adding `rules` does, to all calls or just to `calls`. A refused call is no saving."""
    removed: dict[Candidate, list[AnalyzedCall]] = {rule: [] for rule in rules}
    added: dict[Candidate, list[AnalyzedCall]] = {rule: [] for rule in rules}
    caught: set[str] = set()
    for rule in rules:
        for ask in rule.ask_rules:
            if own := index.caught(ask, rule.project):
                added[rule] += [c for key, c in own.items() if key not in caught and not c.prompts]
                caught.update(own)
    covering, remaining = index.covering(rules, calls), []
    turns: Counter[tuple[Candidate, ...]] = Counter()
    for each in index.asking if calls is None else calls:
        options = covering.get(each.call.id)
        if options and each.call.id not in caught and not each.call.outcome.refused:
            firsts = [own[0] for own in options]
            needs = tuple(sorted(set(firsts)) if firsts[1:] else firsts)
            removed[needs[turns[needs] % len(needs)]].append(each)
            turns[needs] += 1
        elif each.prompts or each.call.id not in caught:
            remaining.append(each)
    return Replay(removed, added, remaining, caught)


def _is_in_force(candidate: Candidate, call: Call) -> bool:
    """The client takes the team's file only from its start folder; on Windows the local too."""
    is_local_on_windows = candidate.scope is Scope.LOCAL and sys.platform == "win32"
    if (candidate.scope is Scope.PROJECT or is_local_on_windows) and call.start not in (
        call.project,
        *call.gone,
    ):
        return False
    return not call.mode.has_classifier or not ignored_in_auto_mode(candidate.rule)


def catches(ask_rule: Rule, command: str) -> bool:
    """Whether `ask_rule` makes the client prompt on `command`."""
    return _only(ask_rule, Decision.ASK).restriction_on_command(command) is not None


def _matches(rule: Rule, project: str, part: UncoveredPart) -> bool:
    if rule.tool == "Bash":
        return part.tool == "Bash" and rule.matches(part.text)
    workspace = Workspace(project, project, home_around(project))
    allowed = _only(rule, Decision.ALLOW)
    return allowed.rule_on(Decision.ALLOW, part.tool, part.text, workspace) is not None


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
        project = projects.get(root, start, gone)
        verdict = project.classifier.classify(
            moved(command, gone, root), cwd=moved(cwd, gone, root)
        )
        if (answer := project.gate.decide(command, verdict, guard, Mode.DEFAULT)) and answer.harm:
            segment, finding = answer.harm
            earlier = causes[finding.id][0] if finding.id in causes else 0
            causes[finding.id] = earlier + times, answer.decision, segment.text
            decisions[answer.decision] += times
    ranked = sorted(causes.values(), reverse=True)
    return GuardRecord(runs.total(), decisions[Decision.ASK], decisions[Decision.DENY], ranked)
