"""The values that the client refuses in a settings file, as measured on 2.1.358.

Only the common keys are here. The client checks many more, and ignores those it does not know.
"""

from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType

from optimizer.light_typing import Any, NamedTuple
from optimizer.rules import Mode

Keys = tuple[str | int, ...]
"""The way to a value: keys of objects and positions in lists."""


class _Shape(NamedTuple):
    expected: str
    fits: Callable[[Any], object]
    members: "Mapping[str, _Shape]" = MappingProxyType({})
    each: "_Shape | None" = None


def _one_of(*names: str) -> _Shape:
    return _Shape("one of " + ", ".join(names), lambda value: value in names)


def _kind(expected: str, *types: type) -> _Shape:
    return _Shape(expected, lambda value: isinstance(value, types))


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def _is_handler(value: Any) -> bool:
    if not isinstance(value, dict) or str(value.get("type")) not in _HANDLER_FIELDS:
        return False
    return all(field in value for field in _HANDLER_FIELDS[value["type"]])


_TEXT = _kind("a string", str)
_SWITCH = _kind("true or false", bool)
_LIST = _kind("a list", list)
_OBJECT = _kind("an object", dict)
_TEXTS = _LIST._replace(each=_TEXT)
_DISABLE = _Shape('"disable"', lambda value: value == "disable")

_HANDLER_FIELDS = {
    "command": ("command",), "prompt": ("prompt",), "agent": ("prompt",), "http": ("url",),
    "mcp_tool": ("server", "tool"),
}  # fmt: skip
_HANDLER = _Shape(
    'an object with a known "type" and its fields, such as "command"',
    _is_handler,
    {"command": _TEXT, "args": _TEXTS, "timeout": _Shape("a number above 0", _is_positive)},
)
_MATCHER = _Shape(
    'an object with "hooks"',
    lambda value: isinstance(value, dict) and "hooks" in value,
    {"matcher": _TEXT, "hooks": _LIST._replace(each=_HANDLER)},
)
# A broken hook of any other event is merely skipped.
_GATES = dict.fromkeys(
    ("PreToolUse", "PermissionRequest"), _kind("a list", list, type(None))._replace(each=_MATCHER)
)

_PERMISSIONS = {
    **dict.fromkeys(("allow", "ask", "deny"), _LIST),
    "additionalDirectories": _TEXTS,
    "defaultMode": _one_of("manual", *Mode),
    **dict.fromkeys(("disableBypassPermissionsMode", "disableAutoMode"), _DISABLE),
}
_SETTINGS = {
    "permissions": _OBJECT._replace(members=_PERMISSIONS),
    "hooks": _Shape("an object", lambda value: not (isinstance(value, list) and value), _GATES),
    "PreToolUse": _Shape('inside "hooks"', lambda value: not value),
    "env": _OBJECT,
    "cleanupPeriodDays": _Shape("a whole number above 0", lambda n: _is_positive(n) and n % 1 == 0),
    "statusLine": _Shape(
        'an object with "type": "command" and a "command"',
        lambda value: _is_handler(value) and value["type"] == "command",
    ),
    "sandbox": _OBJECT._replace(members={
        "enabled": _SWITCH, "autoAllowBashIfSandboxed": _SWITCH, "excludedCommands": _TEXTS,
    }),
    "attribution": _kind("an object", dict, bool)._replace(members={"commit": _TEXT}),
    "enabledPlugins": _OBJECT._replace(each=_kind("true or false", bool, list)),
    "autoUpdatesChannel": _one_of("latest", "stable", "rc"),
    **dict.fromkeys(("$schema", "model", "apiKeyHelper", "outputStyle", "language"), _TEXT),
    **dict.fromkeys((
        "includeCoAuthoredBy", "alwaysThinkingEnabled", "enableAllProjectMcpServers",
        "disableAllHooks", "respectGitignore", "spinnerTipsEnabled",
        "allowManagedPermissionRulesOnly",
    ), _SWITCH),
}  # fmt: skip


def bad_values(data: Any) -> dict[Keys, str]:
    """The keys of each value that the client refuses, and what that value must be."""
    return dict(_misfits(data, _OBJECT._replace(members=_SETTINGS), ()))


def _misfits(value: Any, shape: _Shape, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if not shape.fits(value):
        yield keys, shape.expected
    elif isinstance(value, dict | list) and (shape.members or shape.each):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if inner := shape.members.get(str(key), shape.each):
                yield from _misfits(member, inner, (*keys, key))
