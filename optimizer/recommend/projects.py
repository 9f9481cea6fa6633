"""The projects in which a history's calls ran, opened once each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from optimizer.engine.project import Project, open_project
from optimizer.workspace import Workspace
from optimizer.workspace.paths import home_folder, is_within, native
from optimizer.workspace.project import workspace_of

_HOME = re.compile(r"(?:/[a-z])?/(?:home|Users)/[^/]+")


class Projects:
    """Opens projects on demand, with `settings_files` in force in all of them."""

    def __init__(self, settings_files: Sequence[str] = ()) -> None:
        self.settings_files = tuple(settings_files)
        self.opened: dict[tuple[str, str], Project] = {}

    def __reduce__(self) -> tuple[type[Projects], tuple[tuple[str, ...]]]:
        return Projects, (self.settings_files,)

    def get(self, root: str, start: str = "") -> Project:
        """The project at `root`, as a client that started in the folder `start` sees it."""
        key = (root, start or root)
        if key not in self.opened:
            self.opened[key] = self._open(*key)
        return self.opened[key]

    def _open(self, root: str, start: str) -> Project:
        home = _home_of(root)
        worktrees = workspace_of(root, home).worktrees if is_present(root) else ()
        if not any(is_within(start, folder) for folder in (root, *worktrees)):
            worktrees += (start,)  # A worktree that is gone.
        return open_project(Workspace(root, start, home, worktrees), self.settings_files)


def is_present(root: str) -> bool:
    """Whether the project's folder is on this machine. `/` stands for no folder at all."""
    return root != "/" and os.path.isdir(native(root))


def _home_of(root: str) -> str:
    """A history may come from another machine, with another home."""
    match = None if is_within(root, home_folder()) else _HOME.match(root)
    return match[0] if match else home_folder()
