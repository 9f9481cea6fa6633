"""The user's and the project's config files, checked and compiled."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from optimizer.catalog.compiler import add_entries, aliases_of
from optimizer.catalog.entry import Node, Table
from optimizer.catalog.grades import GRADE_NAMES, Grade
from optimizer.catalog.schema import JUDGEMENT, Checker, Kind
from optimizer.errors import CatalogError

FORMAT_VERSION = 1

_INLINE_TABLE = r"\{[^{}\n]*\}"
_PATTERN_KINDS = ("glob", "prefix", "contains")
_SHARED_KEYS: dict[str, Kind] = {"version": int, "programs": dict, "patterns": list}
_USER_KEYS: dict[str, Kind] = {**_SHARED_KEYS, "wrappers": list, "pi": dict}
_GRADED_BY_USER = {"reason": "graded in your config", "manual": "your config"}
_WRAPPER = {"grade": "read", "effect": "pure", "reason": "runs a command", "operands": "command"}


def compile_file(path: str, compile_config: Callable[[Checker, Table], Table]) -> Table:
    """The `layers` of a config file, and its `mistakes`: the first one, with the text it cost.

    A file with a mistake is compiled one table at a time, so that all others stay in force.
    """
    checker, text = Checker(path), ""
    try:
        text = checker.text()
        return {"layers": [compile_config(checker, checker.parse(text))], "mistakes": []}
    except CatalogError as error:
        message = str(error)
    layers, skipped = [], ""
    pieces = re.split(r"(?m)^(?=[ \t]*\[)", text)
    while pieces:
        piece = pieces.pop(0)
        try:
            layers.append(compile_config(checker, checker.parse(piece)))
        except CatalogError:
            inline = [f"patterns = [{table}]" for table in re.findall(_INLINE_TABLE, piece)]
            if inline and inline != [piece]:
                pieces += inline
                piece = re.sub(_INLINE_TABLE, "", piece)
            skipped += piece
    # If each table is sound, as when one is written twice, nothing of the text is lost.
    return {"layers": layers, "mistakes": [(message, skipped or (text and " "))]}


def compile_user_config(checker: Checker, config: Table, shared: tuple[Table, Table]) -> Table:
    """Entries, wrappers and patterns that add to or override the built-in catalog.

    `shared` holds the built-in templates and languages.
    """
    _check(checker, config, _USER_KEYS)
    checker.strings("wrappers", config.get("wrappers", []))
    checker.table("pi", config.get("pi", {}), {"ask_at": GRADE_NAMES[Grade.REVIEW :]})
    tables = dict.fromkeys(config.get("wrappers", []), _WRAPPER) | config.get("programs", {})
    templates, languages = shared
    templates = templates | {key: table for key, table in tables.items() if key.startswith("@")}
    for key, table in tables.items():
        checker.entry(f'programs."{key}"', table)
    described = {
        key: _GRADED_BY_USER | table if "grade" in table else table for key, table in tables.items()
    }
    programs: dict[str, Node] = {}
    add_entries(programs, checker, described, templates, languages)
    return {
        "programs": programs,
        "aliases": aliases_of(programs),
        "patterns": _patterns(checker, config, may_vouch=True),
        "preferences": {"pi": config["pi"]} if "pi" in config else {},
    }


def compile_project_config(checker: Checker, config: Table) -> Table:
    """Patterns alone, which only raise grades: a cloned repository must not vouch for itself."""
    if "wrappers" in config:
        checker.fail("wrappers", "a project can only make grades stricter; move it to your config")
    _check(checker, config, _SHARED_KEYS)
    patterns = _patterns(checker, config, may_vouch=False)
    for key, table in config.get("programs", {}).items():
        checker.table(f'programs."{key}"', table, JUDGEMENT, "grade")
        reason = table.get("reason", "graded in the project's config")
        patterns.append(("prefix", " ".join(key.split()), table["grade"], reason, False))
    return {"patterns": patterns}


def _check(checker: Checker, config: Table, kinds: dict[str, Kind]) -> None:
    checker.table("", config, kinds)
    if config.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        checker.fail("version", f"this permopt reads version {FORMAT_VERSION}; upgrade it")


def _patterns(checker: Checker, config: Table, may_vouch: bool) -> list[tuple[Any, ...]]:
    patterns = []
    kinds: dict[str, Kind] = {
        **dict.fromkeys(_PATTERN_KINDS, str),
        "grade": GRADE_NAMES,
        "reason": str,
    }
    for number, table in enumerate(config.get("patterns", []), 1):
        key = f"patterns[{number}]"
        checker.table(key, table, kinds, "grade")
        given = [kind for kind in _PATTERN_KINDS if table.get(kind, "").strip()]
        if len(given) != 1:
            checker.fail(key, "needs exactly one of glob, prefix and contains")
        kind = given[0]
        text = table[kind] if kind == "contains" else " ".join(table[kind].split())
        reason = table.get("reason", f"matches the pattern {text}")
        # A substring says nothing of the rest of a command, so it cannot call it harmless.
        patterns.append((kind, text, table["grade"], reason, may_vouch and kind != "contains"))
    return patterns
