"""The one analysis of a command: the client's ruling and permopt's grade, part by part."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from optimizer.agents.claude.judge import PartRuling, Ruling, judge
from optimizer.calls import Call
from optimizer.catalog import Grade
from optimizer.engine.project import Project, moved
from optimizer.errors import ShellSyntaxError
from optimizer.gate.decide import Answer
from optimizer.gate.options import Policy
from optimizer.risk import Segment, Verdict
from optimizer.rules import Decision, Mode
from optimizer.shell import Script, parse, walk


class AnalyzedPart(NamedTuple):
    """One simple command, as the client rules on it and as permopt grades it."""

    ruling: PartRuling
    segment: Segment | None
    """None where grading stopped at a limit before it got this far."""


class Analysis:
    """`command`, run in `cwd` under the project's settings. Each answer is found on demand."""

    def __init__(self, project: Project, command: str, cwd: str, mode: Mode = Mode.DEFAULT) -> None:
        self.project, self.command, self.cwd, self.mode = project, command, cwd, mode
        self._script = _parsed(command)

    @cached_property
    def ruling(self) -> Ruling:
        """What the client does with it."""
        project, where = self.project, self.project.as_seen_from(self.cwd)
        return judge(
            self.command, project.permissions, where, self.mode, self._script, project.sandbox
        )

    @property
    def verdict(self) -> Verdict:
        """The grade of the whole command."""
        return self._graded[0]

    @cached_property
    def parts(self) -> list[AnalyzedPart]:
        """Joined by their place in the tree, as the same text can run in two folders."""
        segments = self._graded[1]
        return [AnalyzedPart(part, segments.get(id(part.command))) for part in self.ruling.parts]

    def hook_answer(self, policy: Policy) -> Answer | None:
        """What a hook with `policy` says, as far as the client heeds it."""
        if self.mode is Mode.PLAN:
            policy = policy._replace(trust=None)
        return self.project.gate.decide(self.command, self.verdict, policy, self.mode)

    @cached_property
    def installed_answer(self) -> Answer | None:
        """The strictest that the installed hooks say. The client asks none past a deny rule."""
        policies = self.project.installed_policies if self.ruling.decision != Decision.DENY else ()
        answers = filter(None, map(self.hook_answer, policies))
        return max(answers, key=lambda answer: list(Decision).index(answer.decision), default=None)

    @cached_property
    def _graded(self) -> tuple[Verdict, dict[int, Segment]]:
        """A command from a checkout that is gone is graded as if it had run in the project."""
        project, script = self.project, self._script
        command, cwd = (
            moved(each, project.gone, project.workspace.root) for each in (self.command, self.cwd)
        )
        if command == self.command:
            return project.classifier.classify_by_node(command, script, cwd)
        twin = _parsed(command)
        verdict, segments = project.classifier.classify_by_node(command, twin, cwd)
        nodes = zip(walk(script or ()), walk(twin or ()), strict=False)
        return verdict, {id(old): segments[id(new)] for old, new in nodes if id(new) in segments}


def fill_in_stages(analyses: Iterable[Analysis]) -> None:
    """Judge them all and then grade those that ask, so that each has its answers ready.

    Staying in one stage for many commands is a tenth quicker than taking each through all stages.
    """
    for each in [each for each in analyses if each.ruling.decision is Decision.ASK]:
        _ = each.verdict


def _parsed(command: str) -> Script | None:
    try:
        return parse(command)
    except ShellSyntaxError:
        return None


class Outline(NamedTuple):
    """How the words of a command divide.

    `uv run ruff format --check src` has `uv run ruff` up to `program`, `format` up to `head`,
    and the position of `--check` in `modes`.
    """

    words: tuple[str, ...]
    program: int
    head: int
    modes: tuple[int, ...] = ()
    """The positions of the options that change what it does."""
    has_operands: bool = True
    is_exact_only: bool = False
    """Whether it runs a project script that no wildcard can hand arguments to."""
    reads_manifest: bool = False
    names_file: bool = False


class UncoveredPart(NamedTuple):
    """What a call lacks an allow rule for: a simple command, a path, an address or a tool."""

    tool: str
    text: str
    grade: Grade
    reason: str
    outline: Outline | None = None
    is_graded_by_value: bool = False
    """Whether only its values raise its grade, which no wildcard can judge."""


class RemainingCause(StrEnum):
    """Why a prompt stays."""

    NEEDS_EDIT_TRUST = "needs-edit-trust"
    YELLOW_CHOICE = "yellow-choice"
    LEFT_OUT = "left-out"
    NO_SAFE_RULE = "no-safe-rule"
    BELOW_THRESHOLD = "below-threshold"
    SYNTAX = "syntax"
    COMPUTED_CD = "computed-cd"
    OUTSIDE_PATH = "outside-path"
    OTHER_TOOL = "other-tool"
    UNKNOWN_PROGRAM = "unknown-program"
    INLINE_CODE = "inline-code"
    ASK_RULE = "ask-rule"
    NEW_ASK_RULE = "new-ask-rule"
    NOT_PREDICTED = "not-predicted"
    MANUAL = "rightly-manual"


class Summary(NamedTuple):
    """What is kept of an analysis for each call of a history: plain data, with no trees."""

    decision: Decision
    """The client's, as in the default mode where the call ran in bypass or dontAsk mode."""
    is_by_rule: bool = False
    """Whether one of the user's rules, or the installed hook, has a part in that decision."""
    is_clearable: bool = False
    """Whether allow rules for `uncovered` would make it run."""
    uncovered: tuple[UncoveredPart, ...] = ()
    cause: RemainingCause = RemainingCause.MANUAL
    subject: str = ""
    """The program or folder that `cause` is about."""
    hook: Decision | None = None
    """What a hook at the recommendation's trust would say."""
    harm: UncoveredPart | None = None
    """The part that the guard stops, where today's rules let it run."""

    @property
    def is_clearable_in_project(self) -> bool:
        """Whether it is clearable, and needs no path outside the project opened for that."""
        return self.is_clearable and all(part.tool != "Read" for part in self.uncovered)


class AnalyzedCall(NamedTuple):
    """A call of a history, and what today's settings make of it."""

    call: Call
    summary: Summary
    asks_in_default_mode: bool
    """By the transcript's record where there is one, and otherwise by the model of the client."""
    prompts: bool
    """Whether it asks in the mode in which it was really made."""

    @property
    def costs_attention(self) -> bool:
        """Whether it takes a prompt, or a trip to auto mode's classifier."""
        return self.prompts or (self.asks_in_default_mode and self.call.mode is Mode.AUTO)
