import json
import multiprocessing
import os
import subprocess
import sys
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.agents.claude import records
from optimizer.errors import HistoryError
from optimizer.history import Call, Outcome, read_history, reader
from tests.benchmarks.make_history import make_history
from tests.history.logs import line, prompt, read, result, use, write
from tests.support import calls, write_history

REPOSITORY = Path(__file__).parents[2]
SINCE = datetime(2026, 3, 10, tzinfo=UTC)


def commands(history):
    return [call.command for call in history.calls]


def test_a_minimal_call_and_result(tmp_path):
    time = datetime(2026, 3, 1, 10, tzinfo=UTC).timestamp()
    shop = "/srv/shop"
    assert read(tmp_path, use("ls"), result("ls")).calls == (
        Call("id-ls", "Bash", "ls", "s", time, shop, shop, shop, "default", Outcome.RAN, None),
    )


def test_only_tools_that_prompt_are_calls(tmp_path):
    history = read(
        tmp_path,
        use("a", tool="PowerShell"),
        use("b", tool="WebFetch", given={"url": "https://example.com"}),
        use("c", tool="mcp__db__query"),
        use("d", tool="Read"),
    )
    assert [(call.tool, call.command) for call in history.calls] == [
        ("PowerShell", "a"),
        ("WebFetch", "https://example.com"),
        ("mcp__db__query", ""),
    ]


def test_calls_inside_progress_records(tmp_path):
    def progress(record):
        inner = {"message": record.pop("message")}
        return {**record, "type": "progress", "data": {"message": inner}}

    failure = result("ls", "Exit code 2", True)
    [call] = read(tmp_path, progress(use("ls")), progress(failure), progress(use("ls"))).calls
    assert (call.cwd, call.session, call.outcome) == ("/srv/shop", "s", Outcome.FAILED)


def test_parallel_calls_are_joined_by_id(tmp_path):
    results = result("b", "Exit code 1", True), result("stray"), result("a")
    history = read(tmp_path, use("a"), use("b"), use("c"), *results)
    assert [call.outcome for call in history.calls] == ["ran", "failed", "unknown"]


def test_a_copied_call_counts_once_with_its_outcome(tmp_path):
    write(tmp_path / "a.jsonl", use("ls", sessionId="fork"))
    write(tmp_path / "b.jsonl", use("ls"), result("ls"))
    write(tmp_path / "c.jsonl", use("ls", sessionId="fork"))
    assert [call.outcome for call in read_history([str(tmp_path)]).calls] == ["ran"]


def test_records_that_repeat_a_call_are_not_calls(tmp_path):
    block = use("ls")["message"]["content"]
    echoes = {"type": "declined-call", "call": block[0]}, {"type": "api-request", "body": block}
    assert read(tmp_path, *echoes)[:3] == ((), 1, 0)


def test_modes_are_carried_forward_and_into_subagents(tmp_path):
    def at(minute):
        return {"timestamp": f"2026-03-01T10:{minute:02}:00Z"}

    write(
        tmp_path / "s.jsonl",
        use("first", **at(0)),
        prompt("plan", **at(1)),
        use("second", **at(2)),
        use("elsewhere", sessionId="other", **at(3)),
        {"type": "permission-mode", "permissionMode": "auto", "sessionId": "s"},
        result("unrelated", **at(5)),
        use("last", **at(7)),
    )
    inner = use("early", isSidechain=True, **at(4)), use("late", isSidechain=True, **at(6))
    write(tmp_path / "s/subagents/deep/er/agent-1.jsonl", *inner)
    assert [(call.command, call.mode) for call in read_history([str(tmp_path)]).calls] == [
        ("first", "default"),
        ("second", "plan"),
        ("elsewhere", "default"),
        ("early", "plan"),
        ("late", "auto"),
        ("last", "auto"),
    ]


@pytest.mark.parametrize(
    ("odd", "found", "skipped"),
    [
        (line(use("x"))[:-1] + line(use("y")), ["x", "y"], 0),
        (line(prompt("plan"))[:-1] + b" " + line(use("x")), ["x"], 0),
        (line(use("x"))[:-1] + b'{"type":"us\n', ["x"], 1),
        (line(use("x"))[:60] + b"\n", [], 1),
        (line(use("x \ud83d")), ["x \ufffd"], 0),
        (json.dumps(use("x\u2028y"), ensure_ascii=False).encode() + b"\n", ["x\u2028y"], 0),
        (json.dumps(use("x"), sort_keys=True, separators=(",", " : ")).encode() + b"\n", ["x"], 0),
        (line(use("x"))[:-1] + b"\r\n", ["x"], 0),
        (b"\xef\xbb\xbf" + line(use("x")), ["x"], 0),
        (line(use("x", given={"command": "@"})).replace(b"@", b"\xff"), ["\ufffd"], 0),
        (line(use("x", given={})), [], 1),
        (line(use("x", given={"command": 3})), [], 1),
        (line(use("x", message={"content": "a string"})), [], 0),
        (line(use("x", timestamp="soon", cwd=None, sessionId=4)), ["x"], 0),
        (b"\n \r\n", [], 0),
        (b"[1]\n\0\0\0\nnull\n", [], 3),
        (b"[" * 100_000 + b"\n", [], 1),
    ],
    ids=range(17),
)  # fmt: skip
def test_an_odd_line_costs_itself_at_most(tmp_path, odd, found, skipped):
    history = read(tmp_path, use("a"), odd, use("z"))
    assert (commands(history), history.skipped_lines) == (["a", *found, "z"], skipped)


def test_a_file_that_is_still_being_written(tmp_path):
    assert commands(read(tmp_path, use("a"), line(use("b"))[:-1])) == ["a", "b"]
    history = read(tmp_path, use("a"), line(use("b"))[:-9])
    assert (commands(history), history.skipped_lines) == (["a"], 1)


def test_an_overlong_line_is_skipped_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "LONGEST_LINE", 2**16)
    write(tmp_path / "s.jsonl", use("a"), use("x", padding="y" * 20_000_000), use("z"))
    tracemalloc.start()
    history = read_history([str(tmp_path)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (commands(history), history.skipped_lines) == (["a", "z"], 1)
    assert peak < 8_000_000


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
FIELDS = [*use("x"), "data", "gitBranch", "permissionMode", "permissionDecision", "toolDenialKind"]
BLOCK_FIELDS = ["type", "id", "name", "input", "tool_use_id", "content", "is_error"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=3),
    st.dictionaries(st.sampled_from(BLOCK_FIELDS), JSON, max_size=2),
    st.binary(),
)
def test_fields_of_any_type_never_cost_other_calls(tmp_path, fields, block_fields, noise):
    odd = [use("x"), result("x", "no", True)]
    for record in odd:
        record["message"]["content"][0].update(block_fields)
        record.update(fields)
    assert {"a", "z"} <= set(commands(read(tmp_path, use("a"), *odd, noise + b"\n", use("z"))))


def test_the_window_goes_by_record_time(tmp_path):
    write(tmp_path / "s.jsonl", use("new", timestamp="2026-03-10T01:00:00+01:00"), use("old"))
    os.utime(tmp_path / "s.jsonl", (SINCE.timestamp(),) * 2)
    assert commands(read_history([str(tmp_path)], since=SINCE)) == ["new"]
    assert commands(read_history([str(tmp_path)])) == ["old", "new"]


def test_an_old_file_is_not_read_yet_explains_an_empty_window(tmp_path):
    write(tmp_path / "s.jsonl", b"torn\n")
    os.utime(tmp_path / "s.jsonl", (1000, 1000))
    history = read_history([str(tmp_path)], since=SINCE)
    assert (history.calls, history.files, history.skipped_lines, history.newest) == ((), 1, 0, 1000)


def test_the_latest_sessions_are_kept(tmp_path):
    uses = [use(n, sessionId=n[0], timestamp=f"2026-03-0{n[1]}") for n in ("a1", "b2", "c3", "a4")]
    assert commands(read(tmp_path, *uses, max_sessions=2)) == ["a1", "c3", "a4"]


def test_one_project_by_folder_or_name(tmp_path):
    uses = use("a"), use("b", sessionId="t", cwd="/srv/blog")
    for project in ("/srv/blog", "/srv/blog/src/", "blog"):
        assert commands(read(tmp_path, *uses, project=project)) == ["b"]
    unused = read(tmp_path, *uses, project=str(tmp_path))
    assert (unused.calls, unused.projects) == ((), ("/srv/blog", "/srv/shop"))
    with pytest.raises(HistoryError, match="/srv/blgo"):
        read(tmp_path, *uses, project="/srv/blgo")


def test_every_way_to_name_a_history(home):
    config = home / ".claude"
    assert read_history([])[:4] == ((), 0, 0, ())
    write(config / "projects/-srv-shop/s.jsonl", use("ls"))
    write(config / "history.jsonl", {"display": "hello"})
    (config / "projects/loop").symlink_to(config / "projects")
    file = config / "projects/-srv-shop/s.jsonl"
    for paths in ([], [config], [config / "projects"], [file], [file, file.parent], ["~/.claude"]):
        history = read_history([str(path) for path in paths])
        assert (commands(history), history.files) == (["ls"], 1)
    with pytest.raises(HistoryError, match="does not exist"):
        read_history([str(home / "typo")])


@pytest.mark.posix("symlinks")
def test_an_unreadable_file_is_named(tmp_path):
    (tmp_path / "gone.jsonl").symlink_to(tmp_path / "nowhere")
    history = read(tmp_path, use("ls"))
    assert commands(history) == ["ls"]
    assert [Path(path).name for path, _ in history.unreadable] == ["gone.jsonl"]


def test_progress_ends_at_the_total(tmp_path):
    seen = []
    read(tmp_path, use("ls"), on_progress=lambda *step: seen.append(step))
    assert seen == [(len(line(use("ls"))),) * 2]


POOLED = """
import multiprocessing, os, sys
from optimizer.history import read_history, reader
alone = read_history(sys.argv[2:])
multiprocessing.set_start_method(sys.argv[1])
reader.BYTES_PER_PROCESS, os.cpu_count = 1, lambda: 2
workers = set()
pooled = read_history(
    sys.argv[2:], on_progress=lambda *_: workers.update(multiprocessing.active_children())
)
print(bool(alone.calls), alone == pooled, bool(workers))
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_several_processes_read_the_same_as_one(tmp_path, method):
    make_history(tmp_path, 3)
    command = [sys.executable, "-c", POOLED, method, str(tmp_path)]
    assert subprocess.check_output(command, cwd=REPOSITORY).split() == [b"True"] * 3


def test_an_interrupt_leaves_no_worker(tmp_path, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    make_history(tmp_path, 3)
    monkeypatch.setattr(reader, "BYTES_PER_PROCESS", 1)
    with pytest.raises(KeyboardInterrupt):
        read_history([str(tmp_path)], on_progress=interrupt)
    assert multiprocessing.active_children() == []


def test_the_demo_history():
    history = read_history([str(REPOSITORY / "fixtures/demo")])
    assert history.projects == ("/home/demo/forecast", "/home/demo/shop")
    assert (len({call.session for call in history.calls}), history.skipped_lines) == (12, 0)
    assert sum(call.outcome.refused for call in history.calls) == 2


def test_the_one_call_after_a_mass_of_snapshots_is_found_without_holding_them(home):
    session = home / ".claude/projects/shop/s0.jsonl"
    session.parent.mkdir(parents=True)
    snapshot = json.dumps({"type": "file-history-snapshot", "snapshot": "x" * 10_000})
    session.write_text(f"{snapshot}\n" * 4000)
    write_history(home, calls("npm test"))
    tracemalloc.start()
    history = read_history([str(session)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [call.command for call in history.calls] == ["npm test"]
    assert peak < session.stat().st_size / 2


@pytest.mark.parametrize("kept", [1, 20, 60, 150, -3])
def test_a_record_that_follows_a_cut_one_on_its_line(tmp_path, kept):
    history = read(tmp_path, line(use("cut"))[:kept] + line(use("whole")), result("whole"))
    assert [(call.command, call.outcome) for call in history.calls] == [("whole", Outcome.RAN)]
    assert history.skipped_lines == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named_as_the_cause(tmp_path, encoding):
    history = read(tmp_path, line(use("ls")).decode().encode(encoding))
    assert "UTF-16" in history.unreadable[0][1] and not history.skipped_lines


def test_indented_json_is_named_as_the_cause(tmp_path):
    history = read(tmp_path, json.dumps([use("ls"), result("ls")], indent=2).encode())
    assert "indented JSON" in history.unreadable[0][1] and not history.skipped_lines


@pytest.mark.parametrize(
    ("version", "newer"), [("2.1.99", ""), ("2.1.358", ""), ("2.10.0-dev", "2.10.0"), (3, "")]
)
def test_a_client_newer_than_the_modelled_one(tmp_path, version, newer):
    assert read(tmp_path, use("a"), use("b", version=version)).newer_client == newer


def test_reads_count_only_outside_the_start_folder(tmp_path):
    paths = [f"/srv/shop/{number}" for number in range(30)] + ["/srv/shop/../a", "/srv/shops/b"]
    uses = [use(path, tool="Read", given={"file_path": path}) for path in paths]
    uses += [use("glob", tool="Glob", given={"pattern": "/etc/ssl/**/*.cnf"})]
    uses += [use("grep", tool="Grep", given={"pattern": "/etc/ssl"})]
    searches = {"a": {"path": "/etc/a"}, "b": {"-n": True, "path": "/etc/b"}, "c": {}}
    uses += [use(n, tool="Grep", given={"pattern": 'x"y', **more}) for n, more in searches.items()]
    compact = (json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in uses)
    found = [call.command for call in read(tmp_path, *compact).calls]
    assert found == ["/srv/a", "/srv/shops/b", "/etc/ssl", "/etc/a", "/etc/b"]


def test_a_damaged_line_is_counted_even_if_it_looks_whole(tmp_path):
    history = read(tmp_path, use("ls"), b'{"type": "system", "text": "cut{"a": 1}\n', use("pwd"))
    assert (len(history.calls), history.skipped_lines) == (2, 1)
