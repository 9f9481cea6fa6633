"""The catalog seen as a whole: its figures, and the commands that its examples make."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from optimizer.catalog.entry import Entry, Hazard
from optimizer.catalog.grades import Effect, Grade


class Summary(NamedTuple):
    """One program with all its subcommands."""

    name: str
    aliases: list[str]
    entries: int
    hazards: int
    grades: list[Grade]
    effects: list[Effect]


def described(entry: Entry) -> Iterator[tuple[Entry, list[Hazard]]]:
    """`entry` and its subcommands that have a grade, each with the hazards that it declares."""
    for member in entry.family():
        if member.is_known:
            yield member, [hazard for hazard in member.hazards if hazard.owner is member]


def summary_of(program: Entry) -> Summary:
    """What is known of `program`, in figures."""
    members = list(described(program))
    entries = [entry for entry, _ in members]
    hazards = [hazard for _, own in members for hazard in own]
    graded: list[Entry | Hazard] = [*entries, *(h for h in hazards if h.has_grade)]
    effects = {effect for each in graded for effect in each.effects}
    return Summary(
        program.name,
        sorted(program.aliases),
        len(entries),
        len(hazards),
        sorted({each.grade for each in graded}),
        [effect for effect in Effect if effect in effects],
    )


def sample_name(entry: Entry) -> str:
    """Words that select `entry`, with a made-up word for each wildcard."""
    return entry.name.replace("**", "x").replace("*", "x")


def example_arguments(entry: Entry, hazard: Hazard, key: str = "example") -> str | None:
    """The arguments after `entry`'s name that show `hazard`, or its harmless `twin`."""
    text = hazard.twin if key == "twin" else hazard.example
    if text is None:
        return None
    if hazard.fact:
        return _with_script(entry, text)
    if hazard.owner is entry or text.startswith("-"):
        return text
    # A parent's example names some subcommand of its own first.
    return text[text.find(" -") + 1 :]


def _with_script(entry: Entry, script: str) -> str:
    options = [name for name, role in entry.options.items() if role == "script"]
    if "script" in entry.bare_roles:
        return "x " * entry.bare_roles.index("script") + shlex.quote(script)
    if options:
        return f"{options[0]} {shlex.quote(script)}"
    return f"{entry.script_flag or '<<<'} {shlex.quote(script)}"
