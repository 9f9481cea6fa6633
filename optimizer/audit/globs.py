"""Which Bash rule lies within which, and an index that finds them without trying every pair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from optimizer.agents.claude.rules import Rule, single_spaced
from optimizer.errors import ShellSyntaxError
from optimizer.shell import parse

_T = TypeVar("_T")
_ANYTHING = "\0"
"""Stands for a wildcard's text. No command holds it, so only another wildcard can match it."""


def is_prefix_rule(rule: Rule) -> bool:
    """Whether it is whole words and then a wildcard, in either spelling."""
    return rule.segments[1:] == ("",) and rule.prefix.endswith(" ")


def sample_of(rule: Rule) -> str:
    """A command that the rule's author would expect it to match."""
    return "x".join(rule.segments)


def is_pipeline(rule: Rule) -> bool:
    """Whether it spells out a pipe between two commands."""
    try:
        return any(len(pipeline.stages) > 1 for pipeline in parse(sample_of(rule)))
    except ShellSyntaxError:
        return False


def lies_within(inner: Rule, outer: Rule) -> bool:
    """Whether `outer` matches every text that `inner` matches."""
    if outer.is_exact or outer.content is None:
        return outer.content is None or inner.segments == outer.segments
    if inner.content is None or not outer.matches(outline_of(inner)):
        return False
    # `foo *` also matches a bare `foo`, and `xargs foo` is not matched twice over.
    is_relayed = not inner.segments[-1] and not outline_of(inner).startswith(outer.prefix)
    return not is_relayed and (not is_prefix_rule(inner) or outer.matches(inner.prefix))


def outline_of(rule: Rule) -> str:
    """A text that is matched by every rule that `rule` lies within."""
    return _ANYTHING.join(rule.segments)


class GlobIndex(Generic[_T]):
    """Bash rules, each with a value, by the text before their first wildcard."""

    def __init__(self, entries: Iterable[tuple[Rule, _T]]) -> None:
        self._exact: dict[str, list[_T]] = defaultdict(list)
        self._by_prefix: dict[str, list[tuple[str, Rule, _T]]] = defaultdict(list)
        for rule, value in entries:
            if rule.is_exact:
                self._exact[rule.prefix].append(value)
            else:
                clue = max(rule.segments[1:], key=len).strip()
                self._by_prefix[rule.prefix.rstrip()].append((clue, rule, value))
        self._lengths = sorted(set(map(len, self._by_prefix)))

    def matching(self, text: str) -> Iterator[_T]:
        """The values of the rules that match `text`, the shortest prefix first."""
        spaced = single_spaced(text.strip())
        for start in dict.fromkeys((spaced, spaced.removeprefix("xargs "))):
            for length in self._lengths:
                if length > len(start):
                    break
                for clue, rule, value in self._by_prefix.get(start[:length], ()):
                    if clue in start and rule.matches(text):
                        yield value
        yield from self._exact.get(text.strip(), ())
