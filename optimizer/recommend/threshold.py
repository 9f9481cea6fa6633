"""Threshold: only what recurs, and will recur, is worth a rule."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from optimizer.agents.claude.known import store_name
from optimizer.recommend.group import Group
from optimizer.rules import Rule
from optimizer.secrets import could_hold_secret, has_secret

_LONGEST_RULE = 120
# Hashes, ids, ticket numbers and temporary paths do not come again.
_ONE_OFF = re.compile(
    r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![\w:.=-])\d{2,}(?![\w,.])|/tmp/" r"| [a-z]+ \d(?: |$)"
)


def threshold(groups: Iterable[Group], min_count: int) -> list[Group]:
    """The groups of at least `min_count` calls."""
    return [each for each in groups if len(each.uses) >= min_count and each.calls >= min_count]


def will_recur(group: Group, project: str, min_count: int) -> bool:
    """Whether the group's rule is likely to be used again, and is fit to stand in a file."""
    outline = group.uses[0].part.outline
    if group.rule.is_exact and outline and outline.names_file:
        return False
    # With operands, a command must outlive its session to be worth an exact rule.
    has_operands = group.rule.tool == "Bash" and (outline is None or outline.has_operands)
    if group.rule.is_exact and has_operands and group.sessions < min(min_count, 2):
        return False
    return is_reusable(group.rule, project)


@lru_cache(maxsize=4096)
def is_reusable(rule: Rule, project: str) -> bool:
    """Whether `rule` holds no secret, no wildcard as text, and nothing that is typed only once."""
    text = "".join(rule.segments) if rule.tool == "Bash" else rule.text
    if project != "/":
        # The project's path is no secret, nor is the folder that the client names after it.
        text = text.replace(project, ".").replace(store_name(project), "")
    if rule.tool == "Bash":
        is_plain = text.isprintable() and "*" not in text and "<<" not in text
        if not is_plain or len(text.strip()) > _LONGEST_RULE:
            return False
        if rule.is_exact and _ONE_OFF.search(text):
            return False
    # The stars that mask a secret in the snippet would be pasted as wildcards.
    return not could_hold_secret(text) and not has_secret(rule.text)
