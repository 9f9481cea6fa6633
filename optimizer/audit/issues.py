"""What an audit finds."""

from __future__ import annotations

from enum import IntEnum, StrEnum
from typing import NamedTuple

from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.catalog import Grade
from optimizer.rules import Decision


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
    TOO_BROAD = "too-broad"
    SIDESTEPPED = "sidestepped"
    DEAD = "dead"
    SHADOWED = "shadowed"
    DUPLICATE = "duplicate"
    SUBSUMED = "subsumed"
    NEEDLESS = "needless"
    ONE_OFF = "one-off"
    UNRELIABLE = "unreliable"
    IGNORED_IN_AUTO_MODE = "ignored-in-auto-mode"
    NOT_SEEN = "not-seen"


_KINDS = tuple(IssueKind)


class Remedy(StrEnum):
    """What `--fix` can do about a finding."""

    REMOVE = "remove"
    NARROW = "narrow"


class Issue(NamedTuple):
    """One fault. A fault of the file itself has a `rule` with no text."""

    rule: WrittenRule
    kind: IssueKind
    severity: Severity
    reason: str
    fix: str
    offer: Remedy | None = None
    """The remedy that would suit, if this is a rule that permopt may change."""
    witness: str | None = None
    """A command that the rule lets run unprompted."""
    grade: Grade | None = None
    """The grade of the witness."""
    runs_any_code: bool = False
    missed: str | None = None
    """A command that a deny or ask rule looks as if it caught, and does not."""
    past_calls: tuple[str, ...] = ()
    """Commands from the history that show the fault, once for each call."""

    @property
    def remedy(self) -> Remedy | None:
        """What `--fix` may do. It leaves deny rules, ask rules and managed files alone."""
        is_ours = self.rule.decision is Decision.ALLOW and self.rule.scope is not Scope.MANAGED
        return self.offer if is_ours else None

    @property
    def is_fixed_by_default(self) -> bool:
        """Whether `--fix` acts on it without `--only`."""
        if self.remedy is Remedy.NARROW:
            return self.severity >= Severity.MEDIUM and self.rule.scope is not Scope.PROJECT
        return self.remedy is Remedy.REMOVE and self.severity > Severity.NOTE


def place_of(other: WrittenRule, rule: WrittenRule) -> str:
    """Where `other` stands, in a finding on `rule`."""
    settings = "" if other.file == rule.file else f"{other.scope} settings, "
    return f"{settings}line {other.line}"


def urgency(finding: Issue) -> tuple[int, int, int, int, str, int]:
    """A key for sorting, worst first. An exact rule allows less than any wildcard."""
    rule, order = finding.rule, _KINDS.index(finding.kind)
    harm = len(Grade) if finding.runs_any_code else finding.grade or 0
    is_exact = "*" not in rule.text and "(" in rule.text
    return -finding.severity, order, is_exact, -harm, rule.file, rule.line
