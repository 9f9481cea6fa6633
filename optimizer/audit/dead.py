"""Rules that cannot do what they say: malformed, shell fragments, or unable to match."""

from __future__ import annotations

import re

from optimizer.agents.claude.judge import Cause, Ruling, judge
from optimizer.agents.claude.known import EVALUATORS, LAUNCHERS
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.audit.globs import sample_of
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity
from optimizer.engine.project import Project
from optimizer.rules import Decision, Rule

_Cause = tuple[str, str]
"""Why a rule is dead, and how to write it."""

_OPENERS = ("for", "while", "until", "if", "case", "select")
_CONTINUATIONS = ("do", "done", "then", "elif", "else", "fi", "esac", "}")
_UNCONSULTED = {"Write": "Edit", "NotebookEdit": "Edit", "MultiEdit": "Edit", "Glob": "Read"}

_MALFORMED = "It is malformed, so the client skips it.", "Write it like Bash(git push *)."
_FRAGMENT = "It is a fragment of a shell script, not a command.", "Name the command itself."
_SPLIT = (
    "The client splits this into its commands before it looks at the rule.",
    "Write a rule for one command of it, or use permopt hook.",
)
_REDIRECT = (
    "The client drops redirects before it looks at Bash rules.",
    "Use an Edit rule for the file.",
)
_LITERAL_STAR = "Before a final :* the other * is a plain star.", "End it in ' *' in place of ':*'."
_INNER_COLON = "The colon is plain text unless :* ends the rule.", "Write ' *' in place of ':*'."
_SPACED_COLON = "With a space before :* it matches nothing.", "Write ' *' in place of ' :*'."


def dead_rule(written: WrittenRule, project: Project) -> Issue | None:
    """The finding on `written` if it is dead. Its owner relies on a deny or ask rule in vain."""
    rule = parse_rule(written.text)
    cause = _cause(rule, written, project) if rule else _MALFORMED
    if cause is None:
        return None
    reason, fix = cause
    if written.decision is Decision.ALLOW:
        return Issue(written, IssueKind.DEAD, Severity.LOW, reason, "Remove it.", Remedy.REMOVE)
    missed = sample_of(rule) if rule and cause in (_SPLIT, _REDIRECT) else None
    if rule and _is_backed_up(rule, missed, project):
        return Issue(written, IssueKind.DEAD, Severity.NOTE, reason, "Another rule does its job.")
    return Issue(written, IssueKind.DEAD, Severity.HIGH, reason, fix, missed=missed)


def _is_backed_up(rule: Rule, missed: str | None, project: Project) -> bool:
    permissions = project.permissions
    if missed:
        return permissions.restriction_on_command(missed) is not None
    twin = _UNCONSULTED.get(rule.tool, "") + rule.text.removeprefix(rule.tool)
    return any(w.text == twin for w in permissions.rules if w.decision is not Decision.ALLOW)


def _cause(rule: Rule, written: WrittenRule, project: Project) -> _Cause | None:
    if rule.content is None:
        return None
    if other := _UNCONSULTED.get(rule.tool):
        reason = f"The client checks paths against {other} rules, never {rule.tool} rules."
        return reason, f"Write {other} in place of {rule.tool}."
    if rule.tool != "Bash":
        return None
    if cause := _misplaced_colon(rule, project):
        return cause
    allows, first = written.decision is Decision.ALLOW, rule.prefix.partition(" ")[0]
    is_whole_word = rule.is_exact or first != rule.prefix
    if is_whole_word and first in _CONTINUATIONS:
        return _FRAGMENT
    if allows and rule.is_prefix and first in EVALUATORS | LAUNCHERS:
        return f"The client prompts for {first} in spite of any wildcard rule.", ""
    if allows and first not in _OPENERS and (rule.is_exact or _is_plain(rule)):
        return None
    ruling = judge(sample_of(rule), Permissions([written]), project.workspace)
    if is_whole_word and first in _OPENERS:
        is_cut_off = not ruling.parts and not re.search(r"\b(done|fi|esac)\b", rule.content)
        is_fragment = is_cut_off if rule.is_exact else allows
        return _FRAGMENT if is_fragment else None
    return _why_unmatched(ruling, rule)


def _is_plain(rule: Rule) -> bool:
    return set(sample_of(rule)).isdisjoint("|&;<>\n")


def _why_unmatched(ruling: Ruling, rule: Rule) -> _Cause | None:
    parts = ruling.parts
    if ruling.rule or ruling.cause is Cause.SYNTAX or not parts:
        return None
    if any(part.rule or rule.matches(part.text) for part in parts):
        return None
    if any(part.command.redirects for part in parts) and len(parts) == 1:
        return _REDIRECT
    return _SPLIT if len(parts) > 1 else None


def _misplaced_colon(rule: Rule, project: Project) -> _Cause | None:
    if rule.is_prefix:
        if rule.prefix.endswith("  "):
            return _SPACED_COLON
        is_meant_as_wildcard = re.search(r"(^| )\* +\S", rule.prefix) and "\\*" not in rule.prefix
        return _LITERAL_STAR if is_meant_as_wildcard else None
    if rule.is_exact or not rule.prefix.endswith(":"):
        return None
    # `npm run test:* -u` may mean its colon. A program or subcommand never ends in one.
    invocation = project.classifier.classify(rule.prefix[:-1]).innermost
    is_name = invocation and not (invocation.operands or invocation.rest or invocation.options)
    return _INNER_COLON if is_name else None
