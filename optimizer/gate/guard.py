"""The guard: which commands the hook asks about or refuses."""

from __future__ import annotations

from optimizer.agents.claude.settings import Decision
from optimizer.catalog import Grade
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.light_typing import NamedTuple
from optimizer.risk import Finding, Segment, Verdict

LEVELS = {
    "safe": Grade.READ,
    "moderate": Grade.EDIT,
    "high": Grade.DESTRUCTIVE,
    "critical": Grade.CRITICAL,
    "off": None,
}
"""The lowest grade of each level."""


class Alarm(NamedTuple):
    """What the guard does about a command, and the part and finding that made it speak."""

    decision: Decision
    segment: Segment
    finding: Finding


class Guard(NamedTuple):
    """The grades from which to ask and to deny. None means never."""

    ask_at: Grade | None = Grade.DESTRUCTIVE
    deny_at: Grade | None = Grade.CRITICAL

    @classmethod
    def from_level(cls, level: str) -> Guard:
        """The guard that speaks from `level` up: high, critical or off."""
        return cls(LEVELS[level], None if level == "off" else Grade.CRITICAL)

    def alarm(self, verdict: Verdict, resolver: SymlinkResolver | None = None) -> Alarm | None:
        """What to do about `verdict`, if anything."""
        worst = worst_harm(verdict, resolver)
        for decision, threshold in ((Decision.DENY, self.deny_at), (Decision.ASK, self.ask_at)):
            if worst and threshold is not None and worst[1].grade >= threshold:
                return Alarm(decision, *worst)
        return None


def worst_harm(
    verdict: Verdict, resolver: SymlinkResolver | None
) -> tuple[Segment, Finding] | None:
    """The worst finding that is more than clearing out build output or temporary files."""
    harms = [
        (segment, finding)
        for segment in verdict.segments
        for finding in segment.findings
        if finding.grade is not Grade.DESTRUCTIVE or not _is_tidying(segment, finding, resolver)
    ]
    return max(harms, key=lambda harm: harm[1].grade, default=None)


def _is_tidying(segment: Segment, finding: Finding, resolver: SymlinkResolver | None) -> bool:
    if not segment.is_tidying(finding):
        return False
    if resolver is None:
        return True
    if resolver.climbs_out_of_link([segment]):
        return False
    real = tuple(target for access in segment.accesses for target in resolver.targets(access))
    return segment._replace(accesses=(*segment.accesses, *real)).is_tidying(finding)
