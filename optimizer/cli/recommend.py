"""permopt recommend, the default command."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from optimizer.calls import Call, History
from optimizer.catalog import Grade
from optimizer.changes import plan_edits
from optimizer.cli.options import (
    BY_NUMBER,
    DAYS,
    WholeNumber,
    json_option,
    same_command,
    settings_option,
    trust_option,
    warn_of_dropped_files,
    yes_option,
)
from optimizer.cli.reading import load_history, why_empty
from optimizer.cli.writing import write
from optimizer.engine.project import Projects
from optimizer.errors import PermoptError
from optimizer.picks import Picks, remember
from optimizer.recommend import Options, pipeline
from optimizer.recommend.render import Addition, Recommendation
from optimizer.recommend.track_record import APPLIED
from optimizer.report.as_json import print_json
from optimizer.report.recommend import View, print_report
from optimizer.report.recommend_json import recommendation_json, snippet_json
from optimizer.report.terminal import console, count, progress_bar, say, short_path, warn
from optimizer.rules import Decision, Mode
from optimizer.workspace.project import is_present, workspace_of

_EVIDENCE = (
    "paths", "days", "min_count", "max_sessions", "project", "settings_files", "shared", "mode",
    "no_fences", "as_project",
)  # fmt: skip
_MANY_CALLS = 3000
_WITHHELD_IN_BRIEF = 12
_EXAMPLES = """\b
Examples:
  permopt                         the last 30 days of this project, or of all
  permopt --project . --days 0    all history of this project
  permopt --pick                  choose from a checklist
  permopt --apply --except 3      add all the rules but number 3
  permopt --apply --also 12       add them, and yellow rule 12 too
  permopt --trust edit --shared   for the team's .claude/settings.json
  permopt A B --as-project .      one list from the histories of two teammates"""


@click.command(epilog=_EXAMPLES)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option(
    "--days",
    type=DAYS,
    default=30,
    show_default=True,
    metavar="N",
    help="How far back to read; 0 is all.",
)
@click.option(
    "--min-count",
    type=WholeNumber(1),
    default=3,
    show_default=True,
    metavar="N",
    help="The calls that a rule must cover.",
)
@click.option(
    "--max-sessions", type=WholeNumber(1), metavar="N", help="Read only the latest sessions."
)
@click.option("--project", metavar="FOLDER|NAME", help="Only this project.")
@click.option(
    "--as-project",
    metavar="FOLDER",
    help="Count every session as one of this checkout, such as those of teammates.",
)
@settings_option
@trust_option
@click.option("--shared", is_flag=True, help="Use the team's .claude/settings.json.")
@click.option("--no-fences", is_flag=True, help="Only rules that need no ask rules beside them.")
@click.option(
    "--mode",
    type=click.Choice([*map(str, Mode)]),
    metavar="MODE",
    help="Count every call as if it had run in this permission mode, such as default.",
)
@click.option("--all", "show_all", is_flag=True, help="List every row, for every project.")
@click.option("--only", help="Take only these rules.", **BY_NUMBER)
@click.option("--except", "without", help="Leave these rules out.", **BY_NUMBER)
@click.option("--also", help="Add these yellow or ask rules.", **BY_NUMBER)
@click.option("--pick", is_flag=True, help="Choose the rules in a checklist, and add them.")
@click.option("--snippet", is_flag=True, help="Print only the new rules, as JSON.")
@click.option("--apply", is_flag=True, help="Add the rules, after a diff and a question.")
@yes_option
@json_option
def recommend(
    paths: tuple[str, ...],
    days: int,
    project: str | None,
    trust: Grade,
    snippet: bool,
    apply: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the safe allow rules that remove the most prompts.

    Reads Claude Code's own history, or the transcripts in each PATH. Nothing changes without
    --apply.
    """
    _check_usage(options["pick"], snippet, apply, as_json)
    picks = Picks(options["only"], options["without"], options["also"])
    picks = picks.with_last_report("recommend", is_unwatched=apply and options["yes"])
    history = load_history(paths, days, options["max_sessions"], project, options["as_project"])
    # The report leads with the project that the user is in. Programs get all projects.
    is_for_reading = not (as_json or snippet or apply or options["show_all"] or project)
    calls, view = _in_scope(history, is_for_reading, options["show_all"], apply)
    projects = Projects(options["settings_files"])
    with progress_bar("Analysing calls", _MANY_CALLS) as on_progress:
        terms = _terms(trust, as_json, options)
        found = pipeline.recommend(calls, projects, terms, picks, on_progress)
    if powershell := found.history.powershell_calls:
        skipped = count(powershell, "PowerShell call")
        warn(f"{skipped} left out: permopt counts no prompts and offers no rules for PowerShell.")
    warn_of_dropped_files(file for each in projects.opened.values() for file in each.files)
    if not found.history.calls:
        say(console(stderr=snippet or as_json), why_empty(history, days, project))
    if options["pick"] and found.row_names:
        _pick(found, picks, options["yes"])
        return
    if not snippet:
        remember("recommend", picks, found.row_names)
    if as_json:
        print_json(recommendation_json(found, history))
    elif snippet:
        print_json(snippet_json(_for_one_file(found.additions, view.here)))
    elif found.history.calls:
        print_report(found, view)
    if apply and found.history.calls:
        _apply(found, options["yes"], as_json)
    if not (as_json or snippet):
        _mention_audit(projects)


def _check_usage(pick: bool, snippet: bool, apply: bool, as_json: bool) -> None:
    if snippet and (as_json or apply):
        raise click.UsageError("--snippet goes with neither --json nor --apply.")
    if pick and (snippet or as_json or not (sys.stdin.isatty() and sys.stdout.isatty())):
        raise PermoptError("--pick needs a terminal. Use --only, --except or --also in its place.")


def _terms(trust: Grade, as_json: bool, options: dict[str, Any]) -> Options:
    mode = options["mode"] and Mode(options["mode"])
    terms = Options(trust, options["min_count"], options["shared"], not options["no_fences"], mode)
    is_whole = as_json or options["show_all"]
    return terms if is_whole else terms._replace(most_withheld=_WITHHELD_IN_BRIEF)


def _in_scope(
    history: History, prefers_here: bool, show_all: bool, is_applying: bool
) -> tuple[list[Call], View]:
    """The calls to report on. Those of projects that are gone would promise what cannot be had."""
    here, roots = workspace_of(os.getcwd()).root, {call.project for call in history.calls}
    present = set(filter(is_present, roots))
    shown = {here} if prefers_here and here in roots else present or roots
    narrowing = " --project ." if present - shown else ""
    view = View(
        command=same_command((*_EVIDENCE, "trust", "only", "without", "also")) + narrowing,
        base_command=same_command(_EVIDENCE),
        here=here,
        show_all=show_all,
        is_applying=is_applying,
        other_projects=len(present - shown),
        absent_projects=len(roots - present - shown),
        is_from_elsewhere=not present,
        newer_client=history.newer_client,
    )
    return [call for call in history.calls if call.project in shown], view


def _mention_audit(projects: Projects) -> None:
    here = workspace_of(os.getcwd()).root
    opened = {p.workspace.root: p for p in projects.opened.values()} or {here: projects.get(here)}
    if not any(project.files for project in opened.values()):
        return
    from optimizer.audit.inspection import high_findings

    if found := high_findings(*opened.values()):
        scope = "" if opened.keys() == {here} else " --all-projects"
        console().print()
        say(
            console(),
            f"Your rules have {count(found, 'high finding')}: permopt audit{scope}",
            "red",
        )


def _for_one_file(additions: list[Addition], here: str) -> list[Addition]:
    """One snippet is pasted into one file, and a project's checks must not reach another."""
    roots = [addition.project for addition in additions if addition.project]
    root = here if here in roots else next(iter(roots), "")
    if len(roots) > 1:
        warn(f"This snippet is for {short_path(root)}. Use --project for each of the others.")
    return [addition for addition in additions if addition.project in ("", root)]


def _pick(found: Recommendation, picks: Picks, yes: bool) -> None:
    from optimizer.report.checklist import ticked_rows

    if ticked := ticked_rows(found):
        seen = picks.after_showing(found.row_names)
        _apply(found.with_picks(Picks(only=ticked, seen=seen)), yes, quiet=False)
    else:
        click.echo("Nothing changed.")


def _apply(found: Recommendation, yes: bool, quiet: bool) -> None:
    changes = []
    for addition in found.additions:
        if addition.project and not is_present(addition.project):
            warn(f"Skipped the rules for {addition.project}: that folder is not on this machine.")
        else:
            changes.append(plan_edits(addition.path, addition.edits))
    changes = [change for change in changes if change]
    edits = [edit for change in changes for edit in change.edits]
    asks = sum(Decision.ASK in edit.keys for edit in edits)
    kinds = ((len(edits) - asks, "allow rule"), (asks, "ask rule"))
    rules = " and ".join(count(number, noun) for number, noun in kinds if number)
    write(
        changes,
        f"{APPLIED} {rules} to {count(len(changes), 'settings file')}",
        yes,
        quiet,
        found.fence_reasons,
    )
