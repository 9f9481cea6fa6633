"""The catalog: built-in entries with the user's on top, loaded one program at a time."""

from __future__ import annotations

import marshal
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from optimizer.catalog.cache import cached
from optimizer.catalog.entry import Entry, Node, Table, overlaid
from optimizer.catalog.grades import GRADES, Grade
from optimizer.light_typing import Any, NamedTuple
from optimizer.wildcards import matches
from optimizer.workspace.folders import config_folder
from optimizer.workspace.paths import native


class Pattern(NamedTuple):
    """Raises the grade of the commands that it matches."""

    kind: str
    """glob, prefix (of whole words) or contains."""
    text: str
    grade: Grade
    reason: str
    vouches: bool = False
    """Whether it may also give a grade to a program that the catalog does not know."""

    def matches(self, command: str) -> bool:
        """Whether it matches one simple command."""
        if self.kind == "contains":
            return self.text in command
        if self.kind == "prefix":
            return f"{command} ".startswith(f"{self.text} ")
        return matches(self.text, command) or f"{command} *" == self.text


PROJECT_CONFIG = ".permopt.toml"

_HERE = os.path.dirname(__file__)
_CONVENTIONS = os.path.join(_HERE, "conventions.toml")
_LANGUAGES = os.path.join(_HERE, "languages.toml")
_COMPILER = [f"{_HERE}/{name}.py" for name in ("cache", "compiler", "config", "entry", "schema")]


class Catalog:
    """What permopt knows about programs. Start from `builtin()`, `empty()` or `in_force()`."""

    def __init__(self, base: Table, layers: tuple[Table, ...] = ()) -> None:
        self._base = base
        self._layers = layers
        self._entries: dict[str, Entry | None] = {}
        self._aliases: dict[str, str] = dict(base["aliases"])
        self.conventions: Table = base["conventions"]
        self.preferences: Table = {}
        self.patterns: list[Pattern] = []
        for layer in layers:
            self._aliases |= layer.get("aliases", {})
            self.preferences |= layer.get("preferences", {})
            self.patterns += [
                Pattern(kind, text, GRADES[grade], reason, vouches)
                for kind, text, grade, reason, vouches in layer["patterns"]
            ]

    def __reduce__(self) -> tuple[Any, ...]:
        layers = tuple(layer | {"packed": b""} for layer in self._layers)
        return Catalog, (self._base | {"packed": bytes(self._base["packed"])}, layers)

    @staticmethod
    @cache
    def builtin() -> Catalog:
        """The entries that come with permopt."""
        fields = [field for field in os.scandir(os.path.join(_HERE, "entries")) if field.is_dir()]
        entries = sorted(
            file.path
            for field in fields
            for file in os.scandir(field)
            if file.name.endswith(".toml")
        )

        def build() -> Table:
            from optimizer.catalog.compiler import compile_builtin

            return compile_builtin(_CONVENTIONS, _LANGUAGES, entries)

        return Catalog(cached([_CONVENTIONS, _LANGUAGES, *entries, *_COMPILER], build))

    @staticmethod
    def empty() -> Catalog:
        """A catalog that knows no program, for a caller that brings its own entries."""
        return Catalog(Catalog.builtin()._base | {"programs": {}, "aliases": {}})

    @staticmethod
    def in_force(root: str | None = None) -> Catalog:
        """The built-in entries, the user's config file, and that of the project at `root`."""
        catalog = Catalog.builtin()
        catalog = catalog._with_file(os.path.join(config_folder(), "config.toml"), catalog._compile)
        if root is None:
            return catalog
        return catalog._with_file(os.path.join(native(root), PROJECT_CONFIG), _compile_project)

    def extended(self, config: Mapping[str, Any]) -> Catalog:
        """This catalog plus `programs`, `wrappers` and `patterns`, shaped as in a config file."""
        return Catalog(self._base, (*self._layers, self._compile("config", dict(config))))

    def entry(self, name: str) -> Entry | None:
        """The program that goes by `name`."""
        if name not in self._entries:
            node = self._node(name)
            self._entries[name] = self._by_alias(name) if node is None else Entry(name, node)
        return self._entries[name]

    def names(self) -> list[str]:
        """The names of all programs, without their aliases, in order."""
        layers = (self._base, *self._layers)
        return sorted({name for layer in layers for name in layer.get("programs", ())})

    def programs(self) -> Iterator[Entry]:
        """Every program, in order of name."""
        return filter(None, map(self.entry, self.names()))

    def _by_alias(self, name: str) -> Entry | None:
        alias = self._alias_for(name)
        return self.entry(self._aliases[alias]) if alias else None

    def _alias_for(self, name: str) -> str | None:
        if name in self._aliases:
            return name
        return next((a for a in self._aliases if "*" in a and matches(a, name)), None)

    def _node(self, name: str) -> Node | None:
        node: Node | None = None
        if start := self._base["programs"].get(name):
            node = marshal.loads(memoryview(self._base["packed"])[start:])
        for layer in self._layers:
            if over := layer.get("programs", {}).get(name):
                if node is None and name in self._base["aliases"]:
                    node = self._node(self._base["aliases"][name])
                node = overlaid(node, over) if node else over
        return node

    def _with_file(self, path: str, compile_file: Callable[[str], Table]) -> Catalog:
        if not os.path.lexists(path):
            return self
        if os.path.isfile(path):
            layer = cached([path, *_COMPILER, _LANGUAGES], lambda: compile_file(path))
        else:
            layer = compile_file(path)  # Names what is wrong with a folder or a dead link.
        return Catalog(self._base, (*self._layers, layer))

    def _compile(self, source: str, config: Table | None = None) -> Table:
        from optimizer.catalog.config import compile_user_config
        from optimizer.catalog.schema import Checker

        checker = Checker(source)
        tables = checker.read() if config is None else config
        return compile_user_config(checker, tables, self._base)


def _compile_project(path: str) -> Table:
    from optimizer.catalog.config import compile_project_config
    from optimizer.catalog.schema import Checker

    checker = Checker(path)
    return compile_project_config(checker, checker.read())
