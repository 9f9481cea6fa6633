"""What grading keeps track of: the shell's variables and folder, and the work done so far."""

from __future__ import annotations

from collections.abc import Iterable

MAX_VALUES = 32
PRODUCTION, STAGING, HOST, SECRETS = "production", "staging", "another host", "a file of secrets"
"""What a check can be aimed at."""

Values = tuple[str, ...]
"""Every value that something may have. Empty means that it could be anything."""


class ShellState:
    """Variables that were set in the text, and the folders in which the shell may be."""

    __slots__ = ("aim", "assigned", "folders", "left", "variables")

    def __init__(self, variables: dict[str, Values], folders: Values, aim: str = "") -> None:
        self.variables = variables
        self.folders = folders
        self.aim = aim
        """What exported variables point a check at, such as production."""
        self.assigned: frozenset[str] = frozenset()
        """The variables that surely no longer hold their value from the environment."""
        self.left: Values = ()
        """Folders of the project in which the shell still is if a `cd` failed."""

    @staticmethod
    def fresh(home: str, folder: str, aim: str = "") -> ShellState:
        """The state of a shell that has just started."""
        return ShellState({"HOME": (home,)}, (folder,), aim)

    def forget(self, name: str) -> None:
        """Give up on the value of one variable."""
        if name in self.variables:
            self.variables[name] = ()

    def copy(self) -> ShellState:
        """A state that can change apart from this one."""
        other = ShellState(dict(self.variables), self.folders, self.aim)
        other.assigned, other.left = self.assigned, self.left
        return other

    def merge(self, other: ShellState) -> None:
        """Allow for the shell being in either state."""
        self.aim, self.assigned = gravest_aim(self.aim, other.aim), self.assigned & other.assigned
        if self.left is not other.left:
            self.may_be_left_in(other.left)
        if self.folders is not other.folders:
            self.folders = either(self.folders, other.folders)
        for name in self.variables.keys() | other.variables.keys():
            ours, theirs = self.variables.get(name, ()), other.variables.get(name, ())
            if ours is not theirs:
                self.variables[name] = either(ours, theirs)

    def may_be_left_in(self, folders: Values) -> None:
        """Add to `left`. Of too many, those nearest to the top hold the most."""
        self.left = tuple(sorted(dict.fromkeys(self.left + folders), key=len)[:MAX_VALUES])

    def forget_changes(self, before: ShellState) -> bool:
        """Mark as unknown what has changed since `before`. True if another round may differ."""
        changed = [n for n, v in before.variables.items() if v and self.variables.get(n) is not v]
        moved = bool(before.folders) and self.folders is not before.folders
        self.variables = before.variables | dict.fromkeys(changed, ())
        self.assigned = before.assigned
        self.folders = () if moved else before.folders
        return moved or bool(changed) or self.aim != before.aim


def bounded(values: Iterable[str]) -> Values:
    """`values`, or anything if there are too many to try."""
    distinct = tuple({(type(value), value): value for value in values}.values())
    return distinct if len(distinct) <= MAX_VALUES else ()


def gravest_aim(*aims: str) -> str:
    """Production if that is among `aims`, or else the first that is not empty."""
    return PRODUCTION if PRODUCTION in aims else next(filter(None, aims), "")


def either(first: Values, second: Values) -> Values:
    """The values of something that is one or the other."""
    return bounded(first + second) if first and second else ()


MAX_STEPS = 50_000

_WORDS_PER_STEP = 4
_CHARACTERS_PER_STEP = 100


class TooMuchWorkError(Exception):
    """The command takes more than `MAX_STEPS`."""


class Budget:
    """Counts steps. One is about the work of grading a short command."""

    __slots__ = ("_steps",)

    def __init__(self) -> None:
        self._steps = 0.0

    def spend(self, steps: float = 0, *, words: int = 0, characters: int = 0) -> None:
        """Count some work, and stop the grading if it has become too much."""
        self._steps += steps + words / _WORDS_PER_STEP + characters / _CHARACTERS_PER_STEP
        if self._steps > MAX_STEPS:
            raise TooMuchWorkError
