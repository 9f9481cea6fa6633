"""Deny and ask rules that another spelling of the same command gets past."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from optimizer.agents.claude.judge import Ruling, judge
from optimizer.agents.claude.settings import WrittenRule
from optimizer.audit.access import KEYS, located
from optimizer.audit.issues import Issue, IssueKind, Remedy, Rewrite, Severity, beside, place_of
from optimizer.audit.overlap import sample_of
from optimizer.catalog.options import Invocation
from optimizer.engine.project import Project
from optimizer.errors import ShellSyntaxError
from optimizer.rules import Decision, Rule
from optimizer.shell import parse

_HOME_FOLDERS = (".ssh/", ".aws/", ".gnupg/", ".kube/")


def sidestepped(
    written: WrittenRule, rule: Rule, project: Project, slipped: Sequence[str] = ()
) -> Issue | None:
    """The finding on a Bash deny or ask rule. `slipped` are past calls that got by it."""
    found = None
    spellings = [(command, False) for command in dict.fromkeys(slipped)]
    spellings += _pipelines(rule) or _respellings(rule, project)
    for command, is_everyday in spellings:
        ruling = judge(command, project.permissions, project.workspace)
        if ruling.decision is Decision.ALLOW and ruling.rule:
            return _runs(written, command, ruling)._replace(past_calls=tuple(slipped))
        is_uncaught = ruling.decision is Decision.ASK and ruling.rule is None
        if is_uncaught and is_everyday and written.decision is Decision.DENY:
            reason = "Another spelling of the same command is not denied; it only prompts."
            fix = "Add an ask rule for the program or subcommand, or use permopt hook."
            finding = Issue(
                written, IssueKind.SIDESTEPPED, Severity.HIGH, reason, fix, missed=command
            )
            found = found or finding
    return found


def misses_home(written: WrittenRule, rule: Rule, project: Project) -> Issue | None:
    """`Read(**/.ssh/**)` only looks inside the project, while the keys are in the home folder."""
    below = (rule.content or "").removeprefix("./").removeprefix("**/")
    folder = below.removesuffix("*").removesuffix("*")
    key = next((key for key in KEYS if key.startswith(f"~/{folder}")), None)
    if rule.tool not in ("Read", "Edit") or folder not in _HOME_FOLDERS or key is None:
        return None
    path = located(key, project)
    for decision in (Decision.DENY, written.decision):
        if project.permissions.path_rule(rule.tool, decision, path, project.workspace):
            return None
    more = beside(written, f"{rule.tool}(~/{folder}**)")
    reason = f"It only covers paths inside the project, and so misses ~/{folder}."
    finding = Issue(written, IssueKind.SIDESTEPPED, Severity.HIGH, reason, f"Add {more.text}.")
    return finding._replace(offer=Remedy.REPAIR, rewrite=Rewrite((), (more,)))


def _runs(written: WrittenRule, command: str, ruling: Ruling) -> Issue:
    allow = ruling.rule or written
    reason = f"A command gets past it, and {allow.text} lets that run."
    fix = f"Narrow that allow rule ({place_of(allow, written)}), or cover that spelling too."
    return Issue(written, IssueKind.SIDESTEPPED, Severity.HIGH, reason, fix, witness=command)


def _pipelines(rule: Rule) -> list[tuple[str, bool]]:
    """`curl x | bash`, which allow rules for both stages let run, and `curl x | bash -`."""
    sample = sample_of(rule)
    try:
        if all(len(pipeline.stages) < 2 for pipeline in parse(sample)):
            return []
    except ShellSyntaxError:
        return []
    return [(sample, False), (f"{sample} -", True)] if rule.segments[-1] else [(sample, False)]


def _respellings(rule: Rule, project: Project) -> Iterator[tuple[str, bool]]:
    """Commands that do what the rule names, and whether each is an everyday way to write it."""
    words = rule.prefix.split()
    if not (rule.is_exact or rule.segments[1:] == ("",)) or set(rule.prefix) & set("'\"\\|&;<>$"):
        return
    own = project.classifier.classify(rule.prefix)
    layers = own.segments[0].layers if own.segments else ()
    if len(layers) != 1 or not (invocation := layers[0].invocation):
        return
    if layers[0].length != len(words):
        return
    is_open = rule.is_prefix and not invocation.operands and invocation.entry.roles
    ending = ["x"] if is_open else []
    everyday = [[*each, *ending] for each in _with_other_options(words, invocation)]
    if rule.is_exact and not invocation.operands:
        everyday.append([*words, "x"])
    if invocation.options and not invocation.operands:
        head = invocation.head + len(words) - len(invocation.arguments)
        everyday.append([*words[:head], "x", *words[head:]])
    folders = [name for name, role in invocation.entry.root.options.items() if role == "folder"]
    rare = [[words[0], name, ".", *words[1:]] for name in folders[:1] if invocation.subcommands]
    for each in (*everyday, *rare):
        command = " ".join(each)
        if set(project.classifier.classify(command).matched) >= set(own.matched):
            yield command, each in everyday


def _with_other_options(words: list[str], invocation: Invocation) -> Iterator[list[str]]:
    """`words` with one option spelled another way: `-rf` as `-fr`, `--force` as `-f`."""
    for option in invocation.options:
        # Counted from the end, as a program may be short for several words.
        index = option.position + len(words) - len(invocation.arguments)
        word = words[index]
        if word == option.name:
            hazards = (h for h in invocation.entry.hazards if word in h.options)
            others = sorted({o for h in hazards for o in h.options if _are_synonyms(o, word)})
        elif (letters := word[1:]).isalpha() and option.value is None:
            others = [f"-{letters[::-1]}", " ".join(f"-{letter}" for letter in letters)]
        else:
            continue
        yield from (
            [*words[:index], other, *words[index + 1 :]] for other in others if other != word
        )


def _are_synonyms(one: str, other: str) -> bool:
    """Whether two options of one hazard are a short and a long form, as `-f` and `--force` are."""
    short, long = sorted((one.lstrip("-").lower(), other.lstrip("-").lower()), key=len)
    return len(short) == 1 and long.startswith(short)
