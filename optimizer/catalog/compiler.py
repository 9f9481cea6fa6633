"""Turns TOML tables into one tree of plain data for each program."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping

from optimizer.catalog.cache import sealed
from optimizer.catalog.entry import Node, Table, merged
from optimizer.catalog.schema import Checker, is_refinement, suggestion


def compile_builtin(conventions: str, languages: str, entries: Iterable[str]) -> Table:
    """The built-in catalog, from its source files.

    `packed` starts with the templates and languages. `programs` says where each one starts.
    """
    known_languages = Checker(languages).read()
    files = {path: Checker(path).read() for path in entries}
    templates = {k: v for tables in files.values() for k, v in tables.items() if k[0] == "@"}
    programs: dict[str, Node] = {}
    for path, tables in files.items():
        add_entries(programs, Checker(path), tables, templates, known_languages)
    pieces = [sealed((templates, known_languages)), *map(sealed, programs.values())]
    starts = itertools.accumulate(map(len, pieces))
    return {
        "packed": b"".join(pieces),
        "programs": dict(zip(programs, starts, strict=False)),
        "aliases": aliases_of(programs),
        "conventions": Checker(conventions).read(),
    }


def add_entries(
    programs: dict[str, Node],
    checker: Checker,
    tables: Mapping[str, Table],
    templates: Mapping[str, Table],
    languages: Mapping[str, Table],
) -> None:
    """Check `tables` and hang each in the tree of its program."""
    for key, table in tables.items():
        where = f'"{key}"'
        checker.entry(where, table)
        if key.startswith("@"):
            continue
        whole = _with_templates(checker, where, table, templates)
        if "language" in whole:
            if whole["language"] not in languages:
                checker.fail(f"{where}.language", suggestion(whole["language"], languages))
            whole = merged(_language_table(whole, languages[whole["language"]]), whole)
        if any(map(is_refinement, whole.get("hazards", {}).values())):
            checker.fail(f"{where}.hazards", "one with no grade needs an included hazard to add to")
        paths = list(_paths(key)) or checker.fail(where, "name a program")
        for path in paths:
            node: Node = {"children": programs}
            for name in path:
                node = node["children"].setdefault(name, {"table": {}, "children": {}})
            if node["table"]:
                checker.fail(where, f'"{" ".join(path)}" is described twice; keep one')
            node["table"] = whole


def aliases_of(programs: Mapping[str, Node]) -> dict[str, str]:
    """The other names of the programs."""
    return {
        alias: name
        for name, node in programs.items()
        for alias in node["table"].get("aliases", "").split()
    }


def _paths(key: str) -> Iterator[tuple[str, ...]]:
    """`"a b|c, d"` stands for `a b`, `a c` and `d`."""
    for form in filter(str.strip, key.split(",")):
        yield from itertools.product(*(word.split("|") for word in form.split()))


def _with_templates(
    checker: Checker, where: str, table: Table, templates: Mapping[str, Table]
) -> Table:
    included: Table = {}
    for name in table.get("include", "").split():
        if name not in templates:
            checker.fail(f"{where}.include", suggestion(name, templates))
        others = {key: value for key, value in templates.items() if key != name}
        template = _with_templates(checker, f'"{name}"', templates[name], others)
        shared = {k: v | {"shared": True} for k, v in template.get("hazards", {}).items()}
        included = merged(included, template | {"hazards": shared})
    return merged(included, table)


def _language_table(table: Table, facts: Table) -> Table:
    """The hazards that an entry gets from its language. Script options pass them to subcommands."""
    only_by_option = "script" not in table.get("operands", "") and not table.get("script_on_stdin")
    options = {"options": table["scripts"]} if only_by_option and "scripts" in table else {}
    return {"hazards": {name: {"fact": name, **options, **fact} for name, fact in facts.items()}}
