"""The whole audit: settings files and a history in, findings out, worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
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

    @property
    def counts(self) -> Counter[Severity]:
        """How many findings there are of each severity, worst first."""
        return Counter(finding.severity for finding in self.findings)

    @property
    def project_by_file(self) -> dict[str, Project]:
        """For each settings file, a project in which it is in force."""
        return {file.path: project for project in self.projects for file in project.files}

    def repeated_on(self, projects: Sequence[Project]) -> Audit:
        """The audit after a change. What the rules match is graded as before, which saves time."""
        classifiers = {project.workspace: project.classifier for project in self.projects}
        for project in projects:
            project.classifier = classifiers.get(project.workspace) or project.classifier
        return audit_of(projects, self.calls)


def audit_of(projects: Sequence[Project], calls: Sequence[Call] = ()) -> Audit:
    """Audit the files of `projects`. A file that several share is reported once, at its worst."""
    files = list({file.path: file for project in projects for file in project.files}.values())
    secrets = [finding for file in files for finding in secret_findings(file)]
    withheld = {finding.rule for finding in secrets}
    worst: dict[tuple[WrittenRule, IssueKind, int], Issue] = {}
    common: dict[tuple[WrittenRule, ...], Usage] = {}
    uses: dict[WrittenRule, RuleUse] = {}
    for project in projects:
        usages = Usages(project, calls, common)
        for written in project.permissions.rules:
            uses.setdefault(written, usages.around(written).of(written))
        # Copies of a rule on one line are equal as values, so they are told apart by count.
        copies: Counter[tuple[WrittenRule, IssueKind]] = Counter()
        for finding in (*_on_settings(project), *_on_rules(project, withheld, usages)):
            copies[finding.rule, finding.kind] += 1
            key = (finding.rule, finding.kind, copies[finding.rule, finding.kind])
            worst[key] = min(worst.get(key, finding), finding, key=urgency)
    found = [*secrets, *chain(*map(_on_file, files)), *worst.values()]
    found += _offers(projects, unfit={f.rule for f in found if _rules_out_rewrite(f)})
    known = {file.path: accepted_in(file.path) for file in files}
    accepted = in_report_order(f for f in found if is_accepted(f, known[f.rule.file]))
    findings = in_report_order(f for f in found if not is_accepted(f, known[f.rule.file]))
    rules = [uses[written] for file in files for written in file.rules if written in uses]
    return Audit(projects, files, calls, findings, accepted, rules)


def _offers(projects: Sequence[Project], unfit: set[WrittenRule]) -> Iterator[Issue]:
    """The moves and merges of allow rules. A rule that projects share is tried in the first."""
    fit: dict[WrittenRule, Project] = {}
    for project in projects:
        for written in project.permissions.rules:
            if written.decision is Decision.ALLOW and written not in unfit:
                fit.setdefault(written, project)
    yield from moves(fit)
    for project in projects:
        yield from merges([written for written, home in fit.items() if home is project], project)


def _rules_out_rewrite(finding: Issue) -> bool:
    """Whether its rule is better removed than merged or moved. Fences can mend a Bash rule."""
    if finding.kind is IssueKind.TOO_BROAD:
        return finding.tool != "Bash"
    return finding.severity > Severity.NOTE or finding.kind in _POINTLESS


def high_findings(*projects: Project) -> int:
    """How many high findings `permopt audit` would show for `projects`. It reads no history."""
    return audit_of(projects).counts[Severity.HIGH]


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
            found = _on_live_rule(written, rule, project, usages)
            by_meaning[meaning_of(written)] = list(filter(None, found))
    broad = {w for w in live if any(map(is_no_cover, by_meaning[meaning_of(w)]))}
    overlapping = list(overlaps(live, project.workspace, broad))
    for each in overlapping:
        own = by_meaning[meaning_of(each.rule)]
        is_needless = any(f.kind is IssueKind.NEEDLESS and f.is_fixed_by_default for f in own)
        # A note that a rule is covered and should stay adds nothing to another finding on it.
        if each.offer or each.kind is not IssueKind.SUBSUMED or not own:
            yield each._replace(is_also_needless=is_needless)
    redundant = {finding.rule for finding in overlapping if finding.offer}
    shadowed = {finding.rule for finding in overlapping if finding.kind is IssueKind.SHADOWED}
    for finding in chain(*by_meaning.values()):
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
) -> list[Issue | None]:
    usage, past_calls = usages.around(written), usages.past_calls(written)
    if written.decision is not Decision.ALLOW:
        if rule.tool == "Bash":
            return [sidestepped(written, rule, project, past_calls)]
        return [misses_home(written, rule, project)]
    if rule.tool != "Bash":
        return [too_open(written, rule, project) or usage.not_seen(written)]
    is_needless = is_built_in(rule, project.workspace) and not usage.needs(rule)
    lesser = list(clutter(written, rule, is_needless))
    broad = too_broad(written, rule, project, is_needless)
    is_one_off = any(finding.kind is IssueKind.ONE_OFF for finding in lesser)
    if broad and broad.severity is Severity.NOTE and is_one_off:
        broad = None  # Its one command has been run, so what it is graded hardly matters.
    unseen = None if lesser else usage.not_seen(written)
    return [broad and broad._replace(past_calls=past_calls), *lesser, unseen]
