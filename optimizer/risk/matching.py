"""Matches a command against the catalog: which entry it runs, and which hazards it sets off."""

from __future__ import annotations

import re
from collections.abc import Sequence

from optimizer.catalog import Entry, Grade, Hazard
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.catalog.options import Invocation, Option
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.verdict import Finding, FindingKind, at_run_time, program_file, review_finding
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
            finding = review_finding("program.path", f"runs the program file {word}", kind)
            part.findings.append(finding._replace(file=word))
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


def finding_of(hazard: Hazard) -> Finding:
    """What to report when `hazard` is set off."""
    kind = FindingKind.INLINE_CODE if hazard.fact == "inline" else FindingKind.CATALOG
    kind = FindingKind.DOWNLOAD if hazard.downloads else kind
    return Finding(hazard.id, hazard.grade, hazard.effects, hazard.reason, hazard.safer, kind=kind)


def triggers(
    part: SegmentBuilder, hazard: Hazard, options: list[Option], invocation: Invocation
) -> list[Option] | None:
    """The options that set `hazard` off, which may be none, or None if it is not set off."""
    given = [option for option in options if option.name in hazard.options]
    if hazard.options and not given:
        return None
    if hazard.unless and invocation.has(hazard.unless):
        return None
    if hazard.grade > Grade.REVIEW and invocation.has(hazard.unless, surely=False):
        reason = "its harmless mode may only be the value of another option"
        part.findings.append(review_finding("option.unclear", reason))
        return None
    if hazard.also and not any(option.name in hazard.also for option in options):
        return None
    if hazard.value:
        values = [option.value or "" for option in given]
        given = [o for o in given if re.fullmatch(hazard.value, o.value or "", re.DOTALL)]
        if not given:
            _note_doubts(part, hazard, [value for value in values if is_unknown(value)])
            return None
    if hazard.argument and not any(
        re.fullmatch(hazard.argument, word, re.DOTALL)
        for word in (*invocation.arguments, *invocation.rest)
    ):
        unknown = (word for word in invocation.arguments if isinstance(word, DynamicArg))
        _note_doubts(
            part, hazard, [w for w in unknown if not (w.is_glob or w.is_id or w.is_listed)]
        )
        return None
    operands = [*invocation.operands, *invocation.rest]
    if _operands_fit(part, hazard, operands):
        return given
    if hazard.operand or hazard.place or hazard.min_operands:
        _note_doubts(part, hazard, [word for word in operands if _could_fit(hazard, word)])
    return None


def could_hide_hazard(invocation: Invocation) -> str | None:
    """An argument whose value at run time could be an option that raises the grade."""
    entry = invocation.entry
    end = len(invocation.arguments) - len(invocation.rest)
    if not (entry.strict or entry.hazard_options or invocation.rest):
        end = invocation.head  # Up to there, a word could still be another subcommand.
    earlier = (option for _, options in invocation.earlier for option in options)
    values = {id(option.value) for option in (*earlier, *invocation.options)}
    for argument in invocation.arguments[:end]:
        if argument == "--" and id(argument) not in values and invocation.options_ended:
            break
        if not (isinstance(argument, DynamicArg) and argument.may_be_option):
            continue
        if argument.may_be_several or id(argument) not in values:
            return argument
    return None


def _operands_fit(part: SegmentBuilder, hazard: Hazard, operands: Sequence[str]) -> bool:
    count = len(operands)
    if count < hazard.min_operands or count > hazard.max_operands:
        return False
    if hazard.skip_last:
        operands = operands[:-1]
    if hazard.operand:
        operands = [word for word in operands if re.fullmatch(hazard.operand, word, re.DOTALL)]
        if not operands:
            return False
    return not hazard.place or any(_is_in_place(part, hazard, word) for word in operands)


def _is_in_place(part: SegmentBuilder, hazard: Hazard, word: str) -> bool:
    fits = [
        not found.places.isdisjoint(hazard.place) and found.places.isdisjoint(hazard.not_place)
        for found in part.locate("name", word)
    ]
    # Critical is denied outright, so it has to hold wherever the word may lead.
    if hazard.grade is Grade.CRITICAL:
        return bool(word) and all(fits)
    return any(fits)


def _could_fit(hazard: Hazard, word: str) -> bool:
    if not isinstance(word, DynamicArg):
        return False
    if hazard.min_operands and word.may_be_several:
        return True
    looks_at_text = bool(hazard.operand or hazard.place)
    return looks_at_text and is_unknown(word) and not word.is_id


def _note_doubts(part: SegmentBuilder, hazard: Hazard, arguments: list[str]) -> None:
    if arguments and hazard.grade > Grade.READ:
        part.findings.append(at_run_time(arguments[0]))
