"""The report of `permopt audit`, for the terminal and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.settings import WrittenRule
from optimizer.audit import Audit, Issue, IssueKind, Remedy, Severity
from optimizer.audit.fix import Fix
from optimizer.audit.usage import days_of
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
    wrapped,
)
from optimizer.rules import Decision

_Numbered = tuple[int, Issue]

_STYLES = {Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "", Severity.NOTE: "dim"}
_SHOWN = {Severity.HIGH: 20, Severity.MEDIUM: 6, Severity.LOW: 0, Severity.NOTE: 0}
_FEW = 8
"""A report with no more findings than this folds nothing."""
_INDENT = 5


def print_audit(audit: Audit, command: str, show_all: bool) -> None:
    """Print the report. `command` gives this same report again."""
    out = console()
    _print_headline(out, audit)
    show_all = show_all or len(audit.findings) <= _FEW
    is_folded = False
    numbered = enumerate(audit.findings, 1)
    for severity, each in groupby(numbered, key=lambda pair: pair[1].severity):
        group = list(each)
        shown = len(group) if show_all else _SHOWN[severity]
        title = Text(f"\n{severity!s}".title(), f"bold {_STYLES[severity]}")
        lines = [title, *_listed(group[:shown], out, len(audit.files) > 1)]
        if rest := group[shown:]:
            is_folded = True
            lines += wrapped(plain(_summary(rest, is_more=shown > 0)), out, _INDENT)
        out.print(Text("\n").join(lines), soft_wrap=True)
    _print_next(out, audit, command, is_folded)


def _print_headline(out: Console, audit: Audit) -> None:
    if not audit.files:
        out.print("No settings file is in force here, so there are no rules to audit.")
        return
    counts = Counter(finding.severity for finding in audit.findings)
    parts = [
        count(n, "note") if severity is Severity.NOTE else f"{n:,} {severity!s}"
        for severity, n in counts.items()
    ]
    rules = count(sum(len(file.rules) for file in audit.files), "rule")
    answer = f"Findings in {rules}: {', '.join(parts)}." if parts else f"No findings in {rules}."
    accepted = f" {len(audit.accepted):,} accepted." if audit.accepted else ""
    out.print(Text(answer, "bold") + Text(accepted))
    names = [short_path(file.path) for file in audit.files]
    history = f"{count(len(audit.calls), 'Bash call')} in {count(days_of(audit.calls), 'day')}"
    where = ", ".join(names) if len(names) <= 3 else count(len(names), "file")
    say(out, f"{where}. History: {history if audit.calls else 'none'}.")


def print_fix(fix: Fix, trust: Grade, stderr: bool) -> None:
    """Print what a fix does and costs, unless it does nothing."""
    if not (fix.removed or fix.added):
        return
    added = Counter(rule.decision for rule in fix.added)
    nouns = ((Decision.ALLOW, "narrower rule"), (Decision.ASK, "ask rule"))
    gains = " and ".join(
        count(added[decision], noun) for decision, noun in nouns if added[decision]
    )
    loss = count(len(fix.removed), "allow rule")
    summary = f"The fix removes {loss}{f', and adds {gains}' if gains else ''}."
    console(stderr).print(Text(summary, "bold") + Text(f"\n{_cost(fix, trust)}\n"))


def print_left(audit: Audit, command: str, stderr: bool) -> None:
    """Say how many high findings there still are."""
    if high := sum(finding.severity is Severity.HIGH for finding in audit.findings):
        message = f"{count(high, 'high finding')} left. Next: {command}"
        console(stderr).print(plain(message), soft_wrap=True)


def _cost(fix: Fix, trust: Grade) -> str:
    if not fix.calls:
        return "There is no history to tell what that costs in prompts, or which rules you need."
    cost = f"Over your {count(fix.calls, 'past call')}, that costs {count(fix.cost, 'prompt')}."
    return f"{cost} --trust edit may keep more." if fix.cost > 0 and trust < Grade.EDIT else cost


def _listed(group: Sequence[_Numbered], out: Console, names_files: bool) -> Iterator[Text]:
    """A fix that several findings in a row share is given once, after the last of them."""
    for fix, each in groupby(group, key=lambda pair: pair[1].fix):
        run = list(each)
        for number, finding in run:
            yield from _lines(number, finding, out, names_files)
        which = "" if len(run) == 1 else f" {run[0][0]}-{run[-1][0]}"
        yield from wrapped(Text(f"Fix{which}: ", "green") + plain(fix), out, _INDENT)


def _lines(number: int, finding: Issue, out: Console, names_files: bool) -> Iterator[Text]:
    rule, room = finding.rule, out.width - _INDENT
    place = f"{short_path(rule.file)}:{rule.line}" if names_files else f"line {rule.line}"
    label = plain(f"{finding.kind}, {place}", "dim")
    prefix = "" if rule.decision is Decision.ALLOW else f"{rule.decision} "
    name = f"{prefix}{rule.text}" if rule.text else short_path(rule.file)
    head = Text(f"{number:>4} ") + plain(name, "bold", room)
    gap = out.width - head.cell_len - label.cell_len
    yield head + Text("  ") + label if gap >= 2 else head
    yield from wrapped(label, out, _INDENT) if gap < 2 else ()
    yield from wrapped(plain(finding.reason, limit=3 * room), out, _INDENT)
    for title, command in _evidence(finding):
        style = _STYLES[finding.severity]
        yield Text(f"{'':{_INDENT}}{title}: ") + plain(command, style, room - len(title) - 2)


def _evidence(finding: Issue) -> Iterator[tuple[str, str]]:
    if finding.witness and f"Bash({finding.witness})" != finding.rule.text:
        yield "Runs unprompted", finding.witness
    if finding.missed:
        yield "Misses", finding.missed
    if calls := finding.past_calls:
        noun = "past red call" if finding.kind is IssueKind.TOO_BROAD else "past call"
        yield f"{count(len(calls), noun)}, such as", Counter(calls).most_common(1)[0][0]


def _summary(rest: Sequence[_Numbered], is_more: bool) -> str:
    kinds = Counter(finding.kind for _, finding in rest)
    parts = ", ".join(f"{n:,} {kind.replace('-', ' ')}" for kind, n in kinds.items())
    return f"{'Not shown: ' if is_more else ''}{parts.replace('one off', 'one-off')}."


def _print_next(out: Console, audit: Audit, command: str, is_folded: bool) -> None:
    findings, steps = audit.findings, []
    if fixed := {finding.rule for finding in findings if finding.is_fixed_by_default}:
        steps.append(("--fix", f"removes or narrows up to {count(len(fixed), 'rule')}"))
    serious = [(n, f) for n, f in enumerate(findings, 1) if f.severity >= Severity.MEDIUM]
    shared = (n for n, f in serious if f.remedy is Remedy.NARROW and not f.is_fixed_by_default)
    if number := next(shared, None):
        steps.append((f"--fix --only {number}", "narrows a rule that your team shares"))
    if number := next((n for n, f in serious if f.kind is IssueKind.TOO_BROAD), None):
        steps.append((f"--accept {number}", "keeps a rule, and stops reporting it"))
    if is_folded:
        steps.append(("--all", "lists every finding"))
    if not steps:
        if serious:
            out.print(Text("\n") + plain(f"Next:  edit the file, then run {command} again."))
        return
    print_steps(out, [(f"{command} {options}", what) for options, what in steps])
    if len(steps) > is_folded:
        note = Text("A change shows its diff and asks. permopt undo takes it back.")
        out.print(indented(note, STEP_INDENT))


_EXAMPLES = 5


def audit_json(audit: Audit) -> dict[str, Any]:
    """The findings, worst first, and what they rest on."""
    counts = Counter(finding.severity for finding in audit.findings)
    return {
        "findings": [{"number": n, **_finding(f)} for n, f in enumerate(audit.findings, 1)],
        "accepted": list(map(_finding, audit.accepted)),
        "counts": {str(severity): counts[severity] for severity in reversed(Severity)},
        "files": [{"file": f.path, "scope": f.scope, "rules": len(f.rules)} for f in audit.files],
        "history": {"calls": len(audit.calls), "days": days_of(audit.calls)},
    }


def fix_json(fix: Fix, is_applied: bool) -> dict[str, Any]:
    """What a fix does. `prompts_added` is null where there is no history to tell."""
    return {
        "applied": is_applied,
        "removed": list(map(_rule, fix.removed)),
        "added": list(map(_rule, fix.added)),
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


def _finding(finding: Issue) -> dict[str, Any]:
    return {
        **_rule(finding.rule),
        "kind": finding.kind,
        "severity": str(finding.severity),
        "reason": finding.reason,
        "fix": finding.fix,
        "remedy": finding.remedy,
        "fixed_by_default": finding.is_fixed_by_default,
        "witness": finding.witness,
        "grade": None if finding.grade is None else str(finding.grade),
        "missed": finding.missed,
        "past_calls": len(finding.past_calls),
        "past_examples": [text for text, _ in Counter(finding.past_calls).most_common(_EXAMPLES)],
    }
