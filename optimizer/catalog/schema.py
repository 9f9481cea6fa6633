"""Checks the tables of a catalog or config file. A mistake names the file, the key and the fix."""

from __future__ import annotations

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from optimizer.catalog.entry import OPTION_ROLES, Table
from optimizer.catalog.grades import GRADE_NAMES, Effect
from optimizer.errors import CatalogError, is_utf16
from optimizer.tasks import PACKAGE_LISTS, RUNNERS
from optimizer.workspace.places import Place

PATH_ROLES = ("name", "read", "create", "write", "delete", "output", "empty")
_OPERAND_ROLES = (
    "text", "pattern", "script", "command", "shell", "program", "task", "enter", "variable",
    "assign", "export", *PATH_ROLES,
)  # fmt: skip

# What a key holds: a type, or the words from which its text may choose.
Kind = type | tuple[str, ...]
JUDGEMENT: dict[str, Kind] = {
    "grade": GRADE_NAMES,
    "effect": tuple(Effect),
    "reason": str,
    "safer": str,
}
ENTRY_KEYS: dict[str, Kind] = {
    **JUDGEMENT,
    **dict.fromkeys(OPTION_ROLES, str),
    **dict.fromkeys(("manual", "aliases", "means", "include", "without", "help", "version"), str),
    **dict.fromkeys(("language", "script_flag", "parse_only", "task", "ecosystem", "runs"), str),
    **dict.fromkeys(("remote", "strict", "before_subcommand", "in_project", "elsewhere"), bool),
    **dict.fromkeys(("script_on_stdin", "feeds", "all_packages", "tidies", "restores"), bool),
    "passes_arguments": bool,
    "style": ("exact", "bundle", "abbreviate", "one-dash", "any-case", "dashless", "ordered"),
    "operands": (*_OPERAND_ROLES, *(f"{role}..." for role in _OPERAND_ROLES)),
    "tasks": (*RUNNERS, "by-name"),
    "plugins_in": PACKAGE_LISTS,
    "input": ("shell", "arguments"),
    "prints": ("arguments", "input", "lines", "names", "ids", "folder", "temporary"),
    **dict.fromkeys(("prints_unless", "names_with", "modes", "searches_with"), str),
    **dict.fromkeys(("keeps_with", "encoded_with"), str),
    "traits": (
        "searches", "follows-links", "makes-links", "obeys-repository", "runs-modules", "builds",
        "finds", "windows-shell", "may-be-script",
    ),
    "hazards": dict,
    "examples": dict,
}  # fmt: skip
_HAZARD_KEYS: dict[str, Kind] = {
    **JUDGEMENT,
    **dict.fromkeys(("options", "also", "unless", "value", "operand", "argument"), str),
    **dict.fromkeys(("example", "twin", "shortest", "plugin"), str),
    **dict.fromkeys(("min_operands", "max_operands"), int),
    "takes": ("text", "attached", "shell", "command", *PATH_ROLES),
    "place": tuple(Place),
    "not_place": tuple(Place),
    **dict.fromkeys("skip_last program_fence downloads by_value deletes_matches".split(), bool),
    "fence": list,
}
_CONDITIONS = ("options", "unless", "operand", "argument", "place", "min_operands", "max_operands")
_TYPE_NAMES = {str: "a string", bool: "true", int: "a number", list: "a list", dict: "a table"}


def is_refinement(hazard: Table) -> bool:
    """Whether `hazard` only adds to one that the entry gets from its language or a template."""
    return bool(hazard) and hazard.keys() <= {
        "fence",
        "program_fence",
        "shortest",
        "example",
        "unless",
    }


class Checker:
    """Checks the contents of one file."""

    def __init__(self, source: str) -> None:
        self.source = source

    def fail(self, key: str, problem: str) -> NoReturn:
        """Refuse the file for a `problem` at `key`."""
        raise CatalogError(f"{self.source}: {key}: {problem}")

    def read(self) -> Table:
        """The file's tables."""
        return self.parse(self.text())

    def text(self) -> str:
        """The file's text."""
        try:
            with open(self.source, "rb") as file:
                content = file.read()
            if is_utf16(content):
                raise CatalogError(f"{self.source}: is UTF-16; save it as UTF-8")
            return content.decode("utf-8-sig")
        except OSError as error:
            raise CatalogError(f"{self.source}: cannot be read: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise CatalogError(f"{self.source}: is not UTF-8; save it as UTF-8") from error

    def parse(self, text: str) -> Table:
        """The tables in all or some of the file's text."""
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise CatalogError(f"{self.source}: is not valid TOML: {error}") from error

    def table(self, key: str, table: Any, kinds: Mapping[str, Kind], *required: str) -> None:
        """`table` holds only keys of `kinds`, each with a value of its kind."""
        if not isinstance(table, dict):
            self.fail(key, "must be a table, written as [name] with keys below it")
        for name, value in table.items():
            where = f"{key}.{name}".lstrip(".")
            if name not in kinds:
                self.fail(where, f"is not a known key; {suggestion(name, kinds)}")
            kind = kinds[name]
            expected = kind if isinstance(kind, type) else str
            if type(value) is not expected or value is False:
                self.fail(where, f"must be {_TYPE_NAMES[expected]}, or left out")
            if isinstance(kind, tuple):
                self._choices(where, str(value), kind, several=name not in ("grade", "takes"))
        for name in required:
            if name not in table:
                self.fail(key, f'has no {name}; add {name} = "…"')

    def strings(self, key: str, values: Any) -> None:
        """`values` is a list of strings."""
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            self.fail(key, 'must be a list of strings, such as ["a", "b"]')

    def entry(self, key: str, table: Any) -> None:
        """`table` describes a program, a subcommand or a template."""
        self.table(key, table, ENTRY_KEYS)
        for name in OPTION_ROLES:
            self._options(f"{key}.{name}", table.get(name, ""))
        for grade, examples in table.get("examples", {}).items():
            self._choices(f"{key}.examples", grade, GRADE_NAMES, several=False)
            self.strings(f"{key}.examples.{grade}", examples)
        for name, hazard in table.get("hazards", {}).items():
            self._hazard(f"{key}.hazards.{name}", hazard)

    def _hazard(self, key: str, table: Any) -> None:
        self.table(key, table, _HAZARD_KEYS)
        self.strings(f"{key}.fence", table.get("fence", []))
        if is_refinement(table):
            return
        graded_by_value = table.get("takes", "text") not in ("text", "attached")
        if "grade" in table or not graded_by_value:
            self.table(key, table, _HAZARD_KEYS, "grade", "reason")
        if not table.keys() & set(_CONDITIONS):
            self.fail(key, f"has no condition; add one of {', '.join(_CONDITIONS)}")
        if table.keys() & {"takes", "value", "also"} and "options" not in table:
            self.fail(key, 'names no options; add options = "--name"')
        for name in ("options", "also", "unless"):
            self._options(f"{key}.{name}", table.get(name, ""))
        for name in ("value", "operand", "argument"):
            try:
                re.compile(table.get(name, ""))
            except re.error as error:
                self.fail(f"{key}.{name}", f"is not a regular expression: {error}")

    def _options(self, key: str, names: str) -> None:
        for name in names.split():
            if not name.startswith("-") or "=" in name or "," in name:
                self.fail(key, f'"{name}" is not an option; list names like "-o --output"')

    def _choices(self, key: str, value: str, choices: tuple[str, ...], several: bool) -> None:
        for word in value.split() if several else [value]:
            if word not in choices:
                self.fail(key, f'"{word}" is not allowed; {suggestion(word, choices)}')


def suggestion(word: str, choices: Collection[str]) -> str:
    """The fix for a mistyped `word`."""
    close = difflib.get_close_matches(word, list(choices), 1)
    return f'did you mean "{close[0]}"?' if close else f"use one of {', '.join(choices)}"
