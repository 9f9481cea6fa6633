"""The green, yellow and red tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.rules import bash_rule
from optimizer.agents.claude.settings import Decision, Scope
from optimizer.catalog import Grade
from optimizer.recommend.additions import file_of
from optimizer.recommend.candidates import Candidate
from optimizer.recommend.plan import Offer, Plan, Recommended
from optimizer.recommend.withheld import Withheld
from optimizer.report.recommend.modes import modes_of
from optimizer.report.rows import Column, Rows
from optimizer.report.terminal import count, graded, indented, plain, short_path, shortened

_GREEN_ROWS = 10
_OTHER_ROWS = 5
_GRADE_LEGEND = {
    Grade.CHECK: "A check runs the project's own code, so it is allowed in that project only.",
    Grade.EDIT: "An edit is yellow: it makes a local change, but one that loses no work.",
}
_WIDE = 100
_BEFORE_WITNESS = 46
"""What the NO RULE table needs for its other columns."""


def print_green(out: Console, plan: Plan, show_all: bool) -> None:
    """The recommended rules, best first."""
    if not plan.rules:
        return
    shown = (
        plan.rules if show_all or len(plan.rules) <= _GREEN_ROWS + 2 else plan.rules[:_GREEN_ROWS]
    )
    names = project_names(each.candidate for each in plan.rules)
    numbers = {each.candidate: each.number for each in plan.rules}
    kinds = [kind for kind in ("prompts", "unattended") if getattr(plan.before, kind)]
    titles = ["Removes", _unattended_title(plan)][: len(kinds)]
    # Where the rule needs the room, its sessions move to the line below.
    has_sessions = out.width >= _WIDE or not (names and len(kinds) > 1)
    rows = Rows(
        Text(
            "RECOMMENDED" if plan.terms.trust is Grade.EDIT else "GREEN: recommended", "bold green"
        ),
        [
            *map(Column, titles + ["Sessions"] * has_sessions),
            Column("Grade", "<"),
            Column("Goes to", "<"),
        ],
    )
    for each in shown:
        candidate, credit = each.candidate, each.credit
        figures = [getattr(credit.removed, kind) for kind in kinds]
        figures += [credit.sessions] * has_sessions
        place = _place(out, candidate, names)
        cells = [*(Text(f"{n:,}") for n in figures), graded(candidate.grade), place]
        rows.add(each.number, plain(candidate.rule), cells, _notes(each, numbers, has_sessions))
    if hidden := plan.rules[len(shown) :]:
        sums = [Text(f"{sum(getattr(e.credit.removed, kind) for e in hidden):,}") for kind in kinds]
        rows.add(None, _more(len(hidden)), sums)
    rows.print(out)
    for line in _legend(plan, bool(names), len(kinds) > 1):
        out.print(indented(plain(line, "dim"), 4))


def print_offers(out: Console, offers: Sequence[Offer], show_all: bool) -> None:
    """The exact yellow rules and the ask rules, which are added only by number."""
    names = project_names(offer.choice.candidate for offer in offers)
    titles = {
        Decision.ALLOW: Text("YELLOW: your choice, added only with --also N", "bold yellow"),
        Decision.ASK: Text("ASK RULES: these run unprompted today; add with --also N", "bold red"),
    }
    for decision, title in titles.items():
        group = [offer for offer in offers if offer.choice.decision is decision]
        shown = [o for i, o in enumerate(group) if show_all or i < _OTHER_ROWS or o.is_picked]
        rows = Rows(title, [Column("Calls"), *([Column("Goes to", "<")] if names else [])])
        for number, choice, is_picked in shown:
            cells = [Text(f"{choice.calls:,}")]
            cells += [_place(out, choice.candidate, names)] if names else []
            rule = plain(choice.candidate.rule) + Text("  (picked)" * is_picked, "bold")
            refused = f"; refused {count(choice.refused, 'time')}" if choice.refused else ""
            rows.add(number, rule, cells, [plain(choice.reason + refused, "dim")])
        if len(shown) < len(group):
            rows.add(None, _more(len(group) - len(shown)), [])
        rows.print(out)


def print_withheld(out: Console, withheld: Sequence[Withheld], show_all: bool) -> None:
    """The obvious rules that reach too far, each with its witness. `show_all` adds the reasons."""
    rows = Rows(
        Text("NO RULE: these reach too far", "bold red"),
        [Column("Calls"), Column("Tier", "<"), Column("Witness: it would also run", "<")],
    )
    shown = withheld if show_all else list(filter(_is_surprising, withheld))[:_OTHER_ROWS]
    for each in shown:
        witness = plain(each.witness)
        witness.truncate(max(out.width - _BEFORE_WITNESS, 20), overflow="ellipsis")
        cells = [Text(f"{each.calls:,}"), graded(each.grade, each.grade.tier), witness]
        notes = [plain(each.reason, "dim")]
        notes += [plain(f"in full: {each.witness}", "dim")] * (witness != plain(each.witness))
        rows.add(None, plain(each.rule), cells, notes if show_all else ())
    if 0 < len(shown) < len(withheld):
        rows.add(None, _more(len(withheld) - len(shown)), [])
    rows.print(out)


def project_names(candidates: Iterable[Candidate]) -> dict[str, str]:
    """The shortest end of each project's path that tells it apart, if there are several."""
    roots = {candidate.project for candidate in candidates} - {""}
    uses = Counter(ending for root in roots for ending in _endings(root))
    return {
        root: next(ending for ending in _endings(root) if uses[ending] == 1 or ending == root)
        for root in (roots if len(roots) > 1 else ())
    }


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def _place(out: Console, candidate: Candidate, names: dict[str, str]) -> Text:
    name = names.get(candidate.project, str(candidate.scope))
    return shortened(name, 32 if out.width >= _WIDE else 16)


def _is_surprising(each: Withheld) -> bool:
    """What is left already names the local steps, and the yellow actions that are what they say."""
    plain_rules = (bash_rule(each.witness, wildcard=wildcard) for wildcard in (False, True))
    is_its_own_witness = each.rule in plain_rules
    return not (each.is_local_step or (is_its_own_witness and each.grade.tier == "yellow"))


def _unattended_title(plan: Plan) -> str:
    return modes_of(plan.before).replace(" or ", "/").capitalize()


def _more(number: int) -> Text:
    return Text(f"{number:,} more: see --all", "dim")


def _notes(each: Recommended, numbers: dict[Candidate, int], has_sessions: bool) -> list[Text]:
    candidate, credit = each.candidate, each.credit
    # An exact rule is its own example.
    examples = [e for e in credit.examples[:1] if not f"Bash({e}".startswith(candidate.rule[:-1])]
    if not has_sessions:
        examples = [": ".join((count(credit.sessions, "session"), *examples))]
    notes = [plain(text, "dim") for text in examples]
    if candidate.fences:
        globs = ", ".join(fence.removeprefix("Bash(")[:-1] for fence in candidate.fences)
        notes.append(plain(f"fences (still ask): {globs}", "dim"))
    if credit.partner in numbers:
        notes.append(Text(f"pays off together with {numbers[credit.partner]}", "dim"))
    if credit.refused:
        notes.append(Text(f"matches {count(credit.refused, 'refused call')}", "yellow"))
    return notes


def _legend(plan: Plan, has_many_projects: bool, has_unattended: bool) -> list[str]:
    scopes = {each.candidate.scope for each in plan.rules}
    user = [each.candidate for each in plan.rules if each.candidate.scope is Scope.USER]
    files = {Scope.LOCAL: ".claude/settings.local.json", Scope.PROJECT: ".claude/settings.json"}
    places = [f"user = {short_path(file_of(user[0]))}"] if user else []
    places += [
        f"{'a project = its' if has_many_projects else f'{scope} ='} {name}"
        for scope, name in files.items()
        if scope in scopes
    ]
    lines = ["   ".join(places)]
    if has_unattended:
        calls = f"calls made in {modes_of(plan.before)} mode"
        lines.append(f"{_unattended_title(plan)} = {calls}; Manual mode would ask.")
    grades = {each.candidate.grade for each in plan.rules}
    return lines + [line for grade, line in _GRADE_LEGEND.items() if grade in grades]
