"""Why an allow rule that looks as if it should match a command does not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from optimizer.agents.claude.judge import PartRuling
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import Decision, WrittenRule
from optimizer.risk import Segment


class NearMiss(NamedTuple):
    """A rule, and why it misses."""

    rule: WrittenRule
    reason: str


def near_miss(
    part: PartRuling, segment: Segment | None, permissions: Permissions
) -> NearMiss | None:
    """The allow rule that comes closest to a part that no rule covers."""
    allowed = permissions.bash[Decision.ALLOW]
    if written := allowed.find([part.text]):
        rule = parse_rule(written.text)
        is_ignored = rule is not None and ignored_in_auto_mode(rule)
        return (
            NearMiss(written, "auto mode ignores rules that run any code") if is_ignored else None
        )
    for text, reason in _other_spellings(part, segment):
        if written := allowed.find([text]):
            return NearMiss(written, reason)
    words = part.text.split(None, 12)
    for count in range(len(words) - 1, 0, -1):
        if written := allowed.exact.get(" ".join(words[:count])):
            return NearMiss(written, "it is exact, and the command has more arguments")
    for index in range(1, min(len(part.text), 100)):
        splits_a_word = not part.text[index].isalnum() and part.text[index] != " "
        if splits_a_word and (written := allowed.find([part.text[:index]])):
            return NearMiss(
                written, f"it stops at a word's end, and the word goes on with {part.text[index]}"
            )
    return None


def _other_spellings(part: PartRuling, segment: Segment | None) -> Iterator[tuple[str, str]]:
    command = part.command
    yield " ".join(part.text.split()), "an exact rule must match the spaces too"
    if command.assignments:
        names = ", ".join(assignment.name for assignment in command.assignments)
        yield " ".join(word.raw for word in command.words), f"the command starts by setting {names}"
    yield " ".join(word.text for word in command.words), "rules compare text, so the quotes count"
    for depth, layer in enumerate(segment.layers if segment else ()):
        if depth:
            yield layer.plain, f"the client does not look past {command.words[0].text}"
        elif "/" in command.words[0].text:
            yield layer.plain, "the program is written with its path"
        else:
            yield layer.plain, "an option stands before the subcommand"
    yield f"{part.text} x", "with two wildcards, the last one needs an argument"
