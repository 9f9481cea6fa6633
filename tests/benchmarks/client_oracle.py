"""Ask the real Claude Code client how it treats Bash commands, without running any.

Reads rows as JSON Lines, and prints each with the client's `decision` and `reason`.
docs/client-model.md describes the rows.
"""

import argparse
import functools
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.agents import mock_model
from tests.agents.claude_code import CLIENT, environment_for, trust
from tests.agents.sandbox import PACKAGES, output_of
from tests.hook.harness import put

# The folders as the client sees them.
HOME, PROJECT = "/home/user", "/home/user/proj"
SETTINGS_FILES = {
    "user": ".claude/settings.json",
    "project": "proj/.claude/settings.json",
    "local": "proj/.claude/settings.local.json",
}
_FILES = """f a.txt b.txt README.md package.json data.json .env src/main.py src/util.py sub/x.txt
    tests/test_a.py ../other/o.txt""".split()
_NOT_COPIED = shutil.ignore_patterns(".git", ".claude", ".mcp.json", "node_modules", ".venv")
_SETUP = ("settings", "scopes", "mode", "trusted", "checkout")
_CALLS_PER_TURN, _CALLS_PER_SESSION = 25, 300
# The client hands each command to this program in place of the shell.
_RUN_NOTHING = {"CLAUDE_CODE_SHELL_PREFIX": "/usr/bin/true"}


def shell_hook(command):
    """A hook that runs `command`. With `args`, the client does not hand it to `true`."""
    return {"type": "command", "command": "/bin/sh", "args": ["-c", command]}


@contextmanager
def new_home(checkout=None, trusted=True):
    """A throwaway home whose project is a copy of `checkout`, or else holds a few files."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        if checkout:
            shutil.copytree(checkout, home / "proj", symlinks=True, ignore=_NOT_COPIED)
        else:
            for name in _FILES:
                put(home / "proj" / name, "{}\n")
        subprocess.run(["git", "init", "-q", "-b", "main", home / "proj"], check=True)
        trust(home, *[PROJECT] if trusted else [])
        yield home


def run_in(home, argv, **environment):
    """What `argv` prints when it is run in the project."""
    return output_of(argv, home, PROJECT, HOME, **environment_for(HOME), **environment)


def ask(rows, client):
    """The verdict on each row. Rows with the same settings share a session."""
    _check_that_nothing_runs(client)
    groups, verdicts = {}, {}
    for number, row in enumerate(rows):
        groups.setdefault(json.dumps([row.get(key) for key in _SETUP]), []).append(number)
    for group in groups.values():
        for numbers in _batches(group, _CALLS_PER_SESSION):
            verdicts.update(zip(numbers, _session([rows[n] for n in numbers], client), strict=True))
    return [verdicts[number] for number in range(len(rows))]


@functools.cache
def _check_that_nothing_runs(client):
    (verdict,) = _session([{"command": "echo it-ran"}], client)
    if verdict["decision"] != "allow" or "it-ran" in verdict["reason"]:
        sys.exit(f"This client may run the commands that it is asked about: {verdict}")


def _batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def _session(rows, client):
    setup = rows[0]
    scopes = {"user": setup.get("settings", {}), **setup.get("scopes", {})}
    # With nobody to answer, a prompt is reported as a denial. Only a prompt reaches this hook.
    recorder = {"PermissionRequest": [{"hooks": [shell_hook(f"cat > {HOME}/prompt-$$")]}]}
    argv = [client, "-p", "go", "--verbose", "--output-format", "stream-json"]
    argv += ["--tools", "Bash,Read", "--permission-mode", setup.get("mode", "default")]
    argv += ["--settings", json.dumps(scopes.pop("flag", {}) | {"hooks": recorder})]
    calls = [("Bash", {"command": row["command"], **row.get("input", {})}) for row in rows]
    # The client distrusts variables until a command has run, so `true` leads.
    script = [[("Bash", {"command": "true"})], *_batches(calls, _CALLS_PER_TURN)]
    with new_home(setup.get("checkout"), setup.get("trusted", True)) as home:
        for scope, settings in scopes.items():
            put(home / SETTINGS_FILES[scope], settings)
        put(home / mock_model.SCRIPT, script)
        try:
            output = run_in(home, argv, **_RUN_NOTHING)
        except subprocess.CalledProcessError as error:
            # In auto mode the client judges every call, then fails for those it could not check.
            if "[auto_mode_unchecked]" not in error.output:
                raise
            output = error.output
        prompts = [json.loads(path.read_bytes()) for path in home.glob("prompt-*")]
    prompted = {prompt["tool_input"]["command"] for prompt in prompts}
    events = [json.loads(line) for line in output.split("\n") if line]
    denied = {e["tool_use_id"] for e in events if e.get("subtype") == "permission_denied"}
    results = {block["tool_use_id"]: block for block in _blocks(events, "tool_result")}
    verdicts = []
    for row, use in zip(rows, _blocks(events, "tool_use")[1:], strict=True):
        # The client may rewrite a command, and the hook is given no id to go by.
        asked = not prompted.isdisjoint([row["command"], use["input"]["command"]])
        verdicts.append(_verdict(results[use["id"]], asked, use["id"] in denied))
    return verdicts


def _blocks(events, kind):
    messages = (event["message"] for event in events if event["type"] in ("assistant", "user"))
    blocks = (block for message in messages for block in message["content"])
    return [block for block in blocks if isinstance(block, dict) and block["type"] == kind]


def _verdict(result, asked, denied):
    reason = str(result["content"])
    if not result.get("is_error"):
        decision = "allow"
    # With no classifier to ask, auto mode refuses what it would have sent there.
    elif asked or reason.startswith("Auto mode is unavailable"):
        decision = "ask"
    else:
        decision = "deny" if denied else "error"
    return {"decision": decision, "reason": reason}


def parse_with_client(parser):
    """The parsed arguments, with the option that chooses the client."""
    parser.add_argument(
        "--client",
        type=lambda path: Path(path).resolve(),
        default=next(PACKAGES.glob(CLIENT), None),
        help="the client's program; by default, the one in .agents",
    )
    options = parser.parse_args()
    if not (options.client and options.client.is_file() and shutil.which("bwrap")):
        parser.error("needs the client and bubblewrap: run .ci/install-agents")
    return options


def main():
    options = parse_with_client(argparse.ArgumentParser(description=__doc__))
    rows = [json.loads(line) for line in sys.stdin.buffer if line.strip()]
    for row, verdict in zip(rows, ask(rows, options.client), strict=True):
        print(json.dumps(row | verdict))


if __name__ == "__main__":
    main()
