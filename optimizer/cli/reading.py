"""Reading a history for a command: with a progress bar, and a word on what was skipped."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from optimizer.errors import HistoryError
from optimizer.history import History, read_history
from optimizer.report.terminal import count, period, progress_bar, short_path, warn

_UNREADABLE_SHOWN = 3
_LONG_SCAN_BYTES = 100_000_000


def load_history(
    paths: Sequence[str] = (),
    days: int = 0,
    max_sessions: int | None = None,
    project: str | None = None,
    as_project: str | None = None,
) -> History:
    """The calls of the last `days` days, or of all time if that is 0."""
    if project and as_project:
        raise HistoryError("--as-project makes one project of all, so leave out --project.")
    since = datetime.now(UTC) - timedelta(days=days) if days else None
    with progress_bar("Reading sessions", _LONG_SCAN_BYTES) as on_progress:
        history = read_history(
            paths,
            since=since,
            max_sessions=max_sessions,
            project=project,
            as_project=as_project,
            on_progress=on_progress,
        )
    for path, reason in history.unreadable[:_UNREADABLE_SHOWN]:
        warn(f"Skipped {short_path(path)}: {reason}. Mend that to include it.")
    if more := history.unreadable[_UNREADABLE_SHOWN:]:
        warn(f"Skipped {count(len(more), 'more unreadable file')}.")
    if history.skipped_lines:
        lines = count(history.skipped_lines, "damaged line")
        warn(f"Skipped {lines}, such as an open session leaves. All the rest was read.")
    return history


def why_empty(history: History, days: int, project: str | None) -> str:
    """Why there are no Bash calls to go by, and what to do about it."""
    if not history.files:
        places = ", ".join(map(short_path, history.searched))
        return (
            f"No session history in {places}. Use Claude Code for a while, or name the folder "
            "that holds its transcripts: permopt PATH"
        )
    if history.unreadable and history.newest is None:
        return "No calls were read. See above for the files that were skipped, and why."
    if history.calls:
        return "These sessions hold no Bash calls, so there is nothing to recommend."
    if project and history.projects:
        return f"No calls in {project}. Leave out --project, or widen the window with --days 0."
    if days and history.newest is not None:
        return (
            f"No calls in the last {count(days, 'day')}; the newest session is from "
            f"{period([history.newest])}. Use --days 0 to read them all."
        )
    return f"Found {count(history.files, 'file')} but no Bash calls. Are they Claude Code's?"
