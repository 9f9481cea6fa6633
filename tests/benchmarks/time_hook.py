"""Whole-process CPU time of permopt's hook and of any peers, on the same commands.

    python tests/benchmarks/time_hook.py commands.jsonl --peer 'cmd-risk=python -m cmd_risk --hook'

Each line of the file is an object with a `command`, which is only sent to the hooks as text. All
hooks start through `sh -c`, as the client starts them, in a throwaway home and project. They take
turns on each command, so a change in load hits them all alike.
"""

import argparse
import json
import os
import random
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from optimizer.agents.claude.hook_entry import Launch, group_for

LAUNCH = Launch.here("--trust", "check", "--guard", "high")
WARM_UPS = 3


def cpu_milliseconds(hook: str, command: str, project: Path) -> float:
    """User and system time of one run of `hook`."""
    event = {
        "session_id": "benchmark",
        "cwd": str(project),
        "permission_mode": "default",
        "hook_event_name": "PreToolUse",
        "transcript_path": str(project.parent / "benchmark.jsonl"),
        "tool_use_id": "toolu_1",
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    environment = {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(project.parent),
        "CLAUDE_CONFIG_DIR": str(project.parent / ".claude"),
        "CLAUDE_PROJECT_DIR": str(project),
    }
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        ["sh", "-c", hook],
        input=json.dumps(event).encode(),
        stdout=subprocess.DEVNULL,
        cwd=project,
        env=environment,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure(
    hooks: dict[str, str], commands: list[str], settings: Path | None = None
) -> dict[str, list[float]]:
    """The time that each hook takes on each command."""
    times: dict[str, list[float]] = {name: [] for name in hooks}
    shuffler = random.Random(0)
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        for name in (".git", ".claude"):
            (project / name).mkdir(parents=True)
        own_entry = {"hooks": {"PreToolUse": [group_for(LAUNCH)]}}
        text = settings.read_text() if settings else json.dumps(own_entry)
        (project / ".claude/settings.local.json").write_text(text)
        for command in commands[:WARM_UPS] + commands:
            for name in shuffler.sample(list(hooks), len(hooks)):
                command_here = command.replace("/home/user/proj", str(project))
                times[name].append(cpu_milliseconds(hooks[name], command_here, project))
    return {name: each[-len(commands) :] for name, each in times.items()}


def main() -> None:
    """Print a row for each hook."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("commands", type=Path, nargs="+", help="JSON Lines with a `command`")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--sample", type=int, default=200, help="how many commands to draw")
    parser.add_argument("--settings", type=Path, help="a settings file to put in the project")
    options = parser.parse_args()
    lines = [line for path in options.commands for line in path.read_bytes().splitlines()]
    drawn = random.Random(0).sample(lines, min(options.sample, len(lines)))
    hooks = {
        "permopt": LAUNCH.command,
        **dict(peer.split("=", 1) for peer in options.peer),
        "bare Python": shlex.join([sys.executable, "-c", "pass"]),
    }
    times = measure(hooks, [json.loads(line)["command"] for line in drawn], options.settings)
    ours = statistics.fmean(times["permopt"])
    print(f"{len(drawn)} commands, CPU ms     mean  median     max  permopt's share")
    for name, each in times.items():
        mean, median = statistics.fmean(each), statistics.median(each)
        print(f"{name:22} {mean:7.1f} {median:7.1f} {max(each):7.1f} {ours / mean:16.2f}")


if __name__ == "__main__":
    main()
