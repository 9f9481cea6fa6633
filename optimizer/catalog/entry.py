"""A program or subcommand, built on demand from its compiled table.

docs/catalog.md explains every key.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

from optimizer.catalog.grades import GRADES, Effect, Grade, effects_of
from optimizer.light_typing import TYPE_CHECKING, Any
from optimizer.wildcards import matches

if TYPE_CHECKING:
    from typing import Literal

    Printed = Literal["", "arguments", "input", "lines", "names", "ids", "folder", "temporary"]
    Trait = Literal[
        "searches",
        "follows-links",
        "makes-links",
        "obeys-repository",
        "runs-modules",
        "builds",
        "finds",
        "windows-shell",
        "may-be-script",
    ]

Table = dict[str, Any]
Node = dict[str, Any]
"""`{"table": Table, "children": {name: Node}}`. A mere group of subcommands has an empty table."""

# The keys that list options, and the role that each gives to the option's value.
OPTION_ROLES = {
    "flags": "flag",
    "every_package": "flag",
    "top_package": "flag",
    "values": "text",
    "attached": "attached",
    "pairs": "pair",
    "folders": "folder",
    "projects": "project",
    "scripts": "script",
    "patterns": "pattern",
    "packages": "package",
    "placeholders": "placeholder",
}
_NAMING_OPTIONS = ("options", "unless", "also")
_CHANGING_ROLES = frozenset(("create", "write", "delete"))
_INHERITED = """
    style remote help manual strict language tasks every_package ecosystem traits passes_arguments
    top_package
""".split()


class _Fields:
    """Takes the keys of a table as attributes, whose types and defaults the subclass declares."""

    def _take(self, table: Table) -> None:
        for key, value in table.items():
            default = getattr(type(self), key, None)
            if isinstance(default, frozenset):
                setattr(self, key, frozenset(value.split()))
            elif default is not None:
                setattr(self, key, value)


class Hazard(_Fields):
    """A flag or operand that raises an entry's grade. All its conditions must hold."""

    options: frozenset[str] = frozenset()
    also: frozenset[str] = frozenset()
    unless: frozenset[str] = frozenset()
    plugin: frozenset[str] = frozenset()
    place: frozenset[str] = frozenset()
    not_place: frozenset[str] = frozenset()
    value = operand = argument = pattern = ""
    min_operands, max_operands, skip_last = 0, sys.maxsize, False
    takes = fact = reason = safer = shortest = ""
    program_fence = shared = downloads = by_value = deletes_matches = False

    def __init__(self, owner: Entry, name: str, table: Table) -> None:
        self._take(table)
        self._effect: str = table.get("effect", "")
        self.owner = owner
        self.name = name
        self.id = f"{owner.id}.{name}"
        self.grade: Grade = GRADES[table.get("grade", "read")]
        self.has_grade = "grade" in table
        """Without one, the path or command that it takes is graded instead."""
        self.fence: list[str] | None = table.get("fence")
        """An empty list says that no wildcard rule may cover the entry."""
        self.example: str | None = table.get("example")
        self.twin: str | None = table.get("twin")
        self.listed_options: list[str] = table.get("options", "").split()
        """`options` in the order of the table, as that of a set differs from run to run."""
        self.named_options = [
            name for key in _NAMING_OPTIONS for name in table.get(key, "").split()
        ]
        self.passes_on = bool(self.options or self.argument)

    @property
    def effects(self) -> tuple[Effect, ...]:
        """What setting it off does."""
        return effects_of(self.grade, self._effect, self.owner.remote)


class Entry(_Fields):
    """What one program or subcommand does, with all that it inherits from its parent."""

    reason = "needs a subcommand that permopt knows"
    safer = manual = means = language = script_flag = task = tasks = runs = ""
    input: Literal["", "shell", "arguments"] = ""
    prints: Printed = ""
    remote = strict = before_subcommand = in_project = elsewhere = False
    script_on_stdin = feeds = all_packages = tidies = passes_arguments = restores = False
    style = frozenset(("bundle", "abbreviate"))
    traits: frozenset[Trait] = frozenset()
    aliases = help = version = without = ecosystem = every_package = frozenset[str]()
    parse_only = modes = searches_with = prints_unless = names_with = frozenset[str]()
    plugins_in = keeps_with = encoded_with = top_package = frozenset[str]()

    def __init__(self, name: str, node: Node, parent: Entry | None = None) -> None:
        passed_on = (
            {k: parent._table[k] for k in _INHERITED if k in parent._table} if parent else {}
        )
        self._table: Table = passed_on | node["table"]
        self._take(self._table)
        self.parent = parent
        self.root: Entry = parent.root if parent else self
        self.word = name
        self.name: str = f"{parent.name} {name}" if parent else name
        self.id = self.name.replace(" ", ".")
        self.is_known = "grade" in node["table"]
        self.grade: Grade = GRADES[self._table.get("grade", "review")]
        self.effects = effects_of(self.grade, self._table.get("effect", ""), self.remote)
        self.examples: dict[str, list[str]] = self._table.get("examples", {})
        self.roles: list[str] = self._table.get("operands", "").split()
        self.bare_roles = [role.removesuffix("...") for role in self.roles]
        """`roles` without the mark of the one that repeats."""
        self.runs_tasks = bool(self.task) or self.bare_roles[:1] == ["task"]
        self.changes_its_operands = not _CHANGING_ROLES.isdisjoint(self.bare_roles)
        self.options: dict[str, str] = {}
        self.hazards: list[Hazard] = []
        self._gather_options()
        self.hazard_options = frozenset().union(*(hazard.options for hazard in self.hazards))
        self.checks_operands = any(not (h.options or h.fact) for h in self.hazards)
        own_facts = [hazard for hazard in self.hazards if hazard.fact and hazard.owner is self]
        self.script_hazards: list[Hazard] = own_facts or (parent.script_hazards if parent else [])
        self._nodes: dict[str, Node] = node["children"]
        self._globs = sorted((n for n in self._nodes if "*" in n), key=len, reverse=True)
        self._children: dict[str, Entry] = {}
        self.has_children = bool(self._nodes) or name == "**"

    @property
    def is_checked(self) -> bool:
        """Whether it was compared with the program's manual. Only then may it earn a wildcard."""
        return self.manual != "unchecked"

    def roles_for(self, count: int) -> list[str]:
        """The role of each of `count` operands. One role may end in `...` to repeat."""
        for index, role in enumerate(self.roles):
            if role.endswith("..."):
                before, after = self.roles[:index], self.roles[index + 1 :]
                fewest = 1 if after else 0  # The lone operand of `cp a` is still a source.
                repeated = [self.bare_roles[index]] * max(count - len(before) - len(after), fewest)
                return (before + repeated + after)[:count]
        return (self.roles + ["text"] * count)[:count]

    def child(self, name: str) -> Entry:
        """The subcommand declared as `name`."""
        if name not in self._children:
            self._children[name] = Entry(name, self._nodes[name], self)
        return self._children[name]

    def children_for(self, word: str) -> list[Entry]:
        """The subcommands that `word` selects, most specific first."""
        if "any-case" in self.style:
            word = word.lower()
        found = [self.child(word)] if word in self._nodes and "*" not in word else []
        if word.startswith("-"):
            return found
        found += [self.child(g) for g in self._globs if g != "**" and matches(g, word)]
        if "**" in self._nodes:
            found += self.child("**").children_for(word)
        return found or ([self] if self.word == "**" else [])

    def could_select(self, start: str) -> bool:
        """Whether a word that begins with `start` could be a subcommand."""
        return bool(self._globs) or any(name.startswith(start) for name in self._nodes)

    def family(self) -> Iterator[Entry]:
        """This entry and its subcommands at any depth."""
        yield self
        for name in self._nodes:
            yield from self.child(name).family()

    def _gather_options(self) -> None:
        table = self._table
        own = table.get("hazards", {})
        if self.parent and not self.parent.before_subcommand:
            dropped = {*own, *self.without}
            self.options |= self.parent.options
            self.hazards += [
                h for h in self.parent.hazards if h.passes_on and h.name not in dropped
            ]
        self.hazards += [Hazard(self, name, each) for name, each in own.items()]
        for hazard in self.hazards:
            self.options = dict.fromkeys(hazard.named_options, "flag") | self.options
        self.options = dict.fromkeys(table.get("help", "").split(), "flag") | self.options
        for key, role in OPTION_ROLES.items():
            if key in table:
                self.options |= dict.fromkeys(table[key].split(), role)
        for hazard in self.hazards:
            if hazard.takes and (hazard.owner is self or hazard.takes != "text"):
                self.options |= dict.fromkeys(hazard.listed_options, hazard.takes)


def merged(base: Table, over: Table) -> Table:
    """`base` with the keys of `over`. Option lists add up, and hazards merge by name."""
    table = base | over
    for key in OPTION_ROLES.keys() & base.keys() & over.keys():
        table[key] = f"{base[key]} {over[key]}"
    if "hazards" in base and "hazards" in over:
        old, new = base["hazards"], over["hazards"]
        table["hazards"] = old | {name: old.get(name, {}) | new[name] for name in new}
    return table


def overlaid(base: Node, over: Node) -> Node:
    """The tree `base`, with the entries of `over` added or merged in."""
    children = dict(base["children"])
    for name, child in over["children"].items():
        children[name] = overlaid(children[name], child) if name in children else child
    return {"table": merged(base["table"], over["table"]), "children": children}
