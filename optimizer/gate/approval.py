"""Whether the hook may approve a call that is within trust: by the rules, and by its paths."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import DynamicArg, is_unknown, tail_of
from optimizer.gate.symlinks import SymlinkResolver, real
from optimizer.light_typing import TYPE_CHECKING, Protocol
from optimizer.risk import Access, Layer, Segment, Verdict
from optimizer.rules import Mode
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within_any, native, own_paths, portable, resolve
from optimizer.workspace.places import Place, places_of

if TYPE_CHECKING:
    from optimizer.catalog.entry import Trait

_READABLE = frozenset((Place.PROJECT, Place.TEMPORARY, Place.CACHE, Place.NULL))
_NEVER_WRITTEN = frozenset((Place.PROTECTED, Place.SECRET, Place.CACHE))
_TOO_MANY_FOLDERS = 20
# What a part of each grade may do with a word that could be a path. A check writes its output.
_GUESSED_ROLES = {Grade.READ: "read", Grade.CHECK: "check"}


class Restrictions(Protocol):
    """What the user has told their agent, as far as it limits what the hook may approve."""

    added_folders: list[str]
    """The folders beyond the project that the agent surely trusts."""

    def forbids_approval(self, mode: Mode) -> bool:
        """Whether nothing at all may be approved."""

    def restricts(self, tool: str) -> bool:
        """Whether any rule limits `tool`: Bash, Read or Edit."""

    def covers_path(self, tool: str, path: str, workspace: Workspace) -> bool:
        """Whether a rule limits reading or editing `path`."""

    def catches(self, commands: list[str], plain_forms: list[str]) -> bool:
        """Whether a rule limits one of these commands."""


class AllowedPaths:
    """The project, its added folders, temporary folders and caches, less what rules protect."""

    def __init__(
        self, restrictions: Restrictions, workspace: Workspace, resolver: SymlinkResolver | None
    ) -> None:
        self._restrictions = restrictions
        self._workspace = workspace
        self._resolver = resolver
        self._workspaces = {workspace, resolver.workspace if resolver else workspace}
        self._restricted_tools = [t for t in ("Read", "Edit") if restrictions.restricts(t)]
        folders = restrictions.added_folders
        self._added = self._spellings([resolve(f, workspace.cwd, workspace.home) for f in folders])

    def holds(self, segment: Segment) -> bool:
        """Whether every path that `segment` may use, its folder included, is fine for that use."""
        if any(map(uses_files, segment.layers)) and not self._may_run_there(segment):
            return False
        for access, is_glob in self._uses(segment):
            if not self._is_fine(access, access):
                return False
            if segment.grade >= Grade.EDIT and Place.SECRET in access.places:
                return False  # Even by name alone, it could be staged or linked to.
            if self._resolver and not self._really_holds(self._resolver, access, is_glob, segment):
                return False
        return True

    def is_working_folder(self, folder: str) -> bool:
        """Whether `folder` is, and really leads, in the project or an added folder."""
        return all(
            self._is_added(path)
            or any(Place.PROJECT in places_of(path, each) for each in self._workspaces)
            for path in self._spellings([folder])
        )

    def _may_run_there(self, segment: Segment) -> bool:
        """Whether its folder is trusted. That matters for git and checks, which run local code."""
        folders, resolver = segment.folders, self._resolver
        if any(has_trait(layer, "obeys-repository") for layer in segment.layers):
            others = [folder for folder in folders if not self._is_added(folder)]
            if resolver and not all(map(resolver.is_own_repository, others)):
                return False
        elif segment.grade is Grade.READ or all(
            layer.invocation and layer.invocation.entry.changes_its_operands
            for layer in filter(uses_files, segment.layers)
        ):
            return bool(folders)
        return bool(folders) and all(map(self.is_working_folder, folders))

    def _uses(self, segment: Segment) -> Iterator[tuple[Access, bool]]:
        """Each possible access, and whether its path may be a glob."""
        yield from ((access, True) for access in segment.accesses)
        role = _GUESSED_ROLES.get(segment.grade, "write")
        if role == "write":  # A formatter rewrites the files that it reads.
            reads = (access for access in segment.accesses if access.role == "read")
            yield from ((access._replace(role=role), True) for access in reads)
        for layer in segment.layers:
            words = [("name", word) for word in globs(layer)]
            if uses_files(layer):
                searches = layer.invocation and layer.invocation.searches_its_folder
                words.append(("read" if searches else "name", "."))
                words += [(role, word) for word in possible_paths(layer)]
            for use, word in words:
                for folder in segment.folders or ("/",):
                    path = resolve(word, folder, self._workspace.home)
                    yield (
                        Access(use, path, places_of(path, self._workspace)),
                        type(word) is DynamicArg,
                    )

    def _really_holds(
        self, resolver: SymlinkResolver, access: Access, is_glob: bool, segment: Segment
    ) -> bool:
        targets = resolver.targets(access) if is_glob else [resolver.target(access)]
        if not all(self._is_fine(target, access) for target in targets):
            return False
        if access.role != "read":
            return True
        if Place.UNKNOWN in access.places:  # Any name from a listing of the project.
            links = resolver.tracked_links
            return links is not None and all(self._is_fine(link, link) for link in links)
        follows = any(map(follows_links, segment.layers))
        if not (follows or "Read" in self._restricted_tools):
            return True
        folders = [target.path for target in targets if os.path.isdir(native(target.path))]
        if len(folders) >= _TOO_MANY_FOLDERS:
            return False
        return all(self._may_read_all(resolver, folder, follows) for folder in folders)

    def _may_read_all(self, resolver: SymlinkResolver, folder: str, follows: bool) -> bool:
        entries = resolver.contents(folder)
        for entry in entries or ():
            inner = Access("read", portable(entry.path), frozenset())
            if self._is_restricted(inner):
                return False
            is_followed = follows and entry.is_symlink()
            if is_followed and (entry.is_dir() or not self._is_fine(resolver.target(inner), inner)):
                return False
        return entries is not None

    def _is_fine(self, access: Access, written: Access) -> bool:
        path, places = access.path, access.places
        if Place.UNKNOWN in places:
            # Only names from a listing of the project are in it without being known.
            is_read = access.role == "read" and "Read" not in self._restricted_tools
            return Place.PROJECT in places and (is_read or access.role == "name")
        if places.isdisjoint(_READABLE) and not self._is_added(path):
            return False
        if self._is_restricted(access):
            return False
        if access.role in ("name", "read"):
            return access.role == "name" or places.isdisjoint((Place.SECRET, Place.DEVICE))
        # A link must not carry a write into the project, nor a check out of it.
        stays_put = (Place.PROJECT in places) == (Place.PROJECT in written.places)
        is_own = is_within_any(path, self._own_paths)
        return stays_put and not is_own and places.isdisjoint(_NEVER_WRITTEN)

    def _is_restricted(self, access: Access) -> bool:
        if not self._restricted_tools:
            return False
        only_looks = access.role in ("name", "read", "check") or Place.NULL in access.places
        return any(
            self._restrictions.covers_path(tool, access.path, workspace)
            for tool in self._restricted_tools
            if tool == "Read" or not only_looks
            for workspace in self._workspaces
        )

    def _is_added(self, path: str) -> bool:
        return is_within_any(path, self._added)

    @cached_property
    def _own_paths(self) -> tuple[str, ...]:
        return self._spellings([portable(path) for path in own_paths()])

    def _spellings(self, paths: list[str]) -> tuple[str, ...]:
        return (*paths, *map(real, paths)) if self._resolver else tuple(paths)


_FILE_ROLES = ("text", "unknown", "attached", "pair")
_OFF_DISK = ((Effect.PURE,), (Effect.NETWORK,))
_FOLLOWING = frozenset("-R -L -S --follow --dereference --dereference-recursive".split())


def uses_files(layer: Layer) -> bool:
    """Whether the program looks at the disk at all. `cd` only names its target."""
    if layer.invocation is None:
        return True
    entry = layer.invocation.entry
    return entry.effects not in _OFF_DISK and entry.roles != ["enter"]


def has_trait(layer: Layer, trait: Trait) -> bool:
    """Whether the catalog gives `trait` to the program of `layer`."""
    return layer.invocation is not None and trait in layer.invocation.entry.traits


def follows_links(layer: Layer) -> bool:
    """Whether it may follow the symlinks inside a folder that it reads."""
    is_told_to = layer.invocation is not None and layer.invocation.may_have(_FOLLOWING)
    return is_told_to or has_trait(layer, "follows-links")


def possible_paths(layer: Layer) -> Iterator[str]:
    """Arguments that the catalog calls text, but which the program may take for files."""
    for word in _text_arguments(layer):
        if is_unknown(word) or "\n" in word or "\0" in word:
            continue
        yield word
        # As in `HEAD:.env`, `@file` and `key=file`.
        start = max(map(word.rfind, ":=@")) + 1
        if start and not word.startswith("//", start):
            yield tail_of(word, start)


def globs(layer: Layer) -> list[str]:
    """Arguments for which the shell lists files, whatever the program does with them."""
    arguments = layer.invocation.arguments if layer.invocation else ()
    return [word for word in arguments if isinstance(word, DynamicArg) and word.is_glob]


def _text_arguments(layer: Layer) -> list[str]:
    invocation = layer.invocation
    if invocation is None:
        return layer.plain.split()[1:]
    roles = invocation.operand_roles or ["text"] * len(invocation.operands)
    pairs = zip(roles, invocation.operands, strict=True)
    words = [word for role, word in pairs if role in ("text", "task")]
    for option in invocation.options:
        if option.value and option.role in _FILE_ROLES:
            words.append(option.value)
        elif option.role == "unknown" and option.name[1:] in ("/", "~"):
            # The rest of a bundle, as in `-f/etc/passwd`.
            words.append(tail_of(invocation.arguments[option.position], 2))
    return words + (list(invocation.rest) if "program" in invocation.entry.roles else [])


class Approver:
    """Checks what a grade does not tell: where paths really lead, and what the user forbids."""

    def __init__(
        self, restrictions: Restrictions, workspace: Workspace, resolver: SymlinkResolver | None
    ) -> None:
        self._restrictions = restrictions
        self._resolver = resolver
        self._paths = AllowedPaths(restrictions, workspace, resolver)

    def approves(self, command: str, verdict: Verdict, mode: Mode) -> bool:
        """Whether to approve `command`, whose grade is within trust."""
        segments = verdict.segments
        return (
            not self._restrictions.forbids_approval(mode)
            and all(map(self._paths.holds, segments))
            and not _uses_new_link(segments)
            and not (self._resolver and self._resolver.climbs_out_of_link(segments, command))
            and not (self._restrictions.restricts("Bash") and self._is_restricted(command, verdict))
        )

    def _is_restricted(self, command: str, verdict: Verdict) -> bool:
        """Whether a deny or ask rule catches a part, as written or in its plain form."""
        layers = [layer for segment in verdict.segments for layer in segment.layers]
        forms = [layer.plain for layer in layers]
        forms += [
            " ".join((layer.plain.partition(" ")[0], *layer.invocation.arguments))
            for layer in layers
            if layer.invocation
        ]
        texts = list(dict.fromkeys([command, *(segment.text for segment in verdict.segments)]))
        return self._restrictions.catches(texts, forms)


def _uses_new_link(segments: tuple[Segment, ...]) -> bool:
    """A link made by the call itself is not there yet to be resolved."""
    users = [layer for s in segments for layer in s.layers if uses_files(layer)]
    has_others = len(users) > 1 or len(segments) > 1
    return has_others and any(has_trait(layer, "makes-links") for layer in users)
