"""Rules and lists that cannot do what they say, each with what its author must have meant."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.judge import Cause, Ruling, judge
from optimizer.agents.claude.known import EVALUATORS, LAUNCHERS
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Scope, SettingsFile, WrittenRule
from optimizer.agents.claude.settings_problems import ignored_lists
from optimizer.audit.access import located
from optimizer.audit.issues import Issue, IssueKind, Remedy, Rewrite, Severity, beside, setting_at
from optimizer.audit.overlap import sample_of
from optimizer.catalog import Effect
from optimizer.catalog.options import Invocation
from optimizer.changes import Edit
from optimizer.engine.project import Project
from optimizer.rules import Decision, Rule
from optimizer.workspace.paths import is_within, native


class _Fault(NamedTuple):
    reason: str
    meant: Sequence[str] = ()
    """The rules that would do the job, once their own faults are corrected."""
    advice: str = ""
    """What to do where no such rule can be told."""


_NO_PROTECTION = "Protects nothing"
_MALFORMED = _Fault("It is malformed, so the client skips it.", (), "Write it like Bash(rm *).")
_FRAGMENT = _Fault("It is a fragment of a shell script, not a command.", (), "Name the command.")
_SPLIT = _Fault(
    "The client splits this into its commands before it looks at the rule.",
    advice="Write a rule for one command of it, or use permopt hook.",
)
_REDIRECT = _Fault(
    "The client drops redirects before it looks at Bash rules.",
    advice="Use an Edit rule for the file.",
)
_NO_REGEX = "The client knows no regular expressions, only *."


def dead_rule(written: WrittenRule, project: Project) -> Issue | None:
    """The finding on a rule that matches nothing that it was meant to."""
    fault = _fault(written, project)
    if fault is None:
        return None
    meant = _corrected(fault.meant, written, project)
    either = " and ".join(each.text for each in meant)
    if written.decision is Decision.ALLOW:
        fix = f"Remove it, or write {either} if you want that." if meant else "Remove it."
        return Issue(written, IssueKind.DEAD, Severity.LOW, fault.reason, fix, Remedy.REMOVE)
    rule = parse_rule(written.text)
    missed = sample_of(rule) if rule and fault in (_SPLIT, _REDIRECT) else None
    if _is_backed_up(written.decision, meant, missed, project):
        fix = "Another rule does its job."
        return Issue(written, IssueKind.DEAD, Severity.NOTE, fault.reason, fix)
    fix = f"Write {either}." if meant else fault.advice or _MALFORMED.advice
    finding = Issue(written, IssueKind.DEAD, Severity.HIGH, fault.reason, fix, missed=missed)
    return _unprotected(finding, Rewrite((written,), meant))


def dead_settings(file: SettingsFile, project: Project) -> Iterator[Issue]:
    """The findings on lists of rules that the client never reads."""
    for keys, decision, texts in ignored_lists(file.data):
        name = setting_at(file, keys)
        reason = "The client reads no list of this name in this place."
        fix = f"Move its rules to permissions.{decision or 'allow, ask or deny'}."
        finding = Issue(name, IssueKind.DEAD, Severity.LOW, reason, fix, is_setting=True)
        if decision is None or decision is Decision.ALLOW:
            yield finding if decision else finding._replace(severity=Severity.MEDIUM)
            continue
        place = name._replace(decision=decision)
        meant = {text: _corrected([text], place, project) for text in texts}
        if all(_is_backed_up(decision, rules, None, project) for rules in meant.values()):
            yield finding._replace(severity=Severity.NOTE, fix="Other rules do its job.")
            continue
        added = tuple(rule for rules in meant.values() for rule in rules)
        edits = tuple(Edit(keys, text, adds=False) for text in texts if meant[text])
        yield _unprotected(finding, Rewrite((), added, edits=edits))
    told = file.data.get("autoMode")
    if told and isinstance(told, dict) and file.scope in (Scope.PROJECT, Scope.LOCAL):
        restricts = any(map(told.get, ("soft_deny", "hard_deny", "classifyAllShell")))
        yield Issue(
            setting_at(file, ("autoMode",)),
            IssueKind.DEAD,
            Severity.HIGH if restricts else Severity.LOW,
            "The client reads autoMode only from user and managed settings.",
            'Move it to your user settings, with "$defaults" in each list.',
            heading=_NO_PROTECTION if restricts else "",
            is_setting=True,
        )


def _unprotected(finding: Issue, repair: Rewrite) -> Issue:
    """A dead restriction is high. Its repair is offered if it has a rule to write."""
    finding = finding._replace(severity=Severity.HIGH, heading=_NO_PROTECTION)
    return finding._replace(offer=Remedy.REPAIR, rewrite=repair) if repair.added else finding


def _corrected(
    texts: Sequence[str], place: WrittenRule, project: Project, steps: int = 5
) -> tuple[WrittenRule, ...]:
    """`Write: $HOME/x` takes three steps to become `Edit(~/x)`. Empty if one of `texts` fails."""
    rules: list[WrittenRule] = []
    for text in texts if steps else ():
        written = beside(place, text)
        fault = _fault(written, project)
        found = _corrected(fault.meant, place, project, steps - 1) if fault else (written,)
        if not found:
            return ()
        rules += found
    return tuple(dict.fromkeys(rules))


def _is_backed_up(
    decision: Decision, meant: Sequence[WrittenRule], missed: str | None, project: Project
) -> bool:
    """Whether rules that are at least as strict as `decision` do what a dead one was meant to."""
    permissions = project.permissions
    strict_enough = (Decision.DENY, decision)
    if missed:
        other = permissions.restriction_on_command(missed)
        return other is not None and other.decision in strict_enough
    present = {each.text for each in permissions.rules if each.decision in strict_enough}
    return bool(meant) and present >= {each.text for each in meant}


def _fault(written: WrittenRule, project: Project) -> _Fault | None:
    rule = parse_rule(written.text)
    if fault := _in_spelling(written.text, rule):
        return fault
    if rule is None:
        return _MALFORMED
    if rule.content is None:
        alone, tool = Permissions([written]), rule.tool.replace("*", "x")
        if "*" in rule.tool and not alone.rule_on(written.decision, tool, "", project.workspace):
            return _Fault("An allow rule may only leave open the tools of one named MCP server.")
        return None
    if other := _UNCONSULTED.get(rule.tool):
        reason = f"The client checks paths against {other} rules, never {rule.tool} rules."
        return _Fault(reason, [f"{other}({rule.content})"])
    if rule.tool in ("Read", "Edit"):
        fault = _in_path(rule.content, written, project)
        return fault and fault._replace(meant=[f"{rule.tool}({path})" for path in fault.meant])
    if rule.tool == "WebFetch":
        return _in_address(rule.content)
    if rule.tool == "WebSearch":
        return _Fault("WebSearch rules take no pattern.", ["WebSearch"])
    return _in_command(rule, written, project) if rule.tool == "Bash" else None


_UNCONSULTED = {
    **dict.fromkeys(("Write", "NotebookEdit", "MultiEdit"), "Edit"),
    **dict.fromkeys(("Glob", "Grep"), "Read"),
}
_TOOLS = {
    **{name.lower(): name for name in ("Bash", "Read", "Edit", "WebFetch", "WebSearch")},
    **{name.lower(): name for name in _UNCONSULTED},
    "shell": "Bash",
}


def _in_spelling(text: str, rule: Rule | None) -> _Fault | None:
    """`Read: .env`, `read (.env)` and `.env` all mean `Read(.env)`."""
    if tool := re.match(r"(mcp__[\w*-]+)[(:]", text):
        return _Fault("A rule for an MCP tool takes no pattern.", [tool[1]])
    parts = re.fullmatch(r"(?s)(\w+)\s*(?:\((.+?)\)?|:(.*)|(?<=\s)(.+))?", text.strip())
    # In `bash -c *` the first word is a program.
    if parts and (name := _TOOLS.get(parts[1].lower())) and not (parts[4] and parts[1].islower()):
        content = (parts[2] or parts[3] or parts[4] or "").strip()
        meant = f"{name}({content})" if content else name
        is_empty = text.strip().endswith((":", "()"))
        is_fine = rule is not None and rule.tool == name
        return None if is_fine else _MALFORMED._replace(meant=[] if is_empty else [meant])
    if rule or "(" in text or not text.strip():
        return None
    is_path = " " not in text and not set(text).isdisjoint("./")
    meant = f"Read({text})" if is_path else f"Bash({text}{'' if '*' in text else ' *'})"
    return _Fault("It names no tool, so the client skips it.", [meant])


def _in_address(content: str) -> _Fault | None:
    if re.fullmatch(r"domain:(?:[^\s/:]+|\[[\w:]+\])", content):
        return None
    host = re.match(r"(?:(?:domain|url):\s*)?(?:[\w*]+://)?([\w*.-]+)", content)
    meant = [f"WebFetch(domain:{host[1]})"] if host else []
    return _Fault("A WebFetch rule takes domain: and a host name, and nothing else.", meant)


_VARIABLE = re.compile(r"\$\{?([A-Z_]{3,})\}?|%([A-Z_]{3,})%")
_VARIABLES = {"HOME": "~", "USERPROFILE": "~", "CLAUDE_PROJECT_DIR": ".", "PWD": "."}
_SYSTEM_ONLY = ("home", "Users", "root", "etc", "usr", "mnt", "proc", "sys", "Volumes", "System")
_SYSTEM_OR_PROJECT = ("tmp", "var", "opt", "private", "srv", "Library", "workspace", "workspaces")
_CLIENTS_OWN = re.compile(
    r"/(?:\*+$|settings|CLAUDE|\.credentials|hooks|skills|agents|commands|rules|plugins|projects|plans)"
)


def _in_path(path: str, written: WrittenRule, project: Project) -> _Fault | None:
    """The first fault in the pattern of a Read or Edit rule, with the patterns that it meant."""
    if variable := _VARIABLE.search(path):
        value = _VARIABLES.get(variable[1] or variable[2]) if variable.start() == 0 else None
        meant = [value + path[variable.end() :]] if value else []
        return _Fault("The client expands no variables in a rule.", meant, "Write the path out.")
    bare = re.sub(r"""^(?:file_path|path):|^[\s"']+|[\s"']+$|:\*$""", "", path)
    if bare != path:
        return _Fault("Quotes, spaces and colons count as part of the file's name.", [bare])
    if choices := _choices(path):
        return _Fault("The client knows no alternatives in a rule.", choices)
    if re.search(r"^\^|\$$|\.[*+]\\\.", path):
        return _Fault(_NO_REGEX, [_as_glob(path)])
    if re.search(r"[\w~*]\\[\w*.]", path) and "/" not in path and ":" not in path:
        return _Fault("Folders are divided by /, on Windows too.", [path.replace("\\", "/")])
    if path.removeprefix("./").startswith("../"):
        meant = [] if written.scope is Scope.USER else [f"/{located(path, project)}"]
        return _Fault("A pattern cannot leave its folder by ../.", meant, "Start it with ~/ or //.")
    is_anchored = path.startswith("/") and not path.startswith("//")
    return _with_one_slash(path, written, project) if is_anchored else None


def _with_one_slash(path: str, written: WrittenRule, project: Project) -> _Fault | None:
    """`/src` starts at the project, or in user settings at their folder, but never at `/`."""
    is_users, root = written.scope is Scope.USER, project.workspace.root
    top, start = path.split("/")[1], os.path.dirname(written.file) if is_users else native(root)
    if os.path.exists(os.path.join(start, top)):
        return None
    where = "the folder of your user settings" if is_users else "the project"
    reason = f"One leading slash starts at {where}. An absolute path needs two."
    if top in _SYSTEM_ONLY or (root != "/" and is_within(path, root)):
        return _Fault(reason, [f"/{path}"])
    if written.decision is Decision.ALLOW:
        return None
    if top in _SYSTEM_OR_PROJECT:
        # The project may get such a folder later, so the repair keeps covering it.
        return _Fault(reason, [f"/{path}", f".{path}"])
    if is_users and not _CLIENTS_OWN.match(path):
        return _Fault(f"One leading slash starts at {where}, not at a project.", [f".{path}"])
    return None


def _choices(pattern: str) -> list[str]:
    """`*.{pem,key}` gives `*.pem` and `*.key`, as do `*.(pem|key)` and `*.pem, *.key`."""
    if group := re.search(r"\{([^{},]*,[^{}]*)\}|\(([^()|]*\|[^()]*)\)", pattern):
        before, after = pattern[: group.start()], pattern[group.end() :]
        return [before + each + after for each in re.split("[,|]", group[1] or group[2])]
    pieces = re.split(r", |\|", pattern)
    # A folder may have a comma in its name.
    return pieces if pieces[1:] and all("." in each or "*" in each for each in pieces) else []


def _as_glob(pattern: str) -> str:
    r"""`^git\s+push.*` gives `git push*`."""
    spaced = re.sub(r"\\s[+*]?", " ", pattern.removeprefix("^").removesuffix("$"))
    return re.sub(r"(?<!\\)\.[*+]|\\[wdS][+*]?", "*", spaced).replace("\\b", "").replace("\\.", ".")


_OPENERS = ("for", "while", "until", "if", "case", "select")
_CONTINUATIONS = ("do", "done", "then", "elif", "else", "fi", "esac", "}")


def _in_command(rule: Rule, written: WrittenRule, project: Project) -> _Fault | None:
    allows, first = written.decision is Decision.ALLOW, rule.prefix.partition(" ")[0]
    if fault := _misplaced_colon(rule, project) or _other_syntax(rule, allows, project):
        return fault
    is_whole_word = rule.is_exact or first != rule.prefix
    if is_whole_word and first in _CONTINUATIONS:
        return _FRAGMENT
    if allows and rule.is_prefix and first in EVALUATORS | LAUNCHERS:
        return _Fault(f"The client prompts for {first} in spite of any wildcard rule.")
    is_plain = set(sample_of(rule)).isdisjoint("|&;<>\n")
    if allows and first not in _OPENERS and (rule.is_exact or is_plain):
        return None
    ruling = judge(sample_of(rule), Permissions([written]), project.workspace)
    if is_whole_word and first in _OPENERS:
        is_cut_off = not ruling.parts and not re.search(r"\b(done|fi|esac)\b", rule.text)
        is_fragment = is_cut_off if rule.is_exact else allows
        return _FRAGMENT if is_fragment else None
    return _why_unmatched(ruling, rule)


def _why_unmatched(ruling: Ruling, rule: Rule) -> _Fault | None:
    parts = ruling.parts
    if ruling.rule or ruling.cause is Cause.SYNTAX or not parts:
        return None
    if any(part.rule or rule.matches(part.text) for part in parts):
        return None
    if any(part.command.redirects for part in parts) and len(parts) == 1:
        return _REDIRECT
    return _SPLIT if len(parts) > 1 else None


def _other_syntax(rule: Rule, allows: bool, project: Project) -> _Fault | None:
    """A regular expression, or a list of commands, where the client expects one pattern."""
    content = rule.content or ""
    if allows and not content.startswith("^"):
        return None  # It may be the very text of a command that was approved.
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", content)
    is_regex = re.search(r"^\^|^\.\*|\\s[+*]|\\b\w+\\b|(?<!\$)\([\w -]+(?:\|[\w -]+)+\)", unquoted)
    if is_regex or (".*" in unquoted and _means_anything(content, project)):
        globs = _choices(_as_glob(content)) if "(" in content else []
        # A regular expression matches a command's start unless it ends in `$`.
        ending = "" if content.endswith(("$", "*", ".+")) else " *"
        return _Fault(_NO_REGEX, [f"Bash({each}{ending})" for each in globs or [_as_glob(content)]])
    if "*, " in unquoted:
        return _Fault("A rule holds one pattern.", [f"Bash({x})" for x in content.split(", ")])
    if content != content.strip() and rule.is_exact:
        return _Fault("The spaces count as part of the command.", [f"Bash({content.strip()})"])
    return None


def _means_anything(content: str, project: Project) -> bool:
    """Whether `.*` stands for any text, as in `git push.*`, unlike in `rm .*` and `mkfs.*`."""
    before = content.partition(".*")[0]
    invocation = _named(before, project)
    if invocation is None or before.endswith(("/", "*")):
        return False
    if not before.endswith(" "):
        longer = project.classifier.classify(f"{before}.x").innermost
        return longer is None or longer.entry is not invocation.entry or bool(longer.arguments)
    # After a space it may be meant for hidden files, unless the program is not about files.
    entry = invocation.entry
    is_not_for_files = Effect.NETWORK in entry.effects or "command" in entry.bare_roles
    return is_not_for_files or content.count(".*") > 1


def _misplaced_colon(rule: Rule, project: Project) -> _Fault | None:
    content = rule.content or ""
    spaced = f"Bash({content.removesuffix(':*').rstrip()} *)"
    if rule.is_prefix and rule.prefix.endswith("  "):
        return _Fault("With a space before :* it matches nothing.", [spaced])
    if rule.is_prefix and re.search(r"(^| )\* +\S", rule.prefix) and "\\*" not in rule.prefix:
        return _Fault("Before a final :* the other * is a plain star.", [f"{spaced[:-3]}*)"])
    head, colon, tail = content.removesuffix(":*").partition(":")
    # `timeout:5` names an input of the tool, which deny and ask rules may do.
    if not colon or head[-1:] in ("", " ") or head == "timeout" or "\n" in content:
        return None
    invocation = _named(head, project)
    if invocation is None or (invocation.options and not tail.startswith("*")):
        return None
    # `npm run test:unit` and `rails db:drop` mean their colon.
    family = list(invocation.entry.root.family())
    has_colons = any(":" in each.word for each in family) or invocation.entry.runs_tasks
    if invocation.entry.parent and has_colons and not tail.startswith("*"):
        return None
    words = tail.replace(":", " ").strip("* ")
    longer = _named(f"{head} {words}", project)
    is_next = not words or (longer and longer.entry is not invocation.entry)
    meant = f"{head} {words}*" if is_next else f"{head} *{words}*"
    reason = "A colon is plain text unless :* ends the rule."
    return _Fault(reason, [f"Bash({meant.removeprefix('command *')})"])


def _named(words: str, project: Project) -> Invocation | None:
    """The program or subcommand that `words` name, if they give it no operand."""
    verdict = project.classifier.classify(words)
    invocation = verdict.innermost
    if not invocation or len(verdict.segments) != 1 or invocation.operands or invocation.rest:
        return None
    return invocation
