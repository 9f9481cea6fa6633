"""Extract: for each call of a history, whether it prompts and what it lacks a rule for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from optimizer.agents.claude.judge import Cause
from optimizer.agents.claude.tools import judge_tool
from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.catalog.options import Invocation
from optimizer.engine.analysis import (
    Analysis,
    AnalyzedCall,
    AnalyzedPart,
    Outline,
    RemainingCause,
    Summary,
    UncoveredPart,
)
from optimizer.engine.project import Project, Projects
from optimizer.gate.options import Policy
from optimizer.parallel import in_workers, workers_for
from optimizer.recommend.normalize import folder_to_open, harmless_folder_rule
from optimizer.recommend.options import Options
from optimizer.recommend.remaining import cause_of
from optimizer.risk import Layer, Segment
from optimizer.risk.verdict import FindingKind
from optimizer.rules import READING_TOOLS, Decision, Mode, single_spaced
from optimizer.shell import Command
from optimizer.workspace.paths import is_within
from optimizer.workspace.places import Place, places_of

COMMANDS_PER_WORKER = 1000
_SHARE = 400
_LONGEST_START = 1000
_BY_VALUE = (FindingKind.VALUE, FindingKind.COMPUTED)
_FILE = re.compile(r"""["']?(?![^/]*://)[^\s*]*[\w\]]\.[A-Za-z]\w{0,5}(?:::.*|:\d+)?["']?""")
_EFFECTS = {
    "WebFetch": "fetches pages from that site",
    "WebSearch": "sends queries to a search engine",
    "Skill": "runs that skill, which may allow tools of its own",
}
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")


class _Question(NamedTuple):
    """All that the analysis of a call depends on."""

    project: str
    start: str
    gone: tuple[str, ...]
    tool: str
    command: str
    cwd: str
    mode: Mode


def extract(calls: Iterable[Call], projects: Projects, options: Options) -> list[AnalyzedCall]:
    """Analyze each distinct call once, on all cores where that pays."""
    calls = [_in_mode(call, options.mode) for call in calls]
    questions = [
        _Question(c.project, c.start, c.gone, c.tool, c.command, c.cwd, c.mode) for c in calls
    ]
    # In sorted order a worker gets like commands of one project, whose parts it has just graded.
    distinct = sorted(set(questions))
    shares = [slice(start, start + _SHARE) for start in range(0, len(distinct), _SHARE)]
    answer = partial(_answer_share, distinct, projects, options.trust)
    with in_workers(answer, shares, workers_for(len(distinct) // COMMANDS_PER_WORKER)) as found:
        summaries = dict(zip(distinct, chain.from_iterable(found), strict=True))
    for place in dict.fromkeys(question[:3] for question in distinct):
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
    if (
        has_hook
        and (installed := analysis.installed_answer)
        and installed.decision is Decision.ALLOW
    ):
        return Summary(Decision.ALLOW, True)
    answer = analysis.hook_answer(Policy(trust))
    asks = Summary(Decision.ASK, ruling.cause is Cause.RULE, hook=answer and answer.decision)
    if analysis.project.restriction_on_plain_form(analysis.verdict):
        return asks._replace(cause=RemainingCause.ASK_RULE)
    uncovered = [uncovered_part(part) for part in analysis.parts if part.ruling.needs_rule]
    uncovered += [_outside_part(path, analysis.project) for path in ruling.outside_paths]
    accesses = (access for segment in analysis.verdict.segments for access in segment.accesses)
    reads_secret = ruling.outside_paths and any(Place.SECRET in each.places for each in accesses)
    cause, subject = cause_of(analysis, trust)
    return asks._replace(
        is_clearable=ruling.clearable and not reads_secret,
        uncovered=tuple(uncovered),
        cause=cause,
        subject=subject,
    )


def _in_mode(call: Call, mode: Mode | None) -> Call:
    """A record of a prompt says nothing of what another mode would have done."""
    return call if mode in (None, call.mode) else call._replace(mode=Mode(mode), prompted=None)


def _answer_share(
    questions: Sequence[_Question], projects: Projects, trust: Grade, share: slice
) -> list[Summary]:
    return [_answer(each, projects.get(*each[:3]), trust) for each in questions[share]]


def _answer(question: _Question, project: Project, trust: Grade) -> Summary:
    # These two modes never prompt, so the question is what the default mode would do.
    mode = Mode.DEFAULT if question.mode in (Mode.BYPASS, Mode.DONT_ASK) else question.mode
    if question.tool == "Bash":
        return summarize(Analysis(project, question.command, question.cwd, mode), trust)
    return summarize_tool(question.tool, question.command, project, question.cwd, mode, trust)


def summarize_tool(
    tool: str, target: str, project: Project, cwd: str, mode: Mode, trust: Grade
) -> Summary:
    """What the pipeline needs to know of a call of another tool than Bash."""
    workspace = project.as_seen_from(cwd)
    ruling = judge_tool(tool, target, project.permissions, workspace, mode)
    if tool == "Monitor" and ruling.decision is Decision.ASK and ruling.cause is not Cause.RULE:
        # Bash rules govern its command, but the hook is only asked about Bash.
        analysis = Analysis(project, target, cwd, mode)
        return summarize(analysis, trust, has_hook=False)._replace(hook=None)
    if ruling.cause not in (Cause.NO_RULE, Cause.OUTSIDE_PATH):
        return Summary(ruling.decision, ruling.rule is not None, cause=RemainingCause.ASK_RULE)
    asks = Summary(Decision.ASK, is_clearable=True)
    if tool not in READING_TOOLS:
        reason = _EFFECTS.get(tool, "permopt cannot tell what it does")
        part = UncoveredPart(tool, target.removeprefix("/"), Grade.REVIEW, reason)
        return asks._replace(uncovered=(part,), cause=RemainingCause.OTHER_TOOL)
    part = _outside_part(target, project)
    return asks._replace(
        is_clearable=Place.SECRET not in places_of(target, workspace),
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
    outline = _outline(ruling.text, ruling.command, segment)
    reason = segment.reason
    return UncoveredPart("Bash", ruling.text, segment.grade, reason, outline, is_by_value)


def _outline(text: str, command: Command, segment: Segment) -> Outline | None:
    """The outline of `text`, which is `command` as the client compares it with rules.

    A layer counts its words from the end, as the client drops some from the front: in
    `timeout 5 git log -3`, git's layer has 3 words, 1 of them after its head `git log`.
    """
    words, layer = _words_of(text, command), _working_layer(segment)
    if layer is None or not words or segment.layers[0].length != len(command.words):
        return None
    program = max(len(words) - layer.length + 1, 1)
    head = max(len(words) - layer.after_head, 1)
    invocation = layer.invocation
    if invocation is None or segment.is_unknown:
        # Of an unknown program, a plain word that comes next is taken for a subcommand.
        if head < len(words) and _SUBCOMMAND.fullmatch(words[head]):
            head += 1
    elif invocation.entry.runs_tasks:
        return _script_outline(words, program, head, invocation)
    modes = tuple(len(words) - after - 1 for after in layer.modes if after < layer.after_head)
    reads_manifest = any(each.invocation.entry.tasks for each in segment.layers if each.invocation)
    operands = words[head:] if invocation is None else _data_operands(invocation)
    has_operands, names_file = (
        invocation is None or bool(invocation.operands),
        any(map(_FILE.fullmatch, operands)),
    )
    return Outline(words, program, head, modes, has_operands, False, reads_manifest, names_file)


def _script_outline(
    words: tuple[str, ...], program: int, head: int, invocation: Invocation
) -> Outline:
    """The head takes in the script's name, and the `--` that npm needs: `npm run lint --`."""
    entry = invocation.entry
    if invocation.operands and not entry.task:
        head = len(words) - len(invocation.arguments) + invocation.first_operand + 1
    has_dashes = words[head : head + 1] == ("--",)
    hands_on = entry.tasks == "package.json" and (has_dashes or entry.passes_arguments)
    passed = words[head + has_dashes :]
    head += has_dashes and not entry.passes_arguments
    has_operands = any(word[0] != "-" for word in passed)
    names_file = any(map(_FILE.fullmatch, passed))
    return Outline(words, program, head, (), has_operands, not hands_on, True, names_file)


def _data_operands(invocation: Invocation) -> list[str]:
    """Its operands but for patterns and scripts, and what it hands to a program file."""
    roles = [*invocation.operand_roles, *["text"] * len(invocation.operands)]
    pairs = zip(roles, invocation.operands, strict=False)
    return [word for role, word in pairs if role not in ("pattern", "script")] + [
        *invocation.rest[1:]
    ]


def _words_of(text: str, command: Command) -> tuple[str, ...]:
    """The words of `command` that are left in `text`: `CI=1 go test` leaves `go test`."""
    words = (*(each.raw for each in command.assignments), *(word.raw for word in command.words))
    spaced = single_spaced(text[:_LONGEST_START])
    starts = range(min(len(words), 12))
    return next((words[i:] for i in starts if spaced.startswith(" ".join(words[i : i + 2]))), ())


def _working_layer(segment: Segment) -> Layer | None:
    """The program that does the work: pytest in `uv run pytest`, but xargs in `xargs rm`."""
    for layer in segment.layers:
        invocation = layer.invocation
        if not (invocation and invocation.rest) or invocation.entry.feeds:
            return layer
        if invocation.entry.roles[-1] not in ("command", "task"):
            return layer
    return None
