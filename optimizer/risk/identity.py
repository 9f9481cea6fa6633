"""Which program a word runs."""

from __future__ import annotations

from optimizer.catalog import Entry
from optimizer.catalog.arguments import DynamicArg
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.verdict import FindingKind, at_run_time, program_file, review_finding
from optimizer.workspace.places import Place


def look_up(part: SegmentBuilder, word: str, ecosystem: str) -> tuple[str, Entry | None]:
    """The bare name and the entry of the program `word`. Doubts about it become findings."""
    folder, slash, name = word.replace("\\", "/").rpartition("/")
    if ecosystem and word.startswith("@"):  # A scoped package, not a path.
        slash, name = "", word
    name = name.removesuffix(".exe")
    if ecosystem and "@" in name[1:]:
        name = name[: name.rindex("@")]
        part.findings.append(
            review_finding("package.download", f"downloads and runs {word}", FindingKind.DOWNLOAD)
        )
    entry = part.shell.catalog.entry(name)
    if slash and ("\\" in word or not _is_trusted_folder(part, folder, entry)):
        found = part.locate("name", word)
        if all(Place.PROJECT in place.places for place in found):
            part.findings.append(program_file(word))
        else:
            # Only the folder of a known program is in doubt, as in `$GOPATH/bin/staticcheck`.
            kind = (
                FindingKind.COMPUTED
                if entry and isinstance(word, DynamicArg)
                else FindingKind.DOUBT
            )
            part.findings.append(
                review_finding("program.path", f"runs the program file {word}", kind)
            )
    elif isinstance(word, DynamicArg):
        part.findings.append(at_run_time(word))
    elif entry is None:
        part.findings.append(
            review_finding(
                "unknown.program",
                f"{name} is not a program that permopt knows",
                FindingKind.UNKNOWN_PROGRAM,
            )
        )
    elif ecosystem and ecosystem not in entry.ecosystem:
        part.findings.append(
            review_finding("package.download", f"runs a package named {name}", FindingKind.DOWNLOAD)
        )
    # macOS and Windows find `RM` too. The doubt stays, so this can only raise the grade.
    if entry is None and not name.islower():
        entry = part.shell.catalog.entry(name.lower().removesuffix(".exe"))
    return name, entry


def _is_trusted_folder(part: SegmentBuilder, folder: str, entry: Entry | None) -> bool:
    if folder in part.shell.catalog.conventions["programs"]["system_folders"].split():
        return True
    return is_tool_folder(part, folder, is_launcher=entry is not None and entry.in_project)


def is_tool_folder(part: SegmentBuilder, folder: str, is_launcher: bool = False) -> bool:
    """Whether the project installs its tools in `folder`. A launcher may be anywhere in it."""
    names = part.shell.catalog.conventions["programs"]["project_folders"].split()
    return all(
        found.places >= {Place.PROJECT}
        and Place.UNKNOWN not in found.places
        and (is_launcher or found.path.endswith(tuple(f"/{name}" for name in names)))
        for found in part.locate("name", folder or "/")
    )
