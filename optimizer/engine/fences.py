"""Fences: the ask rules that bring a wildcard rule's reach within trust."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import bash_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Entry, Grade, Hazard
from optimizer.engine.probes import own_words
from optimizer.engine.reach import Trial, gets_through, trials, worst_first
from optimizer.risk import Classifier
from optimizer.rules import Decision, Rule

_REASONS_BY_ROLE = {
    "read": "reads a file, which could hold secrets",
    "empty": "empties a folder",
    "delete": "deletes a file",
    "shell": "runs another command",
    "command": "runs another command",
}


class Fence(NamedTuple):
    """An ask rule for one hazard."""

    rule: Rule
    reason: str
    grade: Grade


class Fenced(NamedTuple):
    """The fences that a rule needs, which may be none, and its reach behind them."""

    fences: tuple[Fence, ...]
    grade: Grade
    is_local: bool = False
    """Whether a project with other plugins would need other fences."""


def fence(rule: Rule, trust: Grade, classifier: Classifier, program: str = "") -> Fenced | None:
    """How to keep `rule` within `trust`, or None if that cannot be done.

    `Bash(git log *)` gets `Bash(git log *--output*)`. Given the rule's words up to its `program`,
    a hazard that all its subcommands have gets one fence for them all: `Bash(gh *--jq*env*)`.
    A hazard counts even where the client prompts on its example, as it may miss another spelling.
    """
    if any(_rules_out_fences(trial, rule, trust) for trial in trials(rule, classifier)):
        return None
    tried = worst_first(trials(rule, classifier))
    fences: dict[str, Fence] = {}
    for probe, verdict in tried:
        if (hazard := probe.hazard) and verdict.grade > trust:
            words = program if program and hazard.program_fence else rule.prefix
            asks = [_ask_rule(words, glob) for glob in fence_globs(hazard)]
            if None in asks:
                return None
            reason = hazard.reason or _REASONS_BY_ROLE.get(hazard.takes, "writes a file")
            for ask in filter(None, asks):
                fences.setdefault(ask.text, Fence(ask, reason, verdict.grade))
    written = [WrittenRule(text, Decision.ASK) for text in fences]
    fenced = Permissions([WrittenRule(rule.text, Decision.ALLOW), *written])
    if fenced.restriction_on_spellings([own_words(rule)]):
        return None  # The fences would leave nothing of the rule.
    passing = (v.grade for probe, v in tried if gets_through(probe.command, fenced, classifier))
    grade = next(passing, Grade.READ)
    is_local = any(h.plugin for trial in tried for entry in _entries(trial) for h in entry.hazards)
    return Fenced(tuple(fences.values()), grade, is_local) if grade <= trust else None


def _entries(trial: Trial) -> Iterator[Entry]:
    layers = (layer for segment in trial.verdict.segments for layer in segment.layers)
    return (layer.invocation.entry for layer in layers if layer.invocation)


def _rules_out_fences(trial: Trial, rule: Rule, trust: Grade) -> bool:
    """Whether it is a hazard with no fence, or harmless only by an entry that nobody checked."""
    if trial.verdict.grade > trust:
        return trial.probe.hazard is not None and not fence_globs(trial.probe.hazard)
    return not rule.is_exact and not all(entry.is_checked for entry in _entries(trial))


def _ask_rule(words: str, glob: str) -> Rule | None:
    """`bun test` and `* -u*` give `Bash(bun test* -u*)`, in which `-u` may come first too."""
    first, *others = glob.split("*")
    gap = "" if glob.startswith("* ") else " "
    return bash_rule(f"{words.strip()}{gap}{first}", *others)


def fence_globs(hazard: Hazard) -> list[str]:
    """What follows a rule's words in the fences of `hazard`; nothing if it cannot be fenced.

    The options `-u --update` give `* -u*` and `*--update*`.
    """
    if hazard.fence is not None:
        return hazard.fence
    names = hazard.listed_options
    if not hazard.has_grade or hazard.grade > Grade.EDIT:
        names = _every_spelling(names, hazard.shortest.split(), hazard.owner.style)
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
