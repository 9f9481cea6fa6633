"""What all reports share. Text from logs and settings reaches the terminal only through `plain`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from optimizer.catalog import Grade
from optimizer.secrets import printable
from optimizer.workspace.paths import home_folder, is_within, portable

MAX_WIDTH = 120


def console(stderr: bool = False) -> Console:
    """A console that interprets nothing in the text that it is given."""
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    made.width = min(made.width or 80, MAX_WIDTH)  # With COLUMNS=0, rich would print nothing.
    return made


def plain(text: str, style: str = "", limit: int = 0) -> Text:
    """`text` masked and made harmless, and cut to `limit` characters if that is given."""
    shown = printable(text)
    return Text(f"{shown[: limit - 1]}…" if limit and len(shown) > limit else shown, style)


def shortened(name: str, width: int) -> Text:
    """`name` in at most `width` cells. It loses its middle, since like names differ at an end."""
    shown = printable(name)
    head, tail = shown[: (width - 1) // 2], shown[-(width // 2) :]
    while cell_len(head + tail) >= width:
        head, tail = head[:-1], tail[1:]
    return Text(shown if cell_len(shown) <= width else f"{head}…{tail}")


def graded(grade: Grade, text: str = "") -> Text:
    """The grade's name, or `text`, in the colour of its tier."""
    return plain(text or str(grade), grade.tier)


def wrapped(text: Text, out: Console, indent: int = 0) -> Iterator[Text]:
    """The lines of `text`, indented. They break between sentences where that adds no line."""
    room = max(out.width - indent, 10)
    lines = [text.copy()] if text.cell_len <= room else list(text.wrap(out, room))
    if len(lines) > 1:
        lines = min(_by_sentence(text, out, room), lines, key=len)
    for line in lines:
        line.rstrip()
        yield Text(" " * indent) + line


def _by_sentence(text: Text, out: Console, room: int) -> list[Text]:
    lines: list[Text] = []
    for sentence in text.split(". ", include_separator=True):
        if lines and cell_len((lines[-1].plain + sentence.plain).rstrip()) <= room:
            lines[-1] += sentence
        else:
            lines += sentence.wrap(out, room)
    return lines


class _Indented:
    """Unlike rich's Padding, it leaves no spaces at the ends of lines."""

    def __init__(self, text: Text, by: int) -> None:
        self._text, self._by = text, by

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        return wrapped(self._text, console, self._by)


def indented(text: Text, by: int = 2) -> RenderableType:
    """`text`, wrapped with every line indented."""
    return _Indented(text, by)


def say(out: Console, sentences: str, style: str = "") -> None:
    """Print prose, wrapped."""
    out.print(_Indented(plain(sentences, style), 0))


def count(number: int, noun: str) -> str:
    """`1 rule`, `1,200 rules`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_path(path: str) -> str:
    """`path` from the current folder if it is below it, or else from `~`."""
    full, here, home = portable(path), portable(os.getcwd()), home_folder()
    if is_within(full, here) and full != here and not is_within(home, here):
        return full[len(here) + 1 :]
    return f"~{full[len(home) :]}" if is_within(full, home) and home != "/" else path


def warn(message: str) -> None:
    """Print a warning to stderr."""
    console(stderr=True).print(plain(message, "yellow"), soft_wrap=True)


_LEAD = "Next:  "
STEP_INDENT = len(_LEAD)


def print_steps(out: Console, steps: Sequence[tuple[str, str]]) -> None:
    """Print each command with what it gives. A command is never broken, so it can be pasted."""
    rows = [(plain(command, "bold"), plain(gain)) for command, gain in steps]
    width = max(command.cell_len for command, _ in rows) + 2
    fits = STEP_INDENT + width + max(gain.cell_len for _, gain in rows) <= out.width
    out.print()
    for index, (command, gain) in enumerate(rows):
        gap = " " * (width - command.cell_len) if fits else "\n" + " " * (STEP_INDENT + 4)
        lead = " " * STEP_INDENT if index else _LEAD
        out.print(Text.assemble(lead, command, gap, gain), soft_wrap=True)


@contextmanager
def progress_bar(label: str, least: int) -> Iterator[Callable[[int, int], None]]:
    """Gives the function that takes the work done and its total. Below `least`, no bar shows."""
    with ExitStack() as stack:

        @cache
        def bar(total: int) -> Callable[[int], None]:
            from rich.progress import Progress

            # No refresh thread: worker processes may still be forked.
            progress = Progress(console=console(stderr=True), transient=True, auto_refresh=False)
            task = stack.enter_context(progress).add_task(label, total=total)
            return lambda done: progress.update(task, completed=done, refresh=True)

        def advance(done: int, total: int) -> None:
            if total >= least and sys.stderr.isatty():
                bar(total)(done)

        yield advance


_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2000, 3000))


def span(times: Iterable[float]) -> list[datetime]:
    """The first and the last of the believable `times`; empty if there are none."""
    known = [time for time in times if _EARLIEST <= time < _LATEST]
    return [datetime.fromtimestamp(end(known), UTC) for end in (min, max) if known]


def period(times: Iterable[float]) -> str:
    """`3 Feb 2026`, or `3 Feb to 9 Mar 2026`, in local time."""
    if not (ends := span(times)):
        return "an unknown date"
    first, last = (moment.astimezone() for moment in ends)
    ending = f"{last.day} {last:%b %Y}"
    if first.date() == last.date():
        return ending
    return f"{first.day} {first:%b}{f' {first.year}' * (first.year != last.year)} to {ending}"
