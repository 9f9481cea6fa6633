"""The whole audit: settings files and a history in, findings out, worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import ProblemKind, SettingsFile, WrittenRule
from optimizer.audit.access import open_settings, too_open
from optimizer.audit.breadth import too_broad
from optimizer.audit.clutter import (
    clutter,
    is_built_in,
    merges,
    moves,
    pasted_text,
    secret_findings,
)
from optimizer.audit.dead import dead_rule, dead_settings
from optimizer.audit.issues import (
    Issue,
    IssueKind,
    Severity,
    accepted_in,
    in_report_order,
    is_accepted,
    urgency,
)
from optimizer.audit.overlap import overlaps
from optimizer.audit.sidesteps import misses_home, sidestepped
from optimizer.audit.usage import RuleUse, Usage, Usages
from optimizer.catalog import Grade
from optimizer.engine.project import Project
from optimizer.history import Call
from optimizer.rules import Decision, Rule

_WHOLE_FILE_LOST = ", so the client ignores the whole file, deny rules included"
_POINTLESS = (IssueKind.SHADOWED, IssueKind.DUPLICATE, IssueKind.NEEDLESS)


class Audit(NamedTuple):
    """The findings on some projects. A finding's number is its place in `findings`, from 1."""

    projects: Sequence[Project]
    files: list[SettingsFile]
    calls: Sequence[Call]
    findings: list[Issue]
    accepted: list[Issue]
    rules: list[RuleUse]
    """Every rule in force."""

    def repeated_on(self, projects: Sequence[Project]) -> Audit:
        """The audit after a change. What the rules match is graded as before, which saves time."""
        classifiers = {project.workspace: project.classifier for project in self.projects}
        for project in projects:
            project.classifier = classifiers.get(project.workspace) or project.classifier
        return audit_of(projects, self.calls)


def audit_of(projects: Sequence[Project], calls: Sequence[Call] = ()) -> Audit:
    """Audit the files of `projects`. A file that several share is reported once, at its worst."""
    files = {file.path: file for project in projects for file in project.files}
    secrets = [finding for file in files.values() for finding in secret_findings(file)]
    withheld = {finding.rule for finding in secrets}
    worst: dict[tuple[WrittenRule, IssueKind, int], Issue] = {}
    common: dict[tuple[WrittenRule, ...], Usage] = {}
    uses: dict[WrittenRule, RuleUse] = {}
    project_of: dict[WrittenRule, Project] = {}
    for project in projects:
        usages = Usages(project, calls, common)
        for written in project.permissions.rules:
            project_of.setdefault(written, project)
            uses.setdefault(written, usages.around(written).of(written))
        # Copies of a rule on one line are equal as values, so they are told apart by count.
        copies: Counter[tuple[WrittenRule, IssueKind]] = Counter()
        for finding in (*_on_settings(project), *_on_rules(project, withheld, usages)):
            copies[finding.rule, finding.kind] += 1
            key = (finding.rule, finding.kind, copies[finding.rule, finding.kind])
            worst[key] = min(worst.get(key, finding), finding, key=urgency)
    found = [*secrets, *(f for file in files.values() for f in _on_file(file)), *worst.values()]
    unfit = {finding.rule for finding in found if _rules_out_rewrite(finding)}
    fit = {
        w: own for w, own in project_of.items() if w.decision is Decision.ALLOW and w not in unfit
    }
    found += moves(fit)
    for project in projects:
        found += merges([written for written, home in fit.items() if home is project], project)
    known = {path: accepted_in(path) for path in files}
    accepted = [finding for finding in found if is_accepted(finding, known[finding.rule.file])]
    findings = [finding for finding in found if not is_accepted(finding, known[finding.rule.file])]
    rules = [uses[written] for file in files.values() for written in file.rules if written in uses]
    ordered = map(in_report_order, (findings, accepted))
    return Audit(projects, list(files.values()), calls, next(ordered), next(ordered), rules)


def _rules_out_rewrite(finding: Issue) -> bool:
    """Whether its rule is better removed than merged or moved. Fences can mend a Bash rule."""
    if finding.kind is IssueKind.TOO_BROAD:
        return finding.tool != "Bash"
    return finding.severity > Severity.NOTE or finding.kind in _POINTLESS


def high_findings(*projects: Project) -> int:
    """How many high findings `permopt audit` would show for `projects`. It reads no history."""
    return sum(finding.severity is Severity.HIGH for finding in audit_of(projects).findings)


def _on_file(file: SettingsFile) -> Iterator[Issue]:
    for problem in file.problems:
        place = WrittenRule("", Decision.DENY, file.path, file.scope, problem.line)
        loss = _WHOLE_FILE_LOST if problem.drops_file else ""
        is_minor = problem.kind is ProblemKind.SKIPPED_VALUE
        severity = Severity.MEDIUM if is_minor else Severity.HIGH
        reason = f"{problem.message}{loss}."
        yield Issue(place, IssueKind.BROKEN_FILE, severity, reason, f"{problem.fix}.")


def _on_settings(project: Project) -> Iterator[Issue]:
    for file in project.files:
        yield from dead_settings(file, project)
        yield from open_settings(file, project)


def _on_rules(project: Project, withheld: set[WrittenRule], usages: Usages) -> Iterator[Issue]:
    """Nothing more is said of a rule with a secret, as a part of it would escape masking."""
    live: list[WrittenRule] = []
    for written in project.permissions.rules:
        if written in withheld:
            continue
        if finding := _on_text(written, project):
            yield finding
        else:
            live.append(written)
    by_meaning: dict[object, list[Issue]] = {}
    for written in live:
        if (rule := parse_rule(written.text)) and meaning_of(written) not in by_meaning:
            by_meaning[meaning_of(written)] = list(_on_live_rule(written, rule, project, usages))
    broad = {w for w in live if any(map(is_no_cover, by_meaning[meaning_of(w)]))}
    overlapping = list(overlaps(live, project.workspace, broad))
    # A note that a rule is covered and should stay adds nothing to another finding on it.
    yield from (
        each
        for each in overlapping
        if each.offer
        or each.kind is not IssueKind.SUBSUMED
        or not by_meaning[meaning_of(each.rule)]
    )
    redundant = {finding.rule for finding in overlapping if finding.offer}
    shadowed = {finding.rule for finding in overlapping if finding.kind is IssueKind.SHADOWED}
    for finding in (each for found in by_meaning.values() for each in found):
        is_minor = finding.severity <= Severity.LOW and finding.kind is not IssueKind.TOO_BROAD
        if finding.rule not in shadowed and not (is_minor and finding.rule in redundant):
            yield finding


def is_no_cover(finding: Issue) -> bool:
    """Whether its rule is so broad, or so little known, that narrower ones must outlive it."""
    is_tame = finding.grade is not None and finding.grade <= Grade.EDIT
    return finding.kind is IssueKind.TOO_BROAD and not is_tame


def meaning_of(written: WrittenRule) -> tuple[object, ...]:
    """What `Bash(ls *)` and `Bash(ls:*)` share, if they stand in the same list."""
    rule = parse_rule(written.text)
    text = (rule.segments, rule.content is None) if rule and rule.tool == "Bash" else written.text
    return written.file, written.decision, text


def _on_text(written: WrittenRule, project: Project) -> Issue | None:
    rule = parse_rule(written.text)
    if rule and rule.tool == "Bash" and written.decision is Decision.ALLOW:
        return pasted_text(written, rule) or dead_rule(written, project)
    return dead_rule(written, project)


def _on_live_rule(
    written: WrittenRule, rule: Rule, project: Project, usages: Usages
) -> Iterator[Issue]:
    usage, past_calls = usages.around(written), usages.past_calls(written)
    if written.decision is not Decision.ALLOW:
        is_bash = rule.tool == "Bash"
        found = [
            sidestepped(written, rule, project, past_calls)
            if is_bash
            else misses_home(written, rule, project)
        ]
    elif rule.tool != "Bash":
        found = [too_open(written, rule, project) or usage.not_seen(written)]
    else:
        is_needless = is_built_in(rule, project.workspace) and not usage.needs(written)
        broad = too_broad(written, rule, project, is_needless)
        found = [broad and broad._replace(past_calls=past_calls)]
        lesser = list(clutter(written, rule, is_needless))
        if (
            broad
            and broad.severity is Severity.NOTE
            and IssueKind.ONE_OFF in {f.kind for f in lesser}
        ):
            found = []  # Its one command has been run, so what it is graded hardly matters.
        found += [*lesser, None if lesser else usage.not_seen(written)]
    return filter(None, found)
