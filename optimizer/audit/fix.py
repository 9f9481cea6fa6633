"""The changes that fix findings. Only a merge or a move lets anything run that did not before."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import bash_rule, parse_rule, prefix_rule, read_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.audit.breadth import is_opened_by
from optimizer.audit.inspection import Audit, is_no_cover, meaning_of
from optimizer.audit.issues import Issue, IssueKind, Remedy, Rewrite, Severity, beside
from optimizer.audit.overlap import lies_within, overlaps
from optimizer.audit.subjects import EVERYWHERE
from optimizer.catalog import Grade
from optimizer.changes import Change, Edit, add_rule, plan_edits, remove_rule
from optimizer.engine.fences import fence, fence_globs
from optimizer.engine.project import Project, Projects
from optimizer.engine.reach import trials
from optimizer.engine.replay import CallIndex, Candidate
from optimizer.errors import PermoptError
from optimizer.recommend import Options
from optimizer.recommend.extract import extract
from optimizer.recommend.normalize import Use, normalize
from optimizer.recommend.pipeline import rules_for
from optimizer.recommend.reclassify import Vetter, is_personal
from optimizer.rules import Decision, Mode, Rule
from optimizer.workspace.paths import is_within, resolve
from optimizer.workspace.project import is_present

MIN_CALLS = 2
"""A command that came only once does not earn a rule."""

_REDUNDANT = (IssueKind.DUPLICATE, IssueKind.SUBSUMED)


class Fix(NamedTuple):
    """What `--fix` would do."""

    removed: list[WrittenRule]
    added: list[WrittenRule]
    calls: int
    """The past calls that the change was replayed on."""
    cost: int
    """Those that ran unprompted and would no longer."""
    fence_reasons: dict[str, str]
    kept: list[Issue]
    """Findings whose rules stay, since there is nothing to put in their place."""
    widening: list[WrittenRule]
    """The allow rules that a merge or a move adds."""
    edits: list[tuple[str, Edit]]
    """Changes outside the lists of rules, each after its file."""

    def changes(self) -> list[Change]:
        """The change to each file."""
        edits: dict[str, list[Edit]] = defaultdict(list)
        for rule in self.removed:
            edits[rule.file].append(remove_rule(rule.text, rule.decision))
        for rule in self.added:
            edits[rule.file].append(add_rule(rule.text, rule.decision))
        for path, edit in self.edits:
            edits[path].append(edit)
        return [plan_edits(path, each) for path, each in edits.items()]


def plan_fix(audit: Audit, picked: Sequence[Issue], trust: Grade, insist: bool = False) -> Fix:
    """The fix for `picked`, with replacements of at most the grade `trust`.

    A broad rule gets fences where they make it safe. Otherwise it gives way to narrower rules, if
    its finding is high, the history tells which are needed, or the user picked it (`insist`).
    """
    picked = [finding for finding in picked if finding.remedy]
    rewrites = [finding.rewrite for finding in picked if finding.rewrite]
    widening = [new for new in _added_by(rewrites) if new.decision is Decision.ALLOW]
    doomed = [f.rule for f in picked if f.remedy is Remedy.REMOVE and f.kind not in _REDUNDANT]
    doomed += [old for each in rewrites for old in each.removed]
    broad = [f for f in picked if f.remedy is Remedy.NARROW and f.rule not in doomed]
    fenced, narrowed, kept = _treatments(broad, audit, trust, insist)
    rewrites += fenced
    doomed += [old for each in fenced for old in each.removed]
    removed = _every_copy([*doomed, *narrowed], audit)
    removed += _still_redundant(audit, picked, set(removed))

    past = _PastCalls(audit, removed, _added_by(rewrites), trust)
    rewrites += past.replacements(narrowed)
    added = _added_by(rewrites)
    added += [new for old in narrowed for new in _core_of(old, audit, trust, added)]
    added = _not_yet_written(added, audit, removed)
    while awakened := past.awakened(removed, added):
        removed = [*removed, *_removable(awakened, (*removed, *added))]

    reasons = {fence.rule.text: fence.reason for each in rewrites for fence in each.fences}
    edits = [(f.rule.file, edit) for f in picked if f.rewrite for edit in f.rewrite.edits]
    cost = past.cost(removed, added)
    return Fix(removed, added, len(past.calls), cost, reasons, kept, widening, edits)


def _added_by(rewrites: Sequence[Rewrite]) -> list[WrittenRule]:
    return [rule for each in rewrites for rule in each.added]


def _every_copy(rules: Sequence[WrittenRule], audit: Audit) -> list[WrittenRule]:
    """Another copy in the same file, in either spelling, would keep a rule in force."""
    meanings = set(map(meaning_of, rules))
    return [rule for file in audit.files for rule in file.rules if meaning_of(rule) in meanings]


def _not_yet_written(
    added: Sequence[WrittenRule], audit: Audit, removed: Sequence[WrittenRule]
) -> list[WrittenRule]:
    """One of each of `added`, unless its file keeps a rule that means the same."""
    staying = {rule for file in audit.files for rule in file.rules}.difference(removed)
    present = set(map(meaning_of, staying))
    return list({meaning_of(r): r for r in added if meaning_of(r) not in present}.values())


def _treatments(
    broad: Sequence[Issue], audit: Audit, trust: Grade, insist: bool
) -> tuple[list[Rewrite], list[WrittenRule], list[Issue]]:
    """The broad rules that get fences, those that give way to narrower ones, and those kept."""
    fenced, narrowed, kept = [], [], []
    for finding in broad:
        project = audit.project_by_file[finding.rule.file]
        if rewrite := _fenced(finding.rule, project, trust):
            fenced.append(rewrite)
        elif insist or finding.severity is Severity.HIGH or _history_tells(finding, audit, project):
            narrowed.append(finding.rule)
        elif finding.severity is Severity.MEDIUM:
            kept.append(finding)
    return fenced, narrowed, kept


def _history_tells(finding: Issue, audit: Audit, project: Project) -> bool:
    """Whether past calls can show what should replace the rule of a medium finding."""
    is_everywhere, root = finding.rule.scope in EVERYWHERE, project.workspace.root
    has_calls = any(is_everywhere or call.project == root for call in audit.calls)
    return finding.severity is Severity.MEDIUM and finding.witness is not None and has_calls


def _fenced(written: WrittenRule, project: Project, trust: Grade) -> Rewrite | None:
    """The ask rules that make a rule safe. `pytest*` becomes `pytest *` to get them."""
    old, classifier = parse_rule(written.text), project.classifier
    if old is None or old.tool != "Bash" or old.segments[1:] != ("",):
        return None
    rule = old if old.is_prefix else prefix_rule(old.prefix)
    if rule is None:
        return None
    own = classifier.classify(rule.prefix)
    if rule is not old and (own.innermost is None or own.innermost.entry.runs_tasks):
        return None  # `npm run test*` is also meant for `npm run test:unit`.
    # Whoever allows `git add *` has chosen its edits.
    trust = max(trust, min(own.grade, Grade.EDIT))
    for probe, verdict in trials(rule, classifier):
        # Most broad rules fail on an early trial, which spares grading the hundreds after it.
        has_fence = probe.hazard and fence_globs(probe.hazard)
        is_harm = verdict.grade > trust and not has_fence
        if is_harm and is_opened_by(rule, probe.command, classifier):
            return None
    fenced = fence(rule, trust, classifier)
    if fenced is None or (rule is old and not fenced.fences):
        return None
    respelled = Rewrite((written,), (beside(written, rule.text),))
    return (Rewrite((), ()) if rule is old else respelled).with_fences(fenced.fences, written)


def _core_of(
    old: WrittenRule, audit: Audit, trust: Grade, added: Sequence[WrittenRule]
) -> Iterator[WrittenRule]:
    """What needs no history to be kept: the project of `Edit(~/**)`, a check with no arguments."""
    rule, project = parse_rule(old.text), audit.project_by_file[old.file]
    root, _, home, _ = project.workspace
    if old.scope is Scope.LOCAL and _covers_folder(old, "Edit", root, project):
        if (inside := read_rule(root)) and not is_within(home, root):
            yield beside(old, inside.text.replace("Read", "Edit", 1))
    elif rule and rule.tool == "Bash" and rule.is_prefix:
        words, classifier = rule.prefix.strip(), project.classifier
        is_check = classifier.classify(words).grade is Grade.CHECK and trust >= Grade.CHECK
        ran = is_opened_by(rule, words, classifier) and project.allows(words)
        is_covered = Permissions(added).bash[Decision.ALLOW].find([words])
        if (exact := bash_rule(words)) and is_check and ran and not is_covered:
            yield beside(old, exact.text)


def _covers_folder(written: WrittenRule, tool: str, folder: str, project: Project) -> bool:
    """Whether a path rule allows all that is in `folder`."""
    covering = Permissions([written]).path_rule(tool, Decision.ALLOW, folder, project.workspace)
    return covering is not None and written.text.endswith("/**)")


def _removable(awakened: list[WrittenRule], changed: Sequence[WrittenRule]) -> list[WrittenRule]:
    """Idle rules that the fix would bring into effect are removed too, if they are personal."""
    paths = {os.path.realpath(rule.file): rule.file for rule in changed}
    for rule in awakened:
        if rule.scope in (Scope.PROJECT, Scope.MANAGED):
            raise PermoptError(
                f"This fix would let {rule.text} run, which prompts today. Remove that rule "
                f"({rule.file}, line {rule.line}), or pick other findings with --only."
            )
    return [rule._replace(file=paths.get(rule.file, rule.file)) for rule in awakened]


def _still_redundant(
    audit: Audit, picked: Sequence[Issue], removed: set[WrittenRule]
) -> list[WrittenRule]:
    """The picked rules that need no cover, or that a sound rule covers once `removed` are gone."""
    wanted = Counter(finding.rule for finding in picked if finding.kind in _REDUNDANT)
    known = (*audit.findings, *audit.accepted)
    ignored = removed | {finding.rule for finding in known if finding.kind is IssueKind.DEAD}
    meanings = {meaning_of(finding.rule) for finding in known if is_no_cover(finding)}
    redundant: Counter[WrittenRule] = Counter()
    for project in audit.projects if wanted else ():
        left = [rule for rule in project.permissions.rules if rule not in ignored]
        broad = {rule for rule in left if meaning_of(rule) in meanings}
        redundant |= Counter(f.rule for f in overlaps(left, project.workspace, broad) if f.remedy)
    redundant |= Counter(f.rule for f in picked if f.is_also_needless and f.rule not in removed)
    return list((redundant & wanted).elements())


class _PastCalls:
    """The history where rules are about to change: what it needs, and what the change costs."""

    def __init__(
        self,
        audit: Audit,
        removed: Sequence[WrittenRule],
        added: Sequence[WrittenRule],
        trust: Grade,
    ) -> None:
        self._options = Options(trust, MIN_CALLS, prices_lines=False)
        self._roots = {path: p.workspace.root for path, p in audit.project_by_file.items()}
        # The client does not load these files by itself.
        given = [(self._roots[f.path], f) for f in audit.files if f.scope is Scope.GIVEN]
        self._projects = Projects(own_files=given)
        self._changed = self._projects.without(removed, tuple(added))
        touched = {rule.file: rule for rule in (*removed, *added)}.values()
        # A transcript's record of a prompt was true of that day's rules, so it is set aside.
        self.calls = [
            call._replace(
                prompted=None, mode=Mode.DEFAULT if call.mode is Mode.BYPASS else call.mode
            )
            for call in audit.calls
            if any(self._applies(rule, call.project) for rule in touched)
        ]
        before = extract(self.calls, self._projects, self._options)
        self._quiet = [each.call for each in before if each.summary.decision is Decision.ALLOW]

    def replacements(self, narrowed: Sequence[WrittenRule]) -> Iterator[Rewrite]:
        """The rules that these calls need, each within one of `narrowed`, and their fences."""
        projects = self._changed
        analyzed = CallIndex(extract(self._quiet if narrowed else (), projects, self._options))
        uses = normalize(analyzed.asking)
        for candidate in rules_for(uses, analyzed, self._options, Vetter(projects)):
            matched = analyzed.uses_of(candidate.rule, candidate.project)
            for root in sorted({c.call.project for c, part in matched if part.tool == "Bash"}):
                olds = (old for old in narrowed if self._applies(old, root))
                places = (_in_place_of(old, candidate, projects.get(root)) for old in olds)
                if new := next(filter(None, places), None):
                    yield Rewrite((), (new,)).with_fences(candidate.fences, new)
        others = [use for use in uses if use.part.tool != "Bash" and use.normalized.rules]
        counts = Counter(use.normalized.rules[0] for use in others)
        for use in {(each.analyzed.call.project, each.part): each for each in others}.values():
            rule, root = use.normalized.rules[0], use.analyzed.call.project
            for old in narrowed if counts[rule] >= MIN_CALLS else ():
                if self._applies(old, root) and _takes_over(rule, old, use, projects.get(root)):
                    yield Rewrite((), (beside(old, rule.text),))

    def cost(self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]) -> int:
        """How many of these calls would no longer run once `added` has replaced `removed`."""
        after = extract(self._quiet, self._projects.without(removed, added), self._options)
        return sum(each.summary.decision is not Decision.ALLOW for each in after)

    def awakened(
        self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]
    ) -> list[WrittenRule]:
        """The exact rules that would begin to apply once `added` has replaced `removed`.

        Beside `Bash(npm *)`, the client ignores `Bash(npm test && cat /etc/hosts)` and prompts
        for the path. Without `Bash(npm *)` it turns to the exact rule, and runs both commands.
        """
        before, after = self._projects, self._projects.without(removed, added)
        found = []
        for root in sorted({*self._roots.values(), *(call.project for call in self.calls)}):
            old, new = before.get(root), after.get(root)
            for text, written in new.permissions.bash[Decision.ALLOW].exact.items():
                is_list = not set(text).isdisjoint("&|;\n")
                if is_list and new.allows(text) and not old.allows(text):
                    found.append(written)
        return [rule for rule in dict.fromkeys(found) if rule not in added]

    def _applies(self, rule: WrittenRule, root: str) -> bool:
        return rule.scope in EVERYWHERE or self._roots[rule.file] == root


def _takes_over(new: Rule, old: WrittenRule, use: Use, project: Project) -> bool:
    """Whether `new`, for one folder, site or MCP tool, allows a part of what `old` did."""
    if new.tool == "Read":
        folder = (new.content or "").removesuffix("/**").replace("//", "/", 1)
        folder = resolve(folder, "/", project.workspace.home)
        return old.scope is not Scope.PROJECT and _covers_folder(old, "Read", folder, project)
    # A rule for one site also opens it to sandboxed commands, which a bare `WebFetch` does not.
    if new.tool == "WebFetch" and any("sandbox" in file.data for file in project.files):
        return False
    tool, target = use.part.tool, use.part.text
    return Permissions([old]).rule_on(Decision.ALLOW, tool, target, project.workspace) is not None


def _in_place_of(old: WrittenRule, new: Candidate, project: Project) -> WrittenRule | None:
    """The Bash rule `new`, if it lies within `old`, in a file that applies no more widely."""
    inner, outer = new.rule, parse_rule(old.text)
    if not (outer and outer.tool == "Bash" and lies_within(inner, outer)):
        return None
    if project.restriction_on_plain_form(project.classifier.classify(inner.prefix)):
        return None
    # An exact rule would also lift the client's own checks, which the wildcard left on.
    if inner.is_exact:
        ruling = judge(inner.prefix, Permissions([old]), project.workspace)
        if ruling.decision is not Decision.ALLOW:
            return None
    if old.scope is Scope.USER and new.scope is not Scope.USER:
        is_here = is_present(new.project)
        return WrittenRule(inner.text, Decision.ALLOW, new.file, new.scope) if is_here else None
    if old.scope is Scope.PROJECT and is_personal(new.rule):
        return None
    return beside(old, inner.text)
