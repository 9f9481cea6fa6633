"""The rules that are not recommended: those that the user may pick, and those that go too far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from optimizer.agents.claude.settings import Scope
from optimizer.catalog import Grade
from optimizer.engine.analysis import AnalyzedCall, UncoveredPart
from optimizer.engine.project import Projects
from optimizer.engine.reach import reach
from optimizer.engine.replay import CallIndex, Candidate, catches
from optimizer.recommend import Options
from optimizer.recommend.group import Group
from optimizer.recommend.normalize import lasting_rules
from optimizer.recommend.reclassify import is_personal
from optimizer.recommend.threshold import will_recur
from optimizer.risk import Verdict
from optimizer.rules import Decision, Rule
from optimizer.secrets import could_hold_secret

_MOST_OPTIONAL = 30


class Withheld(NamedTuple):
    """An obvious rule that reaches past the trust level, and the command that shows it."""

    rule: Rule
    grade: Grade
    reason: str
    witness: str
    calls: int
    sessions: int
    hook_clears: int
    example: str
    is_local_step: bool
    """Whether its commands are edits, which a higher trust level takes in."""

    @property
    def is_surprising(self) -> bool:
        """Whether the witness does more than the rule's own words say."""
        is_what_it_says = self.witness == self.rule.prefix.strip() and self.grade.tier == "yellow"
        return not (self.is_local_step or is_what_it_says)


def yellow_rules(
    groups: Iterable[Group], edits: dict[Candidate, Group], projects: Projects, options: Options
) -> dict[Candidate, Group]:
    """Rules above trust but short of red, most frequent first. `edits` are safe at that trust."""
    found = {each: own for each, own in edits.items() if each.grade > options.trust}
    for group in (each for each in groups if each.rule.is_exact or each.rule.tool != "Bash"):
        uses = [use for use in group.uses if use.analyzed.summary.is_clearable]
        for root, share in Group(group.rule, uses).by_project().items():
            grade, reason = max((use.part.grade, use.part.reason) for use in share.uses)
            is_frequent = grade is Grade.REVIEW and share.calls >= options.min_count
            if is_frequent and _is_fit_to_offer(share, root, projects, options):
                found[Candidate(group.rule, root, _scope(options), grade, reason)] = share
    ranked = sorted(found, key=lambda each: (-found[each].calls, each))[:_MOST_OPTIONAL]
    return {each: found[each] for each in ranked}


def _is_fit_to_offer(group: Group, root: str, projects: Projects, options: Options) -> bool:
    rule = group.rule
    if not will_recur(group, root, 1) or (options.shared and is_personal(rule)):
        return False
    if rule.tool != "Bash":
        return True
    found = reach(rule, projects.get(root).classifier)
    return found.grade <= Grade.REVIEW and not _runs_its_input(found.verdict)


def _runs_its_input(verdict: Verdict) -> bool:
    """A rule for `python3 -` or `ssh host` would match whatever is piped into it."""
    invocation = verdict.innermost
    layers = (layer for segment in verdict.segments for layer in segment.layers)
    return (
        "script.input" in verdict.matched
        or bool(invocation and invocation.entry.input)
        or any(layer.invocation and layer.invocation.entry.feeds for layer in layers)
    )


def ask_rules(analyzed: CallIndex, options: Options) -> dict[Candidate, list[AnalyzedCall]]:
    """Rules that bring back the prompt for destructive calls which today's rules let run."""
    groups: dict[tuple[str, Rule], list[tuple[AnalyzedCall, UncoveredPart]]] = defaultdict(list)
    for each in analyzed.calls:
        harm, root = each.summary.harm, each.call.project
        if harm and (rule := lasting_rules(harm, each.call).obvious):
            groups[root, rule].append((each, harm))
    found = {}
    for (root, rule), members in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        harm = members[0][1]
        is_fit = rule.text.isprintable() and not could_hold_secret(rule.text)
        if is_fit and catches(rule, harm.text) and not (options.shared and is_personal(rule)):
            ask = Candidate(rule, root, _scope(options), harm.grade, harm.reason, (), Decision.ASK)
            found[ask] = [call for call, _ in members]
    return dict(list(found.items())[:_MOST_OPTIONAL])


def withheld_rules(
    groups: Iterable[Group],
    has_safe_rule: Collection[tuple[str, UncoveredPart]],
    projects: Projects,
    options: Options,
) -> Iterator[Withheld]:
    """The obvious rules of the most frequent commands that have no safe one."""
    left = []
    for rule, uses in groups:
        own = [
            use
            for use in uses
            if use.normalized.obvious == rule
            and (use.analyzed.call.project, use.part) not in has_safe_rule
        ]
        if (group := Group(rule, own)).calls >= options.min_count and rule.prefix[0] not in '"$':
            left.append(group)
    for group in sorted(left, key=lambda each: (-each.calls, each.rule))[: options.most_withheld]:
        if (withheld := _withheld(group, projects)).grade > options.trust:
            yield withheld


def _withheld(group: Group, projects: Projects) -> Withheld:
    uses = list({use.analyzed.call.id: use for use in group.uses}.values())
    # A call that the client would stop anyway says nothing about the rule.
    passing = [use for use in uses if use.analyzed.summary.is_clearable_in_project]
    call, worst, _ = max(passing or uses[:1], key=lambda use: (use.part.grade, -len(use.part.text)))
    found = reach(group.rule, projects.get(call.call.project).classifier)
    # A rule never grades lower than a command that it came from.
    if found.witness and (found.grade >= worst.grade or not passing):
        shown = found.grade, found.reason, found.witness
    else:
        shown = worst.grade, worst.reason, worst.text
    return Withheld(
        group.rule,
        *shown,
        calls=len(uses),
        sessions=group.sessions,
        hook_clears=sum(use.analyzed.summary.hook is Decision.ALLOW for use in uses),
        example=uses[-1].part.text,
        is_local_step=2 * sum(use.part.grade is Grade.EDIT for use in uses) > len(uses),
    )


def _scope(options: Options) -> Scope:
    return Scope.PROJECT if options.shared else Scope.LOCAL
