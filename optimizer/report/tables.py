"""The green, yellow and red tables of the report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix

from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.settings import Scope
from optimizer.catalog import Grade
from optimizer.engine.fences import Fence
from optimizer.engine.replay import Candidate
from optimizer.recommend.optional import Withheld
from optimizer.recommend.render import Row
from optimizer.report.rows import Column, Rows
from optimizer.report.terminal import count, plain, short_path, shortened
from optimizer.rules import Decision

_WIDE = 100
_WIDEST_LABELS = 30


def green_table(
    rows: Sequence[Row], names: dict[str, str], out: Console, examples: bool, fences: bool
) -> list[Text]:
    """Every recommended rule, best first, with what it does and what it still asks for."""
    has_edits = any(row.candidate.grade is Grade.EDIT for row in rows)
    title = Text("RECOMMENDED" if has_edits else "GREEN: recommended", "bold green")
    has_trips = any(row.saved.auto for row in rows)
    has_prompts = any(row.saved.prompts for row in rows)
    titles = ["Removes"] * has_prompts + ["Auto checks"] * has_trips + ["Sessions"]
    is_team = any(row.people for row in rows)
    titles += ["People"] * is_team
    table = Rows(title, [*map(Column, titles), Column("Goes to", "<")])
    notes = fence_notes(rows) if fences else {}
    for row in rows:
        figures = [row.saved.prompts] * has_prompts + [row.saved.auto] * has_trips + [row.sessions]
        figures += [row.people] * is_team
        place = shortened(names[row.candidate.project], 32 if out.width >= _WIDE else 14)
        below = [plain(_what_it_does(row), "dim")] if examples else []
        if row.refused:
            below.append(
                Text(f"also allows {count(row.refused, 'call')} refused in the past", "yellow")
            )
        cells = [*(Text(f"{figure:,}") for figure in figures), place]
        table.add(
            row.number, plain(row.candidate.rule.text), cells, below, notes.get(row.number, ())
        )
    lines = table.lines(out)
    return [*lines, *_legend(rows, names, out)] if lines else []


def fence_table(rows: Sequence[Row], out: Console) -> list[Text]:
    """The reasons for the ask lines, where the tables have no room for them."""
    table = Rows(Text("The ask lines keep the prompt for:", "bold"), [])
    by_number = {row.number: row for row in rows}
    for number, notes in fence_notes(rows, lead="").items():
        table.add(number, plain(by_number[number].candidate.rule.text), [], (), notes)
    return table.lines(out)


def optional_tables(
    rows: Sequence[Row], names: dict[str, str], out: Console, most: int | None
) -> list[Text]:
    """The rules that are added only when picked. Up to `most` of each kind are shown."""
    titles = {
        Decision.ALLOW: Text("YELLOW: your choice", "bold yellow"),
        Decision.ASK: Text("ASK RULES: these destroy work, yet run unprompted", "bold red"),
    }
    lines = []
    for decision, title in titles.items():
        own = [row for row in rows if row.candidate.decision is decision]
        shown = [row for n, row in enumerate(own) if most is None or n < most or row.is_picked]
        is_team = any(row.people for row in shown)
        columns = [
            Column("Calls"),
            *[Column("People")] * is_team,
            Column("", "<", is_cut=True, is_prose=True),
        ]
        table = Rows(title, columns)
        notes = fence_notes([row for row in shown if row.is_picked or most is None])
        for row in shown:
            rule = plain(row.candidate.rule.text) + Text("  (picked)" * row.is_picked, "bold")
            where = f"{names[row.candidate.project]}: " if len(names) > 2 else ""
            refused = f"refused {count(row.refused, 'time')}; " if row.refused else ""
            reason = plain(f"{where}{refused}{row.candidate.reason}", "dim")
            figures = [Text(f"{each:,}") for each in (row.calls, *[row.people] * is_team)]
            table.add(row.number, rule, [*figures, reason], (), notes.get(row.number, ()))
        lines += table.lines(out, more=len(own) - len(shown))
    return lines


def red_table(withheld: Sequence[Withheld], out: Console, most: int | None) -> list[Text]:
    """The obvious rules that go too far, each with a command that shows it."""
    title = Text("RED: not offered", "bold red")
    table = Rows(
        title,
        [Column("Calls"), Column("Would also allow", "<", is_cut=most is not None, is_prose=True)],
    )
    shown = withheld
    if most is not None:
        # One row for each command is enough: `gh api * -f *` adds nothing to `gh api *`.
        surprising = {each.rule.prefix: each for each in reversed(withheld) if each.is_surprising}
        shown = [each for each in withheld if surprising.get(each.rule.prefix) is each][:most]
    for each in shown:
        hook = f"; the hook would approve {each.hook_clears:,} of these calls"
        notes = [plain(each.reason + hook * bool(each.hook_clears), "dim")] * (most is None)
        table.add(
            None, plain(each.rule.text), [Text(f"{each.calls:,}"), plain(each.witness)], notes
        )
    lines = table.lines(out)
    return lines + [Text("    and more: --all", "dim")] * bool(lines and len(shown) < len(withheld))


def fence_notes(rows: Iterable[Row], lead: str = "still asks for ") -> dict[int, list[Text]]:
    """By row, a line for each reason among its fences. A shared fence is explained once."""
    first_row: dict[tuple[str, Fence], int] = {}
    notes = {}
    for row in (row for row in rows if row.candidate.fences):
        labels: dict[str, list[str]] = defaultdict(list)
        for fence in row.candidate.fences:
            first = first_row.setdefault((row.candidate.project, fence), row.number)
            reason = fence.reason if first == row.number else f"see rule {first}"
            labels[reason].append(_label(fence, row.candidate))
        notes[row.number] = list(_aligned({r: ", ".join(each) for r, each in labels.items()}, lead))
    return notes


def project_names(candidates: Iterable[Candidate]) -> dict[str, str]:
    """The shortest end of each project's path that tells it apart. "" is the user."""
    roots = {candidate.project for candidate in candidates} - {""}
    uses = Counter(ending for root in roots for ending in _endings(root))
    return {"": "user"} | {
        root: next(ending for ending in _endings(root) if uses[ending] == 1 or ending == root)
        for root in roots
    }


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def _label(fence: Fence, candidate: Candidate) -> str:
    """`Bash(gh *--jq*env*)` beside `Bash(gh pr view *)` gives `--jq…env`."""
    first, *others = fence.rule.segments
    shared = commonprefix([f"{first} ", candidate.rule.prefix])  # noqa: RUF071
    return "…".join(filter(None, (each.strip() for each in (first[len(shared) :], *others))))


def _aligned(labels: dict[str, str], lead: str) -> Iterator[Text]:
    width = max((len(each) for each in labels.values() if len(each) <= _WIDEST_LABELS), default=0)
    for index, (reason, label) in enumerate(labels.items()):
        yield (
            Text(" " * len(lead) if index else lead, "dim")
            + plain(f"{label:<{width}}  ")
            + plain(reason, "dim")
        )


def _what_it_does(row: Row) -> str:
    # An exact rule is its own example.
    example = row.examples[0] if row.examples and not row.candidate.rule.is_exact else ""
    return f"{row.candidate.reason}, as in: {example}" if example else row.candidate.reason


def _legend(rows: Sequence[Row], names: dict[str, str], out: Console) -> list[Text]:
    places = {row.candidate.scope: row.candidate for row in rows}
    several = len({row.candidate.project for row in rows} - {""}) > 1
    entries = []
    for scope, each in sorted(places.items(), reverse=True):
        name = "a project" if several and each.project else names[each.project]
        file = (
            short_path(each.file)
            if scope is Scope.USER
            else each.file[each.file.rfind(".claude") :]
        )
        entries.append(f"{name}: {file}")
    lines = ["   ".join(entries)] if len("   ".join(entries)) + 4 <= out.width else entries
    return [Text("    ") + plain(line, "dim") for line in lines]
