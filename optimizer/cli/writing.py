"""The one way in which a command changes files: diff, question, commit."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

import click

from optimizer.changes import Change, commit, plan_ignoring
from optimizer.errors import PermoptError
from optimizer.report.as_json import mask_json_line
from optimizer.report.terminal import console, plain, say

_STYLES = {"+": "green", "-": "red", "@": "dim"}

Reasons = Mapping[str, str]
"""Why some rules are added, by their text."""


def confirmed(
    changes: Iterable[Change], yes: bool, quiet: bool = False, reasons: Reasons | None = None
) -> bool:
    """Show `changes` and ask. With `quiet`, stdout is kept for JSON and the diff goes to stderr."""
    _print_diff(changes, quiet, reasons or {})
    try:
        agreed = yes or click.confirm("Make these changes?", err=True)
    except click.Abort as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise PermoptError("Nothing changed: there was no answer. Pass --yes to agree.") from None
    if not agreed:
        click.echo("Nothing changed.", err=True)
    return agreed


def write(
    changes: Iterable[Change],
    description: str,
    yes: bool,
    quiet: bool = False,
    reasons: Reasons | None = None,
) -> bool:
    """Make `changes` if the user agrees, and say whether they were made."""
    changes = [change for change in changes if change]
    if not changes:
        click.echo("Nothing to change.", err=quiet)
        return False
    changes += plan_ignoring(changes)
    if not confirmed(changes, yes, quiet, reasons):
        return False
    commit(changes, description)
    say(console(stderr=quiet), f"Done: {description}. permopt undo takes it back.")
    return True


def _print_diff(changes: Iterable[Change], stderr: bool, reasons: Reasons) -> None:
    """Print unified diffs, with secrets masked and a reason beside each rule that has one."""
    out = console(stderr)
    quoted = {json.dumps(rule, ensure_ascii=False): reason for rule, reason in reasons.items()}
    for change in changes:
        if change.line:
            quoted[change.line] = "keeps your personal settings out of git"
        for number, line in enumerate(change.diff()):
            style = "bold" if number < 2 else _STYLES.get(line[:1], "")
            shown = plain(mask_json_line(line).expandtabs(4), style)
            if line[:1] == "+" and (reason := quoted.get(line.strip("+, \t"))):
                shown += plain(f"  ← {reason}", "dim")
            out.print(shown, soft_wrap=True)
