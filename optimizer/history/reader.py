"""Joining transcripts into one history."""

import math
import os
import posixpath
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import attrgetter, itemgetter

from optimizer.agents.claude.known import MODELLED_VERSION
from optimizer.agents.claude.transcript import Start, Transcript, read_transcript
from optimizer.calls import Call, History, Outcome, TranscriptFile
from optimizer.errors import HistoryError
from optimizer.history.files import find_transcripts, places_to_search
from optimizer.history.projects import ProjectFinder, start_folder
from optimizer.parallel import in_parallel
from optimizer.rules import READING_TOOLS, Mode
from optimizer.workspace.paths import home_folder, is_within, native, portable, resolve
from optimizer.workspace.project import home_around, is_home_or_above, workspace_of

_NO_RESULT = (Outcome.UNKNOWN, None)


def read_history(
    paths: Sequence[str] = (),
    *,
    since: datetime | None = None,
    max_sessions: int | None = None,
    project: str | None = None,
    as_project: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> History:
    """The calls in the given files and folders, or else in the client's own history.

    `max_sessions` keeps the latest sessions. `project` is any folder of a project, or its name.
    `as_project` is a folder of the checkout that all sessions belong to, wherever they ran.
    `on_progress` gets the bytes read and the bytes to read. A mistyped path is a HistoryError.
    """
    places = places_to_search(paths)
    files, unreadable = find_transcripts(places)
    earliest = since.timestamp() if since else -math.inf
    recent = [file for file in files if file.modified >= earliest]
    transcripts = scan(recent, on_progress)
    unreadable += [(f.path, t.error) for f, t in zip(recent, transcripts, strict=True) if t.error]

    starts = _starts(transcripts)
    touches = (touch for transcript in transcripts for touch in transcript.touches)
    projects = ProjectFinder(starts, touches, _team_root(as_project) if as_project else None)
    people = _people(recent, transcripts, places) if as_project else {}
    every_call = _calls(transcripts, starts, projects, people)
    times = [file.modified for file in files if file.modified < earliest]
    times += [call.time for call in every_call[-1:]]

    calls = [call for call in every_call if call.time >= earliest]
    in_window = tuple(sorted({call.project for call in calls}))
    if project is not None:
        roots = _roots_meant(project, projects, {call.project for call in every_call})
        calls = [call for call in calls if call.project in roots]
    if max_sessions is not None:
        latest = set(list(dict.fromkeys(call.session for call in reversed(calls)))[:max_sessions])
        calls = [call for call in calls if call.session in latest]
    return History(
        calls=tuple(calls),
        files=len(files),
        skipped_lines=sum(transcript.skipped_lines for transcript in transcripts),
        unreadable=tuple(unreadable),
        newest=max(times, default=None),
        projects=in_window,
        searched=places,
        newer_client=_newer_client({each for found in transcripts for each in found.versions}),
    )


def _newer_client(versions: set[str]) -> str:
    """The newest of `versions`, if it is newer than the modelled one: 2.1.400 is, 2.1.99 is not."""
    found = (re.match(r"\d{1,6}(?:\.\d{1,6}){2}", each, re.ASCII) for each in versions)
    numbers = [MODELLED_VERSION, *(match[0] for match in found if match)]
    newest = max(numbers, key=lambda version: [*map(int, version.split("."))])
    return "" if newest == MODELLED_VERSION else newest


def _team_root(folder: str) -> str:
    root = workspace_of(os.path.realpath(os.path.expanduser(folder))).root
    if not os.path.isdir(os.path.expanduser(folder)) or is_home_or_above(root):
        raise HistoryError(
            f"{folder} is not a project's folder. Give --as-project your checkout of the "
            "repository that these sessions worked on."
        )
    return root


def _people(
    files: Sequence[TranscriptFile], transcripts: list[Transcript], places: Sequence[str]
) -> dict[str, str]:
    """Who ran each session. Each folder given is one person's, or one for each home in it."""
    users: dict[str, dict[str, str]] = defaultdict(dict)
    for file, transcript in zip(files, transcripts, strict=True):
        place = next(each for each in places if is_within(portable(file.path), portable(each)))
        # A shell's `*` turns one person's folder into its files, or into the client's subfolders.
        is_piece = place == file.path or os.path.basename(place).startswith("-")
        for session, start in transcript.starts.items():
            home = home_around(start.folder)
            user = posixpath.basename(home) if is_within(start.folder, home) else ""
            users[os.path.dirname(place) if is_piece else place][session] = user
    people: dict[str, str] = {}
    for place, by_session in users.items():
        counts = Counter(filter(None, by_session.values()))
        usual = max(counts, key=counts.__getitem__, default="")
        people |= {session: f"{place}:{user or usual}" for session, user in by_session.items()}
    return people


def _starts(transcripts: list[Transcript]) -> dict[str, Start]:
    starts: dict[str, Start] = {}
    for transcript in transcripts:
        for session, start in transcript.starts.items():
            starts[session] = min(start, starts.get(session, start))
    return starts


def _mode_changes(transcripts: list[Transcript]) -> dict[str, list[tuple[float, str]]]:
    changes: dict[str, list[tuple[float, str]]] = {}
    for transcript in transcripts:
        for session, modes in transcript.modes.items():
            changes.setdefault(session, []).extend(modes)
    return {session: sorted(modes, key=itemgetter(0)) for session, modes in changes.items()}


def _mode_at(time: float, changes: list[tuple[float, str]]) -> str:
    index = bisect_right(changes, time, key=itemgetter(0))
    return changes[index - 1][1] if index else Mode.DEFAULT


def _calls(
    transcripts: list[Transcript],
    starts: dict[str, Start],
    projects: ProjectFinder,
    people: dict[str, str],
) -> list[Call]:
    """Each call once, in time order. Of its copies, the one that knows the most counts."""
    folders = {session: start_folder(start) for session, start in starts.items()}
    changes = _mode_changes(transcripts)
    calls: dict[str, Call] = {}
    for transcript in transcripts:
        for call_id, tool, command, session, time, cwd, named_mode in transcript.uses.values():
            start = folders.get(session, "/")
            if tool in READING_TOOLS and is_within(command, start):
                continue
            cwd = cwd or start
            mode = Mode(named_mode or _mode_at(time, changes.get(session, [])))
            outcome, prompted = transcript.results.get(call_id, _NO_RESULT)
            root, gone = projects.of_call(cwd, start)
            call = Call(
                call_id, tool, command, session, time, cwd, root, start, mode, outcome, prompted,
                gone, people.get(session, ""),
            )  # fmt: skip
            if call_id not in calls or _knowledge(call) > _knowledge(calls[call_id]):
                calls[call_id] = call
    return sorted(calls.values(), key=attrgetter("time"))


def _knowledge(call: Call) -> tuple[bool, ...]:
    has_end = call.outcome not in (Outcome.UNKNOWN, Outcome.INTERRUPTED)
    return call.outcome.refused, has_end, call.prompted is not None, call.outcome != Outcome.UNKNOWN


def _roots_meant(project: str, projects: ProjectFinder, recorded: set[str]) -> set[str]:
    folder = resolve(project, portable(os.getcwd()), home_folder())
    if named := {root for root in recorded if posixpath.basename(root) == project}:
        return named
    root = projects.of_folder(folder)
    is_real = os.path.isdir(native(folder))
    if not is_real and (root not in recorded or os.path.isdir(native(root))):
        raise HistoryError(
            f"{project} is neither a folder nor a project of the sessions read. "
            "Give the project's folder, or a wider time window."
        )
    # The client records folders with their symlinks resolved.
    return {root, projects.of_folder(portable(os.path.realpath(native(folder))))}


BYTES_PER_PROCESS = 24 * 2**20
"""Less than this is read sooner than a process starts."""
_BYTES_PER_SHARE = 4 * 2**20


def scan(
    files: Sequence[TranscriptFile], on_progress: Callable[[int, int], None] | None
) -> list[Transcript]:
    """The transcripts, in the order of `files`."""
    total = sum(file.size for file in files)
    transcripts, done = [], 0
    share = 1 + len(files) * _BYTES_PER_SHARE // (total + _BYTES_PER_SHARE)
    with in_parallel(_read_all, files, share, total // BYTES_PER_PROCESS) as results:
        for file, transcript in zip(files, results, strict=True):
            transcripts.append(transcript)
            done += file.size
            if on_progress:
                on_progress(done, total)
    return transcripts


def _read_all(files: Sequence[TranscriptFile]) -> list[Transcript]:
    return list(map(read_transcript, files))
