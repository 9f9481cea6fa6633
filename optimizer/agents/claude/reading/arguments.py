"""The values that the client works out for variables and words, and those that it gives up on."""

import re

from optimizer.agents.claude import known
from optimizer.agents.claude.known import AWK_RUNS, SHELL_VARIABLES
from optimizer.light_typing import NamedTuple
from optimizer.shell import Command, Expansion, Word
from optimizer.shell.syntax import DOLLAR_QUOTED, ESCAPED, QUOTED

_MOST_SUBSTITUTED = 100_000
"""Characters in one command. Each `a=$a$a` doubles a value, so there has to be an end."""
_STUB = 100


def problem_in_setting(name: str, value: str) -> str:
    """Why the client will not have this variable set for later commands; empty if it will."""
    if (
        name in known.SHELL_VARIABLES
        or name.lower() in known.LOOKUP_VARIABLES
        or name.startswith(("LD_", "DYLD_"))
        or (name in known.INTEGER_VARIABLES and not value.isdigit())
    ):
        return f"It sets {name}, which the shell treats specially."
    return ""


class Variables:
    """Values by name. Changes can be taken back, which spares a copy for each nested scope."""

    def __init__(self) -> None:
        self._values: dict[str, str | None] = {}
        self._changes: list[tuple[dict[str, str | None], str, str | None]] = []
        self._substituted = 0

    def __contains__(self, name: str) -> bool:
        return self._values.get(name) is not None

    def substitute(self, name: str) -> str | None:
        """The value of `name`, if it is set. It is cut short once too much has been substituted."""
        value = self._values.get(name)
        self._substituted += len(value or "")
        return value and (value if self._substituted <= _MOST_SUBSTITUTED else value[:_STUB])

    def set(self, name: str, value: str | None) -> None:
        """Set a variable, or with None unset it."""
        self._changes.append((self._values, name, self._values.get(name)))
        self._values[name] = value

    def clear(self) -> None:
        """Unset them all."""
        if self._values:
            self._changes.append((self._values, "", None))
            self._values = {}

    def mark(self) -> int:
        """The present state, for `restore`."""
        return len(self._changes)

    def restore(self, mark: int) -> None:
        """Take back every change since `mark`."""
        while len(self._changes) > mark:
            self._values, name, value = self._changes.pop()
            self._values[name] = value


Argv = tuple[str, ...]

UNKNOWN = "\0"
"""Stands in a value for what is only known at run time. No command holds this character."""
LONG_HEREDOC = "\n"
"""Stands for `$(cat <<'EOF' … )` of several lines, which no rule and no later check sees."""

_VARIABLE = "It uses a variable whose value the client cannot know."
_SUBSTITUTION = "It passes the output of one command to another."
_OPTION = r"--?[\w\0]"
_QUOTED_TEXT = r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*"|(".*)"""
_MOST_EXPANSIONS = 100
"""In one word. Each is weighed against the whole word, so past this the value counts as unknown."""


class Value(NamedTuple):
    """What a word comes to, and why the client gives up on it, if it does."""

    text: str
    problem: str = ""


def spaced(arguments: Argv) -> str:
    """The arguments for a pattern to match: a space before each, and `_` for blanks inside."""
    return "".join([f" {'_'.join(each.split())}" for each in arguments])


def awk_would_run(text: str) -> bool:
    """Whether the client, taking `text` for an awk program, thinks that it runs commands."""
    return any(re.search(pattern, text) for pattern in AWK_RUNS)


def value_of(word: Word, variables: Variables, home: str, assigned: bool = False) -> Value:
    """Evaluate a word. `variables` are those set earlier; `assigned` is for the right of a `=`."""
    if not word.expansions:
        return Value(word.text, _problem_in_text(word))
    if len(word.expansions) > _MOST_EXPANSIONS:
        return Value(UNKNOWN, _VARIABLE)
    text, position, problem = "", 0, ""
    for expansion in word.expansions:
        value = _expanded(expansion, word, variables, home, assigned)
        text += word.text[position : expansion.offset] + value.text
        position = expansion.offset + len(expansion.raw)
        problem = problem or value.problem
    text += word.text[position:]
    if UNKNOWN in text and not assigned and re.match(_OPTION, text):
        problem = problem or "An option holds text that is only known at run time."
    return Value(text, problem)


def heredoc_text(expansion: Expansion) -> str | None:
    """The text that `$(cat <<'EOF' … )` stands for; None for any other expansion."""
    if len(expansion.script) != 1 or len(expansion.script[0].stages) != 1:
        return None
    node = expansion.script[0].stages[0]
    if not isinstance(node, Command) or node.assignments or len(node.redirects) != 1:
        return None
    heredoc, operator = node.redirects[0].heredoc, node.redirects[0].operator
    if not heredoc or operator != "<<" or [word.raw for word in node.words] != ["cat"]:
        return None
    return heredoc.body.text.rstrip("\n")


def _problem_in_text(word: Word) -> str:
    if word.traits & DOLLAR_QUOTED:
        return "It uses $'…' quoting."
    if "{" in word.raw and _could_be_braces(word):
        return "It holds what could be a brace expansion."
    if word.raw == "=" or (word.raw.endswith("$") and not word.traits & ESCAPED):
        return "The client's parser does not take a bare = or $."
    return ""


def _could_be_braces(word: Word) -> bool:
    # After a double quote that is never closed, only single quotes pair up.
    bare = re.sub(_QUOTED_TEXT, lambda rest: re.sub("'[^']*'", "", rest[1] or ""), word.raw)
    # An unescaped brace makes the whole word suspect; an escaped one, only what it encloses.
    is_open = "{" in bare.replace("\\{", "")
    suspect = word.text if is_open else bare.partition("{")[2].rpartition("}")[0]
    return "," in suspect or ".." in suspect


def _expanded(
    expansion: Expansion, word: Word, variables: Variables, home: str, assigned: bool
) -> Value:
    if expansion.kind == "arithmetic":
        is_constant = re.fullmatch(r"\$[\d\s()+*/%<>=!&|^~?:-]+", expansion.raw)
        is_alone = expansion.quoted and word.text == expansion.raw
        return Value(expansion.raw, "" if is_constant and not is_alone else _VARIABLE)
    if expansion.kind == "parameter" or expansion.raw.startswith("${"):
        return Value(UNKNOWN, _VARIABLE)
    if expansion.kind == "variable":
        return _variable(expansion, word, variables, home, assigned)
    if expansion.quoted and (body := heredoc_text(expansion)) is not None:
        is_alone = assigned or word.raw.endswith(f'"{expansion.raw}"')
        is_option = word.text[:1] == "-" or re.match(_OPTION, body)
        is_odd = not is_alone or is_option or awk_would_run(body)
        return Value(LONG_HEREDOC if "\n" in body else body, _SUBSTITUTION if is_odd else "")
    is_whole_value = assigned and word.raw == expansion.raw and expansion.kind != "process"
    is_followed = is_whole_value or _is_embedded(expansion, word)
    has_semicolon = any(pipeline.ending == ";" for pipeline in expansion.script)
    return Value(UNKNOWN, "" if is_followed and not has_semicolon else _SUBSTITUTION)


def _variable(
    expansion: Expansion, word: Word, variables: Variables, home: str, assigned: bool
) -> Value:
    name = expansion.raw[1:]
    following = word.text[expansion.offset + len(expansion.raw) :]
    if expansion.quoted and re.match(r"\[|:[a-zA-Z&]", following):
        return Value(UNKNOWN, "Zsh would read what follows a variable as a modifier.")
    if (value := variables.substitute(name)) is not None and UNKNOWN not in value:
        return Value(value, "It uses a variable that it sets itself.")
    if name == "HOME":
        return Value(home)
    is_in_place = (assigned and not word.traits & QUOTED) or _is_embedded(expansion, word)
    is_known = name in variables or name in SHELL_VARIABLES
    return Value(UNKNOWN, "" if is_known and is_in_place else _VARIABLE)


def _is_embedded(expansion: Expansion, word: Word) -> bool:
    """Whether it lies in double quotes with two or more literal characters."""
    unknown = sum(len(each.raw) for each in word.expansions if each.raw != "$HOME")
    return (
        expansion.quoted and f'"{expansion.raw}"' not in word.raw and len(word.text) > unknown + 1
    )
