"""A project, with all that decides what runs in it: its folders, settings, catalog and hooks."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cached_property

from optimizer.agents.claude.hook_entry import installed_options
from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions, PossibleRestrictions, Sandbox
from optimizer.agents.claude.settings import (
    Scope,
    SettingsFile,
    WrittenRule,
    read_settings,
    settings_in_force,
    settings_path,
    settings_that_may_apply,
)
from optimizer.catalog import Catalog
from optimizer.gate.decide import Gate
from optimizer.gate.options import Policy
from optimizer.risk import Classifier, Verdict
from optimizer.rules import Decision
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within
from optimizer.workspace.project import home_around, is_present, workspace_of


class Project:
    """A repository as a client that started in `workspace.cwd` sees it, under `files`."""

    def __init__(
        self,
        workspace: Workspace,
        files: Sequence[SettingsFile],
        permissions: Permissions | None = None,
        on_disk: bool = True,
    ) -> None:
        self.workspace, self.files = workspace, tuple(files)
        self.permissions = permissions or Permissions.of(files)
        self.start = workspace.cwd
        """Where the client really started, which may be in one of the checkouts that are `gone`."""
        self.gone: tuple[str, ...] = ()
        self.sandbox = Sandbox.of(files)
        self._home = workspace.home
        self.gate = Gate(workspace, self._restrictions, on_disk)

    @cached_property
    def classifier(self) -> Classifier:
        """Grades by the catalog and the manifests of this project."""
        return Classifier(Catalog.in_force(self.workspace.root), self.workspace)

    @cached_property
    def installed_policies(self) -> list[Policy]:
        """That of each of permopt's hooks that the client runs here."""
        return [options.policy for options in installed_options(self.files)]

    def started_in(self, start: str) -> Project:
        """The same rules and grades, for a client that started in another folder."""
        other = Project(self.workspace._replace(cwd=start), self.files, self.permissions)
        other.classifier = self.classifier
        return other

    def standing_in_for(self, gone: tuple[str, ...], start: str) -> Project:
        """The same rules and grades, for a client that started in a checkout that is not here."""
        other = copy(self)
        other.gone, other.start, other.classifier = gone, start, self.classifier
        other._home = home_around(start)
        return other

    def as_seen_from(self, cwd: str) -> Workspace:
        """The client's own view, in which the folder that it started in is the root."""
        return Workspace(self.start, cwd, self._home, self.workspace.worktrees)

    def allows(self, command: str) -> bool:
        """Whether the client runs `command` here without a prompt."""
        return judge(command, self.permissions, self.workspace).decision is Decision.ALLOW

    def restriction_on_plain_form(self, verdict: Verdict) -> WrittenRule | None:
        """The rule that is meant to stop it: `Bash(git log *)`, for `git -C d log`."""
        if not self.permissions.restricts_commands:
            return None
        forms = [layer.plain for segment in verdict.segments for layer in segment.layers]
        return self.permissions.restriction_on_spellings(forms)

    def _restrictions(self) -> PossibleRestrictions:
        others = settings_that_may_apply(self.workspace, self.workspace.cwd)
        return PossibleRestrictions([*self.files, *others])


def moved(text: str, gone: tuple[str, ...], root: str) -> str:
    """`text` with its paths into the checkouts `gone` leading into `root`.

    `cd /old/tax/web` gives `cd /shop/web`, while `/old/taxes` stays as it is.
    """
    if not any(folder in text for folder in gone):
        return text
    folders = "|".join(map(re.escape, gone))
    return re.sub(rf"(?<![\w./~-])(?:{folders})(?![^/\s\"';:&|)<>])", lambda _: root, text)


def open_project(workspace: Workspace, settings_files: Sequence[str] = ()) -> Project:
    """Read the settings in force, with `settings_files` on top."""
    return Project(workspace, [*map(read_settings, settings_files), *settings_in_force(workspace)])


class Projects:
    """The projects of a history, opened once each, under today's settings or changed ones."""

    def __init__(
        self,
        settings_files: Sequence[str] = (),
        own_files: Sequence[tuple[str, SettingsFile]] = (),
        removed: Sequence[WrittenRule] = (),
        added: Sequence[WrittenRule] = (),
    ) -> None:
        """`settings_files` count in all projects, and each of `own_files` in the one before it."""
        self._arguments = tuple(settings_files), own_files, removed, added
        self.opened: dict[tuple[str, str], Project] = {}
        self._stand_ins: dict[tuple[str, str, tuple[str, ...]], Project] = {}

    def __reduce__(self) -> tuple[type[Projects], tuple[object, ...]]:
        return Projects, self._arguments

    def without(
        self, removed: Sequence[WrittenRule], added: Sequence[WrittenRule] = ()
    ) -> Projects:
        """The same projects, once `added` has replaced `removed`."""
        return Projects(*self._arguments[:2], removed, added)

    def get(self, root: str, start: str = "", gone: tuple[str, ...] = ()) -> Project:
        """The project at `root`, as a client that started in the folder `start` sees it."""
        if gone:
            if (root, start, gone) not in self._stand_ins:
                here = self.get(root, moved(start, gone, root))
                self._stand_ins[root, start, gone] = here.standing_in_for(gone, start)
            return self._stand_ins[root, start, gone]
        key = (root, start or root)
        if key not in self.opened:
            self.opened[key] = self._open(*key)
        return self.opened[key]

    def _open(self, root: str, start: str) -> Project:
        home = home_around(root)
        worktrees = workspace_of(root, home).worktrees if is_present(root) else ()
        if not any(is_within(start, folder) for folder in (root, *worktrees)):
            worktrees += (start,)  # The session came from another project.
        workspace = Workspace(root, start, home, worktrees)
        settings_files, own_files, removed, added = self._arguments
        files = [*open_project(workspace, settings_files).files]
        files += [file for owner, file in own_files if owner == root]
        permissions = Permissions.of(files)
        if removed or added:
            paths = {file.path for file in files}
            paths |= {settings_path(scope, workspace) for scope in (Scope.USER, Scope.LOCAL)}
            rules = _by_real_file(permissions.rules) - _by_real_file(removed)
            rules.update(rule for rule in added if rule.file in paths)
            permissions = Permissions(rules, permissions.additional_directories)
        return Project(workspace, files, permissions, on_disk=False)


def _by_real_file(rules: Sequence[WrittenRule]) -> Counter[WrittenRule]:
    real = {path: os.path.realpath(path) for path in {rule.file for rule in rules}}
    return Counter(rule._replace(file=real[rule.file]) for rule in rules)
