"""How often the guard would have spoken in a history."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from optimizer.agents.claude.settings import Decision
from optimizer.catalog import Grade
from optimizer.gate.guard import Alarm, Guard
from optimizer.history import Call
from optimizer.recommend.projects import Projects
from optimizer.report.terminal import console, count, plain, say

_CAUSES_SHOWN = 5


def alarms_in(calls: Iterable[Call], guard: Guard) -> list[Alarm]:
    """What `guard` would have raised over Bash calls."""
    projects, alarms = Projects(), []
    times = Counter((call.project, call.start, call.cwd, call.command) for call in calls)
    for (root, start, cwd, command), number in times.items():
        verdict = projects.get(root, start).classifier.classify(command, cwd=cwd)
        if verdict.grade >= Grade.DESTRUCTIVE and (alarm := guard.alarm(verdict)):
            alarms += [alarm] * number
    return alarms


def print_guard_record(calls: Iterable[Call], guard: Guard) -> None:
    """Print the number of questions and refusals, and their most frequent causes."""
    out, bash = console(), [call for call in calls if call.tool == "Bash"]
    if not bash:
        out.print("There is no history yet to try the guard on.", end="\n\n")
        return
    alarms = alarms_in(bash, guard)
    refused = sum(alarm.decision is Decision.DENY for alarm in alarms)
    outcome = f"asked about {len(alarms) - refused:,} and refused {refused:,}"
    lead = f"Of {count(len(bash), 'past call')}, the guard would have"
    say(out, f"{lead} {outcome if alarms else 'stopped none'}.", "bold")
    examples = {alarm.finding.id: alarm for alarm in alarms}
    for cause, times in Counter(a.finding.id for a in alarms).most_common(_CAUSES_SHOWN):
        line = plain(f"{times:>5,}  {examples[cause].decision:<4}  {examples[cause].segment.text}")
        line.truncate(out.width, overflow="ellipsis")
        out.print(line)
    out.print()
