"""Options and warnings that several commands share."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import click

from optimizer.agents.claude.settings import SettingsFile
from optimizer.catalog.grades import GRADES
from optimizer.gate.options import TRUSTS
from optimizer.picks import Pick


def _picks(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> set[Pick]:
    """`1,4-6` is 1, 4, 5 and 6. Anything with more than numbers in it is a rule's text."""
    picks: set[Pick] = set()
    for text in texts:
        picks.update(_numbers(text) if re.fullmatch(r"[\d\s,-]*", text) else [text])
    return picks


def _numbers(text: str) -> Iterator[int]:
    for piece in text.replace(",", " ").split() or [""]:
        ends = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", piece)
        if not ends or not 0 < int(ends[1]) <= int(ends[2] or ends[1]):
            raise click.BadParameter("give numbers from the report, such as 1,4-6, or a rule")
        yield from range(int(ends[1]), int(ends[2] or ends[1]) + 1)


class WholeNumber(click.IntRange):
    """A bounded number whose bounds are named in errors, and stay out of the help."""

    name = "whole number"

    def _describe_range(self) -> str:
        return ""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return super().convert(value, param, ctx)
        except click.BadParameter:
            bounds = f"from {self.min} to {self.max:,}" if self.max else f"of {self.min} or more"
            self.fail(f"give a whole number {bounds}", param, ctx)


DAYS = WholeNumber(0, 36_500)

BY_NUMBER: dict[str, Any] = {"multiple": True, "metavar": "N,N-M|RULE", "callback": _picks}
"""Settings for an option that picks rows of a report."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Write without asking.")
trust_option = click.option(
    "--trust",
    type=click.Choice(TRUSTS),
    default="check",
    show_default=True,
    callback=lambda _context, _option, name: GRADES[name],
    help="The highest grade that may run unprompted.",
)
settings_option = click.option(
    "--settings",
    "settings_files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="One more settings file to count as in force, like the client's --settings.",
)


def same_command(names: Collection[str]) -> str:
    """The running command, with those of the parameters `names` that the user gave."""
    context = click.get_current_context()
    words = context.command_path.removesuffix(" recommend").split()
    for parameter in context.command.params:
        name = parameter.name or ""
        source = context.get_parameter_source(name)
        if name not in names or source is not click.core.ParameterSource.COMMANDLINE:
            continue
        value = context.params[name]
        if isinstance(value, set):
            numbers = ",".join(map(str, sorted(n for n in value if isinstance(n, int))))
            value = tuple(filter(None, (numbers, *sorted(t for t in value if isinstance(t, str)))))
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(parameter, click.Argument):
                # The client's history folders start with a dash, as options do.
                words.append(f"./{each}" if each.startswith("-") else each)
            else:
                words += [parameter.opts[0]] if each is True else [parameter.opts[0], str(each)]
    return shlex.join(words)


def command_from(words: tuple[str, ...]) -> str:
    """One argument is shell text. Several are the words of a command that the shell has split."""
    return words[0] if len(words) == 1 else shlex.join(words)


def warn_of_dropped_files(files: Iterable[SettingsFile]) -> None:
    """Say which settings files the client ignores, since their rules then count for nothing."""
    for file in {file.path: file for file in files if file.is_dropped}.values():
        from optimizer.report.terminal import short_path, warn

        problem = next(problem for problem in file.problems if problem.drops_file)
        warn(
            f"Claude Code ignores all of {short_path(file.path)}. "
            f"Line {problem.line}: {problem.message}. {problem.fix}."
        )
