"""The oracle, and the two programs built on it, against the real client."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.agents.claude_code import CLIENT
from tests.agents.sandbox import installed
from tests.benchmarks import client_oracle, score_prompts
from tests.support import FIXTURES, calls, write_history

pytestmark = pytest.mark.agent


@pytest.fixture(autouse=True)
def client():
    return installed(CLIENT)


def tool(name, *arguments):
    argv = [sys.executable, "-m", f"tests.benchmarks.{name}", *arguments]
    return subprocess.run(argv, cwd=FIXTURES.parent, stdout=subprocess.PIPE, text=True)


def test_the_oracle_tells_the_three_decisions_apart(client):
    settings = {"permissions": {"allow": ["Bash(make *)"], "deny": ["Bash(curl *)"]}}
    rows = [{"command": c, "settings": settings} for c in ("make a", "curl a", "cargo run")]
    rows.insert(1, {"command": "make a"})
    verdicts = client_oracle.ask(rows, client)
    assert [verdict["decision"] for verdict in verdicts] == ["allow", "ask", "deny", "ask"]


def test_what_auto_mode_would_send_to_its_classifier_counts_as_ask(client):
    rows = [{"command": command, "mode": "auto"} for command in ("ls", "cargo run")]
    assert [verdict["decision"] for verdict in client_oracle.ask(rows, client)] == ["allow", "ask"]


def test_the_oracle_refuses_a_client_that_runs_commands(client, monkeypatch):
    monkeypatch.setattr(client_oracle, "_RUN_NOTHING", {})
    client_oracle._check_that_nothing_runs.cache_clear()
    with pytest.raises(SystemExit, match="may run the commands"):
        client_oracle.ask([{"command": "ls"}], client)


def test_remeasuring_lists_what_changed(tmp_path):
    rows = (json.dumps({"topic": "a", "command": c, "decision": "allow"}) for c in ("ls", "make"))
    (tmp_path / "old.jsonl.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    done = tool("remeasure_client", "--fixtures", tmp_path)
    (changed,) = map(json.loads, done.stdout.splitlines())
    assert (changed["command"], changed["now"], done.returncode) == ("make", "ask", 1)


def test_the_score_counts_later_prompts_and_what_is_let_through(home, monkeypatch, capsys):
    loop = 'for f in /srv/shop/a.txt; do wc -l "$f" "$(pwd)"/b.txt; done'
    history = calls("ls /srv/shop", "cargo check", loop, "frobnicate", times=10, root="/srv/shop")
    write_history(home, history)
    monkeypatch.setattr(score_prompts, "HARMFUL", ["git push -f", "pwd"])
    monkeypatch.setattr(sys, "argv", ["score_prompts", str(home / ".claude"), "--hook"])
    assert score_prompts.main() == 1
    let_through, total = capsys.readouterr().out.splitlines()[1:]
    assert let_through == "runs unprompted: 'pwd'"
    assert total.startswith("In all: 66.7% of 9 prompts removed")
