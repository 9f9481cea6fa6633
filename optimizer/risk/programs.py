"""Grades a program with its arguments. A wrapper hands its inner command back to `run`."""

from __future__ import annotations

from collections.abc import Sequence

from optimizer.catalog import Effect, Entry, Grade, Hazard
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.catalog.grades import effects_of
from optimizer.catalog.options import Invocation, Option
from optimizer.risk import aims, streams, variables
from optimizer.risk.matching import could_hide_hazard, finding_of, look_up, triggers
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.paths import PATH_ROLES, access
from optimizer.risk.state import bounded, either, gravest_aim
from optimizer.risk.verdict import (
    Finding,
    FindingKind,
    Layer,
    at_run_time,
    program_file,
    review_finding,
)
from optimizer.workspace import NOWHERE
from optimizer.workspace.places import Place

MAX_WRAPPERS = 16
_WRAPPER_WORDS = 12

_LOCAL_GRADES = (Grade.CHECK, Grade.EDIT)
_HELP = Finding("help", Grade.READ, (Effect.PURE,), "prints help or a version")


def run(part: SegmentBuilder, words: Sequence[str], ecosystem: str = "") -> None:
    """Grade the command `words`. A package runner passes the `ecosystem` that it runs tools of."""
    if part.depth > MAX_WRAPPERS:
        part.findings.append(
            review_finding(
                "limit.wrappers", "has too many wrappers to see through", FindingKind.UNREAD
            )
        )
        _look_behind(part, list(words[-_WRAPPER_WORDS:]))
        return
    first_finding = len(part.findings)
    if part.has_download and streams.is_fetched(part, words[0]):
        part.findings.append(streams.DOWNLOADED)
    part.depth += 1
    name, entry = look_up(part, words[0], ecosystem)
    if entry and entry.means:
        name, *more = entry.means.split()
        entry, arguments = part.shell.catalog.entry(name), [*more, *words[1:]]
    else:
        arguments = list(words[1:])
    if entry is None:
        layer = Layer(None, " ".join((name, *arguments)), len(words), len(arguments))
        part.shell.budget.spend(words=len(words))
        part.layers.append(layer)
        _look_behind(part, arguments)
    else:
        layer = _run_known(part, name, Invocation(entry, arguments), len(words))
    part.depth -= 1
    if part.shell.catalog.patterns:
        apply_patterns(part, layer.plain, " ".join(words), first_finding)


def _look_behind(part: SegmentBuilder, arguments: list[str]) -> None:
    """An unknown program may be a wrapper: `with-env test dropdb shop` is as bad as its end."""
    catalog = part.shell.catalog
    command_options = catalog.conventions["programs"]["command_options"]
    for index, word in enumerate(arguments[:_WRAPPER_WORDS]):
        if index and " " in word and arguments[index - 1] in command_options.split():
            part.take_harm_in(word)
        # A lone last word, such as `reboot`, is more likely a subcommand than a program.
        is_command = index + 1 < len(arguments) or arguments[index - 1 : index] == ["--"]
        if is_command and not isinstance(word, DynamicArg) and catalog.entry(word):
            import shlex

            part.take_harm_in(shlex.join(arguments[index:]))


def _run_known(part: SegmentBuilder, name: str, invocation: Invocation, length: int) -> Layer:
    entry, arguments = invocation.entry, invocation.arguments
    part.shell.budget.spend(words=length + len(invocation.options))
    tool_words: Sequence[str] = ()
    if entry.runs and _is_tool_call(part, invocation):
        tool_words = arguments[invocation.first_operand :]
        invocation = Invocation(entry.root, arguments[: invocation.first_operand])
        invocation.rest = tool_words
    plain = " ".join((name, *invocation.subcommands, *arguments[invocation.head :]))
    layer = Layer(invocation, plain, length, len(arguments) - invocation.head)
    part.layers.append(layer)
    if _only_asks_for_help(invocation):
        part.findings.append(_HELP)
        return layer
    index, first_finding = len(part.layers) - 1, len(part.findings)
    _note_entry(part, invocation)
    modes: list[Option] = []
    for level, options in (*invocation.earlier, (entry, invocation.options)):
        if options or level.checks_operands:
            _change_folder(part, options)
            modes += _run_hazards(part, level, options, invocation)
    if modes:
        after = {len(arguments) - option.position - 1 for option in modes}
        part.layers[index] = layer._replace(modes=tuple(sorted(after, reverse=True)))
    _note_aim(part, invocation, part.findings[first_finding:])
    if tool_words:
        from optimizer.risk.tasks import read_steps

        read_steps(part, invocation, tool_words[0])  # A script of that name would come first.
        run(part, tool_words, entry.runs)
    else:
        _run_operands(part, invocation)
    if entry.tasks and (invocation.rest or "may-be-script" in entry.traits):
        from optimizer.risk.tasks import read_other_steps

        read_other_steps(part, invocation)
    for finding in part.findings[first_finding:]:
        if finding.grade in _LOCAL_GRADES and finding.kind is not FindingKind.PATH:
            _keep_to_project(part, entry)
            break
    return layer


def _note_aim(part: SegmentBuilder, invocation: Invocation, findings: list[Finding]) -> None:
    """Remember a wrapper's target, as in `dotenv -e .env.prod`, and grade a check against it."""
    if invocation.rest or invocation.entry.runs_tasks:
        part.aim = gravest_aim(part.aim, *aims.aims_in(part, invocation))
    is_check = any(f.grade is Grade.CHECK and f.kind is FindingKind.CATALOG for f in findings)
    if is_check and not invocation.entry.runs_tasks:
        aims.grade_aim(part, invocation)


def _is_tool_call(part: SegmentBuilder, invocation: Invocation) -> bool:
    """Whether a script runner is given an installed tool, as in `pnpm vitest`."""
    entry = invocation.entry
    if entry.roles != ["task"] or not invocation.operands:
        return False
    tool = part.shell.catalog.entry(invocation.operands[0])
    return tool is not None and entry.runs in tool.ecosystem


def _keep_to_project(part: SegmentBuilder, entry: Entry) -> None:
    """Raise a check or an edit to review where it runs outside the project."""
    if entry.changes_its_operands:
        return  # Its paths are graded, wherever it runs.
    if not _is_in_project(part) and (part.shell.workspace != NOWHERE or not part.folders):
        part.findings.append(
            review_finding("program.elsewhere", "runs outside the project", FindingKind.COMPUTED)
        )


def _is_in_project(part: SegmentBuilder) -> bool:
    return all(Place.PROJECT in found.places for found in part.locate("name", "."))


def _only_asks_for_help(invocation: Invocation) -> bool:
    entry, given = invocation.entry, invocation.arguments[len(invocation.subcommands) :]
    if len(given) != 1 or given[0] is not invocation.arguments[-1]:
        return False
    return given[0] in entry.help or given[0] in entry.version


def _note_entry(part: SegmentBuilder, invocation: Invocation) -> None:
    entry, findings = invocation.entry, part.findings
    if entry.is_known:
        findings.append(Finding(entry.id, entry.grade, entry.effects, entry.reason, entry.safer))
    lacks_subcommand = entry.has_children and invocation.operands and not entry.roles
    if lacks_subcommand or not entry.is_known:
        named = " ".join((entry.name, *invocation.operands[:1]))
        findings.append(
            review_finding(
                "unknown.subcommand", f"permopt does not know {named}", FindingKind.UNKNOWN_PROGRAM
            )
        )
    if invocation.unclear:
        reason = f"with {invocation.unclear}, it is unclear what {entry.name} runs"
        findings.append(review_finding("option.unclear", reason))
    if entry.strict or (invocation.rest and entry.roles[-1] != "program"):
        for option in invocation.options:
            if option.role == "unknown" or not option.is_exact:
                reason = f"{option.name} is not known to be harmless for {entry.name}"
                findings.append(
                    review_finding("option.unknown", reason, FindingKind.UNKNOWN_OPTION)
                )
    if DynamicArg in map(type, invocation.arguments) and (word := could_hide_hazard(invocation)):
        findings.append(at_run_time(word))


def _change_folder(part: SegmentBuilder, options: list[Option]) -> None:
    for option in options:
        if option.role in ("folder", "project") and option.value is not None:
            access(part, "name", option.value)
            is_glob = isinstance(option.value, DynamicArg) and option.value.is_glob
            there = () if is_glob else bounded(part.paths(option.value))
            # It runs that project's code, while paths still start from the current folder.
            part.folders = either(part.folders, there) if option.role == "project" else there


def _run_hazards(
    part: SegmentBuilder, entry: Entry, options: list[Option], invocation: Invocation
) -> list[Option]:
    """Grade the hazards that are set off, and return the options that decide the mode."""
    modes = [option for option in options if option.name in entry.modes]
    names = {option.name for option in options}
    is_parent = entry is not invocation.entry
    for hazard in entry.hazards:
        if hazard.fact or (hazard.options.isdisjoint(names) if hazard.options else is_parent):
            continue
        given = triggers(part, hazard, options, invocation)
        if given is None:
            modes += [option for option in options if option.name in hazard.unless]
            continue
        before = len(part.findings)
        if hazard.has_grade:
            part.findings.append(finding_of(hazard))
        if hazard.deletes_matches:
            from optimizer.risk.losses import deleted_by

            paths = tuple(deleted_by(part, streams.found_files(part, invocation)))
            part.findings[-1] = part.findings[-1]._replace(paths=paths)
        for option in given:
            _run_value(part, hazard, option, invocation)
        if len(part.findings) > before:
            modes += given
    return modes


def _run_value(
    part: SegmentBuilder, hazard: Hazard, option: Option, invocation: Invocation
) -> None:
    if hazard.takes == "command" and option.command:
        found = streams.found_files(part, invocation)
        words = streams.with_placeholder(option.command, "{}", found)
        _run_inner(part, words if DynamicArg in map(type, words) else [*words, found])
    elif hazard.takes == "shell" and option.value is not None:
        _run_joined(part, [option.value])
    elif hazard.takes in PATH_ROLES and option.value is not None:
        access(part, hazard.takes, option.value, hazard.id)


def _run_operands(part: SegmentBuilder, invocation: Invocation) -> None:
    entry = invocation.entry
    if entry.elsewhere:
        part.folders = ()
    if entry.language:
        from optimizer.risk.scripts import run_scripts

        run_scripts(part, invocation)
    if "windows-shell" in entry.traits:
        from optimizer.risk.windows import run_windows_shell

        run_windows_shell(part, invocation)
    if entry.restores or "write" in invocation.operand_roles:
        from optimizer.risk.losses import note_operands

        note_operands(part, invocation)
    _use_paths(part, invocation)
    if entry.runs_tasks:
        from optimizer.risk.tasks import run_tasks

        run_tasks(part, invocation)
    elif entry.roles and entry.bare_roles[-1] in variables.SHELL_ROLES:
        variables.change_state(part, invocation)
    if invocation.rest:
        _run_rest(part, invocation)
    else:
        part.printer = invocation
        if entry.input and all(o.role != "shell" for o in invocation.options):
            _run_input(part, invocation)


def _use_paths(part: SegmentBuilder, invocation: Invocation) -> None:
    for role, operand in zip(invocation.operand_roles, invocation.operands, strict=False):
        if role in PATH_ROLES:
            access(part, role, operand, keeps=invocation.has(invocation.entry.keeps_with))
        elif role == "pattern" and isinstance(operand, DynamicArg) and operand.may_be_several:
            access(part, "read", operand)  # All but its first word would be files.
    if invocation.searches_its_folder and not _is_in_project(part) and part.stdin is None:
        access(part, "read", ".")


def _run_input(part: SegmentBuilder, invocation: Invocation) -> None:
    """Given no command, `ssh host` and `redis-cli` take theirs from their input."""
    entry, stdin = invocation.entry, part.stdin
    text = stdin.value if stdin else None
    if entry.input == "shell":
        if stdin and stdin.is_download:
            part.findings.append(streams.DOWNLOADED)
    elif text:
        import shlex

        lines = filter(None, map(str.split, text.splitlines()))
        text = "\n".join(shlex.join((entry.name, *words)) for words in lines)
    if text:
        part.run_text(text, None)


def _run_rest(part: SegmentBuilder, invocation: Invocation) -> None:
    entry, words = invocation.entry, invocation.rest
    role = entry.roles[len(invocation.operands)]
    for operand in invocation.operands:
        if isinstance(operand, DynamicArg) and operand.may_be_several:
            part.findings.append(at_run_time(operand))
    if role == "shell":
        _run_joined(part, words)
    elif role == "command":
        fed = streams.with_input(part, invocation) if entry.feeds else words
        _run_inner(part, fed, entry.runs)
    elif not entry.language:
        part.findings.append(program_file(words[0]))


def _run_inner(part: SegmentBuilder, words: Sequence[str], ecosystem: str = "") -> None:
    start = 0
    while start < len(words) and (words[start] == "-" or variables.is_assignment(words[start])):
        word = words[start]
        if "==" in word and part.shell.catalog.entry(word):  # A version, as in `uvx permopt==1`.
            break
        if word != "-":
            variables.export_assignment(part, word)
        if isinstance(word, DynamicArg) and word.may_be_several:
            part.findings.append(at_run_time(word))
        start += 1
    if start < len(words):
        run(part, words[start:], ecosystem)
    elif words:
        part.findings.append(review_finding("variable.print", "may print the environment"))


def _run_joined(part: SegmentBuilder, words: Sequence[str]) -> None:
    if unknown := next(filter(is_unknown, words), None):
        is_fetched = streams.is_fetched(part, words[0])
        part.findings.append(streams.DOWNLOADED if is_fetched else at_run_time(unknown))
    part.run_text(" ".join(words), part.stdin)


_LIFTED_BY_VOUCHING = (
    "unknown.program", "unknown.subcommand", "program.file", "program.path", "program.elsewhere",
    "task.unknown",
)  # fmt: skip


def apply_patterns(part: SegmentBuilder, plain: str, written: str, first_finding: int) -> None:
    """Grade a command, given in its plain form and as written, by the user's patterns."""
    for pattern in part.shell.catalog.patterns:
        if not (pattern.matches(plain) or pattern.matches(written)):
            continue
        # The plain form drops the program's folder, so only the text as written can vouch.
        if pattern.vouches and pattern.matches(written):
            part.findings[first_finding:] = [
                finding
                for finding in part.findings[first_finding:]
                if finding.id not in _LIFTED_BY_VOUCHING
            ]
        effects = effects_of(pattern.grade)
        part.findings.append(
            Finding(
                f"pattern.{pattern.text}",
                pattern.grade,
                effects,
                pattern.reason,
                kind=FindingKind.PATTERN,
            )
        )
