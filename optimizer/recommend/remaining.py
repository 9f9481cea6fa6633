"""The prompts that remain, sorted by cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from optimizer.agents.claude.judge import Cause
from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis, AnalyzedCall, RemainingCause, UncoveredPart
from optimizer.recommend.normalize import folder_to_open
from optimizer.risk import Finding, Verdict
from optimizer.risk.verdict import FindingKind
from optimizer.rules import Decision
from optimizer.workspace.places import Place

_SUBJECTS = 3
_NAME_WORDS = 3
_ABOUT_SYNTAX = (FindingKind.COMPUTED, FindingKind.FUNCTION, FindingKind.UNREAD)
_WITH_A_SUBJECT = (
    RemainingCause.OUTSIDE_PATH,
    RemainingCause.UNKNOWN_PROGRAM,
    RemainingCause.INLINE_CODE,
)


class Remaining(NamedTuple):
    """The remaining prompts of one cause."""

    cause: RemainingCause
    calls: int
    hook_clears: int
    subjects: tuple[str, ...]
    """The programs or folders that it is most often about."""


def cause_of(analysis: Analysis, trust: Grade) -> tuple[RemainingCause, str]:
    """Why a prompting command would stay one, and the program or folder concerned."""
    ruling, verdict = analysis.ruling, analysis.verdict
    if ruling.cause is Cause.RULE:
        return RemainingCause.ASK_RULE, ""
    if verdict.grade > trust:
        if verdict.grade is not Grade.REVIEW:
            return RemainingCause.MANUAL, ""
        if above := [
            f for f in verdict.findings if f.grade > trust and f.kind not in _ABOUT_SYNTAX
        ]:
            return _cause_beyond_trust(above, verdict)
    paths, segments = ruling.outside_paths, verdict.segments
    if not ruling.clearable and any(s.text.startswith("cd ") and "$" in s.text for s in segments):
        return RemainingCause.COMPUTED_CD, ""
    leaves_project = any(Place.OUTSIDE in a.places for s in segments for a in s.accesses)
    if paths and (ruling.clearable or leaves_project):
        return RemainingCause.OUTSIDE_PATH, folder_to_open(
            paths[0], analysis.project.workspace.root
        )
    return RemainingCause.NO_SAFE_RULE if ruling.clearable else RemainingCause.SYNTAX, ""


def by_cause(causes: Iterable[tuple[AnalyzedCall, RemainingCause]]) -> list[Remaining]:
    """The calls counted by their cause, the largest first and those that deserve a look last."""
    groups: dict[RemainingCause, list[AnalyzedCall]] = defaultdict(list)
    for call, cause in causes:
        groups[cause].append(call)
    found = [
        Remaining(
            cause,
            len(calls),
            sum(each.summary.hook is Decision.ALLOW for each in calls),
            _subjects(cause, calls),
        )
        for cause, calls in groups.items()
    ]
    return sorted(found, key=lambda r: (r.cause is RemainingCause.MANUAL, -r.calls, r.cause))


def _cause_beyond_trust(findings: list[Finding], verdict: Verdict) -> tuple[RemainingCause, str]:
    inline = (finding for finding in findings if finding.kind is FindingKind.INLINE_CODE)
    interpreters = tuple(finding.id.rpartition(".")[0] for finding in inline)
    if all(finding.id.startswith(interpreters) for finding in findings):
        return RemainingCause.INLINE_CODE, interpreters[0]
    if not all(finding.kind is FindingKind.UNKNOWN_PROGRAM for finding in findings):
        return RemainingCause.MANUAL, ""
    layer = next(s.layers[-1] for s in verdict.segments if s.is_unknown and s.layers)
    known = layer.invocation.entry.name.count(" ") + 1 if layer.invocation else 0
    return RemainingCause.UNKNOWN_PROGRAM, " ".join(layer.plain.split()[: known + 1])


def _subjects(cause: RemainingCause, calls: list[AnalyzedCall]) -> tuple[str, ...]:
    if cause in _WITH_A_SUBJECT:
        counts = Counter(each.summary.subject for each in calls)
    else:
        # A harmless part is not what makes a call worth a look.
        least = Grade.EDIT if cause is RemainingCause.MANUAL else Grade.READ
        parts = (
            [p for p in c.summary.uncovered if p.tool != "Read" and p.grade >= least] for c in calls
        )
        counts = Counter(_name_of(max(own, key=lambda part: part.grade)) for own in parts if own)
    del counts[""]
    return tuple(subject for subject, _ in counts.most_common(_SUBJECTS))


def _name_of(part: UncoveredPart) -> str:
    """The tool, or the program and its subcommands: `git log` for `/bin/git -C api log -3`."""
    outline = part.outline
    if outline is None:
        server = "__".join(part.tool.split("__")[:2])
        return part.text.partition(" ")[0] if part.tool == "Bash" else server
    program, *rest = outline.words[outline.program - 1 : outline.head]
    pairs = zip((program, *rest), rest, strict=False)
    names = [word for before, word in pairs if before[0] != "-" and word[0].isalpha()]
    return " ".join([program.rpartition("/")[2], *names][:_NAME_WORDS])
