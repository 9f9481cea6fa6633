"""Ask a client for the recorded verdicts, and list those that changed."""

import argparse
import gzip
import json
import sys
from pathlib import Path

from tests.benchmarks.client_oracle import ask, parse_with_client
from tests.support import FIXTURES


def recorded_rows(folder: Path) -> list[dict]:
    """The rows of every set of verdicts."""
    files = sorted(folder.glob("*.jsonl.gz"))
    return [json.loads(row) for f in files for row in gzip.decompress(f.read_bytes()).splitlines()]


def main() -> int:
    """Print one JSON line for each changed verdict; exit 1 if there is any."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topic", help="ask only the rows of this topic")
    parser.add_argument("--fixtures", type=Path, default=FIXTURES / "client")
    options = parse_with_client(parser)
    rows = [row for row in recorded_rows(options.fixtures) if options.topic in (None, row["topic"])]
    if not rows:
        parser.error("no recorded row matches")
    changed = [
        row | {"now": verdict["decision"]}
        for row, verdict in zip(rows, ask(rows, options.client), strict=True)
        if row["decision"] != verdict["decision"]
    ]
    for row in changed:
        print(json.dumps(row))
    print(f"{len(changed)} of {len(rows)} verdicts changed", file=sys.stderr)
    return int(bool(changed))


if __name__ == "__main__":
    sys.exit(main())
