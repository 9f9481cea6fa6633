"""Would this call of another tool than Bash prompt, and why?"""

import glob
import os
import re
from urllib.parse import urlsplit

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.known import APPROVED_SITES
from optimizer.agents.claude.path_checks import is_clients_own
from optimizer.agents.claude.permissions import RESTRICTIONS, Permissions
from optimizer.agents.claude.ruling import Cause, Ruling, what_rule_does
from optimizer.agents.claude.settings import WrittenRule
from optimizer.rules import READING_TOOLS, Decision, Mode
from optimizer.workspace import Workspace
from optimizer.workspace.paths import claude_folder, is_within_any, native, resolve

_SKILL_NAME = re.compile(r"\w[\w.-]*(?::\w[\w.-]*)*")
_SKILL_HEADER = re.compile(r"---\s*\n(.*?\n)?---", re.DOTALL)
_LONGEST_HEADER = 2**16


def judge_tool(
    tool: str,
    target: str,
    permissions: Permissions,
    workspace: Workspace,
    mode: Mode = Mode.DEFAULT,
) -> Ruling:
    """The client's ruling on a call. `workspace.root` is the client's working directory.

    `target` is WebFetch's URL, Skill's name, Monitor's command, or the path that Read, Grep or
    Glob looks at. Only a ruling on Monitor has parts. In auto mode, ask means that the client's
    classifier decides.
    """
    if tool in READING_TOOLS:
        target = resolve(target, workspace.cwd, workspace.home)
    elif tool == "Skill":
        target = target.removeprefix("/")
    ruling = _ruling(tool, target, permissions, workspace, mode)
    if ruling.decision is not Decision.ASK:
        return ruling
    if mode is Mode.BYPASS and ruling.cause is not Cause.RULE and not ruling.parts:
        return Ruling(Decision.ALLOW, (), Cause.MODE, "This mode asks about almost nothing.")
    return ruling._replace(decision=Decision.DENY) if mode is Mode.DONT_ASK else ruling


def _ruling(
    tool: str, target: str, permissions: Permissions, workspace: Workspace, mode: Mode
) -> Ruling:
    reason = _why_built_in(tool, target, permissions, workspace)
    # The client runs a plain skill before it looks at the ask rules.
    for decision in (Decision.DENY,) if reason and tool == "Skill" else RESTRICTIONS:
        if rule := permissions.rule_on(decision, tool, target, workspace):
            return _by_rule(rule)
    if reason:
        return Ruling(Decision.ALLOW, (), Cause.BUILT_IN, reason)
    rule = permissions.rule_on(Decision.ALLOW, tool, target, workspace)
    if tool == "Monitor":
        as_command = judge(target, permissions, workspace, mode)
        return _by_rule(rule) if rule and as_command.cause is Cause.NO_RULE else as_command
    if rule:
        return _by_rule(rule)
    if tool not in READING_TOOLS:
        return Ruling(Decision.ASK, (), Cause.NO_RULE, "No rule allows it.")
    if mode.has_classifier:
        return Ruling(Decision.ALLOW, (), Cause.MODE, "This mode reads files anywhere.")
    reason = f"{target} is outside the working directories."
    return Ruling(Decision.ASK, (), Cause.OUTSIDE_PATH, reason)


def _by_rule(rule: WrittenRule) -> Ruling:
    return Ruling(rule.decision, (), Cause.RULE, what_rule_does(rule), rule, False)


def _why_built_in(tool: str, target: str, permissions: Permissions, workspace: Workspace) -> str:
    """Why the call needs no rule; empty if it needs one."""
    if tool in READING_TOOLS and permissions.is_working_path(target, workspace):
        return "It is inside the working directories."
    if tool in READING_TOOLS and is_clients_own(target, workspace):
        return "The client keeps its own files there."
    if tool == "WebFetch" and _is_approved(target):
        return "The client approves that site by itself."
    if tool == "Skill" and _is_plain_skill(target, workspace):
        return "The skill brings no tool permissions or hooks of its own."
    return ""


def _is_approved(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return is_within_any(f"{parts.hostname}{parts.path}", APPROVED_SITES) and ".." not in parts.path


def _is_plain_skill(name: str, workspace: Workspace) -> bool:
    """A skill that cannot be found may be of either kind, so it counts as one that prompts."""
    if not _SKILL_NAME.fullmatch(name):
        return False
    user, project = glob.escape(claude_folder()), glob.escape(native(workspace.root))
    plugin, _, own_name = name.partition(":")
    places = [(user, name), (f"{project}/.claude", name)]
    places += [(f"{user}/plugins/cache/*/{plugin}/*", own_name)] if own_name else []
    files = [
        file
        for folder, each in places
        for pattern in (f"skills/{each}/SKILL.md", f"commands/{each.replace(':', '/')}.md")
        for file in glob.glob(f"{folder}/{pattern}")
    ]
    return bool(files) and all(os.path.isfile(file) and _grants_nothing(file) for file in files)


def _grants_nothing(skill_file: str) -> bool:
    try:
        with open(skill_file, encoding="utf-8-sig", errors="replace") as file:
            header = _SKILL_HEADER.match(file.read(_LONGEST_HEADER))
    except OSError:
        return False
    return not (header and re.search(r"""(?m)^["']?(?:allowed-tools|hooks)\b""", header[0]))
