"""Edits to the lists in a JSON object, and which of them would change anything."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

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
    """A text that equal JSON values share."""
    return json.dumps(item, sort_keys=True)


def net_edits(data: dict[str, Any], edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """What `edits`, made in order, come to. Undo must not take back what was already so."""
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
