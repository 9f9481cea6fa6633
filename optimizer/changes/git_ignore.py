"""Keep `.claude/settings.local.json` out of git, with the line that the client itself adds."""

import os
from collections.abc import Iterable, Iterator

from optimizer.changes.files import is_writable, missing_folders
from optimizer.changes.plan import Change, plan_line
from optimizer.workspace.paths import home_folder, portable

_LOCAL_SETTINGS = ".claude/settings.local.json"
_IGNORE_LINE = f"**/{_LOCAL_SETTINGS}"


def plan_ignoring(changes: Iterable[Change]) -> list[Change]:
    """What makes git ignore the local settings that `changes` add to, if it does not yet."""
    planned: dict[str, Change] = {}
    for change in changes:
        is_local = portable(change.path).endswith(f"/{_LOCAL_SETTINGS}")
        if is_local and any(edit.adds for edit in change.edits):
            project = os.path.dirname(os.path.dirname(change.path))
            if path := next(filter(_can_be_replaced, _ignore_files(project)), None):
                planned[os.path.realpath(path)] = plan_line(path, _IGNORE_LINE)
    return list(filter(None, planned.values()))


def _ignore_files(project: str) -> Iterator[str]:
    """Where the line could go, best first. Nowhere if git is missing or needs no line."""
    if _git(project, "check-ignore", "--no-index", _LOCAL_SETTINGS) != "":
        return
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.join(home_folder(), ".config")
    chosen = _git(project, "config", "--path", "core.excludesFile")
    yield os.path.join(project, chosen or os.path.join(config, "git", "ignore"))
    if for_one_repository := _git(project, "rev-parse", "--git-path", "info/exclude"):
        yield os.path.join(project, for_one_repository)


def _can_be_replaced(path: str) -> bool:
    """Dotfile managers make the user's ignore file read-only, and some set it to /dev/null."""
    path = os.path.realpath(path)
    if os.path.exists(path) and not (os.path.isfile(path) and is_writable(path)):
        return False
    folder = os.path.dirname([path, *missing_folders(path)][-1])
    return os.path.isdir(folder) and is_writable(folder)


def _git(folder: str, *arguments: str) -> str | None:
    """What git prints, or None if it cannot be run."""
    import subprocess

    # A repository's own config could name any program as its file system monitor.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).rstrip("\r\n")
