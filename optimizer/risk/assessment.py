"""A script seen by its effects: what an agent or a human may run of it."""

from __future__ import annotations

from collections import Counter
from typing import Literal, NamedTuple

from optimizer.catalog import Effect, Grade
from optimizer.errors import PermoptError
from optimizer.risk.verdict import Segment, Verdict

Actor = Literal["agent", "human"]

_DANGEROUS = frozenset((Effect.PROCESS, Effect.DESTRUCTIVE, Effect.EXEC, Effect.PRIVILEGED))


class Assessment(NamedTuple):
    """The parts of a script, sorted by what `mode` permits."""

    verdict: Verdict
    mode: Actor
    effect_counts: dict[Effect, int]
    """For each effect, the number of parts that have it."""
    allowed: tuple[Segment, ...]
    gated: tuple[Segment, ...]
    """Parts that need a person's approval."""
    denied: tuple[Segment, ...]

    @property
    def is_bounded(self) -> bool:
        """Whether the blast radius is bounded: nothing dangerous runs without approval."""
        return not any(map(_is_dangerous, self.allowed))


def assess(verdict: Verdict, mode: Actor) -> Assessment:
    """A human may do anything. An agent is denied privileges, and asks before any danger."""
    if mode not in ("agent", "human"):
        raise PermoptError(f"The mode must be agent or human, not {mode}")
    allowed, gated, denied = [], [], []
    for segment in verdict.segments:
        if mode == "human" or not _is_dangerous(segment):
            allowed.append(segment)
        elif Effect.PRIVILEGED in segment.effects or segment.grade is Grade.CRITICAL:
            denied.append(segment)
        else:
            gated.append(segment)
    counts = Counter(effect for segment in verdict.segments for effect in segment.effects)
    in_order = {effect: counts[effect] for effect in Effect if counts[effect]}
    return Assessment(verdict, mode, in_order, tuple(allowed), tuple(gated), tuple(denied))


def _is_dangerous(segment: Segment) -> bool:
    is_unclear = any(not finding.effects for finding in segment.findings)
    return segment.grade >= Grade.RISKY or is_unclear or not _DANGEROUS.isdisjoint(segment.effects)
