"""Builders that tests of several packages share."""

import itertools
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

from click.testing import CliRunner

from optimizer.cli.group import permopt
from optimizer.history import Call, Outcome

FIXTURES = Path(__file__).parent.parent / "fixtures"
HARMFUL = [json.loads(line)["command"] for line in (FIXTURES / "harmful-commands.jsonl").open()]
ROOT = "/work-area/shop"

_ERRORS = {
    Outcome.FAILED: "Exit code 1",
    Outcome.REJECTED: "The user doesn't want to proceed with this tool use.",
    Outcome.DENIED: "Permission to use Bash has been denied.",
    Outcome.BLOCKED: "Permission for this action was denied by the classifier.",
    Outcome.OUTAGE: "Auto mode could not evaluate this action.",
}
_INPUTS = {"WebFetch": "url", "WebSearch": "query", "Skill": "skill"}
_INPUTS |= {"Read": "file_path", "Grep": "path", "Glob": "path"}
_numbers = itertools.count()


def calls(*commands, times=1, root=ROOT, **fields):
    """`times` calls of each command, each round in a session of its own."""
    usual = {"tool": "Bash", "cwd": str(root), "project": str(root), "start": str(root)}
    usual |= {"mode": "default", "outcome": Outcome.RAN, "prompted": None}
    return [
        Call(
            id=f"call-{n}", command=command, time=1.7e9 + n, **{"session": f"s{i}"} | usual | fields
        )
        for i in range(times)
        for command in commands
        for n in [next(_numbers)]
    ]


def report(history, *options):
    """The JSON report on `history`, which replaces that of the throwaway home."""
    shutil.rmtree(Path.home() / ".claude/projects", ignore_errors=True)
    write_history(Path.home(), history)
    result = run("--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def rules_in(data, key="rules"):
    return {row["rule"] for row in data[key]}


def write_settings(path, **permissions):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"permissions": permissions}, indent=2) + "\n")
    return path


def write_history(home, history, **fields):
    """Write `history` as transcripts under `home`, dated now, with `fields` in every record."""
    folder = home / ".claude/projects/shop"
    folder.mkdir(parents=True, exist_ok=True)
    for call in history:
        use = {"type": "tool_use", "id": call.id, "name": call.tool}
        use["input"] = {_INPUTS.get(call.tool, "command"): call.command}
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "done"}
        result |= (
            {"content": _ERRORS[call.outcome], "is_error": True} if call.outcome in _ERRORS else {}
        )
        common = {"sessionId": call.session, "cwd": call.cwd, "permissionMode": call.mode}
        common["timestamp"] = datetime.now(UTC).isoformat()
        answer = {"type": "user", "message": {"content": [result]}}
        if call.prompted is not None:
            source = "user_temporary" if call.prompted else "config"
            answer["permissionDecision"] = {"decision": "accept", "source": source}
        with (folder / f"{call.session}.jsonl").open("a") as file:
            for record in ({"type": "assistant", "message": {"content": [use]}}, answer):
                print(json.dumps(common | record | fields), file=file)


def run(*arguments, stdin=None, columns=80):
    """Run the command line in this process. A crash fails the test."""
    words = [str(word) for word in arguments]
    environment = {"COLUMNS": str(columns)}
    return CliRunner().invoke(permopt, words, input=stdin, env=environment, catch_exceptions=False)
