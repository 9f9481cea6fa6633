"""The forms of a simple command that the client compares with rules."""

import re

from optimizer.agents.claude import known
from optimizer.agents.claude.reading.arguments import UNKNOWN, Argv, spaced
from optimizer.agents.claude.reading.steps import ReadCommand, Reading
from optimizer.errors import ShellSyntaxError
from optimizer.shell import Assignment, Word, parse

_LONGEST_WRAPPER = 32
_NEEDS_QUOTES = r"""["'\\\s$`;|&<>(){}*?\[\]~#]"""


def _wrapper_length(program: str, arguments: Argv, wrappers: dict[str, str]) -> int:
    """How many words in front belong to one of `wrappers`; 0 if there is none, or no command."""
    if not arguments or program not in wrappers:
        return 0
    match = re.match(wrappers[program], spaced(arguments)[1:])
    return match[0].count(" ") + 1 if match else 0


def unwrapped(argv: Argv, wrappers: dict[str, str]) -> Argv:
    """The command inside any number of `wrappers`."""
    start = 0
    while argv[start] in wrappers and (
        length := _wrapper_length(argv[start], argv[start + 1 : start + _LONGEST_WRAPPER], wrappers)
    ):
        start += length
    return argv[start:]


def is_safe(assignment: Assignment) -> bool:
    """Whether a built-in command stays built in with this assignment in front."""
    if any(word.expansions for word in assignment.values):
        return False
    if assignment.name in known.LOCALE_VARIABLES:
        return bool(re.fullmatch(known.LOCALE, "".join(word.text for word in assignment.values)))
    return assignment.name in known.SAFE_VARIABLES


def allow_spellings(step: ReadCommand) -> tuple[str, ...]:
    """The command with no redirects: as written, and then less safe variables and wrappers."""
    assignments, argv = step.command.assignments, step.timed + step.argv
    if not assignments and argv[0] not in known.STRIPPED_WRAPPERS:
        plain = _source(step, 0)
        return (_source(step, 0, quoted=True), plain) if step.command.words[0].traits else (plain,)
    front = [*step.timed, *(assignment.raw for assignment in assignments)]
    written = " ".join([*front, _source(step, 0)])
    for index, assignment in enumerate(assignments):
        if not (is_safe(assignment) and re.fullmatch(r"\w+=[\w./:-]+", assignment.raw, re.ASCII)):
            return written, " ".join([*front[len(step.timed) + index :], _source(step, 0)])
    inner = unwrapped(argv, known.STRIPPED_WRAPPERS)
    return written, _source(step, max(0, len(step.argv) - len(inner)))


def restricted_spellings(step: ReadCommand) -> list[str]:
    """The forms that deny and ask rules see: also unquoted, unwrapped and with no folder."""
    if not step.argv:
        return []
    argv = step.argv
    inner = _source(step, len(argv) - len(unwrapped(argv, known.STRIPPED_WRAPPERS)))
    texts = [*allow_spellings(step), _source(step, 0), inner, inner.removeprefix("xargs ")]
    if step.command.words[0].traits:
        texts.append(_source(step, 0, quoted=True))
    start = 0
    while True:
        path, arguments = argv[start], argv[start + 1 : start + _LONGEST_WRAPPER]
        program = path.rpartition("/")[2]
        length = _wrapper_length(program, arguments, known.RESTRICTED_WRAPPERS)
        # Deep in a chain, a wrapper is spelled by its first words only, or this would be quadratic.
        if start < _LONGEST_WRAPPER or not length:
            arguments = argv[start + 1 :]
        texts += (" ".join((path, *arguments)).strip(), " ".join((program, *arguments)).strip())
        if not length:
            return list(dict.fromkeys(texts))
        start += length


def piped_spellings(steps: list[ReadCommand]) -> list[str]:
    """The forms of one whole pipeline that deny and ask rules see."""
    stages = [step for step in steps if step.argv]
    if not stages:
        return []
    rest = "".join(f" | {_source(step, 0, quoted=True)}" for step in stages[1:])
    return [first + rest for first in (*allow_spellings(stages[0]), _source(stages[0], 0))]


def spellings_in(text: str) -> list[str]:
    """Every form of `text` and of its parts that deny and ask rules are compared with."""
    try:
        steps = Reading(text, parse(text), home="~").steps
    except ShellSyntaxError:
        return [piece.strip() for piece in (text, *re.split(r"[;&|\n]+", text))]
    return [each for step in steps for each in restricted_spellings(step)]


def _source(step: ReadCommand, first: int, quoted: bool = False) -> str:
    """The words from `first` on as written. Only `quoted` keeps quotes on the program's name."""
    command, text = step.command, step.command.text
    words = command.words
    if "\n" in text or ("$" in text and re.search(r"\$[A-Za-z_]", text)):
        return " ".join(map(_rebuilt, words[first:], step.argv[first:]))
    program = words[first]
    if not (first or command.assignments or command.redirects or program.traits):
        return text
    start = end = 0
    pieces: tuple[Assignment | Word, ...] = command.assignments + words
    for piece in pieces:
        end = text.find(piece.raw, end) + len(piece.raw)
        if piece is program and not start:
            start = end
    is_plain = not (quoted or program.expansions or " " in program.text)
    return (program.text if is_plain else program.raw) + text[start:end]


def _rebuilt(word: Word, value: str) -> str:
    """The client quotes the words afresh once a command spans lines or names a variable."""
    if UNKNOWN in value:
        return word.raw
    if value.isalnum() or (value and not re.search(_NEEDS_QUOTES, value)):
        return value
    return "'" + value.replace("'", "'\\''") + "'"
