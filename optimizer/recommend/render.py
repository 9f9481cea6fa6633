"""Render: from the selected rules to numbered rows, settings lines and every figure shown."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.changes import Edit, add_rule
from optimizer.engine.analysis import AnalyzedCall, RemainingCause, UncoveredPart
from optimizer.engine.project import Projects
from optimizer.engine.replay import CallIndex, Candidate, Replay, Tally, replay, tally
from optimizer.picks import Picks, RowName
from optimizer.recommend import Options
from optimizer.recommend.group import Group
from optimizer.recommend.optional import Withheld, ask_rules, withheld_rules, yellow_rules
from optimizer.recommend.remaining import Remaining, by_cause
from optimizer.recommend.track_record import Applied, Backtest
from optimizer.rules import Decision

_EXAMPLES = 3


class Selection(NamedTuple):
    """What the earlier steps found."""

    frequent: list[Group]
    safe: dict[Candidate, Group]
    rules: list[Candidate]
    with_edits: dict[Candidate, Group]
    """The rules that `--trust edit` gives."""
    backtest: Backtest | None
    applied: Applied | None


class Row(NamedTuple):
    """A numbered rule of the report."""

    number: int
    candidate: Candidate
    is_picked: bool
    saved: Tally
    """Its share of the saving. For a rule that is not picked, what picking it would save."""
    calls: int
    sessions: int
    refused: int
    """Calls that it matches and that a person, a rule or auto mode refused."""
    examples: tuple[str, ...]
    people: int
    """In a team's history, those whom it spares a prompt. Otherwise 0."""


class Addition(NamedTuple):
    """The new rules of one settings file. `project` is empty for the user's own."""

    path: str
    project: str
    allow: list[str]
    ask: list[str]

    @property
    def edits(self) -> list[Edit]:
        """The edits that add them."""
        return [*map(add_rule, self.allow), *(add_rule(rule, Decision.ASK) for rule in self.ask)]


class HistoryFigures(NamedTuple):
    """What a recommendation rests on."""

    calls: int
    sessions: int
    projects: list[str]
    times: list[float]
    prompts_recorded: int
    refused: int
    powershell_calls: int
    people: int


class HookFigures(NamedTuple):
    """What the hook would do with the calls that remain."""

    is_installed: bool
    saved: dict[str, Tally]
    """By project."""
    asked: int
    refused: int


class Recommendation(NamedTuple):
    """All that the report and its JSON show."""

    options: Options
    rules: list[Row]
    """The recommended rules that the user has not left out."""
    optional: list[Row]
    withheld: list[Withheld]
    additions: list[Addition]
    before: Tally
    saved: Tally
    after: Tally
    saved_with_edits: Tally | None
    remaining: list[Remaining]
    hook: HookFigures
    backtest: Backtest | None
    applied: Applied | None
    history: HistoryFigures
    row_names: list[RowName]
    saved_by: Callable[[Sequence[Candidate]], Tally]
    """What another choice of the rules would save."""
    with_picks: Callable[[Picks], Recommendation]

    @property
    def is_estimate(self) -> bool:
        """Whether some prompts are predicted, as older transcripts do not record them."""
        return self.history.prompts_recorded < self.before.prompts

    @property
    def is_mostly_unattended(self) -> bool:
        """Whether most calls that would ask were made in bypass or auto mode."""
        return self.before.bypass + self.before.auto > self.before.prompts

    @property
    def fence_reasons(self) -> dict[str, str]:
        """Why each ask line that is to be added is there."""
        picked = (row.candidate for row in (*self.rules, *self.optional) if row.is_picked)
        return {text: why for each in picked for text, why in each.fence_reasons.items()}


def render(
    selection: Selection, analyzed: CallIndex, projects: Projects, options: Options, picks: Picks
) -> Recommendation:
    """Number the rules, take what the user picked, and replay that."""
    unpicked = replay(selection.rules, analyzed)
    saved = {rule: unpicked.saved(rule) for rule in selection.rules}
    ranked = sorted(saved, key=lambda rule: (-saved[rule].prompts, -saved[rule].total, rule))
    yellow = yellow_rules(selection.frequent, selection.with_edits, projects, options)
    green = {each.rule for each in ranked}
    yellow = {each: own for each, own in yellow.items() if each.rule not in green}
    asks = ask_rules(analyzed, options)
    offered = [*ranked, *yellow, *asks]
    names = [RowName(each.rule.text, f"{each.decision} {each.file}") for each in offered]
    numbers = dict(zip(offered, picks.numbers(names), strict=True))
    picked = [offered[position] for position in picks.taken(names, range(len(ranked)))]
    replayed = unpicked if picked == ranked else replay(picked, analyzed)
    evidence = {rule: [u.analyzed for u in g.uses] for rule, g in (selection.safe | yellow).items()}
    rows = [
        _row(number, rule, asks.get(rule) or evidence[rule], replayed, analyzed)
        for rule, number in numbers.items()
    ]
    with_edits = replay([*selection.with_edits], analyzed)
    further = {
        RemainingCause.LEFT_OUT: unpicked,
        RemainingCause.YELLOW_CHOICE: replay([*dict.fromkeys((*picked, *yellow))], analyzed),
        RemainingCause.NEEDS_EDIT_TRUST: with_edits,
    }
    has_safe_rule = {
        (u.analyzed.call.project, u.part) for g in selection.safe.values() for u in g.uses
    }
    withheld = list(withheld_rules(selection.frequent, has_safe_rule, projects, options))
    lacks_safe_rule = _frequent_parts(selection.frequent, options.min_count) - has_safe_rule
    causes = list(_causes(analyzed, replayed, further, lacks_safe_rule))
    return Recommendation(
        options,
        rules=[row for row in rows[: len(ranked)] if row.is_picked],
        optional=rows[len(ranked) :],
        withheld=withheld,
        additions=additions_of(picked),
        before=tally(analyzed.asking),
        saved=replayed.saved(),
        after=tally(call for call, _ in causes),
        saved_with_edits=with_edits.saved() if options.trust < Grade.EDIT else None,
        remaining=by_cause(causes),
        hook=_hook_figures([call for call, _ in causes], analyzed, projects),
        backtest=selection.backtest,
        applied=selection.applied,
        history=_history_figures(analyzed.calls),
        row_names=names,
        saved_by=lambda rules: replay(rules, analyzed).saved(),
        with_picks=lambda other: render(selection, analyzed, projects, options, other),
    )


def additions_of(rules: Iterable[Candidate]) -> list[Addition]:
    """`rules` by file, in the order of each file's best rule. A fence goes where its rule goes."""
    additions: dict[str, Addition] = {}
    for each in rules:
        addition = additions.setdefault(each.file, Addition(each.file, each.project, [], []))
        if each.decision is Decision.ALLOW:
            addition.allow.append(each.rule.text)
        addition.ask.extend(ask.text for ask in each.ask_rules if ask.text not in addition.ask)
    return list(additions.values())


def _row(
    number: int, rule: Candidate, calls: list[AnalyzedCall], replayed: Replay, analyzed: CallIndex
) -> Row:
    is_picked = rule in replayed.removed
    helped = {each.call.id: each.call for each, _ in analyzed.uses_of(rule.rule, rule.project)}
    if not is_picked:
        replayed = replay([*replayed.removed, rule], analyzed, involving=rule)
    texts = Counter(each.call.command for each in replayed.removed[rule] if each.call.command)
    # A call that needs several rules is credited to one of them, yet each of them helps.
    credited = replayed.removed.values() if calls[0].call.person else ()
    spared = {each.call.id for own in credited for each in own if each.costs_attention}
    return Row(
        number,
        rule,
        is_picked,
        replayed.saved(rule),
        calls=len({each.call.id for each in calls}),
        sessions=len({each.call.session for each in calls}),
        refused=sum(call.outcome.refused for call in helped.values()),
        examples=tuple(sorted(texts, key=lambda text: (-texts[text], len(text), text))[:_EXAMPLES]),
        people=_people(helped[key] for key in spared & helped.keys()),
    )


def _people(calls: Iterable[Call]) -> int:
    return len({call.person for call in calls} - {""})


def _frequent_parts(frequent: list[Group], min_count: int) -> set[tuple[str, UncoveredPart]]:
    """The parts whose widest rule is used often enough in their project."""
    shares = (each for g in frequent for each in g.by_project().values() if each.calls >= min_count)
    widest = (u for g in shares for u in g.uses if u.normalized.rules[:1] == (g.rule,))
    return {(use.analyzed.call.project, use.part) for use in widest}


def _causes(
    analyzed: CallIndex,
    replayed: Replay,
    further: dict[RemainingCause, Replay],
    lacks_safe_rule: set[tuple[str, UncoveredPart]],
) -> Iterator[tuple[AnalyzedCall, RemainingCause]]:
    """Each call that asks afterwards, and why. The first `further` step that removes it says."""
    claimed = {key: why for why, other in reversed(further.items()) for key in other.removed_ids}
    settled = replayed.removed_ids
    for each in (each for calls in replayed.added.values() for each in calls):
        summary = each.summary._replace(hook=None)
        yield AnalyzedCall(each.call, summary, True, True), RemainingCause.NEW_ASK_RULE
        settled.add(each.call.id)
    for each in (e for e in analyzed.asking if e.costs_attention and e.call.id not in settled):
        call, summary, cause = each.call, each.summary, each.summary.cause
        if call.id in claimed:
            cause = claimed[call.id]
        elif call.outcome.refused:
            cause = RemainingCause.MANUAL
        elif summary.decision is not Decision.ASK:
            cause = RemainingCause.NOT_PREDICTED
        elif cause is RemainingCause.NO_SAFE_RULE and not any(
            (call.project, part) in lacks_safe_rule for part in summary.uncovered
        ):
            cause = RemainingCause.BELOW_THRESHOLD
        # An ask rule outranks the hook's approval.
        is_caught = call.id in replayed.caught
        yield each._replace(summary=summary._replace(hook=None)) if is_caught else each, cause


def _hook_figures(
    remaining: Sequence[AnalyzedCall], analyzed: CallIndex, projects: Projects
) -> HookFigures:
    approved: dict[str, list[AnalyzedCall]] = defaultdict(list)
    for each in remaining:
        if each.summary.hook is Decision.ALLOW:
            approved[each.call.project].append(each)
    answers = Counter(each.summary.hook for each in analyzed.calls)
    return HookFigures(
        is_installed=any(project.installed_policies for project in projects.opened.values()),
        saved={root: tally(calls) for root, calls in approved.items()},
        asked=answers[Decision.ASK],
        refused=answers[Decision.DENY],
    )


def _history_figures(analyzed: Sequence[AnalyzedCall]) -> HistoryFigures:
    calls = [each for each in analyzed if each.call.tool != "PowerShell"]
    return HistoryFigures(
        calls=len(calls),
        sessions=len({each.call.session for each in calls}),
        projects=sorted({each.call.project for each in calls}),
        times=[each.call.time for each in calls],
        prompts_recorded=sum(bool(each.prompts and each.call.prompted) for each in calls),
        refused=sum(each.call.outcome.refused for each in calls),
        powershell_calls=len(analyzed) - len(calls),
        people=_people(each.call for each in calls),
    )
