"""Normalize: from what a call lacks a rule for, to the rules that would match it."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from optimizer.agents.claude.known import store_name
from optimizer.agents.claude.rules import bash_rule, parse_rule, prefix_rule, read_rule
from optimizer.calls import Call
from optimizer.catalog.options import Invocation
from optimizer.engine.analysis import AnalyzedCall, Outline, UncoveredPart
from optimizer.risk import Layer, Segment
from optimizer.rules import Rule, single_spaced
from optimizer.shell import Command
from optimizer.workspace import Workspace
from optimizer.workspace.paths import (
    claude_folder,
    has_glob,
    home_folder,
    is_within,
    native,
    portable,
    resolve,
)
from optimizer.workspace.places import DEPENDENCY_CACHES, TEMPORARY_FOLDERS, Place, places_of
from optimizer.workspace.project import checkout_of, home_around, is_home_or_above, is_present

_LONGEST_EXACT = 1000
_DEEPEST_FOLDER = 5
_DEEPEST_IN_HOME = 2
_NEVER_OPENED = (Place.SECRET, Place.ROOT, Place.PROTECTED, Place.DEVICE, Place.NULL)
_CLIENTS_OWN = (
    "skills", "plans", "agents", "commands", "rules", "plugins/cache", "plugins/marketplaces",
)  # fmt: skip
_SYSTEM_SOURCES = ("/usr/include", "/usr/share/doc", "/usr/local/go", "/opt/homebrew/Cellar")
# Newer clients put a session's id between the project and `tasks`.
_TASK_OUTPUT = re.compile(
    r"((?:/private)?/tmp/claude(?:-\d+)?/[\w-]+)(/[0-9a-f-]{36})?/tasks(?:/|$)"
)
_LONGEST_START = 1000
_FILE = re.compile(r"""["']?(?![^/]*://)[^\s*]*[\w\]]\.[A-Za-z]\w{0,5}(?:::.*|:\d+)?["']?""")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")
_FOLDER_WORD = re.compile(r"""(?<![^\s="'])(?:~|\.\.|)/[^\s"':*]+""")


class Normalized(NamedTuple):
    """The rules for one uncovered part."""

    rules: tuple[Rule, ...] = ()
    """Those that may be recommended, widest first."""
    obvious: Rule | None = None
    """The one that a person would write, which keeps the options that change what it does."""


class Use(NamedTuple):
    """One uncovered part of one call."""

    analyzed: AnalyzedCall
    part: UncoveredPart
    normalized: Normalized


def normalize(calls: Iterable[AnalyzedCall]) -> list[Use]:
    """Each uncovered part, with its rules. A call that was refused or bypassed earns none."""
    known: dict[tuple[str, tuple[str, ...], UncoveredPart], Normalized] = {}
    uses = []
    for each in calls:
        is_evidence = each.costs_attention and not each.call.outcome.refused
        for part in each.summary.uncovered if is_evidence else ():
            key = (each.call.project, each.call.gone, part)
            if key not in known:
                known[key] = lasting_rules(part, each.call)
            uses.append(Use(each, part, known[key]))
    return uses


def lasting_rules(part: UncoveredPart, call: Call) -> Normalized:
    """The rules that match a part of `call`, but for those that name a folder that is gone."""
    rules, obvious = rules_matching(part, call.project)
    stale = {rule for rule in (*rules, obvious) if rule and _names_gone_folder(rule, call)}
    return Normalized(
        tuple(rule for rule in rules if rule not in stale), None if obvious in stale else obvious
    )


def _names_gone_folder(rule: Rule, call: Call) -> bool:
    if "/" not in rule.text:
        return False
    # The client names a checkout's temporary folder after its path.
    names = (name for folder in call.gone for name in (folder, store_name(folder)))
    if any(re.search(rf"{re.escape(name)}(?![\w.-])", rule.text) for name in names):
        return True
    if rule.tool != "Bash" or not _FOLDER_WORD.search(rule.content or ""):
        return False
    root, home = call.project, home_around(call.project)
    words = {resolve(word, call.cwd, home) for word in _FOLDER_WORD.findall(rule.content or "")}
    # Away from the homes and the project, a word such as `/repos/acme/shop` may be no path at all.
    beside = posixpath.dirname(root).rstrip("/") or root
    near = (path for path in words if is_within(path, beside) or is_within(path, home_around(path)))
    return any(
        _is_gone(path, root) for path in near if not is_within(path, root) or "worktrees/" in path
    )


def _is_gone(path: str, project: str) -> bool:
    """Of a project that is not on this machine, nothing can be told."""
    return is_present(project) and not os.path.exists(native(path))


def rules_matching(part: UncoveredPart, project: str) -> Normalized:
    """`go test ./a` gives `Bash(go test *)` and `Bash(go test ./a)`.

    An option that changes what a program does earns a narrower rule too: `prettier --check a.js`
    gives `Bash(prettier *)`, `Bash(prettier --check *)` and its exact rule.
    """
    if part.tool != "Bash":
        rule = _folder_rule(part.text, project) if part.tool == "Read" else _tool_rule(part)
        return Normalized((rule,)) if rule else Normalized()
    exact = bash_rule(part.text) if len(part.text) <= _LONGEST_EXACT else None
    outline = part.outline
    if outline is None or outline.is_exact_only:
        return Normalized((exact,) if exact else (), exact)
    ends = dict.fromkeys((outline.head, max(outline.modes, default=outline.head - 1) + 1))
    wildcards = (prefix_rule(" ".join(outline.words[:end])) for end in ends)
    return Normalized(tuple(filter(None, (*wildcards, exact))), _obvious_rule(outline))


def outline_of(text: str, command: Command, segment: Segment) -> Outline | None:
    """The outline of `text`, which is `command` as the client compares it with rules.

    A layer counts its words from the end, as the client drops some from the front: in
    `timeout 5 git log -3`, git's layer has 3 words, 1 of them after its head `git log`.
    """
    words, layer = _words_of(text, command), _working_layer(segment)
    if layer is None or not words or segment.layers[0].length != len(command.words):
        return None
    program = max(len(words) - layer.length + 1, 1)
    head = max(len(words) - layer.after_head, 1)
    invocation = layer.invocation
    if invocation is None or segment.is_unknown:
        # Of an unknown program, a plain word that comes next is taken for a subcommand.
        if head < len(words) and _SUBCOMMAND.fullmatch(words[head]):
            head += 1
    elif invocation.entry.runs_tasks:
        return _script_outline(words, program, head, invocation)
    modes = tuple(len(words) - after - 1 for after in layer.modes if after < layer.after_head)
    reads_manifest = any(each.invocation.entry.tasks for each in segment.layers if each.invocation)
    operands = words[head:] if invocation is None else _data_operands(invocation)
    return Outline(
        words,
        program,
        head,
        modes,
        has_operands=invocation is None or bool(invocation.operands),
        reads_manifest=reads_manifest,
        names_file=any(map(_FILE.fullmatch, operands)),
    )


def _script_outline(
    words: tuple[str, ...], program: int, head: int, invocation: Invocation
) -> Outline:
    """The head takes in the script's name, and the `--` that npm needs: `npm run lint --`."""
    entry = invocation.entry
    if invocation.operands and not entry.task:
        head = len(words) - len(invocation.arguments) + invocation.first_operand + 1
    has_dashes = words[head : head + 1] == ("--",)
    hands_on = entry.tasks == "package.json" and (has_dashes or entry.passes_arguments)
    passed = words[head + has_dashes :]
    head += has_dashes and not entry.passes_arguments
    return Outline(
        words,
        program,
        head,
        has_operands=any(word[0] != "-" for word in passed),
        is_exact_only=not hands_on,
        reads_manifest=True,
        names_file=any(map(_FILE.fullmatch, passed)),
    )


def _data_operands(invocation: Invocation) -> list[str]:
    """Its operands but for patterns and scripts, and what it hands to a program file."""
    roles = [*invocation.operand_roles, *["text"] * len(invocation.operands)]
    pairs = zip(roles, invocation.operands, strict=False)
    return [word for role, word in pairs if role not in ("pattern", "script")] + [
        *invocation.rest[1:]
    ]


def _words_of(text: str, command: Command) -> tuple[str, ...]:
    """The words of `command` that are left in `text`: `CI=1 go test` leaves `go test`."""
    words = (*(each.raw for each in command.assignments), *(word.raw for word in command.words))
    spaced = single_spaced(text[:_LONGEST_START])
    starts = range(min(len(words), 12))
    return next((words[i:] for i in starts if spaced.startswith(" ".join(words[i : i + 2]))), ())


def _working_layer(segment: Segment) -> Layer | None:
    """The program that does the work: pytest in `uv run pytest`, but xargs in `xargs rm`."""
    for layer in segment.layers:
        invocation = layer.invocation
        if not (invocation and invocation.rest) or invocation.entry.feeds:
            return layer
        if invocation.entry.roles[-1] not in ("command", "task"):
            return layer
    return None


def _obvious_rule(outline: Outline) -> Rule | None:
    """`git push -f origin` gives `git push -f *`, and `find . -delete` gives `find * -delete`."""
    segments = [" ".join(outline.words[: outline.head])]
    for position, word in enumerate(outline.words[outline.head :], outline.head):
        if position not in outline.modes:
            if segments[-1]:
                segments[-1:] = [f"{segments[-1]} ", ""]
        elif word.startswith("--") and "=" in word:
            segments[-1:] = [f"{segments[-1]} {word.partition('=')[0]}=", ""]
        else:
            segments[-1] += f" {word}"
    return bash_rule(*segments) if len(segments) > 1 else prefix_rule(segments[0])


def harmless_folder_rule(path: str, project: str) -> Rule | None:
    """The Read rule for `path`, if it is in a folder that holds nothing private."""
    if match := _TASK_OUTPUT.match(path):
        return read_rule(match[1], "*/tasks/**" if match[2] else "tasks/**")
    home = home_around(project)
    clients = portable(claude_folder()) if home == home_folder() else f"{home}/.claude"
    folders = [f"{home}/{name}" for name in DEPENDENCY_CACHES]
    folders += [f"{each}/{name}" for each in (clients, f"{home}/.claude") for name in _CLIENTS_OWN]
    found = next((each for each in (*folders, *_SYSTEM_SOURCES) if is_within(path, each)), None)
    return _read_rule(found, home) if found else None


def folder_to_open(path: str, project: str) -> str:
    """A folder around `path` that a person might open: never a home, or one with secrets."""
    home, names = home_around(project), path.split("/")
    folder = posixpath.dirname(path) if "." in names[-1][1:] or "*" in names[-1] else path
    depth = len(home.split("/")) + _DEEPEST_IN_HOME if is_within(path, home) else _DEEPEST_FOLDER
    folder = checkout_of(folder, home) or "/".join(folder.split("/")[:depth])
    places = places_of(folder, Workspace(project, project, home))
    is_private = (
        not places.isdisjoint(_NEVER_OPENED) or "/." in folder or "/Library/" in f"{folder}/"
    )
    is_wide = is_home_or_above(folder) or folder in TEMPORARY_FOLDERS or folder.count("/") < 2
    return "" if is_private or is_wide or has_glob(folder) or _is_gone(folder, project) else folder


def _folder_rule(path: str, project: str) -> Rule | None:
    harmless = harmless_folder_rule(path, project)
    return harmless or _read_rule(folder_to_open(path, project), home_around(project))


def _read_rule(folder: str, home: str) -> Rule | None:
    return read_rule(f"~{folder[len(home) :]}" if is_within(folder, home) else folder)


def _tool_rule(part: UncoveredPart) -> Rule | None:
    """The rule for one tool, skill or domain, with nothing in it that acts as a wildcard."""
    if part.tool == "WebSearch":
        return parse_rule(part.tool)
    if part.tool == "Skill":
        return parse_rule(f"Skill({part.text})") if re.fullmatch(r"[\w.:-]+", part.text) else None
    try:
        name = urlsplit(part.text).hostname if part.tool == "WebFetch" else part.tool
    except ValueError:
        return None
    if not name or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return None
    if part.tool == "WebFetch":
        return parse_rule(f"WebFetch(domain:{name})")
    return parse_rule(name) if name.count("__") >= 2 and not name.endswith("__") else None
