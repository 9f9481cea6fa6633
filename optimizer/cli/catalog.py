"""permopt catalog"""

from __future__ import annotations

import difflib
import os

import click

from optimizer.catalog import Catalog, Effect, Entry
from optimizer.catalog.inventory import summary_of
from optimizer.catalog.options import Invocation
from optimizer.cli.options import json_option
from optimizer.errors import PermoptError
from optimizer.report.as_json import print_json
from optimizer.report.catalog import inventory_json, print_inventory, print_program, program_json
from optimizer.workspace.project import workspace_of

_EXAMPLES = """\b
Examples:
  permopt catalog
  permopt catalog git push
  permopt catalog --effect privileged"""


@click.command(epilog=_EXAMPLES)
@click.argument("words", metavar="[PROGRAM]", nargs=-1)
@click.option(
    "--effect",
    type=click.Choice([*map(str, Effect)]),
    metavar="EFFECT",
    help=f"Only programs that can have it: {', '.join(Effect)}.",
)
@json_option
def catalog(words: tuple[str, ...], effect: str | None, as_json: bool) -> None:
    """List the programs that permopt knows, or show what it knows of one."""
    if words and effect:
        raise click.UsageError("Give a PROGRAM or --effect, not both.")
    known = Catalog.in_force(workspace_of(os.getcwd()).root)
    if names := " ".join(words).split():
        entry = _entry(known, names)
        print_json(program_json(entry)) if as_json else print_program(entry)
        return
    summaries = [
        each for each in map(summary_of, known.programs()) if effect in (None, *each.effects)
    ]
    print_json(inventory_json(summaries)) if as_json else print_inventory(summaries, effect)


def _entry(known: Catalog, names: list[str]) -> Entry:
    program = known.entry(names[0])
    if program is None:
        close = difflib.get_close_matches(names[0], known.names(), 1)
        hint = f"Did you mean {close[0]}?" if close else "Add it in ~/.config/permopt/config.toml."
        raise PermoptError(f"permopt does not know {names[0]}, so it is graded review. {hint}")
    if program.means:
        return _entry(known, [*program.means.split(), *names[1:]])
    return Invocation(program, names[1:]).entry
