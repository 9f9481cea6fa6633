"""The checklist of `permopt --pick`."""

from __future__ import annotations

from textwrap import fill

from prompt_toolkit.application import Application, get_app
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import Dimension, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.margins import ScrollbarMargin

from optimizer.recommend.render import Recommendation, Row
from optimizer.report.tables import fence_notes, project_names
from optimizer.report.terminal import count, short_path
from optimizer.rules import Decision
from optimizer.secrets import printable

_KEYS = "↑ ↓ move   space ticks   enter shows the diff   q quits"


class _Checklist:
    def __init__(self, found: Recommendation) -> None:
        self._found, self._rows = found, [*found.rules, *found.optional]
        self._names = project_names(row.candidate for row in self._rows)
        self._at = 0
        self.ticked = {row.candidate for row in self._rows if row.is_picked}
        self._saved = found.saved

    def move(self, by: int) -> None:
        self._at = (self._at + by) % len(self._rows)

    def toggle(self) -> None:
        self.ticked ^= {self._rows[self._at].candidate}
        self._saved = self._found.saved_by(sorted(self.ticked))

    def total(self) -> str:
        lines = {(r.file, each.text) for r in self.ticked for each in (r.rule, *r.ask_rules)}
        trips = f" and {count(self._saved.auto, 'auto check')}" * bool(self._saved.auto)
        return (
            f"{count(len(self.ticked), 'rule')} in {count(len(lines), 'line')} would remove "
            f"{self._saved.prompts:,} of your {count(self._found.before.prompts, 'prompt')}{trips}."
        )

    def lines(self) -> list[tuple[str, str]]:
        fragments = []
        for position, row in enumerate(self._rows):
            rule = row.candidate
            colour = rule.grade.tier if rule.decision is Decision.ALLOW else "red"
            where = f"  ({self._names[rule.project]})" * (len(self._names) > 2)
            ask = "ask: " * (rule.decision is Decision.ASK)
            text = f"{row.number:>3} {row.calls:>5,} calls  {ask}{rule.rule.text}{where}"
            if position == self._at:
                fragments.append(("[SetCursorPosition]", ""))
            fragments += [
                ("reverse" * (position == self._at), "[x]" if rule in self.ticked else "[ ]"),
                (f"fg:ansi{colour}", printable(text) + "\n" * (row is not self._rows[-1])),
            ]
        return fragments

    def details(self) -> str:
        width, lines = get_app().output.get_size().columns, _details(self._rows[self._at])
        return "\n".join(fill(printable(each), width, subsequent_indent=" " * 17) for each in lines)


def _details(row: Row) -> list[str]:
    rule = row.candidate
    lines = [f"{rule.rule.text}: {rule.reason}", f"goes to {short_path(rule.file)}"]
    lines += [f"also allows {count(row.refused, 'call')} refused in the past"] * bool(row.refused)
    return lines + [note.plain for note in fence_notes([row]).get(row.number, ())]


def ticked_rows(found: Recommendation) -> list[int] | None:
    """The numbers of the rows that the user ticks; None if they quit."""
    checklist, keys = _Checklist(found), KeyBindings()
    for key, step in (("up", -1), ("k", -1), ("down", 1), ("j", 1)):
        keys.add(key)(lambda _, step=step: checklist.move(step))
    keys.add(" ")(lambda _: checklist.toggle())
    keys.add("enter")(lambda event: event.app.exit(result=True))
    keys.add("q")(lambda event: event.app.exit(result=False))

    @keys.add("c-c")
    def interrupt(event: KeyPressEvent) -> None:
        event.app.exit(exception=KeyboardInterrupt)

    rows = FormattedTextControl(checklist.lines, focusable=True, show_cursor=False)  # type: ignore[arg-type]
    windows = [
        Window(FormattedTextControl(checklist.total), height=2, style="bold"),
        Window(rows, Dimension(), Dimension(min=3), right_margins=[ScrollbarMargin()]),
        Window(height=1, char="─"),
        Window(FormattedTextControl(checklist.details), dont_extend_height=True),
        Window(FormattedTextControl(_KEYS), height=1, style="reverse"),
    ]
    layout = Layout(HSplit(windows))
    if not Application[bool](layout, key_bindings=keys, full_screen=True).run():
        return None
    return [r.number for r in (*found.rules, *found.optional) if r.candidate in checklist.ticked]
