"""Time each command and the library, on a made history or a real one, beside any peer.

    python -m tests.benchmarks.time_commands --megabytes 1000
    python -m tests.benchmarks.time_commands --history FOLDER --peer 'node peer.mjs --days 9999'

FOLDER is a config folder, which holds `projects`. Everything runs in a throwaway home, and a peer
finds the history under CLAUDE_CONFIG_DIR. Each figure is the median of interleaved runs.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from optimizer import Catalog, Grade
from optimizer.catalog.inventory import sample_name
from optimizer.history import read_history
from tests.benchmarks.make_history import make_history

PERMOPT = [sys.executable, "-m", "optimizer"]
COMMAND = "git add -A && go test ./... 2>&1 | tail -5"
LIBRARY = """
import json, sys
from optimizer import classify
for line in sys.stdin:
    classify(json.loads(line)["command"])
"""


def measure(argv, folder, environment, stdin):
    """Seconds on the clock, and the peak megabytes of the largest process."""
    with open(stdin) as source:
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(argv, cwd=folder, env=environment, stdin=source, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{shlex.join(argv)} exited with {process.returncode}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, usage.ru_maxrss / unit


def write_inputs(history, folder):
    """The history's commands as JSON Lines, and a settings file with 1,000 varied rules."""
    calls = [call for call in read_history([str(history)]).calls if call.tool == "Bash"]
    lines = (json.dumps({"command": call.command}) + "\n" for call in calls)
    (folder / "commands.jsonl").write_text("".join(lines))
    entries = [
        e for p in Catalog.builtin().programs() for e in p.family() if e.grade <= Grade.RISKY
    ]
    names = [sample_name(entry) for entry in entries[:: len(entries) // 1000]][:1000]
    rules = [f"Bash({name}{(' *', ':*', '')[n % 3]})" for n, name in enumerate(names)]
    (folder / "rules.json").write_text(json.dumps({"permissions": {"allow": rules}}, indent=2))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--history", type=Path)
    parser.add_argument("--megabytes", type=float, default=20)
    parser.add_argument(
        "--peer", action="append", default=[], help="a command to time beside the scan"
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scan-only", action="store_true")
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.prepare:
        return write_inputs(options.history, options.prepare)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "shop/.git").mkdir(parents=True)
        history = (options.history or home / "history").resolve()
        if not options.history:
            make_history(history, options.megabytes)
        bare = {"PATH": os.environ["PATH"], "HOME": name}
        # In a process of its own, since a child starts out as large as its parent.
        prepare = [sys.executable, "-m", __spec__.name, "--history", history, "--prepare", home]
        subprocess.run(prepare, env=bare, check=True)
        report(jobs_for(options, home, bare, history), home, options.runs)
    return None


def jobs_for(options, home, bare, history):
    scanning = bare | {"CLAUDE_CONFIG_DIR": str(history)}
    jobs = {"recommend": ([*PERMOPT, "--days", "0"], scanning)}
    jobs |= {peer: (shlex.split(peer), scanning) for peer in options.peer}
    count, rules = (
        len((home / "commands.jsonl").read_bytes().splitlines()),
        str(home / "rules.json"),
    )
    others = {
        "--help": [*PERMOPT, "--help"],
        "classify": [*PERMOPT, "classify", COMMAND],
        "classify --rule": [*PERMOPT, "classify", "--rule", "Bash(git *)"],
        "explain": [*PERMOPT, "explain", COMMAND],
        "explain, 1,000 rules": [*PERMOPT, "explain", "--settings", rules, COMMAND],
        "audit, 1,000 rules": [*PERMOPT, "audit", rules],
        "catalog": [*PERMOPT, "catalog"],
        "hook status": [*PERMOPT, "hook", "status"],
        "undo": [*PERMOPT, "undo"],
        f"classify --batch, {count:,} commands": [*PERMOPT, "classify", "--batch"],
        f"explain --batch, {count:,} commands": [*PERMOPT, "explain", "--batch"],
        f"library classify, {count:,} commands": [sys.executable, "-c", LIBRARY],
    }
    return jobs if options.scan_only else jobs | {k: (argv, bare) for k, argv in others.items()}


def report(jobs, home, runs):
    figures = {name: [] for name in jobs}
    for _ in range(runs):
        for name, (argv, environment) in jobs.items():
            figures[name].append(measure(argv, home / "shop", environment, home / "commands.jsonl"))
    for name, found in figures.items():
        seconds, megabytes = map(statistics.median, zip(*found, strict=True))
        print(f"{seconds:7.3f} s {megabytes:7.0f} MB  {name}")


if __name__ == "__main__":
    main()
