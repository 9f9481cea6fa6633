"""Finding transcript files."""

import os
import stat
from collections.abc import Sequence

from optimizer.calls import TranscriptFile
from optimizer.errors import HistoryError
from optimizer.workspace.paths import claude_folder


def places_to_search(paths: Sequence[str]) -> tuple[str, ...]:
    """The files and folders that `paths` stand for; without any, the client's own history."""
    if not paths:
        return (os.path.join(claude_folder(), "projects"),)
    return tuple(_place(os.path.expanduser(path)) for path in paths)


def find_transcripts(places: Sequence[str]) -> tuple[list[TranscriptFile], list[tuple[str, str]]]:
    """Every transcript at any depth, once and in a fixed order, and the paths that gave errors."""
    files, unreadable = [], []
    seen = set()
    waiting = list(reversed(places))
    while waiting:
        path = waiting.pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino or path)
            if identity in seen:
                continue
            seen.add(identity)
            if stat.S_ISDIR(status.st_mode):
                waiting += sorted(_entries(path), reverse=True)
            elif stat.S_ISREG(status.st_mode) or path in places:
                files.append(TranscriptFile(path, status.st_size, status.st_mtime))
        except OSError as error:
            if os.path.islink(path) or not isinstance(error, FileNotFoundError):
                unreadable.append((path, error.strerror or str(error)))
    return files, unreadable


def _place(path: str) -> str:
    if not os.path.exists(path):
        raise HistoryError(
            f"{path} does not exist. Give a .jsonl transcript or a folder of them, "
            "or no path to read your own history."
        )
    path = os.path.abspath(path)
    return os.path.join(path, "projects") if _is_config_folder(path) else path


def _is_config_folder(path: str) -> bool:
    """A config folder keeps its transcripts in `projects`; its `history.jsonl` is not one."""
    try:
        names = set(os.listdir(path)) - {"history.jsonl"}
    except OSError:
        return False
    has_projects = os.path.isdir(os.path.join(path, "projects"))
    return has_projects and not any(name.endswith(".jsonl") for name in names)


def _entries(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.name.endswith(".jsonl") or entry.is_dir()]
