"""The syntax tree of a shell command."""

from __future__ import annotations

from collections.abc import Iterator

from optimizer.light_typing import NamedTuple

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
"""The name of a variable."""

# Traits of a word, as bits.
QUOTED = 1  # holds '…' or "…"
ESCAPED = 2  # holds a backslash outside quotes
GLOB = 4  # holds an unquoted *, ? or [
BRACES = 8  # holds an unquoted {a,b} or {1..3}
DOLLAR_QUOTED = 16  # holds $'…' or $"…"
ZSH_EXPANSION = 32  # holds $=x, $~x or $^x, which are plain text only to bash


class Expansion(NamedTuple):
    """A stretch of a word whose value is only known at run time."""

    kind: str
    """variable ($a, ${a}, $?), parameter (${a:-b}), arithmetic, command, backtick or process."""
    raw: str
    offset: int
    """Where `raw` starts in the word's `text`."""
    quoted: bool
    script: Script = ()
    """The commands that it runs."""
    inner: tuple[Expansion, ...] = ()
    """The expansions nested in a parameter or arithmetic expansion."""


class Word(NamedTuple):
    """One word: `raw` as written, `text` with quotes removed and expansions left as written."""

    raw: str
    text: str
    traits: int = 0
    expansions: tuple[Expansion, ...] = ()


class Assignment(NamedTuple):
    """`name=value`. An array has several values; `name` keeps any `[index]` or `+`."""

    name: str
    values: tuple[Word, ...]
    raw: str


class Heredoc:
    """A here-document. Its body comes after the end of the line, so it is filled in later."""

    __slots__ = ("body",)

    def __init__(self) -> None:
        self.body = Word("", "")


class Redirect(NamedTuple):
    """`2>&1` has descriptor `2`, operator `>&` and target `1`. A heredoc's target is its marker."""

    descriptor: str
    operator: str
    target: Word
    heredoc: Heredoc | None = None


class Command(NamedTuple):
    """A simple command. `text` is its source, with redirects and without heredoc bodies."""

    text: str
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...]


class Block(NamedTuple):
    """A compound command.

    `kind` is subshell, group, if, while, until, for, select, case, function, coproc, test (`[[`),
    arithmetic (`((`) or counting (`for ((`). `name` is the loop variable or the function's name.
    `words` are those it expands itself; `bodies` are its conditions and branches, in order.
    """

    text: str
    kind: str
    name: str
    words: tuple[Word, ...]
    bodies: tuple[Script, ...]
    redirects: tuple[Redirect, ...]


class Pipeline(NamedTuple):
    """Commands joined by `|` or `|&`."""

    stages: tuple[Command | Block, ...]
    ending: str
    """What follows it: `&&`, `||`, `;`, `&`, a newline, or nothing."""
    keywords: tuple[str, ...] = ()
    """Any `!`, `time` and `-p` in front."""


Script = tuple[Pipeline, ...]


def words_of(node: Command | Block) -> list[Word]:
    """Every word that `node` itself expands: arguments, assigned values, redirects, heredocs."""
    words = list(node.words)
    if isinstance(node, Command):
        for assignment in node.assignments:
            words += assignment.values
    for redirect in node.redirects:
        words.append(redirect.heredoc.body if redirect.heredoc else redirect.target)
    return words


def flatten(expansions: tuple[Expansion, ...]) -> Iterator[Expansion]:
    """The expansions and those nested in them."""
    for expansion in expansions:
        yield expansion
        yield from flatten(expansion.inner)


def walk(script: Script) -> Iterator[Command | Block]:
    """Every command and block at any depth, substitutions included."""
    for pipeline in script:
        for node in pipeline.stages:
            yield node
            for word in words_of(node):
                for expansion in flatten(word.expansions):
                    yield from walk(expansion.script)
            if isinstance(node, Block):
                for body in node.bodies:
                    yield from walk(body)
