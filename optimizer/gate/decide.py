"""The hook's decision on one call. The installed hook, `explain` and the report all ask here."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from optimizer.catalog import Grade
from optimizer.gate.options import Policy
from optimizer.light_typing import TYPE_CHECKING, NamedTuple
from optimizer.risk import Finding, Segment, Verdict
from optimizer.risk.verdict import FindingKind
from optimizer.rules import Decision, Mode
from optimizer.workspace import Workspace

if TYPE_CHECKING:
    from optimizer.gate.approval import Approver, Restrictions
    from optimizer.gate.symlinks import SymlinkResolver


class Answer(NamedTuple):
    """An approval, or what the guard does about a command, with the part and finding to blame."""

    decision: Decision
    harm: tuple[Segment, Finding] | None = None

    def stops(self, segment: Segment | None) -> bool:
        """Whether `segment` is the part to blame."""
        return self.harm is not None and self.harm[0] is segment


class Gate:
    """Decides for one project. Most calls need neither its settings nor its files."""

    def __init__(
        self, workspace: Workspace, restrictions: Callable[[], Restrictions], on_disk: bool = True
    ) -> None:
        """A replay of history is not `on_disk`, since today's files say little of past calls."""
        self._workspace, self._restrictions, self._on_disk = workspace, restrictions, on_disk

    def decide(self, command: str, verdict: Verdict, policy: Policy, mode: Mode) -> Answer | None:
        """Refuse, ask about or approve `command`. None leaves it to the agent."""
        thresholds = {Decision.DENY: policy.deny_at, Decision.ASK: policy.ask_at}
        reached = {d: at for d, at in thresholds.items() if at is not None and verdict.grade >= at}
        if reached:
            from optimizer.gate.guard import worst_harm

            harm = worst_harm(verdict, self._resolver)
            for decision, threshold in reached.items():
                if harm and harm[1].grade >= threshold:
                    return Answer(decision, harm)
        if policy.guards and verdict.grade >= Grade.REVIEW:
            for segment in verdict.segments:
                if finding := _unread(segment) or self._tampering(segment, command):
                    return Answer(Decision.ASK, (segment, finding))
        if policy.trust is None or not verdict.segments:
            return None
        is_trusted = verdict.grade <= (Grade.READ if mode is Mode.PLAN else policy.trust)
        is_approved = is_trusted and self._approver.approves(command, verdict, mode)
        return Answer(Decision.ALLOW) if is_approved else None

    def _tampering(self, segment: Segment, command: str) -> Finding | None:
        """The finding for a part that changes the hook or the rules, which only the user may."""
        if segment.grade < Grade.REVIEW:
            return None
        # A cheap look first, so that an ordinary call imports nothing more.
        text = " ".join((command, *(access.path for access in segment.accesses))).lower()
        if not any(hint in text for hint in ("settings", "claude", "permopt", "optimizer")):
            return None
        from optimizer.gate.tampering import tampering

        return tampering(segment, command, self._workspace, self._settings_files)

    @cached_property
    def _settings_files(self) -> set[str]:
        from optimizer.gate.tampering import settings_files

        return settings_files(self._workspace)

    @cached_property
    def _resolver(self) -> SymlinkResolver | None:
        from optimizer.gate.symlinks import SymlinkResolver

        return SymlinkResolver(self._workspace) if self._on_disk else None

    @cached_property
    def _approver(self) -> Approver:
        from optimizer.gate.approval import Approver

        return Approver(self._restrictions(), self._workspace, self._resolver)


def _unread(segment: Segment) -> Finding | None:
    """The finding for text that was not read to its end, and so could hold anything."""
    return next((each for each in segment.findings if each.kind is FindingKind.UNREAD), None)
