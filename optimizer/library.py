"""The library: what `from optimizer import …` offers. docs/library.md has examples.

Each function uses the built-in catalog unless given another, and reads no project files unless
given a `cwd`.
"""

from __future__ import annotations

import os
from functools import lru_cache

from optimizer.catalog import Catalog, Effect, Grade
from optimizer.engine.reach import Reach, bash_rule_in, reach
from optimizer.errors import PermoptError
from optimizer.risk import Classifier, Finding, Segment, Verdict
from optimizer.risk.assessment import Actor, Assessment, assess
from optimizer.risk.classifier import Memory
from optimizer.shell import Command, parse, walk
from optimizer.workspace import NOWHERE
from optimizer.workspace.project import workspace_for_grading

__all__ = [
    "Assessment",
    "Catalog",
    "Effect",
    "Finding",
    "Grade",
    "PermoptError",
    "Reach",
    "Segment",
    "Verdict",
    "assess_script",
    "classify",
    "is_safe",
    "rule_reach",
    "split_segments",
]

Folder = str | os.PathLike[str]


def classify(command: str, *, catalog: Catalog | None = None, cwd: Folder | None = None) -> Verdict:
    """Grade a command or a script. Text that does not parse is never green, and raises nothing."""
    return _classifier(catalog, cwd).classify(command)


def is_safe(command: str, *, catalog: Catalog | None = None, cwd: Folder | None = None) -> bool:
    """Whether `command` is green: it only reads, or runs the project's checks."""
    return classify(command, catalog=catalog, cwd=cwd).grade <= Grade.CHECK


def split_segments(command: str) -> list[str]:
    """The simple commands in `command`, substitutions included. Raises if it does not parse."""
    return [node.text for node in walk(parse(command)) if isinstance(node, Command)]


def assess_script(
    script: str,
    mode: Actor = "agent",
    *,
    catalog: Catalog | None = None,
    cwd: Folder | None = None,
) -> Assessment:
    """Count a script's effects, and say which parts an agent or a human may run."""
    return assess(classify(script, catalog=catalog, cwd=cwd), mode)


def rule_reach(rule: str, *, catalog: Catalog | None = None, cwd: Folder | None = None) -> Reach:
    """The worst command that the allow rule `rule`, such as `Bash(git log *)`, lets through."""
    return reach(bash_rule_in(rule), _classifier(catalog, cwd))


def _classifier(catalog: Catalog | None, cwd: Folder | None) -> Classifier:
    """A new one for each call, so that threads share no state and manifests are read afresh."""
    catalog = catalog or Catalog.builtin()
    if cwd is None:
        return Classifier(catalog, NOWHERE, _memory_of(catalog))
    return Classifier(catalog, workspace_for_grading(os.fspath(cwd)))


@lru_cache(maxsize=8)
def _memory_of(catalog: Catalog) -> Memory:
    return {}
