"""What it means to read, write or delete each kind of path."""

from __future__ import annotations

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import Vague
from optimizer.risk.part import UNKNOWN_PLACE, Part
from optimizer.risk.verdict import Access, Finding, Kind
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


def access(part: Part, role: str, argument: str, identifier: str = "") -> None:
    """Record that the command uses the path `argument`, and grade that."""
    is_pipe = isinstance(argument, Vague) and argument[:2] in ("<(", ">(") and argument[-1] == ")"
    if (is_pipe or argument == "-") and role != "delete":
        return
    for found in part.locate(role, argument):
        if role == "write" and found.path in _STDIN:  # That opens whichever file the input is.
            found = found._replace(places=UNKNOWN_PLACE)
        part.accesses.append(found)
        if role in _OUTPUT_ROLES:
            from optimizer.risk.outputs import output_finding

            finding = output_finding(part, found, argument, identifier)
        else:
            finding = _finding(found, argument, identifier)
        if finding:
            part.findings.append(finding)


def _finding(found: Access, written: str, identifier: str) -> Finding | None:
    for place, grade, reason in _GRADES[found.role]:
        if place in found.places:
            if grade is Grade.READ:
                return None
            is_computed = (found.role, place) == ("read", Place.UNKNOWN)
            kind = Kind.CATALOG if identifier else Kind.COMPUTED if is_computed else Kind.PATH
            identifier = identifier or f"path.{found.role}.{place}"
            effects = _EFFECTS[found.role]
            return Finding(identifier, grade, effects, reason.format(written), kind=kind)
    return None
