"""What grading returns: findings, grouped into the segments of a command."""

from __future__ import annotations

from enum import StrEnum, auto

from optimizer.catalog import Effect, Entry, Grade
from optimizer.catalog.options import Invocation
from optimizer.light_typing import NamedTuple
from optimizer.workspace.places import TEMPORARY_FOLDERS, Place

_PRECIOUS = frozenset((Place.ROOT, Place.SECRET, Place.PROTECTED, Place.UNKNOWN))
NEW_TEMPORARY_PATH = "/tmp/tmp.XXXXXX"
"""Stands for whatever mktemp prints."""
_IMPURE = [effect for effect in Effect if effect is not Effect.PURE]


class FindingKind(StrEnum):
    """Where a finding comes from. Code goes by this, and never by how an id is spelt."""

    CATALOG = auto()
    """An entry or a hazard."""
    PATH = auto()
    """A path that is read, written or deleted."""
    VALUE = auto()
    """Where a check writes, or what it is aimed at. No wildcard rule can judge that."""
    PATTERN = auto()
    """One of the user's own patterns."""
    UNKNOWN_PROGRAM = auto()
    UNKNOWN_OPTION = auto()
    UNKNOWN_SCRIPT = auto()
    """A project script that no manifest defines, and that is not named as a check."""
    DOWNLOAD = auto()
    """A package that is fetched in order to be run."""
    FUNCTION = auto()
    PROGRAM_FILE = auto()
    """Code in a file of the project."""
    INLINE_CODE = auto()
    SCRIPT_NAME = auto()
    """What the name of a project script says."""
    VARIABLE_SET = auto()
    VARIABLE_USED = auto()
    COMPUTED = auto()
    """A word or a folder that is only known at run time."""
    UNREAD = auto()
    """Text that does not parse or is past a limit, and so could hold anything."""
    DOUBT = auto()
    """Anything else that permopt cannot see through."""


class Finding(NamedTuple):
    """One thing that a command does. `id` is stable, such as `git.push.force`."""

    id: str
    grade: Grade
    effects: tuple[Effect, ...]
    reason: str
    safer: str = ""
    file: str = ""
    """The program file that is run, or the function that is defined."""
    step: str = ""
    """The innermost step of a project script that does it."""
    kind: FindingKind = FindingKind.CATALOG
    paths: tuple[Access, ...] = ()
    """The paths that it would lose, where those are not simply all that its segment changes."""


class Access(NamedTuple):
    """A path that a command uses. `role` is one of the path roles in docs/catalog.md."""

    role: str
    path: str
    places: frozenset[Place]

    @property
    def is_precious(self) -> bool:
        """Whether it is a whole tree, a secret, protected or unknown."""
        return not self.places.isdisjoint(_PRECIOUS)

    @property
    def is_disposable(self) -> bool:
        """Whether it is build output, or a named path below a temporary folder."""
        if self.is_precious:
            return False
        if Place.TEMPORARY not in self.places:
            return Place.BUILD in self.places
        folder = self.path.rstrip("/*.")
        is_shared = folder in TEMPORARY_FOLDERS or folder.endswith("/AppData/Local/Temp")
        if "/var/folders/" in folder:  # macOS keeps each user's at /var/folders/ab/cdef/T.
            is_shared = folder.partition("/var/folders/")[2].count("/") < 3
        # If mktemp fails, `"$T"/*` is `/*`.
        return not is_shared and self.path != f"{NEW_TEMPORARY_PATH}/*"


class Layer(NamedTuple):
    """One program of a segment: `sudo git -C d push -f` has a layer for sudo and one for git.

    Words are counted from the end of the command, which all layers share.
    """

    invocation: Invocation | None
    """How the program reads its arguments; None if the catalog does not know it."""
    plain: str
    """The program by its bare name, without the options before its subcommand: `git push -f`."""
    length: int
    """The number of its words, program included."""
    after_head: int
    """The number of words after its last subcommand."""
    modes: tuple[int, ...] = ()
    """Where the options that change what it does stand, as the number of words after each."""


class Segment(NamedTuple):
    """One simple command, with whatever it runs in turn."""

    text: str
    grade: Grade
    findings: tuple[Finding, ...]
    """Worst first."""
    accesses: tuple[Access, ...] = ()
    layers: tuple[Layer, ...] = ()
    folders: tuple[str, ...] = ()
    """Where it may run; empty if that is only known at run time."""
    aim: str = ""
    """What its variables and wrappers point it at, such as production."""

    @property
    def reason(self) -> str:
        """Why it has its grade."""
        return self.findings[0].reason

    @property
    def effects(self) -> list[Effect]:
        """Its effects, mildest first."""
        return _effects(self.findings)

    @property
    def innermost(self) -> Invocation | None:
        """The program that it comes down to, if the catalog knows it."""
        return self.layers[-1].invocation if self.layers else None

    @property
    def is_unknown(self) -> bool:
        """Whether it runs a program or subcommand that the catalog does not know."""
        return any(finding.kind is FindingKind.UNKNOWN_PROGRAM for finding in self.findings)

    def is_tidying(self, finding: Finding) -> bool:
        """Whether `finding` only changes what is named as build output or temporary files."""
        changed = self.changed_by(finding)
        is_waste = bool(changed) and all(access.is_disposable for access in changed)
        return is_waste or self.is_cleaner(finding)

    def is_cleaner(self, finding: Finding) -> bool:
        """Whether `finding` is that of a command such as `cargo clean`."""
        return any(entry.id == finding.id and entry.tidies for entry in self._entries)

    def changed_by(self, finding: Finding) -> tuple[Access, ...]:
        """The paths that `finding` is about. Empty if its harm is not only to local files."""
        if finding.paths:
            return finding.paths
        owners = [
            entry
            for entry in self._entries
            if entry.changes_its_operands and f"{finding.id}.".startswith(f"{entry.id}.")
        ]
        is_path = finding.kind is FindingKind.PATH and Effect.READ_LOCAL not in finding.effects
        if Effect.NETWORK in finding.effects or not (is_path or owners):
            return ()
        roles = {access.role for access in self.accesses} - {"name"}
        if owners and finding.grade >= Grade.DESTRUCTIVE:
            # It is about the program's own operands: not a redirect, but what mv takes away.
            roles = {*owners[0].bare_roles}
        return tuple(
            access
            for access in self.accesses
            if access.role in roles - {"read"} and Place.NULL not in access.places
        )

    @property
    def _entries(self) -> list[Entry]:
        return [layer.invocation.entry for layer in self.layers if layer.invocation]


class Verdict(NamedTuple):
    """The grade of a whole command or script: that of its worst segment."""

    grade: Grade
    segments: tuple[Segment, ...]

    @property
    def tier(self) -> str:
        """green, yellow or red."""
        return self.grade.tier

    @property
    def level(self) -> str:
        """safe, moderate, high or critical."""
        return self.grade.level

    @property
    def findings(self) -> list[Finding]:
        """The findings of all segments, worst first."""
        found = [finding for segment in self.segments for finding in segment.findings]
        return sorted(found, key=grade_of, reverse=True)

    @property
    def effects(self) -> list[Effect]:
        """All effects, mildest first."""
        return _effects(self.findings)

    @property
    def innermost(self) -> Invocation | None:
        """The program that the last segment comes down to, if the catalog knows it."""
        return self.segments[-1].innermost if self.segments else None

    @property
    def reasons(self) -> list[str]:
        """Why it has its grade."""
        return list(dict.fromkeys(f.reason for f in self.findings if f.grade is self.grade))

    @property
    def matched(self) -> list[str]:
        """The ids of the entries and hazards that matched, worst first."""
        return list(dict.fromkeys(finding.id for finding in self.findings))


def grade_of(judged: Finding | Segment | Verdict) -> Grade:
    """A key for sorting by grade."""
    return judged.grade


def review_finding(identifier: str, reason: str, kind: FindingKind = FindingKind.DOUBT) -> Finding:
    """A finding for what permopt cannot see through. Unknown is never green."""
    return Finding(identifier, Grade.REVIEW, (Effect.EXEC,), reason, kind=kind)


def at_run_time(argument: str) -> Finding:
    """The finding for a word that could turn into a hazard."""
    reason = f"{argument} is only known at run time and could be harmful"
    return review_finding("word.unknown", reason, FindingKind.COMPUTED)


def program_file(word: str) -> Finding:
    """The finding for running code from a file of the project."""
    reason = f"runs the program file {word}"
    return review_finding("program.file", reason, FindingKind.PROGRAM_FILE)._replace(file=word)


def _effects(findings: list[Finding] | tuple[Finding, ...]) -> list[Effect]:
    if len(findings) == 1 and len(findings[0].effects) == 1:
        return list(findings[0].effects)
    found = {effect for finding in findings for effect in finding.effects}
    return [effect for effect in _IMPURE if effect in found] or [Effect.PURE]
