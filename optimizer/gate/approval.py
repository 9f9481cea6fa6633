"""Which calls the hook approves: those whose every part, redirect and path is harmless."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.settings import Decision, Scope, SettingsFile
from optimizer.catalog import Grade
from optimizer.gate.allowed_paths import AllowedPaths, has_trait, uses_files
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.risk import Segment, Verdict
from optimizer.workspace import Workspace


class Approver:
    """Decides for one project, on permopt's own grades and under every rule that may restrict."""

    def __init__(
        self,
        files: Sequence[SettingsFile],
        workspace: Workspace,
        resolver: SymlinkResolver | None = None,
    ) -> None:
        # The client ignores what a project allows until its folder is trusted, or if it was told
        # to, and a hook cannot tell. So allow rules count for nothing, nor a project's folders.
        rules = (r for file in files for r in file.rules if r.decision is not Decision.ALLOW)
        personal = (file for file in files if file.scope in (Scope.USER, Scope.MANAGED))
        folders = (folder for file in personal for folder in file.additional_directories)
        self._permissions = Permissions(rules, folders)
        self._is_broken = any(file.is_dropped for file in files)
        self._classifier_decides = any(map(_steers_auto_mode, files))
        self._resolver = resolver
        self._paths = AllowedPaths(self._permissions, workspace, resolver)

    def approves(self, command: str, verdict: Verdict, trust: Grade, mode: str = "default") -> bool:
        """Whether to approve `command`. In plan mode only reads are."""
        segments = verdict.segments
        if not segments or verdict.grade > (Grade.READ if mode == "plan" else trust):
            return False
        if self._is_broken or (mode == "auto" and self._classifier_decides):
            return False
        return (
            all(map(self._paths.holds, segments))
            and not _uses_new_link(segments)
            and not (self._resolver and self._resolver.climbs_out_of_link(segments, command))
            and not (self._permissions.restricts_commands and self._is_restricted(command, verdict))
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
        texts = dict.fromkeys([command, *(segment.text for segment in verdict.segments)])
        return bool(self._permissions.restriction_on_spellings([*forms, *texts])) or any(
            map(self._permissions.restriction_on_command, texts)
        )


def _steers_auto_mode(file: SettingsFile) -> bool:
    """Whether the user has told auto mode's classifier what to stop. An approval would skip it."""
    told = file.data.get("autoMode")
    keys = ("classifyAllShell", "soft_deny", "hard_deny")
    return isinstance(told, dict) and any(told.get(key) not in _NOTHING for key in keys)


_NOTHING: tuple[object, ...] = (None, False, [], ["$defaults"])


def _uses_new_link(segments: tuple[Segment, ...]) -> bool:
    """A link made by the call itself is not there yet to be resolved."""
    users = [layer for s in segments for layer in s.layers if uses_files(layer)]
    has_others = len(users) > 1 or len(segments) > 1
    return has_others and any(has_trait(layer, "makes-links") for layer in users)
