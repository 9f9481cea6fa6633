"""permopt explain"""

from __future__ import annotations

import os
from functools import partial

import click

from optimizer.catalog import Grade
from optimizer.cli.batch import choice_in, run_batch, text_in
from optimizer.cli.options import (
    command_from,
    json_option,
    settings_option,
    trust_option,
    warn_of_dropped_files,
)
from optimizer.explain import Explainer
from optimizer.report.as_json import Json, explanation_json, print_json
from optimizer.rules import Decision, Mode
from optimizer.workspace.project import workspace_of

_MODES = tuple(map(str, Mode))
_DECISIONS = tuple(map(str, Decision))
_EXAMPLES = """\b
Examples:
  permopt explain 'cargo check && shellcheck run.sh'
  permopt explain 'WebFetch(https://docs.rs/serde)'
  permopt explain --expect deny 'terraform destroy -auto-approve'
  permopt explain --batch < cases.jsonl
      with lines like {"command": "ls", "expect": "allow"}"""


@click.command(epilog=_EXAMPLES)
@click.argument("words", metavar="COMMAND", nargs=-1)
@click.option("--expect", type=click.Choice(_DECISIONS), help="Exit with 1 on any other decision.")
@click.option(
    "--mode",
    type=click.Choice(_MODES),
    metavar="MODE",
    help=f"{', '.join(_MODES)}. By default, that of your settings.",
)
@settings_option
@trust_option
@click.option("--batch", is_flag=True, help="Read JSON Lines from stdin; print one line for each.")
@json_option
def explain(
    words: tuple[str, ...],
    expect: str | None,
    mode: str | None,
    settings_files: tuple[str, ...],
    trust: Grade,
    batch: bool,
    as_json: bool,
) -> None:
    """Say whether COMMAND would prompt here, what decides each part, and what would help.

    The command is never run.
    """
    if batch == bool(words):
        raise click.UsageError("Give one COMMAND, in quotes, or --batch.")
    explainer = Explainer(workspace_of(os.getcwd()), settings_files, trust)
    warn_of_dropped_files(explainer.project.files)
    usual_mode = Mode(mode or explainer.default_mode)
    if batch:
        raise SystemExit(run_batch(partial(_answer, explainer, usual_mode, expect)))
    found = explainer.explain(command_from(words), usual_mode)
    if as_json:
        print_json(explanation_json(found))
    else:
        from optimizer.report.explanation import print_explanation

        print_explanation(found)
    if expect not in (None, found.ruling.decision):
        click.echo(f"Expected {expect}, but the decision is {found.ruling.decision}.", err=True)
        raise SystemExit(1)


def _answer(explainer: Explainer, mode: str, expect: str | None, row: Json) -> tuple[Json, bool]:
    expected = choice_in(row, "expect", _DECISIONS) or expect
    found = explainer.explain(text_in(row, "command"), Mode(choice_in(row, "mode", _MODES) or mode))
    is_unexpected = expected not in (None, found.ruling.decision)
    checked = {"expected": expected, "ok": not is_unexpected} if expected else {}
    return explanation_json(found) | checked, is_unexpected
