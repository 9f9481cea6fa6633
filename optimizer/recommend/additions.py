"""A plan's rules, sorted into the settings files that they go to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from optimizer.agents.claude.settings import Decision, Scope, settings_path
from optimizer.changes import Edit, add_rule
from optimizer.recommend.candidates import Candidate
from optimizer.recommend.plan import Plan
from optimizer.workspace import Workspace


class Addition(NamedTuple):
    """The new rules of one settings file. `project` is empty for the user's own."""

    path: str
    project: str
    allow: list[str]
    ask: list[str]

    @property
    def edits(self) -> list[Edit]:
        """The edits that add them. A fence always travels with its rule."""
        return [*map(add_rule, self.allow), *(add_rule(rule, Decision.ASK) for rule in self.ask)]


def file_of(candidate: Candidate) -> str:
    """The settings file that `candidate` goes to."""
    root = candidate.project
    return settings_path(candidate.scope, Workspace(root, root, ""))


def additions_of(plan: Plan) -> list[Addition]:
    """One addition for each file, in the order of each file's best rule."""
    chosen = [(each.candidate, Decision.ALLOW) for each in plan.rules]
    chosen += [(o.choice.candidate, o.choice.decision) for o in plan.offers if o.is_picked]
    additions: dict[str, Addition] = {}
    for candidate, decision in chosen:
        path = file_of(candidate)
        project = "" if candidate.scope is Scope.USER else candidate.project
        addition = additions.setdefault(path, Addition(path, project, [], []))
        (addition.allow if decision is Decision.ALLOW else addition.ask).append(candidate.rule)
        addition.ask.extend(fence for fence in candidate.fences if fence not in addition.ask)
    return list(additions.values())


def for_one_project(additions: Sequence[Addition], preferred: str) -> list[Addition]:
    """The user's addition and one project's: `preferred`, or else the one that gains most."""
    roots = [addition.project for addition in additions if addition.project]
    kept = ("", preferred) if preferred in roots else ("", *roots[:1])
    return [addition for addition in additions if addition.project in kept]
