"""The folders outside a project for which a Read rule is harmless."""

from __future__ import annotations

import re
from typing import NamedTuple

from optimizer.agents.claude.rules import read_rule
from optimizer.workspace.paths import is_within
from optimizer.workspace.places import DEPENDENCY_CACHES

# Newer clients put a session's id between the project and `tasks`.
_TASK_OUTPUT = re.compile(
    r"((?:/private)?/tmp/claude(?:-\d+)?/[\w-]+)(/[0-9a-f-]{36})?/tasks(?:/|$)"
)


class FolderRule(NamedTuple):
    """A Read rule, and whether it only concerns one project."""

    rule: str
    is_for_project: bool


def folder_rule(path: str, home: str) -> FolderRule | None:
    """The rule for `path` if it is the client's own task output or in a dependency cache."""
    if match := _TASK_OUTPUT.match(path):
        rule = read_rule(match[1])
        below = "*/tasks/**)" if match[2] else "tasks/**)"
        return FolderRule(rule.removesuffix("**)") + below, True) if rule else None
    for cache in DEPENDENCY_CACHES:
        if is_within(path, f"{home}/{cache}"):
            return FolderRule(f"Read(~/{cache}/**)", False)
    return None
