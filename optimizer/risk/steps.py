"""The steps of a project script. Each must be known to be harmless, or be the project's code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from optimizer.catalog import Catalog, Grade
from optimizer.catalog.arguments import DynamicArg, is_unknown
from optimizer.errors import PermoptError
from optimizer.risk.matching import finding_of
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.state import ShellState, Values
from optimizer.risk.verdict import Finding, FindingKind, Segment, review_finding
from optimizer.tasks import Step
from optimizer.workspace.paths import native, resolve
from optimizer.workspace.places import Place

# These matter in a command that an agent wrote. In a project script, they are the author's choice.
_SETTLED = (
    FindingKind.VARIABLE_SET,
    FindingKind.COMPUTED,
    FindingKind.UNKNOWN_OPTION,
    FindingKind.DOWNLOAD,
    FindingKind.FUNCTION,
)
_UNSEEN_CODE = (FindingKind.PROGRAM_FILE, FindingKind.INLINE_CODE, FindingKind.UNKNOWN_PROGRAM)
# What a variable may come to hold: after `A=`, `A+=(`, `${A:-` or `$(echo`.
_KEPT_FOR_LATER = r"""(?:\w\+?=|\$\{\w+:?[-+]|echo (?=-))(\([^)]*|"[^"]*|'[^']*|\S*)"""
# As in `node_modules/.bin/jest`, `vendor/bin/rector` and `mvdan.cc/gofumpt@latest`.
_IN_A_PACKAGE = r"(?:.*node_modules|.*vendor/bin|[\w-]+\.[a-z.]+)/(.+)"


class Steps:
    """Grades the steps of one script, and adds the harm in them to the command that runs it."""

    def __init__(self, part: SegmentBuilder) -> None:
        self._part, self._shell = part, part.shell
        self._has_known_work = False
        self._unseen_code = 0
        self._functions: set[str] = set()
        self.text = ""
        """The script's own text, if it has only one step."""
        self.took_arguments = False
        """Whether the script's arguments reach a known program, which has graded them."""

    @property
    def is_plain(self) -> bool:
        """Whether the catalog knows every step, so that the script's name does not matter."""
        return self._has_known_work and not self._unseen_code

    def grade(self, name: str, steps: Sequence[Step], passed: Sequence[str]) -> None:
        """Grade the script `name`. The arguments `passed` go to the end of its own text."""
        shell = self._shell
        if shell.step_folders:
            # Packages that build each other would be graded over and over, so each step is graded
            # once for a command. What this part shows then depends on what came before it.
            self._part.is_self_contained = False
        else:
            shell.graded_steps.clear()
            shell.loose_options.clear()
        self.text = steps[0].text if len(steps) == 1 else ""
        fresh = [step for step in steps if self._is_first_visit(step, self._part.aim)]
        self._has_known_work = self._has_known_work or len(fresh) < len(steps)
        for step in fresh:
            before = self._unseen_code
            self._grade_step(step, self._part.aim)
            acts_outside = has_word(shell.catalog, words_in(step.name), "outside")
            if step.name != name and acts_outside and self._unseen_code > before:
                reason = f"its {step.name} step acts on the outside by its name"
                self._part.findings.append(review_finding("project-script.outside", reason))
                shell.graded_steps[step, self._part.aim].append(self._part.findings[-1])
        if passed and not any(map(is_unknown, passed)):
            own = {step.folder: step for step in reversed(steps) if step.name == name}
            took = [self._grade_arguments(step, passed) for step in own.values()]
            self.took_arguments = bool(took) and all(took)

    def _is_first_visit(self, step: Step, aim: str) -> bool:
        """On a later visit, the harm that the first one found is taken over."""
        graded = self._shell.graded_steps
        if (step, aim) in graded:
            self._part.findings += graded[step, aim]
            return False
        graded[step, aim] = []
        return True

    def _grade_step(self, step: Step, aim: str) -> None:
        start, loose = len(self._part.findings), self._shell.loose_options
        loose.update(_options_in(" ".join([step.values, *re.findall(_KEPT_FOR_LATER, step.text)])))
        segments = self._segments(step, aim)
        loose.update(*(_options_in(each.text) for each in segments if _unseen_code_in(each)))
        for segment in segments:
            for finding in self._harm_in(segment, step):
                reason = f"its {step.name} step runs {segment.text}: {finding.reason}"
                finding = finding._replace(paths=segment.changed_by(finding))
                told = finding if finding.step else finding._replace(reason=reason, step=step.name)
                self._part.findings.append(told)
        self._shell.graded_steps[step, aim] += dict.fromkeys(self._part.findings[start:])

    def _grade_arguments(self, step: Step, passed: Sequence[str]) -> bool:
        """Grade `vitest run -u` for `npm test -- -u`. False if no known program gets them."""
        import shlex

        ending = shlex.join(passed)
        segments = self._segments(step._replace(text=f"{step.text.rstrip()} {ending}"))
        last = segments[-1] if segments else None
        if not (last and last.layers and last.text.endswith(f" {ending}")):
            return False
        if any(
            finding.kind in (*_UNSEEN_CODE, FindingKind.UNKNOWN_SCRIPT) for finding in last.findings
        ):
            return False
        usual = {f for segment in self._segments(step)[-1:] for f in segment.findings}
        self._part.findings += [
            f for f in last.findings if f not in usual and f.grade > Grade.CHECK
        ]
        self._part.accesses += last.accesses
        self._part.layers += [layer._replace(length=0) for layer in last.layers]
        return not any(isinstance(word, DynamicArg) and word.may_be_option for word in passed)

    def _segments(self, step: Step, aim: str = "") -> list[Segment]:
        shell = self._shell
        state = ShellState.fresh(shell.workspace.home, step.folder, aim or self._part.aim)
        if "${" in step.folder:  # The manifest computes it.
            state.folders = ()
        shell.step_folders.append(step.folder)
        try:
            return shell.nested(step.text, state)
        finally:
            shell.step_folders.pop()

    def _harm_in(self, segment: Segment, step: Step) -> Iterator[Finding]:
        """The findings of one command of a step that raise the script's grade."""
        if unseen := _unseen_code_in(segment):
            yield from self._harm_in_unseen_code(segment, unseen, step)
        yield from _hazards_by_variable(segment, self._shell.loose_options)
        for finding in segment.findings:
            if finding.kind is FindingKind.SCRIPT_NAME:
                self._unseen_code += 1
            elif finding.kind is FindingKind.FUNCTION:
                self._functions.add(finding.file)
            if finding.grade is Grade.READ or segment.is_tidying(finding):
                continue
            if finding.kind is FindingKind.CATALOG and finding.grade <= Grade.EDIT:
                self._has_known_work = True
            if finding.grade > Grade.CHECK and not _is_settled(finding, segment, bool(unseen)):
                # The author knows where `rm -rf "$OUT"` leads, so it is no cause for alarm.
                is_guess = any(Place.UNKNOWN in access.places for access in segment.accesses)
                is_guess = is_guess and finding.grade < Grade.CRITICAL and not finding.step
                yield (
                    finding._replace(grade=min(finding.grade, Grade.RISKY)) if is_guess else finding
                )

    def _harm_in_unseen_code(
        self, segment: Segment, finding: Finding, step: Step
    ) -> Iterator[Finding]:
        """Grade a step that runs a file: a shell script by its text, other code by its name."""
        catalog = self._shell.catalog
        program, *arguments = segment.layers[-1].plain.split() if segment.layers else [""]
        if program in self._functions or has_word(catalog, [program], "starters"):
            return
        if finding.step:
            return  # A script within this one has judged it.
        invocation = segment.innermost
        if invocation and (command := _installed_tool(catalog, invocation.rest)):
            self._grade_file(step._replace(text=command), segment)
        is_for_shell = invocation is not None and invocation.entry.language == "shell"
        try:
            text = _shell_script(finding.file, segment.folders, step.folder, is_for_shell)
        except PermoptError as error:
            yield review_finding("manifest.unreadable", str(error))
            return
        if text is not None:
            self._grade_file(step._replace(text=text), segment)
        else:
            self._unseen_code += 1
        if finding.kind is FindingKind.INLINE_CODE:
            if not _only_copies(catalog, " ".join(arguments)):
                yield finding
            return
        name = program if text is None else ""
        words = words_in(" ".join([name, *(word.rpartition("/")[2] for word in arguments)]))
        if telling := next((w for w in words if _raises(catalog, w)), None):
            yield review_finding(
                "step.word", f"permopt cannot see what it does, and it says {telling}"
            )
        elif segment.aim and "build" not in words:
            from optimizer.risk.aims import aimed_at

            yield aimed_at(segment.aim)._replace(grade=Grade.REVIEW)
        elif finding.kind is FindingKind.UNKNOWN_PROGRAM and not _is_named_as_check(
            catalog, words[:3]
        ):
            yield finding._replace(kind=FindingKind.DOUBT)
        elif any("://" in word for word in arguments):
            yield review_finding("step.word", "permopt cannot see what it does with that address")

    def _grade_file(self, step: Step, caller: Segment) -> None:
        for folder in caller.folders or (step.folder,):
            there = step._replace(folder=folder)
            if self._is_first_visit(there, caller.aim):
                self._grade_step(there, caller.aim)


def _unseen_code_in(segment: Segment) -> Finding | None:
    return next((finding for finding in segment.findings if finding.kind in _UNSEEN_CODE), None)


def _options_in(text: str) -> list[str]:
    return re.findall(r"(?:(?<![\w-])|(?<=:-))--?[A-Za-z][\w-]*", text)


def _hazards_by_variable(segment: Segment, options: set[str]) -> Iterator[Finding]:
    """`eslint $FLAGS` rewrites sources if `--fix` is among the `options` that $FLAGS may hold."""
    for invocation in (layer.invocation for layer in segment.layers if layer.invocation):
        if any(isinstance(w, DynamicArg) and w.may_be_option for w in invocation.arguments):
            for hazard in invocation.entry.hazards:
                if hazard.grade > Grade.CHECK and hazard.options & options and not hazard.value:
                    yield finding_of(hazard)._replace(grade=min(hazard.grade, Grade.RISKY))


def _installed_tool(catalog: Catalog, words: Sequence[str]) -> str:
    """The plain command for a known tool that an interpreter starts from an installed package.

    `node_modules/jest/bin/jest.js` and `-u` give `jest -u`.
    """
    import shlex

    path = re.fullmatch(_IN_A_PACKAGE, words[0]) if words else None
    names = reversed(re.findall(r"(?<![^/])[\w-]+", path[1])) if path else ()
    tool = next(filter(catalog.entry, names), None)
    return shlex.join((tool, *words[1:])) if tool else ""


def words_in(name: str) -> list[str]:
    """`test:e2eProd` has the words test, e2e and prod."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def has_word(catalog: Catalog, words: Sequence[str], key: str) -> bool:
    """Whether one of `words` is in the list `key` under [tasks] in conventions.toml."""
    return not set(words).isdisjoint(catalog.conventions["tasks"][key].split())


def _is_settled(finding: Finding, segment: Segment, runs_unseen_code: bool) -> bool:
    """Whether a finding is only a doubt about text that the script's author wrote on purpose."""
    if finding.grade > Grade.REVIEW or finding.step:
        return False
    invocation = segment.innermost
    if finding.kind is FindingKind.VARIABLE_USED:
        return not (invocation and invocation.entry.prints == "arguments")
    if finding.kind is FindingKind.COMPUTED:
        return invocation is not None or runs_unseen_code or not segment.layers
    if finding.kind is FindingKind.SCRIPT_NAME:
        return finding.id == "task.unknown"
    # An interpreter is graded for the code that it runs, which has been looked at.
    is_interpreter = runs_unseen_code and invocation and finding.id == invocation.entry.id
    return finding.kind in (*_SETTLED, *_UNSEEN_CODE) or bool(is_interpreter)


def _raises(catalog: Catalog, word: str) -> bool:
    return any(has_word(catalog, [word], key) for key in ("outside", "fixes", "acts"))


def _is_named_as_check(catalog: Catalog, words: list[str]) -> bool:
    """`lockfile-lint` and `tool test` are. `ko build` is not, as many builders also publish."""
    checks = [word for word in words if word not in ("build", "compile")]
    return has_word(catalog, checks, "checks") or any(word.endswith("lint") for word in words)


def _only_copies(catalog: Catalog, code: str) -> bool:
    """Whether inline code calls nothing but the functions with which builds copy files."""
    called = re.findall(r"([\w\]`]*)\s*\(", code)
    known = catalog.conventions["tasks"]["inline_calls"].split()
    return all(name in known for name in called) and not re.search(r"(?i)env|[`$]", code)


def _shell_script(word: str, folders: Values, likely_folder: str, is_for_shell: bool) -> str | None:
    """The text of the program file `word`, or None if it is not a shell script."""
    from optimizer.tasks.files import read, runs_in_shell

    ending = os.path.splitext(word)[1]
    is_named_as_one = ending in (".sh", ".bash", ".zsh")
    if not word or (ending and not (is_named_as_one or is_for_shell)):
        return None
    path = resolve(word, folders[0] if folders else likely_folder, "")
    # A shell's file that is not where it was sought may lie elsewhere. A `.env` is just not set up.
    may_be_elsewhere = is_for_shell and (is_unknown(word) or not folders) and ".env" not in word
    if not (is_named_as_one or may_be_elsewhere or os.path.isfile(native(path))):
        return None  # A program that an earlier step builds, or a package of `go run`.
    text = read(path)
    return text if runs_in_shell(text) and "\0" not in text[:100] else None
