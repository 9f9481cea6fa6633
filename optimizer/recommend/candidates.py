"""Group, threshold, and grade the glob again: the safe rule for each gap, where there is one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optimizer.agents.claude.rules import bash_rule, parse_rule, single_spaced
from optimizer.agents.claude.settings import Scope
from optimizer.catalog import Grade
from optimizer.engine.fences import Fenced, fence
from optimizer.recommend.cases import Case
from optimizer.recommend.fence_costs import FenceCosts
from optimizer.recommend.folders import folder_rule
from optimizer.recommend.normalize import Shape
from optimizer.recommend.projects import Projects
from optimizer.recommend.study import Gap
from optimizer.redact import could_hold_secret

MAX_EXACT_LENGTH = 120

# Hashes, ids, ticket numbers and temporary paths do not come again.
_ONE_OFF = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![\w:.=-])\d{2,}(?![\w,.])|/tmp/")
_PERSONAL = re.compile(r"""(?:^|[\s="'(])(?:~|\$HOME|/(?!dev/null)|[A-Za-z]:[\\/])""")

_Form = tuple[str, bool]
"""The text of a rule, and whether a wildcard follows it."""


class Candidate(NamedTuple):
    """A safe rule and where it goes. `project` is empty for the user's own settings."""

    rule: str
    project: str
    scope: Scope
    grade: Grade
    fences: tuple[str, ...] = ()

    def covers(self, case: Case) -> bool:
        """Whether the rule matches a part of the call that no rule covers yet."""
        return self.project in ("", case.call.project) and any(map(self.matches, case.study.gaps))

    def matches(self, gap: Gap) -> bool:
        """Whether the rule matches one part."""
        rule = parse_rule(self.rule)
        return rule is not None and rule.matches(gap.text)


class Terms(NamedTuple):
    """What the user asks of a rule."""

    trust: Grade = Grade.CHECK
    min_count: int = 3
    shared: bool = False


class Vetting:
    """Remembers which rules were found safe, as several selections run on one history."""

    def __init__(self, projects: Projects) -> None:
        self.projects = projects
        self._fenced: dict[tuple[object, ...], Fenced | None] = {}

    def fenced(self, rule: str, shape: Shape, root: str, trust: Grade) -> Fenced | None:
        """How `rule` can be kept within `trust` in the project at `root`, if it can."""
        classifier = self.projects.get(root).classifier
        # Projects differ only in their paths, their manifests and their own patterns.
        is_local = shape.reads_manifest or "/" in rule or "." in rule
        key = (rule, trust, is_local and root, *classifier.catalog.patterns)
        if key not in self._fenced:
            self._fenced[key] = fence(rule, shape.program, trust, classifier)
        return self._fenced[key]


class Candidates:
    """The rules that a body of evidence earns."""

    def __init__(
        self, evidence: Sequence[Case], terms: Terms, vetting: Vetting, costs: FenceCosts
    ) -> None:
        self._terms, self._vetting, self._costs = terms, vetting, costs
        self._calls: Counter[_Form] = Counter()
        self._grades: dict[_Form, Grade] = {}
        self._sessions: dict[str, set[str]] = defaultdict(set)
        self._beyond_trust: dict[str, set[str]] = defaultdict(set)
        self._for_gap: dict[tuple[str, str, Grade], Candidate | None] = {}
        self._for_form: dict[tuple[str, _Form], Candidate | None] = {}
        self._for_path: dict[tuple[str, str], Candidate | None] = {}
        self.groups: dict[Candidate, list[Case]] = defaultdict(list)
        """The calls that need each candidate."""
        for case in [case for case in evidence if self._count(case)]:
            for candidate in {*filter(None, self._each(case))}:
                self.groups[candidate].append(case)

    def needs(self, case: Case) -> frozenset[Candidate] | None:
        """The candidates that together make the call run, or None if none do."""
        if not case.study.is_clearable:
            return None
        needed = set()
        for candidate in self._each(case):
            if not candidate or len(self.groups.get(candidate, ())) < self._terms.min_count:
                return None
            needed.add(candidate)
        return frozenset(needed) or None

    def is_too_rare(self, case: Case) -> bool:
        """Whether only the threshold keeps rules from being offered for the call."""
        return all(
            self.for_gap(case.call.project, gap)
            or self._calls[_forms(gap)[0]] < self._terms.min_count
            for gap in case.study.gaps
        )

    def for_gap(self, root: str, gap: Gap) -> Candidate | None:
        """The first safe and frequent rule for one part: obvious, narrowed or exact."""
        if gap.grade > self._terms.trust:
            return None
        key = (root, gap.text, gap.grade)
        if key not in self._for_gap:
            frequent = (form for form in _forms(gap) if self._is_frequent(form, gap))
            safe = filter(None, (self._vetted(root, form, gap.shape) for form in frequent))
            self._for_gap[key] = next((each for each in safe if each.matches(gap)), None)
        return self._for_gap[key]

    def for_path(self, root: str, path: str) -> Candidate | None:
        """The Read rule for a path outside the project at `root`, if one is harmless."""
        if (root, path) not in self._for_path:
            found = folder_rule(path, self._vetting.projects.get(root).workspace.home)
            # The client names its folder of task output after the project, which is no secret.
            if found and could_hold_secret(found.rule.replace(re.sub(r"\W|_", "-", root), "")):
                found = None
            self._for_path[root, path] = found and self._placed(
                found.rule, root, Fenced((), Grade.READ), found.is_for_project
            )
        return self._for_path[root, path]

    def _count(self, case: Case) -> bool:
        """Add the call to its groups, and say whether a rule could have to do with it."""
        study, forms = case.study, set()
        for gap in study.gaps:
            if gap.grade <= self._terms.trust:
                self._sessions[gap.text].add(case.call.session)
                for form in _forms(gap):
                    forms.add(form)
                    self._grades[form] = max(self._grades.get(form, gap.grade), gap.grade)
            elif study.lacks_only_bash_rules:
                self._beyond_trust[case.call.project].add(single_spaced(gap.text))
        for form in forms:
            self._calls[form] += 1
        return bool(forms or study.outside_paths)

    def _each(self, case: Case) -> Iterator[Candidate | None]:
        root = case.call.project
        for gap in case.study.gaps:
            yield self.for_gap(root, gap)
        for path in case.study.outside_paths:
            yield self.for_path(root, path)

    def _is_frequent(self, form: _Form, gap: Gap) -> bool:
        least = self._terms.min_count
        # With operands, a command must outlive its session to be worth an exact rule.
        lasts = form[1] or gap.shape.is_bare or len(self._sessions[gap.text]) >= min(least, 2)
        return lasts and self._calls[form] >= least

    def _vetted(self, root: str, form: _Form, shape: Shape) -> Candidate | None:
        if (root, form) not in self._for_form:
            rule = reusable_rule(*form, root)
            fenced = rule and self._vetting.fenced(rule, shape, root, self._terms.trust)
            self._for_form[root, form] = None
            if rule and fenced and self._holds_up(root, form, fenced.fences):
                is_relative = "/" in shape.program and not shape.program.startswith("/")
                fenced = fenced._replace(grade=max(fenced.grade, self._grades[form]))
                self._for_form[root, form] = self._placed(rule, root, fenced, is_relative)
        return self._for_form[root, form]

    def _holds_up(self, root: str, form: _Form, fences: tuple[str, ...]) -> bool:
        """Whether the history bears the rule out: it may show harms that the probes do not."""
        text, is_glob = form
        beyond = self._beyond_trust[root]
        matched = [each for each in beyond if is_glob and each.startswith(f"{text} ")]
        return (
            single_spaced(text) not in beyond
            and all(self._costs.catches(fences, each) for each in matched)
            and sum(len(self._costs.added(root, each)) for each in fences) < self._calls[form]
        )

    def _placed(
        self, rule: str, root: str, fenced: Fenced, is_for_project: bool
    ) -> Candidate | None:
        fences, grade = fenced
        if self._terms.shared:
            return (
                None if is_personal(rule) else Candidate(rule, root, Scope.PROJECT, grade, fences)
            )
        if grade is Grade.READ and not fences and not is_for_project:
            return Candidate(rule, "", Scope.USER, grade)
        return Candidate(rule, root, Scope.LOCAL, grade, fences)


def _forms(gap: Gap) -> list[_Form]:
    return [*((prefix, True) for prefix in gap.shape.prefixes), (gap.text, False)]


def reusable_rule(text: str, is_glob: bool = False, root: str = "/") -> str | None:
    """The rule for `text`, unless it holds a wildcard, a secret or what is typed only once."""
    within_project = text.replace(root, ".") if root != "/" else text
    is_plain = text.isprintable() and "*" not in text and "<<" not in text
    is_one_off = len(within_project) > MAX_EXACT_LENGTH or (
        not is_glob and _ONE_OFF.search(within_project)
    )
    if not is_plain or is_one_off or could_hold_secret(within_project):
        return None
    return bash_rule(text, wildcard=is_glob)


def is_personal(rule: str) -> bool:
    """Whether `rule` holds a path that only exists on one person's machine."""
    return bool(_PERSONAL.search(rule))
