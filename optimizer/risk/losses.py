"""Ways to lose work that no single option gives away.

They are deleting many files, replacing one that cannot be had again, emptying a command's own
input, and running a script that the same call wrote.
"""

from __future__ import annotations

import os
import posixpath
import re

from optimizer.catalog import Effect, Entry, Grade
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.catalog.options import Invocation
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.streams import Output, printed
from optimizer.risk.verdict import Access, Finding, FindingKind
from optimizer.workspace.paths import may_exist, native
from optimizer.workspace.places import Place, is_irreplaceable

_IN_TMPDIR = r"\$(?:TMPDIR|\{TMPDIR(?::-/tmp)?\})(/\w[\w./*-]*)"


def deleted_by(part: SegmentBuilder, argument: str) -> list[Access]:
    """What deleting `argument` may remove, also where an earlier `cd` failed."""
    words = (isinstance(argument, DynamicArg) and argument.matches) or (argument,)
    below = re.fullmatch(_IN_TMPDIR, argument) if is_unknown(argument) else None
    # Where TMPDIR is not set, `$TMPDIR/usr` is `/usr`.
    is_harmless = below and part.locate("name", below[1])[0].places == {Place.OUTSIDE}
    if below and is_harmless and "TMPDIR" not in part.state.variables:
        words = (f"/tmp{below[1]}",)
    found = [access for word in words for access in part.locate("delete", word)]
    folders, left = part.folders, part.state.left
    if not (folders and left):
        return found
    part.folders = left
    strays = [access for word in words for access in part.locate("delete", word)]
    part.folders = folders
    if all(os.path.isdir(native(folder)) for folder in folders):
        # The cd is likely to work, so only a mishap that would really lose something counts.
        strays = [each for each in strays if may_exist(each.path)]
    return list(dict.fromkeys(found + strays))


def note_loss(part: SegmentBuilder, found: Access, written: str, keeps: bool) -> None:
    """Report if writing or deleting `found` loses more than one ordinary file."""
    is_deleted = found.role == "delete"
    verb = "deletes" if is_deleted else "overwrites"
    if is_deleted and not keeps and _names_many(part, written):
        reason = f"deletes every file that {written} stands for"
        part.findings.append(_loss("path.many", reason, "list them first, then name them", found))
    elif not keeps and is_irreplaceable(found.path, found.places) and _is_only_copy(part, found):
        reason = f"{verb} {written}, which git cannot bring back"
        part.findings.append(_loss("path.irreplaceable", reason, "copy it aside first"))


def _names_many(part: SegmentBuilder, argument: str) -> bool:
    if part.shell.step_folders:
        return False  # The author of a project script knows what its globs match.
    if not isinstance(argument, DynamicArg) or argument.is_id:
        return argument == "{}"
    if argument.is_glob:
        return "*" in argument or "?" in argument
    is_one_variable = re.match(r"[^`(]*\$\{?[A-Za-z_][^`(@]*$", argument) is not None
    is_fed = argument.may_be_several or argument.startswith(("$1", "$0", "{}")) or "{}" in argument
    is_listing = argument.is_listed or bool(argument.matches)
    return is_listing or part.shell.loop_depth > 0 or (is_fed and not is_one_variable)


def _is_only_copy(part: SegmentBuilder, found: Access) -> bool:
    path = native(found.path)
    if found.role == "write":
        # Whoever deletes a file expects it to be there, but a write may well create it.
        is_dotfile = found.path.startswith(f"{part.shell.workspace.home}/.")
        is_new = not os.path.lexists(path) and (Place.PROJECT in found.places or not is_dotfile)
        if is_new or os.path.isdir(path):
            return False
    return not (Place.PROJECT in found.places and part.is_tracked(found.path))


def note_operands(part: SegmentBuilder, invocation: Invocation) -> None:
    """Report the files that `git checkout src` and `cp other/.env .` replace, and note tee's."""
    entry, operands = invocation.entry, invocation.operands
    keeps = invocation.has(entry.keeps_with)
    if entry.restores:
        paths = [path for operand in operands for path in part.paths(operand)]
        if not keeps and any(map(part.is_tracked, paths)):
            reason = "throws away uncommitted changes to those files"
            safer = "git stash first, or use git switch for a branch"
            part.findings.append(_loss(f"{entry.id}.tracked", reason, safer))
    elif entry.prints == "input":
        part.filled |= {path: not keeps for operand in operands for path in part.paths(operand)}
    else:
        for source in operands[:-1]:
            inside = f"{operands[-1]}/{posixpath.basename(source)}"
            for found in part.locate("write", inside):
                if os.path.isfile(native(found.path)):
                    note_loss(part, found, inside, keeps)


def follow_files(part: SegmentBuilder) -> None:
    """Grade what a command runs of the files that the call wrote, and remember what it writes."""
    output, written = Output(part, part.stdin), part.shell.written
    read = output.files_read
    if written and part.layers:
        _run_written(part, read)
    part.findings += emptied_inputs(part, read)
    for path, is_emptied in part.filled.items():
        printer = part.printer
        if printer and printer.entry.prints in ("arguments", "input"):
            is_tee = printer.entry.prints == "input" and printer.entry.changes_its_operands
            text = part.stdin.value if is_tee and part.stdin else printed(part, printer, part.stdin)
            written[path] = [*([] if is_emptied else written.get(path, [])), text or ""]


def emptied_inputs(part: SegmentBuilder, read: list[str]) -> list[Finding]:
    """A finding for each of the files `read` that the command's output empties first."""
    safer = "write to another file, then move that into place"
    return [
        _loss("path.own-input", f"empties {posixpath.basename(path)} before it is read", safer)
        for path, is_emptied in part.filled.items()
        if is_emptied and path in read and not path.startswith("/dev/")
    ]


def _run_written(part: SegmentBuilder, read: list[str]) -> None:
    invocation = part.layers[-1].invocation
    if invocation is None:  # It is run by its own path, as in `./clean.sh` and `uv run clean.py`.
        name = part.layers[-1].plain.partition(" ")[0]
        file = next((finding.file for finding in part.findings if finding.file), name)
        for text in _texts(part, [*part.paths(file)]):
            first_line = text.partition("\n")[0] if text.startswith("#!") else ""
            words = re.findall(r"[a-z]+", first_line) or ["python" if ".py" in name else "sh"]
            entries = filter(None, map(part.shell.catalog.entry, words))
            _run_as(part, next((entry for entry in entries if entry.language), None), text)
    elif invocation.entry.input:
        start = f"{invocation.entry.name} " if invocation.entry.input == "arguments" else ""
        for text in _texts(part, read):
            part.take_harm_in(re.sub("(?m)^", start, text))
    elif invocation.entry.language and not invocation.has(invocation.entry.parse_only):
        words = [*invocation.rest[:1], *(option.value or "" for option in invocation.options)]
        if invocation.entry.language in ("sql", "mongo"):  # As in `.read FILE` and `\i FILE`.
            words = [word.rpartition(" ")[2] for word in (*words, *invocation.operands)]
        paths = [path for word in words for path in part.paths(word)]
        for text in _texts(part, paths if invocation.rest else paths + read):
            _run_as(part, invocation.entry, text)


def _texts(part: SegmentBuilder, paths: list[str]) -> list[str]:
    written = part.shell.written
    return ["\n".join(written[path]) for path in dict.fromkeys(paths) if path in written]


def _run_as(part: SegmentBuilder, entry: Entry | None, text: str) -> None:
    """Report what is destructive in `text`, as a script for `entry` or else for the shell."""
    from optimizer.risk.inline import read_code
    from optimizer.risk.languages import facts_about
    from optimizer.risk.matching import finding_of

    part.shell.budget.spend(characters=4 * len(text))
    if entry is None or entry.language == "shell":
        part.take_harm_in(text)
    elif entry.language == "code":
        read_code(part, entry, text)
    else:
        facts = facts_about(entry, text)
        part.findings += [finding_of(each) for each in entry.script_hazards if each.fact in facts]


def _loss(identifier: str, reason: str, safer: str, *paths: Access) -> Finding:
    """With `paths`, the guard stays quiet if they turn out to be build output."""
    effects = (Effect.DESTRUCTIVE,)
    kind = FindingKind.VALUE
    return Finding(identifier, Grade.DESTRUCTIVE, effects, reason, safer, kind=kind, paths=paths)
