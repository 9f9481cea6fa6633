"""A table whose rows have a number, a wide first column, and notes that span the whole line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import chop_cells
from rich.console import Console
from rich.text import Text

from optimizer.report.terminal import wrapped

_NOTE_INDENT = 6
_MIN_WIDTH = 24
_USUAL_WIDTH = 44
_WIDTH_BESIDE_PROSE = 36
_GAP = 2


class Column(NamedTuple):
    """A narrow column after the first one. The last may hold prose that `is_cut` to fit."""

    title: str
    align: str = ">"
    is_cut: bool = False
    is_prose: bool = False


class _Row(NamedTuple):
    lead: Text
    cells: Sequence[Text] = ()
    notes: Sequence[Text] = ()
    details: Sequence[Text] = ()


class Rows:
    """The first column is never cut: if it is too long, the others go beside its first note."""

    def __init__(self, title: Text, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._header = _Row(title, [Text(column.title, "dim") for column in columns])
        self._rows: list[_Row] = []

    def add(
        self,
        number: int | None,
        lead: Text,
        cells: Sequence[Text],
        notes: Sequence[Text] = (),
        details: Sequence[Text] = (),
    ) -> None:
        """Add a row. Each note is cut to one line, while details are shown whole."""
        self._rows.append(_Row(Text(f"{number or '':>3} ") + lead, cells, notes, details))

    def lines(self, out: Console, more: int = 0) -> list[Text]:
        """The table after a blank line, or nothing if it has no rows. `more` were left out."""
        if not self._rows:
            return []
        rows = [self._header, *self._rows]
        widths = [
            0 if column.is_prose else max(r.cells[n].cell_len for r in rows)
            for n, column in enumerate(self._columns)
        ]
        room = max(out.width - sum(widths) - _GAP * len(widths), _MIN_WIDTH)
        if 0 in widths:
            room = min(room, _WIDTH_BESIDE_PROSE + max(out.width - 80, 0) // 3)
        else:
            room = min(room, max(_USUAL_WIDTH, *(row.lead.cell_len for row in rows)))
        lines = [Text(), *(line for row in rows for line in self._lines(row, room, widths, out))]
        return lines + [Text(f"    and {more:,} more: --all", "dim")] * bool(more)

    def _lines(self, row: _Row, room: int, widths: list[int], out: Console) -> list[Text]:
        lines = _folded(row.lead, out.width)
        notes = [Text(" " * _NOTE_INDENT) + note for note in row.notes]
        if row.cells:
            cells = self._joined(row.cells, widths)
            # A long lead may use the blank space in front of a short figure.
            blank = len(cells) - len(cells.plain.lstrip())
            start = room + _GAP + blank
            if lines[-1].cell_len >= start:
                lines.append(_cut(notes.pop(0), start - _GAP) if notes else Text())
            lines[-1] += Text(" " * (start - lines[-1].cell_len)) + cells[blank:]
            is_cut = self._columns[-1].is_cut
            lines[-1:] = [_cut(lines[-1], out.width)] if is_cut else _folded(lines[-1], out.width)
        lines += [_cut(note, out.width) for note in notes]
        for detail in row.details:
            fits = _NOTE_INDENT + detail.cell_len <= out.width
            lines += [Text(" " * _NOTE_INDENT) + detail] if fits else _hanging(detail, out)
        return lines

    def _joined(self, cells: Sequence[Text], widths: list[int]) -> Text:
        padded = []
        for cell, column, size in zip(cells, self._columns, widths, strict=False):
            padding = Text(" " * (size - cell.cell_len))
            padded.append(padding + cell if column.align == ">" else Text() + cell + padding)
        joined = Text(" " * _GAP).join(padded)
        joined.rstrip()
        return joined


def _hanging(text: Text, out: Console) -> list[Text]:
    """`text` wrapped, with its later lines indented a little further than its first word."""
    blank = len(text) - len(text.plain.lstrip())
    first, *others = wrapped(text[blank:], out, _NOTE_INDENT + blank + _GAP)
    return [first[_GAP:], *others]


def _folded(text: Text, width: int) -> list[Text]:
    lines = [Text() + text]
    width = max(width, _MIN_WIDTH)
    while lines[-1].cell_len > width:
        size = len(chop_cells(lines[-1].plain, width)[0])
        lines[-1:] = [lines[-1][:size], Text(" " * _NOTE_INDENT) + lines[-1][size:]]
    return lines


def _cut(text: Text, width: int) -> Text:
    text.truncate(width, overflow="ellipsis")
    return text
