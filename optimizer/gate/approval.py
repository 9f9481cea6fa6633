"""Which harmless calls the hook approves: those that keep to allowed paths and meet no rule."""

from __future__ import annotations

from optimizer.gate.allowed_paths import AllowedPaths, Restrictions, has_trait, uses_files
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.risk import Segment, Verdict
from optimizer.rules import Mode
from optimizer.workspace import Workspace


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
