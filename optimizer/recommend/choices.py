"""What is only ever added when the user names it: exact yellow rules, tools, and ask rules."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Decision, Scope, WrittenRule
from optimizer.catalog import Grade
from optimizer.history import Call
from optimizer.recommend.candidates import Candidate, Terms, is_personal, reusable_rule
from optimizer.recommend.cases import Case
from optimizer.recommend.fence_costs import FenceCosts
from optimizer.recommend.projects import Projects
from optimizer.recommend.study import UNATTENDED_MODES
from optimizer.recommend.withheld import rule_for_glob
from optimizer.redact import could_hold_secret

MAX_CHOICES = 30


class Choice(NamedTuple):
    """A rule on offer, with the number of calls that it concerns."""

    candidate: Candidate
    decision: Decision
    calls: int
    reason: str
    refused: int = 0


def choices_in(
    cases: Sequence[Case], calls: Iterable[Call], terms: Terms, projects: Projects
) -> list[Choice]:
    """The allow rules on offer, most frequent first, and then the ask rules."""
    scope = Scope.PROJECT if terms.shared else Scope.LOCAL
    offers = [*_exact_rules(cases, terms, scope), *_tool_rules(calls, terms, scope, projects)]
    offers.sort(key=lambda choice: (-choice.calls, choice.candidate))
    guards = sorted(_ask_rules(cases, scope), key=lambda choice: (-choice.calls, choice.candidate))
    return [
        choice
        for choice in (*offers[:MAX_CHOICES], *guards[:MAX_CHOICES])
        if not (terms.shared and is_personal(choice.candidate.rule))
    ]


def _exact_rules(cases: Sequence[Case], terms: Terms, scope: Scope) -> Iterator[Choice]:
    counts: Counter[tuple[str, str]] = Counter()
    refusals: Counter[tuple[str, str]] = Counter()
    worst: dict[tuple[str, str], tuple[Grade, str]] = {}
    for case in cases:
        if not (case.asks and case.study.lacks_only_bash_rules):
            continue
        for gap in set(case.study.gaps):
            key = (case.call.project, gap.text)
            (refusals if case.call.outcome.refused else counts)[key] += 1
            worst[key] = max(worst.get(key, (Grade.READ, "")), (gap.grade, gap.reason))
    for (root, text), count in counts.items():
        grade, reason = worst[root, text]
        is_yellow = max(terms.trust, Grade.CHECK) < grade <= Grade.REVIEW
        if is_yellow and count >= terms.min_count and (rule := reusable_rule(text, root=root)):
            candidate = Candidate(rule, root, scope, grade)
            yield Choice(candidate, Decision.ALLOW, count, reason, refusals[root, text])


def _tool_rules(
    calls: Iterable[Call], terms: Terms, scope: Scope, projects: Projects
) -> Iterator[Choice]:
    groups: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in calls:
        rule = _tool_rule(call) if call.tool not in ("Bash", "PowerShell") else None
        if rule and (call.prompted is not False or call.mode in UNATTENDED_MODES):
            groups[call.project, rule].append(call)
    for (root, rule), group in groups.items():
        refused = sum(call.outcome.refused for call in group)
        before = projects.get(root).permissions
        after = before.with_rules([WrittenRule(rule, Decision.ALLOW)])
        decisions = [each.decide_tool(group[0].tool, group[0].command) for each in (before, after)]
        if len(group) - refused >= terms.min_count and decisions == [Decision.ASK, Decision.ALLOW]:
            is_tool = rule.startswith("mcp__")
            reason = "its effect is unknown to permopt" if is_tool else "fetches any of its pages"
            candidate = Candidate(rule, root, scope, Grade.REVIEW)
            yield Choice(candidate, Decision.ALLOW, len(group) - refused, reason, refused)


def _tool_rule(call: Call) -> str | None:
    """The rule for one MCP tool or one domain, with nothing in it that acts as a wildcard."""
    try:
        name = urlsplit(call.command).hostname if call.tool == "WebFetch" else call.tool
    except ValueError:
        return None
    if not name or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return None
    if call.tool == "WebFetch":
        return None if could_hold_secret(name) else f"WebFetch(domain:{name})"
    return name if name.count("__") >= 2 and not name.endswith("__") else None


def _ask_rules(cases: Sequence[Case], scope: Scope) -> Iterator[Choice]:
    """Rules that bring back the prompt for destructive calls which today's rules let run."""
    groups: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in cases:
        if harm := case.study.harm:
            groups[case.call.project, harm.shape.glob].append(case)
    for (root, glob), group in groups.items():
        rule, harm = rule_for_glob(glob), group[0].study.harm
        if not (rule and harm and parse_rule(rule) and glob.isprintable()) or could_hold_secret(
            glob
        ):
            continue
        if FenceCosts.catches([rule], harm.text):
            yield Choice(
                Candidate(rule, root, scope, harm.grade), Decision.ASK, len(group), harm.reason
            )
