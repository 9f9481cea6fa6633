"""Re-classify: grade each rule by all that it can match, not by the calls that it came from."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.settings import Scope
from optimizer.catalog import Grade
from optimizer.engine.analysis import UncoveredPart
from optimizer.engine.fences import Fenced, fence
from optimizer.engine.project import Projects
from optimizer.engine.replay import CallIndex, Candidate, catches
from optimizer.recommend import Options
from optimizer.recommend.group import Group
from optimizer.recommend.threshold import will_recur
from optimizer.rules import Rule
from optimizer.workspace.project import home_around

_EVERYDAY_EDIT = re.compile(r"[* ]--?(?:fix|write|w|apply|in-?place|i|auto-?correct|[aA]|format)\b")
_PERSONAL = re.compile(r"""(?:^|[\s="'(])(?:~|\$HOME|/(?!dev/null)|[A-Za-z]:[\\/])""")


class Vetter:
    """Decides whether a rule is safe in a project, and where it goes."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._fenced: dict[tuple[object, ...], Fenced | None] = {}

    def candidate(
        self, rule: Rule, part: UncoveredPart, root: str, options: Options
    ) -> Candidate | None:
        """`rule` with its fences and its file, if it is safe. `part` is a use of it."""
        outline = part.outline
        program = " ".join(outline.words[: outline.program]) if outline else ""
        fenced = self._fence(rule, part, root, options.trust, program)
        if fenced and self._cuts_into_own_rules(fenced, [root]):
            # Fences for this rule alone may miss what those for the whole program would catch.
            fenced = self._fence(rule, part, root, options.trust, "")
        if not fenced or self._cuts_into_own_rules(fenced, [root]):
            return None
        if (fenced.fences and not options.fences) or (
            options.shared and _suits_no_team(rule, fenced)
        ):
            return None
        # A rule never grades lower than a command that it came from.
        grade = max(fenced.grade, part.grade)
        local = Candidate(rule, root, Scope.LOCAL, grade, part.reason, fenced.fences)
        if options.shared:
            return local._replace(scope=Scope.PROJECT)
        names_project = root in rule.text.replace("~/", f"{home_around(root)}/")
        is_own_program = "/" in program and program[0] != "/"
        is_task_output = rule.text.startswith(("Read(//tmp", "Read(//private"))
        is_for_project = names_project or is_own_program or is_task_output
        everywhere = [project for project, _ in self._projects.opened]
        if grade > Grade.READ or is_for_project or self._cuts_into_own_rules(fenced, everywhere):
            return local
        return local._replace(project="", scope=Scope.USER)

    def _fence(
        self, rule: Rule, part: UncoveredPart, root: str, trust: Grade, program: str
    ) -> Fenced | None:
        if rule.tool != "Bash":
            return Fenced((), Grade.READ)
        classifier = self._projects.get(root).classifier
        # Projects differ only in their paths, their manifests and their own patterns.
        is_local = (
            not part.outline or part.outline.reads_manifest or not {"/", "."}.isdisjoint(rule.text)
        )
        key = (rule, trust, program, is_local and root, *classifier.catalog.patterns)
        if (known := self._fenced.get(key)) and known.is_local:
            key = (*key, root)
        if key not in self._fenced:
            self._fenced[key] = fence(rule, trust, classifier, program)
        return self._fenced[key]

    def _cuts_into_own_rules(self, fenced: Fenced, roots: Iterable[str]) -> bool:
        """Whether a new fence would stop something that one of the user's allow rules runs."""
        return any(
            _would_cut(each.rule, self._projects.get(root).permissions)
            for each in fenced.fences
            for root in dict.fromkeys(roots)
        )


@lru_cache(maxsize=4096)
def _would_cut(ask_rule: Rule, permissions: Permissions) -> bool:
    return permissions.would_be_cut_by(ask_rule)


def reclassify(
    groups: Iterable[Group], analyzed: CallIndex, options: Options, vetter: Vetter
) -> dict[Candidate, Group]:
    """The rules that stay within trust behind their fences, each with the uses that earn it."""
    safe: dict[Candidate, Group] = {}
    first: dict[tuple[object, ...], Candidate] = {}  # Several projects can earn one user rule.
    for rule, uses in groups:
        own = [u for u in uses if u.part.grade <= options.trust and rule in u.normalized.rules]
        trusted = Group(rule, own)
        for root, share in trusted.by_project().items() if len(own) >= options.min_count else ():
            if not will_recur(trusted, root, options.min_count):
                continue
            worst = max((use.part for use in share.uses), key=lambda part: part.grade)
            candidate = vetter.candidate(rule, worst, root, options)
            if candidate and _history_agrees(candidate, root, analyzed, options.trust):
                candidate = first.setdefault((rule, candidate.project, candidate.scope), candidate)
                safe.setdefault(candidate, Group(rule, [])).uses.extend(share.uses)
    return {candidate: own for candidate, own in safe.items() if own.calls >= options.min_count}


def is_personal(rule: Rule) -> bool:
    """Whether `rule` holds a path that only exists on one person's machine."""
    return bool(_PERSONAL.search(rule.text))


def _suits_no_team(rule: Rule, fenced: Fenced) -> bool:
    """An ask rule denies in headless runs, so a fence on `--fix` would stop teammates' CI."""
    edits = (each.rule.text for each in fenced.fences if each.grade is Grade.EDIT)
    return is_personal(rule) or any(map(_EVERYDAY_EDIT.search, edits))


def _history_agrees(candidate: Candidate, root: str, analyzed: CallIndex, trust: Grade) -> bool:
    """Whether no past call shows a harm that the catalog's probes did not."""
    for call, part in analyzed.uses_of(candidate.rule, root):
        if part.grade <= trust or (part.is_graded_by_value and not candidate.rule.is_exact):
            continue
        would_run = call.summary.is_clearable_in_project
        if would_run and not any(catches(each.rule, part.text) for each in candidate.fences):
            return False
    return True
