"""How to make additions by hand, fitted to the file as it is."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from optimizer.agents.claude.settings import settings_text
from optimizer.changes.edits import Edit
from optimizer.changes.plan import EMPTY_OBJECT, lines_of, needed_edits, settled_content
from optimizer.changes.splices import Splice, spliced, splices_for


class PasteStep(NamedTuple):
    """Put `lines` after line number `line`, which reads `text`, or in its place if `replaces`.

    A replacement repeats what the old line held. If masking a secret alters `lines`, they must
    not be offered for pasting.
    """

    line: int
    text: str
    lines: tuple[str, ...]
    replaces: bool = False


class Paste(NamedTuple):
    """A whole file's lines, or steps from the bottom up; neither if there is nothing to add."""

    path: str
    whole_file: tuple[str, ...] = ()
    steps: tuple[PasteStep, ...] = ()


def paste_instructions(path: str, edits: Iterable[Edit]) -> Paste:
    """What to paste where to make `edits`, which must all add. Raises as `plan_edits` does."""
    content = settled_content(path) or b""
    needed = needed_edits(path, content, edits)
    if not all(edit.adds for edit in needed):
        raise ValueError("Only additions can be pasted")
    if not needed:
        return Paste(path)
    text = settings_text(content)
    if not text.strip():
        whole = spliced(EMPTY_OBJECT, splices_for(EMPTY_OBJECT, needed))
        return Paste(path, whole_file=tuple(lines_of(whole)))
    splices = splices_for(text, needed, at_start=True)
    by_line = groupby(splices, lambda splice: text.count("\n", 0, splice.start) + 1)
    steps = [_step(text, line, group) for line, group in by_line]
    return Paste(path, steps=tuple(reversed(steps)))


def _step(text: str, line: int, splices: Iterable[Splice]) -> PasteStep:
    old, new = lines_of(text), lines_of(spliced(text, splices))
    lines = tuple(new[line - 1 : line + len(new) - len(old)])
    if lines[0] == old[line - 1]:
        return PasteStep(line, old[line - 1], lines[1:])
    if lines[-1] == old[line - 1]:
        return PasteStep(line - 1, old[line - 2], lines[:-1])
    return PasteStep(line, old[line - 1], lines, replaces=True)
