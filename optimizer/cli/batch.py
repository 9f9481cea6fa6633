"""`--batch`: JSON Lines in, one JSON line out for each."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from optimizer.errors import PermoptError, is_utf16
from optimizer.parallel import in_parallel
from optimizer.report.as_json import Json, json_line
from optimizer.secrets import printable

Answer = Callable[[Json], tuple[Json, bool]]
"""Gives the masked output for one row of input, and whether it is a finding. Workers get a copy."""

LONGEST_LINE = 8 * 2**20
_BLOCK_BYTES = 4 * 2**20
_LINES_PER_PROCESS = 300
_LINES_PER_SHARE = 100


def run_batch(answer: Answer) -> int:
    """Answer each line of stdin, and return the exit code. A bad line costs only that line."""
    code = 0
    for lines in _blocks():
        distinct = list(dict.fromkeys(lines))
        work, processes = partial(_answer_all, answer), len(distinct) // _LINES_PER_PROCESS
        with in_parallel(work, distinct, _LINES_PER_SHARE, processes) as results:
            answers = dict(zip(distinct, results, strict=True))
        sys.stdout.buffer.write(b"".join(answers[line][0] for line in lines))
        sys.stdout.buffer.flush()
        code = max([code, *(line_code for _, line_code in answers.values())])
    return code


def text_in(row: Json, key: str) -> str:
    """The string that a row holds under `key`."""
    value = row.get(key)
    if not isinstance(value, str):
        raise PermoptError(f'The line needs a string under "{key}"')
    return value


def choice_in(row: Json, key: str, choices: tuple[str, ...]) -> str | None:
    """The value that a row holds under `key`, if it has one."""
    value: str | None = row.get(key)
    if value not in (None, *choices):
        raise PermoptError(f'"{key}" must be one of {", ".join(choices)}')
    return value


def _blocks() -> Iterator[list[bytes]]:
    """As many lines as have arrived, since a caller may wait for an answer before it sends more."""
    stdin: Any = sys.stdin.buffer
    is_first = True
    while block := stdin.read1(_BLOCK_BYTES):
        if is_first and is_utf16(block):
            raise PermoptError("The input is UTF-16. Send it as UTF-8.")
        is_first = False
        pieces, size = [block], len(block)
        while size < _BLOCK_BYTES and pieces[-1][-1:] not in (b"\n", b""):
            pieces.append(stdin.read1(_BLOCK_BYTES))
            size += len(pieces[-1])
        if pieces[-1][-1:] not in (b"\n", b""):
            pieces.append(rest := stdin.readline(LONGEST_LINE))
            while len(rest) == LONGEST_LINE and not rest.endswith(b"\n"):
                rest = stdin.readline(LONGEST_LINE)
        yield [line for line in b"".join(pieces).splitlines() if line.strip()]


def _answer_all(answer: Answer, lines: Sequence[bytes]) -> list[tuple[bytes, int]]:
    answers = []
    for line in lines:
        try:
            result, is_finding = answer(_row(line))
            answers.append((json_line(result), int(is_finding)))
        except PermoptError as error:
            answers.append((json_line({"error": printable(str(error))}), 2))
    return answers


def _row(line: bytes) -> Json:
    if len(line) >= LONGEST_LINE:
        raise PermoptError(f"The line is longer than {LONGEST_LINE:,} bytes")
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise PermoptError(f'The line is not JSON like {{"command": "ls"}}: {error}') from None
    if not isinstance(row, dict):
        raise PermoptError('The line must be an object, such as {"command": "ls"}')
    return row
