"""Recorded folders to projects, also when the folders are gone."""

import os
import re
from collections.abc import Iterable
from functools import cache

from optimizer.agents.claude.transcript import Start
from optimizer.workspace.paths import home_folder, is_within_any, native
from optimizer.workspace.places import TEMPORARY_FOLDERS
from optimizer.workspace.project import checkout_of, is_home_or_above, upwards, workspace_of

_WORKTREE = re.compile(r"(.*?)(?:/\.claude/worktrees|/\.worktrees|(?<!/)\.worktrees)/[^/]+")


def start_folder(start: Start) -> str:
    """The folder in which a session started.

    A continued session's first record has the folder that the old one had moved to, such as
    `/shop/api`. The transcript is still filed under `-shop`, which gives the start away.
    """
    stored = (folder for folder in upwards(start.folder) if _store_name(folder) == start.store)
    return next(stored, start.folder)


class ProjectFinder:
    """Knows the projects of a history from the disk and from where its sessions started."""

    def __init__(self, starts: Iterable[Start]) -> None:
        self._home = home_folder()
        self._worktrees: dict[str, str] = {}
        self._repository = cache(self._find_repository)
        self.of_call = cache(self._project_of_call)
        """The project of a call, given its folder and its session's start folder."""
        in_git = {start_folder(start) for start in starts if not start.outside_git}
        # Looking at every start first lets a repository name its worktrees that are gone.
        homeless = [folder for folder in sorted(in_git) if not self._repository(folder)]
        self._lost_roots = {
            root
            for root in map(self._without_worktree, homeless)
            if not self._holds_many(root) and not os.path.isdir(native(root))
        }

    def of_folder(self, folder: str) -> str:
        """The project of a session that starts in `folder`."""
        return self._known_root(folder) or self._without_worktree(folder)

    def _project_of_call(self, cwd: str, start: str) -> str:
        own = self.of_folder(start)
        if is_within_any(cwd, TEMPORARY_FOLDERS) and not is_within_any(start, TEMPORARY_FOLDERS):
            return own
        if root := self._known_root(cwd):
            return root
        # Two folders with one store name share their transcripts, yet are two projects.
        return self.of_folder(cwd) if _store_name(cwd) == _store_name(start) else own

    def _known_root(self, folder: str) -> str | None:
        if root := self._repository(folder):
            return root
        for above in reversed(upwards(self._without_worktree(folder))):
            if above in self._worktrees:
                return self._worktrees[above]
            if above in self._lost_roots:
                return above
        return None

    def _find_repository(self, folder: str) -> str | None:
        checkout = checkout_of(folder, self._home)
        if checkout is None or self._holds_many(checkout):
            return None
        workspace = workspace_of(checkout, self._home)
        self._worktrees.update(dict.fromkeys(workspace.worktrees, workspace.root))
        return workspace.root

    def _without_worktree(self, folder: str) -> str:
        worktree = _WORKTREE.match(folder)
        if worktree is None:
            return folder
        return worktree[0] if self._holds_many(worktree[1] or "/") else worktree[1]

    def _holds_many(self, folder: str) -> bool:
        return folder in TEMPORARY_FOLDERS or is_home_or_above(folder)


def _store_name(folder: str) -> str:
    """The name under which the client files the sessions that start in `folder`."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)
