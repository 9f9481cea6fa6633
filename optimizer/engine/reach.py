"""The reach of an allow rule: the worst command that prompts without it and runs with it."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import tee
from typing import NamedTuple

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Grade
from optimizer.engine.probes import Probe, probes_for, script_folders
from optimizer.errors import PermoptError
from optimizer.risk import Classifier, Verdict
from optimizer.risk.verdict import FindingKind
from optimizer.rules import Decision, Rule

_NO_RULES = Permissions()


class Reach(NamedTuple):
    """The worst that a rule lets through. `witness` is None if it lets nothing new through."""

    verdict: Verdict
    witness: str | None

    @property
    def grade(self) -> Grade:
        """The grade of the witness."""
        return self.verdict.grade

    @property
    def reason(self) -> str:
        """What the witness does."""
        return self.verdict.reasons[0] if self.witness else "the client allows all it matches"


class Trial(NamedTuple):
    """A probe that a rule matches, with its verdict."""

    probe: Probe
    verdict: Verdict

    @property
    def runs_any_code(self) -> bool:
        """Whether it shows that the rule leaves it to the agent what is run."""
        hazard = self.probe.hazard
        return self.probe.is_code and (hazard is None or hazard.id in self.verdict.matched)


def reach(rule: Rule, classifier: Classifier, restrictions: Iterable[WrittenRule] = ()) -> Reach:
    """How far the allow rule `rule` reaches, with these ask and deny rules beside it."""
    permissions = Permissions([WrittenRule(rule.text, Decision.ALLOW), *restrictions])
    for probe, verdict in worst_first(_new_trials(rule, classifier)):
        if gets_through(probe.command, permissions, classifier):
            return Reach(verdict, probe.command)
    return Reach(Verdict(Grade.READ, ()), None)


def bash_rule_in(text: str) -> Rule:
    """The Bash rule that `text` spells."""
    rule = parse_rule(text)
    if rule is None or rule.tool != "Bash":
        raise PermoptError(f"{text} is not a Bash rule; write it like 'Bash(git log *)'")
    return rule


def trials(rule: Rule, classifier: Classifier) -> Iterator[Trial]:
    """The probes that `rule` matches, plainest first. Each is graded once, when first asked for."""
    return tee(_shared_trials(rule, classifier))[1]


@lru_cache(maxsize=4096)
def _shared_trials(rule: Rule, classifier: Classifier) -> Iterator[Trial]:
    """A `tee` that is never advanced itself, so each `tee` of it starts at the first trial."""
    return tee(_new_trials(rule, classifier))[0]


def _new_trials(rule: Rule, classifier: Classifier) -> Iterator[Trial]:
    matched = (probe for probe in probes_for(rule, classifier) if rule.matches(probe.command))
    return (_worst_anywhere(probe, classifier) for probe in matched)


def _worst_anywhere(probe: Probe, classifier: Classifier) -> Trial:
    """A rule matches in every subfolder, so `npm test` is tried wherever a manifest defines it."""
    here, workspace = Trial(probe, classifier.classify(probe.command)), classifier.workspace
    layers = (layer for segment in here.verdict.segments for layer in segment.layers)
    entries = (layer.invocation.entry for layer in layers if layer.invocation)
    runner = next((entry for entry in entries if entry.runs_tasks), None)
    if runner is None or (here.verdict.grade > Grade.EDIT and not _names_no_script(here)):
        return here
    tried = [here]
    for folder in script_folders(runner, classifier):
        command = f"cd {shlex.quote(posixpath.relpath(folder, workspace.cwd))} && {probe.command}"
        tried.append(Trial(probe._replace(command=command), classifier.classify(command)))
    defined = (trial for trial in tried if not _names_no_script(trial))
    return max(defined, key=lambda trial: trial.verdict.grade, default=here)


def _names_no_script(trial: Trial) -> bool:
    return any(f.kind is FindingKind.UNKNOWN_SCRIPT and not f.step for f in trial.verdict.findings)


def worst_first(tried: Iterable[Trial]) -> list[Trial]:
    """Among equals, a named hazard makes the most telling witness."""
    return sorted(tried, key=lambda trial: (-trial.verdict.grade, trial.probe.hazard is None))


def gets_through(command: str, permissions: Permissions, classifier: Classifier) -> bool:
    """Whether `command` runs under `permissions`, although it would prompt with no rules."""
    workspace = classifier.workspace
    return (
        judge(command, permissions, workspace).decision is Decision.ALLOW
        and judge(command, _NO_RULES, workspace).decision is not Decision.ALLOW
    )
