"""Fences: the ask rules that bring a wildcard rule's reach within trust."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import bash_rule
from optimizer.agents.claude.settings import Decision, WrittenRule
from optimizer.catalog import Grade, Hazard
from optimizer.engine.probes import own_words
from optimizer.engine.reach import Trial, bash_rule_in, gets_through, trials
from optimizer.risk import Classifier


class Fenced(NamedTuple):
    """The ask rules that a rule needs, which may be none, and its reach behind them."""

    fences: tuple[str, ...]
    grade: Grade


def fence(rule: str, program: str, trust: Grade, classifier: Classifier) -> Fenced | None:
    """How to keep `rule` within `trust`, or None if that cannot be done.

    `program` is the rule's text up to the name of the program whose hazards count. A hazard
    counts here even where the client prompts on its example, as it may miss another spelling.
    """
    parsed = bash_rule_in(rule)
    tried = _trials(rule, classifier)
    if not parsed.is_exact and not all(_is_checked(trial, trust) for trial in tried):
        return None
    fences: dict[str, None] = {}
    for probe, verdict in tried:
        if probe.hazard and verdict.grade > trust:
            words = program if "program_fence" in probe.hazard.table else parsed.prefix
            globs = fence_globs(probe.hazard)
            opening = bash_rule(words, wildcard=True)
            if not globs or opening is None:
                return None
            fences |= dict.fromkeys(_joined(opening.removesuffix(" *)"), glob) for glob in globs)
    asks = [WrittenRule(text, Decision.ASK) for text in fences]
    fenced = Permissions([WrittenRule(rule, Decision.ALLOW), *asks])
    if fenced.restriction_on_spellings([own_words(parsed)]):
        return None  # The fences would leave nothing of the rule.
    for probe, verdict in tried:
        if gets_through(probe.command, fenced, classifier):
            return Fenced(tuple(fences), verdict.grade) if verdict.grade <= trust else None
    return Fenced(tuple(fences), Grade.READ)


@lru_cache(maxsize=2048)
def _trials(rule: str, classifier: Classifier) -> list[Trial]:
    return trials(bash_rule_in(rule), classifier)


def _is_checked(trial: Trial, trust: Grade) -> bool:
    """Whether the entries that call a command harmless were compared with their manuals."""
    layers = (layer for segment in trial.verdict.segments for layer in segment.layers)
    entries = (layer.invocation.entry for layer in layers if layer.invocation)
    return trial.verdict.grade > trust or all(e.text("manual") != "unchecked" for e in entries)


def _joined(opening: str, glob: str) -> str:
    """`Bash(bun test` and `* -u*` give `Bash(bun test* -u*)`, where `-u` may come first too."""
    return f"{opening}{glob})" if glob.startswith("* ") else f"{opening} {glob})"


def fence_globs(hazard: Hazard) -> list[str]:
    """What follows a rule's words in the fences of `hazard`; nothing if it cannot be fenced.

    The options `-u --update` give `* -u*` and `*--update*`.
    """
    table, style = hazard.table, hazard.owner.style
    if "fence" in table:
        return list(table["fence"])
    names = table.get("options", "").split()
    if "grade" not in table or hazard.grade > Grade.EDIT:
        names = _every_spelling(names, table.get("shortest", "").split(), style)
    distinct = [n for n in names if not any(n != other and n.startswith(other) for other in names)]
    return [f"*{name}*" if name.startswith("--") else f"* {name}*" for name in distinct]


def _every_spelling(names: list[str], shortest: list[str], style: frozenset[str]) -> list[str]:
    """The starts of all the words that give one of the options `names`; none if there is no end."""
    is_bundled = "bundle" in style and any(len(name) == 2 for name in names)
    if is_bundled or not style.isdisjoint(("any-case", "dashless")):
        return []
    if "abbreviate" in style:
        names = [
            name if len(name) == 2 else next((s for s in shortest if name.startswith(s)), "")
            for name in names
        ]
    if "one-dash" in style:
        names = [f"{dashes}{n.lstrip('-')}" if n else "" for n in names for dashes in ("-", "--")]
    return list(dict.fromkeys(names)) if all(names) else []
