"""What gets audited: groups of settings files that are in force together."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from optimizer.agents.claude.settings import (
    Scope,
    SettingsFile,
    read_settings,
    settings_path,
    usual_start,
)
from optimizer.changes.files import is_managed
from optimizer.engine.project import Project, open_project
from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable
from optimizer.workspace.project import workspace_of

EVERYWHERE = (Scope.USER, Scope.MANAGED)
"""The scopes that are in force in every project."""

_SCOPES = {"settings.json": Scope.PROJECT, "settings.local.json": Scope.LOCAL}


def in_force(folders: Iterable[str]) -> list[Project]:
    """The projects around `folders`, and each of their worktrees that has rules of its own."""
    projects = []
    for workspace in dict.fromkeys(usual_start(workspace_of(folder)) for folder in folders):
        project = open_project(workspace)
        projects.append(project)
        known = {file.path for file in project.files}
        for tree in workspace.worktrees:
            path = settings_path(Scope.LOCAL, workspace._replace(root=tree))
            if path not in known and os.path.exists(path):
                there = open_project(workspace._replace(cwd=tree))
                files = [file for file in there.files if file.path in (*known, path)]
                projects.append(Project(there.workspace, files))
    return projects


def given(paths: Sequence[str]) -> list[Project]:
    """Only these files, so that all machines agree. Those of one project are audited together."""
    here = workspace_of(os.getcwd())
    distinct = {os.path.realpath(path): os.path.abspath(path) for path in paths}
    files = [read_settings(path, _scope_of(path, here)) for path in distinct.values()]
    common = [file for file in files if file.scope in EVERYWHERE]
    by_folder: dict[str, list[SettingsFile]] = {}
    for file in files:
        if file.scope in _SCOPES.values():
            by_folder.setdefault(os.path.dirname(os.path.dirname(file.path)), []).append(file)
    groups = [(workspace_of(portable(folder)), own) for folder, own in by_folder.items()]
    groups += [(here, [file]) for file in files if file.scope is Scope.GIVEN]
    return [Project(workspace, [*own, *common]) for workspace, own in groups or [(here, [])]]


def _scope_of(path: str, here: Workspace) -> Scope:
    folder, name = os.path.split(path)
    if is_managed(path):
        return Scope.MANAGED
    if os.path.realpath(path) == os.path.realpath(settings_path(Scope.USER, here)):
        return Scope.USER
    return _SCOPES.get(name, Scope.GIVEN) if os.path.basename(folder) == ".claude" else Scope.GIVEN
