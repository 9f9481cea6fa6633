"""Replace files so that each is always wholly old or wholly new, and keep local ones out of git."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from optimizer.agents.claude.settings import managed_folder
from optimizer.changes.plan import Change, content_of, plan_line
from optimizer.errors import SettingsError
from optimizer.workspace.paths import home_folder, is_within, portable
from optimizer.workspace.project import run_git

_LOCAL_SETTINGS = ".claude/settings.local.json"
_IGNORE_LINE = f"**/{_LOCAL_SETTINGS}"
_MANAGED_NAMES = frozenset(("managed-settings.json", "managed-settings.d"))


class PartlyWrittenError(SettingsError):
    """Some files were replaced, and could not be put back when another failed."""


def resolved(changes: Iterable[Change]) -> list[Change]:
    """`changes` with symlinks resolved, less the empty ones. Raises if one may not be made."""
    found: dict[str, Change] = {}
    for change in filter(None, changes):
        target = os.path.realpath(change.path)
        if is_managed(change.path) or is_managed(target):
            raise SettingsError(f"{change.path} is managed. Ask your administrator to change it.")
        if os.path.exists(target) and not is_writable(target):
            raise SettingsError(f"{change.path} is read-only. Make it writable, then try again.")
        if target in found:
            raise SettingsError(f"Two changes lead to {target}. Make them one at a time.")
        found[target] = change._replace(path=target)
        _check_unchanged(found[target])
    return list(found.values())


def replace_all(changes: Sequence[Change], token: str) -> None:
    """Make all changes or none. All is written before any rename, in case the disk is full."""
    begun: list[Change] = []
    try:
        for change in changes:
            _stage(change, token)
        for change in changes:
            _check_unchanged(change)
            begun.append(change._replace(mode=mode_of(change.path)))
            _swap(change, token)
    except BaseException:
        remove_staged((change.path for change in changes), token)
        _put_back(begun, token)
        raise


def remove_staged(paths: Iterable[str], token: str) -> None:
    """Remove the new versions of `paths` that were never renamed into place."""
    for path in paths:
        with suppress(OSError):
            os.unlink(_staged(path, token))


def write_new(path: str, content: bytes, mode: int) -> None:
    """Create a file, and wait until its content is on disk."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: str) -> None:
    """Make a rename outlast a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def mode_of(path: str) -> int | None:
    """A file's permission bits, or None if it is missing."""
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


def is_writable(path: str) -> bool:
    """Whether a file or folder may be changed. A read-only mode counts even for root."""
    return os.access(path, os.W_OK) and bool(os.stat(path).st_mode & stat.S_IWUSR)


def missing_folders(path: str) -> list[str]:
    """The folders that writing `path` would create, innermost first."""
    folder = os.path.dirname(path)
    return [] if folder == path or os.path.exists(folder) else [folder, *missing_folders(folder)]


def _stage(change: Change, token: str) -> None:
    if change.after is None:
        return
    staged = _staged(change.path, token)
    os.makedirs(os.path.dirname(staged), exist_ok=True)
    mode = mode_of(change.path) or change.mode
    write_new(staged, change.after, 0o600 if mode else 0o666)
    if hasattr(os, "chown"):
        with suppress(OSError):
            old = os.stat(change.path)
            # The group first: its members may set that, while only root may set the owner.
            os.chown(staged, -1, old.st_gid)
            os.chown(staged, old.st_uid, -1)
    if mode and mode != mode_of(staged):
        os.chmod(staged, mode)


def _swap(change: Change, token: str) -> None:
    if change.after is None:
        os.unlink(change.path)
    else:
        os.replace(_staged(change.path, token), change.path)
    sync_folder(os.path.dirname(change.path))


def _put_back(begun: list[Change], token: str) -> None:
    for change in reversed(begun):
        back = Change(change.path, change.after, change.before, mode=change.mode)
        try:
            if content_of(back.path) == back.before:
                _stage(back, token)
                _check_unchanged(back)
                _swap(back, token)
        except (OSError, SettingsError) as error:
            remove_staged([back.path], token)
            raise PartlyWrittenError(
                f"Writing stopped part way, and {back.path} could not be put back. "
                "Run `permopt undo`."
            ) from error


def _check_unchanged(change: Change) -> None:
    if content_of(change.path) != change.before:
        raise SettingsError(
            f"{change.path} has changed since the diff was made, so nothing was written. "
            "Run the command again."
        )


def is_managed(path: str) -> bool:
    """Whether `path` holds an administrator's settings, which permopt never writes."""
    path = portable(path)
    in_folder = is_within(path, portable(os.path.realpath(managed_folder())))
    return in_folder or not _MANAGED_NAMES.isdisjoint(path.split("/"))


def _staged(path: str, token: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.permopt-{token}.tmp")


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
    from subprocess import TimeoutExpired

    try:
        done = run_git(folder, *arguments)
    except (OSError, TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).rstrip("\r\n")
