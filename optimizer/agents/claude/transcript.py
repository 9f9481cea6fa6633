"""One transcript of Claude Code to its calls. Only the few lines that can matter are decoded."""

import os
import re
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from optimizer.agents.claude.records import Record, decode, lines_of, table, text, time_of
from optimizer.calls import Outcome, TranscriptFile
from optimizer.workspace.paths import portable

_INPUT_FIELDS = {"Bash": "command", "PowerShell": "command", "WebFetch": "url"}
_TOOL_NAME = re.compile(rb'"name"\s*:\s*"(?:Bash"|PowerShell"|WebFetch"|mcp__)')
_RESULT_ID = re.compile(rb'"tool_use_id"\s*:\s*"([^"]*)"')
_LINE_ENDINGS = (b"}\n", b"}\r\n")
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


class Transcript:
    """What one file holds."""

    def __init__(self) -> None:
        self.uses: dict[str, Use] = {}
        self.results: dict[str, tuple[Outcome, bool | None]] = {}
        self.starts: dict[str, Start] = {}
        self.modes: dict[str, list[tuple[float, str]]] = {}
        """When each session changed its permission mode."""
        self.skipped_lines = 0
        self.error = ""


def read_transcript(source: TranscriptFile) -> Transcript:
    """Stream a file. An error in reading it is reported in the result."""
    reader = _Reader(source)
    try:
        with open(source.path, "rb", buffering=_BUFFER_SIZE) as file:
            for line in lines_of(file):
                if line is None:
                    reader.found.skipped_lines += 1
                elif reader.needs(line):
                    reader.read(line)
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
        self._awaited: set[bytes] = set()

    def needs(self, line: bytes) -> bool:
        """Whether a line may be torn or hold a call, an awaited result, a start or a mode."""
        if self._undated_modes or not line.endswith(_LINE_ENDINGS) or not line.startswith(b"{"):
            return True
        if self._awaited and not self._awaited.isdisjoint(_RESULT_ID.findall(line)):
            return True
        # Nearly every byte passes these searches, which are fastest with a rare last letter.
        if b'"tool_u' in line and _TOOL_NAME.search(line):
            return True
        return b"permissionM" in line or (not self.found.starts and b'"cwd"' in line)

    def read(self, line: bytes) -> None:
        records, is_whole = decode(line)
        for record in records:
            self._note_context(record)
            is_whole &= self._note_blocks(record)
        if not is_whole:
            self.found.skipped_lines += 1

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
            start = Start(in_subagent, self._time, folder, outside_git, self._store)
            self.found.starts[session] = start

    def _note_blocks(self, record: Record) -> bool:
        """False if the record holds a call that makes no sense."""
        is_progress = record.get("type") == "progress"
        inner = table(table(record, "data"), "message") if is_progress else record
        blocks = table(inner, "message").get("content")
        is_whole = True
        for block in blocks if isinstance(blocks, list) else ():
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                is_whole &= self._note_use(block, record)
            elif kind == "tool_result":
                self._note_result(block, inner)
        return is_whole

    def _note_use(self, block: Record, record: Record) -> bool:
        tool = text(block, "name")
        if tool in _INPUT_FIELDS:
            command = text(table(block, "input"), _INPUT_FIELDS[tool])
            if not command.strip():
                return False
        elif tool.startswith("mcp__"):
            command = ""
        else:
            return True
        uses, session = self.found.uses, self._session
        call_id = text(block, "id") or f"{self._path!a}:{len(uses)}"
        if call_id not in uses:
            cwd, mode = _folder(text(record, "cwd")), self._modes.get(session, "")
            uses[call_id] = Use(call_id, intern(tool), command, session, self._time, cwd, mode)
            self._awaited.add(call_id.encode())
        return True

    def _note_result(self, block: Record, record: Record) -> None:
        call_id = text(block, "tool_use_id")
        if call_id.encode() in self._awaited:
            self._awaited.remove(call_id.encode())
            self.found.results[self.found.uses[call_id].id] = outcome_of(block, record)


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
    opening = _OPENING.match(_message(result))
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


def _message(result: Record) -> str:
    content = result.get("content")
    if isinstance(content, list):
        return "".join(text(block, "text") for block in content if isinstance(block, dict))
    return text(result, "content")
