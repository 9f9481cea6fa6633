"""The shell's state as far as the text shows it: variables and the current folder."""

from __future__ import annotations

from collections.abc import Iterable

MAX_VALUES = 32

Values = tuple[str, ...]
"""Every value that something may have. Empty means that it could be anything."""


class Scope:
    """Variables that were set in the text, and the folders in which the shell may be."""

    __slots__ = ("aim", "assigned", "folders", "variables")

    def __init__(self, variables: dict[str, Values], folders: Values, aim: str = "") -> None:
        self.variables = variables
        self.folders = folders
        self.aim = aim
        """What exported variables point a check at, such as production."""
        self.assigned: frozenset[str] = frozenset()
        """The variables that surely no longer hold their value from the environment."""

    @staticmethod
    def fresh(home: str, folder: str, aim: str = "") -> Scope:
        """The state of a shell that has just started."""
        return Scope({"HOME": (home,)}, (folder,), aim)

    def forget(self, name: str) -> None:
        """Give up on the value of one variable."""
        if name in self.variables:
            self.variables[name] = ()

    def copy(self) -> Scope:
        """A state that can change apart from this one."""
        other = Scope(dict(self.variables), self.folders, self.aim)
        other.assigned = self.assigned
        return other

    def merge(self, other: Scope) -> None:
        """Allow for the shell being in either state."""
        self.aim, self.assigned = self.aim or other.aim, self.assigned & other.assigned
        if self.folders is not other.folders:
            self.folders = _either(self.folders, other.folders)
        for name in self.variables.keys() | other.variables.keys():
            ours, theirs = self.variables.get(name, ()), other.variables.get(name, ())
            if ours is not theirs:
                self.variables[name] = _either(ours, theirs)

    def forget_changes(self, before: Scope) -> bool:
        """Give up on whatever differs from `before`, and say whether anything known did."""
        changed = [n for n, v in before.variables.items() if v and self.variables.get(n) is not v]
        moved = bool(before.folders) and self.folders is not before.folders
        self.variables = before.variables | dict.fromkeys(changed, ())
        self.assigned = before.assigned
        self.folders = () if moved else before.folders
        return moved or bool(changed)


def bounded(values: Iterable[str]) -> Values:
    """`values`, or anything if there are too many to try."""
    distinct = tuple({(type(value), value): value for value in values}.values())
    return distinct if len(distinct) <= MAX_VALUES else ()


def _either(first: Values, second: Values) -> Values:
    return bounded(first + second) if first and second else ()
