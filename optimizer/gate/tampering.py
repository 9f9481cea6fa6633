"""Commands that change the agent's permissions or the hook itself. The guard asks about all."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from optimizer.catalog import Effect, Grade
from optimizer.catalog.loader import PROJECT_CONFIG
from optimizer.gate.symlinks import real
from optimizer.risk import Finding, Segment
from optimizer.risk.verdict import FindingKind
from optimizer.workspace import Workspace
from optimizer.workspace.paths import claude_folder, config_folder, portable, resolve

_IN_PROJECT = (".claude/settings.json", ".claude/settings.local.json", PROJECT_CONFIG)
_PROGRAMS = ("permopt", "optimizer")
_CODE_THAT_WRITES = r"""\bdump\(|[wW]rite|unlink|remove|rename|rmSync|, *["'][wa]b?["']"""
_CHANGES_FILE = Finding(
    "guard.settings",
    Grade.RISKY,
    (Effect.WRITE_LOCAL,),
    "changes a file that holds the agent's permissions or permopt's guard",
    kind=FindingKind.PATH,
)


def tampering(
    segment: Segment, command: str, workspace: Workspace, files: set[str]
) -> Finding | None:
    """The finding for `segment` if it runs `permopt undo` or the like, or changes `files`."""
    red = [f for f in segment.findings if f.grade >= Grade.RISKY and f.kind is FindingKind.CATALOG]
    calls = [layer.invocation for layer in segment.layers if layer.invocation]
    operands = [word for call in calls for word in (*call.operands, *call.rest)]
    for finding in red:
        is_uninstall = finding.id.endswith(("uninstall", "remove")) and "permopt" in operands
        if finding.id.partition(".")[0] in _PROGRAMS or is_uninstall:
            return finding
    paths = list(_written(segment))
    if red:  # `sed -i`, `mv` and `ln -f` change files that the catalog lists only as operands.
        names = [*operands, *(access.path for access in segment.accesses)]
    elif _has_code_that_writes(segment, command):
        names = re.findall(r"[\w~/.-]*(?:settings[\w.]*json|toml)", command)
    else:
        names = []
    # With the folder unknown, a relative name is taken to be in the project.
    folders = segment.folders or (workspace.cwd,)
    paths += [resolve(name, folder, workspace.home) for name in names for folder in folders]
    return _CHANGES_FILE if any(_may_be(p, file) for p in set(paths) for file in files) else None


def _written(segment: Segment) -> Iterator[str]:
    """The paths that it writes or deletes. `cp a/settings.json b` may write b/settings.json."""
    for access in segment.accesses:
        if (access.role not in ("name", "read") and not access.path.endswith("/.claude")) or (
            access.role == "write" and re.search(r"(/\.?|\*)[\"']? +\S*\.claude", segment.text)
        ):
            yield access.path
        if access.role == "write":
            yield from (f"{access.path}/{posixpath.basename(a.path)}" for a in segment.accesses)


def _has_code_that_writes(segment: Segment, command: str) -> bool:
    is_inline = any(finding.kind is FindingKind.INLINE_CODE for finding in segment.findings)
    return is_inline and bool(re.search(_CODE_THAT_WRITES, command))


def settings_files(workspace: Workspace) -> set[str]:
    """The files to protect, each also by its real path: settings are often links into dotfiles."""
    files = [os.path.join(claude_folder(), "settings.json")]
    files.append(os.path.join(config_folder(), "config.toml"))
    folders = {*workspace.folders_down_to(workspace.cwd), *workspace.worktrees}
    files += [f"{folder}/{name}" for folder in folders for name in _IN_PROJECT]
    return {spelling for file in map(portable, files) for spelling in (file, real(file))}


def _may_be(path: str, file: str) -> bool:
    """Whether `path`, which may be a glob or start with a variable, is `file` or its `.claude`."""
    folder, name = posixpath.split(file)
    if path == folder:
        return folder.endswith("/.claude")
    given_folder, glob = posixpath.split(path)
    is_there = given_folder == folder or ("$" in given_folder and "claude" in given_folder.lower())
    return is_there and fnmatchcase(name, glob) and (glob[:1] == "." or name[0] != ".")
