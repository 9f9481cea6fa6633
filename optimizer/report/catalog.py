"""The reports of `permopt catalog`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from optimizer.catalog import Effect, Entry, Hazard
from optimizer.catalog.inventory import Summary, described
from optimizer.report.as_json import Json
from optimizer.report.terminal import console, count, graded, indented, plain

_INDENT = 13
_BY_VALUE = {
    "shell": "runs the command given",
    "command": "runs the command given",
    "read": "reads the file given",
    "empty": "empties the folder given",
}


def inventory_json(programs: Sequence[Summary]) -> Json:
    """The programs, and how much is known of them."""
    return {
        "count": len(programs),
        "entries": sum(program.entries for program in programs),
        "hazards": sum(program.hazards for program in programs),
        "by_effect": {str(e): sum(e in p.effects for p in programs) for e in Effect},
        "programs": [p._asdict() | {"grades": list(map(str, p.grades))} for p in programs],
    }


def program_json(program: Entry) -> Json:
    """Every subcommand and hazard of one program."""
    entries = [
        {"name": entry.name, "id": entry.id, "grade": str(entry.grade), "effects": entry.effects}
        | {"reason": entry.reason, "hazards": list(map(_hazard_json, hazards))}
        for entry, hazards in described(program)
    ]
    return {"name": program.name, "manual": program.manual or None, "entries": entries}


def print_inventory(programs: Sequence[Summary], effect: str | None) -> None:
    """Print the counts and the names."""
    out, data = console(), inventory_json(programs)
    which = f" can have the effect {effect}" if effect else ""
    sizes = f"{data['entries']:,} entries and {count(data['hazards'], 'hazard')}"
    out.print(Text(f"{count(len(programs), 'program')}{which}, with {sizes}.", "bold"))
    if not effect:
        out.print(f"By effect: {', '.join(f'{e} {n}' for e, n in data['by_effect'].items())}.")
    out.print(Text("\n") + plain(" ".join(program.name for program in programs)))
    out.print("\nNext:  permopt catalog PROGRAM, or permopt catalog --effect EFFECT")


def print_program(program: Entry) -> None:
    """Print its subcommands, with those that are described alike on one row."""
    out = console()
    manual = f", checked against {program.manual}" if program.manual else ""
    manual = manual if program.is_checked else ", not checked against its manual"
    out.print(plain(f"{program.name}{manual}", "bold"))
    members = sorted(described(program), key=lambda member: (member[0].grade, member[0].reason))
    for _, alike in groupby(
        members, lambda m: (m[0].grade, m[0].reason, [(h.name, h.example) for h in m[1]])
    ):
        group = list(alike)
        entry, hazards = group[0]
        names = ", ".join(each.name.removeprefix(f"{program.name} ") for each, _ in group)
        out.print(
            Text("\n") + graded(entry.grade, f"{entry.grade:<{_INDENT}}") + plain(entry.reason)
        )
        out.print(indented(plain(names, "bold"), _INDENT))
        for hazard in hazards:
            grade = graded(hazard.grade) if hazard.has_grade else Text("varies")
            out.print(
                indented(grade + plain(f" with {_trigger(hazard)}: {_reason(hazard)}"), _INDENT)
            )


def _hazard_json(hazard: Hazard) -> Json:
    return {
        "id": hazard.id,
        "grade": str(hazard.grade) if hazard.has_grade else None,
        "options": sorted(hazard.options),
        "reason": _reason(hazard),
        "example": hazard.example,
    }


def _reason(hazard: Hazard) -> str:
    return str(hazard.reason or _BY_VALUE.get(hazard.takes, "writes the file given"))


def _trigger(hazard: Hazard) -> str:
    has_more_conditions = hazard.value or hazard.also or hazard.operand or hazard.place
    if hazard.options and not (has_more_conditions or hazard.fact):
        return " ".join(hazard.listed_options)
    if hazard.unless and not (hazard.options or hazard.operand or hazard.min_operands):
        return f"none of {' '.join(sorted(hazard.unless))}"
    return hazard.example or ("a piped script" if hazard.fact else "no arguments")
