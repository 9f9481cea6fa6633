"""One transcript of Claude Code to its calls."""

import codecs
import io
import os
import re
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from optimizer.agents.claude.records import Record, records_in, table, text, text_of_result, time_of
from optimizer.calls import Outcome, TranscriptFile
from optimizer.rules import READING_TOOLS
from optimizer.workspace.paths import is_within_any, portable, resolve
from optimizer.workspace.project import home_around

# A field must also be listed in records.py, or it is not decoded.
_INPUT_FIELDS = {
    **dict.fromkeys(("Bash", "PowerShell", "Monitor"), "command"),
    "WebFetch": "url",
    "WebSearch": "query",
    "Skill": "skill",
}
_FILE_TOOLS = ("Read", "Edit", "Write")
_FILES_NOTED = 12
"""So many uses of files are enough to tell which repository a session worked on."""
# PowerShell's `>` writes UTF-16 with a mark in front. Other programs leave the mark out.
_UTF16_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b'{\0"\0', b'\0{\0"')
_INDENTED_STARTS = (b"[\n", b"[\r\n", b"{\n", b"{\r\n")
_BUFFER_SIZE = 2**18


class Use(NamedTuple):
    """A call as one file tells it. Its folder and mode are empty if the file does not."""

    id: str
    tool: str
    command: str
    session: str
    time: float
    cwd: str
    mode: str


class Start(NamedTuple):
    """The first folder that a file records for a session."""

    in_subagent: bool
    time: float
    folder: str
    outside_git: bool
    store: str
    """The name of the folder that holds the transcript."""
    branch: str


class Touch(NamedTuple):
    """A file that a session read or changed."""

    session: str
    path: str
    may_be_new: bool


class Transcript:
    """What one file holds."""

    def __init__(self) -> None:
        self.uses: dict[str, Use] = {}
        self.results: dict[str, tuple[Outcome, bool | None]] = {}
        self.starts: dict[str, Start] = {}
        self.modes: dict[str, list[tuple[float, str]]] = {}
        """When each session changed its permission mode."""
        self.touches: list[Touch] = []
        """The first few."""
        self.versions: set[str] = set()
        self.skipped_lines = 0
        self.error = ""


def read_transcript(source: TranscriptFile) -> Transcript:
    """Stream a file. An error in reading it is reported in the result."""
    reader = _Reader(source)
    try:
        with io.BufferedReader(io.FileIO(source.path), _BUFFER_SIZE) as file:
            if file.peek().startswith(_UTF16_STARTS):
                raise OSError("it is in UTF-16, and transcripts must be in UTF-8")
            if file.peek().startswith(_INDENTED_STARTS):
                raise OSError("it is indented JSON, and transcripts have one record on each line")
            for record in records_in(file):
                if record is None or not reader.read(record):
                    reader.found.skipped_lines += 1
    except OSError as error:
        reader.found.error = error.strerror or str(error)
    return reader.found


class _Reader:
    def __init__(self, source: TranscriptFile) -> None:
        self.found = Transcript()
        self._path = source.path
        self._store = os.path.basename(os.path.dirname(source.path))
        self._session = os.path.basename(source.path).removesuffix(".jsonl")
        self._time = source.modified
        self._modes: dict[str, str] = {}
        self._undated_modes: dict[str, str] = {}
        self._awaited: set[str] = set()
        self._inside = "\0"
        """How a path in the start folder begins. Unless there is just one session, none does."""

    def read(self, record: Record) -> bool:
        """False if the record holds a call that makes no sense."""
        if "permissionMode" in record or self._undated_modes or not self.found.starts:
            self._note_context(record)
        is_progress = record.get("type") == "progress"
        turn = table(table(record, "data"), "message") if is_progress else record
        blocks = table(turn, "message").get("content")
        is_whole = True
        for block in blocks if isinstance(blocks, list) else ():
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                is_whole &= self._note_use(block, record)
            elif kind == "tool_result" and (call_id := text(block, "tool_use_id")) in self._awaited:
                self._awaited.remove(call_id)
                self.found.results[call_id] = outcome_of(block, turn)
        return is_whole

    def _note_context(self, record: Record) -> None:
        session = self._session = intern(text(record, "sessionId") or self._session)
        in_subagent = record.get("isSidechain") is True
        mode = text(record, "permissionMode")
        if mode and mode != self._modes.get(session):
            self._modes[session] = intern(mode)
            if not in_subagent:
                self._undated_modes[session] = mode
        if (time := time_of(record)) is not None:
            self._time = time
            # A `permission-mode` record has no time, so it takes that of the next record.
            while self._undated_modes:
                changed, mode = self._undated_modes.popitem()
                self.found.modes.setdefault(changed, []).append((time, mode))
        if session not in self.found.starts and (folder := _folder(text(record, "cwd"))):
            outside_git = record.get("gitBranch") in ("", "HEAD")
            branch = "" if outside_git else text(record, "gitBranch")
            start = Start(in_subagent, self._time, folder, outside_git, self._store, branch)
            self.found.starts[session] = start
            is_alone = len(self.found.starts) == 1
            self._inside = f"{folder}/" if is_alone else "\0"

    def _note_use(self, block: Record, record: Record) -> bool:
        tool, given = text(block, "name"), table(block, "input")
        if not (tool in _INPUT_FIELDS or tool.startswith("mcp__") or self._may_matter(tool, given)):
            return True
        self._note_context(record)
        if tool in _INPUT_FIELDS:
            command = text(given, _INPUT_FIELDS[tool])
            if not command.strip():
                return tool not in ("Bash", "PowerShell", "WebFetch")  # The rest have other forms.
        elif tool.startswith("mcp__"):
            command = ""
        elif not (command := self._note_path(tool, given, record)):
            return True
        uses, session = self.found.uses, self._session
        call_id = text(block, "id") or f"{self._path!a}:{len(uses)}"
        if call_id not in uses:
            cwd, mode = _folder(text(record, "cwd")), self._modes.get(session, "")
            uses[call_id] = Use(call_id, intern(tool), command, session, self._time, cwd, mode)
            self._awaited.add(call_id)
            self.found.versions.add(text(record, "version"))
        return True

    def _may_matter(self, tool: str, given: Record) -> bool:
        """Whether it is a file to note, or may read outside the project. Most calls are neither."""
        if self._notes_files_of(tool):
            return True
        path = _path_in(tool, given) if tool in READING_TOOLS else ""
        return bool(path) and (".." in path or not path.startswith(self._inside))

    def _notes_files_of(self, tool: str) -> bool:
        return tool in _FILE_TOOLS and len(self.found.touches) < _FILES_NOTED

    def _note_path(self, tool: str, given: Record, record: Record) -> str:
        """The path that a call reads, if that lies outside its session's start folder."""
        start, path = self.found.starts.get(self._session), _path_in(tool, given)
        if not (start and path):
            return ""
        cwd = _folder(text(record, "cwd")) or start.folder
        path = _folder(resolve(path, cwd, home_around(cwd) if path[0] == "~" else ""))
        if self._notes_files_of(tool):
            self.found.touches.append(Touch(self._session, path, tool == "Write"))
        # The client keeps a session in its working directories, so `cwd` is in one of them too.
        return (
            path if tool in READING_TOOLS and not is_within_any(path, (start.folder, cwd)) else ""
        )


def _path_in(tool: str, given: Record) -> str:
    """Glob's pattern `/etc/ssl/*.cnf` names the folder `/etc/ssl`."""
    if tool == "Glob" and (pattern := text(given, "pattern")).startswith(("/", "~/")):
        return re.split(r"/[^/]*[*?[{]", pattern, maxsplit=1)[0] or "/"
    if tool in _FILE_TOOLS:
        return text(given, "file_path")
    return text(given, "path") if tool in READING_TOOLS else ""


@lru_cache(maxsize=1024)
def _folder(cwd: str) -> str:
    """Empty unless `cwd` is an absolute path that a system could have."""
    folder = portable(cwd.replace("\\", "/") if cwd.startswith("\\\\") else cwd)
    return folder if folder.startswith("/") and len(folder) <= 4096 and "\0" not in folder else ""


_OPENINGS = {
    Outcome.FAILED: r"Exit code \d",
    Outcome.REJECTED: r"The user doesn.t want to |Permission for this tool use was denied"
    r"|User (?:rejected|denied) ",
    Outcome.OUTAGE: r".{0,200}auto mode cannot determine the safety"
    r"|Auto mode (?:could not evaluate|classifier transcript exceeded)"
    r"|.{0,80}(?i:auto mode (?:model|classifier) is (?:temporarily )?unavailable)",
    Outcome.BLOCKED: r"Permission for this action (?:was|has been) denied",
    Outcome.DENIED: r"Permission to use (?s:.*)has been (?:auto-)?denied|Hook PreToolUse:"
    r"|PreToolUse:\S+ hook|\S+ operation blocked by hook",
    Outcome.UNANSWERED: r"Claude requested permissions to |This command requires approval"
    r"|This \w+ command contains multiple operations",
    Outcome.INTERRUPTED: r"<tool_use_error>|\[Request interrupted by user",
}
_OPENING = re.compile("|".join(f"(?P<{name}>{start})" for name, start in _OPENINGS.items()))
_DENIAL_KINDS = {
    "user-rejected": Outcome.REJECTED,
    "permission-rule": Outcome.DENIED,
    "automode-blocked": Outcome.BLOCKED,
    "automode-unavailable": Outcome.OUTAGE,
    "interrupted": Outcome.INTERRUPTED,
}


def outcome_of(result: Record, record: Record) -> tuple[Outcome, bool | None]:
    """The outcome of the `result` block in `record`, and whether the call raised a prompt."""
    decision = table(record, "permissionDecision")
    outcome = _failure(result, record, decision) if result.get("is_error") else Outcome.RAN
    if outcome in (Outcome.REJECTED, Outcome.UNANSWERED):
        return outcome, True
    if not decision:
        return outcome, None
    # Under a stdio host a saved rule also reads `user_permanent`, but comes with a reason type.
    source = text(decision, "source")
    by_saved_rule = source == "user_permanent" and "reasonType" in decision
    return outcome, source.startswith("user_") and not by_saved_rule


def _failure(result: Record, record: Record, decision: Record) -> Outcome:
    """The recorded decision outranks the denial kind, which can mislead, and the wording."""
    opening = _OPENING.match(text_of_result(result))
    said = Outcome(opening.lastgroup) if opening and opening.lastgroup else None
    kind = _DENIAL_KINDS.get(text(record, "toolDenialKind"))
    if decision.get("decision") == "accept":
        stopped = not {said, kind}.isdisjoint((Outcome.INTERRUPTED, Outcome.REJECTED))
        return Outcome.INTERRUPTED if stopped else Outcome.FAILED
    if decision.get("source") == "user_reject" or record.get("toolDenialByPerson"):
        return Outcome.REJECTED
    if said in (Outcome.OUTAGE, Outcome.UNANSWERED):
        return said
    if kind is Outcome.REJECTED and decision.get("source") == "config":
        return Outcome.UNANSWERED
    was_stopped = decision.get("decision") == "reject" or text(record, "toolDenialKind")
    return kind or said or (Outcome.DENIED if was_stopped else Outcome.FAILED)
