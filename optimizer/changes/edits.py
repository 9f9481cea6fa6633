"""Edits to the lists in a settings file, made so that the rest of its text stays as it is."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from optimizer.agents.claude.json_spans import Span, locate
from optimizer.rules import Decision


class Edit(NamedTuple):
    """Add `item` to the list at `keys` unless it is there, or remove its last copy."""

    keys: tuple[str, ...]
    item: Any
    adds: bool = True

    def inverse(self) -> "Edit":
        """The edit that takes this one back."""
        return self._replace(adds=not self.adds)


class ShapeError(Exception):
    """The value at `keys` is not the container that an edit needs."""

    def __init__(self, keys: tuple[str, ...], expected: str) -> None:
        super().__init__(f"{'.'.join(keys)} must be {expected}")
        self.keys = keys


def add_rule(rule: str, decision: Decision = Decision.ALLOW) -> Edit:
    """The edit that adds a permission rule."""
    return Edit(("permissions", str(decision)), rule)


def remove_rule(rule: str, decision: Decision = Decision.ALLOW) -> Edit:
    """The edit that removes one copy of a permission rule."""
    return add_rule(rule, decision).inverse()


def identity(item: Any) -> str:
    """`item` as JSON with sorted keys, so that equal values can be counted."""
    return json.dumps(item, sort_keys=True)


def net_edits(data: dict[str, Any], edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Those of `edits` that change `data`, so that undo takes back no more than was done.

    With A in the list, "add A, add B, add C, remove C" comes to "add B".
    """
    copies: dict[tuple[str, ...], Counter[str]] = {}
    net: dict[tuple[tuple[str, ...], str], list[Edit]] = {}
    for edit in edits:
        if edit.keys not in copies:
            copies[edit.keys] = Counter(map(identity, _list_at(data, edit.keys)))
        name = identity(edit.item)
        if edit.adds == (copies[edit.keys][name] > 0):
            continue
        copies[edit.keys][name] += 1 if edit.adds else -1
        earlier = net.setdefault((edit.keys, name), [])
        if earlier and earlier[-1].adds != edit.adds:
            earlier.pop()
        else:
            earlier.append(edit)
    return tuple(edit for group in net.values() for edit in group)


def _list_at(data: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    for depth, key in enumerate(keys[:-1], 1):
        data = data.get(key, {})
        if not isinstance(data, dict):
            raise ShapeError(keys[:depth], "an object")
    items = data.get(keys[-1], [])
    if not isinstance(items, list):
        raise ShapeError(keys, "a list")
    return items


class Splice(NamedTuple):
    """Put `text` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def splices_for(text: str, edits: Sequence[Edit], *, at_start: bool = False) -> list[Splice]:
    """The splices, in order, that make net edits in the JSON object `text`.

    New items go last in their container, or first with `at_start`: there, no existing line
    needs a comma added.
    """
    editor = _Editor(text, at_start)
    return sorted(editor.edit(editor.top, edits, depth=0)[0])


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """`text` after splices that are in order and do not overlap."""
    pieces, position = [], 0
    for splice in splices:
        pieces += [text[position : splice.start], splice.text]
        position = splice.end
    return "".join(pieces) + text[position:]


class _Editor:
    """Finds the splices for one text, in that text's own style."""

    def __init__(self, text: str, at_start: bool) -> None:
        self.text = text
        self.at_start = at_start
        self.top = locate(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        first = self.top.children[0] if self.top.children else None
        indent = self._indent(first) if first else None
        self.step = "  " if indent is None else indent
        self.space = "" if first and text[first.start - 1] == ":" else " "

    def edit(self, span: Span, edits: Sequence[Edit], depth: int) -> tuple[list[Splice], bool]:
        """The splices within one container, and whether they leave it empty."""
        splices: list[Splice] = []
        if self.text[span.start] == "[":
            dropped = self._removed_items(span, edits)
            added: Any = [edit.item for edit in edits if edit.adds]
        else:
            dropped, added = set(), {}
            for key, group in _by_key(edits, depth).items():
                if not (child := span.members().get(key)):
                    added[key] = _new_value(group, depth + 1)
                    continue
                inner, is_emptied = self.edit(child, group, depth + 1)
                # Dropping a repeated key would bring the one that it hides into force.
                if is_emptied and sum(other.key == key for other in span.children) == 1:
                    dropped.add(child.begin)
                else:
                    splices += inner
        kept = [child for child in span.children if child.begin not in dropped]
        if not kept:
            return ([self._fill(span, added)] if added or dropped else []), not added
        if added:
            splices.append(self._insert(span, added))
        return splices + _deletions(span.children, dropped, kept[-1]), False

    def _removed_items(self, span: Span, edits: Sequence[Edit]) -> set[int]:
        wanted = Counter(identity(edit.item) for edit in edits if not edit.adds)
        dropped = set()
        for child in reversed(span.children if wanted else []):
            name = identity(json.loads(self.text[child.start : child.end]))
            if wanted[name]:
                wanted[name] -= 1
                dropped.add(child.begin)
        return dropped

    def _fill(self, span: Span, added: Any) -> Splice:
        """Make `added` all that a container holds."""
        start, end = span.start + 1, span.end - 1
        indent = self._indent(span)
        if not added or indent is None:
            return Splice(start, end, self._members(added, None))
        inner = indent + self.step
        members = self.newline + inner + self._members(added, inner)
        if not span.children and "\n" in self.text[start:end]:
            return Splice(start, start, members)
        return Splice(start, end, members + self.newline + indent)

    def _insert(self, span: Span, added: Any) -> Splice:
        """Put `added` beside what a container holds."""
        neighbour = span.children[0 if self.at_start else -1]
        indent = self._indent(neighbour)
        members, comma = self._members(added, indent), self._comma(indent)
        if self.at_start:
            return Splice(neighbour.begin, neighbour.begin, members + comma)
        return Splice(neighbour.end, neighbour.end, comma + members)

    def _members(self, container: Any, indent: str | None) -> str:
        """The inside of a container: a member to a line at `indent`, or else all on one."""
        separators = (self._comma(None) if indent is None else ",", ":" + self.space)
        step = None if indent is None else self.step
        whole = json.dumps(container, ensure_ascii=False, indent=step, separators=separators)
        return whole[1:-1].strip(" \t\n").replace("\n" + self.step, self.newline + (indent or ""))

    def _comma(self, indent: str | None) -> str:
        return "," + (self.space if indent is None else self.newline + indent)

    def _indent(self, span: Span) -> str | None:
        """The blanks before a value, if nothing else comes before it on its line."""
        before = self.text[self.text.rfind("\n", 0, span.begin) + 1 : span.begin]
        return None if before.strip(" \t") else before


def _deletions(children: list[Span], dropped: set[int], last_kept: Span) -> list[Splice]:
    """Each dropped child goes with the comma after it, or at the end with the one before."""
    return [
        Splice(child.begin, children[index + 1].begin, "")
        if child.begin < last_kept.begin
        else Splice(children[index - 1].end, child.end, "")
        for index, child in enumerate(children)
        if child.begin in dropped
    ]


def _by_key(edits: Sequence[Edit], depth: int) -> dict[str, list[Edit]]:
    groups: dict[str, list[Edit]] = {}
    for edit in edits:
        groups.setdefault(edit.keys[depth], []).append(edit)
    return groups


def _new_value(edits: Sequence[Edit], depth: int) -> Any:
    if len(edits[0].keys) == depth:
        return [edit.item for edit in edits]
    return {key: _new_value(group, depth + 1) for key, group in _by_key(edits, depth).items()}
