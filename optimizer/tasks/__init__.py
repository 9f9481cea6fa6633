"""What a project script really runs, read from its manifest. Nothing is ever executed.

Where a manifest leaves a choice to run time, every branch is a step: one too many can only raise
a grade, while one too few could hide a deploy.
"""

import os
from collections.abc import Callable, Hashable
from importlib import import_module

from optimizer.errors import PermoptError
from optimizer.light_typing import Any, NamedTuple, TypeVar
from optimizer.workspace.paths import native, portable

_MODULES = {
    "package.json": "npm",
    "monorepo": "npm.monorepo_steps",
    "make": "make",
    "just": "just",
    "mise": "mise",
    "composer.json": "composer",
    "deno.json": "deno",
}
RUNNERS = tuple(_MODULES)
PACKAGE_LISTS = (
    "package.json", "composer.json", "uv.lock", "poetry.lock", "pdm.lock", "pyproject.toml",
    "requirements.txt", "requirements-dev.txt",
)  # fmt: skip
"""Files that name the packages that a project installs."""
TOP_PACKAGE = "//"
"""A selector that adds the package at the top of the workspace."""
_FILE_NAMES = {
    "monorepo": ("package.json",),
    "make": ("gnumakefile", "makefile"),
    "just": ("justfile", ".justfile"),
    "mise": ("mise.toml", ".mise.toml", "mise-tasks", ".mise"),
    "deno.json": ("deno.json", "deno.jsonc"),
}
_NOT_SEARCHED = (".git", ".claude", "node_modules", ".venv", "venv", "target", "__pycache__")
_MOST_FOLDERS = 200_000

Memory = dict[Hashable, Any]
"""What has been read from disk. Whoever keeps one sees no later change there."""
_Found = TypeVar("_Found")


class Step(NamedTuple):
    """Shell text, the folder it runs in, and the script or target that it comes from."""

    name: str
    folder: str
    text: str
    values: str = ""
    """What the manifest may give it through the environment, or an expression that is not read."""


class Request(NamedTuple):
    """A script to look up."""

    name: str
    folder: str
    root: str
    packages: tuple[str, ...]
    memory: Memory
    overrides: tuple[str, ...] = ()
    """The variables that its command line sets, such as `FLAGS=-v`."""

    def remembered(self, read: Callable[..., _Found], *arguments: Hashable) -> _Found:
        """`read(*arguments)`, done once for all requests that share this memory."""
        key = (read, arguments)
        if key not in self.memory:
            self.memory[key] = read(*arguments)
        found: _Found = self.memory[key]
        return found


def manifest_folders(runner: str, root: str, memory: Memory) -> list[str]:
    """The folders of the repository at `root` that hold a manifest for `runner`, or that list."""
    if (manifest_folders, root) not in memory:
        memory[manifest_folders, root] = _folders_by_runner(root)
    return list(memory[manifest_folders, root].get(runner, ()))


def _folders_by_runner(root: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for count, (folder, below, files) in enumerate(os.walk(native(root))):
        if count > _MOST_FOLDERS:
            break
        names = {name.lower() for name in (*below, *files)}
        # A worktree inside the repository holds the same manifests again.
        is_checkout = count > 0 and ".git" in files
        below[:] = [] if is_checkout else sorted(set(below).difference(_NOT_SEARCHED))
        for runner in {*RUNNERS, *PACKAGE_LISTS}:
            if not names.isdisjoint(_FILE_NAMES.get(runner, [runner])):
                found.setdefault(runner, []).append(portable(folder))
    return found


def steps_of(
    runner: str,
    name: str,
    folder: str,
    root: str,
    packages: tuple[str, ...] = (),
    memory: Memory | None = None,
    overrides: tuple[str, ...] = (),
) -> list[Step] | None:
    """The script and every step that it triggers; None without a manifest or such a script.

    An empty `name` is the runner's default. `packages` are workspace selectors, `*` for all. A step
    that calls a runner itself is not followed. An unreadable manifest is a PermoptError.
    """
    module, _, function = _MODULES[runner].partition(".")
    read: Callable[[Request], list[Step] | None]
    read = getattr(import_module(f"{__name__}.{module}"), function or "steps")
    request = Request(name, folder, root, packages, {} if memory is None else memory, overrides)
    try:
        steps = read(request)
    except RecursionError:
        raise PermoptError(f"The {runner} manifest for {folder} nests too deeply.") from None
    return None if steps is None else [step for step in dict.fromkeys(steps) if step.text.strip()]
