"""Which program a word runs."""

from __future__ import annotations

from optimizer.catalog import Entry
from optimizer.catalog.arguments import Vague
from optimizer.risk.part import Part
from optimizer.risk.verdict import Kind, at_run_time, doubt, program_file
from optimizer.workspace.places import Place


def look_up(part: Part, word: str, ecosystem: str) -> tuple[str, Entry | None]:
    """The bare name and the entry of the program `word`. Doubts about it become findings."""
    folder, slash, name = word.replace("\\", "/").rpartition("/")
    if ecosystem and word.startswith("@"):  # A scoped package, not a path.
        slash, name = "", word
    name = name.removesuffix(".exe")
    if ecosystem and "@" in name[1:]:
        name = name[: name.rindex("@")]
        part.findings.append(doubt("package.download", f"downloads and runs {word}", Kind.DOWNLOAD))
    entry = part.shell.catalog.entry(name)
    if slash and ("\\" in word or not _is_trusted_folder(part, folder, entry)):
        found = part.locate("name", word)
        if all(Place.PROJECT in place.places for place in found):
            part.findings.append(program_file(word))
        else:
            # Only the folder of a known program is in doubt, as in `$GOPATH/bin/staticcheck`.
            kind = Kind.COMPUTED if entry and isinstance(word, Vague) else Kind.DOUBT
            part.findings.append(doubt("program.path", f"runs the program file {word}", kind))
    elif isinstance(word, Vague):
        part.findings.append(at_run_time(word))
    elif entry is None:
        part.findings.append(
            doubt(
                "unknown.program",
                f"{name} is not a program that permopt knows",
                Kind.UNKNOWN_PROGRAM,
            )
        )
    elif ecosystem and ecosystem not in entry.words("ecosystem"):
        part.findings.append(
            doubt("package.download", f"runs a package named {name}", Kind.DOWNLOAD)
        )
    # macOS and Windows find `RM` too. The doubt stays, so this can only raise the grade.
    if entry is None and not name.islower():
        entry = part.shell.catalog.entry(name.lower().removesuffix(".exe"))
    return name, entry


def _is_trusted_folder(part: Part, folder: str, entry: Entry | None) -> bool:
    if folder in part.shell.catalog.conventions["programs"]["system_folders"].split():
        return True
    return is_tool_folder(
        part, folder, is_launcher=entry is not None and "in_project" in entry.table
    )


def is_tool_folder(part: Part, folder: str, is_launcher: bool = False) -> bool:
    """Whether the project installs its tools in `folder`. A launcher may be anywhere in it."""
    names = part.shell.catalog.conventions["programs"]["project_folders"].split()
    return all(
        found.places >= {Place.PROJECT}
        and Place.UNKNOWN not in found.places
        and (is_launcher or found.path.endswith(tuple(f"/{name}" for name in names)))
        for found in part.locate("name", folder or "/")
    )
