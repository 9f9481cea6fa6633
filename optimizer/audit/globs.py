"""Which Bash rule lies within which."""

from __future__ import annotations

from optimizer.errors import ShellSyntaxError
from optimizer.rules import Rule
from optimizer.shell import parse

_ANYTHING = "\0"
"""Stands for a wildcard's text. No command holds it, so only another wildcard can match it."""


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
    return not is_relayed and (not inner.is_prefix or outer.matches(inner.prefix))


def outline_of(rule: Rule) -> str:
    """A text that is matched by every rule that `rule` lies within."""
    return _ANYTHING.join(rule.segments)
