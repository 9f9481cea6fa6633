"""What the history says about each rule: whether it was used, and for what."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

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
from optimizer.rules import Decision, RuleIndex
from optimizer.workspace import Workspace

_SECONDS_A_DAY = 86_400


def days_of(calls: Sequence[Call]) -> int:
    """The real length of a history, in days from its first call to its last."""
    return max(1, math.ceil((calls[-1].time - calls[0].time) / _SECONDS_A_DAY)) if calls else 0


class Usage:
    """Replays Bash calls, in time order, against some Bash rules."""

    def __init__(
        self, project: Project, rules: Sequence[WrittenRule], calls: Sequence[Call]
    ) -> None:
        self._project = project
        self.days, self.calls = days_of(calls), len(calls)
        self._seen: set[WrittenRule] = set()
        self._cleared: dict[WrittenRule, list[tuple[str, Workspace]]] = defaultdict(list)
        self.past_calls: dict[WrittenRule, list[str]] = defaultdict(list)
        """The red commands that an allow rule lets run, and those that slip by another rule."""
        parsed = ((parse_rule(written.text), written) for written in rules)
        entries = [(rule, written) for rule, written in parsed if rule and rule.tool == "Bash"]
        self._rules = [written for _, written in entries]
        self._index = RuleIndex(rule for rule, _ in entries)
        runs = Counter((call.command, call.cwd, call.start) for call in calls if entries)
        started = {start: project.started_in(start) for _, _, start in runs}
        for (command, cwd, start), times in runs.items():
            analysis = Analysis(started[start], command, cwd)
            ruling = analysis.ruling
            texts = (text for part in ruling.parts for text in (part.text, part.command.text))
            self._seen.update(rule for text in {command, *texts} for rule in self._matching(text))
            self._seen.update(part.rule for part in ruling.parts if part.rule)
            if ruling.decision is Decision.ALLOW and ruling.rule:
                for part in ruling.parts:
                    if part.rule:
                        self._cleared[part.rule].append((command, started[start].as_seen_from(cwd)))
                for rule, text in self._faults(analysis).items():
                    self.past_calls[rule] += [text] * times

    def not_seen(self, written: WrittenRule) -> Issue | None:
        """The note on an allow rule that no call matches."""
        if not self.calls or written in self._seen:
            return None
        period = "1 day" if self.days == 1 else f"{self.days} days"
        reason = f"Not seen in {period} of history."
        fix = "Remove it only if you know that it is obsolete: the client deletes old sessions."
        return Issue(written, IssueKind.NOT_SEEN, Severity.NOTE, reason, fix)

    def needs(self, written: WrittenRule) -> bool:
        """Whether some call would prompt without the allow rule `written`."""
        if written not in self._cleared:
            return False
        now = self._project.permissions
        others = (rule for rule in now.rules if rule != written)
        without = Permissions(others, now.additional_directories)
        rulings = (judge(command, without, place) for command, place in self._cleared[written])
        return any(ruling.decision is not Decision.ALLOW for ruling in rulings)

    def _matching(self, text: str) -> list[WrittenRule]:
        return [self._rules[position] for position in self._index.matching(text)]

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
    """The usage of a project's rules: its own by its calls, the user's by all calls."""

    def __init__(
        self, project: Project, calls: Sequence[Call], common: dict[tuple[WrittenRule, ...], Usage]
    ) -> None:
        rules = project.permissions.rules
        own = [call for call in calls if call.project == project.workspace.root]
        self._own = Usage(project, rules, own)
        personal = tuple(rule for rule in rules if rule.scope in EVERYWHERE)
        if personal not in common:
            alone = Project(project.workspace, project.files, Permissions(personal))
            common[personal] = Usage(alone, personal, calls)
        self._everywhere = common[personal]

    def past_calls(self, written: WrittenRule) -> tuple[str, ...]:
        """The past commands that show a fault of `written`."""
        lists = (usage.past_calls.get(written, []) for usage in (self._own, self._everywhere))
        return max(map(tuple, lists), key=len)

    def not_seen(self, written: WrittenRule) -> Issue | None:
        """The note on an allow rule that no call in its scope matches."""
        return self._in_scope(written).not_seen(written)

    def needs(self, written: WrittenRule) -> bool:
        """Whether some call in its scope would prompt without the allow rule `written`."""
        return self._in_scope(written).needs(written)

    def _in_scope(self, written: WrittenRule) -> Usage:
        return self._everywhere if written.scope in EVERYWHERE else self._own
