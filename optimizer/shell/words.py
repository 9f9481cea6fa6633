"""Reads one word: its quoting and its expansions."""

from __future__ import annotations

import re
from functools import cache

from optimizer.errors import ShellSyntaxError
from optimizer.light_typing import NoReturn, Self
from optimizer.shell.syntax import (
    BRACES,
    DOLLAR_QUOTED,
    ESCAPED,
    GLOB,
    QUOTED,
    ZSH_EXPANSION,
    Expansion,
    Script,
    Word,
)

MAX_DEPTH = 40
CONTINUATION = "\\\n"

# Patterns stay text, so that a run compiles only those it meets.
_UNQUOTED = r"""[^ \t\n;&|()<>'"\\$`]+"""
_IN_QUOTES = r'[^"\\$`]+'
_IN_HEREDOC = r"[^\\$`]+"
_IN_BRACKETS = r"""[^'"\\$`()\[\]}<>]+"""
_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]"
_PARAMETER = r"[#!]?(?:[A-Za-z0-9_]+|[@*#?$!-])(?=[-}:=?+#%/^,~@*\[])"
_MIXED_RANGE = r"\{(?:[a-z]\.\.[A-Z]|[A-Z]\.\.[a-z])"  # Spans a backslash and a backtick.
_BACKTICKS = r"(?s)`((?:[^`\\]|\\.)*+)`"
_ANSI_STRING = r"(?s)'((?:[^'\\]|\\.)*+)'"
_ANSI_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)"
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
compiled = cache(re.compile)  # Quicker than the look-up in `re`.


class _Draft:
    """A word being read."""

    __slots__ = ("expansions", "length", "pieces", "traits")

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.expansions: list[Expansion] = []
        self.length = 0
        self.traits = 0

    def add(self, text: str) -> None:
        self.pieces.append(text)
        self.length += len(text)

    def expand(self, expansion: Expansion) -> None:
        kind, raw, _, quoted, script, inner = expansion
        self.expansions.append(Expansion(kind, raw, self.length, quoted, script, inner))
        self.add(raw)

    def word(self, raw: str) -> Word:
        return Word(raw, "".join(self.pieces), self.traits, tuple(self.expansions))


def pattern_traits(unquoted: str) -> int:
    """Whether the unquoted characters of a word make it a glob or a brace expansion."""
    globs = "*" in unquoted or "?" in unquoted or 0 <= unquoted.find("[") < unquoted.rfind("]")
    in_braces = unquoted.partition("{")[2].rpartition("}")[0] if "{" in unquoted else ""
    return (GLOB if globs else 0) | (BRACES if "," in in_braces or ".." in in_braces else 0)


def hides_expansion(word: Word, signs: str = "$`") -> bool:
    """Whether `word` holds a quoted sign that would come alive if it were expanded twice."""
    expanded = "".join(expansion.raw for expansion in word.expansions)
    return any(word.text.count(sign) > expanded.count(sign) for sign in signs)


def _may_unbalance(expansion: Expansion) -> bool:
    """Whether a plain count of its parentheses might not come out even."""
    signs = ("case", "\n") if expansion.kind == "command" else ("(", ")")
    return expansion.kind != "arithmetic" and any(sign in expansion.raw for sign in signs)


class WordReader:
    """A cursor over the text. The parser supplies the grammar of nested commands."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.position = 0
        self.depth = depth

    def substitution(self) -> Script:
        """Read commands up to and including the closing parenthesis."""
        raise NotImplementedError

    def whole_script(self) -> Script:
        """Read commands up to the end of the text."""
        raise NotImplementedError

    def refuse(self, problem: str) -> NoReturn:
        line = self.text.count("\n", 0, self.position) + 1
        raise ShellSyntaxError(f"{problem} (line {line})")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.refuse(f"nested more than {MAX_DEPTH} deep")

    def reader_of(self, text: str) -> Self:
        return type(self)(text, self.depth + 1)

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.position)

    def take(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.position)
        if found:
            self.position += len(prefix)
        return found

    def scan(self, pattern: str) -> re.Match[str] | None:
        match = compiled(pattern).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def word(self) -> Word | None:
        """The word at the cursor, if one starts here."""
        start, draft, unquoted = self.position, _Draft(), []
        while True:
            if match := self.scan(_UNQUOTED):
                unquoted.append(match[0])
                draft.add(match[0])
            if not self._quoted_or_expanded(draft):
                break
        if self.position == start:
            return None
        draft.traits |= pattern_traits(" ".join(unquoted))
        word = draft.word(self.text[start : self.position])
        if word.traits & BRACES and (hides_expansion(word) or re.search(_MIXED_RANGE, word.text)):
            self.refuse("these braces could build an expansion")
        return word

    def heredoc_body(self) -> Word:
        """The whole text, read as the body of a heredoc whose marker is unquoted."""
        draft = _Draft()
        self._interpolated(draft, _IN_HEREDOC, escapable="$`\\")
        return draft.word(self.text)

    def arithmetic(self, start: int, quoted: bool = False) -> Expansion:
        """Read up to and including `))`."""
        inner = self._bracketed(")", quoted)
        if not self.take(")"):
            self.refuse("'((' is not closed by '))'; write '( (' for nested subshells")
        raw = self.text[start : self.position]
        # Bash counts the parentheses anew when it expands, and runs the text if they differ.
        if re.search(r"\s#", raw) or any(map(_may_unbalance, inner)):
            self.refuse("this arithmetic could be read as a command")
        return Expansion("arithmetic", raw, 0, quoted, (), inner)

    def _quoted_or_expanded(self, draft: _Draft) -> bool:
        """Read the quoted string, escape or expansion that starts here; False if none does."""
        character = self.text[self.position : self.position + 1]
        if character == '"':
            self._double_quoted(draft)
        elif character == "'":
            draft.traits |= QUOTED
            draft.add(self._single_quoted())
        elif character == "$":
            self._dollar(draft, quoted=False)
        elif character == "`":
            self._backticks(draft, quoted=False, escapable="$`\\")
        elif character == "\\":
            if self.position + 1 == len(self.text) and "\n" in self.text:
                self.refuse("a backslash ends the last line")  # Bash keeps it only at times.
            if not self.take(CONTINUATION):
                draft.traits |= ESCAPED
                draft.add(self.text[self.position + 1 : self.position + 2] or "\\")
                self.position = min(self.position + 2, len(self.text))
        elif character not in "<>":
            return False
        elif self.scan(r"[<>](?:\\\n)++\("):
            self.refuse(f"'{character}(' is split over two lines")
        elif self.at(("<(", ">(")):
            self.position += 2
            if self.at("("):  # Bash then counts parentheses, even in comments and heredocs.
                self.refuse("'((' is ambiguous here; write '( ('")
            draft.expand(self._commands("process", self.position - 2, quoted=False))
        else:
            return False
        return True

    def _single_quoted(self) -> str:
        end = self.text.find("'", self.position + 1)
        if end < 0:
            self.refuse("a single quote is not closed")
        content, self.position = self.text[self.position + 1 : end], end + 1
        return content

    def _double_quoted(self, draft: _Draft) -> None:
        draft.traits |= QUOTED
        self.position += 1
        self._interpolated(draft, _IN_QUOTES, escapable='$`\\"')
        if not self.take('"'):
            self.refuse("a double quote is not closed")

    def _interpolated(self, draft: _Draft, literal: str, escapable: str) -> None:
        while True:
            if match := self.scan(literal):
                draft.add(match[0])
            character = self.text[self.position : self.position + 1]
            if character == "$":
                self._dollar(draft, quoted=True)
            elif character == "`":
                self._backticks(draft, True, escapable)
            elif character != "\\":
                return
            elif not self.take(CONTINUATION):
                following = self.text[self.position + 1 : self.position + 2]
                escapes = following != "" and following in escapable
                draft.add(following if escapes else "\\")
                self.position += 1 + escapes

    def _dollar(self, draft: _Draft, quoted: bool) -> None:
        """Read what a `$` starts: `$x`, `${x}`, `$(…)`, `$((…))`, `$'…'`, or else a plain `$`."""
        start = self.position
        self.position += 1
        while self.take(CONTINUATION):
            pass
        if self.take("(("):
            draft.expand(self.arithmetic(start, quoted))
        elif self.take("("):
            draft.expand(self._commands("command", start, quoted))
        elif self.take("{"):
            draft.expand(self._parameter(start, quoted))
        elif self.at("["):
            self.refuse("'$[' is not supported")
        elif not quoted and self.at("'"):
            draft.traits |= DOLLAR_QUOTED
            draft.add(self._ansi_string())
        elif not quoted and self.at('"'):
            draft.traits |= DOLLAR_QUOTED
        elif name := self.scan(_VARIABLE):
            if self.at(CONTINUATION) and self.scan(r"(?:\\\n)++[\w({]"):
                self.refuse("a variable's name is split over two lines")
            if name[0] == "$" and self.at(("(", "{")):
                self.refuse("'$$' before a bracket is ambiguous")
            draft.expand(Expansion("variable", f"${name[0]}", 0, quoted))
        else:
            draft.traits |= ZSH_EXPANSION if self.at(("=", "~", "^")) else 0
            draft.add("$")

    def _commands(self, kind: str, start: int, quoted: bool) -> Expansion:
        script = self.substitution()
        return Expansion(kind, self.text[start : self.position], 0, quoted, script)

    def _backticks(self, draft: _Draft, quoted: bool, escapable: str) -> None:
        match = self.scan(_BACKTICKS) or self.refuse("a backtick is not closed")
        body = re.sub(rf"\\(?:([{re.escape(escapable)}])|\n)", r"\1", match[1])
        script = self.reader_of(body).whole_script()
        draft.expand(Expansion("backtick", match[0], 0, quoted, script))

    def _parameter(self, start: int, quoted: bool) -> Expansion:
        name = self.scan(_PARAMETER) or self.refuse("'${' is not followed by a name")
        if self.take("}") and name[0][0] not in "#!":
            return Expansion("variable", f"${{{name[0]}}}", 0, quoted)
        inner: tuple[Expansion, ...] = ()
        if self.position == name.end():
            index = self._bracketed("]", quoted) if self.take("[") else ()
            inner = index + self._bracketed("}", quoted)
        return Expansion("parameter", self.text[start : self.position], 0, quoted, (), inner)

    def _bracketed(self, closer: str, quoted: bool) -> tuple[Expansion, ...]:
        """Read up to and including `closer`, and return the expansions on the way."""
        self.descend()
        draft, unclosed, opener = _Draft(), 0, {")": "(", "]": "["}.get(closer)
        while True:
            self.scan(_IN_BRACKETS)
            if not unclosed and self.take(closer):
                break
            if self.position >= len(self.text) or (closer == "]" and self.at("}")):
                self.refuse(f"a closing '{closer}' is missing")
            if self.at(("'", "$'")):
                self._skip_inner_quotes()
            elif self.at(("<(", ">(")) and (quoted or opener):
                self.refuse("'<(' or '>(' inside an expansion is ambiguous")
            elif not self._quoted_or_expanded(draft):
                if opener:
                    unclosed += self.at(opener) - self.at(closer)
                self.position += 1
        self.depth -= 1
        # Bash may strip quotes and backslashes here before it expands.
        if (
            draft.traits & DOLLAR_QUOTED
            or hides_expansion(draft.word(""))
            or any(each.kind == "backtick" and "\\" in each.raw for each in draft.expansions)
        ):
            self.refuse("this quoting inside an expansion is ambiguous")
        return tuple(draft.expansions)

    def _skip_inner_quotes(self) -> None:
        """Whether single quotes in an expansion protect anything depends on its operator."""
        content = self._ansi_string() if self.take("$") else self._single_quoted()
        if re.search(r"""[$`"'}()]|\\\Z""", content):
            self.refuse("single quotes inside an expansion are ambiguous")

    def _ansi_string(self) -> str:
        match = self.scan(_ANSI_STRING) or self.refuse("a single quote is not closed")
        return re.sub(_ANSI_ESCAPE, self._ansi_character, match[1])

    def _ansi_character(self, match: re.Match[str]) -> str:
        escape = match[1]
        if escape[0] in "01234567":
            code = int(escape, 8) & 0xFF
        elif len(escape) > 1:
            code = int(escape[1:], 16)
        elif escape in "cx":
            code = 0
        else:
            return _ANSI_LETTERS.get(escape, match[0])
        highest = 0x10FFFF if escape[0] in "uU" else 0x7F  # A higher byte is no character.
        if not 0 < code <= highest or 0xD800 <= code <= 0xDFFF:
            self.refuse(f"the escape {match[0]} is not supported")
        return chr(code)
