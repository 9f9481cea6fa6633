"""The project that a folder belongs to, and what git knows of its files."""

import os
import posixpath
import re

from optimizer.light_typing import TYPE_CHECKING
from optimizer.workspace import NOWHERE, Workspace
from optimizer.workspace.paths import home_folder, is_within, native, portable
from optimizer.workspace.places import Place, places_of

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_LONGEST_POINTER = 8192
_HOME = r"(?:(?:/mnt)?/[a-z]|/var)?/(?:(?:home|Users)/[^/]+|root(?![^/]))"


def workspace_of(cwd: str, home: str | None = None) -> Workspace:
    """The workspace around `cwd`, which need not exist. Outside a repository it is its own root."""
    cwd = portable(cwd)
    if not cwd.startswith("/"):
        cwd = portable(os.path.abspath(cwd))
    home = portable(home) if home else home_folder()
    checkout = checkout_of(cwd, home)
    if checkout is None:
        return Workspace(cwd, cwd, home)
    root, worktrees = _worktrees_of(checkout)
    if is_within(home, root):
        return Workspace(checkout, cwd, home)
    return Workspace(root, cwd, home, worktrees)


def workspace_for_grading(cwd: str) -> Workspace:
    """The workspace around `cwd`, or a stand-in where that is no project, such as at home."""
    workspace = workspace_of(cwd)
    return workspace if Place.PROJECT in places_of(workspace.cwd, workspace) else NOWHERE


def is_present(root: str) -> bool:
    """Whether the project's folder is on this machine. `/` stands for no folder at all."""
    return root != "/" and os.path.isdir(native(root))


def home_around(folder: str) -> str:
    """The home that `folder` lies in. A history may come from a machine with another one."""
    home = home_folder()
    match = None if is_within(folder, home) else re.match(_HOME, folder)
    return match[0] if match else home


def is_home_or_above(folder: str) -> bool:
    """Whether `folder` is somebody's home, or a folder that holds one."""
    below = (folder, f"{folder.rstrip('/')}/someone", f"{folder.rstrip('/')}/home/someone")
    return is_within(home_folder(), folder) or any(re.fullmatch(_HOME, each) for each in below)


def checkout_of(folder: str, home: str) -> str | None:
    """The nearest folder with a `.git`. One at or above `home` holds dotfiles, not a project."""
    for candidate in upwards(folder):
        if is_within(home, candidate):
            break
        if os.path.exists(native(f"{candidate}/.git")):
            return candidate
    return None


def upwards(folder: str) -> list[str]:
    """`folder` and every folder above it, nearest first."""
    folders = [folder]
    while (parent := posixpath.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _worktrees_of(checkout: str) -> tuple[str, tuple[str, ...]]:
    """The main worktree and the linked ones."""
    private = path_named_in(f"{checkout}/.git") or f"{checkout}/.git"
    common = path_named_in(f"{private}/commondir")
    if common is None:
        return checkout, _linked(private)
    linked = _linked(common)
    # Anyone can write a .git file, so it counts only if the repository points back.
    if os.path.realpath(native(checkout)) not in (os.path.realpath(native(w)) for w in linked):
        return checkout, ()
    parent = posixpath.dirname(common)
    is_bare = common not in (f"{parent}/.git", path_named_in(f"{parent}/.git"))
    root = checkout if is_bare else parent
    return root, tuple(sorted({*linked, checkout} - {root}))


def _linked(git_folder: str) -> tuple[str, ...]:
    try:
        names = os.listdir(native(f"{git_folder}/worktrees"))
    except (OSError, ValueError):
        return ()
    pointers = (path_named_in(f"{git_folder}/worktrees/{name}/gitdir") for name in names)
    return tuple(sorted(posixpath.dirname(p) for p in pointers if p and p.endswith("/.git")))


def path_named_in(pointer: str) -> str | None:
    """The path that one of git's one-line files names."""
    if not os.path.isfile(native(pointer)):
        return None
    try:
        with open(native(pointer), "rb") as file:
            line = os.fsdecode(file.readline(_LONGEST_POINTER))
    except (OSError, ValueError):
        return None
    target = line.removeprefix("gitdir:").strip()
    if not target or "\0" in target:
        return None
    return portable(posixpath.join(posixpath.dirname(pointer), portable(target)))


_TIMEOUT_SECONDS = 0.5


def is_tracked(path: str) -> bool:
    """Whether git tracks the file `path`, or a file below that folder. True if git is too slow."""
    return listed_by_git(path, "--cached") != []


def listed_by_git(path: str, *options: str) -> list[str] | None:
    """The files at or below `path` that `git ls-files` lists. None if git is too slow.

    `/shop/*/dist` with `--cached` may give `["/shop/web/dist/logo.svg"]`.
    """
    folder, below = _from_existing_folder(path)
    patterns = (f":(literal){below}", f":(glob){below}", f":(glob){below}/**")
    listing = _git(folder, "ls-files", "-z", *options, "--", *patterns)
    return None if listing is None else [f"{folder}/{name}" for name in listing.split("\0")[:-1]]


def tracked_links(folder: str) -> list[str] | None:
    """The symlinks below `folder` that git tracks. None if git is too slow."""
    listing = _git(folder, "ls-files", "-z", "--stage")
    if listing is None:
        return None
    links = (line for line in listing.split("\0") if line.startswith("120000 "))  # A link's mode.
    return [posixpath.join(folder, line.partition("\t")[2]) for line in links]


def is_ignored(path: str) -> bool:
    """Whether git would ignore a folder at `path`."""
    folder, below = _from_existing_folder(path)
    return bool(_git(folder, "check-ignore", "--", f"./{below}/"))


def _from_existing_folder(path: str) -> tuple[str, str]:
    """Git is asked from the nearest folder, so that a submodule answers for its own files."""
    folders = upwards(posixpath.dirname(path))
    folder = next((each for each in folders if os.path.isdir(native(each))), "/")
    return folder, path[len(folder) :].lstrip("/")


def _git(folder: str, *arguments: str) -> str | None:
    """What git prints: nothing outside a repository, and None if it is too slow."""
    from subprocess import TimeoutExpired

    try:
        return os.fsdecode(run_git(native(folder), *arguments, seconds=_TIMEOUT_SECONDS).stdout)
    except TimeoutExpired:
        return None
    except (OSError, ValueError):
        return ""


def run_git(folder: str, *arguments: str, seconds: float = 10) -> "CompletedProcess[bytes]":
    """Run git with its messages in English. Raises if it is missing or takes too long."""
    import subprocess

    # A repository's config can name a program as its file monitor, which git would then run.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    english = os.environ | {"LC_ALL": "C"}
    return subprocess.run(command, cwd=folder, env=english, capture_output=True, timeout=seconds)
