"""Which of an entry's hazards an invocation sets off."""

from __future__ import annotations

import re
from collections.abc import Sequence

from optimizer.catalog import Grade, Hazard
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.catalog.options import Invocation, Option
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.verdict import Finding, FindingKind, at_run_time, review_finding

_OPERAND_CONDITIONS = frozenset(("operand", "place", "min_operands"))


def finding_of(hazard: Hazard) -> Finding:
    """What to report when `hazard` is set off."""
    table = hazard.table
    kind = FindingKind.INLINE_CODE if hazard.fact == "inline" else FindingKind.CATALOG
    reason, safer = table["reason"], table.get("safer", "")
    return Finding(hazard.id, hazard.grade, hazard.effects, reason, safer, kind=kind)


def triggers(
    part: SegmentBuilder, hazard: Hazard, options: list[Option], invocation: Invocation
) -> list[Option] | None:
    """The options that set `hazard` off, which may be none, or None if it is not set off."""
    table = hazard.table
    given = [option for option in options if option.name in hazard.options]
    if hazard.options and not given:
        return None
    if hazard.unless and invocation.has(hazard.unless):
        return None
    if hazard.grade > Grade.REVIEW and invocation.has(hazard.unless, surely=False):
        reason = "its harmless mode may only be the value of another option"
        part.findings.append(review_finding("option.unclear", reason))
        return None
    if "also" in table and not any(option.name in table["also"].split() for option in options):
        return None
    if "value" in table:
        values = [option.value or "" for option in given]
        given = [o for o in given if re.fullmatch(table["value"], o.value or "", re.DOTALL)]
        if not given:
            _note_doubts(part, hazard, [value for value in values if is_unknown(value)])
            return None
    if "argument" in table and not any(
        re.fullmatch(table["argument"], word, re.DOTALL) for word in invocation.arguments
    ):
        unknown = (word for word in invocation.arguments if isinstance(word, DynamicArg))
        _note_doubts(
            part, hazard, [w for w in unknown if not (w.is_glob or w.is_id or w.is_listed)]
        )
        return None
    operands = [*invocation.operands, *invocation.rest]
    if _operands_fit(part, hazard, operands):
        return given
    if not _OPERAND_CONDITIONS.isdisjoint(table):
        _note_doubts(part, hazard, [word for word in operands if _could_fit(hazard, word)])
    return None


def could_hide_hazard(invocation: Invocation) -> str | None:
    """An argument whose value at run time could be an option that raises the grade."""
    entry = invocation.entry
    end = len(invocation.arguments) - len(invocation.rest)
    if not ("strict" in entry.table or entry.hazard_options or invocation.rest):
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
    table = hazard.table
    count = len(operands)
    if count < table.get("min_operands", 0) or count > table.get("max_operands", count):
        return False
    if "skip_last" in table:
        operands = operands[:-1]
    if "operand" in table:
        operands = [word for word in operands if re.fullmatch(table["operand"], word, re.DOTALL)]
        if not operands:
            return False
    return "place" not in table or any(_is_in_place(part, hazard, word) for word in operands)


def _is_in_place(part: SegmentBuilder, hazard: Hazard, word: str) -> bool:
    places, spared = hazard.table["place"].split(), hazard.table.get("not_place", "").split()
    fits = [
        not found.places.isdisjoint(places) and found.places.isdisjoint(spared)
        for found in part.locate("name", word)
    ]
    # Critical is denied outright, so it has to hold wherever the word may lead.
    if hazard.grade is Grade.CRITICAL:
        return bool(word) and all(fits)
    return any(fits)


def _could_fit(hazard: Hazard, word: str) -> bool:
    if not isinstance(word, DynamicArg):
        return False
    if "min_operands" in hazard.table and word.may_be_several:
        return True
    looks_at_text = "operand" in hazard.table or "place" in hazard.table
    return looks_at_text and is_unknown(word) and not word.is_id


def _note_doubts(part: SegmentBuilder, hazard: Hazard, arguments: list[str]) -> None:
    if arguments and hazard.grade > Grade.READ:
        part.findings.append(at_run_time(arguments[0]))
