"""The history under changed rules: which narrow rules it needs, and what the change costs."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import (
    Decision,
    Scope,
    SettingsFile,
    WrittenRule,
    settings_path,
)
from optimizer.audit.globs import lies_within
from optimizer.audit.inspection import Audit
from optimizer.audit.subjects import EVERYWHERE
from optimizer.catalog import Grade
from optimizer.engine.project import Project
from optimizer.recommend.additions import file_of
from optimizer.recommend.candidates import Candidate, Terms, Vetting, is_personal
from optimizer.recommend.cases import Case, cases_of
from optimizer.recommend.projects import Projects, is_present
from optimizer.recommend.selection import Selection

MIN_CALLS = 2
"""A command that came only once does not earn a rule."""


_Given = list[tuple[str, SettingsFile]]
"""Audited files that the client does not load by itself, each with its project."""


class _Edited(Projects):
    """The projects of a history, with the audited files in force and some rules changed."""

    def __init__(
        self, given: _Given, removed: Sequence[WrittenRule] = (), added: Sequence[WrittenRule] = ()
    ) -> None:
        super().__init__()
        self._given, self._removed, self._added = given, removed, added

    def __reduce__(self) -> tuple[Any, Any]:
        return _Edited, (self._given, self._removed, self._added)

    def _open(self, root: str, start: str) -> Project:
        project = super()._open(root, start)
        files = (*project.files, *(file for home, file in self._given if home == root))
        whole = Permissions.of(files)
        paths = {file.path for file in files}
        paths |= {settings_path(scope, project.workspace) for scope in (Scope.USER, Scope.LOCAL)}
        real = cache(os.path.realpath)
        gone = Counter(rule._replace(file=real(rule.file)) for rule in self._removed)
        rules = Counter(rule._replace(file=real(rule.file)) for rule in whole.rules) - gone
        rules.update(rule for rule in self._added if rule.file in paths)
        permissions = Permissions(rules, whole.additional_directories)
        return project._replace(files=files, permissions=permissions)


class Replay:
    """The calls that ran unprompted where some rules are about to be removed or fenced."""

    def __init__(
        self,
        audit: Audit,
        removed: Sequence[WrittenRule],
        fences: Sequence[WrittenRule],
        trust: Grade,
    ) -> None:
        self._removed, self._fences, self._trust = removed, fences, trust
        self._roots = {file.path: p.workspace.root for p in audit.projects for file in p.files}
        self._given = [(self._roots[f.path], f) for f in audit.files if f.scope is Scope.GIVEN]
        touched = {rule.file: rule for rule in (*removed, *fences)}.values()
        # What a transcript recorded held for the rules of that day.
        self.calls = [
            call._replace(prompted=None)
            for call in audit.calls
            if any(self._applies(rule, call.project) for rule in touched)
        ]
        before = cases_of(self.calls, _Edited(self._given), trust)
        self._quiet = [case.call for case in before if case.study.decision is Decision.ALLOW]

    def replacements(self, narrowed: Sequence[WrittenRule]) -> Iterator[WrittenRule]:
        """The safe rules that these calls need, each within one of `narrowed`, and their fences."""
        projects = _Edited(self._given, self._removed, self._fences)
        cases = cases_of(self._quiet if narrowed else (), projects, self._trust)
        selection = Selection(cases, Terms(self._trust, MIN_CALLS), Vetting(projects))
        for candidate in sorted(selection.rules):
            users: list[Case] = selection.candidates.groups[candidate]
            for root in sorted({case.call.project for case in users}):
                project = projects.get(root)
                places = (
                    _in_place_of(old, candidate, project)
                    for old in narrowed
                    if self._applies(old, root)
                )
                if new := next(filter(None, places), None):
                    yield new
                    yield from (
                        new._replace(text=t, decision=Decision.ASK) for t in candidate.fences
                    )

    def cost(self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]) -> int:
        """How many of these calls would ask once `added` has replaced `removed`."""
        projects = _Edited(self._given, removed, added)
        return sum(case.asks for case in cases_of(self._quiet, projects, self._trust))

    def awakened(
        self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule]
    ) -> list[WrittenRule]:
        """The exact rules that would begin to apply once `added` has replaced `removed`.

        The client turns to a rule for a whole list of commands only if one of them lacks a rule
        or meets an ask rule, and then lifts its checks on paths and redirects too.
        """
        before, after = _Edited(self._given), _Edited(self._given, removed, added)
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


def _in_place_of(old: WrittenRule, new: Candidate, project: Project) -> WrittenRule | None:
    """`new` in a file that is only in force where `old` was, if it allows nothing more."""
    inner, outer = parse_rule(new.rule), parse_rule(old.text)
    if not (inner and outer and inner.tool == "Bash" and lies_within(inner, outer)):
        return None
    if project.restricts_plain_form(project.classifier.classify(inner.prefix)):
        return None
    # An exact rule would also lift the client's own checks, which the wildcard left on.
    if inner.is_exact:
        ruling = judge(inner.prefix, Permissions([old]), project.workspace)
        if ruling.decision is not Decision.ALLOW:
            return None
    if old.scope is Scope.USER and new.scope is not Scope.USER:
        is_here = is_present(new.project)
        return WrittenRule(new.rule, Decision.ALLOW, file_of(new), new.scope) if is_here else None
    if old.scope is Scope.PROJECT and is_personal(new.rule):
        return None
    return WrittenRule(new.rule, Decision.ALLOW, old.file, old.scope)
