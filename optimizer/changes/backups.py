"""Make changes and undo them, one permopt run at a time.

Each commit first writes a backup: one private JSON file with the old and new bytes of each file.
"""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from optimizer.agents.claude.hook_entry import KEYS as HOOK_KEYS
from optimizer.agents.claude.hook_entry import only_own, own_groups
from optimizer.agents.claude.settings import parse_settings
from optimizer.changes.edits import Edit
from optimizer.changes.files import (
    PartlyWrittenError,
    missing_folders,
    mode_of,
    remove_staged,
    replace_all,
    resolved,
    sync_folder,
    write_new,
)
from optimizer.changes.plan import Change, plan_edits, plan_hook, settled_content, without_line
from optimizer.errors import SettingsError
from optimizer.workspace.paths import state_folder

FORMAT_VERSION = 1
BACKUPS_KEPT = 100
UNUSED_ENDING = ".unused"
LOCK_TIMEOUT_SECONDS = 10.0
_NAME = re.compile(r"(\d+)-\w+\.json")


class Backup(NamedTuple):
    """The changes of one commit. After a crash, only some of them may have been made."""

    path: str
    description: str
    time: datetime
    changes: tuple[Change, ...]
    new_folders: tuple[str, ...]

    @property
    def token(self) -> str:
        """Names this commit's temporary files, so that a later run can find them."""
        return os.path.basename(self.path).removesuffix(".json")


def backup_folder() -> str:
    """Where the backups are."""
    return os.path.join(state_folder(), "backups")


def backup_paths() -> list[str]:
    """Every backup, newest first. They are numbered, as the clock may go back."""
    names = filter(_NAME.fullmatch, os.listdir(backup_folder()))
    return [os.path.join(backup_folder(), n) for n in sorted(names, key=_number, reverse=True)]


def readable_backups() -> list[Backup]:
    """The backups that can be read, newest first."""
    backups = []
    for path in backup_paths() if os.path.isdir(backup_folder()) else ():
        with suppress(SettingsError):
            backups.append(load_backup(path))
    return backups


def leaving_no_empty_file(change: Change) -> Change:
    """`change`, or a deletion if it leaves `{}` in a file that only permopt ever wrote."""
    if not change or parse_settings(change.after or b"", change.path).data:
        return change
    path, content = os.path.realpath(change.path), change.before
    # Going back in time, each change must have left what the next one found.
    for earlier in (each for b in readable_backups() for each in b.changes if each.path == path):
        if earlier.after != content:
            break
        if earlier.before is None:
            return change._replace(after=None)
        content = earlier.before
    return change


def save_backup(changes: Sequence[Change], description: str) -> Backup:
    """Record changes that are about to be made."""
    number = max(map(_number, backup_paths()), default=0) + 1
    folders = {folder for change in changes for folder in missing_folders(change.path)}
    backup = Backup(
        os.path.join(backup_folder(), f"{number:06}-{os.urandom(4).hex()}.json"),
        description,
        datetime.now(UTC),
        tuple(change._replace(mode=mode_of(change.path)) for change in changes),
        tuple(sorted(folders, reverse=True)),
    )
    record = {
        "version": FORMAT_VERSION,
        "description": description,
        "time": backup.time.isoformat(),
        "files": [_to_record(change) for change in backup.changes],
        "new_folders": backup.new_folders,
    }
    try:
        write_new(str(_draft()), json.dumps(record, indent=2).encode(), 0o600)
        _draft().replace(backup.path)
    finally:
        _draft().unlink(missing_ok=True)
    sync_folder(backup_folder())
    return backup


def load_backup(path: str) -> Backup:
    """Read a backup. Raises SettingsError if it is damaged or of another format."""
    try:
        record = json.loads(Path(path).read_bytes())
        if record["version"] != FORMAT_VERSION:
            raise SettingsError(f"{path} was written by another version of permopt. Use that one.")
        time = datetime.fromisoformat(record["time"])
        changes = tuple(map(_from_record, record["files"]))
        return Backup(path, record["description"], time, changes, tuple(record["new_folders"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SettingsError(
            f"The backup {path} cannot be read. Delete it to reach earlier changes."
        ) from error


def discard(backup: Backup) -> None:
    """Forget a commit that is not in effect, and remove its folders if they are empty."""
    for folder in backup.new_folders:
        with suppress(OSError):
            os.rmdir(folder)
    Path(backup.path).unlink(missing_ok=True)


def _draft() -> Path:
    """Where a backup is written until it is whole."""
    return Path(backup_folder(), "draft.tmp")


def _number(path: str) -> int:
    return int(os.path.basename(path).partition("-")[0])


def _to_record(change: Change) -> dict[str, Any]:
    sides = (change.before, change.after)
    before, after = (None if side is None else b64encode(side).decode() for side in sides)
    edits = [edit._asdict() for edit in change.edits]
    return {**change._asdict(), "before": before, "after": after, "edits": edits}


def _from_record(record: dict[str, Any]) -> Change:
    sides = (record["before"], record["after"])
    before, after = (None if side is None else b64decode(side) for side in sides)
    edits = tuple(Edit(tuple(e["keys"]), e["item"], e["adds"]) for e in record["edits"])
    return Change(record["path"], before, after, edits, record["mode"], record.get("line", ""))


class Undo(NamedTuple):
    """The changes that take back one commit, and what and when that commit was."""

    description: str
    time: datetime
    changes: tuple[Change, ...]
    """Empty if the files no longer hold anything of that commit."""
    backup: Backup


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
    """How to take back the last commit, keeping edits made since. None if there is no commit.

    Raises SettingsError if one of its files is gone, or cannot be changed back without loss.
    """
    if not os.path.isdir(backup_folder()):
        return None
    with _exclusive_run():
        if not (paths := backup_paths()):
            return None
        backup = load_backup(paths[0])
        changes = tuple(filter(None, (_inverse(change, backup) for change in backup.changes)))
        return Undo(backup.description, backup.time, changes, backup)


def commit_undo(undo: Undo) -> None:
    """Take a commit back, so that the next undo reaches the one before. Raises like `commit`."""
    with _exclusive_run():
        if backup_paths()[:1] != [undo.backup.path]:
            raise SettingsError("Another permopt has changed settings since. Run undo again.")
        replace_all(resolved(undo.changes), undo.backup.token)
        if len(undo.changes) < len(undo.backup.changes):
            # A file may only look changed back, as after `git stash`, so its old bytes are kept.
            os.replace(undo.backup.path, undo.backup.path + UNUSED_ENDING)
        discard(undo.backup)


def _inverse(change: Change, backup: Backup) -> Change | None:
    now = settled_content(change.path)
    way_out = f"or move {backup.path} away to reach earlier changes."
    if now is None and (gone := _missing_since(change, backup)):
        raise SettingsError(
            f"The last change ({backup.description}) cannot be undone, as {gone} is gone. "
            f"If it was renamed or moved, put it back, {way_out}"
        )
    if now == change.after:
        return Change(change.path, now, change.before, mode=change.mode)
    if now is None or now == change.before:
        return None
    if change.line:
        return Change(change.path, now, without_line(now, change.line))
    if any(edit.keys == HOOK_KEYS for edit in change.edits):
        # The user may have edited the entry, so it is found by what it starts and not by its text.
        earlier = parse_settings(change.before or b"", change.path)
        return plan_hook(change.path, [only_own(group) for group, _ in own_groups(earlier)])
    if change.edits:
        return plan_edits(change.path, [edit.inverse() for edit in change.edits])
    raise SettingsError(
        f"{change.path} has been edited since permopt changed it, and undo would lose that. "
        f"Move the file away, {way_out}"
    )


def _missing_since(change: Change, backup: Backup) -> str | None:
    """For a missing file, what should still exist: its outermost lost folder, or the file."""
    folders = [f for f in missing_folders(change.path) if f not in backup.new_folders]
    if folders:
        return folders[-1]
    return None if None in (change.before, change.after) else change.path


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
    _draft().unlink(missing_ok=True)
    for backup in readable_backups():
        remove_staged((change.path for change in backup.changes), backup.token)
