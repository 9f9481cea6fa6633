"""Bash rules that allow too much: the worst command that each lets run, and how bad that is."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode
from optimizer.agents.claude.settings import WrittenRule
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity
from optimizer.catalog import Effect, Grade
from optimizer.engine.probes import COMMANDS, Probe, own_words
from optimizer.engine.project import Project
from optimizer.engine.reach import Trial, gets_through, trials
from optimizer.risk import Classifier, Verdict
from optimizer.rules import Decision, Rule

_CHANGES = frozenset((Effect.WRITE_LOCAL, Effect.EXEC, Effect.PRIVILEGED))


def too_broad(
    written: WrittenRule, rule: Rule, project: Project, is_needless: bool
) -> Issue | None:
    """The finding on a Bash allow rule that lets more than a check through the other rules."""

    def runs(command: str) -> bool:
        is_new = is_opened_by(rule, command, project.classifier)
        return is_new and (not project.permissions.restricts_commands or project.allows(command))

    worst = worst_trial(rule, project, runs)
    if worst is None:
        return None
    own = _own_verdict(rule, project.classifier)
    if _asks_for_help(rule, own):
        severity = Severity.NOTE
    elif worst.runs_any_code:
        severity = Severity.HIGH
    else:
        severity = _exact(own) if rule.is_exact else _severity(own, worst)
    reason, fix = _reason(rule, own, worst), _fix(rule, severity, is_needless, worst.runs_any_code)
    evidence = worst.probe.command, worst.verdict.grade, worst.runs_any_code
    finding = Issue(written, IssueKind.TOO_BROAD, severity, reason, fix, Remedy.NARROW, *evidence)
    heading = "Runs any code" if worst.runs_any_code else "Can destroy data"
    return finding._replace(heading=heading) if severity is Severity.HIGH else finding


@lru_cache(maxsize=4096)
def _own_verdict(rule: Rule, classifier: Classifier) -> Verdict:
    return classifier.classify(own_words(rule))


@lru_cache(maxsize=8192)
def is_opened_by(rule: Rule, command: str, classifier: Classifier) -> bool:
    """Whether `command` prompts with no rules, and runs with the allow rule `rule` alone."""
    return gets_through(command, Permissions([WrittenRule(rule.text, Decision.ALLOW)]), classifier)


def is_grave(trial: Trial) -> bool:
    """Whether it runs any code or destroys."""
    return trial.runs_any_code or trial.verdict.grade >= Grade.DESTRUCTIVE


def worst_trial(rule: Rule, project: Project, runs: Callable[[str], bool]) -> Trial | None:
    """Of the rule's commands above a check that `runs`, the first grave one, or else the worst."""
    lesser = []
    for trial in chain(trials(rule, project.classifier), _piped_code(rule, project.classifier)):
        if trial.verdict.grade <= Grade.CHECK:
            continue
        if not is_grave(trial):
            lesser.append(trial)
        elif runs(trial.probe.command):
            return trial
    return next((t for t in sorted(lesser, key=_most_telling) if runs(t.probe.command)), None)


def _piped_code(rule: Rule, classifier: Classifier) -> Iterator[Trial]:
    """`echo 'any code' | python3 -`, for a rule whose own words run what comes on their input."""
    own = _own_verdict(rule, classifier)
    if "script.input" in own.matched and own.innermost:
        entry = own.innermost.entry
        codes = [hazard.example for hazard in entry.script_hazards if hazard.fact == "inline"]
        for code in filter(None, COMMANDS if entry.language == "shell" else codes):
            command = f"echo {shlex.quote(code)} | {own_words(rule)}"
            yield Trial(Probe(command, is_code=True), classifier.classify(command))


def _most_telling(trial: Trial) -> tuple[object, ...]:
    """A key for sorting: the highest grade first, then the command whose harm is plainest."""
    (command, hazard, _), verdict = trial
    is_deployment = "project-script.outside" in verdict.matched
    is_named = hazard is not None and hazard.id in verdict.matched
    is_change = bool(_known_changes(verdict))
    return -verdict.grade, not is_deployment, not is_change, not is_named, len(command)


def _known_changes(verdict: Verdict) -> set[Effect]:
    known = (f for f in verdict.findings if f.grade is verdict.grade and "unknown" not in f.id)
    return {effect for finding in known for effect in finding.effects} & _CHANGES


def _asks_for_help(rule: Rule, own: Verdict) -> bool:
    """Programs stop at `--version` and `--help`. A short `-v` may only mean verbose."""
    last = rule.prefix.strip().rpartition(" ")[2]
    return own.matched[-1:] == ["help"] and rule.is_prefix and len(last) > 2


def _exact(own: Verdict) -> Severity:
    """An exact rule allows just what its owner saw, so only real loss is worth an alarm."""
    is_loss = any(
        finding.grade >= Grade.DESTRUCTIVE and not segment.is_tidying(finding)
        for segment in own.segments
        for finding in segment.findings
    )
    return Severity.HIGH if is_loss else Severity.NOTE


def _severity(own: Verdict, worst: Trial) -> Severity:
    """The worse a command is than the rule looks, the higher: `git log *` can write a file."""
    witness = worst.verdict
    added = _known_changes(witness).difference(own.effects)
    if _picks_any_script(own) and not (worst.probe.hazard and worst.probe.hazard.options):
        return Severity.MEDIUM  # The harm depends on which scripts the project has.
    if _is_chosen_action(own, worst) and witness.grade >= Grade.RISKY:
        is_surprise = own.grade is Grade.EDIT or bool(added - {Effect.EXEC})
        return Severity.MEDIUM if is_surprise else Severity.NOTE
    if witness.grade >= Grade.DESTRUCTIVE:
        return Severity.HIGH
    if witness.grade is Grade.RISKY:
        return Severity.MEDIUM
    if witness.grade is Grade.EDIT or own.grade >= Grade.EDIT:
        return Severity.NOTE
    return Severity.MEDIUM if own.grade is Grade.READ and added else Severity.LOW


def _picks_any_script(own: Verdict) -> bool:
    """Whether the rule leaves it open which of the project's scripts run."""
    invocation = own.innermost
    if invocation is None or invocation.entry.task:
        return False
    entry = invocation.entry
    is_open = entry.roles == ["task..."] or (entry.roles == ["task"] and not invocation.operands)
    is_build_tool = entry.grade is Grade.CHECK and entry.in_project
    return (is_open or is_build_tool) and not entry.has_children


def _is_chosen_action(own: Verdict, worst: Trial) -> bool:
    """Whether the owner chose one action on the network, such as `git push`, and this is it."""
    invocation, hazard = own.innermost, worst.probe.hazard
    if invocation is None or (hazard and hazard.fact):
        return False
    is_one_action = invocation.entry.parent is not None and not invocation.entry.has_children
    return is_one_action and own.tier == "yellow" and Effect.NETWORK in own.effects


def _reason(rule: Rule, own: Verdict, worst: Trial) -> str:
    verdict, hazard = worst.verdict, worst.probe.hazard
    if _asks_for_help(rule, own):
        return "It matches any further arguments, though most programs stop at that option."
    if worst.runs_any_code:
        is_honoured = rule.content is not None and not ignored_in_auto_mode(rule)
        return "It runs any code, even in auto mode." if is_honoured else "It runs any code."
    if hazard and hazard.takes in ("shell", "command"):
        return f"Its {max(sorted(hazard.options), key=len)} option runs any command."
    named = (
        f for f in verdict.findings if hazard and f.id == hazard.id and f.grade is verdict.grade
    )
    what = next((finding.reason for finding in named), verdict.reasons[0])
    return f"It allows a command graded {verdict.grade}: {what}."


def _fix(rule: Rule, severity: Severity, is_needless: bool, is_code: bool) -> str:
    if severity is Severity.NOTE:
        return "Your choice; narrow it if you did not mean that."
    if is_needless and not is_code:
        return "Remove it: the client runs the read-only forms without a rule."
    if rule.is_exact:
        return "Remove it, and answer the prompt each time."
    if rule.segments[1:] != ("",):
        return "Write out what the inner * stands for, or use permopt hook."
    if is_code:
        return "Allow the scripts or commands that you need by name."
    return "Allow only the forms that you need, or use permopt hook."
