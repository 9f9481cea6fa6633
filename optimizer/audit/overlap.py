"""Rules that another rule overrules, repeats or covers."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import Scope, WrittenRule, settings_path
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity, place_of
from optimizer.audit.subjects import EVERYWHERE
from optimizer.rules import Decision, Rule, RuleIndex
from optimizer.workspace import Workspace

_STRICTNESS = (Decision.ALLOW, Decision.ASK, Decision.DENY).index
_ANYTHING = "\0"
"""Stands for a wildcard's text. No command holds it, so only another wildcard can match it."""


def sample_of(rule: Rule) -> str:
    """A command that the rule's author would expect it to match."""
    return "x".join(rule.segments)


def lies_within(inner: Rule, outer: Rule) -> bool:
    """Whether the Bash rule `outer` matches every command that `inner` matches."""
    if outer.is_exact or outer.content is None:
        return outer.content is None or inner.segments == outer.segments
    outline = _ANYTHING.join(inner.segments)
    if inner.content is None or not outer.matches(outline):
        return False
    # `foo *` also matches `xargs foo` and a bare `foo`, so `outer` has to match those too.
    needs_xargs = not inner.segments[-1] and not outline.startswith(outer.prefix)
    return not needs_xargs and (not inner.is_prefix or outer.matches(inner.prefix))


class _Listed(NamedTuple):
    position: int
    rule: Rule
    written: WrittenRule


def overlaps(
    rules: Sequence[WrittenRule], workspace: Workspace, too_broad: Collection[WrittenRule] = ()
) -> Iterator[Issue]:
    """A finding for each of `rules` that another makes pointless. None yields to `too_broad`."""
    listed = [_Listed(n, rule, w) for n, w in enumerate(rules) if (rule := parse_rule(w.text))]
    commands = [each for each in listed if each.rule.tool == "Bash"]
    index = RuleIndex(each.rule for each in commands)
    by_name: dict[str, list[_Listed]] = defaultdict(list)
    for each in listed:
        by_name[_name_of(each)].append(each)
    for each in listed:
        if each.rule.tool == "Bash":
            outline = _ANYTHING.join(each.rule.segments)
            found = [commands[position] for position in index.matching(outline)]
            found.sort(key=lambda other: (other.rule.is_exact, len(other.rule.prefix.rstrip())))
            wider = (other for other in found if lies_within(each.rule, other.rule))
        else:
            wider = (other for name in _wider_names(each) for other in by_name.get(name, ()))
        best = None
        for other in wider:
            finding = _compared(each, other, workspace, other.written in too_broad)
            if finding and (best is None or finding.severity > best.severity):
                best = finding
            if best and (best.offer or each.written.decision is not Decision.ALLOW):
                break
        if best:
            yield best


def _compared(inner: _Listed, outer: _Listed, workspace: Workspace, is_broad: bool) -> Issue | None:
    """The finding on `inner`, which lies within `outer`."""
    mine, other = inner.written, outer.written
    if _STRICTNESS(other.decision) < _STRICTNESS(mine.decision):
        return None
    if other.decision is Decision.ALLOW and other.text in ("Read", "Edit") and inner.rule.content:
        return None  # A path rule also opens its path to commands, which the bare name does not.
    is_same = inner.rule.segments == outer.rule.segments and inner.rule.tool == outer.rule.tool
    is_lasting = _is_in_force_with(other, mine, workspace)
    if other.decision is not mine.decision:
        kind, reason = IssueKind.SHADOWED, f"The {other.decision} rule {other.text} always wins"
    elif not is_same:
        kind, reason = IssueKind.SUBSUMED, f"{other.text} already covers it"
    elif _is_in_force_with(mine, other, workspace) and not (
        is_lasting and outer.position < inner.position
    ):
        return None  # The other copy is the one to go.
    else:
        kind, reason = IssueKind.DUPLICATE, f"It repeats {other.text}"
    if kind is not IssueKind.DUPLICATE and not _settles(other, inner, workspace):
        return None
    reason += f" ({place_of(other, mine)})."
    if not is_lasting:
        fix = "Keep it for where the other rule is not in force."
        is_worth_saying = kind is IssueKind.SHADOWED or mine.scope not in EVERYWHERE
        return Issue(mine, kind, Severity.NOTE, reason, fix) if is_worth_saying else None
    if mine.decision is not Decision.ALLOW:
        return Issue(mine, kind, Severity.NOTE, reason, "It does no harm.")
    if kind is IssueKind.SUBSUMED and is_broad:
        return Issue(mine, kind, Severity.NOTE, reason, "Keep it, and narrow the other rule.")
    is_dropped = kind is IssueKind.SUBSUMED and ignored_in_auto_mode(outer.rule)
    if is_dropped and not ignored_in_auto_mode(inner.rule):
        return Issue(mine, kind, Severity.NOTE, reason, "Keep it: auto mode ignores the other.")
    fix = "Remove it." if is_same else "Remove it, unless you narrow the other rule."
    return Issue(mine, kind, Severity.LOW, reason, fix, Remedy.REMOVE)


def _settles(other: WrittenRule, inner: _Listed, workspace: Workspace) -> bool:
    """Whether `inner` changes nothing beside `other`. An exact allow rule can lift more checks."""
    rule, written = inner.rule, inner.written
    if not (rule.tool == "Bash" and rule.is_exact and written.decision is Decision.ALLOW):
        return True
    with_it, without = (
        judge(rule.prefix, Permissions(rules), workspace).decision
        for rules in ([other, written], [other])
    )
    return with_it is without


def _is_in_force_with(other: WrittenRule, rule: WrittenRule, workspace: Workspace) -> bool:
    """Whether `other` applies wherever `rule` does, and for everybody who has `rule`."""
    if other.file == rule.file:
        return True
    if rule.scope in (Scope.PROJECT, Scope.MANAGED):
        return False
    if rule.scope is Scope.USER or other.scope in EVERYWHERE:
        return other.scope in EVERYWHERE
    folders = map(os.path.dirname, (rule.file, settings_path(Scope.LOCAL, workspace)))
    return rule.scope is Scope.LOCAL and os.path.dirname(other.file) in folders


def _name_of(listed: _Listed) -> str:
    tool, content = listed.rule.tool, listed.rule.content
    if content is None:
        return listed.written.text if tool in ("Read", "Edit", "Write") else tool
    # A path with one leading slash starts at a folder that depends on its file.
    is_anchored = content.startswith("/") and not content.startswith("//")
    anchor = os.path.dirname(listed.written.file) if is_anchored else ""
    return f"{tool}({content.removeprefix('./')}){anchor}"


def _wider_names(listed: _Listed) -> Iterator[str]:
    """The names of the rules for other tools than Bash that cover this one."""
    tool, content = listed.rule.tool, listed.rule.content
    if tool.startswith("mcp__"):
        server = "__".join(tool.split("__")[:2])
        yield from ("mcp__*", server) if tool != server else ("mcp__*",)
        if tool != server and not tool.endswith("__*"):
            yield f"{server}__*"
    elif content:
        yield tool
        if tool == "WebFetch":
            labels = content.split(".")
            domains = (".".join(["*", *labels[n:]]) for n in range(len(labels), 0, -1))
            yield from (f"{tool}(domain:{each})" for each in domains)
        elif tool in ("Read", "Edit") and (content.startswith("//") or content[0] not in "/!"):
            names = content.removeprefix("./").removesuffix("/**").split("/")
            yield from (f"{tool}({'/'.join(names[:n])}/**)" for n in range(1, len(names)))
    yield _name_of(listed)
