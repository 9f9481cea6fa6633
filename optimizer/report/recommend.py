"""The report of `permopt recommend`, from top to bottom: the answer first, the next step last."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.known import MODELLED_VERSION
from optimizer.catalog import Grade
from optimizer.engine.analysis import RemainingCause
from optimizer.engine.replay import Tally
from optimizer.recommend.remaining import Remaining
from optimizer.recommend.render import Recommendation
from optimizer.report.snippets import print_snippets
from optimizer.report.tables import (
    fence_table,
    green_table,
    optional_tables,
    project_names,
    red_table,
)
from optimizer.report.terminal import (
    STEP_INDENT,
    console,
    count,
    indented,
    period,
    plain,
    print_steps,
    short_path,
    shortened,
    wrapped,
)
from optimizer.workspace.paths import native

_MOST_LINES = 50
"""Before the snippet, unless the recommended rules alone take more."""
_MOST_RULES = 25
_WIDEST_STEP = 30
_SUBJECT_LENGTH = 30

# The cause and its remedy. {all} stands for the commonest subjects, {first} for the top one.
_WORDING = {
    RemainingCause.NEEDS_EDIT_TRUST: ("local edits: {all}", "permopt --trust edit"),
    RemainingCause.YELLOW_CHOICE: ("the yellow rules: {all}", "permopt --pick"),
    RemainingCause.LEFT_OUT: ("safe rules that you left out", ""),
    RemainingCause.NO_SAFE_RULE: ("harmless, but no safe rule fits: {all}", ""),
    RemainingCause.BELOW_THRESHOLD: ("harmless, but too rare for a rule", ""),
    RemainingCause.SYNTAX: (
        "$(…), variables, loops or redirects, which no rule covers",
        'For CLAUDE.md: "Prefer plain commands to shell variables and $(…)."',
    ),
    RemainingCause.COMPUTED_CD: (
        "a cd to a computed folder, which no rule covers",
        'For CLAUDE.md: "Give cd a literal path, never a variable or $(…)."',
    ),
    RemainingCause.OUTSIDE_PATH: (
        "files outside the project: {all}",
        "If you trust {first}, add it to additionalDirectories.",
    ),
    RemainingCause.OTHER_TOOL: ("other tools, with no rule on offer: {all}", ""),
    RemainingCause.UNKNOWN_PROGRAM: (
        "programs that permopt does not know: {all}",
        "Describe them in ~/.config/permopt/config.toml.",
    ),
    RemainingCause.INLINE_CODE: (
        "inline code: {all}",
        'For CLAUDE.md: "Read JSON with jq, not {first} with inline code."',
    ),
    RemainingCause.NEW_ASK_RULE: ("new prompts, from the ask lines to be added", ""),
    RemainingCause.ASK_RULE: ("caught by an ask rule in your settings", ""),
    RemainingCause.NOT_PREDICTED: ("prompts that today's Claude Code would not raise", ""),
    RemainingCause.MANUAL: ("should keep prompting: {all}", ""),
}


class View(NamedTuple):
    """How the report was asked for, and what it leaves out."""

    command: str
    """The command that gives this same report, to which next steps add their options."""
    base_command: str
    """The same without the trust and the picks."""
    here: str = ""
    """The root of the project that the user is in."""
    show_all: bool = False
    is_applying: bool = False
    other_projects: int = 0
    """Projects of the history that are on this machine, but not in the report."""
    absent_projects: int = 0
    """Projects that were left out because they are not on this machine."""
    is_from_elsewhere: bool = False
    newer_client: str = ""


class _Detail(NamedTuple):
    """How much of each part is shown. None is all."""

    examples: bool = True
    fences: bool = True
    rows: int | None = None


_FROM_MOST_TO_LEAST = (
    _Detail(rows=5),
    _Detail(rows=3),
    _Detail(examples=False, rows=3),
    _Detail(fences=False, rows=3),
    _Detail(examples=False, fences=False, rows=3),
    _Detail(examples=False, fences=False, rows=2),
)


def print_report(found: Recommendation, view: View) -> None:
    """Print the report. When rules are about to be applied, only they are shown."""
    out = console()
    names = project_names(row.candidate for row in (*found.rules, *found.optional))
    opening = [line for text in _opening(found, view) for line in wrapped(text, out)]
    # Laying a table out is slow, so each form is made once, and none that cannot fit.
    green = cache(partial(green_table, found.rules, names, out))
    others = cache(partial(_other_tables, found, view, names, out))
    details = _FROM_MOST_TO_LEAST[-1:] if len(found.rules) > _MOST_RULES else _FROM_MOST_TO_LEAST
    for detail in (_Detail(),) if view.show_all or view.is_applying else details:
        lines = [*opening, *green(detail.examples, detail.fences), *others(detail.rows)]
        if len(lines) < _MOST_LINES:
            break
    out.print(Text("\n").join(lines), soft_wrap=True)
    if view.is_applying:
        out.print()
        return
    print_snippets(out, found.additions)
    if not detail.fences:
        out.print(Text("\n").join(fence_table(found.rules, out)), soft_wrap=True)
    _print_next(out, found, view)


def cause_of(remaining: Remaining) -> str:
    """What the prompts have in common."""
    subjects = (
        shortened(short_path(s) if s[0] == "/" else s, _SUBJECT_LENGTH) for s in remaining.subjects
    )
    wording = _WORDING[remaining.cause][0]
    return wording.format(all=", ".join(each.plain for each in subjects)).removesuffix(": ")


def remedy_of(remaining: Remaining) -> str:
    """What would remove them, if anything should."""
    remedy = _WORDING[remaining.cause][1]
    if "{first}" in remedy:
        remedy = remedy.format(first=remaining.subjects[0]) if remaining.subjects else ""
    if remaining.hook_clears == remaining.calls:
        return f"The hook would approve {'them' if remaining.calls > 1 else 'it'}."
    hook = f"The hook would approve {remaining.hook_clears:,}." * bool(remaining.hook_clears)
    return remedy if remedy.startswith("permopt") else f"{hook} {remedy}".strip()


def _other_tables(
    found: Recommendation, view: View, names: dict[str, str], out: Console, rows: int | None
) -> list[Text]:
    if view.is_applying:
        picked = [row for row in found.optional if row.is_picked]
        return optional_tables(picked, names, out, None)
    lines = optional_tables(found.optional, names, out, rows)
    lines += red_table(found.withheld, out, rows and min(rows, 3))
    return lines + _remaining_table(found, out, rows and rows + 1)


def _opening(found: Recommendation, view: View) -> Iterator[Text]:
    figures = found.history
    if view.is_from_elsewhere:
        yield Text(
            "This history is from elsewhere: none of its projects is on this machine.", "yellow"
        )
    if applied := found.applied:
        yield plain(
            f"Since {period([applied.since.timestamp()])}, the {count(len(applied.rules), 'rule')} "
            f"that you applied removed {count(applied.prompts_removed, 'prompt')} "
            f"and added {applied.prompts_added or 'none'}."
        )
    if found.is_mostly_unattended:
        yield from _for_unattended(found, view)
    yield plain(_answer(found), "bold")
    projects = figures.projects
    where = (
        posixpath.basename(projects[0]) if len(projects) == 1 else count(len(projects), "project")
    )
    changed = "" if view.is_applying or found.applied else " Nothing has changed."
    sessions = count(figures.sessions, "session")
    if figures.people:
        sessions += f" of {figures.people:,} {'people' if figures.people > 1 else 'person'}"
    yield plain(f"{where or 'No project'}: {sessions}, {period(figures.times)}.{changed}")
    if view.newer_client:
        yield Text(
            f"Some sessions ran Claude Code {view.newer_client}; permopt knows {MODELLED_VERSION}, "
            "so figures may be off.",
            "yellow",
        )
    if mode := found.options.mode:
        yield Text(f"Every call is counted as if it had run in {mode} mode.")
    elif found.before.bypass and not found.is_mostly_unattended:
        calls = count(found.before.bypass, "more call")
        yield Text(f"{calls} ran in bypass mode with no prompt; --mode default counts them.")
    if (test := found.backtest) and found.rules:
        yield Text(
            f"Rules from the first {count(test.earlier_sessions, 'session')} would have removed "
            f"{test.removed / test.asked:.0%} in the last {test.later_sessions:,}."
        )


def _for_unattended(found: Recommendation, view: View) -> Iterator[Text]:
    """Someone who lives in bypass or auto mode has few prompts, and other things to gain."""
    before, hook = found.before, found.hook
    modes = " or ".join(name for name, n in (("bypass", before.bypass), ("auto", before.auto)) if n)
    yield Text(f"You mostly work in {modes} mode, which rarely prompts. What helps there:", "bold")
    stopped = count(hook.asked + hook.refused, "destructive call")
    steps = {
        "permopt hook install": f"a guard; it would have stopped {stopped}",
        "permopt audit": "checks that your deny rules hold",
        f"{view.base_command} --mode default": "the rules that would let you leave that mode",
    }
    if hook.is_installed:
        del steps["permopt hook install"]
    for command, gain in steps.items():
        lead = plain(f"  {command:<22}  ", "bold")
        yield from (
            (lead, Text(f"      {gain}")) if len(lead) > _WIDEST_STEP else [lead + Text(gain)]
        )
    yield Text()


def _answer(found: Recommendation) -> str:
    before, saved = found.before, found.saved
    picked = sum(row.is_picked for row in found.optional)
    rules = count(len(found.rules) + picked, "rule")
    if saved.prompts < 0:
        return f"{rules} would add {count(-saved.prompts, 'prompt')}."
    if not (before.prompts or before.auto):
        return "None of these calls prompts, so there is nothing to add."
    trips = f"{saved.auto:,} of auto mode's {count(before.auto, 'check')} by its classifier"
    if not (found.rules or picked):
        left = count(before.prompts, "prompt") if before.prompts else "calls in auto mode"
        return f"No safe rule is worth adding for your {left}."
    if not before.prompts:
        return f"{rules} would save {trips}."
    share = _share(saved, before) + ", an estimate" * found.is_estimate
    prompts = count(before.prompts, "prompt")
    answer = f"{rules} would remove {saved.prompts:,} of your {prompts} ({share})."
    return f"{answer} They also save {trips}." if saved.auto else answer


def _share(saved: Tally, before: Tally) -> str:
    return f"{saved.prompts / max(before.prompts, 1):.0%}"


def _remaining_table(found: Recommendation, out: Console, most: int | None) -> list[Text]:
    """The rows add up to the heading, so those that are not shown make one row."""
    rows = found.remaining
    lesser = (
        sorted(rows, key=lambda each: -each.calls)[most:] if most and len(rows) > most + 1 else []
    )
    after = found.after
    title = f"Still prompting after that: {after.prompts:,}"
    title += f", and {after.auto:,} checked by auto mode" if after.auto else ""
    lines = [Text(), Text(title, "bold")] if rows else []
    for each in (each for each in rows if each not in lesser):
        lead, remedy = plain(f"{each.calls:>6,}  {cause_of(each)}"), plain(remedy_of(each), "dim")
        lead.truncate(out.width, overflow="ellipsis")
        fits = lead.cell_len + remedy.cell_len + 2 <= out.width
        lines.append(lead + Text("  ") + remedy if fits and remedy else lead)
        lines += (
            wrapped(remedy, out, 8)
            if remedy and not fits and (most is None or each is rows[0])
            else ()
        )
    if lesser:
        calls = sum(each.calls for each in lesser)
        lines.append(Text(f"{calls:>6,}  other causes; --all lists them, with advice", "dim"))
    return lines


def _print_next(out: Console, found: Recommendation, view: View) -> None:
    steps = []
    if found.additions and not view.is_from_elsewhere:
        steps.append((f"{view.command} --apply", f"add the rules above: {_gain(found)}"))
    if (found.rules or found.optional) and not view.is_from_elsewhere:
        steps.append((f"{view.command} --pick", "choose from a checklist"))
    if found.hook.saved and not view.is_from_elsewhere:
        steps.append(_hook_step(found, view.here))
    if steps:
        print_steps(out, steps)
        out.print(
            indented(Text("Each shows a diff and asks. permopt undo takes it back."), STEP_INDENT)
        )
    elif view.is_from_elsewhere:
        shared = f"{view.command} --as-project . --shared"
        print_steps(
            out,
            [
                ("permopt", "the report on your own history"),
                (shared, "if this history is of this repository"),
            ],
        )
    else:
        print_steps(out, [("permopt explain 'COMMAND'", "says what happens to a command, and why")])
    if view.other_projects:
        out.print(f"Your history has {count(view.other_projects, 'other project')}: permopt --all")
    if view.absent_projects:
        out.print(f"Left out: {count(view.absent_projects, 'project')} not found on this machine.")


def _hook_step(found: Recommendation, here: str) -> tuple[str, str]:
    """The hook goes into one project: this one if it gains, or else the one that gains most."""
    savings, trust = found.hook.saved, found.options.trust
    root = max(savings, key=lambda root: (root == here, savings[root], root))
    command = "permopt hook install --scope project" + f" --trust {trust}" * (trust != Grade.CHECK)
    if root != here:
        command = f"cd {shlex.quote(native(root))} && {command}"
    saved = savings[root]
    gain = count(saved.prompts, "more prompt") if saved.prompts else count(saved.auto, "auto check")
    return command, f"approves harmless calls one by one: removes {gain}"


def _gain(found: Recommendation) -> str:
    saved = found.saved
    if saved.prompts < 0:
        return count(-saved.prompts, "more prompt")
    return (
        count(saved.prompts, "fewer prompt")
        if saved.prompts
        else count(saved.auto, "fewer auto check")
    )
