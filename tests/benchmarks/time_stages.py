"""Where a scan's CPU time goes, on one core.

    python -m tests.benchmarks.time_stages FOLDER

Each stage is timed by itself, on the distinct Bash calls of the transcripts in FOLDER.
"""

import os
import sys
import time
from contextlib import contextmanager

from optimizer.engine.analysis import Analysis
from optimizer.engine.project import Projects
from optimizer.history import read_history
from optimizer.parallel import collect_garbage_rarely
from optimizer.rules import Decision, Mode


@contextmanager
def timed(label):
    start = time.process_time()
    yield
    print(f"{time.process_time() - start:6.2f} s  {label}")


def main(folder):
    os.cpu_count = lambda: 1
    collect_garbage_rarely()
    with timed("read"):
        calls = [call for call in read_history([folder]).calls if call.tool == "Bash"]
    projects = Projects()
    distinct = sorted({(c.project, c.start, c.gone, c.command, c.cwd) for c in calls})
    with timed(f"parse {len(distinct):,} calls"):
        analyses = [Analysis(projects.get(*c[:3]), *c[3:], Mode.DEFAULT) for c in distinct]
    with timed("judge them as the client does"):
        asking = [each for each in analyses if each.ruling.decision is Decision.ASK]
    with timed(f"grade the {len(asking):,} that ask"):
        [each.verdict for each in asking]


if __name__ == "__main__":
    main(*sys.argv[1:])
