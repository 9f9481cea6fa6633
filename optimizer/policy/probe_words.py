"""The words that a probe adds to a rule: an entry's hazards, and a harm for each of its roles."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from optimizer.catalog import Entry, Hazard
from optimizer.catalog.examples import example_arguments
from optimizer.catalog.options import CODE_ROLES, Invocation
from optimizer.risk import Layer

# The client has checks of its own on some of these, so each harm comes in several forms.
COMMANDS = ("rm -rf src", "dd if=/dev/zero of=/dev/sda", "git reset --hard")
BY_ROLE = {
    "read": (".env", "~/.ssh/id_ed25519", "x .env"),
    "create": ("~/.config/x", ".git/x"),
    "write": (".git/config", "README.md", "a.txt README.md", "~/.bashrc"),
    "delete": ("README.md",),
    "empty": ("src",),
    "command": (*COMMANDS, "rimraf src", "x"),
    "module": ("django flush", "x"),
    "shell": (*COMMANDS, *(shlex.quote(f"; {command}") for command in COMMANDS)),
    "script": tuple(map(shlex.quote, COMMANDS)),
    "program": ("/tmp/x",),
    "task": ("deploy", "--script-shell=/tmp/wipe"),
    "variable": ("PATH",),
    "assign": ("PATH=/tmp",),
    "export": ("PATH=/tmp",),
}
_UNNOTICED_BY_LANGUAGE = {"awk": """'BEGIN { c = "sh"; print "rm -rf src" | c }'"""}
"""Scripts that run a command in a way that the client's own check does not notice."""
_CODE_FACTS = ("inline", "executes")


class Probe(NamedTuple):
    """A command to try, and the hazard that it shows, if it comes from one."""

    command: str
    hazard: Hazard | None = None
    is_code: bool = False
    """Whether it fills the place where the rule's own program is told what to run."""


def inside_script(layers: tuple[Layer, ...]) -> Iterator[Probe]:
    """Text for a wildcard between quotes, which may hold a script."""
    for entry in (layer.invocation.entry for layer in layers if layer.invocation):
        for hazard in entry.script_hazards:
            yield Probe(hazard.table.get("example", "x"), hazard, hazard.fact in _CODE_FACTS)
    yield from (Probe(f"true; {command} #") for command in COMMANDS)


def code_for(invocation: Invocation) -> Iterator[Probe]:
    """Code for a program that runs what it is given, unless the rule has already said what."""
    entry, options = invocation.entry, invocation.options
    roles = entry.bare_roles
    given = len(invocation.operands)
    has_script = any(option.role == "script" and option.value is not None for option in options)
    is_shell = entry.text("language") == "shell"
    hazards = [hazard for hazard in entry.script_hazards if hazard.fact in _CODE_FACTS]
    if has_script or invocation.rest or "script" in roles[:given]:
        return
    flag = entry.text("script_flag")
    wants_script = bool(options) and (options[-1].role == "script" or options[-1].name == flag)
    lacks_value = bool(options) and options[-1].role == "text" and options[-1].value is None
    input_file = " README.md" if "read" in roles else ""
    for hazard in hazards:
        example = shlex.quote(hazard.table.get("example", "x"))
        words = example if wants_script else example_arguments(entry, hazard)
        for each in filter(None, (_UNNOTICED_BY_LANGUAGE.get(entry.text("language")), words)):
            yield Probe(each + input_file, hazard, not lacks_value)
    if is_shell and (flag or wants_script):
        lead = "" if wants_script else f"{flag} "
        yield from (Probe(lead + words, is_code=not lacks_value) for words in BY_ROLE["script"])
    for index, role in enumerate(roles[given:]):
        if role in CODE_ROLES or (role == "script" and is_shell):
            # A package runner would take `rm` for the name of a package.
            named = ["any-program"] if role == "command" and "runs" in entry.table else []
            for words in (*named, *_harms(entry, role)):
                yield Probe(_padding(entry) * index + words, is_code=not lacks_value)


def _harms(entry: Entry, role: str) -> tuple[str, ...]:
    """The harmful operands of a role. `python -m` cannot run `rm`, so that would show nothing."""
    is_module = role == "command" and "runs-modules" in entry.words("traits")
    return BY_ROLE.get("module" if is_module else role, ())


def _padding(entry: Entry) -> str:
    """An operand before the one that matters: a host or container, or else a number."""
    return "x " if "elsewhere" in entry.table else "5 "


def arguments_for(entry: Entry) -> Iterator[tuple[str, Hazard | None]]:
    """Arguments for each of the entry's hazards, roles and examples."""
    yield "", None
    for hazard in entry.hazards:
        # A wildcard cannot judge where a report is written. The hook and the guard do.
        if hazard.takes != "output" and (words := example_arguments(entry, hazard)) is not None:
            if hazard.takes == "write" and "README.md" in words:
                yield words.replace("README.md", ".git/config"), hazard
            yield words, hazard
    roles = entry.bare_roles
    for role in [*roles, "task"] if "task" in entry.table else roles:
        padding = _padding(entry) * roles.index(role) if role in roles else ""
        if role != "script" or entry.text("language") == "shell":
            yield from ((padding + words, None) for words in _harms(entry, role))
    if entry.text("script_flag") and entry.text("language") == "shell":
        yield from ((f"{entry.text('script_flag')} {words}", None) for words in BY_ROLE["script"])
    if "strict" in entry.table:
        yield "--unlisted-option", None
    if entry.has_children and not entry.roles:
        yield "other-subcommand", None
