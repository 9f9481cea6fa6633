"""A program or subcommand, built on demand from its compiled table.

docs/catalog.md explains every key.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from optimizer.catalog.grades import GRADES, Effect, Grade, effects_of
from optimizer.light_typing import Any
from optimizer.wildcards import matches

Table = dict[str, Any]
Node = dict[str, Any]
"""`{"table": Table, "children": {name: Node}}`. A mere group of subcommands has an empty table."""

# The keys that list options, and the role that each gives to the option's value.
OPTION_ROLES = {
    "flags": "flag",
    "every_package": "flag",
    "values": "text",
    "attached": "attached",
    "pairs": "pair",
    "folders": "folder",
    "scripts": "script",
    "patterns": "pattern",
    "packages": "package",
    "placeholders": "placeholder",
}
_NAMING_OPTIONS = ("options", "unless", "also")
_CHANGING_ROLES = frozenset(("create", "write", "delete"))
_INHERITED = "style remote help manual strict language tasks every_package ecosystem traits".split()


@cache
def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Hazard:
    """A flag or operand that raises an entry's grade. All its conditions must hold."""

    def __init__(self, owner: Entry, name: str, table: Table) -> None:
        self.owner = owner
        self.name = name
        self.table = table
        self.id = f"{owner.id}.{name}"
        self.grade: Grade = GRADES[table.get("grade", "read")]
        self.options = frozenset(table.get("options", "").split())
        self.unless = frozenset(table.get("unless", "").split())
        self.takes: str = table.get("takes", "")
        self.fact: str = table.get("fact", "")
        self.passes_on = bool(self.options) or "argument" in table

    @property
    def effects(self) -> tuple[Effect, ...]:
        """What setting it off does."""
        return effects_of(self.grade, self.table.get("effect", ""), "remote" in self.owner.table)


class Entry:
    """What one program or subcommand does, with all that it inherits from its parent."""

    def __init__(self, name: str, node: Node, parent: Entry | None = None) -> None:
        self.parent = parent
        self.root: Entry = parent.root if parent else self
        self.word = name
        self.name: str = f"{parent.name} {name}" if parent else name
        self.id = self.name.replace(" ", ".")
        self.is_known = "grade" in node["table"]
        passed_on = {k: parent.table[k] for k in _INHERITED if k in parent.table} if parent else {}
        self.table: Table = passed_on | node["table"]
        self.grade: Grade = GRADES[self.table.get("grade", "review")]
        self.reason: str = self.table.get("reason", "needs a subcommand that permopt knows")
        self.effects = effects_of(self.grade, self.text("effect"), "remote" in self.table)
        self.style = frozenset(self.table.get("style", "bundle abbreviate").split())
        self.roles: list[str] = self.text("operands").split()
        self.bare_roles = [role.removesuffix("...") for role in self.roles]
        """`roles` without the mark of the one that repeats."""
        self.runs_tasks = "task" in self.table or self.bare_roles[:1] == ["task"]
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

    def text(self, key: str) -> str:
        """The value of a text key, or nothing."""
        value: str = self.table.get(key, "")
        return value

    def words(self, key: str) -> frozenset[str]:
        """The items of a list key."""
        return _words(self.table.get(key, ""))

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
        own = self.table.get("hazards", {})
        if self.parent and not self.parent.table.get("before_subcommand"):
            dropped = {*own, *self.text("without").split()}
            self.options |= self.parent.options
            self.hazards += [
                h for h in self.parent.hazards if h.passes_on and h.name not in dropped
            ]
        self.hazards += [Hazard(self, name, table) for name, table in own.items()]
        for hazard in self.hazards:
            # From the table, since the order of a set would differ from run to run.
            named = [name for key in _NAMING_OPTIONS for name in hazard.table.get(key, "").split()]
            self.options = dict.fromkeys(named, "flag") | self.options
        self.options = dict.fromkeys(self.text("help").split(), "flag") | self.options
        for key, role in OPTION_ROLES.items():
            if key in self.table:
                self.options |= dict.fromkeys(self.table[key].split(), role)
        for hazard in self.hazards:
            if hazard.takes and (hazard.owner is self or hazard.takes != "text"):
                self.options |= dict.fromkeys(hazard.options, hazard.takes)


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
