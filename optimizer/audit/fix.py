"""The changes that fix findings. They only remove allow rules, narrow them, or add ask rules."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.audit.inspection import Audit
from optimizer.audit.issues import Issue, IssueKind, Remedy
from optimizer.audit.overlap import overlaps
from optimizer.audit.past_calls import PastCalls
from optimizer.catalog import Grade
from optimizer.changes import Change, Edit, add_rule, plan_edits, remove_rule
from optimizer.engine.fences import fence
from optimizer.engine.project import Project
from optimizer.errors import PermoptError
from optimizer.rules import Decision

_REDUNDANT = (IssueKind.DUPLICATE, IssueKind.SUBSUMED)


class Fix(NamedTuple):
    """What `--fix` would do."""

    removed: list[WrittenRule]
    added: list[WrittenRule]
    """Narrower allow rules, and the ask rules that fence them."""
    calls: int
    """The past calls that the change was replayed on."""
    cost: int
    """Those that ran unprompted and would now ask."""
    fence_reasons: dict[str, str]

    def changes(self) -> list[Change]:
        """The change to each file."""
        edits: dict[str, list[Edit]] = defaultdict(list)
        for rule in self.removed:
            edits[rule.file].append(remove_rule(rule.text))
        for rule in self.added:
            edits[rule.file].append(add_rule(rule.text, rule.decision))
        return [plan_edits(path, each) for path, each in edits.items()]


def plan_fix(audit: Audit, picked: Sequence[Issue], trust: Grade) -> Fix:
    """The fix for `picked`, with replacements of at most the grade `trust`."""
    picked = [finding for finding in picked if finding.remedy]
    homes = {file.path: project for project in audit.projects for file in project.files}
    doomed = {f.rule for f in picked if f.remedy is Remedy.REMOVE and f.kind not in _REDUNDANT}
    fences: list[WrittenRule] = []
    reasons: dict[str, str] = {}
    narrowed = []
    for rule in (f.rule for f in picked if f.remedy is Remedy.NARROW and f.rule not in doomed):
        if more := _fences_for(rule, homes[rule.file], trust):
            fences += [rule._replace(text=text, decision=Decision.ASK, line=0) for text in more]
            reasons |= more
        else:
            narrowed.append(rule)
    # Another copy in the same file, in either spelling, would keep the rule in force.
    meanings = set(map(_meaning, (*doomed, *narrowed)))
    removed = [rule for file in audit.files for rule in file.rules if _meaning(rule) in meanings]
    removed += _still_redundant(audit, picked, set(removed))
    past = PastCalls(audit, removed, fences, trust)
    added = list(dict.fromkeys((*fences, *past.replacements(narrowed))))
    while awakened := past.awakened(removed, added):
        removed = [*removed, *_removable(awakened, (*removed, *added))]
    return Fix(
        removed, added, len(past.calls), past.cost(removed, added), reasons | past.fence_reasons
    )


def _removable(awakened: list[WrittenRule], changed: Sequence[WrittenRule]) -> list[WrittenRule]:
    """Rules that the fix would bring to life go with it, if they are its to remove."""
    paths = {os.path.realpath(rule.file): rule.file for rule in changed}
    for rule in awakened:
        if rule.scope in (Scope.PROJECT, Scope.MANAGED):
            raise PermoptError(
                f"This fix would let {rule.text} run, which prompts today. Remove that rule "
                f"({rule.file}, line {rule.line}), or pick other findings with --only."
            )
    return [rule._replace(file=paths.get(rule.file, rule.file)) for rule in awakened]


def _meaning(written: WrittenRule) -> tuple[object, ...]:
    rule = parse_rule(written.text)
    text = (rule.segments, rule.content is None) if rule and rule.tool == "Bash" else written.text
    return written.file, written.decision, text


def _fences_for(written: WrittenRule, project: Project, trust: Grade) -> dict[str, str]:
    """The fences behind which a rule can stay, with their reasons. Never for all projects."""
    rule = parse_rule(written.text)
    if rule is None or not rule.is_prefix or written.scope is Scope.USER:
        return {}
    fenced = fence(rule, trust, project.classifier)
    return {each.rule.text: each.reason for each in (fenced.fences if fenced else ())}


def _still_redundant(
    audit: Audit, picked: Sequence[Issue], removed: set[WrittenRule]
) -> list[WrittenRule]:
    """A narrow rule stays if the wide one that covered it goes."""
    wanted = Counter(finding.rule for finding in picked if finding.kind in _REDUNDANT)
    ignored = {
        f.rule for f in (*audit.findings, *audit.accepted) if f.kind is IssueKind.DEAD
    } | removed
    redundant: Counter[WrittenRule] = Counter()
    for project in audit.projects if wanted else ():
        left = [rule for rule in project.permissions.rules if rule not in ignored]
        redundant |= Counter(f.rule for f in overlaps(left, project.workspace) if f.remedy)
    return list((redundant & wanted).elements())
