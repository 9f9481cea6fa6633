"""Recorded folders to projects, also when the folders are gone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from optimizer.agents.claude.known import store_name
from optimizer.agents.claude.transcript import Start, Touch
from optimizer.workspace.paths import home_folder, is_within, is_within_any, native, portable
from optimizer.workspace.places import TEMPORARY_FOLDERS
from optimizer.workspace.project import checkout_of, is_home_or_above, upwards, workspace_of

_WORKTREE = re.compile(
    r"(.*?)(?:/\.claude/worktrees|/\.worktrees|(?<!/)\.worktrees|/\.conductor)/[^/]+"
)
_INNER_WORKTREE = re.compile(r".*/\.?(?:worktrees?|trees|conductor)/[^/]+")
# Where tools and habits put the worktrees of the repository {name}.
_LAYOUTS = (
    r".*/(?:[^/]*worktrees?|workspaces)/{name}/.+",
    r".*/{name}[._-]+(?:worktrees?|trees|wt)/.+",
    r".*/\.[^/]+/worktrees/[^/]+/{name}",
)
_USUAL_BRANCHES = ("", "main", "master", "dev", "develop", "trunk", "staging", "next", "release")
# Files that any repository may have, and those that a checkout may have without its repository.
_USUAL_FILE = re.compile(
    r"(?i)[^/]*|.*/(?:index|main|app|page|layout|lib|mod|utils?|__init__|globals|readme|package)\.\w+"
)
_UNTRACKED_FILE = re.compile(r"\..*|[^/]*\.(?:md|txt|log)|(?:.*/)?node_modules/.*")
_ENOUGH_POINTS = 2
_MANY_FILES = 5


def start_folder(start: Start) -> str:
    """The folder in which a session started.

    A continued session's first record has the folder that the old one had moved to, such as
    `/shop/api`. The transcript is still filed under `-shop`, which gives the start away.
    """
    stored = (folder for folder in upwards(start.folder) if store_name(folder) == start.store)
    return next(stored, start.folder)


class Traces:
    """What the sessions that started in one folder show of their repository."""

    def __init__(self) -> None:
        self.branches: set[str] = set()
        self.files: dict[str, bool] = {}
        """The paths that they touched, each with whether they may have made it."""


class ProjectFinder:
    """Knows the projects of a history from the disk and from where its sessions started.

    With `team_root`, every session belongs to the project there.
    """

    def __init__(
        self, starts: Mapping[str, Start], touches: Iterable[Touch], team_root: str | None = None
    ) -> None:
        self._home, self._team_root = home_folder(), team_root
        self._worktrees: dict[str, str] = {}
        self._repository = cache(self._find_repository)
        self._branches = cache(_branches_of)
        self._place = cache(self._find_place)
        self.of_call = cache(self._place_of_call)
        """A call's project and `Call.gone`, given its folder and its session's start folder."""
        folders = {session: start_folder(start) for session, start in starts.items()}
        in_git = {folders[key] for key, start in starts.items() if not start.outside_git}
        # Looking at every start first lets a repository name its worktrees that are gone.
        roots = map(self._repository, (*sorted({*folders.values()}), portable(os.getcwd())))
        self._survivors = sorted(set(filter(None, roots)))
        homeless = [folder for folder in sorted(in_git) if not self._repository(folder)]
        self._lost_roots = {
            root
            for root in map(self._without_worktree, homeless)
            if not self._holds_many(root) and not os.path.isdir(native(root))
        }
        self._traces: dict[str, Traces] = defaultdict(Traces)
        recorded = {folder: self._recorded_root(folder) for folder in {*folders.values()}}
        for session, start in starts.items():
            self._traces[recorded[folders[session]]].branches.add(start.branch)
        for session, path, may_be_new in touches:
            self._traces[recorded[folders[session]]].files.setdefault(path, may_be_new)

    def of_folder(self, folder: str) -> str:
        """The project of a session that starts in `folder`."""
        return self._place(self._recorded_root(folder))[0]

    def _place_of_call(self, cwd: str, start: str) -> tuple[str, tuple[str, ...]]:
        recorded = self._project_of_call(cwd, start)
        root, top = self._place(recorded)
        inner = self._gone_worktree(start, recorded, root)
        if not (inner and is_within(cwd, inner)):
            inner = self._gone_worktree(cwd, recorded, root) or inner
        return root, tuple(each for each in (inner, top) if each and each != root)

    def _gone_worktree(self, folder: str, recorded: str, root: str) -> str:
        """The deleted worktree around `folder`, of those that plainly belong to `recorded`."""
        listed = next((each for each in upwards(folder) if each in self._worktrees), "")
        match = _WORKTREE.match(folder) or _INNER_WORKTREE.match(folder)
        highest = listed or (match[0] if match and len(match[0]) > len(recorded) else "")
        if not highest or self._recorded_root(folder) != recorded:
            return ""
        tops = (
            [listed] if listed else [each for each in upwards(folder) if is_within(each, highest)]
        )
        is_alive = any(os.path.exists(native(f"{each}/.git")) for each in tops)
        # `trees/oak` may be an ordinary folder of the project.
        is_ordinary = not (listed or _WORKTREE.match(folder)) and os.path.isdir(native(folder))
        if is_alive or is_ordinary:
            return ""
        return listed or _tops_for(folder, tops, root)[0]

    def _find_place(self, folder: str) -> tuple[str, str]:
        """The project of a recorded root, and the top of the checkout that it was in."""
        if self._team_root == folder or (self._repository(folder) and not self._team_root):
            return folder, folder
        traces = self._traces[folder]
        # A worktree's folder can outlive it, with some ignored files left in it.
        was_checkout = any(traces.branches) or not os.path.isdir(native(folder))
        if not self._team_root and (self._holds_many(folder) or not was_checkout):
            return folder, folder
        above = (each for each in upwards(folder)[1:] if not self._holds_many(each))
        tops = [folder, *(each for each in above if not os.path.isdir(native(each)))]
        roots = [self._team_root] if self._team_root else self._candidates(folder)
        points = {
            (root, top): self._points(root, top, traces)
            for root in roots
            for top in _tops_for(folder, tops, root)
        }
        most = max(points.values(), default=0)
        best = [place for place in points if points[place] == most]
        if self._team_root or (most >= _ENOUGH_POINTS and len({root for root, _ in best}) == 1):
            return best[0]
        return self._lost_repository(folder), folder

    def _candidates(self, folder: str) -> list[str]:
        """The repositories in the history, the current one, and those that the path names.

        `/code/shop-tax` names `/code/shop`, and so does `/code/worktrees/shop/tax`.
        """
        names = folder.split("/")[-4:]
        stems = {name[: cut.start()] for name in names for cut in re.finditer(r"[._-]|$", name)}
        guesses = (f"{above}/{stem}" for above in upwards(folder)[1:5] for stem in stems if stem)
        named = (
            self._repository(each) for each in guesses if os.path.exists(native(f"{each}/.git"))
        )
        return sorted({*self._survivors, *filter(None, named)})

    def _points(self, root: str, top: str, traces: Traces) -> int:
        """How much speaks for `top` having been a checkout of the repository at `root`."""
        by_files = _points_for_files(root, top, traces.files)
        if by_files is None:
            return 0
        own = traces.branches.difference(_USUAL_BRANCHES)
        by_branch = not own.isdisjoint(self._branches(root) | self._traces[root].branches)
        return _points_for_path(root, top, traces.branches - {""}) + by_branch + by_files

    def _lost_repository(self, folder: str) -> str:
        """Worktrees join a repository that is gone too, or else each other, by their path alone."""
        owners = [
            root for root in self._lost_roots if root != folder and _is_laid_out(root, folder)
        ]
        shelf = re.match(r".*/(?:conductor/workspaces|\.?worktrees)/[^/]+(?=/)", folder)
        if len(owners) == 1:
            return owners[0]
        is_gone = shelf and not self._holds_many(shelf[0]) and not os.path.isdir(native(shelf[0]))
        return shelf[0] if shelf and is_gone else folder

    def _recorded_root(self, folder: str) -> str:
        return self._known_root(folder) or self._without_worktree(folder)

    def _project_of_call(self, cwd: str, start: str) -> str:
        own = self._recorded_root(start)
        if is_within_any(cwd, TEMPORARY_FOLDERS) and not is_within_any(start, TEMPORARY_FOLDERS):
            return own
        if root := self._known_root(cwd):
            return root
        # Two folders with one store name share their transcripts, yet are two projects.
        return self._recorded_root(cwd) if store_name(cwd) == store_name(start) else own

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


def _tops_for(folder: str, tops: list[str], root: str) -> list[str]:
    """Those of `tops` below which `folder` has a twin in `root`, highest first.

    If `/shop/web` exists, `/gone/tax/web` was in a checkout at `/gone/tax`, or else was one.
    """
    return [
        top
        for top in reversed(tops)
        if top == folder or os.path.isdir(native(root + folder[len(top) :]))
    ]


def _without_inner_worktree(path: str) -> str:
    worktree = _INNER_WORKTREE.match(path)
    return path[worktree.end() :] if worktree else path


def _is_laid_out(root: str, top: str) -> bool:
    name = re.escape(posixpath.basename(root))
    return any(re.fullmatch(each.format(name=name), top) for each in _LAYOUTS)


def _points_for_path(root: str, top: str, branches: set[str]) -> int:
    """For `/code/shop`, `/code/shop-tax` has 2 on `fix/tax`, 0 on `main`, and 1 on others."""
    name, own = store_name(posixpath.basename(root)), store_name(posixpath.basename(top))
    if _is_laid_out(root, top):
        return _ENOUGH_POINTS
    if not own.startswith(f"{name}-"):
        return int(own == name)
    suffix = own[len(name) :].lstrip("-")
    if any(f"-{store_name(branch)}".endswith(f"-{suffix}") for branch in branches):
        return _ENOUGH_POINTS
    return int(not branches or not branches.issubset(_USUAL_BRANCHES))


def _points_for_files(root: str, top: str, files: dict[str, bool]) -> int | None:
    """1 if `root` has the files touched below `top`, 2 if it has many, None if it lacks them."""
    below = {
        _without_inner_worktree(path[len(top) :]).lstrip("/"): may_be_new
        for path, may_be_new in files.items()
        if is_within(path, top)
    }
    tracked = [path for path in below if not _UNTRACKED_FILE.fullmatch(path)]
    found = {path for path in tracked if os.path.exists(native(f"{root}/{path}"))}
    missing = [path for path in tracked if path not in found and not below[path]]
    # A branch that was never merged leaves a few files missing, but seldom a top folder.
    is_foreign = not all(os.path.isdir(native(f"{root}/{p.split('/')[0]}")) for p in missing)
    if len(missing) > 2 * len(found) + (0 if is_foreign else 2):
        return None
    telling = sum(not _USUAL_FILE.fullmatch(path) for path in found)
    if telling >= _MANY_FILES:
        return 1 + (len(found) >= 3 * len(missing))
    return int(telling > 0 and len(found) >= len(missing))


def _branches_of(root: str) -> set[str]:
    """The branches that a repository has, here or on a remote, or remembers having had."""
    git, text = native(f"{root}/.git"), ""
    for folder, _, files in os.walk(f"{git}/refs"):
        text += "".join(f"{portable(folder)}/{name}\n" for name in files)
    for path in filter(os.path.isfile, (f"{git}/packed-refs", f"{git}/logs/HEAD")):
        with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            text += file.read()
    before = r"refs/heads/|refs/remotes/[^/\s]+/|moving from |\tmerge "
    return set(re.findall(rf"(?:{before})([^\s:]+)", text))
