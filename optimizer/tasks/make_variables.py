"""Variables and functions of make.

Conditionals are not evaluated, so a variable has a list of possible values. Text is expanded once
per *variant*: in every combination while they are few, and then so that every value is seen.
"""

import posixpath
import re
from collections.abc import Callable

from optimizer.errors import PermoptError
from optimizer.workspace.project import checkout_of

UNKNOWN, UNKNOWN_FILES = "${MAKE_VALUE}", "${MAKE_VALUE_FILES}"
"""What a `$(shell)` prints: anything, or the names of files that exist."""
_BUILT_IN = {
    "MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar", "SHELL": "/bin/sh",
    **{name: f"$${{{name}}}" for name in ("HOME", "PATH", "USER", "TMPDIR", "GOPATH")},
    **{word[2:-1]: f"${word}" for word in (UNKNOWN, UNKNOWN_FILES)},
}  # fmt: skip
_MOST_CHARACTERS = 20_000_000
_COST_OF_A_REFERENCE = 50
_MOST_COMBINATIONS = 16

_Variant = dict[tuple[str, ...], int]
"""The option taken at each choice met so far."""


class MakeVariables:
    """The variables of one makefile. What expansion would run is collected in `commands`."""

    def __init__(self, folder: str, evaluate: Callable[[str], None]) -> None:
        known = {**_BUILT_IN, "CURDIR": folder, "PWD": folder}
        self.values = {name: [value] for name, value in known.items()}
        self.surely_set = set(known)
        """Every other variable may also be empty."""
        self._overrides: dict[str, list[str]] = {}
        self.commands: list[str] = []
        self._folder = folder
        self._evaluate = evaluate
        self._budget = _MOST_CHARACTERS

    def assign(self, name: str, operator: str, value: str, is_certain: bool) -> None:
        """Apply an assignment. One that is not certain adds to the possible values."""
        old = self.values.get(name, [])
        if operator == "?=":
            new, is_certain = [value], False
        elif operator == "+=":
            self.expand(value)  # Appending to a simple variable runs its $(shell) at once.
            starts = self._if_unset(name) + (old if is_certain else old[-1:])
            new = [f"{start} {value}".strip() for start in starts]
        elif operator == "=":
            new = [value]
        else:
            texts = self.expand(f"$(shell {value})" if operator == "!=" else value)
            new = [text.replace("$", "$$") for text in texts]
        kept = self._overrides.get(name, []) if is_certain else old
        self.values[name] = list(dict.fromkeys(kept + new))
        self.surely_set.add(name)

    def override(self, name: str, value: str) -> None:
        """Give `name` a value from the command line, which no assignment takes away."""
        self._overrides[name] = self.values[name] = [value.replace("$", "$$")]
        self.surely_set.add(name)

    def _if_unset(self, name: str) -> list[str]:
        return [] if name in self.surely_set and name in self.values else [""]

    def expand(self, text: str, local: dict[str, str] | None = None) -> list[str]:
        """Every variant of `text`."""
        if "$" not in text:
            return [text]
        texts = []
        variants: list[_Variant] = [{}]
        tried: set[tuple[tuple[str, ...], int]] = set()
        for variant in variants:
            decided = len(variant)
            texts.append(self._expand(text, local or {}, variant))
            met = list(variant.items())
            for position, (options, _) in enumerate(met[decided:], decided):
                for index in range(1, len(options)):
                    if len(variants) < _MOST_COMBINATIONS or (options, index) not in tried:
                        tried.add((options, index))
                        variants.append({**dict(met[:position]), options: index})
        return list(dict.fromkeys(texts))

    def words(self, text: str, local: dict[str, str] | None = None) -> list[str]:
        """The words of all variants of `text`."""
        return " ".join(self.expand(text, local)).split()

    def _expand(self, text: str, local: dict[str, str], variant: _Variant) -> str:
        pieces = []
        position = 0
        while (start := text.find("$", position)) >= 0:
            pieces.append(text[position:start])
            position = end_of_reference(text, start)
            inner = text[start + 1 : position]
            body = inner[1:-1] if len(inner) > 1 else inner
            pieces.append("$" if inner == "$" else self._reference(body, local, variant))
            self._budget -= len(pieces[-1]) + len(body) + _COST_OF_A_REFERENCE
            if self._budget < 0:
                raise PermoptError("The makefile's variables expand to too much text.")
        return "".join(pieces) + text[position:]

    def _reference(self, body: str, local: dict[str, str], variant: _Variant) -> str:
        if call := re.match(r"([a-z-]+)\s+", body):
            return self._function(call[1], body[call.end() :], local, variant)
        name, _, substitution = self._expand(body, local, variant).partition(":")
        if name in local:
            value = local[name]
        else:
            # A variable is empty within itself, which ends a cycle.
            text = _choose(self.values.get(name, []) + self._if_unset(name), variant)
            value = self._expand(text, {**local, name: ""}, variant)
        old, has_new, new = substitution.partition("=")
        prefix = "" if "%" in old else "%"
        return _substitute(prefix + old, prefix + new, value) if has_new else value

    def _function(self, name: str, rest: str, local: dict[str, str], variant: _Variant) -> str:
        """The value of `$(name rest)`. That of `$(shell date)` is unknown, and `date` is noted."""

        def expand(text: str, **more: str) -> str:
            return self._expand(text, {**local, **more}, variant)

        if name == "shell":
            self.commands.append(command := expand(rest))
            return self._output_of(command.strip())
        if name == "eval":
            self._evaluate(expand(rest))
            return ""
        written = split_outside_references(rest, ",")
        if name == "foreach" and len(written) > 2:
            words = expand(written[1]).split()
            return " ".join(expand(",".join(written[2:]), **{written[0].strip(): w}) for w in words)
        if name == "if" and len(written) > 1:
            expand(written[0])
            return expand(_choose([written[1], ",".join(written[2:])], variant))
        arguments = [expand(argument) for argument in written]
        if name == "call":
            numbered = {str(number): value for number, value in enumerate(arguments)}
            return self._reference(arguments[0].strip(), {**local, **numbered}, variant)
        if name == "or":
            return _choose(arguments, variant)
        return _text_function(name, arguments)

    def _output_of(self, command: str) -> str:
        if lookup := re.match(r"(?:which|command -v) ([\w.-]+)", command):
            return lookup[1]
        if path := re.fullmatch(r"dirname (/[\w./-]+)", command):
            return posixpath.dirname(path[1])
        if command == "pwd":
            return self._folder
        if command == "git rev-parse --show-toplevel":
            return checkout_of(self._folder, home="") or UNKNOWN
        lists_files = re.match(r"(?:find|ls|git ls-files)\b(?!.*\b(?:sed|awk|cut)\b)", command)
        return UNKNOWN_FILES if lists_files else UNKNOWN


def _choose(options: list[str], variant: _Variant) -> str:
    return options[variant.setdefault(tuple(options), 0)] if len(options) > 1 else options[0]


def _text_function(name: str, arguments: list[str]) -> str:
    """A function that selects from its last argument is taken to select all of it."""
    match name, arguments:
        case (("info" | "warning" | "error" | "file" | "origin" | "flavor" | "words"), _):
            return ""
        case "subst", [old, new, text]:
            return text.replace(old, new) if old else text
        case "patsubst", [old, new, text]:
            return _substitute(old.strip(), new.strip(), text)
        case "addprefix", [prefix, text]:
            return _substitute("%", f"{prefix}%", text)
        case "addsuffix", [suffix, text]:
            return _substitute("%", f"%{suffix}", text)
        case "notdir", [text]:
            return " ".join(map(posixpath.basename, text.split()))
        case "basename", [text]:
            return " ".join(posixpath.splitext(word)[0] for word in text.split())
        case "dir", [text]:
            return " ".join(f"{posixpath.dirname(word) or '.'}/" for word in text.split())
    return arguments[-1].strip()


def stem_of(word: str, pattern: str) -> str | None:
    """What `%` stands for if `word` matches `pattern`."""
    prefix, has_stem, suffix = pattern.partition("%")
    if has_stem and word.startswith(prefix) and word[len(prefix) :].endswith(suffix):
        return word[len(prefix) :].removesuffix(suffix)
    return "" if word == pattern else None


def _substitute(old: str, new: str, text: str) -> str:
    """A word with an open end may match: `%.py` to `%.ok` turns `src/*` into `src/*.ok`."""

    def stem_in(word: str) -> str | None:
        stem = stem_of(word, old)
        return (stem or word) if word.endswith(("*", UNKNOWN, UNKNOWN_FILES)) else stem

    stems = ((word, stem_in(word)) for word in text.split())
    return " ".join(word if stem is None else new.replace("%", stem, 1) for word, stem in stems)


def end_of_reference(text: str, start: int) -> int:
    """The position after the reference whose `$` is at `start`."""
    brackets = {"(": r"[()]", "{": r"[{}]"}.get(text[start + 1 : start + 2])
    if brackets is None:
        return start + 2
    depth = 0
    for bracket in re.compile(brackets).finditer(text, start):
        depth += 1 if bracket[0] in "({" else -1
        if depth == 0:
            return bracket.end()
    raise PermoptError("The makefile has a variable reference that is never closed.")


def split_outside_references(text: str, separator: str, most: int = -1) -> list[str]:
    """`str.split` for one character, blind to what is inside `$(...)`."""
    pieces: list[str] = []
    start = position = 0
    marks = re.compile(rf"\$|(?<!\\){separator}")
    while len(pieces) != most and (mark := marks.search(text, position)):
        if mark[0] == "$":
            position = end_of_reference(text, mark.start())
        else:
            pieces.append(text[start : mark.start()])
            start = position = mark.end()
    return [*pieces, text[start:]]
