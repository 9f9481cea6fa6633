"""The obvious rules that are not recommended, each with the command that shows why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import bash_rule
from optimizer.catalog import Grade
from optimizer.engine.reach import reach
from optimizer.recommend.candidates import Terms
from optimizer.recommend.cases import Case
from optimizer.recommend.projects import Projects
from optimizer.recommend.selection import Selection
from optimizer.recommend.study import Gap

MAX_WITHHELD = 60


class Withheld(NamedTuple):
    """A frequent group of commands whose glob reaches past the trust level."""

    rule: str
    grade: Grade
    reason: str
    witness: str
    calls: int
    sessions: int
    hook_clears: int
    example: str
    is_local_step: bool
    """Whether its commands are edits, which a higher trust level takes in."""


def withheld_rules(selection: Selection, terms: Terms, projects: Projects) -> list[Withheld]:
    """The most frequent groups that got no rule, most frequent first."""
    groups: dict[str, dict[str, tuple[Case, Gap]]] = defaultdict(dict)
    for case in selection.evidence:
        for gap in case.study.gaps:
            if gap.shape.glob[:1] not in '"$' and not selection.candidates.for_gap(
                case.call.project, gap
            ):
                groups[gap.shape.glob][case.call.id] = case, gap
    frequent = [
        (glob, [*uses.values()]) for glob, uses in groups.items() if len(uses) >= terms.min_count
    ]
    frequent.sort(key=lambda group: (-len(group[1]), group[0]))
    found = (_withheld(glob, uses, terms, projects) for glob, uses in frequent[:MAX_WITHHELD])
    return list(filter(None, found))


def rule_for_glob(glob: str) -> str | None:
    """The rule for a normalized command, in which each `*` is a wildcard."""
    placeholder = "\0"
    rule = bash_rule(glob.replace("*", placeholder), wildcard=False)
    return rule and rule.replace(placeholder, "*")


def _withheld(
    glob: str, uses: Sequence[tuple[Case, Gap]], terms: Terms, projects: Projects
) -> Withheld | None:
    # A call that the client would stop anyway says nothing about the rule.
    passing = [use for use in uses if use[0].study.lacks_only_bash_rules]
    case, worst = max(passing or uses[:1], key=lambda use: (use[1].grade, -len(use[1].text)))
    rule = rule_for_glob(glob) if worst.shape.prefixes else bash_rule(glob, wildcard=False)
    if rule is None:
        return None
    found = reach(rule, projects.get(case.call.project).classifier)
    # A glob never grades lower than a command that it came from.
    if found.witness and (found.grade >= worst.grade or not passing):
        grade, reason, witness = found.grade, found.reason, found.witness
    else:
        grade, reason, witness = worst.grade, worst.reason, worst.text
    if grade <= terms.trust:
        return None
    sessions = len({case.call.session for case, _ in uses})
    is_local_step = 2 * sum(gap.grade is Grade.EDIT for _, gap in uses) > len(uses)
    hook_clears = sum(case.study.hook_approves for case, _ in uses)
    return Withheld(
        rule,
        grade,
        reason,
        witness,
        len(uses),
        sessions,
        hook_clears,
        uses[-1][1].text,
        is_local_step,
    )
