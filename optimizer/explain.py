"""One command, explained: would it prompt, what decides each part, and what would help."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from optimizer.agents.claude.judge import Cause, PartRuling, Ruling
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule
from optimizer.agents.claude.settings import (
    Scope,
    WrittenRule,
    is_trusted,
    needs_trust,
    untrusted,
    usual_start,
)
from optimizer.agents.claude.tools import judge_tool
from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis, AnalyzedPart, UncoveredPart
from optimizer.engine.project import Project, Projects, open_project
from optimizer.engine.reach import reach
from optimizer.engine.replay import Candidate, catches
from optimizer.errors import PermoptError
from optimizer.gate.options import Policy
from optimizer.recommend import Options
from optimizer.recommend.extract import outside_path, summarize_tool, uncovered_part
from optimizer.recommend.normalize import rules_matching
from optimizer.recommend.reclassify import Vetter
from optimizer.recommend.threshold import is_reusable
from optimizer.risk import Segment
from optimizer.rules import READING_TOOLS, SHELL_TOOLS, Decision, Mode
from optimizer.shell import Command
from optimizer.workspace import Workspace
from optimizer.workspace.paths import resolve

_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")
_TOOLS = (
    *SHELL_TOOLS,
    *READING_TOOLS,
    *_EDITING_TOOLS,
    "WebFetch",
    "WebSearch",
    "Skill",
    "PowerShell",
)
_TOOL_CALL = re.compile(rf"(?s)({'|'.join(_TOOLS)}|mcp__[\w.-]+)(?:\((.*)\))?")
_UNTRUSTED = (
    "This workspace is not trusted, so the client ignores what its settings allow. "
    "Read them, then start Claude Code here and accept its trust dialog."
)


class NearMiss(NamedTuple):
    """An allow rule that looks as if it should match, and why it does not."""

    rule: WrittenRule
    reason: str


class ExplainedPart(NamedTuple):
    """One simple command, as the client and permopt see it."""

    ruling: PartRuling
    segment: Segment | None
    near_miss: NearMiss | None = None
    helps: tuple[Candidate, ...] = ()
    """The safe rules that it lacks."""
    why_no_rule: str = ""


class Explanation(NamedTuple):
    """What happens to a call, and why."""

    command: str
    mode: Mode
    ruling: Ruling
    """The client's, after the hook has had its say if it is installed."""
    grade: Grade
    parts: tuple[ExplainedPart, ...]
    hook_would_approve: bool

    @property
    def goes_to_classifier(self) -> bool:
        """Whether the client asks its classifier rather than the user."""
        is_forced = self.ruling.cause in (Cause.RULE, Cause.HOOK)
        is_open = self.ruling.decision is Decision.ASK and not is_forced
        return is_open and self.mode.has_classifier

    @property
    def helps(self) -> list[Candidate]:
        """The rules that together make the command run; none if some obstacle would remain."""
        if not self.ruling.clearable or any(part.why_no_rule for part in self.parts):
            return []
        return list(dict.fromkeys(rule for part in self.parts for rule in part.helps))


class Explainer:
    """Explains commands that run in `workspace.cwd`, under the settings in force there."""

    def __init__(self, workspace: Workspace, settings_files: Sequence[str], trust: Grade) -> None:
        self._arguments = workspace, settings_files, trust
        self._cwd, self._root, self._options = workspace.cwd, workspace.root, Options(trust)
        self._once_trusted = self.project = open_project(usual_start(workspace), settings_files)
        if is_trusted(workspace) is False:
            files = [untrusted(f) if needs_trust(f, workspace) else f for f in self.project.files]
            self.project = Project(self.project.workspace, files)
        projects = Projects(settings_files)
        projects.opened[self._root, self._root] = self.project
        self._vetter = Vetter(projects)
        # The commands of a batch differ, but their parts recur.
        self._help_for = lru_cache(maxsize=4096)(self._rule_or_reason)

    def __reduce__(self) -> tuple[type[Explainer], tuple[Workspace, Sequence[str], Grade]]:
        return Explainer, self._arguments

    @property
    def default_mode(self) -> Mode:
        """The mode in which the settings start a session."""
        return Mode(
            next((file.default_mode for file in self.project.files if file.default_mode), "")
        )

    def explain(self, command: str, mode: Mode) -> Explanation:
        """A shell command, or a call such as `WebFetch(https://docs.rs)`, in the mode `mode`."""
        tool, target = _tool_in(command)
        if tool in SHELL_TOOLS:
            return self._command(target, mode)._replace(command=command)
        if tool in READING_TOOLS:
            target = resolve(target, self._cwd, self.project.workspace.home)
        project = self.project
        ruling = judge_tool(
            tool, target, project.permissions, project.as_seen_from(self._cwd), mode
        )
        summary = summarize_tool(ruling, tool, target, project, self._cwd)
        helps = tuple(
            Candidate(rule, self._root, Scope.LOCAL, each.grade, each.reason)
            for each in (summary.uncovered if summary.is_clearable else ())
            for rule in rules_matching(each, self._root).rules
            if is_reusable(rule, self._root)
        )
        said = ruling.decision, ruling.cause, ruling.reason, ruling.rule
        why = "No rule is offered for it." * bool(summary.uncovered and not helps)
        own = PartRuling(Command(command, (), (), ()), command, *said)
        grade = Grade.READ if tool in READING_TOOLS and not why else Grade.REVIEW
        grade = max((each.grade for each in helps), default=grade)
        part = ExplainedPart(own, None, None, helps, why)
        return Explanation(command, mode, ruling, grade, (part,), hook_would_approve=False)

    def _command(self, command: str, mode: Mode) -> Explanation:
        analysis = Analysis(self.project, command, self._cwd, mode)
        ruling = self._with_trust(analysis)
        if (answer := analysis.installed_answer) and answer.harm:
            reason = f"The hook's guard stops it: {answer.harm[1].reason}."
            ruling = Ruling(answer.decision, ruling.parts, Cause.HOOK, reason, clearable=False)
        elif answer and ruling.decision is Decision.ASK:
            ruling = Ruling(Decision.ALLOW, ruling.parts, Cause.HOOK, "The hook approves it.")
        asks = ruling.decision is Decision.ASK
        hook = analysis.hook_answer(Policy(self._options.trust)) if asks else None
        would_approve = hook is not None and hook.decision is Decision.ALLOW
        parts = tuple(self._part(part, analysis) for part in analysis.parts)
        return Explanation(command, mode, ruling, analysis.verdict.grade, parts, would_approve)

    def _with_trust(self, analysis: Analysis) -> Ruling:
        """The ruling, which blames an untrusted workspace if that is all that is in the way."""
        ruling = analysis.ruling
        if ruling.decision is Decision.ALLOW or self.project is self._once_trusted:
            return ruling
        trusted = Analysis(self._once_trusted, analysis.command, self._cwd, analysis.mode).ruling
        if trusted.decision is not Decision.ALLOW:
            return ruling
        blamed = ruling._replace(cause=Cause.UNTRUSTED, reason=_UNTRUSTED)
        return blamed._replace(rule=trusted.rule, clearable=False)

    def _part(self, part: AnalyzedPart, analysis: Analysis) -> ExplainedPart:
        ruling, segment = part
        if ruling.decision is Decision.ALLOW:
            return ExplainedPart(ruling, segment)
        miss = _near_miss(ruling, segment, self.project.permissions) if ruling.needs_rule else None
        unhelped = ExplainedPart(ruling, segment, miss)
        if not ruling.clearable:
            return unhelped._replace(why_no_rule="No allow rule lifts this.")
        if ruling.needs_rule and (
            meant := self.project.restriction_on_plain_form(analysis.verdict)
        ):
            why = f"No rule is offered, as it would get around your rule {meant.text}."
            return unhelped._replace(why_no_rule=why)
        lacking = [outside_path(path, self._root) for path in ruling.outside_paths]
        lacking += [uncovered_part(part)] if ruling.needs_rule else []
        helps = []
        for each in lacking:
            if isinstance(found := self._help_for(each), str):
                return unhelped._replace(why_no_rule=found)
            helps.append(found)
        return unhelped._replace(helps=tuple(helps))

    def _rule_or_reason(self, part: UncoveredPart) -> Candidate | str:
        return self._safe_rule(part) or self._why_no_rule(part)

    def _safe_rule(self, part: UncoveredPart) -> Candidate | None:
        """The widest safe rule, but no fences for a command that has no arguments to vary."""
        rules = rules_matching(part, self._root).rules if part.grade <= self._options.trust else ()
        is_bare = part.outline is not None and len(part.outline.words) == part.outline.head
        for rule in (rule for rule in rules if is_reusable(rule, self._root)):
            found = self._vetter.candidate(rule, part, self._root, self._options)
            is_fenced_off = found and any(catches(ask, part.text) for ask in found.ask_rules)
            if found and not is_fenced_off and not (is_bare and found.fences):
                return found
        return None

    def _why_no_rule(self, part: UncoveredPart) -> str:
        if part.tool == "Read":
            if part.text.startswith("/dev/"):
                return "No Bash rule lifts this."
            return (
                "No Bash rule lifts this. A folder that you trust can go in additionalDirectories."
            )
        if part.grade.tier == "red":
            return f"No safe rule: it is {part.grade}, and red is never offered."
        if part.grade > self._options.trust:
            higher = f"; --trust {part.grade} would allow one" if part.grade <= Grade.EDIT else ""
            return f"No safe rule: it is graded {part.grade}{higher}."
        wildcards = [rule for rule in rules_matching(part, self._root).rules if not rule.is_exact]
        found = reach(wildcards[-1], self.project.classifier) if wildcards else None
        is_too_wide = found and found.grade > self._options.trust
        wide = (
            f"{wildcards[-1].text} would also run {found.witness}, and "
            if found and is_too_wide
            else ""
        )
        return f"No safe rule: {wide}an exact rule would not fit or not be used again."


def _tool_in(text: str) -> tuple[str, str]:
    """`Read(~/a)` gives `Read` and `~/a`. Any text that names no tool is a command for Bash."""
    call = _TOOL_CALL.fullmatch(text.strip())
    if call and call[1] in _EDITING_TOOLS:
        raise PermoptError("The permission mode governs file edits, so permopt leaves them out.")
    if call and call[1] == "PowerShell":
        raise PermoptError("permopt does not know when the client prompts for PowerShell.")
    return (call[1], call[2] or "") if call else ("Bash", text)


def _near_miss(
    part: PartRuling, segment: Segment | None, permissions: Permissions
) -> NearMiss | None:
    """The allow rule that comes closest to a part that no rule covers."""
    allowed = permissions.bash[Decision.ALLOW]
    if written := allowed.find([part.text]):
        rule = parse_rule(written.text)
        is_ignored = rule is not None and ignored_in_auto_mode(rule)
        return (
            NearMiss(written, "auto mode ignores rules that run any code") if is_ignored else None
        )
    for text, reason in _other_spellings(part, segment):
        if written := allowed.find([text]):
            return NearMiss(written, reason)
    words = part.text.split(None, 12)
    for count in range(len(words) - 1, 0, -1):
        if written := allowed.exact.get(" ".join(words[:count])):
            return NearMiss(written, "it is exact, and the command has more arguments")
    for index in range(1, min(len(part.text), 100)):
        splits_a_word = not part.text[index].isalnum() and part.text[index] != " "
        if splits_a_word and (written := allowed.find([part.text[:index]])):
            return NearMiss(
                written, f"it stops at a word's end, and the word goes on with {part.text[index]}"
            )
    return None


def _other_spellings(part: PartRuling, segment: Segment | None) -> Iterator[tuple[str, str]]:
    command = part.command
    yield " ".join(part.text.split()), "an exact rule must match the spaces too"
    if command.assignments:
        names = ", ".join(assignment.name for assignment in command.assignments)
        yield " ".join(word.raw for word in command.words), f"the command starts by setting {names}"
    yield " ".join(word.text for word in command.words), "rules compare text, so the quotes count"
    for depth, layer in enumerate(segment.layers if segment else ()):
        if depth:
            yield layer.plain, f"the client does not look past {command.words[0].text}"
        elif "/" in command.words[0].text:
            yield layer.plain, "the program is written with its path"
        else:
            yield layer.plain, "an option stands before the subcommand"
    yield f"{part.text} x", "with two wildcards, the last one needs an argument"
