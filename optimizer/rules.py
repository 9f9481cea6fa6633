"""Permission rules as values, and the one index that finds those that match a command."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum

from optimizer.light_typing import NamedTuple
from optimizer.wildcards import fits

READING_TOOLS = ("Read", "Grep", "Glob")
"""The tools that prompt for a path outside the working directories. Read rules govern all three."""
SHELL_TOOLS = ("Bash", "Monitor")
"""The tools whose commands Bash rules govern."""


class Decision(StrEnum):
    """What an agent does with a call, and the list of rules that asks for it."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Mode(StrEnum):
    """A permission mode of a session."""

    DEFAULT = "default"
    ACCEPT_EDITS = "acceptEdits"
    PLAN = "plan"
    AUTO = "auto"
    DONT_ASK = "dontAsk"
    BYPASS = "bypassPermissions"

    @classmethod
    def _missing_(cls, value: object) -> Mode:
        """`manual` is another name for the default, which also stands in for any newer mode."""
        return cls.DEFAULT

    @property
    def has_classifier(self) -> bool:
        """Whether a call that no rule covers may go to the client's classifier."""
        return self is Mode.AUTO or self is Mode.PLAN

    @property
    def is_unattended(self) -> bool:
        """Whether a missing rule raises no prompt in this mode."""
        return self is Mode.BYPASS or self is Mode.AUTO


class Rule(NamedTuple):
    """`Bash(git log *)` has the tool `Bash`, the content `git log *` and two segments."""

    text: str
    tool: str
    content: str | None
    """None where the rule covers the whole tool."""
    segments: tuple[str, ...]
    """The literal stretches around the wildcards: `git log ` and nothing. An exact rule has one."""

    @property
    def is_exact(self) -> bool:
        """Whether the rule has no wildcard."""
        return len(self.segments) == 1

    @property
    def is_prefix(self) -> bool:
        """Whether it is whole words and then a wildcard, as `git log *` and `git log:*` are."""
        return self.segments[1:] == ("",) and self.prefix.endswith(" ")

    @property
    def prefix(self) -> str:
        """The literal text before the first wildcard."""
        return self.segments[0]

    def matches(self, command_text: str) -> bool:
        """Whether it matches one simple command; also after xargs, if it ends in `*`."""
        if self.is_exact:
            return command_text.strip() == self.prefix
        forms = forms_of(command_text)
        return any(map(self._spans, forms[:1] if self.segments[-1] else forms))

    def overlaps(self, other: Rule) -> bool:
        """Whether some command matches both: `gh api *` and `gh *--jq*` do."""
        if self.is_exact or other.is_exact:
            return self.matches(other.prefix) if other.is_exact else other.matches(self.prefix)
        starts, ends = (
            sorted((self.prefix, other.prefix), key=len),
            sorted((self.segments[-1], other.segments[-1]), key=len),
        )
        return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])

    def _spans(self, text: str) -> bool:
        return fits(self.segments, text) or (text + " " == self.prefix and self.is_prefix)


class RuleIndex:
    """Rules for commands, filed by their first two words, so that many are as quick as few."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._exact: dict[str, list[int]] = {}
        self._by_words: dict[tuple[str, str], list[int]] = {}
        for position, rule in enumerate(self._rules):
            if rule.is_exact:
                self._exact.setdefault(rule.prefix, []).append(position)
            else:
                first, second, *_ = *rule.prefix.split(" ")[:-1], "", ""
                self._by_words.setdefault((first, second), []).append(position)

    def exactly(self, text: str) -> list[int]:
        """The positions of the rules that are for this very text."""
        return self._exact.get(text, [])

    def by_wildcard(self, text: str) -> Iterator[int]:
        """The positions of the wildcard rules that match `text`, the most specific first."""
        if not self._by_words:
            return
        forms = forms_of(text)
        keys: dict[tuple[str, str], None] = {}
        for start in forms:
            first, second, *_ = *start.split(" ", 2), ""
            keys |= {(first, second): None, (first, ""): None}
        for key in keys | {("", ""): None}:
            for position in self._by_words.get(key, ()):
                if self._rules[position].matches(forms[0]):
                    yield position

    def matching(self, text: str) -> list[int]:
        """The positions of all the rules that match `text`, the most specific first."""
        return [*self.exactly(text.strip()), *self.by_wildcard(text)]


def forms_of(command_text: str) -> tuple[str, ...]:
    """What wildcards are compared with: `xargs  rm` gives `xargs rm` and `rm`."""
    text = single_spaced(command_text.strip())
    return (text, text.removeprefix("xargs ")) if text.startswith("xargs ") else (text,)


def single_spaced(text: str) -> str:
    """`text` with each run of spaces and tabs as one space."""
    return re.sub(r"[ \t]+", " ", text) if "  " in text or "\t" in text else text
