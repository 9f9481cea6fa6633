"""The record of each commit: one private JSON file, complete before any settings are touched."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from optimizer.changes.edits import Edit
from optimizer.changes.files import missing_folders, mode_of, sync_folder, write_new
from optimizer.changes.plan import Change
from optimizer.errors import SettingsError
from optimizer.workspace.folders import state_folder

FORMAT_VERSION = 1
BACKUPS_KEPT = 100
_NAME = re.compile(r"(\d+)-\w+\.json")


class Backup(NamedTuple):
    """What one commit set out to do. A crash may have cut it short."""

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
    return sorted(
        (os.path.join(backup_folder(), name) for name in names), key=_number, reverse=True
    )


def readable_backups() -> list[Backup]:
    """The backups that can be read, newest first."""
    backups = []
    for path in backup_paths() if os.path.isdir(backup_folder()) else ():
        with suppress(SettingsError):
            backups.append(load_backup(path))
    return backups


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
        write_new(_draft_path(), json.dumps(record, indent=2).encode(), 0o600)
        os.replace(_draft_path(), backup.path)
    finally:
        remove_draft()
    sync_folder(backup_folder())
    return backup


def load_backup(path: str) -> Backup:
    """Read a backup. Raises SettingsError if it is damaged or of another format."""
    try:
        with open(path, "rb") as file:
            record = json.load(file)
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
    with suppress(FileNotFoundError):
        os.unlink(backup.path)


def remove_draft() -> None:
    """Remove a backup that was never finished."""
    with suppress(FileNotFoundError):
        os.unlink(_draft_path())


def _draft_path() -> str:
    return os.path.join(backup_folder(), "draft.tmp")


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
