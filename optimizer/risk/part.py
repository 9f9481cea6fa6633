"""The record that grows while one simple command is graded."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable
from functools import reduce

from optimizer.catalog import Catalog, Effect, Grade
from optimizer.catalog.arguments import DynamicArg, QuotedTilde, is_unknown
from optimizer.catalog.options import Invocation
from optimizer.light_typing import Any, NamedTuple, Protocol
from optimizer.risk.state import Budget, ShellState, Values, either
from optimizer.risk.verdict import Access, Finding, Layer, Segment, grade_of
from optimizer.workspace import Workspace
from optimizer.workspace.paths import names_in, native, resolve
from optimizer.workspace.places import Place, places_of

UNKNOWN_PLACE = frozenset([Place.UNKNOWN])
_EARLIER_FOLDERS = ("~+", "~-", *(f"~{digit}" for digit in range(10)))
_ANY_DEEP_FOLDER = "/a/b/c/d/e/f"
_FROM_THE_TOP = r"\\\\?[\w.$ -]{3,}\\[\w.$]"
_DOES_NOTHING = Finding("shell.syntax", Grade.READ, (Effect.PURE,), "runs no program")


class Stream(Protocol):
    """What flows through a pipe, a heredoc or a substitution."""

    @property
    def value(self) -> str | None:
        """Its text, a `DynamicArg` stand-in for it, or None where nothing is known."""

    @property
    def is_download(self) -> bool:
        """Whether it may hold text from the network."""

    @property
    def is_from_check(self) -> bool:
        """Whether it is the output of a check, or some lines of that."""

    @property
    def is_pipe(self) -> bool:
        """Whether another command writes it, rather than a file or a heredoc."""


class Given(NamedTuple):
    """A stream that needs no working out."""

    value: str | None = None
    is_download: bool = False
    is_pipe: bool = True
    is_from_check: bool = False


class Shell(Protocol):
    """What a part needs from the classifier that walks the script."""

    catalog: Catalog
    workspace: Workspace
    budget: Budget
    step_folders: list[str]
    """The folder of each step of a project script that is being graded, innermost last."""
    graded_steps: dict[Hashable, list[Finding]]
    """The harm in each step that the command has reached so far."""
    loose_options: set[str]
    """The options that a project script keeps in variables, or gives to its functions and files."""
    manifests: dict[Hashable, Any]
    written: dict[str, list[str]]
    """What the call has put into files so far, by path."""
    loop_depth: int

    def nested(self, text: str, state: ShellState, stdin: Stream | None = None) -> list[Segment]:
        """The segments of shell text that a command runs."""


class SegmentBuilder:
    """One simple command on its way to becoming a `Segment`."""

    def __init__(self, shell: Shell, state: ShellState, stdin: Stream | None) -> None:
        self.shell = shell
        self.findings: list[Finding] = []
        self.accesses: list[Access] = []
        self.layers: list[Layer] = []
        self.folders = state.folders
        self.other_folders: list[Values] = []
        """Where its other readings and its inner shells run."""
        self.aim = state.aim
        """What its variables and wrappers point it at, such as production."""
        self.filled: dict[str, bool] = {}
        """The files that its output goes to, each with whether it is emptied first."""
        self.depth = 0
        """How many programs deep the grading is: 2 for the `rm` of `sudo rm`."""
        self.printer: Invocation | None = None
        """The program whose output is the command's."""
        self.has_download = False
        """Whether one of its words holds text from the network."""
        self.is_self_contained = True
        """Whether it neither used its input nor touched the state, so that it can be cached."""
        self._state = state
        self._stdin = stdin

    @property
    def state(self) -> ShellState:
        """The shell's state. Looking at it makes the grade depend on the commands before."""
        self.is_self_contained = False
        return self._state

    @property
    def stdin(self) -> Stream | None:
        """The command's input. Looking at it makes the grade depend on the commands before."""
        self.is_self_contained = False
        return self._stdin

    @stdin.setter
    def stdin(self, stream: Stream | None) -> None:
        self.is_self_contained = False
        self._stdin = stream

    def paths(self, argument: str) -> Values:
        """Where `argument` may lead."""
        is_id = isinstance(argument, DynamicArg) and argument.is_id  # It names no folder.
        if (is_unknown(argument) and not is_id) or argument.startswith(_EARLIER_FOLDERS):
            return ()
        home = self.shell.workspace.home
        folders = ("/",) if argument.startswith(("/", "~")) else self.folders
        paths = [resolve(argument, folder, home) for folder in folders]
        self.shell.budget.spend(words=len(paths), characters=len("".join(paths)))
        if isinstance(argument, QuotedTilde):
            return (*paths, *self.paths(f"./{argument}"))
        # On Windows, a backslash separates names. `\bword` is more likely a pattern.
        if "\\" in argument[1:] and (argument[0] != "\\" or re.match(_FROM_THE_TOP, argument)):
            return (*paths, *self.paths(argument.replace("\\", "/")))
        return tuple(paths)

    def locate(self, role: str, argument: str) -> list[Access]:
        """`argument` as a path, for each folder in which the command may run."""
        workspace = self.shell.workspace
        if paths := self.paths(argument):
            return [Access(role, path, places_of(path, workspace)) for path in paths]
        # Even with its folder unknown, a name can give a path away.
        by_name = places_of(resolve(argument, _ANY_DEEP_FOLDER, workspace.home), workspace)
        places = UNKNOWN_PLACE | (by_name & {Place.SECRET, Place.PROTECTED})
        if isinstance(argument, DynamicArg) and argument.is_listed:
            places |= {Place.PROJECT}
        return [Access(role, argument, places)]

    def has_dashed_file(self) -> bool:
        """Whether a file in its folder is named like an option, which a glob would pass on."""
        known = self.shell.manifests
        for folder in self.folders:
            if ("dashed", folder) not in known:
                known["dashed", folder] = any(name[0] == "-" for name in names_in(folder))
        return any(known["dashed", folder] for folder in self.folders)

    def is_tracked(self, path: str) -> bool:
        """Whether `path` exists, and git tracks it or a file below it."""
        from optimizer.workspace.project import is_tracked

        known = self.shell.manifests
        if ("tracked", path) not in known:
            known["tracked", path] = os.path.lexists(native(path)) and is_tracked(path)
        return bool(known["tracked", path])

    def run_text(self, text: str, stdin: Stream | None) -> None:
        """Take in what a new shell does with `text`, given `stdin`."""
        for segment in self.shell.nested(text, self._new_shell(), stdin):
            self.findings += segment.findings
            self.accesses += segment.accesses
            self.other_folders.append(segment.folders)
            self.layers += [layer._replace(length=0) for layer in segment.layers]

    def take_harm_in(self, text: str) -> None:
        """Report what is destructive in shell text that the command probably runs.

        That is a guess, so it is asked about and never refused.
        """
        for segment in self.shell.nested(text, self._new_shell()):
            self.findings += [
                finding._replace(grade=Grade.DESTRUCTIVE, paths=segment.changed_by(finding))
                for finding in segment.findings
                if finding.grade >= Grade.DESTRUCTIVE and not segment.is_cleaner(finding)
            ]

    def _new_shell(self) -> ShellState:
        state = ShellState({"HOME": self.state.variables.get("HOME", ())}, self.folders, self.aim)
        state.left = self.state.left
        return state

    def segment(self, text: str) -> Segment:
        """The finished record of the command `text`."""
        findings = self.findings or [_DOES_NOTHING]
        if len(findings) > 1:
            # Among equals, the later finding is the more specific one.
            findings = sorted(dict.fromkeys(reversed(findings)), key=grade_of, reverse=True)
        return Segment(
            text,
            findings[0].grade,
            tuple(findings),
            tuple(self.accesses),
            tuple(self.layers),
            reduce(either, self.other_folders, self.folders),
            self.aim,
        )
