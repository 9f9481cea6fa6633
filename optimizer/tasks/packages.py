"""The packages of a JavaScript workspace, and which of them a selector means."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from optimizer.light_json import loads
from optimizer.tasks import TOP_PACKAGE, Request
from optimizer.tasks.files import (
    existing,
    folders_to_search,
    join,
    load,
    names_in,
    read,
    strings,
    table,
    unreadable,
)
from optimizer.workspace.paths import has_glob, is_within

_NOT_SEARCHED = ("node_modules", "bower_components")
_DEEPEST = 8
_MOST_FOLDERS = 10_000


def selected_folders(request: Request) -> list[str]:
    """The packages that the request's selectors mean: all if in doubt, the nearest if none."""
    if not request.packages:
        return list(
            map(posixpath.dirname, existing(folders_to_search(request), "package.json")[:1])
        )
    top, patterns = top_and_patterns(request)
    if TOP_PACKAGE in request.packages:
        others = tuple(selector for selector in request.packages if selector != TOP_PACKAGE)
        return list(dict.fromkeys([top, *selected_folders(request._replace(packages=others))]))
    members = folders_with(request, "package.json", top, patterns)
    if request.packages == ("*",):
        return members
    names = {
        posixpath.dirname(path): request.remembered(_name_in, path)
        for path in existing([top, *members], "package.json")
    }
    chosen = (_select(s, names, (request.folder, top)) or list(names) for s in request.packages)
    return list(dict.fromkeys(folder for folders in chosen for folder in folders))


def folders_with(request: Request, file: str, top: str, patterns: list[str]) -> list[str]:
    """The folders that the globs name from `top`, if they hold `file`."""
    members = request.remembered(_members, file, top, *patterns)
    if members is None:
        raise unreadable(top, f"its packages are spread over more than {_MOST_FOLDERS:,} folders")
    return members


def _members(file: str, top: str, *patterns: str) -> list[str] | None:
    found = (folder for pattern in patterns for folder in expand(top, pattern))
    folders = list(islice(found, _MOST_FOLDERS + 1))
    paths = existing(folders, file)
    return [posixpath.dirname(path) for path in paths] if len(folders) <= _MOST_FOLDERS else None


def _name_in(path: str) -> str:
    return str(load(path, loads).get("name", ""))


def expand(folder: str, pattern: str, depth: int = 0) -> Iterator[str]:
    """The paths that a glob names, outside installed dependencies. Some may not exist."""
    head, _, rest = re.sub(r"\{[^}]*\}", "*", pattern).partition("/")
    if not head:
        yield folder
    elif not has_glob(head):
        yield from expand(join(folder, head), rest, depth)
    else:
        if head == "**":
            yield from expand(folder, rest, depth)
            rest = pattern
        for name in names_in(folder) if depth < _DEEPEST else ():
            if name not in _NOT_SEARCHED and name[0] != "." and fnmatchcase(name, head):
                yield from expand(f"{folder}/{name}", rest, depth + 1)


def top_and_patterns(request: Request) -> tuple[str, list[str]]:
    """Its folder and member globs. Without one, pnpm takes every package below the folder."""
    for path in existing(folders_to_search(request), "pnpm-workspace.yaml", "package.json"):
        if path.endswith(".yaml"):
            patterns = _pnpm_patterns(read(path))
        else:
            listed = load(path, loads).get("workspaces")
            patterns = strings(table(listed).get("packages", listed))
        if patterns:
            return posixpath.dirname(path), patterns
    return request.folder, ["**"]


def _pnpm_patterns(yaml: str) -> list[str]:
    yaml = re.sub(r"(?m)(?<!\S)#.*", "", yaml)
    section = re.search(r"""(?m)^["']?packages["']?\s*:(.*(?:\n(?![\w"']).*)*)""", yaml)
    items = re.findall(
        r"""'([^']*)'|"([^"]*)"|((?:\{[^}]*\}|[^\s,\[\]])+)""", section[1] if section else ""
    )
    patterns = [pattern for pattern in map("".join, items) if pattern != "-"]
    if not patterns or any(re.match(r"[&*]\w", pattern) for pattern in patterns):
        return ["**"]
    return [*patterns, "."] if re.search(r"includeWorkspaceRoot:\s*true", yaml) else patterns


def _select(selector: str, names: dict[str, str], bases: tuple[str, ...]) -> list[str]:
    """By name, by name without its scope, or by folder. Empty if it cannot be told."""
    if re.search(r"\.\.\.|[\[\]{}!^$]", selector):
        return []
    places = [join(base, selector) for base in bases]
    return [
        folder
        for folder, name in names.items()
        if fnmatchcase(name, selector)
        or fnmatchcase(name.rpartition("/")[2], selector)
        or any(is_within(folder, place) or fnmatchcase(folder, place) for place in places)
    ]
