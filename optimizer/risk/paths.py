"""What it means to read, write or delete each kind of path."""

from __future__ import annotations

import os
import re

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import DynamicArg
from optimizer.risk.part import UNKNOWN_PLACE, SegmentBuilder
from optimizer.risk.verdict import Access, Finding, FindingKind
from optimizer.workspace.paths import has_glob, native
from optimizer.workspace.places import Place

_STDIN = ("/dev/stdin", "/dev/fd/0")
_OUTPUT_ROLES = ("output", "empty")
_EFFECTS = {
    "read": (Effect.READ_LOCAL,),
    "create": (Effect.WRITE_LOCAL,),
    "write": (Effect.WRITE_LOCAL,),
    "delete": (Effect.DESTRUCTIVE,),
}
# For each role, the first kind that fits decides.
_GRADES: dict[str, tuple[tuple[Place, Grade, str], ...]] = {
    "name": (),
    "read": (
        (Place.SECRET, Grade.REVIEW, "reads {}, which holds secrets"),
        (Place.DEVICE, Grade.REVIEW, "reads the device {}"),
        (Place.PROJECT, Grade.READ, ""),
        (Place.UNKNOWN, Grade.REVIEW, "reads {}, a path only known at run time"),
        (Place.ROOT, Grade.REVIEW, "reads all of {}, secrets included"),
    ),
    "create": (
        (Place.NULL, Grade.READ, ""),
        (Place.PROTECTED, Grade.REVIEW, "creates {}, among git's or the agent's own files"),
        (Place.PROJECT, Grade.EDIT, "creates {}"),
        (Place.TEMPORARY, Grade.EDIT, "creates {}"),
        (Place.UNKNOWN, Grade.REVIEW, "creates {}, a path only known at run time"),
        *((place, Grade.REVIEW, "creates {}, outside the project") for place in Place),
    ),
    "write": (
        (Place.NULL, Grade.READ, ""),
        (Place.DEVICE, Grade.CRITICAL, "writes onto the device {}"),
        (Place.PROTECTED, Grade.RISKY, "writes {}, one of git's or the agent's own files"),
        (Place.SECRET, Grade.RISKY, "writes {}, which holds secrets"),
        (Place.SYSTEM, Grade.RISKY, "writes the system file {}"),
        (Place.UNKNOWN, Grade.REVIEW, "writes {}, a path only known at run time"),
        (Place.TEMPORARY, Grade.EDIT, "writes the temporary file {}"),
        (Place.PROJECT, Grade.REVIEW, "writes {}, and may overwrite work"),
        *((place, Grade.RISKY, "writes {}, outside the project") for place in Place),
    ),
    "delete": (
        (Place.DEVICE, Grade.CRITICAL, "removes the device {}"),
        (Place.SYSTEM, Grade.DESTRUCTIVE, "removes the system file {}"),
        *((place, Grade.RISKY, "removes {}") for place in Place),
    ),
}
PATH_ROLES = frozenset((*_GRADES, *_OUTPUT_ROLES))


def access(
    part: SegmentBuilder, role: str, argument: str, identifier: str = "", *, keeps: bool = False
) -> None:
    """Record and grade a use of the path `argument`. Appending `keeps` what a file held."""
    is_pipe = (
        isinstance(argument, DynamicArg) and argument[:2] in ("<(", ">(") and argument[-1] == ")"
    )
    if (is_pipe or argument == "-") and role != "delete":
        return
    if role == "delete":
        from optimizer.risk import losses

        located = losses.deleted_by(part, argument)
    else:
        located = part.locate(role, argument)
    for found in located:
        if role == "write" and found.path in _STDIN:  # That opens whichever file the input is.
            found = found._replace(places=UNKNOWN_PLACE)
        part.accesses.append(found)
        if role in _OUTPUT_ROLES:
            finding = output_finding(part, found, argument, identifier)
        else:
            finding = _finding(found, argument, identifier)
        if finding:
            part.findings.append(finding)
        if role in ("write", "delete") and Place.NULL not in found.places:
            from optimizer.risk import losses

            losses.note_loss(part, found, argument, keeps)


def _finding(found: Access, written: str, identifier: str) -> Finding | None:
    for place, grade, reason in _GRADES[found.role]:
        if place in found.places:
            if grade is Grade.READ:
                return None
            is_computed = (found.role, place) == ("read", Place.UNKNOWN)
            kind = (
                FindingKind.CATALOG
                if identifier
                else FindingKind.COMPUTED
                if is_computed
                else FindingKind.PATH
            )
            identifier = identifier or f"path.{found.role}.{place}"
            effects = _EFFECTS[found.role]
            return Finding(identifier, grade, effects, reason.format(written), kind=kind)
    return None


_NEVER_OUTPUT = frozenset((Place.ROOT, Place.SECRET, Place.PROTECTED, Place.UNKNOWN))


def output_finding(
    part: SegmentBuilder, found: Access, written: str, identifier: str
) -> Finding | None:
    """The grade of overwriting (`output`) or emptying (`empty`) a path.

    `--junitxml=report.xml` is a check, and `--junitxml=tests/test_app.py` destroys a source.
    """
    if Place.NULL in found.places:
        return None
    grade, remark = _grade(part, found)
    is_emptied = found.role == "empty"
    effect = Effect.DESTRUCTIVE if is_emptied and grade > Grade.CHECK else Effect.WRITE_LOCAL
    reason = f"{'empties' if is_emptied else 'writes'} {written}, {remark}"
    identifier = identifier or f"path.{found.role}"
    return Finding(identifier, grade, (effect,), reason, kind=FindingKind.VALUE)


def _grade(part: SegmentBuilder, found: Access) -> tuple[Grade, str]:
    places, path, is_emptied = found.places, found.path, found.role == "empty"
    unsafe = Grade.RISKY if is_emptied else Grade.REVIEW
    if Place.DEVICE in places:
        return Grade.CRITICAL, "which is a device"
    if Place.UNKNOWN in places or has_glob(path):
        return unsafe, "a path only known at run time"
    if Place.PROJECT not in places:
        if found.is_disposable:
            return Grade.CHECK, "which is temporary"
        return Grade.DESTRUCTIVE if is_emptied else Grade.RISKY, "outside the project"
    exists = os.path.lexists(native(path))
    if places.isdisjoint(_NEVER_OUTPUT) and _is_named_as_output(part, found):
        if not (exists and part.is_tracked(path)):
            return Grade.CHECK, "which is build output"
        return unsafe, "which git tracks"
    if not exists:
        is_new = not is_emptied and places.isdisjoint(_NEVER_OUTPUT) and _is_new_file(part, path)
        return (Grade.CHECK, "a new file") if is_new else (unsafe, "which is not build output")
    if not is_emptied and os.path.isdir(native(path)):
        return Grade.REVIEW, "a folder that is not build output"
    if not is_emptied and _is_compiled(path) and not part.is_tracked(path):
        return Grade.CHECK, "which is build output"
    return Grade.DESTRUCTIVE, "which is not build output"


def _is_named_as_output(part: SegmentBuilder, found: Access) -> bool:
    below = found.path[len(part.shell.workspace.root_of(found.path)) + 1 :]
    pattern = part.shell.catalog.conventions["outputs"]["reports"]
    return Place.BUILD in found.places or bool(re.fullmatch(pattern, below.lower()))


def _is_new_file(part: SegmentBuilder, path: str) -> bool:
    """Whether `path` is missing from a project that is on disk, and could not be a source."""
    endings = part.shell.catalog.conventions["outputs"]["endings"].split()
    is_output = os.path.splitext(path)[1] in ("", *endings) and "/." not in path[path.rfind("/") :]
    return is_output and os.path.isdir(native(part.shell.workspace.root))


def _is_compiled(path: str) -> bool:
    """Whether it is a program that an earlier `go build -o shop` left, and not a script."""
    try:
        with open(native(path), "rb") as file:
            return os.access(native(path), os.X_OK) and b"\0" in file.read(64)
    except OSError:
        return False
