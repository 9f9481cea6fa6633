"""Looks for commands in text that cannot be followed, so that a red one is still reported."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optimizer.catalog import Grade
from optimizer.errors import ShellSyntaxError
from optimizer.risk.verdict import Segment
from optimizer.shell import Script, parse

# Each of these is taken from both ends of whatever is longer.
MAX_CHARACTERS = 500_000
MAX_FRAGMENTS = 1_000
MAX_FRAGMENT_LENGTH = 250

_BOUNDARY = r"[\n;&()`]|\|\||\$\(|(?<!\S)(?:if|then|elif|else|do|while|until|[{}!])(?!\S)"


def fragments(text: str) -> Iterator[tuple[Script, bool]]:
    """The stretches between operators that parse, each with whether it is surely not prose."""
    text = re.sub(r"[\0\1\r]|\\\r?\n", "", _ends(text, MAX_CHARACTERS))
    unquoted_start = re.split(r"""["'#]|<<""", text, maxsplit=1)[0]
    sure = set(re.split(_BOUNDARY, unquoted_start))
    pieces = list(dict.fromkeys(re.split(_BOUNDARY, text)))
    del pieces[MAX_FRAGMENTS:-MAX_FRAGMENTS]
    for piece in pieces:
        if script := _parsed(_ends(piece, MAX_FRAGMENT_LENGTH)):
            yield script, piece in sure and len(piece) <= MAX_FRAGMENT_LENGTH


def short_of_critical(segment: Segment) -> Segment:
    """`segment`, at most destructive: the guard asks about a guess, and never refuses it."""
    findings = tuple(f._replace(grade=min(f.grade, Grade.DESTRUCTIVE)) for f in segment.findings)
    return segment._replace(grade=findings[0].grade, findings=findings)


def _ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else f"{text[:length]} {text[-length:]}"


def _parsed(piece: str) -> Script:
    unquoted = re.sub(r"""["'\\]|<<+|\$[{\[]""", "", piece).strip("|<> \t")
    for attempt in (piece, unquoted, unquoted.replace("|", "\n")):
        try:
            return parse(attempt)
        except ShellSyntaxError:
            continue
    return ()
