"""permopt recommend, the default command."""

from __future__ import annotations

import os
from typing import Any

import click

from optimizer.agents.claude.settings import Decision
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
    yes_option,
)
from optimizer.cli.reading import load_history, why_empty
from optimizer.cli.warnings import warn_of_dropped_files
from optimizer.cli.writing import write
from optimizer.history import History
from optimizer.recommend.additions import Addition, additions_of, for_one_project
from optimizer.recommend.candidates import Terms
from optimizer.recommend.plan import Picks, Plan, plan_for
from optimizer.recommend.projects import Projects, is_present
from optimizer.report.as_json import print_json
from optimizer.report.recommend.data import plan_json, snippet_json
from optimizer.report.recommend.page import View, print_report
from optimizer.report.terminal import console, count, say, short_path, warn
from optimizer.workspace.project import workspace_of

_EVIDENCE = ("paths", "days", "min_count", "max_sessions", "project", "settings_files", "shared")
_EXAMPLES = """\b
Examples:
  permopt                         the last 30 days of every project
  permopt --project . --days 0    all history of this project
  permopt --apply --except 3      add all the rules but number 3
  permopt --apply --also 12       add them, and yellow rule 12 too
  permopt --trust edit --shared   for the team's .claude/settings.json"""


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
@settings_option
@trust_option
@click.option("--shared", is_flag=True, help="Use the team's .claude/settings.json.")
@click.option("--all", "show_all", is_flag=True, help="List every row and snippet.")
@click.option("--only", help="Take only these rules.", **BY_NUMBER)
@click.option("--except", "without", help="Leave these rules out.", **BY_NUMBER)
@click.option("--also", help="Add these yellow or ask rules.", **BY_NUMBER)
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
    if snippet and (as_json or apply):
        raise click.UsageError("--snippet goes with neither --json nor --apply.")
    history = load_history(paths, days, options["max_sessions"], project)
    projects = Projects(options["settings_files"])
    terms = Terms(trust, options["min_count"], options["shared"])
    picks = Picks(options["only"], options["without"], options["also"])
    plan = plan_for(
        history.calls, projects, terms, picks, in_full=as_json or not (snippet or apply)
    )
    _warn_of_gaps(history, projects)
    if not plan.cases:
        say(console(stderr=snippet or as_json), why_empty(history, days, project))
    if as_json:
        print_json(plan_json(plan, history))
    elif snippet:
        print_json(snippet_json(_for_one_file(additions_of(plan))))
    elif plan.cases:
        command = same_command((*_EVIDENCE, "trust", "only", "without", "also"))
        print_report(plan, View(command, same_command(_EVIDENCE), options["show_all"], apply))
    if apply and plan.cases:
        _apply(plan, options["yes"], as_json)
    if not (as_json or snippet):
        _mention_audit(projects)


def _warn_of_gaps(history: History, projects: Projects) -> None:
    if powershell := sum(call.tool == "PowerShell" for call in history.calls):
        warn(f"{count(powershell, 'PowerShell call')} found; permopt analyses only Bash.")
    warn_of_dropped_files(file for project in projects.opened.values() for file in project.files)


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


def _for_one_file(additions: list[Addition]) -> list[Addition]:
    """One snippet is pasted into one file, and a project's checks must not reach another."""
    kept = for_one_project(additions, workspace_of(os.getcwd()).root)
    if len(kept) < len(additions):
        root = short_path(max(addition.project for addition in kept))
        warn(f"This snippet is for {root}. Use --project for each of the others.")
    return kept


def _apply(plan: Plan, yes: bool, quiet: bool) -> None:
    changes = []
    for addition in additions_of(plan):
        if addition.project and not is_present(addition.project):
            warn(f"Skipped the rules for {addition.project}: that folder is not on this machine.")
        else:
            changes.append(plan_edits(addition.path, addition.edits))
    changes = [change for change in changes if change]
    edits = [edit for change in changes for edit in change.edits]
    asks = sum(Decision.ASK in edit.keys for edit in edits)
    kinds = ((len(edits) - asks, "allow rule"), (asks, "ask rule"))
    rules = " and ".join(count(number, noun) for number, noun in kinds if number)
    write(changes, f"added {rules} to {count(len(changes), 'file')}", yes, quiet)
