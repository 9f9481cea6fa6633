"""The whole pipeline: calls in, numbered rules and their savings out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from optimizer.agents.claude.hook_entry import installed_trust
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Decision
from optimizer.errors import PermoptError
from optimizer.history import Call
from optimizer.parallel import in_workers, workers_for
from optimizer.recommend.candidates import Candidate, Terms, Vetting
from optimizer.recommend.cases import COMMANDS_PER_WORKER, Case, cases_of
from optimizer.recommend.choices import Choice, choices_in
from optimizer.recommend.forecast import Backtest, EditForecast, backtest, with_edit_trust
from optimizer.recommend.leftovers import Leftover, leftovers_of
from optimizer.recommend.obstacles import Obstacle
from optimizer.recommend.projects import Projects
from optimizer.recommend.savings import Credit, Tally, credits_of, ids_removed_by, removed_by, tally
from optimizer.recommend.selection import Selection
from optimizer.recommend.withheld import Withheld, withheld_rules


class Picks(NamedTuple):
    """The user's changes to the recommendation, by the numbers in the report."""

    only: Collection[int] = ()
    without: Collection[int] = ()
    also: Collection[int] = ()


class Recommended(NamedTuple):
    """A numbered row of the green table."""

    number: int
    candidate: Candidate
    credit: Credit


class Offer(NamedTuple):
    """A numbered choice, and whether the user has named it."""

    number: int
    choice: Choice
    is_picked: bool


class Plan(NamedTuple):
    """Everything that the report shows. With no picks, the offers are no part of the saving."""

    terms: Terms
    cases: Sequence[Case]
    rules: list[Recommended]
    offers: list[Offer]
    before: Tally
    saved: Tally
    saved_with_edit: Tally | None = None
    left: Tally = Tally()
    """What asks once the plan is applied."""
    has_hook: bool = False
    saved_by_hook: Mapping[str, Tally] = {}
    """By project, the remaining calls that the hook would approve."""
    withheld: Sequence[Withheld] = ()
    leftovers: Sequence[Leftover] = ()
    backtest: Backtest | None = None


def plan_for(
    calls: Sequence[Call], projects: Projects, terms: Terms, picks: Picks, in_full: bool = True
) -> Plan:
    """The rules that `calls` earn. Without `in_full`, what is only for reading is left out."""
    cases, vetting = cases_of(calls, projects, terms.trust), Vetting(projects)
    is_large = in_full and workers_for(len(cases) // COMMANDS_PER_WORKER) > 0
    with in_workers(partial(with_edit_trust, cases, vetting), [terms], int(is_large)) as forecasts:
        selection = Selection(cases, terms, vetting)
        plan = _numbered(cases, selection, choices_in(cases, calls, terms, projects), terms, picks)
        if not in_full:
            return plan
        withheld = withheld_rules(selection, terms, projects)
        tested = backtest(cases, terms, vetting)
        outlook = next(forecasts)
    remaining = _remaining(plan, selection)
    return plan._replace(
        saved_with_edit=outlook.saved,
        left=tally(remaining),
        has_hook=any(installed_trust(p.files) is not None for p in projects.opened.values()),
        saved_by_hook=_saved_by_hook(remaining),
        withheld=withheld,
        leftovers=_leftovers(plan, remaining, selection, outlook),
        backtest=tested,
    )


def _numbered(
    cases: Sequence[Case], selection: Selection, choices: list[Choice], terms: Terms, picks: Picks
) -> Plan:
    """Number the rules and the choices, and then take what the user picked by those numbers."""
    credits = credits_of(selection.rules, selection, cases)
    removed = {rule: credit.removed for rule, credit in credits.items()}
    ranked = sorted(credits, key=lambda rule: (-removed[rule].prompts, -removed[rule].total, rule))
    _check_numbers(picks, len(ranked), len(choices))
    kept = {
        rule: n
        for n, rule in enumerate(ranked, 1)
        if n in (picks.only or [n]) and n not in picks.without
    }
    if len(kept) < len(ranked):
        credits = credits_of(kept, selection, cases)
    named = {*picks.also, *picks.only} - {*picks.without}
    offers = [Offer(n, choice, n in named) for n, choice in enumerate(choices, len(ranked) + 1)]
    picked = [offer for offer in offers if offer.is_picked]
    added = {key for ask in _ask_rules(kept, picked) for key in selection.costs.added(*ask)}
    return Plan(
        terms,
        cases,
        [Recommended(number, rule, credits[rule]) for rule, number in kept.items()],
        offers,
        before=tally([case for case in cases if case.asks]),
        saved=tally(_removed(kept, picked, selection), len(added)),
    )


def _ask_rules(rules: Collection[Candidate], picked: list[Offer]) -> set[tuple[str, str]]:
    """The fences of `rules` and the ask rules among `picked`, each after its project."""
    asks = [o.choice.candidate for o in picked if o.choice.decision is Decision.ASK]
    fences = {(rule.project, fence) for rule in rules for fence in rule.fences}
    return fences | {(each.project, each.rule) for each in asks}


def _removed(rules: Collection[Candidate], picked: list[Offer], selection: Selection) -> list[Case]:
    cases = [each.case for each in removed_by(rules, selection)]
    cases += _cleared_with(picked, rules, selection)
    caught = {key for ask in _ask_rules(rules, picked) for key in selection.costs.caught(*ask)}
    return [case for case in cases if case.call.id not in caught]


def _remaining(plan: Plan, selection: Selection) -> list[Case]:
    """The calls that ask once `plan` is applied, as they will then be."""
    rules = {each.candidate for each in plan.rules}
    picked = [offer for offer in plan.offers if offer.is_picked]
    gone = {case.call.id for case in _removed(rules, picked, selection)}
    remaining = {c.call.id: c for c in plan.cases if c.asks and c.call.id not in gone}
    for ask in sorted(_ask_rules(rules, picked)):
        for key, case in selection.costs.caught(*ask).items():
            # An ask rule prompts in every mode, and outranks the hook.
            study = case.study._replace(hook_approves=False)
            if case.is_prompt:
                remaining[key] = case._replace(study=study)
            elif study.decision is not Decision.DENY:
                study = study._replace(decision=Decision.ASK, obstacle=Obstacle.NEW_ASK_RULE)
                remaining[key] = Case(case.call, study, asks=True, is_prompt=True)
    return list(remaining.values())


def _saved_by_hook(remaining: Sequence[Case]) -> dict[str, Tally]:
    approved: dict[str, list[Case]] = defaultdict(list)
    for case in remaining:
        if case.study.hook_approves:
            approved[case.call.project].append(case)
    return {root: tally(cases) for root, cases in approved.items()}


def _leftovers(
    plan: Plan, remaining: Sequence[Case], selection: Selection, outlook: EditForecast
) -> list[Leftover]:
    rules = {each.candidate for each in plan.rules}
    by_offers = [case.call.id for case in _cleared_with(plan.offers, rules, selection)]
    claimed = dict.fromkeys(by_offers, Obstacle.YELLOW_CHOICE)
    claimed |= dict.fromkeys(outlook.call_ids, Obstacle.NEEDS_EDIT_TRUST)
    claimed |= dict.fromkeys(ids_removed_by(selection.rules, selection), Obstacle.LEFT_OUT)
    return leftovers_of(remaining, claimed, selection.candidates)


def _check_numbers(picks: Picks, rules: int, choices: int) -> None:
    for number in sorted({*picks.only, *picks.without, *picks.also}):
        if number > rules + choices:
            listed = f"1 to {rules + choices}" if rules + choices else "none"
            raise PermoptError(
                f"There is no rule {number}; this report numbers {listed}. "
                "Numbers depend on the options, so keep those of the report that you read."
            )


def _cleared_with(
    offers: list[Offer], rules: Collection[Candidate], selection: Selection
) -> list[Case]:
    """The calls that the allow rules among `offers` clear, with the help of `rules`."""
    allowed = [o.choice.candidate for o in offers if o.choice.decision is Decision.ALLOW]
    exact = {(each.project, rule.prefix) for each in allowed if (rule := parse_rule(each.rule))}
    cleared = []
    for case in selection.evidence if exact else ():
        root, study = case.call.project, case.study
        others = [gap for gap in study.gaps if (root, gap.text) not in exact]
        if len(others) == len(study.gaps) or not study.lacks_only_bash_rules:
            continue
        if all(selection.candidates.for_gap(root, gap) in rules for gap in others):
            cleared.append(case)
    return cleared
