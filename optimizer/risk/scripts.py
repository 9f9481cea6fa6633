"""Finds the script that an interpreter is given, and grades it in its language."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.catalog.options import Invocation
from optimizer.risk.languages import facts_about
from optimizer.risk.matching import finding_of, is_tool_folder
from optimizer.risk.part import Given, SegmentBuilder, Stream
from optimizer.risk.streams import is_fetched
from optimizer.risk.verdict import Finding, at_run_time, program_file, review_finding

_STDIN_NAMES = ("-", "/dev/stdin")
_STDIN_FLAG = frozenset(["-s"])
_ACTIVATES = Finding(
    "program.activate", Grade.CHECK, (Effect.EXEC,), "activates the project's virtual environment"
)


def run_scripts(part: SegmentBuilder, invocation: Invocation) -> None:
    """Grade the scripts of `invocation`: in options, in operands, in a file or on its input."""
    entry, operands, rest = invocation.entry, invocation.operands, invocation.rest
    scripts = [o.value for o in invocation.options if o.role == "script" and o.value is not None]
    roles = invocation.operand_roles
    scripts += [word for role, word in zip(roles, operands, strict=False) if role == "script"]
    is_file = bool(rest) and entry.roles[len(operands)] == "program" and not scripts
    if is_file and invocation.has(frozenset([entry.script_flag])):
        scripts, is_file = [rest[0]], False
    for script in scripts:
        _run_script(part, invocation, script, part.stdin if entry.language == "shell" else None)
    only_parses = invocation.has(entry.parse_only)
    if is_file and rest[0] not in _STDIN_NAMES:
        if is_fetched(part, rest[0]):
            _report(part, invocation, {"downloaded"})
        if not only_parses:
            part.findings.append(
                _ACTIVATES if _is_activation(part, rest) else program_file(rest[0])
            )
    names_input = is_file and (rest[0] in _STDIN_NAMES or invocation.has(_STDIN_FLAG))
    reads_input = entry.script_on_stdin and (names_input or not (scripts or is_file))
    if reads_input and not (only_parses and entry.language == "shell"):
        _run_input(part, invocation)


def _is_activation(part: SegmentBuilder, words: Sequence[str]) -> bool:
    """Whether it is the script that puts the project's own virtual environment on the PATH."""
    folder, _, name = words[0].rpartition("/")
    is_alone = len(words) == 1 and not isinstance(words[0], DynamicArg)
    return is_alone and name == "activate" and is_tool_folder(part, folder)


def _run_script(
    part: SegmentBuilder, invocation: Invocation, script: str, stdin: Stream | None
) -> None:
    entry = invocation.entry
    if is_unknown(script) or (isinstance(script, DynamicArg) and entry.language != "jq"):
        if not script.isdigit():
            part.findings.append(at_run_time(script))
        if is_fetched(part, script):
            _report(part, invocation, {"downloaded"})
    if entry.language == "shell":
        part.run_text(script, stdin)
    else:
        part.shell.budget.spend(characters=4 * len(script))
        _report(part, invocation, facts_about(entry, script))
        if entry.language == "code":
            from optimizer.risk.inline import read_code

            read_code(part, entry, script)


def _run_input(part: SegmentBuilder, invocation: Invocation) -> None:
    stdin = part.stdin
    if stdin and stdin.value is not None:
        _run_script(part, invocation, stdin.value, Given(is_pipe=False))
    if not stdin or stdin.value is None:
        part.findings.append(review_finding("script.input", "runs a script from its input"))
    if stdin and stdin.is_download:
        _report(part, invocation, {"downloaded"})
    elif stdin and stdin.is_pipe and type(stdin.value) is not str:
        _report(part, invocation, {"piped"})


def _report(part: SegmentBuilder, invocation: Invocation, facts: set[str]) -> None:
    part.findings += [
        finding_of(hazard)
        for hazard in invocation.entry.script_hazards
        if hazard.fact in facts and not invocation.has(hazard.unless)
    ]
