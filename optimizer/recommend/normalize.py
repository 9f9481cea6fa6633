"""From one command to the rules that would match it, keeping the mode in which it runs."""

from __future__ import annotations

import re
from typing import NamedTuple

from optimizer.agents.claude.rules import single_spaced
from optimizer.risk import Layer, Segment
from optimizer.shell import Command

_LONGEST_START = 1000
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")


class Shape(NamedTuple):
    """A command with all but its program, subcommands and modes left open."""

    glob: str
    """What it is grouped under: `grep *`, `git push -f *`, `find * -delete`."""
    prefixes: tuple[str, ...]
    """What may stand before a rule's wildcard, widest first. None for a project script."""
    program: str
    """The text up to the program that does the work: `uv run pytest`."""
    is_bare: bool
    """Whether it has no operand that may never come again."""
    reads_manifest: bool = True
    """Whether a manifest may have a say in what it does."""


def normalize(text: str, command: Command, segment: Segment) -> Shape:
    """The shape of `text`, which is `command` as the client compares it with rules."""
    words = _words_of(text, command)
    layer = _working_layer(segment)
    if layer is None or not words or segment.layers[0].length != len(command.words):
        return Shape(text, (), text, is_bare=False)
    invocation = layer.invocation
    head = max(len(words) - layer.after_head, 1)
    program = " ".join(words[: max(len(words) - layer.length + 1, 1)])
    if invocation is None or segment.is_unknown:
        head += head < len(words) and bool(_SUBCOMMAND.fullmatch(words[head]))
    elif "task" in invocation.entry.table or invocation.entry.text("operands").startswith("task"):
        return Shape(text, (), program, is_bare=True)
    modes = [len(words) - after - 1 for after in layer.modes if after < layer.after_head]
    through_modes = " ".join(words[: max(modes, default=head - 1) + 1])
    prefixes = tuple(dict.fromkeys((" ".join(words[:head]), through_modes)))
    is_bare = invocation is not None and not invocation.operands
    entries = (each.invocation.entry for each in segment.layers if each.invocation)
    reads_manifest = any("tasks" in entry.table for entry in entries)
    return Shape(_glob(words, head, modes), prefixes, program, is_bare, reads_manifest)


def _words_of(text: str, command: Command) -> list[str]:
    """The words of `text`: those of `command`, less what the client strips from the front."""
    words = [each.raw for each in command.assignments] + [word.raw for word in command.words]
    spaced = single_spaced(text[:_LONGEST_START])
    starts = range(min(len(words), 12))
    return next((words[i:] for i in starts if spaced.startswith(" ".join(words[i : i + 2]))), [])


def _working_layer(segment: Segment) -> Layer | None:
    """The program behind the wrappers, as far as its words are the command's own."""
    for layer in segment.layers:
        invocation = layer.invocation
        if not (invocation and invocation.rest) or "feeds" in invocation.entry.table:
            return layer
        if invocation.entry.roles[-1] not in ("command", "task"):
            return layer
    return None


def _glob(words: list[str], head: int, modes: list[int]) -> str:
    kept = words[:head]
    for index in range(head, len(words)):
        word = words[index] if index in modes else "*"
        if index in modes and word.startswith("--") and "=" in word:
            word = word.partition("=")[0] + "=*"
        if word != "*" or not kept[-1].endswith("*"):
            kept.append(word)
    # A lone wildcard at the end also matches nothing at all.
    return " ".join(kept if any("*" in word for word in kept[head:]) else [*kept, "*"])
