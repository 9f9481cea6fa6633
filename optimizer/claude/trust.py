"""Workspace trust: until a folder is trusted, the client ignores what its settings allow."""

import json
import os

from optimizer.claude.settings import Decision, Scope, SettingsFile
from optimizer.workspace import Workspace
from optimizer.workspace.git import is_tracked
from optimizer.workspace.paths import native, portable


def is_trusted(workspace: Workspace) -> bool | None:
    """Whether the user has accepted the trust dialog here. None if the client keeps no record."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or "~"
    try:
        with open(os.path.expanduser(os.path.join(folder, ".claude.json")), "rb") as file:
            projects = json.load(file).get("projects", {})
        trusted = [portable(p) for p in projects if projects[p].get("hasTrustDialogAccepted")]
    except (OSError, ValueError, AttributeError, TypeError):
        return None
    return (
        workspace.root in trusted or portable(os.path.realpath(native(workspace.root))) in trusted
    )


def needs_trust(file: SettingsFile, workspace: Workspace) -> bool:
    """Whether the file could have come with the folder, as one that git tracks does."""
    if file.scope is not Scope.LOCAL:
        return file.scope is Scope.PROJECT
    is_repository = os.path.exists(native(f"{workspace.root}/.git"))
    return not is_repository or is_tracked(portable(file.path))


def untrusted(file: SettingsFile) -> SettingsFile:
    """What the client takes from a file that needs trust and lacks it."""
    kept = tuple(rule for rule in file.rules if rule.decision is not Decision.ALLOW)
    return file._replace(rules=kept, additional_directories=())
