"""Draw the README's picture from the real report: python -m tests.benchmarks.draw_report"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

TOP = Path(__file__).parent.parent.parent
ARGUMENTS = ["fixtures/demo", "--days", "0", "--project", "shop"]


def main():
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "FORCE_COLOR": "1",
            "COLUMNS": "88",
        }
        argv = [sys.executable, "-m", "optimizer", *ARGUMENTS]
        report = subprocess.check_output(argv, cwd=TOP, env=environment, text=True)
    console = Console(record=True, width=88, file=io.StringIO())
    tables = report[: report.rindex("\n\n", 0, report.index("Save this as"))]
    console.print(Text.from_ansi(tables))
    console.save_svg(
        str(TOP / "docs/report.svg"), title=" ".join(["permopt", *ARGUMENTS]), unique_id="report"
    )


if __name__ == "__main__":
    main()
