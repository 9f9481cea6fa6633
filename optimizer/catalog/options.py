"""The one option parser: sorts a program's arguments into subcommands, options and operands."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.catalog.arguments import DynamicArg, is_unknown, tail_of
from optimizer.catalog.entry import Entry

# An operand in one of these roles says what to run, and takes all the arguments that follow it.
CODE_ROLES = ("command", "shell", "program")
_SPELLED_AS_LISTED = frozenset(("bundle", "exact", "ordered"))
# The options that supply a first operand: `sed -e SCRIPT`, `grep -e PATTERN`, `grep -f FILE`.
_STAND_INS = {"pattern": ("pattern", "read"), "script": ("script",)}
_NO_VALUE = ("flag", "attached", "unknown")


class Option:
    """An option as given. `name` is its spelling in the catalog, if it is there."""

    __slots__ = ("command", "is_exact", "name", "position", "role", "value")

    def __init__(self, name: str, role: str, value: str | None, position: int, is_exact: bool):
        self.name = name
        self.role = role
        self.value = value
        self.position = position
        self.is_exact = is_exact
        self.command: Sequence[str] = ()


class Invocation:
    """`arguments`, read as the program of `entry` would read them."""

    def __init__(self, entry: Entry, arguments: Sequence[str]) -> None:
        self.entry = entry
        """The most specific subcommand found."""
        self.arguments = arguments
        self.subcommands: list[str] = []
        self.options: list[Option] = []
        self.earlier: list[tuple[Entry, list[Option]]] = []
        """Options that belong to a parent alone, such as `-C` in `git -C dir log`."""
        self.operands: list[str] = []
        self.rest: Sequence[str] = ()
        """The arguments from an inner command or program file onwards."""
        self.head = 0
        """How many arguments it takes to reach the last subcommand."""
        self.first_operand = len(arguments)
        self.unclear: str | None = None
        """An argument that leaves it open which subcommand or inner command runs."""
        self.options_ended = False
        self._live = [entry]
        """The entries whose subcommands may come next: a word can fit several globs."""
        self._position = 0
        self._loose: str | None = None
        """The latest unknown option, which may have taken a word for its value."""
        self._maybe_values: set[int] = set()
        """Positions of words that the option before them may take for its value."""
        self._read()
        self.operand_roles = self._operand_roles()
        """The role of each operand; none at all if the entry names no roles."""

    def has(self, names: frozenset[str], *, surely: bool = True) -> bool:
        """Whether one of these options is given in full and not switched off again.

        It is not `surely` given where the option before it may take it for a value.
        """
        given = [option for option in self.options if option.name in names]
        if not given or any(option.role == "flag" and _is_off(option.value) for option in given):
            return False
        # They are often spellings of one option, so switching off any of them switches off all.
        negations = {f"--no-{name.lstrip('-')}" for name in names}
        if any(option.name in negations for option in self.options):
            return False
        end = self.first_operand if "ordered" in self.entry.style else len(self.arguments)
        doubtful = self._maybe_values if surely else ()
        return any(
            option.is_exact and option.position < end and option.position not in doubtful
            for option in given
        )

    def may_have(self, names: frozenset[str]) -> bool:
        """Counts abbreviations too, since an option that the catalog lacks keeps its spelling."""
        return any(name.startswith(option.name) for option in self.options for name in names)

    @property
    def searches_its_folder(self) -> bool:
        """Whether it is a search that names no file, and so may read all that is around it."""
        entry = self.entry
        if "read" in self.operand_roles:
            return False
        if entry.searches_with:
            return self.may_have(entry.searches_with)
        return "pattern" in entry.roles[:1] or "searches" in entry.traits

    def _operand_roles(self) -> list[str]:
        roles, count = self.entry.roles, len(self.operands)
        if not (roles and count):
            return []
        stand_ins = _STAND_INS.get(roles[0])
        if stand_ins and any(option.role in stand_ins for option in self.options):
            return self.entry.roles_for(count + 1)[1:]
        return self.entry.roles_for(count)

    def _read(self) -> None:
        arguments = self.arguments
        if "dashless" in self.entry.style and arguments and arguments[0].isalpha():
            self._position = 1
            for letter in arguments[0]:
                self._add(f"-{letter}", None, 0)
        while self._position < len(arguments):
            word = arguments[self._position]
            self._position += 1
            if self.entry.has_children and not self.operands and self._descend(word):
                self.options_ended = False
            elif self.options_ended or word[:1] != "-" or word == "-" or self._is_passing_on:
                self._operand(word)
            elif word == "--":
                # An option that we do not know may take "--" for its value.
                self.options_ended = arguments[self._position - 2] is not self._loose
            else:
                self._option(word)

    @property
    def _is_passing_on(self) -> bool:
        """Whether the words that are left go to a project script, as after `pnpm test`."""
        entry = self.entry
        return entry.passes_arguments and entry.runs_tasks and bool(entry.task or self.operands)

    def _descend(self, word: str) -> bool:
        if isinstance(word, DynamicArg):
            start = word.split("$")[0].split("`")[0].split("*")[0]
            if not word.startswith("-") and self.entry.could_select(start):
                self.unclear = word
            return False
        found = [child for entry in self._live for child in entry.children_for(word)]
        if not found or any(option.role == "script" for option in self.options):
            return False
        if self.entry.before_subcommand:
            self.earlier.append((self.entry, self.options))
            self.options = []
        self.entry, self.head = found[0], self._position
        for option in self.options:  # The subcommand may give an earlier option a new meaning.
            if option.value is not None:
                option.role = self.entry.options.get(option.name, option.role)
        self._live = found[:1] if self.entry.roles else found
        self.subcommands.append(word)
        self.unclear, self._loose = self.unclear or self._loose, None
        return True

    def _operand(self, word: str) -> None:
        index, roles = len(self.operands), self.entry.roles
        self.first_operand = min(self.first_operand, self._position - 1)
        if index < len(roles) and roles[index] in CODE_ROLES:
            self.rest, self._position = self.arguments[self._position - 1 :], len(self.arguments)
            self.unclear = self.unclear or self._loose
            return
        if index == 0 and self.entry.runs_tasks and not self.entry.task:
            self.unclear = self.unclear or self._loose
        self.operands.append(word)

    def _option(self, word: str) -> None:
        entry, position = self.entry, self._position - 1
        written, equals, _ = word.partition("=")
        value = tail_of(word, len(written) + 1) if equals else None
        if written in entry.options and (len(written) > 2 or not equals):
            self._add(written, value, position)
            return
        is_long = word[1] == "-"
        names, is_exact = _long_names(entry, written)
        # PowerShell abbreviates options with one dash too, as in `-Rec`.
        if is_exact or (names and (is_long or entry.style >= {"one-dash", "any-case"})):
            for name in names:
                self._add(name, value, position, is_exact, takes_next=name is names[-1])
        elif is_long or "bundle" not in entry.style:
            self._add(written, value, position)
        else:
            for name in names:
                self._add(name, value, position, is_exact=False, takes_next=False)
            self._bundle(word, position)

    def _bundle(self, word: str, position: int) -> None:
        is_exact = True
        for index in range(1, len(word)):
            name = f"-{word[index]}"
            role = self.entry.options.get(name, "unknown")
            has_equals = word.startswith("=", index + 1)
            if role in ("flag", "unknown") and not has_equals:
                self._add(name, None, position, is_exact)
                # The letters after an unknown one may be its value.
                is_exact = is_exact and role == "flag"
                continue
            value = tail_of(word, index + 2 if has_equals else index + 1)
            self._add(name, value if len(word) > index + 1 else None, position, is_exact)
            return

    def _add(
        self,
        name: str,
        value: str | None,
        position: int,
        is_exact: bool = True,
        takes_next: bool = True,
    ) -> None:
        role = self.entry.options.get(name, "unknown")
        option = Option(name, role, value, position, is_exact)
        self.options.append(option)
        following = self.arguments[self._position : self._position + 1]
        if role == "command":
            option.command = ([value] if value else []) + self._until_terminator()
        elif value is not None or not following:
            return
        elif role == "unknown" and not name[1:].isdigit():
            self._loose = self.arguments[position]
            self._maybe_values.add(self._position)
        elif role not in _NO_VALUE and self._is_value(following[0], role, is_exact):
            option.value = following[0]
            if takes_next:
                self._position += 2 if role == "pair" else 1
        elif role not in _NO_VALUE:
            self._maybe_values.add(self._position)

    def _is_value(self, word: str, role: str, is_exact: bool) -> bool:
        """Some programs never take an option for a value, so a hazard is not swallowed as one."""
        if not word.startswith("-"):
            return True
        name = word.partition("=")[0]
        return is_exact and not (role in ("text", "output") and name in self.entry.hazard_options)

    def _until_terminator(self) -> list[str]:
        """The words of `-exec … ;` or `-exec … {} +`."""
        words: list[str] = []
        while self._position < len(self.arguments):
            word = self.arguments[self._position]
            self._position += 1
            if word == ";" or (word == "+" and words[-1:] == ["{}"]):
                break
            if is_unknown(word):
                self.unclear = word
            words.append(word)
        return words


def _long_names(entry: Entry, written: str) -> tuple[list[str], bool]:
    """The known options that `written` may stand for, and whether it names one in full."""
    style = entry.style
    if not (written[1:2] == "-" or "one-dash" in style or "any-case" in style):
        return [], False
    if style <= _SPELLED_AS_LISTED:
        return [], False
    fold = str.lower if "any-case" in style else str
    bare = fold(written.lstrip("-") if "one-dash" in style else written)
    longer = []
    for name in entry.options:
        known = fold(name.lstrip("-") if "one-dash" in style else name)
        if known == bare:
            return [name], True
        if "abbreviate" in style and known.startswith(bare) and len(written) > 2:
            longer.append(name)
    return longer, False


def _is_off(value: str | None) -> bool:
    return value is not None and (
        isinstance(value, DynamicArg)
        or value.lower() in ("false", "f", "0", "no", "none", "off", "")
    )
