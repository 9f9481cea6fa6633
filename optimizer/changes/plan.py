"""What a file would become, as a diff or as lines to paste. Nothing here writes."""

import difflib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from optimizer.agents.claude.hook_entry import KEYS, launch_of, own_groups
from optimizer.agents.claude.json_spans import line_finder, locate
from optimizer.agents.claude.settings import (
    encoding_of,
    parse_settings,
    read_settings,
    settings_text,
)
from optimizer.changes.edits import Edit, ShapeError, Splice, net_edits, spliced, splices_for
from optimizer.errors import SettingsError

EMPTY_OBJECT = "{}\n"
_SECONDS_TO_SETTLE = 0.25


class Change(NamedTuple):
    """A file's bytes before and after, None where there is no file. False if they are equal."""

    path: str
    before: bytes | None
    after: bytes | None
    edits: tuple[Edit, ...] = ()
    """The edits that made a difference; none if the file is replaced as a whole."""
    mode: int | None = None
    """The permission bits for a file that is created, if not the usual ones."""
    line: str = ""
    """The line that is added to a text file, if that is all."""

    def __bool__(self) -> bool:
        return self.before != self.after

    def diff(self) -> list[str]:
        """A unified diff without line endings. Secrets in it are not masked."""
        sides = (self.before, self.after)
        old, new = (lines_of(settings_text(side or b"")) for side in sides)
        old_name, new_name = ("/dev/null" if side is None else self.path for side in sides)
        return list(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))


def plan_edits(path: str, edits: Iterable[Edit]) -> Change:
    """The change that makes `edits` in a settings file, which need not exist.

    Raises SettingsError if the client would drop the file, or it has no place for an edit.
    """
    path = os.path.abspath(path)
    before = settled_content(path)
    content = before or b""
    needed = needed_edits(path, content, edits)
    if not needed:
        return Change(path, before, before)
    encoding = encoding_of(content)
    try:
        whole = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _fault(path, line, "The text is not UTF-8", "Save the file as UTF-8") from error
    text = whole.removeprefix("\ufeff")
    mark = whole.removesuffix(text)
    text = text if text.strip() else EMPTY_OBJECT
    after = mark + spliced(text, splices_for(text, needed))
    # A lone surrogate has no bytes, and its backslash form is also its JSON form.
    return Change(path, before, after.encode(encoding, "backslashreplace"), needed)


def plan_hook(path: str, groups: Iterable[dict[str, Any]]) -> Change:
    """The change that makes `groups` permopt's only entries in a settings file."""
    edits = []
    for group, _ in own_groups(read_settings(path)):
        edits.append(Edit(KEYS, group, adds=False))
        if others := [hook for hook in group["hooks"] if not launch_of(hook)]:
            edits.append(Edit(KEYS, group | {"hooks": others}))
    return plan_edits(path, [*edits, *(Edit(KEYS, group) for group in groups)])


def plan_file(path: str, text: str | None) -> Change:
    """The change that creates or replaces a whole file, or deletes it if `text` is None."""
    path = os.path.abspath(path)
    return Change(path, content_of(path), None if text is None else text.encode())


def plan_line(path: str, line: str) -> Change:
    """The change that adds `line` to the end of a text file, unless the file has it."""
    before = content_of(path)
    content = before or b""
    if line.encode() in content.splitlines():
        return Change(path, before, before)
    gap = b"\n" if content and not content.endswith(b"\n") else b""
    return Change(path, before, content + gap + f"{line}\n".encode(), line=line)


def without_line(content: bytes, line: str) -> bytes:
    """`content` without the first copy of `line`, if it has one."""
    lines = content.splitlines(keepends=True)
    with suppress(ValueError):
        del lines[content.splitlines().index(line.encode())]
    return b"".join(lines)


def needed_edits(path: str, content: bytes, edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Those of `edits` that would change `content`. Raises if the client would ignore the file."""
    file = parse_settings(content, path)
    for problem in file.problems:
        if problem.drops_file:
            raise _fault(path, problem.line, problem.message, problem.fix)
    try:
        return net_edits(file.data, edits)
    except ShapeError as error:
        line = line_finder(locate(settings_text(content)))(error.keys)
        raise _fault(path, line, str(error), "Correct it") from error


def content_of(path: str) -> bytes | None:
    """A file's bytes, or None if it is missing. An unreadable file is never taken for empty."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SettingsError(
            f"{path} cannot be read ({error.strerror}). Make it a file that you may read."
        ) from error


def settled_content(path: str) -> bytes | None:
    """Like `content_of`, but an empty file is read twice: another program may be rewriting it."""
    content = content_of(path)
    if content != b"":
        return content
    time.sleep(_SECONDS_TO_SETTLE)
    return content_of(path)


def lines_of(text: str) -> list[str]:
    """Lines as an editor numbers them; `splitlines` would also break inside JSON strings."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def _fault(path: str, line: int, message: str, fix: str) -> SettingsError:
    return SettingsError(f"{path}, line {line}: {message}. {fix}, then try again.")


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
    """What to paste: all lines of a new file, or else steps, ordered from the last line up."""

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
