"""The report from top to bottom: the answer first, the next step last."""

from __future__ import annotations

import os
import posixpath
import shlex
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.settings import Decision
from optimizer.catalog import Grade
from optimizer.recommend.additions import additions_of
from optimizer.recommend.plan import Plan
from optimizer.recommend.projects import is_present
from optimizer.recommend.savings import Tally
from optimizer.report.recommend.leftovers import print_leftovers
from optimizer.report.recommend.modes import modes_of
from optimizer.report.recommend.rules import print_green, print_offers, print_withheld
from optimizer.report.recommend.snippets import print_snippets
from optimizer.report.terminal import (
    STEP_INDENT,
    console,
    count,
    indented,
    period,
    print_steps,
    say,
    shortened,
)
from optimizer.workspace.paths import native
from optimizer.workspace.project import workspace_of


class View(NamedTuple):
    """How the report was asked for."""

    command: str
    """The command that gives this same report, to which next steps add their options."""
    base_command: str
    """The same without the trust, and without the picks, whose numbers depend on it."""
    show_all: bool = False
    is_applying: bool = False


def print_report(plan: Plan, view: View) -> None:
    """Print the report. When rules are about to be applied, only they are shown."""
    out = console()
    _print_headline(out, plan)
    print_green(out, plan, view.show_all or view.is_applying)
    if view.is_applying:
        print_offers(out, [offer for offer in plan.offers if offer.is_picked], show_all=True)
        out.print()
        return
    print_offers(out, plan.offers, view.show_all)
    print_withheld(out, plan.withheld, view.show_all)
    print_leftovers(out, plan)
    _print_guard(out, plan)
    print_snippets(out, additions_of(plan), view.show_all)
    _print_next(out, plan, view)


def _print_headline(out: Console, plan: Plan) -> None:
    before, saved, cases = plan.before, plan.saved, plan.cases
    say(out, _answer(plan), "bold")
    if before.prompts and before.unattended:
        covered = f"; the rules cover {saved.unattended:,}" if saved.unattended else ""
        say(
            out,
            f"Another {count(before.unattended, 'call')} ran in {modes_of(before)} mode and raised "
            f"no prompt. Manual mode would ask about {'them' if before.unattended > 1 else 'it'}"
            f"{covered}.",
        )
    elif before.unattended:
        say(out, f"These calls ran in {modes_of(before)} mode, so they raised no prompt.")
    if saved.auto:
        say(out, f"In auto mode, that is {count(saved.auto, 'fewer trip')} to its classifier.")
    projects = {case.call.project for case in cases}
    where = (
        posixpath.basename(min(projects)) if len(projects) == 1 else count(len(projects), "project")
    )
    sessions = count(len({case.call.session for case in cases}), "session")
    dates = period(case.call.time for case in cases)
    facts = f"{sessions}, {count(len(cases), 'Bash call')}, {dates}"
    say(out, f"{where or 'No project'}: {facts}. Trust: {plan.terms.trust}.")
    if (test := plan.backtest) and plan.rules:
        say(
            out,
            f"Backtest: rules from {count(test.earlier_sessions, 'session')} remove "
            f"{test.removed / test.asked:.0%} of the prompts in the next {test.later_sessions:,}.",
        )


def _answer(plan: Plan) -> str:
    before, saved = plan.before, plan.saved
    picked = sum(offer.is_picked for offer in plan.offers)
    rules = count(len(plan.rules), "safe rule") + (
        f" and your {count(picked, 'pick')}" if picked else ""
    )
    if _adds_prompts(saved, before):
        return f"{rules} would add {count(-saved.prompts, 'prompt')}."
    if not before.total:
        return "None of these calls would prompt, so there is nothing to add."
    if not before.prompts:
        if not (plan.rules or picked):
            return f"No safe rule is worth adding for {count(before.total, 'Manual-mode prompt')}."
        return (
            f"{rules} would remove {saved.total:,} of {count(before.total, 'Manual-mode prompt')} "
            f"({_share(saved.total, before.total)}, an estimate)."
        )
    if not (plan.rules or picked):
        return f"No safe rule is worth adding for your {count(before.prompts, 'prompt')}."
    is_recorded = all(case.call.prompted for case in plan.cases if case.is_prompt)
    share = _share(saved.prompts, before.prompts) + ("" if is_recorded else ", an estimate")
    prompts = count(before.prompts, "prompt")
    return f"{rules} would remove {saved.prompts:,} of your {prompts} ({share})."


def _adds_prompts(saved: Tally, before: Tally) -> bool:
    """Ask rules can cost more prompts than the other rules remove."""
    return (saved.prompts if before.prompts else saved.total) < 0


def _share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.0%}"


def _print_guard(out: Console, plan: Plan) -> None:
    alarms = [case for case in plan.cases if case.study.alarm]
    if not alarms or plan.has_hook:
        return
    refused = sum(case.study.alarm is Decision.DENY for case in alarms)
    new = sum(not case.is_prompt for case in alarms)
    out.print()
    say(
        out,
        f"The hook's guard would have asked {count(len(alarms) - refused, 'time')} and refused "
        f"{count(refused, 'call') if refused else 'nothing'}. "
        + (
            f"{new:,} of those raise no prompt today."
            if new
            else "All of those prompt today anyway."
        ),
    )


def _print_next(out: Console, plan: Plan, view: View) -> None:
    steps, additions = [], additions_of(plan)
    if additions:
        steps.append((f"{view.command} --apply", _gain(plan.saved, plan.before)))
    if plan.saved_with_edit and plan.saved_with_edit.total > max(plan.saved.total, 0):
        with_edit = f"{view.base_command} --apply --trust edit"
        steps.append((with_edit, _gain(plan.saved_with_edit, plan.before)))
    if plan.saved_by_hook:
        steps.append(_hook_step(plan))
    if not steps:
        print_steps(out, [("permopt explain 'COMMAND'", "says what happens to a command, and why")])
        return
    print_steps(out, steps)
    notes = ["Nothing has changed. Each shows a diff and asks; permopt undo reverts it."]
    if absent := sum(not is_present(each.project) for each in additions if each.project):
        notes.insert(0, f"--apply skips {count(absent, 'project')} not found on this machine.")
    for note in notes:
        out.print(indented(Text(note), STEP_INDENT))


def _hook_step(plan: Plan) -> tuple[str, str]:
    """The hook goes into one project: this one if it gains, or else the one that gains most."""
    here, savings = workspace_of(os.getcwd()).root, plan.saved_by_hook
    root = max(savings, key=lambda root: (root == here, is_present(root), savings[root], root))
    trust = f" --trust {plan.terms.trust}" if plan.terms.trust is not Grade.CHECK else ""
    command, saved = f"permopt hook install --scope project{trust}", savings[root]
    if root != here and is_present(root):
        command = f"cd {shlex.quote(native(root))} && {command}"
    where = "here" if root == here else f"in {shortened(posixpath.basename(root), 24)}"
    if saved.prompts:
        return command, f"removes {count(saved.prompts, 'more prompt')} {where}"
    return command, f"covers {count(saved.total, 'more call')} {where}"


def _gain(saved: Tally, before: Tally) -> str:
    if _adds_prompts(saved, before):
        return count(-saved.prompts, "more prompt")
    if before.prompts:
        return f"{count(saved.prompts, 'fewer prompt')} ({_share(saved.prompts, before.prompts)})"
    return f"{saved.total:,} fewer in Manual mode ({_share(saved.total, before.total)})"
