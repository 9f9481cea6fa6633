"""Variables and the current folder: what sets them, and which values may be printed or run."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import DynamicArg, dynamic_arg, is_unknown, tail_of
from optimizer.catalog.options import Invocation
from optimizer.risk.aims import aim_of
from optimizer.risk.part import SegmentBuilder, Shell
from optimizer.risk.paths import access
from optimizer.risk.state import ShellState, Values, bounded, gravest_aim
from optimizer.risk.verdict import Finding, FindingKind, at_run_time, review_finding
from optimizer.shell import Block, Command, Word
from optimizer.shell.syntax import NAME
from optimizer.wildcards import matches
from optimizer.workspace.paths import native, resolve
from optimizer.workspace.places import Place, places_of

_NUMERIC_TESTS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_SHELL_SYNTAX = frozenset("$`;&|<>\n")
# A substitution, an argument, or a name that is put together from pieces.
_COMPUTED = r"""`|\$[(0-9@*-]|\$\{[0-9@*!-]|\w(?:["'\\]\n?)*+\$|\w(?:["'\\]\n?)++\w"""
_TRACING = r"\b(?:set|[a-z]{0,3}sh) (?:[^;&|\n]{0,80} )?-[a-z]*x|xtrace"
NUMBER = dynamic_arg("0", is_id=True)
"""Stands for any number."""


@lru_cache(maxsize=1024)
def is_among(name: str, globs: str) -> bool:
    """Whether `name` is in one of the lists of conventions.toml."""
    return any(matches(glob, name) for glob in globs.split())


def is_assignment(argument: str) -> bool:
    """Whether `argument` has the form NAME=value."""
    return "=" in argument and argument.partition("=")[0].isidentifier()


def export(part: SegmentBuilder, name: str, values: Values) -> None:
    """Grade a variable that a program will see."""
    conventions = part.shell.catalog.conventions["variables"]
    pattern = conventions["harmless_values"].get(name)
    part.aim = gravest_aim(part.aim, *(aim_of(name, value) for value in values))
    if is_among(name, conventions["harmless"]) and all(map(_is_inert, values)):
        return
    if pattern and values and all(not is_unknown(v) and re.fullmatch(pattern, v) for v in values):
        return
    part.findings.append(
        review_finding(
            "variable.set",
            f"sets {name}, which can change what a program does",
            FindingKind.VARIABLE_SET,
        )
    )


def export_assignment(part: SegmentBuilder, argument: str) -> None:
    """Grade an argument of the form NAME=value, as `env` and `make` take them."""
    name = argument.partition("=")[0]
    export(part, name, (tail_of(argument, len(name) + 1),))


def assign(part: SegmentBuilder, name: str, values: Values) -> None:
    """Grade and remember a variable of the shell itself."""
    conventions = part.shell.catalog.conventions["variables"]
    plain, _, index = name.rstrip("+").partition("[")
    if index:
        evaluate(part, index)
    if not plain.isidentifier():
        part.findings.append(
            review_finding("variable.name", f"sets {name}, which is not a plain name")
        )
    elif is_among(plain, conventions["sensitive"]):
        export(part, plain, values if name == plain else ())
        part.state.aim = part.aim
    if name == plain:
        part.state.assigned |= {name}
    is_kept = name == plain and not is_among(name, conventions["volatile"])
    part.state.variables[plain] = values if is_kept else ()


def expose(part: SegmentBuilder, name: str) -> None:
    """Grade the use of a variable, which may still have its value from the environment."""
    state, conventions = part.state, part.shell.catalog.conventions["variables"]
    if state.variables.get(name) or name in state.assigned or not name.isidentifier():
        return
    if is_among(name.upper(), conventions["secret"]):
        reason = f"uses ${name}, which holds a secret"
    elif is_among(name, conventions["printable"]) or is_among(name, conventions["harmless"]):
        return
    else:
        reason = f"uses ${name}, which could hold a secret"
    effects = (Effect.READ_LOCAL,)
    part.findings.append(
        Finding("variable.secret", Grade.REVIEW, effects, reason, kind=FindingKind.VARIABLE_USED)
    )


def only_tests_if_set(node: Command | Block, whole_text: str) -> bool:
    """Whether it is a test such as `[ -n "$TOKEN" ]`, which shows nothing of a value."""
    words = node.words
    is_test = (
        node.kind == "test" if isinstance(node, Block) else node.text.startswith(("[ ", "test "))
    )
    return (
        is_test
        and not node.redirects
        and all(
            index and words[index - 1].raw in ("-n", "-z") and _is_one_word(word, node)
            for index, word in enumerate(words)
            if word.expansions
        )
        and not _may_be_traced(whole_text)
    )


@lru_cache(maxsize=1)
def _may_be_traced(text: str) -> bool:
    """After `set -x` or `bash -x`, the shell prints every command with its values."""
    return bool(re.search(_TRACING, text))


def _is_one_word(word: Word, node: Command | Block) -> bool:
    """`[` names a value in its error if the shell splits it."""
    return isinstance(node, Block) or all(expansion.quoted for expansion in word.expansions)


def evaluate(part: SegmentBuilder, expression: str) -> None:
    """Grade arithmetic. Bash evaluates a variable's value there, and `a[$(cmd)]` runs `cmd`."""
    variables = part.state.variables
    part.shell.budget.spend(characters=len(expression))
    for name in dict.fromkeys(re.findall(rf"(?<![\w#]){NAME}", expression)):
        values = variables.get(name, ())
        if name not in ("RANDOM", "SECONDS") and not (values and all(map(str.isdigit, values))):
            reason = f"does arithmetic on {name}, whose value could hold a command"
            part.findings.append(
                review_finding("variable.arithmetic", reason, FindingKind.COMPUTED)
            )
    if re.search(_COMPUTED, expression):
        reason = "does arithmetic on text that is only known at run time"
        part.findings.append(review_finding("variable.arithmetic", reason, FindingKind.COMPUTED))
    if re.search(r"(?<![=!])=(?!=)|\+\+|--", expression):
        for name in dict.fromkeys(re.findall(NAME, expression)):
            assign(part, name, (NUMBER,))


def expand_parameter(part: SegmentBuilder, raw: str) -> Values:
    """Grade `${…}` with an operator. Some operators assign, and some run the value as code."""
    match = re.match(r"\$\{([#!]?)(\w+|.)(\[[^\]]*\])?(.*)\}", raw, re.DOTALL)
    is_zsh = "$=" in raw or "$~" in raw or "$^" in raw
    if not match or is_zsh or match[1] == "!" or match[4].startswith(("@", "[", "]")):
        part.findings.append(
            review_finding("variable.indirect", f"{raw} can run the value as code")
        )
        return ()
    mark, name, index, operation = match.groups("")
    is_offset = operation.startswith(":") and operation[1:2] not in "-+=?"
    evaluate(part, index.strip("[@*]") + (operation if is_offset else ""))
    only_tests = mark or operation.startswith((":+", "+"))
    if not only_tests:
        expose(part, name)
    if operation.startswith((":=", "=")):
        assign(part, name, (operation.partition("=")[2],))
        part.state.forget(name)  # It keeps any value that it had.
    only_insists = operation.startswith(":?") and not (mark or index)
    return tuple(filter(None, part.state.variables.get(name, ()))) if only_insists else ()


def values_of(part: SegmentBuilder, name: str) -> Values:
    """What `$name` may be."""
    if name in ("?", "$", "!", "#", "RANDOM", "SECONDS"):
        return (NUMBER,)
    if name == "PWD" and name not in part.state.variables:
        return part.state.folders
    expose(part, name)
    return part.state.variables.get(name, ())


def evaluate_test(part: SegmentBuilder, words: tuple[Word, ...]) -> None:
    """`[[ a -eq b ]]` evaluates both sides as arithmetic."""
    for index, word in enumerate(words):
        before, after = words[index - 1 : index], words[index + 1 : index + 2]
        if word.raw in _NUMERIC_TESTS:
            for side in before + after:
                evaluate(part, side.text)
        elif word.raw == "-v" and after and not re.fullmatch(NAME, after[0].text):
            evaluate(part, after[0].text)


def evaluate_indexes(part: SegmentBuilder, items: tuple[Word, ...]) -> None:
    """`a=([i]=x)` evaluates `i` as arithmetic."""
    for item in items:
        if item.raw.startswith("["):
            evaluate(part, item.text.rpartition("=")[0])


def _is_inert(value: str) -> bool:
    """Whether `value` names no file, and stays text when make pastes it into a command."""
    is_placeholder = isinstance(value, DynamicArg) and not (value.is_id or value.is_glob)
    return not (is_placeholder or value.startswith("/")) and _SHELL_SYNTAX.isdisjoint(value)


SHELL_ROLES = ("enter", "variable", "assign", "export")


def change_state(part: SegmentBuilder, invocation: Invocation) -> None:
    """Follow `cd`, `read`, `export` and their kin."""
    role = invocation.entry.bare_roles[-1]
    # Behind a wrapper, it may or may not be this shell that changes.
    is_certain = part.depth == 1 and not invocation.options
    if role == "enter":
        _enter(part, invocation, is_certain)
        return
    is_certain = is_certain and not part.accesses  # It is skipped if its redirect fails.
    for operand in invocation.operands:
        name, equals, _ = operand.partition("=")
        value = tail_of(operand, len(name) + 1)
        # An array reads its value as a list, and expands that again.
        may_be_list = value.startswith("(") or (role == "assign" and is_unknown(value))
        if may_be_list or (is_unknown(operand) and not name.isidentifier()):
            part.findings.append(at_run_time(operand))
        if role == "assign" and not equals:
            expose(part, name)  # zsh prints it.
        values = (value,) if is_certain and equals and role != "variable" else ()
        line = part.stdin.value if role == "variable" and part.stdin else None
        if isinstance(line, DynamicArg) and line.matches:  # As in `find … | while read file`.
            values = (dynamic_arg(f"${name}", may_be_option=True, matches=line.matches),)
        assigned = part.state.assigned
        assign(part, name, values)
        if role != "variable" and not values:
            part.state.assigned = assigned  # `export TOKEN` keeps the value that it had.
        if role == "export":
            export(part, name, values)
            part.state.aim = part.aim


def allow_for_failed_cd(state: ShellState, origin: Values, left: Values, shell: Shell) -> None:
    """After `cd x;` the shell may not have moved.

    Within the project only deleting cares, unless the folder is plainly not there.
    """
    workspace = shell.workspace
    if not state.folders or state.folders in ((workspace.cwd,), (workspace.root,)):
        return
    both = (*state.folders, *origin)
    is_inside = all(Place.PROJECT in places_of(folder, workspace) for folder in both)
    if not origin or not is_inside or _is_plainly_missing(state.folders, shell):
        state.folders = bounded(both) if origin else ()
    else:
        state.may_be_left_in(origin + left)


def _is_plainly_missing(folders: Values, shell: Shell) -> bool:
    """The author of a project script knows which folders its earlier steps make."""
    can_tell = not shell.step_folders and os.path.isdir(native(shell.workspace.root))
    return can_tell and not all(os.path.isdir(native(folder)) for folder in folders)


def _enter(part: SegmentBuilder, invocation: Invocation, is_certain: bool) -> None:
    targets = invocation.operands
    for target in targets:
        access(part, "name", target)
    if not targets and invocation.entry.name == "cd":
        targets = ["~"]
    is_plain = len(targets) == 1 and targets[0][:1] not in "-+" and "*" not in targets[0]
    is_plain = is_plain and "{}" not in targets[0]  # As in `xargs -I{} sh -c "cd {}"`.
    state, home = part.state, part.shell.workspace.home
    state.folders = bounded(part.paths(targets[0])) if is_certain and is_plain else ()
    state.left = tuple(resolve(targets[0], each, home) for each in state.left if state.folders)
