"""One command, explained: would it prompt, what decides each part, and what would help."""

from __future__ import annotations

from typing import NamedTuple

from optimizer.agents.claude.hook_entry import installed_options, installed_trust
from optimizer.agents.claude.judge import Cause, PartRuling, Ruling, judge
from optimizer.agents.claude.rules import bash_rule
from optimizer.agents.claude.settings import (
    Decision,
    is_trusted,
    needs_trust,
    untrusted,
    usual_start,
)
from optimizer.catalog import Grade
from optimizer.engine.project import project_under
from optimizer.engine.reach import reach
from optimizer.gate.guard import Guard
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.history import Call, Outcome
from optimizer.recommend.candidates import Candidate, Candidates, Terms, Vetting
from optimizer.recommend.cases import Case
from optimizer.recommend.fence_costs import FenceCosts
from optimizer.recommend.near_misses import NearMiss, near_miss
from optimizer.recommend.projects import Projects
from optimizer.recommend.study import Examiner, Gap
from optimizer.risk import Segment, Verdict
from optimizer.workspace import Workspace

_UNTRUSTED = (
    "This workspace is not trusted, so the client ignores what its settings allow. "
    "Read them, then start Claude Code here and accept its trust dialog."
)


class ExplainedPart(NamedTuple):
    """One simple command, as the client and permopt see it."""

    ruling: PartRuling
    segment: Segment | None
    near_miss: NearMiss | None = None
    helps: tuple[Candidate, ...] = ()
    """The safe rules that it lacks."""
    why_no_rule: str = ""


class Explanation(NamedTuple):
    """`decision` is the client's ruling, after the hook has had its say if it is installed."""

    command: str
    mode: str
    decision: Decision
    reason: str
    ruling: Ruling
    verdict: Verdict
    parts: tuple[ExplainedPart, ...]
    hook_would_approve: bool

    @property
    def helps(self) -> list[Candidate]:
        """The rules that together make the command run; none if some obstacle would remain."""
        if not self.ruling.clearable or any(part.why_no_rule for part in self.parts):
            return []
        return list(dict.fromkeys(rule for part in self.parts for rule in part.helps))


class Explainer:
    """Explains commands for a client that was started at the top of the current checkout."""

    def __init__(self, workspace: Workspace, projects: Projects, trust: Grade) -> None:
        self._workspace = workspace
        self._cwd, self._root = workspace.cwd, workspace.root
        self._start = usual_start(workspace).cwd
        self._trusted = self.project = projects.get(self._root, self._start)
        if is_trusted(workspace) is False:
            files = [untrusted(f) if needs_trust(f, workspace) else f for f in self.project.files]
            self.project = project_under(files, self.project.workspace)
        self._examiner = Examiner(self.project, trust)
        self._vetting, self._terms = Vetting(projects), Terms(trust, min_count=1)

    def __reduce__(self) -> tuple[type[Explainer], tuple[Workspace, Projects, Grade]]:
        return Explainer, (self._workspace, self._vetting.projects, self._terms.trust)

    @property
    def default_mode(self) -> str:
        """The mode in which the settings start a session."""
        mode = next((file.default_mode for file in self.project.files if file.default_mode), None)
        return "default" if mode in (None, "manual") else str(mode)

    def explain(self, command: str, mode: str) -> Explanation:
        """`command`, as run in the permission mode `mode`."""
        project = self.project
        seen_by_client = project.workspace._replace(root=self._start, cwd=self._cwd)
        ruling = judge(command, project.permissions, seen_by_client, mode)
        verdict = project.classifier.classify(command, cwd=self._cwd)
        if ruling.decision is not Decision.ALLOW and project is not self._trusted:
            once_trusted = judge(command, self._trusted.permissions, seen_by_client, mode)
            if once_trusted.decision is Decision.ALLOW:
                ruling = ruling._replace(
                    cause=Cause.UNTRUSTED,
                    reason=_UNTRUSTED,
                    rule=once_trusted.rule,
                    clearable=False,
                )
        study = self._examiner.study(command, self._cwd, mode)
        call = Call(
            "",
            "Bash",
            command,
            "",
            0,
            self._cwd,
            self._root,
            self._start,
            mode,
            Outcome.UNKNOWN,
            None,
        )
        case = Case(call, study, asks=True, is_prompt=True)
        candidates = Candidates([case], self._terms, self._vetting, FenceCosts([]))
        segments = {segment.text: segment for segment in verdict.segments}
        gaps = {gap.text: gap for gap in study.gaps}
        parts = tuple(
            self._part(part, segments.get(part.command.text), gaps.get(part.text), candidates)
            for part in ruling.parts
        )
        decision, reason = self._with_hook(command, ruling, verdict, mode)
        would_approve = decision is Decision.ASK and study.hook_approves
        return Explanation(command, mode, decision, reason, ruling, verdict, parts, would_approve)

    def _with_hook(
        self, command: str, ruling: Ruling, verdict: Verdict, mode: str
    ) -> tuple[Decision, str]:
        """The decision and its reason, once an installed hook has had its say."""
        workspace, files, *_ = self.project
        resolver, trust = SymlinkResolver(workspace), installed_trust(files)
        for options in installed_options(files) if ruling.decision is not Decision.DENY else ():
            if alarm := Guard.from_level(options.guard).alarm(verdict, resolver):
                return alarm.decision, f"The hook's guard stops it: {alarm.finding.reason}."
        approver = self.project.approver(resolver)
        may_lift = ruling.decision is Decision.ASK and trust is not None
        if may_lift and approver.approves(command, verdict, trust or Grade.READ, mode):
            return Decision.ALLOW, "The hook approves it."
        return ruling.decision, ruling.reason

    def _part(
        self, ruling: PartRuling, segment: Segment | None, gap: Gap | None, candidates: Candidates
    ) -> ExplainedPart:
        if ruling.decision is Decision.ALLOW:
            return ExplainedPart(ruling, segment)
        miss = near_miss(ruling, segment, self.project.permissions) if ruling.needs_rule else None
        if not ruling.clearable:
            return ExplainedPart(ruling, segment, miss, (), "No allow rule lifts this.")
        helps = [candidates.for_path(self._root, path) for path in ruling.outside_paths]
        if None in helps:
            why = (
                "No Bash rule lifts this. A folder that you trust can go in additionalDirectories."
            )
            return ExplainedPart(ruling, segment, miss, (), why)
        if gap:
            helps.append(candidates.for_gap(self._root, gap))
            if helps[-1] is None:
                return ExplainedPart(ruling, segment, miss, (), self._why_no_rule(gap))
        elif ruling.needs_rule:
            why = "No rule is offered, as one of your ask or deny rules is aimed at this call."
            return ExplainedPart(ruling, segment, miss, (), why)
        return ExplainedPart(ruling, segment, miss, tuple(filter(None, helps)))

    def _why_no_rule(self, gap: Gap) -> str:
        if gap.grade.tier == "red":
            return f"No safe rule: it is {gap.grade}, and red is never offered."
        if gap.grade > self._terms.trust:
            higher = f"; --trust {gap.grade} would allow one" if gap.grade <= Grade.EDIT else ""
            return f"No safe rule: it is graded {gap.grade}{higher}."
        rule = bash_rule(gap.shape.prefixes[-1], wildcard=True) if gap.shape.prefixes else None
        witness = rule and reach(rule, self.project.classifier).witness
        wide = f"{rule} would also run {witness}, and " if witness else ""
        return f"No safe rule: {wide}an exact rule would not fit or not be used again."
