"""The catalog: built-in entries with the user's on top, loaded one program at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from optimizer.catalog.cache import cached, invalidate, unsealed
from optimizer.catalog.entry import Entry, Node, Table, overlaid
from optimizer.catalog.grades import GRADES, Grade
from optimizer.errors import CatalogError
from optimizer.light_typing import TYPE_CHECKING, Any, NamedTuple
from optimizer.wildcards import matches
from optimizer.workspace.paths import config_folder, native

if TYPE_CHECKING:
    from optimizer.catalog.schema import Checker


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
        self.mistakes: dict[str, str] = {}
        """Each config error, with the text skipped for it: none if the file cannot be read."""
        for layer in layers:
            self._aliases |= layer.get("aliases", {})
            self.preferences |= layer.get("preferences", {})
            self.patterns += [
                Pattern(kind, text, GRADES[grade], reason, vouches)
                for kind, text, grade, reason, vouches in layer["patterns"]
            ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self._base | {"packed": bytes(self._base["packed"])}, self._layers)

    @staticmethod
    @cache
    def builtin() -> Catalog:
        """The entries that come with permopt."""
        return Catalog(_compiled_builtin())

    @staticmethod
    def empty() -> Catalog:
        """A catalog that knows no program, for a caller that brings its own entries."""
        return Catalog(Catalog.builtin()._base | {"programs": {}, "aliases": {}})

    @staticmethod
    def in_force(root: str | None = None) -> Catalog:
        """The built-in entries, the user's config file, and that of the project at `root`."""
        catalog = Catalog.despite_mistakes(root)
        if catalog.mistakes:
            raise CatalogError(next(iter(catalog.mistakes)))
        return catalog

    @staticmethod
    def despite_mistakes(root: str | None) -> Catalog:
        """Like `in_force`, but a mistake costs only its own table, and is listed in `mistakes`."""
        builtin = Catalog.builtin()
        files = [_compiled_file(os.path.join(config_folder(), "config.toml"), builtin._compile)]
        if root is not None:
            files.append(
                _compiled_file(os.path.join(native(root), PROJECT_CONFIG), _compile_project)
            )
        layers = tuple(layer for file in files for layer in file["layers"])
        mistakes = dict(each for file in files for each in file["mistakes"])
        if not (layers or mistakes):
            return builtin
        catalog = Catalog(builtin._base, layers)
        catalog.mistakes = mistakes
        return catalog

    def extended(self, config: Mapping[str, Any]) -> Catalog:
        """This catalog plus `programs`, `wrappers` and `patterns`, shaped as in a config file."""
        from optimizer.catalog.schema import Checker

        return Catalog(self._base, (*self._layers, self._compile(Checker("config"), dict(config))))

    def repair_cache(self) -> None:
        """Read every built-in entry, which builds the cache again if one is damaged."""
        for name in (None, *self._base["programs"]):
            self._unpacked(name)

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
        node: Node | None = self._unpacked(name) if name in self._base["programs"] else None
        for layer in self._layers:
            if over := layer.get("programs", {}).get(name):
                if node is None and name in self._base["aliases"]:
                    node = self._node(self._base["aliases"][name])
                node = overlaid(node, over) if node else over
        return node

    def _unpacked(self, name: str | None) -> Any:
        """A built-in program, or for None the templates and languages."""
        base = self._base
        try:
            return unsealed(memoryview(base["packed"]), base["programs"].get(name, 0))
        except ValueError:
            fresh = _compiled_builtin(is_damaged=True)
        base["packed"] = fresh["packed"]
        base["programs"] = {each: fresh["programs"][each] for each in base["programs"]}
        return unsealed(memoryview(base["packed"]), base["programs"].get(name, 0))

    def _compile(self, checker: Checker, config: Table) -> Table:
        from optimizer.catalog.config import compile_user_config

        return compile_user_config(checker, config, self._unpacked(None))


def _compiled_builtin(is_damaged: bool = False) -> Table:
    fields = [field for field in os.scandir(os.path.join(_HERE, "entries")) if field.is_dir()]
    entries = sorted(
        file.path for field in fields for file in os.scandir(field) if file.name.endswith(".toml")
    )

    def build() -> Table:
        from optimizer.catalog.compiler import compile_builtin

        return compile_builtin(_CONVENTIONS, _LANGUAGES, entries)

    if is_damaged:
        try:
            invalidate(_CONVENTIONS)
        except OSError:
            return build()
    return cached([_CONVENTIONS, _LANGUAGES, *entries, *_COMPILER], build)


def _compiled_file(path: str, compile_config: Callable[[Checker, Table], Table]) -> Table:
    if not os.path.lexists(path):
        return {"layers": [], "mistakes": []}

    def build() -> Table:
        from optimizer.catalog.config import compile_file

        return compile_file(path, compile_config)

    # A folder or a dead link has nothing to cache, and `build` names what is wrong with it.
    return cached([path, *_COMPILER, _LANGUAGES], build) if os.path.isfile(path) else build()


def _compile_project(checker: Checker, config: Table) -> Table:
    from optimizer.catalog.config import compile_project_config

    return compile_project_config(checker, config)
