"""The hook's status, as text and as JSON."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from optimizer.agents.installations import OVERRIDES, Installation, install_command
from optimizer.engine.replay import GuardRecord
from optimizer.report.terminal import console, count, indented, plain, say, short_path

_CAUSES_SHOWN = 5
_AGENTS = {"claude": "Claude Code", "pi": "pi"}
_PLACES = {"user": "all your projects", "project": "this project", "managed": "this machine"}
_APPROVES = {"read": "reads", "check": "reads and checks", "edit": "reads, checks and edits"}
_GUARDS = {
    "high": "asks about destructive commands and refuses critical ones",
    "critical": "refuses critical commands",
    "off": "stops nothing",
}


def what_it_does(installation: Installation) -> str:
    """One sentence on the effect of an installation."""
    options = installation.launch.options
    if installation.agent == "pi":
        return "It asks about red commands and those that match your patterns."
    return f"It approves {_APPROVES[options.trust]}. It {_GUARDS[options.guard]}."


def print_guard_record(record: GuardRecord) -> None:
    """Print the number of questions and refusals, and their most frequent causes."""
    out = console()
    if not record.calls:
        out.print("There is no history yet to try the guard on.", end="\n\n")
        return
    outcome = f"asked about {record.asked:,} and refused {record.refused:,}"
    lead = f"Of {count(record.calls, 'past call')}, the guard would have"
    say(out, f"{lead} {outcome if record.causes else 'stopped none'}.", "bold")
    for times, decision, example in record.causes[:_CAUSES_SHOWN]:
        line = plain(f"{times:>5,}  {decision:<4}  {example}")
        line.truncate(out.width, overflow="ellipsis")
        out.print(line)
    out.print()


def status_data(found: Sequence[Installation]) -> dict[str, Any]:
    """The status for `--json`."""
    return {
        "installed": bool(found),
        "ok": bool(found) and all(each.works for each in found),
        "hooks": [
            {
                "agent": each.agent,
                "scope": each.scope,
                "file": each.path,
                "command": each.launch.command,
                "trust": each.launch.options.trust if each.agent == "claude" else None,
                "guard": each.launch.options.guard if each.agent == "claude" else None,
                "ok": each.works,
                "self_test": [probe._asdict() for probe in each.probes],
                "problems": each.problems,
                "notes": each.notes,
            }
            for each in found
        ],
        "environment": _overrides(),
    }


def print_status(found: Sequence[Installation], dropped: Sequence[str], install: str) -> None:
    """Print the status. `dropped` are broken settings files; `install` is the command to offer."""
    out, failing = console(), [each for each in found if not each.works]
    if not found:
        out.print("The hook is not installed here.", style="bold")
        for path in dropped:
            out.print(plain(f"The client ignores {short_path(path)}, and any hook in it."))
        out.print(f"Next: {'permopt audit' if dropped else install}")
        return
    verdict = "has a problem" if failing else "passed its self-test"
    out.print(f"The hook is installed and {verdict}.", style="bold")
    for each in found:
        out.print()
        _print_installation(each)
    out.print()
    for name, value in _overrides().items():
        out.print(plain(f"{name}={value} overrides this for agents started here.", "yellow"))
    out.print(plain(f"Next: {_next_step(failing, dropped)}"))


def _print_installation(each: Installation) -> None:
    out = console()
    out.print(plain(f"{_AGENTS[each.agent]}, {_PLACES[each.scope]}: {short_path(each.path)}"))
    out.print(indented(plain(what_it_does(each))))
    for command, expected, answer in each.probes:
        result = "ok" if answer == expected else f"expected {expected}"
        line = plain(f"{command:18}{answer:8}")
        out.print(indented(line + plain(result, "green" if answer == expected else "red")))
    for problem in each.problems:
        out.print(indented(plain(problem, "red")))
    for note in each.notes:
        out.print(plain(f"  {note}", "yellow"), soft_wrap=True)


def _next_step(failing: Sequence[Installation], dropped: Sequence[str]) -> str:
    if not failing:
        return "permopt explain 'COMMAND' says what happens to a command."
    first = failing[0]
    if first.probes and first.problems:
        return "permopt audit" if dropped else "correct that file, then run permopt hook status"
    if first.probes and first.probes[0].answer == "silent" and first.launch.is_this_copy:
        return "permopt explain pwd shows whether one of your rules is in the way."
    return install_command(first.scope, first.launch)


def _overrides() -> dict[str, str]:
    return {name: os.environ[name] for name in OVERRIDES if os.environ.get(name)}
