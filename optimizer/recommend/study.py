"""What the client, the classifier and the hook each make of one command."""

from __future__ import annotations

from typing import NamedTuple

from optimizer.agents.claude.hook_entry import installed_trust
from optimizer.agents.claude.judge import Cause, PartRuling, judge
from optimizer.agents.claude.settings import Decision
from optimizer.catalog import Grade
from optimizer.engine.project import Project
from optimizer.errors import ShellSyntaxError
from optimizer.gate.guard import Guard
from optimizer.recommend.normalize import Shape, normalize
from optimizer.recommend.obstacles import Obstacle, obstacle_of
from optimizer.risk import Segment, Verdict
from optimizer.risk.verdict import grade_of
from optimizer.shell import Script, parse
from optimizer.workspace.places import Place

UNATTENDED_MODES = ("bypassPermissions", "auto")
"""Modes in which a missing rule raises no prompt."""


class Gap(NamedTuple):
    """A part of a command that no rule covers."""

    text: str
    grade: Grade
    reason: str
    shape: Shape


class Study(NamedTuple):
    """Plain facts about a command. They are kept for every call, so they hold no trees."""

    decision: Decision
    """The client's, as in Manual mode where the call ran unattended."""
    is_by_rule: bool = False
    """Whether one of the user's rules has a part in that decision."""
    is_clearable: bool = False
    """Whether rules for `gaps` and `outside_paths` would make it run."""
    gaps: tuple[Gap, ...] = ()
    outside_paths: tuple[str, ...] = ()
    obstacle: Obstacle = Obstacle.MANUAL
    subject: str = ""
    """The program or folder that `obstacle` is about."""
    hook_approves: bool = False
    alarm: Decision | None = None
    """What the hook's guard would do."""
    harm: Gap | None = None
    """The part that alarms the guard, where today's rules let it run."""

    @property
    def lacks_only_bash_rules(self) -> bool:
        """Whether rules for `gaps` alone would make it run."""
        return self.is_clearable and not self.outside_paths


class Examiner:
    """Studies the commands of one project."""

    def __init__(self, project: Project, trust: Grade) -> None:
        self._project = project
        self._trust = trust
        self._approver = project.approver()
        self._installed_trust = installed_trust(project.files)
        self._gaps: dict[tuple[str, Grade], Gap] = {}

    def study(self, command: str, cwd: str, mode: str) -> Study:
        """`command`, run in `cwd` by a client that started in the project's current folder."""
        project, script = self._project, _parsed(command)
        seen_by_client = project.workspace._replace(root=project.workspace.cwd, cwd=cwd)
        manual_mode = "default" if mode in ("bypassPermissions", "dontAsk") else mode
        ruling = judge(command, project.permissions, seen_by_client, manual_mode, script)
        is_by_rule = ruling.rule is not None or any(part.rule for part in ruling.parts)
        if ruling.decision is Decision.DENY or (
            ruling.decision is Decision.ALLOW and not is_by_rule
        ):
            return Study(ruling.decision, is_by_rule)
        verdict = project.classifier.classify(command, script, cwd)
        alarm = Guard().alarm(verdict) if verdict.grade >= Grade.DESTRUCTIVE else None
        segments = {segment.text: segment for segment in sorted(verdict.segments, key=grade_of)}
        if ruling.decision is Decision.ALLOW:
            parts = (p for p in ruling.parts if alarm and p.command.text == alarm.segment.text)
            harm = next((self._gap(part, segments) for part in parts), None)
            return Study(Decision.ALLOW, True, alarm=alarm and alarm.decision, harm=harm)
        installed = self._installed_trust
        if installed is not None and self._approver.approves(command, verdict, installed, mode):
            return Study(Decision.ALLOW, True)
        if project.restricts_plain_form(verdict):
            is_asked = ruling.cause is Cause.RULE
            return Study(
                Decision.ASK, is_asked, obstacle=Obstacle.ASK_RULE, alarm=alarm and alarm.decision
            )
        obstacle, subject = obstacle_of(ruling, verdict, self._trust)
        outside = ruling.outside_paths
        return Study(
            Decision.ASK,
            is_by_rule=ruling.cause is Cause.RULE,
            is_clearable=ruling.clearable and not (outside and _touches_secret(verdict)),
            gaps=tuple(self._gap(part, segments) for part in ruling.parts if part.needs_rule),
            outside_paths=outside,
            obstacle=obstacle,
            subject=subject,
            hook_approves=self._approver.approves(command, verdict, self._trust, mode),
            alarm=alarm and alarm.decision,
        )

    def _gap(self, part: PartRuling, segments: dict[str, Segment]) -> Gap:
        segment = segments.get(part.command.text)
        if segment is None:
            return Gap(part.text, Grade.REVIEW, "was not graded", Shape(part.text, (), "", False))
        key = (part.text, segment.grade)
        if key not in self._gaps:
            shape = normalize(part.text, part.command, segment)
            self._gaps[key] = Gap(part.text, segment.grade, segment.reason, shape)
        return self._gaps[key]


def _parsed(command: str) -> Script | None:
    try:
        return parse(command)
    except ShellSyntaxError:
        return None


def _touches_secret(verdict: Verdict) -> bool:
    return any(Place.SECRET in access.places for s in verdict.segments for access in s.accesses)
