"""What the history says about each rule: how often it was used, and for what."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.audit.issues import Issue, IssueKind, Severity
from optimizer.audit.subjects import EVERYWHERE
from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis
from optimizer.engine.project import Project
from optimizer.history import Call
from optimizer.rules import READING_TOOLS, SHELL_TOOLS, Decision, Rule, RuleIndex
from optimizer.workspace import Workspace

_SECONDS_A_DAY = 86_400
_RECORDED = (*SHELL_TOOLS, *READING_TOOLS, "WebFetch", "WebSearch", "Skill", "mcp__", "*")


class RuleUse(NamedTuple):
    """How many calls a rule matches. `uses` is None where a history cannot tell, as for edits."""

    rule: WrittenRule
    uses: int | None
    last_used: float | None


def days_of(calls: Sequence[Call]) -> int:
    """The real length of a history, in days from its first call to its last."""
    return max(1, math.ceil((calls[-1].time - calls[0].time) / _SECONDS_A_DAY)) if calls else 0


class Usage:
    """Some calls, replayed under the rules of `project`."""

    def __init__(self, project: Project, calls: Sequence[Call]) -> None:
        self._project, self._calls = project, calls
        self._times: dict[WrittenRule, list[float]] = defaultdict(list)
        self._cleared: dict[WrittenRule, list[tuple[str, Workspace]]] = defaultdict(list)
        self._copies: dict[tuple[str, ...], set[WrittenRule]] = defaultdict(set)
        self.past_calls: dict[WrittenRule, list[str]] = defaultdict(list)
        """The red commands that an allow rule lets run, and those that slip by another rule."""
        parsed = [(r, w) for w in project.permissions.rules if (r := parse_rule(w.text))]
        for rule, written in parsed:
            if rule.tool == "Bash" and written.decision is Decision.ALLOW:
                self._copies[rule.segments].add(written)
        commands = [written for rule, written in parsed if rule.tool == "Bash"]
        index = RuleIndex(rule for rule, _ in parsed if rule.tool == "Bash")
        self._matching = cache(lambda text: [commands[n] for n in index.matching(text)])
        self._others = {w: Permissions([w]) for rule, w in parsed if rule.tool != "Bash"}
        self._has_read_rules = any(rule.tool == "Read" for rule, _ in parsed)
        allowed = {rule.tool for rule, w in parsed if w.decision is Decision.ALLOW}
        self._opens_paths = project.permissions.additional_directories or allowed & {"Read", "Edit"}
        if parsed:
            self._count_uses()

    def of(self, written: WrittenRule) -> RuleUse:
        """The uses of one rule."""
        times = self._times.get(written, [])
        is_known = self._calls and written.text.startswith(_RECORDED)
        return RuleUse(written, len(times) if is_known else None, max(times, default=None))

    def not_seen(self, written: WrittenRule) -> Issue | None:
        """The note on an allow rule that no call matches. A history lacks many reads of files."""
        if self.of(written).uses != 0 or written.text.startswith(tuple(READING_TOOLS)):
            return None
        days = days_of(self._calls)
        reason = f"Not seen in {days} day{'s' * (days != 1)} of history."
        fix = "Remove it only if you know that it is obsolete: the client deletes old sessions."
        return Issue(written, IssueKind.NOT_SEEN, Severity.NOTE, reason, fix)

    def needs(self, rule: Rule) -> bool:
        """Whether some call would prompt without the Bash allow rule `rule` and its copies."""
        copies, now = self._copies[rule.segments], self._project.permissions
        cleared = [call for written in copies for call in self._cleared[written]]
        if not cleared:
            return False
        without = Permissions((w for w in now.rules if w not in copies), now.additional_directories)
        rulings = (judge(command, without, place) for command, place in cleared)
        return any(ruling.decision is not Decision.ALLOW for ruling in rulings)

    def _count_uses(self) -> None:
        """Replay each distinct call once."""
        runs: dict[tuple[str, str, str, str, tuple[str, ...]], list[float]] = defaultdict(list)
        for call in self._calls:
            runs[call.tool, call.command, call.cwd, call.start, call.gone].append(call.time)
        project = self._project
        started_in, standing_in_for = cache(project.started_in), cache(project.standing_in_for)
        for (tool, target, cwd, start, gone), times in runs.items():
            there = standing_in_for(gone, start) if gone else started_in(start)
            if tool in SHELL_TOOLS:
                used = self._replay(Analysis(there, target, cwd), len(times))
            else:
                used = self._matching_call(tool, target, there.as_seen_from(cwd))
            if tool == "Monitor":
                used |= self._matching_call(tool, target, project.workspace)
            for written in used:
                self._times[written] += times

    def _replay(self, analysis: Analysis, times: int) -> set[WrittenRule]:
        """Note what one command shows, and give the rules that match it or a path that it reads."""
        ruling, command = analysis.ruling, analysis.command
        place = analysis.project.as_seen_from(analysis.cwd)
        texts = (text for part in ruling.parts for text in (part.text, part.command.text))
        used = {rule for text in {command, *texts} for rule in self._matching(text)}
        deciding = {part.rule for part in ruling.parts if part.rule}
        if self._has_read_rules:
            # A ruling names only the outside paths that no setting has opened.
            unopened = judge(command, Permissions(), place) if self._opens_paths else ruling
            for path in unopened.outside_paths:
                # A bare `Read` opens no path to a command.
                used |= {w for w in self._matching_call("Read", path, place) if w.text != "Read"}
        if ruling.decision is Decision.ALLOW and ruling.rule:
            for written in deciding:
                self._cleared[written].append((command, place))
            for written, text in self._faults(analysis).items():
                self.past_calls[written] += [text] * times
        return used | deciding

    def _matching_call(self, tool: str, target: str, place: Workspace) -> set[WrittenRule]:
        """The rules that match a call of another tool than Bash."""
        rules = self._others.items()
        return {w for w, alone in rules if alone.rule_on(w.decision, tool, target, place)}

    def _faults(self, analysis: Analysis) -> dict[WrittenRule, str]:
        faults: dict[WrittenRule, str] = {}
        for part, segment in analysis.parts:
            if not (part.rule and segment):
                continue
            if segment.grade >= Grade.RISKY:
                allows = (part.rule, *self._matching(part.text))
                faults |= {r: part.text for r in allows if r and r.decision is Decision.ALLOW}
            plain = (rule for layer in segment.layers for rule in self._matching(layer.plain))
            faults |= {rule: part.text for rule in plain if rule.decision is not Decision.ALLOW}
        return faults


class Usages:
    """The usage of a project's rules: its own by its calls, and the user's by all calls."""

    def __init__(
        self, project: Project, calls: Sequence[Call], common: dict[tuple[WrittenRule, ...], Usage]
    ) -> None:
        """`common` keeps the usage of the user's rules, so that all projects share one replay."""
        own = [call for call in calls if call.project == project.workspace.root]
        self._own = Usage(project, own)
        personal = tuple(rule for rule in project.permissions.rules if rule.scope in EVERYWHERE)
        if personal not in common:
            alone = Project(project.workspace, project.files, Permissions(personal))
            common[personal] = Usage(alone, calls)
        self._everywhere = common[personal]

    def past_calls(self, written: WrittenRule) -> tuple[str, ...]:
        """The past commands that show a fault of `written`."""
        lists = (usage.past_calls.get(written, []) for usage in (self._own, self._everywhere))
        return max(map(tuple, lists), key=len)

    def around(self, written: WrittenRule) -> Usage:
        """The usage by the calls that were made where `written` is in force."""
        return self._everywhere if written.scope in EVERYWHERE else self._own
