"""Finding and reading manifests, and following their references."""

import os
import re
from collections.abc import Callable, Hashable, Iterable

from optimizer.errors import PermoptError
from optimizer.light_json import loads
from optimizer.light_typing import Any, TypeVar
from optimizer.tasks import Request
from optimizer.workspace.paths import is_within, native, resolve
from optimizer.workspace.project import upwards

Table = dict[str, Any]
_Node = TypeVar("_Node", bound=Hashable)

_LARGEST_FILE = 4 * 2**20
_STRING = r'("(?:[^"\\]|\\.)*+"?)'


def folders_to_search(request: Request) -> list[str]:
    """Upwards to the root, or to the top of a linked worktree that lies outside it."""
    folders = []
    for folder in upwards(request.folder):
        folders.append(folder)
        is_outside = not is_within(folder, request.root)
        if folder == request.root or (is_outside and os.path.exists(native(f"{folder}/.git"))):
            break
    return folders


def existing(folders: Iterable[str], *names: str) -> list[str]:
    """The files of these names in these folders, in that order."""
    paths = (join(folder, name) for folder in folders for name in names)
    return [path for path in paths if os.path.isfile(native(path))]


def names_in(folder: str) -> list[str]:
    """The sorted entries of a folder; none if there is no such folder."""
    try:
        return sorted(os.listdir(native(folder))) if os.path.isdir(native(folder)) else []
    except OSError as error:
        raise unreadable(folder, error.strerror) from None


def join(folder: str, path: str) -> str:
    """Where `path` leads from `folder`."""
    return resolve(path, folder, os.path.expanduser("~") if path[:1] == "~" else "")


def read(path: str) -> str:
    """A manifest's text."""
    try:
        with open(native(path), encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LARGEST_FILE)
    except OSError as error:
        raise unreadable(path, error.strerror) from None
    if len(text) == _LARGEST_FILE:
        raise unreadable(path, "it is too large")
    return text


def load(path: str, parse: Callable[[str], object]) -> Table:
    """A manifest that holds one table."""
    try:
        content = parse(read(path))
    except ValueError as error:
        raise unreadable(path, error) from None
    if not isinstance(content, dict):
        raise unreadable(path, "it holds no object")
    return content


def parse_jsonc(text: str) -> object:
    """JSON with comments and trailing commas."""
    text = re.sub(_STRING + r"|//.*|/\*[\s\S]*?(?:\*/|\Z)", r"\1", text)
    return loads(re.sub(_STRING + r"|,(?=\s*[}\]])", r"\1", text))


def unreadable(path: str, reason: object) -> PermoptError:
    """The error for a manifest that exists but cannot be used."""
    return PermoptError(f"Cannot read {path}: {reason}.")


def table(value: object) -> Table:
    """A value that should be a table; empty if it is not."""
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """The strings of a value that is one, or a list of them."""
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]


def reachable(first: Iterable[_Node], following: Callable[[_Node], Iterable[_Node]]) -> list[_Node]:
    """Everything that `first` leads to, each once."""
    seen = dict.fromkeys(first)
    order = list(seen)
    for node in order:
        for other in following(node):
            if other not in seen:
                seen[other] = None
                order.append(other)
    return order


def runs_in_shell(script: str) -> bool:
    """Whether the first line names a shell, or no interpreter at all."""
    first = script.lstrip().partition("\n")[0]
    return not first.startswith("#!") or bool(re.search(r"[/ ](?:ba|da|k|z|a)?sh(?:\s|$)", first))
