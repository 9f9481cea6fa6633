"""Where each value of a JSON text stands, which the standard parser does not tell."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from json import loads
from typing import NamedTuple

from optimizer.agents.claude.settings_values import Keys

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s{}\[\],:"]+')


class Span(NamedTuple):
    """One value. As a member of an object it begins at its key, and otherwise at `start`."""

    key: str | int
    begin: int
    start: int
    end: int
    line: int
    children: "list[Span]"

    def members(self) -> "dict[str | int, Span]":
        """The children that count, by key or position: the last, where a key is repeated."""
        return {child.key: child for child in self.children}


def locate(text: str) -> Span:
    """The top value of `text`, which must be valid JSON."""
    open_spans = [Span(0, 0, 0, 0, 0, [])]
    in_object = [False]
    line = 1
    member: tuple[str | int, int, int] | None = None
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in ("}", "]"):
            in_object.pop()
            closed = open_spans.pop()._replace(end=match.end())
            open_spans[-1].children.append(closed)
        elif in_object[-1] and not member:
            member = loads(token), match.start(), line
        else:
            siblings = open_spans[-1].children
            key, begin, first_line = member or (len(siblings), match.start(), line)
            member = None
            span = Span(key, begin, match.start(), match.end(), first_line, [])
            if token in ("{", "["):
                open_spans.append(span)
                in_object.append(token == "{")
            else:
                siblings.append(span)
    return open_spans[0].children[0]


def line_finder(top: Span) -> Callable[[Keys], int]:
    """A function that gives the line of the value at some keys, which must exist."""

    def span_at(keys: Keys) -> Span:
        return members_at(keys[:-1])[keys[-1]] if keys else top

    @cache
    def members_at(keys: Keys) -> dict[str | int, Span]:
        return span_at(keys).members()

    return lambda keys: span_at(keys).line


def hidden_members(top: Span) -> Iterator[tuple[Span, Span]]:
    """Each member that a later one of the same key hides, with that later one."""
    pending = [top]
    while pending:
        span = pending.pop()
        last = span.members()
        yield from ((m, last[m.key]) for m in span.children if last[m.key] is not m)
        pending += (member for member in last.values() if member.children)
