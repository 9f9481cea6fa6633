"""What piles up in a settings file: one-off and needless rules, near copies, and secrets."""

from __future__ import annotations

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import Scope, SettingsFile, WrittenRule, settings_path
from optimizer.audit.issues import Issue, IssueKind, Remedy, Rewrite, Severity, beside, setting_at
from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis, UncoveredPart
from optimizer.engine.fences import fence
from optimizer.engine.project import Project
from optimizer.recommend.extract import uncovered_part
from optimizer.recommend.normalize import rules_matching
from optimizer.recommend.threshold import is_reusable
from optimizer.rules import Decision, Rule
from optimizer.secrets import has_secret
from optimizer.workspace import Workspace
from optimizer.workspace.project import run_git

_WORTH_MERGING = 3
_DRIVE_PATH = re.compile(r"""["']?[A-Za-z]:[\\/]""")


@lru_cache(maxsize=4096)
def is_built_in(rule: Rule, workspace: Workspace) -> bool:
    """Whether the client runs the rule's own words with no rule at all."""
    if not (rule.is_exact or rule.is_prefix):
        return False
    ruling = judge(rule.prefix, Permissions(), workspace)
    return ruling.decision is Decision.ALLOW and all(part.text for part in ruling.parts)


def pasted_text(written: WrittenRule, rule: Rule) -> Issue | None:
    """The finding on a rule that holds a whole heredoc or script."""
    if "\n" not in "".join(rule.segments).strip():
        return None
    reason = "It holds the lines of one past command, and the client may refuse it."
    return Issue(written, IssueKind.ONE_OFF, Severity.LOW, reason, "Remove it.", Remedy.REMOVE)


def clutter(written: WrittenRule, rule: Rule, is_needless: bool) -> Iterator[Issue]:
    """The lesser findings on one Bash allow rule."""
    if is_needless and rule.is_exact:
        reason = "The client runs it unprompted anyway."
        yield Issue(written, IssueKind.NEEDLESS, Severity.LOW, reason, "Remove it.", Remedy.REMOVE)
        return
    if is_needless:
        reason = "The client runs its usual forms anyway; the rule only switches off flag checks."
        yield Issue(written, IssueKind.NEEDLESS, Severity.NOTE, reason, "Remove it.", Remedy.REMOVE)
    if rule.is_exact and not is_reusable(rule, "/"):
        reason = "It spells out one command that is unlikely to come again word for word."
        fix = "Remove it, unless you still run it."
        yield Issue(written, IssueKind.ONE_OFF, Severity.NOTE, reason, fix, Remedy.REMOVE)
    if _DRIVE_PATH.match(rule.prefix):
        reason = "It matches only one spelling of a Windows path, so it may never apply."
        fix = "Put the program on the PATH, and allow it by name."
        yield Issue(written, IssueKind.UNRELIABLE, Severity.NOTE, reason, fix)
    if ignored_in_auto_mode(rule):
        reason = "Auto mode ignores it; it applies in the other modes."
        fix = "Name the script or task, if it should count in auto mode."
        yield Issue(written, IssueKind.IGNORED_IN_AUTO_MODE, Severity.NOTE, reason, fix)


def merges(rules: Sequence[WrittenRule], project: Project) -> Iterator[Issue]:
    """Offers to replace several exact allow rules of one file by a wildcard that is safe."""
    alike: dict[tuple[str, str], list[tuple[WrittenRule, Rule]]] = defaultdict(list)
    for written in rules:
        if (rule := parse_rule(written.text)) and rule.tool == "Bash" and rule.is_exact:
            alike[written.file, rule.prefix.partition(" ")[0]].append((written, rule))
    members: dict[tuple[str, Rule], list[WrittenRule]] = defaultdict(list)
    for written, rule in chain(*(each for each in alike.values() if len(each) >= _WORTH_MERGING)):
        if (part := _only_part(rule.prefix, project)) and part.grade <= Grade.CHECK:
            for wildcard in rules_matching(part, project.workspace.root).rules:
                if not wildcard.is_exact:
                    members[written.file, wildcard].append(written)
    taken: set[WrittenRule] = set()
    for (_, wildcard), old in members.items():
        if len(old) < _WORTH_MERGING or taken.intersection(old):
            continue
        new = beside(old[0], wildcard.text)
        if rewrite := _safe_rewrite(old, new, Grade.CHECK, [project]):
            taken.update(old)
            reason = f"It is one of {len(old)} exact rules for the same command."
            fix = f"Merge them into {new.text}{_with_fences(rewrite)}, for any arguments."
            finding = Issue(old[0], IssueKind.MERGEABLE, Severity.NOTE, reason, fix, Remedy.MERGE)
            yield finding._replace(rewrite=rewrite)


def moves(rules: dict[WrittenRule, Project]) -> Iterator[Issue]:
    """Offers to move a read that the local settings of several projects allow to user settings."""
    copies: dict[object, list[WrittenRule]] = defaultdict(list)
    for written in rules:
        if written.scope is Scope.LOCAL and (rule := parse_rule(written.text)):
            copies[rule.tool, rule.segments].append(written)
    for old in copies.values():
        projects = [rules[written] for written in old]
        count = len({project.workspace.root for project in projects})
        if count < 2 or not all(_reads_anywhere(old[0].text, project) for project in projects):
            continue
        user_file = settings_path(Scope.USER, projects[0].workspace)
        new = WrittenRule(old[0].text, Decision.ALLOW, user_file, Scope.USER)
        if rewrite := _safe_rewrite(old, new, Grade.READ, list(dict.fromkeys(rules.values()))):
            reason = f"It only reads, and {count} projects repeat it."
            fix = f"Move it to user settings{_with_fences(rewrite)}, for all projects."
            finding = Issue(old[0], IssueKind.MOVABLE, Severity.NOTE, reason, fix, Remedy.MOVE)
            yield finding._replace(rewrite=rewrite)


def _only_part(command: str, project: Project) -> UncoveredPart | None:
    """`command`, if it is one simple command that any matching rule would let run."""
    workspace = project.workspace
    bare = Project(workspace, ())
    bare.classifier = project.classifier
    analysis = Analysis(bare, command, workspace.cwd)
    ruling = analysis.ruling
    is_plain = len(ruling.parts) == 1 and ruling.clearable and not ruling.outside_paths
    return uncovered_part(analysis.parts[0]) if is_plain and ruling.parts[0].needs_rule else None


def _reads_anywhere(text: str, project: Project) -> bool:
    """Whether the rule is for a read that means the same in every project."""
    rule = parse_rule(text)
    if rule is None or rule.tool != "Bash":
        return text.startswith(("Read(//", "Read(~/"))
    part = _only_part(rule.prefix.strip(), project) if rule.is_exact or rule.is_prefix else None
    outline = part.outline if part and part.grade is Grade.READ else None
    return outline is not None and not outline.reads_manifest and "/" not in outline.words[0]


def _safe_rewrite(
    old: Sequence[WrittenRule], new: WrittenRule, trust: Grade, projects: Sequence[Project]
) -> Rewrite | None:
    """`new` and its fences in place of `old`, unless it is unsafe or would stop what runs today."""
    rule, first = parse_rule(new.text), projects[0]
    if rule is None or rule.tool != "Bash":
        return Rewrite(tuple(old), (new,))
    fenced = fence(rule, trust, first.classifier)
    if fenced is None or first.restriction_on_plain_form(first.classifier.classify(rule.prefix)):
        return None
    for project in projects:
        # A wildcard that moves is meant to get fences. Every other rule has to stay whole.
        kept = Permissions(
            w for w in project.permissions.rules if w not in old or "*" not in w.text
        )
        if any(kept.would_be_cut_by(each.rule) for each in fenced.fences):
            return None
    return Rewrite(tuple(old), (new,)).with_fences(fenced.fences, new)


def _with_fences(rewrite: Rewrite) -> str:
    count = len(rewrite.fences)
    return f" with {count} ask rule{'s' * (count > 1)}" if count else ""


_EXPOSURE = {
    True: "git tracks this file, so it may be in the repository's history",
    False: "git does not track this file",
    None: "git could not say whether it tracks this file",
}


def secret_findings(file: SettingsFile) -> Iterator[Issue]:
    """A finding for each of the file's rules and variables that holds a secret."""
    rules = [rule for rule in file.rules if has_secret(rule.text)]
    variables = file.data.get("env")
    pairs = variables.items() if isinstance(variables, dict) else ()
    names = [name for name, value in pairs if _is_secret_variable(name, value)]
    if not (rules or names):
        return
    is_tracked = _is_tracked(file.path)
    reason = f"It holds a secret; {_EXPOSURE[is_tracked]}."
    fix = "Take it out of the file, and revoke the secret."
    for rule in rules:
        yield Issue(rule, IssueKind.SECRET, Severity.HIGH, reason, fix, Remedy.REMOVE)
    is_private = file.scope is Scope.USER and is_tracked is False
    severity = Severity.MEDIUM if is_private else Severity.HIGH
    fix = "Set it outside the settings, and revoke it if others have seen the file."
    for name in names:
        place = setting_at(file, ("env", name))
        yield Issue(place, IssueKind.SECRET, severity, reason, fix, is_setting=True)


def _is_secret_variable(name: str, value: object) -> bool:
    """A number, a switch or a reference to another variable is none, whatever its name."""
    if not isinstance(value, str) or re.fullmatch(r"\d{0,9}|true|false|\$\{?\w+\}?", value):
        return False
    return has_secret(f"{name}={shlex.quote(value)}") or has_secret(value)


def _is_tracked(path: str) -> bool | None:
    from subprocess import TimeoutExpired

    folder, name = os.path.split(os.path.realpath(path))
    try:
        done = run_git(folder, "--literal-pathspecs", "ls-files", "--", name)
    except (OSError, TimeoutExpired):
        return None
    is_answer = done.returncode == 0 or b"not a git repository" in done.stderr
    return bool(done.stdout) if is_answer else None
