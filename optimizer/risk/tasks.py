"""Project scripts: graded by their steps, and by their names where the steps do not tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from optimizer.catalog import Catalog, Effect, Grade
from optimizer.catalog.arguments import DynamicArg
from optimizer.catalog.options import Invocation
from optimizer.errors import PermoptError
from optimizer.risk import variables
from optimizer.risk.part import SegmentBuilder, Shell
from optimizer.risk.steps import Steps, has_word, words_in
from optimizer.risk.verdict import Finding, FindingKind, at_run_time, review_finding
from optimizer.tasks import TOP_PACKAGE, Request, Step, manifest_folders, steps_of
from optimizer.workspace import NOWHERE
from optimizer.workspace.paths import is_within

_LONGEST_SHOWN = 60


def run_tasks(part: SegmentBuilder, invocation: Invocation) -> None:
    """Grade the scripts that `invocation` names, and the arguments passed on to them."""
    entry, catalog, operands = invocation.entry, part.shell.catalog, invocation.operands
    if entry.task:
        names, passed = [entry.task], operands
    elif entry.roles == ["task..."]:
        for setting in _overrides(invocation):
            variables.export_assignment(part, setting)
        # A sub-make takes variables from its caller, as in `FLAGS=--fix $(MAKE) lint`.
        for option in sorted(part.shell.loose_options) if part.shell.step_folders else ():
            if has_word(catalog, [option.lstrip("-")], "fixes"):
                part.findings.append(review_finding("task.argument", f"may pass {option} on"))
        # A number is the count of `make -j 4`.
        named = [w for w in operands if not (variables.is_assignment(w) or w.isdigit())]
        names, passed = named or [""], []
    else:
        names, passed = operands[:1], operands[1:]
    if part.shell.step_folders and names and all(isinstance(n, DynamicArg) for n in names):
        # A script's other computed words are its author's choice, but this one hides whole steps.
        part.findings.append(at_run_time(names[0])._replace(kind=FindingKind.DOUBT))
    passed = passed[1:] if passed[:1] == ["--"] else passed
    unchecked = [option.name for option in invocation.options if option.role == "unknown"]
    for name in names:
        steps = read_steps(part, invocation, name, passed)
        part.findings.append(_script_finding(part, name, steps))
        if not (steps and steps.took_arguments):
            unchecked += passed
    part.findings += filter(None, (_passed_on(catalog, word) for word in unchecked))


def read_steps(
    part: SegmentBuilder, invocation: Invocation, name: str, passed: Sequence[str] = ()
) -> Steps | None:
    """Raise the grade to what the script `name` does. None if no manifest defines it."""
    shell, runner = part.shell, invocation.entry.tasks
    if runner == "by-name" or shell.workspace == NOWHERE or isinstance(name, DynamicArg):
        return None
    steps, is_defined = Steps(part), True
    # A step that moves to a computed folder, as `cd "$(dirname "$0")/.."` does, most likely stays
    # near. But `cd "$package"` may lead to any manifest, so the harm in each of them counts.
    folders = part.folders or tuple(shell.step_folders[-1:])
    for folder in folders:
        try:
            found = _steps_in(folder, shell, invocation, name)
        except PermoptError as error:
            unread = Finding(
                "manifest.unreadable", Grade.REVIEW, (), str(error), kind=FindingKind.DOUBT
            )
            part.findings.append(unread)
            found = []
        is_defined = is_defined and bool(found)
        steps.grade(name, found, passed if runner in ("package.json", "monorepo") else ())
    if folders and not part.folders:
        Steps(part).grade(name, _steps_anywhere(shell, invocation, name), ())
    return steps if folders and is_defined else None


def read_other_steps(part: SegmentBuilder, invocation: Invocation) -> None:
    """Raise the grade to what a runner may start, although it is given no script by name."""
    words, shell = invocation.rest, part.shell
    if "may-be-script" in invocation.entry.traits:
        if words:  # `deno run ci`
            read_steps(part, invocation, words[0])
        elif invocation.head > 1:  # `bun --filter web test`, but not `bun test`
            passed = invocation.arguments[invocation.head :]
            read_steps(part, invocation, invocation.entry.word, passed)
    elif words and (packages := _packages(invocation)) and shell.workspace != NOWHERE:
        import shlex

        from optimizer.tasks.packages import selected_folders

        for folder in part.folders or shell.step_folders[-1:]:  # `pnpm -r exec make test`
            root = shell.workspace.root_of(folder)
            try:
                folders = selected_folders(Request("", folder, root, packages, shell.manifests))
            except PermoptError as error:
                part.findings.append(review_finding("manifest.unreadable", str(error)))
                return
            Steps(part).grade("exec", [Step("exec", f, shlex.join(words)) for f in folders], ())


def _steps_in(folder: str, shell: Shell, invocation: Invocation, name: str) -> list[Step]:
    root, packages = shell.workspace.root_of(folder), _packages(invocation)
    runner, overrides = invocation.entry.tasks, _overrides(invocation)
    return steps_of(runner, name, folder, root, packages, shell.manifests, overrides) or []


def _overrides(invocation: Invocation) -> tuple[str, ...]:
    return tuple(filter(variables.is_assignment, invocation.operands))


def _steps_anywhere(shell: Shell, invocation: Invocation, name: str) -> list[Step]:
    """The steps of `name` in each manifest. One that cannot be read is a template or a fixture."""
    root, runner = shell.workspace.root_of(shell.step_folders[-1]), invocation.entry.tasks
    key = (_steps_anywhere, root, runner, name, _packages(invocation), _overrides(invocation))
    if key not in shell.manifests:
        is_too_large = is_within(shell.workspace.home, root)
        found: list[Step] = []
        for folder in () if is_too_large else manifest_folders(runner, root, shell.manifests):
            with suppress(PermoptError):
                found += _steps_in(folder, shell, invocation, name)
        shell.manifests[key] = list(dict.fromkeys(found))
    steps: list[Step] = shell.manifests[key]
    return steps


def _packages(invocation: Invocation) -> tuple[str, ...]:
    entry, options = invocation.entry, invocation.options
    top = (TOP_PACKAGE,) if any(option.name in entry.top_package for option in options) else ()
    if picked := tuple(option.value or "*" for option in options if option.role == "package"):
        return picked + top
    picks_all = any(option.name in entry.every_package for option in options)
    return ("*", *top) if picks_all or entry.all_packages else top


def _script_finding(part: SegmentBuilder, name: str, steps: Steps | None) -> Finding:
    """The script's own grade, beside the harm in its steps. "" is make's default goal."""
    if isinstance(name, DynamicArg):
        return at_run_time(name)
    runs = f"runs the project script {name}" if name else "runs the default target"
    if steps and steps.is_plain:
        reason = f"{runs}: {steps.text}" if 0 < len(steps.text) <= _LONGEST_SHOWN else runs
        return Finding("project-script.check", Grade.CHECK, (Effect.EXEC,), reason)
    finding = _by_name(part.shell.catalog, name, runs)
    if steps is None and finding.grade is Grade.CHECK and part.aim and not _builds(name):
        from optimizer.risk.aims import aimed_at

        return aimed_at(part.aim)
    # With no steps to go by, a name that says nothing good leaves the script unknown.
    is_unknown = steps is None and finding.grade is Grade.REVIEW
    return finding._replace(
        kind=FindingKind.UNKNOWN_SCRIPT if is_unknown else FindingKind.SCRIPT_NAME
    )


def _by_name(catalog: Catalog, name: str, runs: str) -> Finding:
    words = words_in(name) if name not in ("", "all") else ["build"]
    if has_word(catalog, words, "outside"):
        reason = f"{runs}, which acts on the outside by its name"
        return Finding("project-script.outside", Grade.REVIEW, (Effect.NETWORK,), reason)
    ends = words[:1] + words[-1:]
    is_check = has_word(catalog, ends, "checks")
    formats = has_word(catalog, ends, "formatters") and "check" not in words
    rewrites = formats or (is_check and has_word(catalog, words, "fixes"))
    is_aimed = has_word(catalog, words, "production") and not _builds(name)
    if re.fullmatch(r"[\w:#-]*", name) and not (is_aimed or has_word(catalog, words, "others")):
        if rewrites:
            reason = f"{runs}, which rewrites sources by its name"
            return Finding("project-script.edit", Grade.EDIT, (Effect.WRITE_LOCAL,), reason)
        if is_check:
            reason = f"{runs}, a check by its name"
            return Finding("project-script.check", Grade.CHECK, (Effect.EXEC,), reason)
    return review_finding("task.unknown", f"{runs}, which is not named as a check")


def _builds(name: str) -> bool:
    return not {"build", "compile"}.isdisjoint(words_in(name))


def _passed_on(catalog: Catalog, word: str) -> Finding | None:
    """What is wrong with handing `word` to the unknown program behind a script."""
    if isinstance(word, DynamicArg) and word.may_be_option:
        return at_run_time(word)
    if word.startswith("-"):
        is_harmless = word == "--" or has_word(catalog, [word.partition("=")[0]], "options")
    else:
        # A bare word could be a subcommand of that program.
        lists = ("fixes", "outside", "others")
        is_harmless = word != ":::" and not any(has_word(catalog, [word], each) for each in lists)
    if is_harmless and not re.search(r"[;&`<>]|\$\(", word):
        return None
    return review_finding("task.argument", f"passes {word} on to a project script")
