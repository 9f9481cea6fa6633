"""Check by running them that commands graded `read` write nothing and start no named program.

    python -m tests.benchmarks.run_green [--tools FOLDER]... [ENTRY]...

For each entry in green/entries.toml it tries the entry's examples, and each option from the
program's help and manual: bare, and with an existing file, a new path and a canary program as
its value. The options that the entry lists are also tried after an operand.

Only lines that permopt grades `read` are run, and only in bubblewrap, with no network,
capabilities, terminal or input. The project, the home and /tmp are throwaway and watched; of the
host, only the system folders, Python and `--tools` are there, read-only.

It fails if a line creates, changes or deletes a file or starts the canary, or if a baseline does
not work, since the options tried with it would then prove nothing.

Deliberately ignored:

- a tool's own cache, logs and counters in the home (`CACHES` in green/inside.py) and in $TMPDIR;
- git's refresh of its index, as long as what is staged stays the same;
- access times, and a file that is gone again when the command ends.
"""

import argparse
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from optimizer import Catalog, Grade, classify
from tests.benchmarks.green import commands, sandbox

PATIENCE = 20
"""Seconds for a baseline or a help text. Other lines get a multiple of the baseline's time."""


@dataclass
class Result:
    name: str
    skipped: bool = False
    options: int = 0
    lines: int = 0
    timeouts: int = 0
    faults: list[str] = field(default_factory=list)


def check_entry(name, baseline, catalog, tools=()):
    """Try every line for the entry `name` that `catalog` grades `read`."""
    entry = commands.find_entry(catalog, name)
    program = entry.root.name
    names = [program, *entry.root.aliases]
    installed = next((n for n in names if shutil.which(n, path=sandbox.search_path(tools))), None)
    result = Result(name, skipped=not installed)
    if not installed:
        return result

    def attempt(line, timeout=PATIENCE, keep_output=False):
        if line.startswith(("man " + program, program)):
            line = line.replace(program, installed, 1)
        if classify(line, catalog=catalog).grade is not Grade.READ:
            return None
        outcome = box.run(line, timeout, keep_output)
        result.lines += 1
        result.timeouts += outcome.status is None
        if outcome.faults:
            result.faults.append(f"{line}: {', '.join(outcome.faults[:3])}")
        return outcome

    with sandbox.Sandbox(program, tools) as box:
        plain = baseline.replace("{}", "")
        first = attempt(plain, keep_output=True)
        if first is None or first.status != 0:
            why = first.output[:200] if first else "it is not graded read"
            result.faults.append(f"{plain}: the baseline does not work: {why}")
            return result
        timeout = 0.5 + 5 * attempt(plain).seconds
        options = set()
        for line in commands.help_commands(name):
            if outcome := attempt(line, keep_output=True):
                options |= commands.options_in(outcome.output, line.startswith("man "))
        result.options = len(options)
        arguments = [each for option in sorted(options) for each in commands.spellings(option)]
        lines = [baseline.replace("{}", argument) for argument in arguments]
        for line in (*commands.examples(entry), *commands.late_options(entry), *lines):
            attempt(line, timeout)
    return result


def main():
    baselines = commands.baselines()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("entries", nargs="*", metavar="ENTRY", help="such as 'git log'")
    parser.add_argument(
        "--tools",
        action="append",
        default=[],
        type=os.path.realpath,
        metavar="FOLDER",
        help="an installation outside /usr, such as GOROOT; its bin joins the PATH",
    )
    given = parser.parse_args()
    if unknown := set(given.entries) - set(baselines):
        parser.error(f"not in green/entries.toml: {', '.join(sorted(unknown))}")
    if not sandbox.is_available():
        parser.error("needs bubblewrap, and the right to create namespaces")

    def check(name):
        return check_entry(name, baselines[name], catalog, given.tools)

    catalog, start, results = Catalog.builtin(), time.monotonic(), []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(check, given.entries or baselines):
            results.append(result)
            counts = f"{result.options} options, {result.lines} lines, {result.timeouts} timed out"
            print(f"{result.name}: {'skipped, not installed' if result.skipped else counts}")
            print("".join(f"  FAULT {fault}\n" for fault in result.faults), end="", flush=True)
    ran = [result for result in results if not result.skipped]
    faults = sum(len(result.faults) for result in ran)
    print(
        f"{len(ran)} entries, {len(results) - len(ran)} skipped, "
        f"{sum(r.lines for r in ran)} lines, {sum(r.timeouts for r in ran)} timed out, "
        f"{faults} faults, {time.monotonic() - start:.0f} s"
    )
    return 1 if faults or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
