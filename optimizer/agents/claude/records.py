"""Lines of a transcript to JSON records, whose fields may be of any type."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, BinaryIO, TypedDict

import msgspec

Record = dict[str, Any]

LONGEST_LINE = 16 * 2**20
"""Bytes; six times the longest line seen in real use. A longer line is skipped and counted."""

_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type|sessionId|cwd|uuid|timestamp|message)"\s*:')
_MOST_TRIES = 1000


# The fields that permopt reads. The decoder steps over all others, which are most of the bytes.


class _Input(TypedDict, total=False):
    command: Any
    url: Any
    query: Any
    skill: Any
    file_path: Any
    path: Any
    pattern: Any


class _Block(TypedDict, total=False):
    type: Any
    id: Any
    name: Any
    input: _Input
    tool_use_id: Any
    is_error: Any
    content: msgspec.Raw


class _Message(TypedDict, total=False):
    content: list[_Block] | str


class _Turn(TypedDict, total=False):
    message: _Message | str
    permissionDecision: Any
    toolDenialKind: Any
    toolDenialByPerson: Any


class _Progress(TypedDict, total=False):
    message: _Turn | str


class _Line(_Turn, total=False):
    type: Any
    data: _Progress
    sessionId: Any
    timestamp: Any
    cwd: Any
    gitBranch: Any
    version: Any
    isSidechain: Any
    permissionMode: Any


_decode_line: Callable[[bytes], Any] = msgspec.json.Decoder(_Line).decode


def records_in(file: BinaryIO) -> Iterator[Record | None]:
    """Each record, and None for each line that is too long or partly damaged."""
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = file.readline(2**20)
            yield None
            continue
        try:
            yield _decode_line(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            yield from _salvage(line.decode("utf-8-sig", "replace").strip())


def _salvage(line: str) -> Iterator[Record | None]:
    """Read records that are glued together or cut off, or have lone surrogates or odd types.

    `{"a": 1}{"b": "cu{"type": "user", "cwd": "/"}` gives the first and the last record, and None.
    """
    position = failures = 0
    while position < len(line) and failures < _MOST_TRIES:
        try:
            record, position = json.JSONDecoder().raw_decode(line, position)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            failures += 1
            following = _RECORD_START.search(line, position + 1)
            position = following.start() if following else len(line)
        # After a cut, a whole object may be a mere piece of the record that was cut.
        elif not failures or "sessionId" in record or "cwd" in record:
            yield record
        while line[position : position + 1].isspace():
            position += 1
    if failures:
        yield None


def text(record: Record, key: str) -> str:
    """A string field that is safe to encode; empty if it is missing or no string."""
    value = record.get(key)
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", value)


def table(record: Record, key: str) -> Record:
    """An object field; empty if it is missing or no object."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def text_of_result(result: Record) -> str:
    """What a tool gave back. It is long and seldom needed, so it is only decoded here."""
    content = result.get("content")
    if isinstance(content, msgspec.Raw):
        content = json.loads(bytes(content).decode(errors="replace"))
    blocks = content if isinstance(content, list) else [{"text": content}]
    return "".join(text(block, "text") for block in blocks if isinstance(block, dict))


def time_of(record: Record) -> float | None:
    """The record's time in seconds since the epoch."""
    try:
        moment = datetime.fromisoformat(record["timestamp"])
    except (KeyError, TypeError, ValueError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
