"""Commit changes and take them back, one permopt run at a time."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple

from optimizer.changes.backups import (
    BACKUPS_KEPT,
    Backup,
    backup_folder,
    backup_paths,
    discard,
    load_backup,
    remove_draft,
    save_backup,
)
from optimizer.changes.files import PartlyWrittenError, remove_staged, replace_all, resolved
from optimizer.changes.plan import Change, content_of, plan_edits, settled_content, without_line
from optimizer.errors import SettingsError
from optimizer.workspace.folders import state_folder

LOCK_TIMEOUT_SECONDS = 10.0


class Undo(NamedTuple):
    """The changes that take back one commit, and what and when that commit was."""

    description: str
    time: datetime
    changes: tuple[Change, ...]
    backups: tuple[Backup, ...]
    """Those of later commits that are no longer in effect, and last the commit's own."""


def commit(changes: Iterable[Change], description: str) -> None:
    """Back up and make `changes`; `description` is what undo will call them.

    Raises SettingsError, leaving the files as they were, if one is managed, read-only, no longer
    what was diffed, or cannot be written.
    """
    changes = [change for change in changes if change]
    if not changes:
        return
    with _exclusive_run():
        changes = resolved(changes)
        backup = save_backup(changes, description)
        try:
            replace_all(changes, backup.token)
        except PartlyWrittenError:
            raise
        except BaseException:
            discard(backup)
            raise
        with suppress(OSError):
            for path in backup_paths()[BACKUPS_KEPT:]:
                os.unlink(path)


def plan_undo() -> Undo | None:
    """How to take back the last commit that is still in effect, keeping edits made since."""
    if not os.path.isdir(backup_folder()):
        return None
    with _exclusive_run():
        seen = []
        for backup in map(load_backup, backup_paths()):
            seen.append(backup)
            changes = tuple(filter(None, (_inverse(c, backup) for c in backup.changes)))
            if changes:
                return Undo(backup.description, backup.time, changes, tuple(seen))
    return None


def commit_undo(undo: Undo) -> None:
    """Take a commit back, so that the next undo reaches the one before. Raises like `commit`."""
    with _exclusive_run():
        replace_all(resolved(undo.changes), undo.backups[-1].token)
        for backup in undo.backups:
            discard(backup)


def _inverse(change: Change, backup: Backup) -> Change | None:
    now = settled_content(change.path)
    if now == change.after:
        return Change(change.path, now, change.before, mode=change.mode)
    if now is None or now == change.before:
        return None
    if change.line:
        return Change(change.path, now, without_line(now, change.line))
    if change.edits:
        return plan_edits(change.path, [edit.inverse() for edit in change.edits])
    raise SettingsError(
        f"{change.path} has been edited since permopt changed it, and undo would lose that. "
        f"Move the file away, or delete {backup.path} to reach earlier changes."
    )


@contextmanager
def _exclusive_run() -> Iterator[None]:
    # Slow to import, and a run that only reports never needs it.
    from filelock import FileLock, Timeout

    try:
        for folder in (state_folder(), backup_folder()):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            os.chmod(folder, 0o700)
        with FileLock(os.path.join(state_folder(), "lock"), LOCK_TIMEOUT_SECONDS, mode=0o600):
            _clear_up_after_crash()
            yield
    except Timeout as error:
        raise SettingsError(
            "Another permopt is changing settings. Try again when it has finished."
        ) from error
    except OSError as error:
        place = f" in {os.path.dirname(error.filename)}" if error.filename else ""
        raise SettingsError(
            f"Could not write{place} ({error.strerror}). "
            "Check the free space and your access rights, then try again."
        ) from error


def _clear_up_after_crash() -> None:
    remove_draft()
    for age, path in enumerate(backup_paths()):
        # A damaged backup must not stand in the way of new changes.
        with suppress(SettingsError):
            backup = load_backup(path)
            remove_staged((change.path for change in backup.changes), backup.token)
            if age == 0 and all(content_of(c.path) == c.before for c in backup.changes):
                discard(backup)
