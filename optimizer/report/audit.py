"""The report of `permopt audit`, for the terminal and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.audit import Audit, Issue, IssueKind, Remedy, Severity
from optimizer.audit.issues import LEADING
from optimizer.audit.usage import RuleUse, days_of
from optimizer.catalog import Grade
from optimizer.report.terminal import (
    STEP_INDENT,
    console,
    count,
    indented,
    plain,
    print_steps,
    say,
    short_path,
    shortened,
    span,
    wrapped,
)
from optimizer.rules import Decision

if TYPE_CHECKING:
    from optimizer.audit.fix import Fix

_Numbered = tuple[int, Issue]

_STYLES = {Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "", Severity.NOTE: "dim"}
_NAMED = {Severity.HIGH: 20, Severity.MEDIUM: 6, Severity.LOW: 0, Severity.NOTE: 0}
"""How many rules of one cause a folded report names."""
_FEW = 8
"""A report with no more findings than this folds nothing."""
_INDENT = 5
_OFFERS = {
    Remedy.REPAIR: "repairs deny and ask rules",
    Remedy.MERGE: "merges exact rules into a wildcard",
    Remedy.MOVE: "moves a read to user settings",
}


def print_audit(audit: Audit, command: str, show_all: bool) -> None:
    """Print the report. `command` gives this same report again."""
    out = console()
    _print_headline(out, audit)
    numbered, names_files = list(enumerate(audit.findings, 1)), len(audit.files) > 1
    is_folded = not show_all and len(numbered) > _FEW
    leading = [pair for pair in numbered[:LEADING] if is_folded and pair[1].severity > Severity.LOW]
    if leading:
        _print_section(out, "Start here", "", _listed(leading, out, names_files))
    for severity, each in groupby(numbered[len(leading) :], key=lambda pair: pair[1].severity):
        group = list(each)
        lines = _grouped(group, out) if is_folded else _listed(group, out, names_files)
        title = "Notes" if severity is Severity.NOTE else str(severity).title()
        if leading and severity is leading[-1][1].severity:
            title = f"Also {severity!s}"
        _print_section(out, title, _STYLES[severity], lines)
    for file in audit.files if show_all else ():
        if uses := [use for use in audit.rules if use.rule.file == file.path]:
            _print_section(out, f"Rules in {short_path(file.path)}", "", _inventory(uses, out))
    _print_next(out, audit, command, is_folded)


def _print_section(out: Console, title: str, style: str, lines: Iterator[Text]) -> None:
    out.print(Text("\n").join([Text(), plain(title, f"bold {style}"), *lines]), soft_wrap=True)


def _print_headline(out: Console, audit: Audit) -> None:
    if not audit.files:
        out.print("No settings file is in force here, so there are no rules to audit.")
        return
    parts = [
        count(n, "note") if severity is Severity.NOTE else f"{n:,} {severity!s}"
        for severity, n in audit.counts.items()
    ]
    rules = count(sum(len(file.rules) for file in audit.files), "rule")
    answer = f"Findings in {rules}: {', '.join(parts)}." if parts else f"No findings in {rules}."
    accepted = f" {len(audit.accepted):,} accepted." if audit.accepted else ""
    out.print(Text(answer, "bold") + Text(accepted))
    names = [short_path(file.path) for file in audit.files]
    history = f"{count(len(audit.calls), 'call')} in {count(days_of(audit.calls), 'day')}"
    where = ", ".join(names) if len(names) <= 3 else count(len(names), "file")
    say(out, f"{where}. History: {history if audit.calls else 'none'}.")


def print_fix(fix: Fix, trust: Grade, stderr: bool) -> None:
    """Print what a fix does and costs, unless it does nothing."""
    out = console(stderr)
    if fix.removed or fix.added:
        changes = (("removes", fix.removed), ("adds", fix.added))
        summary = ", and ".join(f"{verb} {_by_list(rules)}" for verb, rules in changes if rules)
        say(out, f"The fix {summary}.", "bold")
        say(out, _cost(fix, trust))
        if fix.widening:
            say(out, f"It allows more than before: {', '.join(r.text for r in fix.widening)}.")
        out.print()
    if fix.kept:
        names = ", ".join(finding.rule.text for finding in fix.kept[:6])
        more = f" and {len(fix.kept) - 6} more" if fix.kept[6:] else ""
        say(out, f"Kept, as nothing shows what should replace them: {names}{more}.")
        say(out, "Pick one with --only to remove it anyway.")
        out.print()


def _by_list(rules: Sequence[WrittenRule]) -> str:
    counts = Counter(rule.decision for rule in rules)
    parts = [count(counts[each], f"{each} rule") for each in Decision if counts[each]]
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def print_left(audit: Audit, command: str, stderr: bool) -> None:
    """Say how many high findings there still are."""
    if high := audit.counts[Severity.HIGH]:
        message = f"{count(high, 'high finding')} left. Next: {command}"
        console(stderr).print(plain(message), soft_wrap=True)


def _cost(fix: Fix, trust: Grade) -> str:
    if not fix.calls:
        return "There is no history to tell what that costs in prompts."
    cost = f"Over your {count(fix.calls, 'past call')}, that costs {count(fix.cost, 'prompt')}."
    return f"{cost} --trust edit may keep more." if fix.cost > 0 and trust < Grade.EDIT else cost


def _listed(group: Sequence[_Numbered], out: Console, names_files: bool) -> Iterator[Text]:
    """Findings in full. A reason or a fix that several in a row share is given once."""
    for fix, each in groupby(group, key=lambda pair: pair[1].fix):
        run = list(each)
        for (reason, evidence), alike in groupby(run, lambda p: (p[1].reason, [*_evidence(p[1])])):
            for number, finding in alike:
                yield from _heading(number, finding, out, names_files)
            room = out.width - _INDENT
            yield from wrapped(plain(reason, limit=3 * room), out, _INDENT)
            for title, call in evidence:
                shown = plain(call, _STYLES[finding.severity], room - len(title) - 2)
                yield Text(f"{'':{_INDENT}}{title}: ") + shown
        which = "" if len(run) == 1 else f" {_numbers(run)}"
        yield from wrapped(Text(f"Fix{which}: ", "green") + plain(fix, limit=400), out, _INDENT)


def _heading(number: int, finding: Issue, out: Console, names_files: bool) -> Iterator[Text]:
    rule = finding.rule
    place = f"{short_path(rule.file)}:{rule.line}" if names_files else f"line {rule.line}"
    label = plain(f"{finding.kind}, {place}", "dim")
    head = Text(f"{number:>4} ") + plain(_name(rule), "bold", out.width - _INDENT)
    if head.cell_len + label.cell_len + 2 <= out.width:
        yield head + Text("  ") + label
    else:
        yield from (head, *wrapped(label, out, _INDENT))


def _name(rule: WrittenRule) -> str:
    prefix = "" if rule.decision is Decision.ALLOW else f"{rule.decision} "
    return f"{prefix}{rule.text}" if rule.text else short_path(rule.file)


def _numbers(run: Sequence[_Numbered]) -> str:
    return f"{run[0][0]}-{run[-1][0]}" if len(run) > 1 else str(run[0][0])


def _grouped(findings: Sequence[_Numbered], out: Console) -> Iterator[Text]:
    """A line for each cause, and below a serious one the rules that have it."""
    for cause, each in groupby(findings, key=lambda pair: pair[1].cause):
        run = list(each)
        named = run[: _NAMED[run[0][1].severity]]
        numbers = "" if named else f" (number{'s' * (len(run) > 1)} {_numbers(run)})"
        yield Text(f"  {cause}: {len(run):,}") + Text(numbers, "dim")
        width = min(out.width // 2 - 1, 2 + _INDENT + max(len(_name(f.rule)) for _, f in run))
        cells = [
            Text(f"{n:>4} ") + shortened(_name(f.rule), max(width - _INDENT, 8)) for n, f in named
        ]
        if 0 < len(named) < len(run):
            cells.append(Text(f"     and {len(run) - len(named):,} more"))
        columns = max(out.width // (width + 1), 1)
        for start in range(0, len(cells), columns):
            row = Text(" ").join(
                c + Text(" " * (width - c.cell_len)) for c in cells[start : start + columns]
            )
            row.rstrip()
            yield row


def _inventory(uses: Sequence[RuleUse], out: Console) -> Iterator[Text]:
    """A file's rules, the most used first. A dash means that the history cannot tell."""
    yield Text(f"{'Uses':>7}  {'Last used':10}  {'List':5}  Rule", "dim")
    for rule, calls, last in sorted(uses, key=lambda use: -(use.uses or 0)):
        moment = _moment(last)
        day = f"{moment.astimezone():%Y-%m-%d}" if moment else ""
        start = f"{'-' if calls is None else f'{calls:,}':>7}  {day:10}  {rule.decision:5}  "
        yield Text(start) + shortened(rule.text, max(out.width - len(start), 8))


def _moment(time: float | None) -> datetime | None:
    return next(iter(span([time or 0])), None)


def _evidence(finding: Issue) -> Iterator[tuple[str, str]]:
    if finding.witness and f"Bash({finding.witness})" != finding.rule.text:
        tool = "" if finding.tool in ("Bash", finding.witness) else f"{finding.tool} "
        yield "Runs unprompted", tool + finding.witness
    if finding.missed:
        yield "Misses", finding.missed
    if calls := finding.past_calls:
        noun = "harmful past call" if finding.kind is IssueKind.TOO_BROAD else "past call"
        yield f"{count(len(calls), noun)}, such as", Counter(calls).most_common(1)[0][0]


def _print_next(out: Console, audit: Audit, command: str, is_folded: bool) -> None:
    findings, steps = audit.findings, []
    if fixed := {finding.rule for finding in findings if finding.is_fixed_by_default}:
        steps.append(("--fix", f"removes or narrows up to {count(len(fixed), 'rule')}"))
    for remedy, what in _OFFERS.items():
        if numbers := [str(n) for n, f in enumerate(findings, 1) if f.remedy is remedy]:
            steps.append((f"--fix --only {','.join(numbers[:5])}", what))
    serious = [(n, f) for n, f in enumerate(findings, 1) if f.severity >= Severity.MEDIUM]
    shared = (n for n, f in serious if f.remedy is Remedy.NARROW and f.rule.scope is Scope.PROJECT)
    if number := next(shared, None):
        steps.append((f"--fix --only {number}", "narrows a rule that your team shares"))
    if number := next((n for n, f in serious if f.kind is IssueKind.TOO_BROAD), None):
        steps.append((f"--accept {number}", "keeps a rule, and stops reporting it"))
    changes_something = bool(steps)
    if is_folded:
        steps.append(("--all", "explains each finding, and lists each rule's uses"))
    if not steps:
        if serious:
            out.print(Text("\n") + plain(f"Next:  edit the file, then run {command} again."))
        return
    print_steps(out, [(f"{command} {options}", what) for options, what in steps])
    if changes_something:
        note = Text("A change shows its diff and asks. permopt undo takes it back.")
        out.print(indented(note, STEP_INDENT))


_EXAMPLES = 5


def audit_json(audit: Audit) -> dict[str, Any]:
    """The findings, worst first, and what they rest on."""
    return {
        "findings": [{"number": n, **_finding(f)} for n, f in enumerate(audit.findings, 1)],
        "accepted": list(map(_finding, audit.accepted)),
        "rules": list(map(_use, audit.rules)),
        "counts": {str(severity): audit.counts[severity] for severity in reversed(Severity)},
        "files": [{"file": f.path, "scope": f.scope, "rules": len(f.rules)} for f in audit.files],
        "history": {"calls": len(audit.calls), "days": days_of(audit.calls)},
    }


def fix_json(fix: Fix, is_applied: bool) -> dict[str, Any]:
    """What a fix does. `prompts_added` is null where there is no history to tell."""
    return {
        "applied": is_applied,
        "removed": list(map(_rule, fix.removed)),
        "added": list(map(_rule, fix.added)),
        "kept": [_rule(finding.rule) for finding in fix.kept],
        "calls_replayed": fix.calls,
        "prompts_added": fix.cost if fix.calls else None,
    }


def _rule(rule: WrittenRule) -> dict[str, Any]:
    return {
        "rule": rule.text,
        "list": rule.decision if rule.text else None,
        "file": rule.file,
        "line": rule.line or None,
        "scope": rule.scope,
    }


def _use(use: RuleUse) -> dict[str, Any]:
    moment = _moment(use.last_used)
    last_used = moment and moment.isoformat(timespec="seconds")
    return {**_rule(use.rule), "uses": use.uses, "last_used": last_used}


def _finding(finding: Issue) -> dict[str, Any]:
    return {
        **_rule(finding.rule),
        **({"list": None} if finding.is_setting else {}),
        "cause": finding.cause,
        "kind": finding.kind,
        "severity": str(finding.severity),
        "reason": finding.reason,
        "fix": finding.fix,
        "remedy": finding.remedy,
        "fixed_by_default": finding.is_fixed_by_default,
        "replacement": list(map(_rule, finding.rewrite.added if finding.rewrite else ())),
        "tool": finding.tool if finding.witness else None,
        "witness": finding.witness,
        "grade": None if finding.grade is None else str(finding.grade),
        "missed": finding.missed,
        "past_calls": len(finding.past_calls),
        "past_examples": [text for text, _ in Counter(finding.past_calls).most_common(_EXAMPLES)],
    }
