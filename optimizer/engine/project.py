"""One project, with all that decides what runs in it: its folders, settings and catalog."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.settings import (
    Decision,
    SettingsFile,
    read_settings,
    settings_in_force,
    settings_that_may_apply,
)
from optimizer.catalog import Catalog
from optimizer.gate.approval import Approver
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.risk import Classifier, Verdict
from optimizer.workspace import Workspace


class Project(NamedTuple):
    """What the client and permopt go by in one project."""

    workspace: Workspace
    files: tuple[SettingsFile, ...]
    permissions: Permissions
    classifier: Classifier

    def allows(self, command: str) -> bool:
        """Whether the client runs `command` here without a prompt."""
        return judge(command, self.permissions, self.workspace).decision is Decision.ALLOW

    def approver(self, resolver: SymlinkResolver | None = None) -> Approver:
        """What the hook would go by here."""
        possible = settings_that_may_apply(self.workspace, self.workspace.cwd)
        return Approver([*self.files, *possible], self.workspace, resolver)

    def restricts_plain_form(self, verdict: Verdict) -> bool:
        """Whether the user means to stop it: `git -C d log` where a rule asks about `git log`."""
        forms = [layer.plain for segment in verdict.segments for layer in segment.layers]
        permissions = self.permissions
        return permissions.restricts_commands and bool(permissions.restriction_on_spellings(forms))


def open_project(workspace: Workspace, settings_files: Sequence[str] = ()) -> Project:
    """Read the project's settings and config, with `settings_files` in force as well."""
    files = (*map(read_settings, settings_files), *settings_in_force(workspace))
    return project_under(files, workspace)


def project_under(files: Sequence[SettingsFile], workspace: Workspace) -> Project:
    """The project with these settings in force, and no others."""
    classifier = Classifier(Catalog.in_force(workspace.root), workspace)
    return Project(workspace, tuple(files), Permissions.of(files), classifier)
