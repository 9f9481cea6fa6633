"""Why a prompt stays when no recommended rule removes it."""

from __future__ import annotations

import posixpath
from enum import StrEnum

from optimizer.agents.claude.judge import Cause, Ruling
from optimizer.catalog import Grade
from optimizer.risk import Finding, Verdict
from optimizer.risk.verdict import FindingKind
from optimizer.workspace.places import Place


class Obstacle(StrEnum):
    """The cause of a prompt that is left."""

    NEEDS_EDIT_TRUST = "needs-edit-trust"
    YELLOW_CHOICE = "yellow-choice"
    LEFT_OUT = "left-out"
    NO_SAFE_RULE = "no-safe-rule"
    BELOW_THRESHOLD = "below-threshold"
    SYNTAX = "syntax"
    COMPUTED_CD = "computed-cd"
    OUTSIDE_PATH = "outside-path"
    UNKNOWN_PROGRAM = "unknown-program"
    INLINE_CODE = "inline-code"
    ASK_RULE = "ask-rule"
    NEW_ASK_RULE = "new-ask-rule"
    NOT_PREDICTED = "not-predicted"
    MANUAL = "rightly-manual"


def obstacle_of(ruling: Ruling, verdict: Verdict, trust: Grade) -> tuple[Obstacle, str]:
    """What stands in the way of a prompting command, and the program or folder concerned."""
    if ruling.cause is Cause.RULE:
        return Obstacle.ASK_RULE, ""
    if verdict.grade > trust:
        above = [f for segment in verdict.segments for f in segment.findings if f.grade > trust]
        kinds = [
            f
            for f in above
            if f.kind not in (FindingKind.COMPUTED, FindingKind.FUNCTION, FindingKind.UNREAD)
        ]
        if verdict.grade is not Grade.REVIEW:
            return Obstacle.MANUAL, ""
        if kinds:
            return _beyond_trust(kinds, verdict)
    paths = ruling.outside_paths
    if ruling.clearable:
        return (
            (Obstacle.OUTSIDE_PATH, _folder_of(paths[0])) if paths else (Obstacle.NO_SAFE_RULE, "")
        )
    has_computed_cd = any(
        segment.text.startswith("cd ") and "$" in segment.text for segment in verdict.segments
    )
    if has_computed_cd:
        return Obstacle.COMPUTED_CD, ""
    is_local = not any(Place.OUTSIDE in a.places for s in verdict.segments for a in s.accesses)
    return (
        (Obstacle.SYNTAX, "")
        if is_local or not paths
        else (Obstacle.OUTSIDE_PATH, _folder_of(paths[0]))
    )


def _beyond_trust(findings: list[Finding], verdict: Verdict) -> tuple[Obstacle, str]:
    inline = (finding for finding in findings if finding.kind is FindingKind.INLINE_CODE)
    interpreters = tuple(finding.id.rpartition(".")[0] for finding in inline)
    if all(finding.id.startswith(interpreters) for finding in findings):
        return Obstacle.INLINE_CODE, interpreters[0]
    if not all(finding.kind is FindingKind.UNKNOWN_PROGRAM for finding in findings):
        return Obstacle.MANUAL, ""
    layer = next(s.layers[-1] for s in verdict.segments if s.is_unknown and s.layers)
    known = layer.invocation.entry.name.count(" ") + 1 if layer.invocation else 0
    return Obstacle.UNKNOWN_PROGRAM, " ".join(layer.plain.split()[: known + 1])


def _folder_of(path: str) -> str:
    """A folder around `path` that is wide enough to matter and narrow enough to add."""
    names = path.split("/")
    folder = posixpath.dirname(path) if "." in names[-1][1:] or "*" in names[-1] else path
    return "/".join(folder.split("/")[:5])
