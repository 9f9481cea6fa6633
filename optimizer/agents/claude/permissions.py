"""The rules in force, merged across files and indexed for quick answers."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from optimizer.agents.claude.bash_rules import BashRules, Entry
from optimizer.agents.claude.rules import Rule, ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import Decision, Scope, SettingsFile, WrittenRule
from optimizer.wildcards import fits
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within, portable, resolve

RESTRICTIONS = (Decision.DENY, Decision.ASK)


class Permissions:
    """What the client is told to allow, ask about and deny. Malformed rules are left out."""

    def __init__(
        self, rules: Iterable[WrittenRule] = (), additional_directories: Iterable[str] = ()
    ) -> None:
        self.rules = tuple(rules)
        self.additional_directories = tuple(additional_directories)
        self._parsed = [(rule, each) for each in self.rules if (rule := parse_rule(each.text))]
        self._by_tool: dict[tuple[str, Decision], list[Entry]] = {}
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

    def with_rules(self, more: Iterable[WrittenRule]) -> Permissions:
        """These permissions and some more rules."""
        return Permissions((*self.rules, *more), self.additional_directories)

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

    def decide_tool(self, tool: str, url: str = "") -> Decision:
        """The decision on a call of an MCP tool, of WebFetch on `url`, or of another tool."""
        for decision in (*RESTRICTIONS, Decision.ALLOW):
            if any(_covers_url(rule, url) for rule, _ in self._entries(tool, decision)):
                return decision
        return Decision.ASK

    def _entries(self, tool: str, decision: Decision) -> list[Entry]:
        if (tool, decision) not in self._by_tool:
            self._by_tool[tool, decision] = [
                (rule, written)
                for rule, written in self._parsed
                if written.decision == decision and _names_tool(rule.tool, tool, decision)
            ]
        return self._by_tool[tool, decision]


def _names_tool(name: str, tool: str, decision: Decision) -> bool:
    if "*" not in name:
        return name == tool or (name.count("__") == 1 and tool.startswith(f"{name}__"))
    # An allow rule may only leave open the tools of one named MCP server.
    is_anchored = name.partition("*")[0].count("__") > 1
    return (is_anchored or decision is not Decision.ALLOW) and _globs(name, tool)


def _covers_url(rule: Rule, url: str) -> bool:
    if rule.content is None:
        return True
    if not rule.content.startswith("domain:"):
        return False
    from urllib.parse import urlsplit

    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return False
    domain = rule.content.removeprefix("domain:").lower().rstrip(".")
    # Only a leading wildcard spans dots.
    same_depth = domain.count(".") == host.count(".")
    return _globs(domain, host) and (same_depth or domain == "*" or domain.startswith("*."))


def _globs(pattern: str, text: str) -> bool:
    return fits(tuple(pattern.split("*")), text) if "*" in pattern else pattern == text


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
