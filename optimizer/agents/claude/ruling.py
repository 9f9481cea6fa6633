"""What the client decides about a command, and why."""

from enum import IntEnum, StrEnum

from optimizer.agents.claude.settings import WrittenRule
from optimizer.light_typing import NamedTuple
from optimizer.rules import Decision
from optimizer.shell import Command


class Cause(StrEnum):
    """What decides a command or a part of it."""

    BUILT_IN = "built-in"
    RULE = "rule"
    MODE = "mode"
    SANDBOX = "sandbox"
    HOOK = "hook"
    NO_RULE = "no-rule"
    SYNTAX = "syntax"
    """Shell syntax that the client does not analyse."""
    REDIRECT = "redirect"
    """Output goes to a file."""
    OUTSIDE_PATH = "outside-path"
    GUARDED = "guarded"
    """A check of the client's own that no wildcard rule lifts."""
    UNTRUSTED = "untrusted-workspace"
    """The project's settings would allow it, if the user trusted the folder."""


class PartRuling(NamedTuple):
    """The ruling on one simple command. `cause` names its most stubborn obstacle."""

    command: Command
    text: str
    """What allow rules are compared with: no redirects, safe variables or stripped wrappers."""
    decision: Decision
    cause: Cause
    reason: str
    rule: WrittenRule | None = None
    needs_rule: bool = False
    """Neither built in nor matched by an allow rule, whatever else stands in the way."""
    outside_paths: tuple[str, ...] = ()
    """Resolved paths that a Read rule or an additional directory would have to cover."""
    clearable: bool = True
    """Whether `needs_rule` and `outside_paths` are its only obstacles."""


class Ruling(NamedTuple):
    """The ruling on a whole command. `cause`, `reason` and `rule` are those that decide it."""

    decision: Decision
    parts: tuple[PartRuling, ...]
    cause: Cause
    reason: str
    rule: WrittenRule | None = None
    clearable: bool = True
    """Whether it runs once each `needs_rule` part and `outside_paths` entry has an allow rule.

    Never where a deny or ask rule catches a whole pipeline: those rules would only sidestep it.
    """

    @property
    def outside_paths(self) -> tuple[str, ...]:
        """The `outside_paths` of all parts, in order."""
        return tuple(path for part in self.parts for path in part.outside_paths)


def what_rule_does(rule: WrittenRule) -> str:
    """The reason for a ruling that `rule` decides."""
    verb = {Decision.ALLOW: "allows", Decision.ASK: "asks about", Decision.DENY: "denies"}
    return f"A rule {verb[rule.decision]} it."


class LiftedBy(IntEnum):
    """What it takes to get past an obstacle. Each level yields to what the higher ones yield to."""

    COMPOUND_RULE = 0
    """An exact rule for a whole list of commands."""
    EXACT_RULE = 1
    """An exact rule for the whole text."""
    TOOL_RULE = 2
    """A rule for all of Bash."""
    BYPASS = 3
    NOTHING = 4


class Obstacle(NamedTuple):
    """One reason not to run a command unprompted."""

    cause: Cause
    reason: str
    lifted_by: LiftedBy = LiftedBy.COMPOUND_RULE
    rule: WrittenRule | None = None
    """The deny or ask rule behind it."""
    path: str = ""
    """The outside path that it is about."""
    clearable: bool = False
