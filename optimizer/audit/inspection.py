"""The whole audit: settings files and a history in, findings out, worst first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import ProblemKind, SettingsFile, WrittenRule
from optimizer.audit.accepted import accepted_in, mark_of
from optimizer.audit.breadth import too_broad
from optimizer.audit.clutter import clutter, is_built_in, pasted_text, secret_findings
from optimizer.audit.dead import dead_rule
from optimizer.audit.issues import Issue, IssueKind, Severity, urgency
from optimizer.audit.overlap import overlaps
from optimizer.audit.sidesteps import sidestepped
from optimizer.audit.usage import Usage, Usages
from optimizer.engine.project import Project
from optimizer.history import Call
from optimizer.rules import Decision, Rule

_WHOLE_FILE_LOST = ", so the client ignores the whole file, deny rules included"


class Audit(NamedTuple):
    """The findings on some projects. A finding's number is its place in `findings`, from 1."""

    projects: Sequence[Project]
    files: list[SettingsFile]
    calls: Sequence[Call]
    """The Bash calls that it went by."""
    findings: list[Issue]
    accepted: list[Issue]


def audit_of(projects: Sequence[Project], calls: Sequence[Call] = ()) -> Audit:
    """Audit the files of `projects`. A file that several share is reported once, at its worst."""
    calls = [call for call in calls if call.tool == "Bash"]
    files = {file.path: file for project in projects for file in project.files}
    secrets = [finding for file in files.values() for finding in secret_findings(file)]
    withheld = {finding.rule for finding in secrets}
    worst: dict[tuple[WrittenRule, IssueKind, int], Issue] = {}
    common: dict[tuple[WrittenRule, ...], Usage] = {}
    for project in projects:
        copies: Counter[tuple[WrittenRule, IssueKind]] = Counter()
        for finding in _on_rules(project, withheld, Usages(project, calls, common)):
            copies[finding.rule, finding.kind] += 1
            key = (finding.rule, finding.kind, copies[finding.rule, finding.kind])
            worst[key] = min(worst.get(key, finding), finding, key=urgency)
    broken = (finding for file in files.values() for finding in _on_file(file))
    marks = {path: accepted_in(path) for path in files}
    findings, accepted = [], []
    for finding in sorted((*secrets, *broken, *worst.values()), key=urgency):
        known = marks[finding.rule.file]
        if known and mark_of(finding) in known:
            accepted.append(finding)
        else:
            findings.append(finding)
    return Audit(projects, list(files.values()), calls, findings, accepted)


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
    overlapping = list(overlaps(live, project.workspace))
    yield from overlapping
    redundant = {finding.rule for finding in overlapping if finding.offer}
    shadowed = {finding.rule for finding in overlapping if finding.kind is IssueKind.SHADOWED}
    met = set()
    for written in live:
        rule = parse_rule(written.text)
        if rule is None or rule.tool != "Bash" or written in shadowed:
            continue
        if (key := (written.file, written.decision, rule.segments)) in met:
            continue
        met.add(key)
        if written.decision is Decision.ALLOW:
            for finding in _on_allow_rule(written, rule, project, usages):
                is_moot = written in redundant and finding.severity <= Severity.LOW
                if not is_moot or finding.kind is IssueKind.TOO_BROAD:
                    yield finding
        elif finding := sidestepped(written, rule, project, usages.past_calls(written)):
            yield finding


def _on_text(written: WrittenRule, project: Project) -> Issue | None:
    rule = parse_rule(written.text)
    if rule and rule.tool == "Bash" and written.decision is Decision.ALLOW:
        return pasted_text(written, rule) or dead_rule(written, project)
    return dead_rule(written, project)


def _on_allow_rule(
    written: WrittenRule, rule: Rule, project: Project, usages: Usages
) -> Iterator[Issue]:
    is_needless = is_built_in(rule, project.workspace) and not usages.needs(written)
    if broad := too_broad(written, rule, project, is_needless):
        yield broad._replace(past_calls=usages.past_calls(written))
    yield from clutter(written, rule, is_needless)
    if unseen := usages.not_seen(written):
        yield unseen
