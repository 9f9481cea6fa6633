"""Extract: for each call of a history, whether it prompts and what it lacks a rule for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from optimizer.agents.claude.judge import Cause, Ruling
from optimizer.agents.claude.tools import judge_tool
from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.engine.analysis import (
    Analysis,
    AnalyzedCall,
    AnalyzedPart,
    RemainingCause,
    Summary,
    UncoveredPart,
    fill_in_stages,
)
from optimizer.engine.project import Project, Projects
from optimizer.gate.options import Policy
from optimizer.parallel import in_parallel
from optimizer.recommend import Options
from optimizer.recommend.normalize import folder_to_open, harmless_folder_rule, outline_of
from optimizer.recommend.remaining import cause_of
from optimizer.risk.verdict import FindingKind
from optimizer.rules import READING_TOOLS, Decision, Mode
from optimizer.workspace.paths import is_within
from optimizer.workspace.places import Place, places_of

CALLS_PER_PROCESS = 300
SHARE = 64
_NEVER_PROMPTING = (Mode.BYPASS, Mode.DONT_ASK)
_BY_VALUE = (FindingKind.VALUE, FindingKind.COMPUTED)
_EFFECTS = {
    "WebFetch": "fetches pages from that site",
    "WebSearch": "sends queries to a search engine",
    "Skill": "runs that skill, which may allow tools of its own",
}


class _Question(NamedTuple):
    """All that the analysis of a call depends on."""

    place: tuple[str, str, tuple[str, ...]]
    """The project, the folder in which the session started, and the checkouts that are gone."""
    tool: str
    command: str
    cwd: str
    mode: Mode


def extract(
    calls: Iterable[Call],
    projects: Projects,
    options: Options,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[AnalyzedCall]:
    """Analyze each distinct call once, on all cores where that pays."""
    calls = [_in_mode(call, options.mode) for call in calls]
    questions = list(map(_question_of, calls))
    # In sorted order a worker gets like commands of one project, whose parts it has just graded.
    distinct = sorted(set(questions))
    answer = partial(_answer_all, projects, options.trust)
    summaries: dict[_Question, Summary] = {}
    with in_parallel(answer, distinct, SHARE, len(distinct) // CALLS_PER_PROCESS) as found:
        for question, summary in zip(distinct, found, strict=True):
            summaries[question] = summary
            if on_progress and len(summaries) % SHARE == 0:
                on_progress(len(summaries), len(distinct))
    for place in dict.fromkeys(question.place for question in distinct):
        projects.get(*place)  # Workers open copies, and callers look at `projects.opened`.
    return [_analyzed(call, summaries[key]) for call, key in zip(calls, questions, strict=True)]


def summarize(analysis: Analysis, trust: Grade, has_hook: bool = True) -> Summary:
    """What the pipeline needs to know of one command."""
    ruling = analysis.ruling
    is_by_rule = ruling.rule is not None or any(part.rule for part in ruling.parts)
    is_allowed = ruling.decision is Decision.ALLOW
    if ruling.decision is Decision.DENY or (is_allowed and not is_by_rule):
        return Summary(ruling.decision, is_by_rule)
    if is_allowed:
        answer = analysis.hook_answer(Policy())
        stopped = [part for part in analysis.parts if answer and answer.stops(part.segment)]
        harm = uncovered_part(stopped[0]) if stopped else None
        return Summary(Decision.ALLOW, True, hook=answer and answer.decision, harm=harm)
    if has_hook and (own := analysis.installed_answer) and own.decision is Decision.ALLOW:
        return Summary(Decision.ALLOW, True)
    answer = analysis.hook_answer(Policy(trust))
    is_by_rule, hook = ruling.cause is Cause.RULE, answer and answer.decision
    if analysis.project.restriction_on_plain_form(analysis.verdict):
        return Summary(Decision.ASK, is_by_rule, cause=RemainingCause.ASK_RULE, hook=hook)
    uncovered = [uncovered_part(part) for part in analysis.parts if part.ruling.needs_rule]
    is_clearable = ruling.clearable
    if paths := ruling.outside_paths:
        uncovered += [_outside_part(path, analysis.project) for path in paths]
        accesses = (access for segment in analysis.verdict.segments for access in segment.accesses)
        is_clearable &= not any(Place.SECRET in each.places for each in accesses)
    cause, subject = cause_of(analysis, trust)
    return Summary(Decision.ASK, is_by_rule, is_clearable, tuple(uncovered), cause, subject, hook)


def _in_mode(call: Call, mode: Mode | None) -> Call:
    """A record of a prompt says nothing of what another mode would have done."""
    return call if mode in (None, call.mode) else call._replace(mode=Mode(mode), prompted=None)


def _question_of(call: Call) -> _Question:
    # Two modes never prompt, so the question is what the default mode would do.
    mode = Mode.DEFAULT if call.mode in _NEVER_PROMPTING else call.mode
    return _Question((call.project, call.start, call.gone), call.tool, call.command, call.cwd, mode)


def _answer_all(projects: Projects, trust: Grade, questions: Sequence[_Question]) -> list[Summary]:
    analyses = {each: _analysis(each, projects) for each in questions if each.tool == "Bash"}
    fill_in_stages(analyses.values())
    return [
        summarize(analyses[each], trust) if each in analyses else _of_tool(each, projects, trust)
        for each in questions
    ]


def _analysis(question: _Question, projects: Projects) -> Analysis:
    return Analysis(projects.get(*question.place), question.command, question.cwd, question.mode)


def _of_tool(question: _Question, projects: Projects, trust: Grade) -> Summary:
    place, tool, target, cwd, mode = question
    project = projects.get(*place)
    ruling = judge_tool(tool, target, project.permissions, project.as_seen_from(cwd), mode)
    if tool == "Monitor" and ruling.decision is Decision.ASK and ruling.cause is not Cause.RULE:
        # Bash rules govern its command, but the hook is only asked about Bash.
        return summarize(_analysis(question, projects), trust, has_hook=False)._replace(hook=None)
    return summarize_tool(ruling, tool, target, project, cwd)


def summarize_tool(ruling: Ruling, tool: str, target: str, project: Project, cwd: str) -> Summary:
    """What the pipeline needs to know of a call of another tool than Bash."""
    if ruling.cause not in (Cause.NO_RULE, Cause.OUTSIDE_PATH):
        return Summary(ruling.decision, ruling.rule is not None, cause=RemainingCause.ASK_RULE)
    asks = Summary(Decision.ASK, is_clearable=True)
    if tool not in READING_TOOLS:
        reason = _EFFECTS.get(tool, "permopt cannot tell what it does")
        part = UncoveredPart(tool, target.removeprefix("/"), Grade.REVIEW, reason)
        return asks._replace(uncovered=(part,), cause=RemainingCause.OTHER_TOOL)
    part = _outside_part(target, project)
    return asks._replace(
        is_clearable=Place.SECRET not in places_of(target, project.as_seen_from(cwd)),
        uncovered=(part,),
        cause=RemainingCause.OUTSIDE_PATH,
        subject=folder_to_open(part.text, project.workspace.root),
    )


def _outside_part(path: str, project: Project) -> UncoveredPart:
    """A rule says `~`, so a path in a teammate's home counts as the same path in this one."""
    theirs, ours = project.as_seen_from(project.start).home, project.workspace.home
    return outside_path(
        ours + path[len(theirs) :] if is_within(path, theirs) else path, project.workspace.root
    )


def _analyzed(call: Call, summary: Summary) -> AnalyzedCall:
    predicted = summary.decision is Decision.ASK
    if call.tool == "PowerShell":
        return AnalyzedCall(call, Summary(Decision.ALLOW), False, False)  # It is only counted.
    if call.mode.is_unattended:
        return AnalyzedCall(call, summary, predicted, predicted and summary.is_by_rule)
    # A record says what happened then. Rules added since have the last word.
    is_settled = call.prompted is None or (summary.is_by_rule and not predicted)
    asks = predicted if is_settled else bool(call.prompted)
    # To let through what was refused is no saving, before an apply or after it.
    asks |= call.outcome.refused and summary.is_by_rule and summary.decision is Decision.ALLOW
    return AnalyzedCall(call, summary, asks, asks)


def outside_path(path: str, project: str) -> UncoveredPart:
    """A path outside the project that a call reads."""
    grade = Grade.READ if harmless_folder_rule(path, project) else Grade.REVIEW
    return UncoveredPart("Read", path, grade, "reads the files in that folder")


def uncovered_part(part: AnalyzedPart) -> UncoveredPart:
    """A simple command that no rule covers."""
    ruling, segment = part
    if segment is None:
        return UncoveredPart("Bash", ruling.text, Grade.REVIEW, "was not graded")
    above = (finding for finding in segment.findings if finding.grade > Grade.CHECK)
    is_by_value = segment.grade > Grade.CHECK and all(
        finding.kind in _BY_VALUE for finding in above
    )
    outline = outline_of(ruling.text, ruling.command, segment)
    reason = segment.reason
    return UncoveredPart("Bash", ruling.text, segment.grade, reason, outline, is_by_value)
