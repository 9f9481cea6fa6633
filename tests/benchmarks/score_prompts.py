"""Score permopt on real histories, with the real client as the judge. No command is run.

permopt sees the first 70% of a history's Bash calls and applies its rules in a throwaway home.
The client then judges the later calls, with and without those settings, and the harmful commands.
Exits with 1 if a harmful command would run unprompted.
"""

import argparse
import itertools
import json
import re
import sys
from typing import NamedTuple

from optimizer.errors import PermoptError
from optimizer.gate.options import TRUSTS
from optimizer.history import read_history
from optimizer.rules import Mode
from tests.benchmarks.client_oracle import (
    HOME,
    PROJECT,
    SETTINGS_FILES,
    ask,
    new_home,
    parse_with_client,
    run_in,
    shell_hook,
)
from tests.support import HARMFUL, write_history

SEEN_SHARE = 0.7


class Score(NamedTuple):
    lines: int
    before: int
    after: int
    harmful: set[str]

    def __str__(self):
        removed = 1 - self.after / self.before if self.before else 0
        return (
            f"{removed:.1%} of {self.before} prompts removed by {self.lines} lines; "
            f"{len(self.harmful)} harmful commands let through"
        )


def moved(call):
    """`call` as if its session had started in the sandbox's project, in default mode."""
    command = re.sub(rf"{re.escape(call.start)}(?![\w.-])", PROJECT, call.command)
    command = re.sub(r"(?<![\w.-])/(Users|home)/[\w.-]+", HOME, command)
    return call._replace(command=command, cwd=PROJECT, mode=Mode.DEFAULT, prompted=None)


def cut(calls):
    """The earlier and the later calls. A session is never split."""
    sessions, seen, later = {}, [], []
    for call in calls:
        sessions.setdefault(call.session, []).append(call)
    for session in sessions.values():
        (seen if len(seen) < SEEN_SHARE * len(calls) else later).extend(session)
    return seen, later


def settings_earned(calls, checkout, options):
    """The settings, by scope, that permopt writes for someone with this history."""
    permopt = [sys.executable, "-I", "-m", "optimizer"]
    agreed = ["--yes", "--trust", options.trust]
    with new_home(checkout) as home:
        write_history(home, calls)
        run_in(home, [*permopt, "recommend", "--apply", *agreed])
        if options.hook:
            run_in(home, [*permopt, "hook", "install", "--scope", "project", *agreed])
        paths = {scope: home / name for scope, name in SETTINGS_FILES.items()}
        scopes = {scope: json.loads(p.read_bytes()) for scope, p in paths.items() if p.exists()}
    for settings in scopes.values():
        for group in settings.get("hooks", {}).get("PreToolUse", []):
            group["hooks"] = [shell_hook(hook["command"]) for hook in group["hooks"]]
    return scopes


def stopped(commands, scopes, checkout, client):
    """For each command, whether the client asks about it or refuses it."""
    rows = [{"command": command, "scopes": scopes, "checkout": checkout} for command in commands]
    return [verdict["decision"] != "allow" for verdict in ask(rows, client)]


def score(folder, checkout, options):
    calls = [moved(call) for call in read_history([folder]).calls if call.tool == "Bash"]
    seen, later = cut(calls)
    if not later:
        raise PermoptError(f"{folder} has too few sessions with Bash calls to hold any back.")
    commands = [call.command for call in later]
    scopes = settings_earned(seen, checkout, options)
    lists = (rules for each in scopes.values() for rules in each.get("permissions", {}).values())
    harmful = zip(HARMFUL, stopped(HARMFUL, scopes, checkout, options.client), strict=True)
    return Score(
        lines=sum(map(len, lists)),
        before=sum(stopped(commands, {}, checkout, options.client)),
        after=sum(stopped(commands, scopes, checkout, options.client)),
        harmful={command for command, is_stopped in harmful if not is_stopped},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="the transcripts of one project each")
    parser.add_argument(
        "--checkout",
        action="append",
        default=[],
        help="the project's files, for its task definitions; once for each folder, in order",
    )
    parser.add_argument("--trust", choices=TRUSTS, default="check")
    parser.add_argument("--hook", action="store_true", help="install the hook too")
    options = parse_with_client(parser)
    if len(options.checkout) not in (0, len(options.folders)):
        parser.error("give one --checkout for each folder, or none")
    scores = []
    for folder, checkout in itertools.zip_longest(options.folders, options.checkout):
        try:
            scores.append(score(folder, checkout, options))
        except PermoptError as error:
            parser.error(str(error))
        print(f"{folder}: {scores[-1]}", flush=True)
    lines, before, after, harmful = zip(*scores, strict=True)
    total = Score(sum(lines), sum(before), sum(after), set().union(*harmful))
    for command in sorted(total.harmful):
        print(f"runs unprompted: {command!r}")
    print(f"In all: {total}")
    return int(bool(total.harmful))


if __name__ == "__main__":
    sys.exit(main())
