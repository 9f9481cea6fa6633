"""Allow rules that give less than they seem to, and rules that were saved with a secret in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode
from optimizer.agents.claude.settings import SettingsFile, WrittenRule
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity
from optimizer.recommend.threshold import is_reusable
from optimizer.redact import has_secret
from optimizer.rules import Decision, Rule
from optimizer.workspace import Workspace

_NO_RULES = Permissions()
_DRIVE_PATH = re.compile(r"""["']?[A-Za-z]:[\\/]""")


def is_built_in(rule: Rule, workspace: Workspace) -> bool:
    """Whether the client runs the rule's own words with no rule at all."""
    is_whole = rule.is_exact or rule.is_prefix
    if not is_whole:
        return False
    ruling = judge(rule.prefix, _NO_RULES, workspace)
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


_EXPOSURE = {
    True: "git tracks this file, so it may be in the repository's history",
    False: "git does not track this file",
    None: "git could not say whether it tracks this file",
}


def secret_findings(file: SettingsFile) -> Iterator[Issue]:
    """A finding for each of the file's rules that holds a secret."""
    rules = [rule for rule in file.rules if has_secret(rule.text)]
    if rules:
        reason = f"It holds a secret; {_EXPOSURE[_is_tracked(file.path)]}."
        fix = "Take it out of the file, and revoke the secret."
        yield from (
            Issue(r, IssueKind.SECRET, Severity.HIGH, reason, fix, Remedy.REMOVE) for r in rules
        )


def _is_tracked(path: str) -> bool | None:
    import subprocess

    folder, name = os.path.split(os.path.realpath(path))
    # A repository's own config could name any program as its file system monitor.
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--", name]
    try:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | {"LC_ALL": "C"}, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    is_answer = done.returncode == 0 or b"not a git repository" in done.stderr
    return bool(done.stdout) if is_answer else None
