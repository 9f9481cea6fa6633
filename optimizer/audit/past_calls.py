"""The history under changed rules: which narrow rules it needs, and what the change costs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.audit.globs import lies_within
from optimizer.audit.inspection import Audit
from optimizer.audit.subjects import EVERYWHERE
from optimizer.catalog import Grade
from optimizer.engine.project import Project, Projects
from optimizer.engine.replay import CallIndex, Candidate, replay
from optimizer.recommend.extract import extract
from optimizer.recommend.normalize import normalize
from optimizer.recommend.options import Options
from optimizer.recommend.pipeline import rules_for
from optimizer.recommend.reclassify import Vetter, is_personal
from optimizer.rules import Decision, Mode
from optimizer.workspace.paths import portable
from optimizer.workspace.project import is_present

MIN_CALLS = 2
"""A command that came only once does not earn a rule."""


class PastCalls:
    """The calls that ran unprompted where some rules are about to be removed or fenced."""

    def __init__(
        self,
        audit: Audit,
        removed: Sequence[WrittenRule],
        fences: Sequence[WrittenRule],
        trust: Grade,
    ) -> None:
        self._removed, self._fences = removed, fences
        self._options = Options(trust, MIN_CALLS, prices_lines=False)
        self._roots = {file.path: p.workspace.root for p in audit.projects for file in p.files}
        # The client does not load these files by itself.
        given = [(self._roots[f.path], f) for f in audit.files if f.scope is Scope.GIVEN]
        self._projects = Projects(own_files=given)
        touched = {rule.file: rule for rule in (*removed, *fences)}.values()
        # What a transcript recorded held for the rules of that day.
        self.calls = [
            call._replace(
                prompted=None, mode=Mode.DEFAULT if call.mode is Mode.BYPASS else call.mode
            )
            for call in audit.calls
            if any(self._applies(rule, call.project) for rule in touched)
        ]
        before = extract(self.calls, self._projects, self._options)
        self._quiet = [each.call for each in before if each.summary.decision is Decision.ALLOW]
        self.fence_reasons: dict[str, str] = {}

    def replacements(self, narrowed: Sequence[WrittenRule]) -> Iterator[WrittenRule]:
        """The safe rules that these calls need, each within one of `narrowed`, and their fences."""
        projects = self._projects.without(self._removed, self._fences)
        analyzed = CallIndex(extract(self._quiet if narrowed else (), projects, self._options))
        uses = normalize(analyzed.asking)
        for candidate in rules_for(uses, analyzed, self._options, Vetter(projects)):
            matched = analyzed.parts_matching(candidate.rule, candidate.project)
            for root in sorted({root for root, _ in matched}):
                project = projects.get(root)
                places = (
                    _in_place_of(old, candidate, project)
                    for old in narrowed
                    if self._applies(old, root)
                )
                if new := next(filter(None, places), None):
                    self.fence_reasons |= candidate.fence_reasons
                    yield new
                    for text in candidate.fence_reasons:
                        yield new._replace(text=text, decision=Decision.ASK)

    def cost(self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]) -> int:
        """How many of these calls would ask once `added` has replaced `removed`."""
        analyzed = CallIndex(extract(self._quiet, self._projects.without(removed), self._options))
        rules = [
            Candidate(rule, self._root_of(each), each.scope, Grade.READ, decision=each.decision)
            for each in added
            if (rule := parse_rule(each.text))
        ]
        return len(analyzed.asking) - replay(rules, analyzed).saved().total

    def awakened(
        self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]
    ) -> list[WrittenRule]:
        """The exact rules that would begin to apply once `added` has replaced `removed`.

        The client turns to a rule for a whole list of commands only if one of them lacks a rule
        or meets an ask rule, and then lifts its checks on paths and redirects too.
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

    def _root_of(self, rule: WrittenRule) -> str:
        """The project in which a new rule is in force; "" for all."""
        usual = portable(os.path.dirname(os.path.dirname(rule.file)))
        return "" if rule.scope in EVERYWHERE else self._roots.get(rule.file, usual)

    def _applies(self, rule: WrittenRule, root: str) -> bool:
        return rule.scope in EVERYWHERE or self._roots[rule.file] == root


def _in_place_of(old: WrittenRule, new: Candidate, project: Project) -> WrittenRule | None:
    """`new` in a file that is only in force where `old` was, if it allows nothing more."""
    inner, outer = new.rule, parse_rule(old.text)
    if not (outer and inner.tool == "Bash" and lies_within(inner, outer)):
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
    return WrittenRule(inner.text, Decision.ALLOW, old.file, old.scope)
