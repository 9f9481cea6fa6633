"""The command that starts the hook, and its entry in a settings file."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from optimizer.agents.claude.hook import EVENT, TOOLS
from optimizer.agents.claude.settings import Scope, SettingsFile
from optimizer.gate.options import HookOptions
from optimizer.workspace.paths import package_folder

KEYS = ("hooks", EVENT)
TIMEOUT_SECONDS = 10

# -I keeps the project and PYTHONPATH off the import path. Unlike a missing script file, a missing
# module does not exit with 2, which would block every call.
_START = (
    "-I",
    "-S",
    "-c",
    "import sys; sys.path.append(sys.argv.pop(1)); from optimizer.hook.main import main; main()",
)
_MAIN = "optimizer/hook/main.py"
_IF_MOVED = (
    """; echo '{"systemMessage": "permopt has moved, so its hook and guard are off. """
    """To repair it: permopt hook install"}'"""
)


class Launch(NamedTuple):
    """One way to start the hook. Settings files hold these, so their form must not change."""

    python: str
    folder: str
    """The folder that holds the package."""
    words: tuple[str, ...]

    @classmethod
    def here(cls, *words: str) -> Launch:
        """The launch of this copy of permopt."""
        paths = (sys.executable, os.path.dirname(package_folder()))
        python, folder = (path.replace(os.sep, "/") for path in paths)
        return cls(python, folder, words)

    @classmethod
    def of(cls, argv: list[str]) -> Launch | None:
        """The launch that `argv` spells, or None if it starts something else."""
        if tuple(argv[1:5]) != _START or len(argv) < 6:
            return None
        return cls(argv[0], argv[5], tuple(argv[6:]))

    @property
    def argv(self) -> list[str]:
        """The program and its arguments."""
        return [self.python, *_START, self.folder, *self.words]

    @property
    def command(self) -> str:
        """`argv` for a shell. Without `exec`, some shells spend a fork on every call.

        Some agents block a call whose hook fails, so a permopt that has moved only says so.
        """
        python, main = map(shlex.quote, (self.python, f"{self.folder}/{_MAIN}"))
        return f"[ -x {python} ] && [ -f {main} ] && exec {shlex.join(self.argv)}{_IF_MOVED}"

    @property
    def options(self) -> HookOptions:
        """What the hook will make of `words`."""
        return HookOptions(self.words)

    @property
    def exists(self) -> bool:
        """Whether its Python and its permopt are still there."""
        return os.path.isfile(self.python) and os.path.isfile(f"{self.folder}/{_MAIN}")

    @property
    def is_this_copy(self) -> bool:
        """Whether it starts the Python and the permopt that are running now."""
        return self == Launch.here(*self.words)


def group_for(launch: Launch) -> dict[str, Any]:
    """The member of `hooks.PreToolUse` that starts `launch` for each shell command."""
    hook = {"type": "command", "command": launch.command, "timeout": TIMEOUT_SECONDS}
    return {"matcher": "|".join(TOOLS), "hooks": [hook]}


def launch_of(hook: object) -> Launch | None:
    """What one hook of a settings file starts, if it is permopt's."""
    command = hook.get("command") if isinstance(hook, dict) else None
    if not isinstance(command, str):
        return None
    try:
        words = shlex.split(command.removesuffix(_IF_MOVED))
    except ValueError:
        return None
    # The launch follows `exec`, which entries of 0.1.0 start with and later ones test before.
    start = next((n + 1 for n in (0, 10) if words[n : n + 1] == ["exec"]), 0)
    return Launch.of(words[start:])


def own_groups(file: SettingsFile) -> Iterator[tuple[dict[str, Any], list[Launch]]]:
    """The members of `hooks.PreToolUse` that start permopt, each with its launches."""
    for group in _list_at(file.data.get(KEYS[0]), KEYS[1]):
        if launches := list(filter(None, map(launch_of, _list_at(group, "hooks")))):
            yield group, launches


def only_own(group: dict[str, Any]) -> dict[str, Any]:
    """`group` without the hooks of other programs."""
    return group | {"hooks": list(filter(launch_of, group["hooks"]))}


def switched_off_by(files: Iterable[SettingsFile], scope: Scope) -> tuple[str, str] | None:
    """The file and the setting that keep the client from running the hooks of `scope`."""
    files = tuple(files)
    managed = [file for file in files if file.scope is Scope.MANAGED]
    switches = [("disableAllHooks", managed)]
    if scope is not Scope.MANAGED:
        switches += [("allowManagedHooksOnly", managed), ("disableAllHooks", list(files))]
    for key, candidates in switches:
        decisive = next((file for file in candidates if key in file.data), None)
        if decisive and decisive.data[key]:
            return decisive.path, key
    return None


def installed_options(files: Iterable[SettingsFile]) -> list[HookOptions]:
    """The options of each of permopt's hooks that the client runs under these settings."""
    files = tuple(files)
    return [
        launch.options
        for file in files
        for _, launches in own_groups(file)
        for launch in launches
        if launch.exists and not switched_off_by(files, file.scope)
    ]


def _list_at(table: object, key: str) -> list[Any]:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, list) else []
