"""The rules in force, merged across files and indexed for quick answers."""

from __future__ import annotations

import posixpath
import re
from collections import ChainMap
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from optimizer.agents.claude.rules import allows_nothing, ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import Scope, SettingsFile, WrittenRule
from optimizer.light_typing import NamedTuple
from optimizer.rules import READING_TOOLS, Decision, Mode, Rule, RuleIndex
from optimizer.wildcards import matches
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within, portable, resolve

RESTRICTIONS = (Decision.DENY, Decision.ASK)

_Listed = tuple[Rule, WrittenRule]
_UNSTEERED: tuple[object, ...] = (None, False, [], ["$defaults"])


class BashRules:
    """The Bash rules of one decision, searched as the client searches them."""

    def __init__(self, listed: Sequence[_Listed]) -> None:
        self.whole_tool = next((written for rule, written in listed if rule.content is None), None)
        live = [
            (rule, written)
            for rule, written in listed
            if rule.content is not None
            and not (allows_nothing(rule) and written.decision is Decision.ALLOW)
        ]
        self.exact = {rule.prefix: written for rule, written in reversed(live) if rule.is_exact}
        self._written = [written for _, written in live]
        self._index = RuleIndex(rule for rule, _ in live)

    def __bool__(self) -> bool:
        return bool(self.whole_tool or self._written)

    def find(self, texts: Iterable[str], wildcards_only: bool = False) -> WrittenRule | None:
        """A rule that matches one of the spellings of a simple command."""
        for text in texts if self._written else ():
            if not wildcards_only and text in self.exact:
                return self.exact[text]
            for position in self._index.by_wildcard(text):
                return self._written[position]
        return self.whole_tool


class Permissions:
    """What the client is told to allow, ask about and deny. Malformed rules are left out."""

    def __init__(
        self, rules: Iterable[WrittenRule] = (), additional_directories: Iterable[str] = ()
    ) -> None:
        self.rules = tuple(rules)
        self.additional_directories = tuple(additional_directories)
        self._parsed = [(rule, each) for each in self.rules if (rule := parse_rule(each.text))]
        self._by_tool: dict[tuple[str, Decision], list[_Listed]] = {}
        self.bash = {each: BashRules(self._entries("Bash", each)) for each in Decision}
        self.restricts_commands = any(self.bash[each] for each in RESTRICTIONS)
        self.denies_some_read = bool(self._entries("Read", Decision.DENY))

    @classmethod
    def of(cls, files: Iterable[SettingsFile]) -> Permissions:
        """The permissions of settings files, merged."""
        files = tuple(files)
        return cls(
            (rule for file in files for rule in file.rules),
            (folder for file in files for folder in file.additional_directories),
        )

    @cached_property
    def in_auto_mode(self) -> Permissions:
        """These permissions less the allow rules that auto mode ignores."""
        allowed = self._entries("Bash", Decision.ALLOW)
        ignored = {written for rule, written in allowed if ignored_in_auto_mode(rule)}
        kept = (written for written in self.rules if written not in ignored)
        return Permissions(kept, self.additional_directories)

    def restricts(self, tool: str) -> bool:
        """Whether any deny or ask rule is about `tool`."""
        return any(self._entries(tool, each) for each in RESTRICTIONS)

    def would_be_cut_by(self, ask_rule: Rule) -> bool:
        """Whether a new ask rule would catch a command that one of the allow rules matches."""
        if any(
            rule.segments == ask_rule.segments for rule, _ in self._entries("Bash", Decision.ASK)
        ):
            return False
        allowed = (rule for rule, _ in self._entries("Bash", Decision.ALLOW) if rule.content)
        return any(map(ask_rule.overlaps, allowed))

    def restriction_on_command(self, command_text: str) -> WrittenRule | None:
        """The deny rule, or else the ask rule, that catches a command or any part of it."""
        from optimizer.agents.claude.reading.spellings import (
            spellings_in,  # Few hook calls get this far.
        )

        exact = self.bash[Decision.DENY].exact.get(command_text.strip())
        return exact or self.restriction_on_spellings(spellings_in(command_text))

    def restriction_on_spellings(self, texts: list[str]) -> WrittenRule | None:
        """The deny rule, or else the ask rule, that matches one of `texts` as it stands."""
        return self.bash[Decision.DENY].find(texts) or self.bash[Decision.ASK].find(texts)

    def path_rule(
        self, tool: str, decision: Decision, path: str, workspace: Workspace
    ) -> WrittenRule | None:
        """The first Read or Edit rule with that decision that covers a resolved path."""
        for rule, written in self._entries(tool, decision):
            if rule.content is None:
                # Allowing the whole tool does not open any path to Bash.
                if decision is not Decision.ALLOW:
                    return written
            elif covers(rule.content, written, path, workspace):
                return written
        return None

    def is_working_path(self, path: str, workspace: Workspace) -> bool:
        """Whether a resolved path lies in the working directory or an additional one."""
        return is_within(path, workspace.root) or any(
            is_within(path, resolve(folder, workspace.root, workspace.home))
            for folder in self.additional_directories
        )

    def rule_on(
        self, decision: Decision, tool: str, target: str, workspace: Workspace
    ) -> WrittenRule | None:
        """The rule that covers a call of another tool than Bash: on a path, a URL or a name."""
        for rule, written in self._entries(tool, decision):
            if rule.content is None or _covers_target(rule, rule.content, target):
                return written
        if tool not in READING_TOOLS:
            return None
        # Whatever may be edited may also be read.
        tools = ("Read", "Edit") if decision is Decision.ALLOW else ("Read",)
        rules = (self.path_rule(each, decision, target, workspace) for each in tools)
        return next(filter(None, rules), None)

    def _entries(self, tool: str, decision: Decision) -> list[_Listed]:
        if (tool, decision) not in self._by_tool:
            self._by_tool[tool, decision] = [
                (rule, written)
                for rule, written in self._parsed
                if written.decision == decision and _names_tool(rule.tool, tool, decision)
            ]
        return self._by_tool[tool, decision]


class Sandbox(NamedTuple):
    """The client's sandbox, where it is set to run commands with no prompt."""

    excluded: list[Rule]

    @staticmethod
    def of(files: Sequence[SettingsFile]) -> Sandbox | None:
        """The sandbox of settings `files`, strongest first; None where commands still prompt."""
        tables = [t for file in files if isinstance(t := file.data.get("sandbox"), dict)]
        merged = ChainMap(*tables)
        if not (merged.get("enabled") and merged.get("autoAllowBashIfSandboxed")):
            return None
        lists = (each for t in tables if isinstance(each := t.get("excludedCommands"), list))
        return Sandbox([rule for each in lists for x in each if (rule := parse_rule(f"Bash({x})"))])


class PossibleRestrictions:
    """What the hook honours of settings files that may or may not be in force.

    The client ignores what a project allows until its folder is trusted, or if it was told to,
    and a hook cannot tell. So allow rules count for nothing, and neither do a project's folders.
    """

    def __init__(self, files: Sequence[SettingsFile]) -> None:
        self._files = files
        rules = (rule for file in files for rule in file.rules if rule.decision in RESTRICTIONS)
        self._permissions = Permissions(rules)
        personal = (file for file in files if file.scope in (Scope.USER, Scope.MANAGED))
        self.added_folders = [each for file in personal for each in file.additional_directories]

    def forbids_approval(self, mode: Mode) -> bool:
        """Whether a file is broken, or an approval would skip a classifier that the user steers."""
        if any(file.is_dropped for file in self._files):
            return True
        told = [file.data.get("autoMode") for file in self._files] if mode is Mode.AUTO else []
        keys = ("classifyAllShell", "soft_deny", "hard_deny")
        return any(
            t.get(key) not in _UNSTEERED for t in told if isinstance(t, dict) for key in keys
        )

    def restricts(self, tool: str) -> bool:
        """Whether any deny or ask rule is about `tool`."""
        return self._permissions.restricts(tool)

    def covers_path(self, tool: str, path: str, workspace: Workspace) -> bool:
        """`Read(./x)` starts from the client's folder, which may be any in the project."""
        return any(
            self._permissions.path_rule(tool, decision, path, workspace._replace(root=anchor))
            for decision in RESTRICTIONS
            for anchor in workspace.folders_down_to(path)
        )

    def catches(self, commands: list[str], plain_forms: list[str]) -> bool:
        """Whether a rule catches a part of one of `commands`, or one of their plain forms."""
        permissions = self._permissions
        return bool(permissions.restriction_on_spellings([*plain_forms, *commands])) or any(
            map(permissions.restriction_on_command, commands)
        )


def _names_tool(name: str, tool: str, decision: Decision) -> bool:
    if "*" not in name:
        return name == tool or (name.count("__") == 1 and tool.startswith(f"{name}__"))
    # An allow rule may only leave open the tools of one named MCP server.
    is_anchored = name.partition("*")[0].count("__") > 1
    return (is_anchored or decision is not Decision.ALLOW) and matches(name, tool)


def _covers_target(rule: Rule, content: str, target: str) -> bool:
    if rule.tool == "Skill":
        name = content.removeprefix("/")
        is_prefix = name.endswith((":*", " *"))
        return target.startswith(name[:-2]) if is_prefix else target == name
    return rule.tool == "WebFetch" and content.startswith("domain:") and _has_host(content, target)


def _has_host(content: str, url: str) -> bool:
    from urllib.parse import urlsplit

    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return False
    domain = content.removeprefix("domain:").lower().rstrip(".")
    # Only a leading wildcard spans dots.
    same_depth = domain.count(".") == host.count(".")
    return matches(domain, host) and (same_depth or domain == "*" or domain.startswith("*."))


def covers(pattern: str, written: WrittenRule, path: str, workspace: Workspace) -> bool:
    """Whether `pattern`, the content of the rule `written`, covers a resolved path."""
    base, below = _anchored(pattern, written, workspace)
    if not is_within(path, base):
        return False
    names = _patterns(below, floats=written.decision is not Decision.ALLOW)
    return _leads_to(names, path[len(base) :].lower().strip("/").split("/"))


def _anchored(pattern: str, written: WrittenRule, workspace: Workspace) -> tuple[str, str]:
    if pattern.startswith("//"):
        return "/", pattern[1:]
    if pattern.startswith("~/"):
        return workspace.home, pattern[1:]
    if pattern.startswith("/") and written.file and written.scope in (Scope.USER, Scope.GIVEN):
        return posixpath.dirname(portable(written.file)), pattern
    return workspace.root, pattern.removeprefix("./")


@lru_cache(maxsize=4096)
def _patterns(below: str, floats: bool) -> tuple[str, ...]:
    """One pattern for each folder on the way. A lone name is found at any depth."""
    stem = below.removesuffix("/**") if floats else below
    names = [name for name in below.lower().removesuffix("/**").split("/") if name]
    return tuple(names if "/" in stem.rstrip("/") else ["**", *names])


def _leads_to(patterns: tuple[str, ...], names: list[str]) -> bool:
    """Whether the patterns match the path or a folder above it."""
    reached = {0}
    for pattern in patterns:
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and _fits(pattern, names[i])}
        if not reached:
            return False
    return True


def _fits(pattern: str, name: str) -> bool:
    if set(pattern).isdisjoint("*?[\\"):
        return pattern == name
    from fnmatch import fnmatchcase

    literal = re.sub(r"\\(.)", lambda m: f"[{m[1]}]" if m[1] in "*?[" else m[1], pattern)
    return fnmatchcase(name, literal)
