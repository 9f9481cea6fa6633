"""Where a check may put its reports and build output."""

from __future__ import annotations

import os
import re

from optimizer.catalog import Effect, Grade
from optimizer.risk.part import Part
from optimizer.risk.verdict import Access, Finding, Kind
from optimizer.workspace.paths import has_glob, native
from optimizer.workspace.places import Place

_NEVER_OUTPUT = frozenset((Place.ROOT, Place.SECRET, Place.PROTECTED, Place.UNKNOWN))


def output_finding(part: Part, found: Access, written: str, identifier: str) -> Finding | None:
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
    return Finding(identifier, grade, (effect,), reason, kind=Kind.VALUE)


def _grade(part: Part, found: Access) -> tuple[Grade, str]:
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
        if not (exists and _is_tracked(part, path)):
            return Grade.CHECK, "which is build output"
        return unsafe, "which git tracks"
    if not exists:
        is_new = not is_emptied and places.isdisjoint(_NEVER_OUTPUT) and _is_new_file(part, path)
        return (Grade.CHECK, "a new file") if is_new else (unsafe, "which is not build output")
    if not is_emptied and os.path.isdir(native(path)):
        return Grade.REVIEW, "a folder that is not build output"
    if not is_emptied and _is_compiled(path) and not _is_tracked(part, path):
        return Grade.CHECK, "which is build output"
    return Grade.DESTRUCTIVE, "which is not build output"


def _is_named_as_output(part: Part, found: Access) -> bool:
    below = found.path[len(part.shell.workspace.root_of(found.path)) + 1 :]
    pattern = part.shell.catalog.conventions["outputs"]["reports"]
    return Place.BUILD in found.places or bool(re.fullmatch(pattern, below.lower()))


def _is_new_file(part: Part, path: str) -> bool:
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


def _is_tracked(part: Part, path: str) -> bool:
    from optimizer.workspace.git import is_tracked

    known = part.shell.manifests
    if (is_tracked, path) not in known:
        known[is_tracked, path] = is_tracked(path)
    return bool(known[is_tracked, path])
