"""The user's choice among the rows of a report, by number or by a rule's text.

A report changes with every session, while a number must mean the row that the user read. So each
report remembers its numbers, and a run that is given numbers hands the same ones out again.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from optimizer.errors import PermoptError
from optimizer.workspace.paths import cache_folder

Pick = int | str


class RowName(NamedTuple):
    """What tells a row from all others: its rule, and the file or finding that it is about."""

    rule: str
    about: str

    @property
    def digest(self) -> str:
        """Stands for the row on disk, where no command of the user's is kept."""
        return _digest(self)


class Picks(NamedTuple):
    """`--only`, `--except` and `--also`, with the numbers of the report that they refer to."""

    only: Collection[Pick] = ()
    without: Collection[Pick] = ()
    also: Collection[Pick] = ()
    seen: Mapping[str, int] = {}

    def with_last_report(self, report: str, is_unwatched: bool) -> Picks:
        """These picks, where their numbers are those that `report` last showed in this folder."""
        if not any(isinstance(pick, int) for pick in (*self.only, *self.without, *self.also)):
            return self
        with suppress(OSError, ValueError):
            return self._replace(seen=json.loads(_memory(report).read_bytes()))
        if is_unwatched:
            raise PermoptError(
                "Numbers refer to the report that you last read in this folder, and there is none. "
                "Run it first, or name the rules in place of their numbers."
            )
        return self

    def numbers(self, rows: Sequence[RowName]) -> list[int]:
        """Each row's number: the one that the user saw, or else one that they have not seen."""
        unused = count(max(self.seen.values(), default=0) + 1)
        return [self.seen.get(row.digest) or next(unused) for row in rows]

    def after_showing(self, rows: Sequence[RowName]) -> dict[str, int]:
        """`seen`, once the user has seen `rows` too."""
        return {**self.seen, **dict(zip((r.digest for r in rows), self.numbers(rows), strict=True))}

    def taken(self, rows: Sequence[RowName], by_default: Collection[int]) -> list[int]:
        """The positions of the rows that the user wants, given those that are taken anyway."""
        only, without, also = (self._positions(each, rows) for each in self[:3])
        return sorted(((only or set(by_default)) | also) - without)

    def _positions(self, picks: Collection[Pick], rows: Sequence[RowName]) -> set[int]:
        names = [
            (number, row.rule, row.rule.removeprefix("Bash(").removesuffix(")"))
            for number, row in zip(self.numbers(rows), rows, strict=True)
        ]
        found = set()
        for pick in picks:
            matching = {position for position, own in enumerate(names) if pick in own}
            if pick in self.seen.values() and not matching:
                raise PermoptError(
                    f"Number {pick} of the report that you read is no longer on offer: the "
                    "history, the settings or the options differ. Read the report again."
                )
            is_unseen = isinstance(pick, int) and self.seen and pick not in self.seen.values()
            if is_unseen or not matching:
                raise PermoptError(f"The report has no row {pick}.")
            found |= matching
        return found


def remember(report: str, picks: Picks, rows: Sequence[RowName]) -> None:
    """Note the numbers that `report` has just shown."""
    with suppress(OSError):
        _memory(report).parent.mkdir(parents=True, exist_ok=True)
        _memory(report).write_text(json.dumps(picks.after_showing(rows)))


def _memory(report: str) -> Path:
    return Path(cache_folder(), "numbers", f"{_digest((report, os.getcwd()))}.json")


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:20]
