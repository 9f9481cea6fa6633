"""permopt audit."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from optimizer.audit import Audit, Issue, Severity, audit_of, subjects
from optimizer.audit.issues import plan_acceptance
from optimizer.cli.options import (
    BY_NUMBER,
    DAYS,
    json_option,
    same_command,
    trust_option,
    yes_option,
)
from optimizer.cli.reading import load_history
from optimizer.cli.writing import write
from optimizer.engine.project import Project
from optimizer.errors import PermoptError
from optimizer.history import History
from optimizer.picks import Picks, RowName, remember
from optimizer.report.as_json import print_json
from optimizer.report.audit import audit_json, fix_json, print_audit, print_fix, print_left
from optimizer.report.terminal import count
from optimizer.secrets import printable
from optimizer.workspace.project import is_present

_SUBJECT = ("files", "project", "all_projects", "history", "no_history", "days")
"""The parameters on which the findings and their numbers depend."""
_EXAMPLES = """\b
Examples:
  permopt audit                    the rules in force in this project
  permopt audit --all-projects     those of every project in the history
  permopt audit --fix              clean up, after a diff and a question
  permopt audit --fix --only 2,5   fix just these findings
  permopt audit --fix --except 4   fix the usual ones but this
  permopt audit --all              every finding, and each rule's uses
  permopt audit --accept 3         keep a rule, and stop reporting it
  permopt audit .claude/settings.json --fail-on high"""


@click.command(epilog=_EXAMPLES)
@click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False)
)
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    metavar="FOLDER",
    help="Audit this project, not the current one.",
)
@click.option("--all-projects", is_flag=True, help="Audit every project in the history.")
@click.option(
    "--history", multiple=True, type=click.Path(), help="Read these transcripts, not the client's."
)
@click.option("--no-history", is_flag=True, help="Read no transcripts.")
@click.option(
    "--days", type=DAYS, default=0, metavar="N", help="How far back to read; all by default."
)
@click.option("--all", "show_all", is_flag=True, help="List every finding, and each rule's uses.")
@click.option("--fix", is_flag=True, help="Remove and narrow rules, after a diff and a question.")
@click.option("--only", help="Fix only these findings.", **BY_NUMBER)
@click.option("--except", "without", help="Leave these findings out of the fix.", **BY_NUMBER)
@trust_option
@click.option("--accept", help="Record these findings as known.", **BY_NUMBER)
@click.option(
    "--fail-on",
    type=click.Choice([str(severity) for severity in reversed(Severity)]),
    help="Exit with 1 if a finding is this severe or worse.",
)
@yes_option
@json_option
def audit(files: tuple[str, ...], as_json: bool, fail_on: str | None, **options: Any) -> None:
    """Show what your permission rules really allow, and clean them up.

    Audits the settings in force in this project, or only each FILE. Nothing changes without --fix
    or --accept.
    """
    _check_usage(files, options)
    picks = Picks(options["only"] or options["accept"], options["without"])
    picks = picks.with_last_report("audit", is_unwatched=options["yes"])
    history = History(())
    if not options["no_history"]:
        history = load_history(options["history"], options["days"])
    found = left = audit_of(_projects(files, history, options), history.calls)
    data, is_changed = audit_json(found) if as_json else {}, False
    if options["accept"]:
        chosen = _chosen(found, picks)
        changes, description = plan_acceptance(chosen), f"accepted {count(len(chosen), 'finding')}"
        is_changed = write(changes, description, options["yes"], as_json)
    elif options["fix"]:
        data["fix"] = _fix(found, picks, options, as_json)
        is_changed = data["fix"]["applied"]
    elif not as_json:
        print_audit(found, same_command(_SUBJECT), options["show_all"])
    if as_json:
        print_json(data)
    if as_json or not (options["fix"] or options["accept"]):
        remember("audit", Picks(), _row_names(found))
    if is_changed:
        left = found.repeated_on(_projects(files, history, options))
    if options["fix"] or options["accept"]:
        print_left(left, same_command(_SUBJECT), stderr=as_json)
    if fail_on and any(severity >= Severity[fail_on.upper()] for severity in left.counts):
        click.get_current_context().exit(1)


def _check_usage(files: Sequence[str], options: dict[str, Any]) -> None:
    if sum(map(bool, (files, options["project"], options["all_projects"]))) > 1:
        raise click.UsageError("Give only one of FILE, --project and --all-projects.")
    if options["no_history"] and (options["history"] or options["all_projects"]):
        raise click.UsageError("--no-history goes with neither --history nor --all-projects.")
    if (options["only"] or options["without"]) and not options["fix"]:
        raise click.UsageError("--only and --except pick findings for --fix. Add --fix.")
    if options["accept"] and options["fix"]:
        raise click.UsageError("Give only one of --accept and --fix.")


def _projects(files: Sequence[str], history: History, options: dict[str, Any]) -> list[Project]:
    if files:
        return subjects.given(files)
    roots = list(filter(is_present, history.projects)) if options["all_projects"] else []
    return subjects.in_force(roots or [options["project"] or os.getcwd()])


def _chosen(found: Audit, picks: Picks) -> list[Issue]:
    """The findings that `picks` name, by number or by rule; with no `only`, the usual ones."""
    usual = [n for n, finding in enumerate(found.findings) if finding.is_fixed_by_default]
    return [found.findings[n] for n in picks.taken(_row_names(found), usual)]


def _row_names(found: Audit) -> list[RowName]:
    """A rule that stands twice has the same finding twice, so the copies are counted."""
    copies: Counter[tuple[str, ...]] = Counter()
    names = []
    for finding in found.findings:
        key = (finding.rule.text, finding.rule.file, finding.rule.decision, finding.kind)
        copies[key] += 1
        names.append(RowName(key[0], " ".join((*key[1:], str(copies[key])))))
    return names


def _fixable(picked: Sequence[Issue]) -> list[Issue]:
    """A rule's text picks all its findings. The worst that has a remedy decides what is done."""
    best = {finding.rule: finding for finding in reversed(picked) if finding.remedy}
    for finding in picked:
        if finding.rule not in best:
            name = finding.rule.text or finding.rule.file
            raise PermoptError(f"--fix leaves {printable(name)} to you. {printable(finding.fix)}")
    return list(best.values())[::-1]


def _fix(found: Audit, picks: Picks, options: dict[str, Any], quiet: bool) -> dict[str, Any]:
    from optimizer.audit.fix import plan_fix  # It loads the pipeline, which a report can spare.

    picked, insist = _chosen(found, picks), bool(picks.only)
    fix = plan_fix(found, _fixable(picked) if insist else picked, options["trust"], insist)
    print_fix(fix, options["trust"], stderr=quiet)
    description = f"removed {count(len(fix.removed), 'rule')} and added {len(fix.added):,}"
    is_applied = write(fix.changes(), description, options["yes"], quiet, fix.fence_reasons)
    return fix_json(fix, is_applied)
