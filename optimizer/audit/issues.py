"""Findings, their order, and the record of those that their owner has accepted."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum, StrEnum
from typing import NamedTuple

from optimizer.agents.claude.settings import (
    Scope,
    SettingsFile,
    WrittenRule,
    line_at,
    read_settings,
)
from optimizer.agents.claude.settings_values import Keys
from optimizer.catalog import Grade
from optimizer.changes import Change, Edit, plan_edits
from optimizer.engine.fences import Fence
from optimizer.errors import PermoptError, SettingsError
from optimizer.rules import Decision
from optimizer.secrets import mask

LEADING = 3
"""How many findings a report leads with."""


class Severity(IntEnum):
    """How urgently a finding needs its owner."""

    NOTE = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3

    def __str__(self) -> str:
        return self.name.lower()


class IssueKind(StrEnum):
    """What is wrong. Within one severity, findings come in this order."""

    SECRET = "secret"
    BROKEN_FILE = "broken-file"
    DEAD = "dead"
    TOO_BROAD = "too-broad"
    SIDESTEPPED = "sidestepped"
    SHADOWED = "shadowed"
    DUPLICATE = "duplicate"
    MERGEABLE = "mergeable"
    MOVABLE = "movable"
    SUBSUMED = "subsumed"
    NEEDLESS = "needless"
    ONE_OFF = "one-off"
    UNRELIABLE = "unreliable"
    IGNORED_IN_AUTO_MODE = "ignored-in-auto-mode"
    NOT_SEEN = "not-seen"


_KINDS = tuple(IssueKind)
_CAUSES = {
    IssueKind.SECRET: "Holds a secret",
    IssueKind.BROKEN_FILE: "The client cannot read it",
    IssueKind.DEAD: "Does nothing",
    IssueKind.TOO_BROAD: "Allows more than reads and checks",
    IssueKind.SIDESTEPPED: "Easy to get around",
    IssueKind.SHADOWED: "Overruled by a deny or ask rule",
    IssueKind.DUPLICATE: "Repeats another rule",
    IssueKind.MERGEABLE: "Could be merged with others",
    IssueKind.MOVABLE: "Could move to user settings",
    IssueKind.SUBSUMED: "Covered by a wider rule",
    IssueKind.NEEDLESS: "Runs without a rule too",
    IssueKind.ONE_OFF: "Saved for one past command",
    IssueKind.UNRELIABLE: "Depends on a Windows path",
    IssueKind.IGNORED_IN_AUTO_MODE: "Ignored in auto mode",
    IssueKind.NOT_SEEN: "Not used in the history",
}


class Remedy(StrEnum):
    """What `--fix` can do about a finding."""

    REMOVE = "remove"
    NARROW = "narrow"
    REPAIR = "repair"
    MERGE = "merge"
    MOVE = "move"


class Rewrite(NamedTuple):
    """A repair, merge or move, worked out in full so that the report can show it."""

    removed: tuple[WrittenRule, ...]
    added: tuple[WrittenRule, ...]
    fences: tuple[Fence, ...] = ()
    """The ask rules among `added`, with their reasons."""
    edits: tuple[Edit, ...] = ()
    """Further changes to the finding's file, outside its lists of rules."""

    def with_fences(self, fences: tuple[Fence, ...], fenced: WrittenRule) -> Rewrite:
        """The same, with `fences` added to the file of the allow rule `fenced`."""
        asks = (beside(fenced, each.rule.text)._replace(decision=Decision.ASK) for each in fences)
        return self._replace(added=(*self.added, *asks), fences=fences)


class Issue(NamedTuple):
    """One fault. `rule.text` is a rule, a setting's name, or empty for the whole file."""

    rule: WrittenRule
    kind: IssueKind
    severity: Severity
    reason: str
    fix: str
    offer: Remedy | None = None
    """The remedy that would suit, if this is a rule that permopt may change."""
    witness: str | None = None
    """The command, path or address of a call that runs unprompted."""
    grade: Grade | None = None
    """The grade of the witness."""
    runs_any_code: bool = False
    tool: str = "Bash"
    """The tool that the witness is a call of."""
    missed: str | None = None
    """A command that a deny or ask rule looks as if it caught, and does not."""
    past_calls: tuple[str, ...] = ()
    """Commands from the history that show the fault, once for each call."""
    heading: str = ""
    """Its cause, where the kind alone would say too little."""
    rewrite: Rewrite | None = None
    is_setting: bool = False
    must_be_picked: bool = False
    is_also_needless: bool = False
    """Whether the client needs no rule for what this one allows, so that its double may go too."""

    @property
    def cause(self) -> str:
        """The words under which a report groups it with others."""
        return self.heading or _CAUSES[self.kind]

    @property
    def remedy(self) -> Remedy | None:
        """What `--fix` may do. A deny or ask rule is only repaired, and a managed file left."""
        may_change = self.rule.decision is Decision.ALLOW or self.offer is Remedy.REPAIR
        return self.offer if may_change and self.rule.scope is not Scope.MANAGED else None

    @property
    def is_fixed_by_default(self) -> bool:
        """Whether `--fix` takes it up without `--only`."""
        if self.must_be_picked or self.severity is Severity.NOTE:
            return False
        is_personal = self.rule.scope is not Scope.PROJECT
        return self.remedy is Remedy.REMOVE or (self.remedy is Remedy.NARROW and is_personal)


def setting_at(file: SettingsFile, keys: Keys, value: str = "") -> WrittenRule:
    """What a finding on a setting has in place of a rule, such as `permissions.defaultMode: x`."""
    name = ".".join(key for key in keys if isinstance(key, str))
    text = f"{name}: {value}" if value else name
    return WrittenRule(text, Decision.ALLOW, file.path, file.scope, line_at(file.path, keys))


def beside(written: WrittenRule, text: str) -> WrittenRule:
    """A new rule for the file and list of `written`. It has no line yet."""
    return written._replace(text=text, line=0)


def place_of(other: WrittenRule, rule: WrittenRule) -> str:
    """`line 7`, or `user settings, line 7` if `other` is not in the file of `rule`."""
    settings = "" if other.file == rule.file else f"{other.scope} settings, "
    return f"{settings}line {other.line}"


def urgency(finding: Issue) -> tuple[int, int, int, int, str, int]:
    """A key for sorting, worst first. An exact rule allows less than any wildcard."""
    rule, order = finding.rule, _KINDS.index(finding.kind)
    harm = len(Grade) if finding.runs_any_code else finding.grade or 0
    is_exact = "*" not in rule.text and "(" in rule.text and finding.kind is IssueKind.TOO_BROAD
    return -finding.severity, order, is_exact, -harm, rule.file, rule.line


def in_report_order(findings: Iterable[Issue]) -> list[Issue]:
    """Worst first. The leading ones differ in cause where they can; the rest are grouped by it."""
    by_cause: dict[tuple[Severity, str], list[Issue]] = defaultdict(list)
    for finding in sorted(findings, key=urgency):
        by_cause[finding.severity, finding.cause].append(finding)
    ranked = [(-f.severity, n, f) for group in by_cause.values() for n, f in enumerate(group)]
    serious = (row for row in ranked if row[2].severity > Severity.LOW)
    leading = [each for *_, each in sorted(serious, key=lambda row: row[:2])[:LEADING]]
    return leading + [each for *_, each in ranked if not any(each is one for one in leading)]


_ACCEPTED = "accepted"
_FIELDS = ("rule", "kind", "severity")


def accepted_path(settings_path: str) -> str:
    """`settings.accepted.json` for `settings.json`."""
    return f"{os.path.splitext(settings_path)[0]}.accepted.json"


def accepted_in(settings_path: str) -> set[tuple[str, ...]]:
    """The rule, kind and severity of each accepted finding of one settings file."""
    file = read_settings(accepted_path(settings_path))
    if file.problems:
        problem = file.problems[0]
        raise SettingsError(f"{file.path}, line {problem.line}: {problem.message}. {problem.fix}.")
    entries = file.data.get(_ACCEPTED, [])
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise SettingsError(
            f'{file.path}: "{_ACCEPTED}" must list objects with a "rule", "kind" and "severity". '
            "Correct it, or delete the file."
        )
    return {tuple(entry[field] for field in _FIELDS) for entry in entries if entry["rule"]}


def is_accepted(finding: Issue, accepted: set[tuple[str, ...]]) -> bool:
    """A finding stays accepted if it gets milder, and has to be accepted again if it gets worse."""
    as_bad = (str(severity) for severity in Severity if accepted and severity >= finding.severity)
    return any((mask(finding.rule.text), finding.kind, each) in accepted for each in as_bad)


def plan_acceptance(findings: Iterable[Issue]) -> list[Change]:
    """The changes that record `findings` as accepted, with secrets masked."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    for finding in findings:
        if finding.kind is IssueKind.BROKEN_FILE or finding.rule.scope is Scope.MANAGED:
            what = "A broken" if finding.kind is IssueKind.BROKEN_FILE else "A finding in a managed"
            raise PermoptError(f"{what} file cannot be accepted. {finding.fix}")
        values = mask(finding.rule.text), str(finding.kind), str(finding.severity)
        entry = dict(zip(_FIELDS, values, strict=True))
        edits[accepted_path(finding.rule.file)].append(Edit((_ACCEPTED,), entry))
    return [plan_edits(path, each) for path, each in edits.items()]


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and all(isinstance(entry.get(f), str) for f in _FIELDS)
