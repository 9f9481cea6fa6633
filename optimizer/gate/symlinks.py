"""Where paths really lead on this machine, once globs and symlinks are followed."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from optimizer.risk import Access, Segment
from optimizer.workspace import Workspace
from optimizer.workspace.paths import has_glob, is_within, native, portable, resolve
from optimizer.workspace.places import Place, places_of
from optimizer.workspace.project import path_named_in, tracked_links, upwards

MAX_FILES = 2000
MAX_VISITS = 10_000
"""The folders and names that one glob may look at, whether they match or not."""


def real(path: str) -> str:
    """`path` with its symlinks resolved."""
    return portable(os.path.realpath(native(path)))


class SymlinkResolver:
    """Looks paths up on disk. Replays of history go without one."""

    def __init__(self, workspace: Workspace) -> None:
        root, cwd, home, worktrees = workspace
        self.workspace = Workspace(real(root), real(cwd), real(home), tuple(map(real, worktrees)))

    def target(self, access: Access) -> Access:
        """The file that `access` comes down to, taking its path for a plain name."""
        if not access.places.isdisjoint((Place.NULL, Place.UNKNOWN)):
            return access
        path = real(access.path)
        return Access(access.role, path, places_of(path, self.workspace))

    def targets(self, access: Access) -> list[Access]:
        """The files that `access` comes down to, where its path may be a glob."""
        if Place.UNKNOWN in access.places or not has_glob(access.path):
            return [self.target(access)]
        found = self.target(access)
        unknown = found.places | {Place.UNKNOWN}
        if "**" in access.path:
            return [found._replace(places=unknown)]
        if (matches := _matches(access.path)) is None:
            # Any file that was not looked at could be a link out of the project.
            return [found._replace(places=unknown - {Place.PROJECT})]
        return [found, *(self.target(access._replace(path=path)) for path in matches)]

    @cached_property
    def tracked_links(self) -> list[Access] | None:
        """Where the symlinks that came with the repository lead. None if git is too slow."""
        top = self.workspace.root_of(self.workspace.cwd)
        links = tracked_links(top)
        if links is None:
            return None
        return [self.target(Access("read", link, frozenset())) for link in links]

    def contents(self, folder: str) -> list[os.DirEntry[str]] | None:
        """Everything below `folder`, or None if that is too much or cannot be listed."""
        try:
            found = list(itertools.islice(_below(native(folder)), MAX_FILES + 1))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (OSError, RecursionError):
            return None
        return found if len(found) <= MAX_FILES else None

    def climbs_out_of_link(self, segments: Sequence[Segment], command: str = "") -> bool:
        """Whether some `..` may follow a symlink, and so lead elsewhere than its text says."""
        texts = [command, *(segment.text for segment in segments)]
        for layer in (layer for segment in segments for layer in segment.layers):
            texts += layer.invocation.arguments if layer.invocation else [layer.plain]
        texts = [text for text in texts if ".." in text.replace("...", "")]
        if not texts:
            return False
        bare = " ".join(texts).translate({ord(mark): None for mark in "\"'\\"})
        words = {*texts, *re.split(r"[\s<>=;|&(]", bare)}
        folders = {self.workspace.cwd, *(f for segment in segments for f in segment.folders)}
        folders |= {a.path for s in segments for a in s.accesses if a.role == "name"}
        climbing = [word for word in words if ".." in word.split("/")]
        if len(climbing) * len(folders) > MAX_FILES:
            return True
        return any(self._leads_elsewhere(word, folder) for word in climbing for folder in folders)

    def is_own_repository(self, folder: str) -> bool:
        """Whether git, run in `folder`, finds the project's repository or one of its submodules."""
        folder = real(folder)
        top = self.workspace.root_of(folder)
        between = itertools.takewhile(lambda path: path != top, upwards(folder))
        return is_within(folder, top) and not any(map(self._is_other_repository, between))

    def _is_other_repository(self, folder: str) -> bool:
        marker = native(f"{folder}/.git")
        if not os.path.isfile(marker):
            return os.path.lexists(marker) or os.path.isfile(native(f"{folder}/HEAD"))
        target = path_named_in(f"{folder}/.git")
        return target is None or not is_within(real(target), f"{self.workspace.root}/.git")

    def _leads_elsewhere(self, word: str, folder: str) -> bool:
        names = word.split("/")
        before = names[: len(names) - names[::-1].index("..")]
        if len(word.split()) == 1 and not set("".join(before)).isdisjoint("$`)*?[{"):
            return True
        home = self.workspace.home
        start = home + word[1:] if word.startswith("~/") else word
        return real(os.path.join(folder, start)) != real(resolve(word, folder, home))


def _matches(pattern: str) -> list[str] | None:
    """At least what any shell would match. None if that is too much to list."""
    from fnmatch import fnmatch

    # Shells read `[^a]` and `[[:alpha:]]` otherwise than Python does.
    first, *globs = native(re.sub(r"\[[^/]*\]", "*", pattern)).split("/")
    found, visits_left = [first], MAX_VISITS
    for glob in globs:
        folders, found = found, []
        for folder in folders:
            names = _first_names(folder, visits_left) if has_glob(glob) else [glob]
            visits_left -= 1 + len(names)
            if visits_left < 0:
                return None
            visible = (name for name in names if name[:1] != "." or glob[:1] == ".")
            found += [f"{folder}/{name}" for name in visible if fnmatch(name, glob)]
    found = list(filter(os.path.lexists, found))
    return found if len(found) <= MAX_FILES else None


def _first_names(folder: str, most: int) -> list[str]:
    try:
        with os.scandir(f"{folder}/") as entries:
            return [entry.name for entry in itertools.islice(entries, most)]
    except OSError:
        return []


def _below(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            yield entry
            if entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                yield from _below(entry.path)
