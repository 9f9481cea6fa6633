"""Reads one simple command: assignments, words, redirects and heredocs."""

from __future__ import annotations

import re
from functools import lru_cache

from optimizer.shell.syntax import (
    DOLLAR_QUOTED,
    ESCAPED,
    QUOTED,
    Assignment,
    Command,
    Heredoc,
    Redirect,
    Word,
)
from optimizer.shell.words import (
    CONTINUATION,
    WordReader,
    compiled,
    hides_expansion,
    pattern_traits,
)

CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}", "]]", "in"))
OPENERS = frozenset(
    ("if", "while", "until", "for", "select", "case", "function", "coproc", "{", "[[")
)
RESERVED = CLOSERS | OPENERS | {"!", "time"}

# An easy word is bare or one quoted string, with nothing to expand or unescape. An easy command is
# such words and then plain output redirects. Most are, and one match reads them.
_BARE = r"""[^ \t\n;&|()<>'"\\$`#{]++"""
_EASY = rf"""{_BARE}|'[^']*+'|"(?:[^"\\$`]++|\\[^"\\$`\n])*\""""
_EASY_WORD = rf"[ \t]*+({_EASY})(?![^ \t\n;&|)])"
_EASY_COMMAND = (
    rf"[ \t]*+((?:(?:{_EASY})(?![^ \t\n;&|)])[ \t]*+)+)"
    r"((?:[12]?>(?:&[12]|>? ?[\w./-]++)(?![^ \t\n;&|)]) *+)*)(?=[\n;|)]|&&|\Z)"
)
_BLANKS = r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?"
_REDIRECT = r"(?a)([0-9]{0,9}+|\{[A-Za-z_]\w*+\})(<<<|<<-?|<[>&]|>[>&|]|[<>](?!\())|(&>>?)"
_ASSIGNMENT = r"([A-Za-z_][A-Za-z0-9_]*(?:\[[\w$+*/@-]*\])?\+?)="
_PLAIN_INDEX = r"""\[(["']?)[\w .-]*\1\]"""
_DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")


@lru_cache(maxsize=4096)
def _easy_word(raw: str) -> Word:
    if raw[0] in "'\"":
        return Word(raw, raw[1:-1], QUOTED)
    return Word(raw, raw, pattern_traits(raw))


def _may_assign(raw: str) -> bool:
    return "=" in raw or "[" in raw


@lru_cache(maxsize=1024)
def _easy_command(arguments: str, redirects: str) -> Command | None:
    """The easy command with this text; None if it starts with a keyword or an assignment."""
    words = tuple(map(_easy_word, compiled(_EASY_WORD).findall(arguments.rstrip(" \t"))))
    if words[0].raw in RESERVED or _may_assign(words[0].raw):
        return None
    return Command((arguments + redirects).rstrip(" \t"), (), words, _easy_redirects(redirects))


@lru_cache(maxsize=256)
def _easy_redirects(text: str) -> tuple[Redirect, ...]:
    return CommandReader(text).simple_command().redirects


class CommandReader(WordReader):
    """Adds simple commands to the words, and the heredocs that wait for the end of the line."""

    def __init__(self, text: str, depth: int = 0) -> None:
        super().__init__(text, depth)
        self.waiting: list[Redirect] = []
        # Bash 5.2 runs a substitution from a reprint of its tree, which is not always faithful.
        self.in_substitution = False
        self.follows_heredoc = False

    def skip_blanks(self) -> None:
        """Skip spaces, continued lines and a comment."""
        if self.text.startswith((" ", "\t", "\\", "#"), self.position):
            self.scan(_BLANKS)

    def skip_lines(self) -> None:
        """Skip blanks and line ends, reading the heredoc bodies that follow them."""
        self.skip_blanks()
        while self.take("\n"):
            for redirect in self.waiting:
                self._read_heredoc(redirect)
            self.waiting.clear()
            self.skip_blanks()

    def easy_command(self) -> Command | None:
        """The command at the cursor if it is an easy one. Otherwise the cursor stays."""
        match = compiled(_EASY_COMMAND).match(self.text, self.position)
        if match and (command := _easy_command(*match.groups())):
            self.position = match.end()
            return Command(*command)  # A copy, as a node's identity says where it stands.
        return None

    def simple_command(self) -> Command:
        """`A=1 ls -l >out` gives the assignment `A=1`, the words `ls` and `-l`, and a redirect."""
        text, easy_word = self.text, compiled(_EASY_WORD)
        start = end = self.position
        assignments: list[Assignment] = []
        words: list[Word] = []
        redirects: list[Redirect] = []
        while True:
            easy = easy_word.match(text, end)
            if easy and (words or not _may_assign(easy[1])):
                words.append(_easy_word(easy[1]))
                end = easy.end()
                continue
            self.position = end
            self.skip_blanks()
            if text[self.position : self.position + 1] in "\n;|)" or self.at(("&&", "& ")):
                break
            if redirect := self.redirect():
                redirects.append(redirect)
            elif not words and (assignment := self._assignment()):
                assignments.append(assignment)
            elif word := self.word():
                words.append(self._checked(word, words))
            else:
                break
            end = self.position
        return Command(text[start:end], tuple(assignments), tuple(words), tuple(redirects))

    def redirect(self) -> Redirect | None:
        match = self.scan(_REDIRECT)
        if not match:
            return None
        descriptor, operator = match[1] or "", match[2] or match[3]
        if self.at(CONTINUATION):
            self.refuse(f"'{operator}' runs into a continued line")
        self.skip_blanks()
        if operator in ("<&", ">&") and self.take("-"):  # Bash ends the word here, spaced or not.
            return Redirect(descriptor, operator, Word("-", "-"))
        target = self._target(operator)
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, target)
        if target.expansions or target.traits & DOLLAR_QUOTED or not target.raw.isprintable():
            self.refuse("a heredoc's marker must be plain text")
        if self.in_substitution and target.raw[0] == "-":
            self.refuse("a heredoc's marker starts with '-' inside a substitution")
        self.follows_heredoc = self.in_substitution
        self.waiting.append(Redirect(descriptor, operator, target, Heredoc()))
        return self.waiting[-1]

    def _target(self, operator: str) -> Word:
        easy = compiled(_EASY_WORD).match(self.text, self.position)
        if easy and easy[1][0] not in "'\"":
            self.position = easy.end()
            return _easy_word(easy[1])
        target = self.word()
        if not target or (operator[-1] != "&" and self._is_descriptor(target)):
            self.refuse(f"'{operator}' needs a target")
        if operator == ">&" and hides_expansion(target, "$`("):
            self.refuse("the target of '>&' is expanded twice")
        return target

    def _is_descriptor(self, word: Word) -> bool:
        """Whether `word`, just read, may belong to the redirect that follows it."""
        return self.at(("<", ">")) and bool(
            re.fullmatch(r"[0-9]+|\{.*\}", word.raw.replace(CONTINUATION, ""))
        )

    def _assignment(self) -> Assignment | None:
        start = self.position
        match = self.scan(_ASSIGNMENT)
        if not match:
            return None
        values = self._array() if self.at("(") else (self.word() or Word("", ""),)
        return Assignment(match[1], values, self.text[start : self.position])

    def _array(self) -> tuple[Word, ...]:
        if self.waiting:
            self.refuse("an array follows a heredoc's marker")
        self.position += 1
        values = []
        self.skip_lines()
        while not self.take(")"):
            value = self.word() or self.refuse("an array is not closed")
            if value.raw[0] == "[" and not re.match(_PLAIN_INDEX, value.raw):
                self.refuse("an array's index must be plain text")
            if self.in_substitution and value.traits & ESCAPED:
                self.refuse("an array inside a substitution holds a backslash")
            values.append(value)
            self.skip_lines()
        if self.text[self.position : self.position + 1] not in " \t\n;&|)":
            self.refuse("text follows an array")
        return tuple(values)

    def _checked(self, word: Word, earlier: list[Word]) -> Word:
        """`word`, unless bash would take it for something else than a plain word."""
        joined = word.raw.replace(CONTINUATION, "")
        if not earlier and re.match(r"[A-Za-z_]\w*(?:\[|\+?=)", joined):
            self.refuse("this form of assignment is not supported")
        if self._is_descriptor(word):
            self.refuse("this form of redirect is not supported")
        if self.at("(") and earlier and earlier[0].raw in _DECLARATIONS and joined.endswith("="):
            start, values = self.position - len(word.raw), self._array()
            raw = self.text[start : self.position]
            inner = tuple(expansion for value in (word, *values) for expansion in value.expansions)
            return Word(raw, raw, word.traits, inner)
        return word

    def _read_heredoc(self, redirect: Redirect) -> None:
        """Take the lines up to the marker. After `<<E` they are expanded, and after `<<'E'` not."""
        marker, lines = redirect.target.text, []
        literal = bool(redirect.target.traits & (QUOTED | ESCAPED))
        if literal and redirect.operator == "<<":  # Skip to a line that starts with the marker.
            end = max(self.position, self.text.find("\n" + marker, self.position - 1) + 1)
            lines.append(self.text[self.position : end])
            self.position = end
        while True:
            if self.position >= len(self.text):
                self.refuse("a heredoc is not closed")
            line = self._heredoc_line(joins=not literal)
            if redirect.operator == "<<-" and line != marker:
                line = line.lstrip("\t")
            if line == marker:
                break
            if self.in_substitution and line.startswith(marker) and ")" in line:
                self.refuse("a heredoc's marker shares its line with ')'")
            lines.append(line + "\n")
        body = "".join(lines)
        assert redirect.heredoc
        redirect.heredoc.body = (
            Word(body, body, QUOTED) if literal else self.reader_of(body).heredoc_body()
        )

    def _heredoc_line(self, joins: bool) -> str:
        pieces: list[str] = []
        while True:
            end = self.text.find("\n", self.position)
            end = len(self.text) if end < 0 else end
            line, self.position = self.text[self.position : end], min(end + 1, len(self.text))
            if not (joins and (len(line) - len(line.rstrip("\\"))) % 2):
                return "".join([*pieces, line])
            pieces.append(line[:-1])
