"""What a history holds."""

from enum import StrEnum
from typing import NamedTuple

from optimizer.rules import Mode


class Outcome(StrEnum):
    """What became of a call."""

    RAN = "ran"
    FAILED = "failed"
    """It was permitted, ran and failed."""
    REJECTED = "rejected"
    """A person said no."""
    DENIED = "denied"
    """A deny rule, a hook or dontAsk mode said no."""
    BLOCKED = "blocked"
    """Auto mode said no."""
    UNANSWERED = "unanswered"
    """It raised a prompt with nobody to answer."""
    OUTAGE = "outage"
    """Auto mode could not reach a verdict."""
    INTERRUPTED = "interrupted"
    UNKNOWN = "unknown"
    """The transcript holds no result."""

    @property
    def refused(self) -> bool:
        """Whether somebody or something decided against the call."""
        return self in _REFUSALS


_REFUSALS = frozenset((Outcome.REJECTED, Outcome.DENIED, Outcome.BLOCKED))


class Call(NamedTuple):
    """One use of a tool that can raise a prompt. Folders are portable paths."""

    id: str
    tool: str
    """Such as `Bash`, `Read`, `WebFetch` or `mcp__server__tool`."""
    command: str
    """Or the URL, query, skill or resolved path that the call is about. Empty for an MCP tool."""
    session: str
    time: float
    """Seconds since the epoch."""
    cwd: str
    """`/` if the transcript records no folder at all."""
    project: str
    start: str
    """The folder in which the session started: the client's working directory."""
    mode: Mode
    outcome: Outcome
    prompted: bool | None
    """Whether it raised a prompt; None where the transcript does not say."""
    gone: tuple[str, ...] = ()
    """The checkouts that its session worked in and that `project` stands in for, deepest first:
    worktrees that were deleted, or a teammate's clone."""
    person: str = ""
    """Whose call it is, in a team's history."""


class TranscriptFile(NamedTuple):
    """A file to read."""

    path: str
    size: int
    modified: float


class History(NamedTuple):
    """The calls asked for, and enough about the rest to explain an empty result."""

    calls: tuple[Call, ...]
    """In time order."""
    files: int = 0
    """Transcripts found, with those too old to read. Zero means that there is no history."""
    skipped_lines: int = 0
    unreadable: tuple[tuple[str, str], ...] = ()
    """Paths, each with the reason."""
    newest: float | None = None
    """The latest time seen: of any call, asked for or not, or of a file too old to read."""
    projects: tuple[str, ...] = ()
    """Every project with a call in the time window, asked for or not."""
    searched: tuple[str, ...] = ()
    """The files and folders that were searched."""
    newer_client: str = ""
    """The newest version that wrote these sessions, if it is newer than the one modelled."""
