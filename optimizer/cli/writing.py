"""The one way in which a command changes files: diff, question, commit."""

from __future__ import annotations

from collections.abc import Iterable

import click

from optimizer.changes import Change, commit, plan_ignoring
from optimizer.errors import PermoptError
from optimizer.report.hiding import redact_json_line
from optimizer.report.terminal import console, plain, say


def confirmed(changes: Iterable[Change], yes: bool, quiet: bool = False) -> bool:
    """Show `changes` and ask. With `quiet`, stdout is kept for JSON and the diff goes to stderr."""
    print_diff(changes, stderr=quiet)
    try:
        agreed = yes or click.confirm("Make these changes?", err=True)
    except click.Abort as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise PermoptError("Nothing changed: there was no answer. Pass --yes to agree.") from None
    if not agreed:
        click.echo("Nothing changed.", err=True)
    return agreed


def write(changes: Iterable[Change], description: str, yes: bool, quiet: bool = False) -> bool:
    """Make `changes` if the user agrees, and say whether they were made."""
    changes = [change for change in changes if change]
    if not changes:
        click.echo("Nothing to change.", err=quiet)
        return False
    changes += plan_ignoring(changes)
    if not confirmed(changes, yes, quiet):
        return False
    commit(changes, description)
    say(console(stderr=quiet), f"Done: {description}. permopt undo takes it back.")
    return True


_STYLES = {"+": "green", "-": "red", "@": "dim"}


def print_diff(changes: Iterable[Change], stderr: bool = False) -> None:
    """Print `changes` as unified diffs, with secrets masked."""
    out = console(stderr)
    for change in changes:
        for number, line in enumerate(change.diff()):
            style = "bold" if number < 2 else _STYLES.get(line[:1], "")
            out.print(plain(redact_json_line(line).expandtabs(4), style), soft_wrap=True)
