"""The guard: the harm in a command that the hook asks about or refuses."""

from __future__ import annotations

from optimizer.catalog import Grade
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.risk import Finding, Segment, Verdict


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
