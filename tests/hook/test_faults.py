"""The hook is never silent by accident."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from optimizer.agents.claude.hook_entry import Launch
from optimizer.gate import symlinks
from optimizer.hook.main import reply_to
from optimizer.risk import programs
from optimizer.workspace.paths import cache_folder
from tests.hook.harness import decision_in, event_for, hook_cli, put

CONFIG = ".config/permopt/config.toml"
SHARED_STAGES = [
    "optimizer.catalog.Catalog.builtin",
    "optimizer.catalog.Catalog.despite_mistakes",
    "optimizer.catalog.Catalog.entry",
    "optimizer.gate.options.HookOptions",
    "optimizer.workspace.project.checkout_of",
    "optimizer.risk.classifier.parse",
    "optimizer.risk.Classifier.classify",
    "optimizer.risk.programs.run",
    "optimizer.secrets.secrets_in",
    "optimizer.secrets.printable",
    "optimizer.light_json.loads",
]
CLAUDE_STAGES = [
    "optimizer.gate.decide.Gate.decide",
    "optimizer.gate.guard.worst_harm",
    "optimizer.gate.symlinks.SymlinkResolver",
    "optimizer.agents.claude.hook.answer",
]


def crash(*_, **__):
    raise RuntimeError("API_TOKEN=hunter2hunter2")


@pytest.fixture
def decide(project):
    return lambda command, **more: decision_in(reply_to(event_for(command, project, **more), []))


def in_process(command, project, prelude=""):
    start = f"import sys; sys.path.append({Launch.here().folder!r})\n"
    code = f"{start}from optimizer.hook import main\n{prelude}\nmain.main()"
    argv = [sys.executable, "-I", "-c", code]
    return subprocess.run(argv, input=event_for(command, project), capture_output=True).stdout


@pytest.mark.parametrize("stage", SHARED_STAGES + CLAUDE_STAGES)
def test_a_fault_in_any_stage_gets_a_question_with_its_cause(project, monkeypatch, stage):
    event = event_for("git reset --hard", project)
    assert decision_in(reply_to(event, [])) == "ask"  # Imports all, so no module keeps the patch.
    with monkeypatch.context() as patch:
        patch.setattr(stage, crash)
        reply = reply_to(event, [])
        assert reply_to(event, ["--guard", "off"]).count("permissionDecision") == 0
    assert decision_in(reply) == "ask" and "RuntimeError" in reply and "hunter2" not in reply


@pytest.mark.parametrize("stage", SHARED_STAGES)
def test_pi_is_asked_in_the_same_way(project, monkeypatch, stage):
    event = json.dumps({"command": "git reset --hard", "cwd": str(project)}).encode()
    assert json.loads(reply_to(event, ["--agent", "pi"]))["ask"]
    with monkeypatch.context() as patch:
        patch.setattr(stage, crash)
        reply = reply_to(event, ["--agent", "pi"])
    assert json.loads(reply)["ask"] and "RuntimeError" in reply


def test_a_part_that_crashes_does_not_hide_the_others(decide, monkeypatch):
    run = programs.run
    monkeypatch.setattr(
        programs, "run", lambda part, words: (crash if "odd" in words else run)(part, words)
    )
    commands = ("odd; rm -rf ~", "odd; pwd", "odd; cd src; rm -rf *")
    assert list(map(decide, commands)) == ["deny", "ask", "ask"]


def test_the_debug_switch_shows_the_error_masked(project, monkeypatch, capsys):
    monkeypatch.setenv("PERMOPT_DEBUG", "1")
    monkeypatch.setattr("optimizer.gate.approval.Approver.approves", crash)
    reply, shown = reply_to(event_for("pwd", project), []), capsys.readouterr().err
    assert "API_TOKEN=***" in reply and "in decide" in shown and "API_TOKEN=***" in shown


@pytest.mark.parametrize(
    ("timer", "hang"),
    [
        ("", "time.sleep(600)"),
        ("", "re.match('(a+)+b', 'a' * 99)"),
        ("del main._signal.setitimer", "time.sleep(600)"),
        ("del main._signal.setitimer", "any(False for _ in iter(int, 1))"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="takes away what Windows lacks")
def test_a_call_that_never_ends_gets_a_question(project, timer, hang):
    prelude = f"import re, time, optimizer.risk as r\n{timer}\n"
    reply = in_process("ls", project, f"{prelude}r.Classifier.classify = lambda *_, **__: {hang}")
    assert decision_in(reply) == "ask" and b"ran out of time" in reply


def test_a_broken_installation_asks(project):
    assert decision_in(in_process("ls", project, "sys.modules['optimizer.risk'] = None")) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "env " * 40 + "rm -rf src",
        "eval " * 20 + "rm -rf src",
        "echo " + "$(" * 200,
        "#" * 1_000_001,
    ],
    ids=["wrappers", "shells", "nesting", "length"],
)
def test_text_past_a_limit_gets_a_question(decide, command):
    assert decide(command) == "ask"


def test_a_lone_surrogate_changes_nothing(decide):
    commands = ("rm -rf src/\ud800", "rm -rf ~ \udfff", "cat src/\ud800")
    assert list(map(decide, commands)) == ["ask", "deny", "allow"]


def test_a_glob_gives_up_after_many_folders_even_if_none_matches(decide, project, monkeypatch):
    for number in range(20):
        put(project / f"src/{number}/a.py", "")
    assert decide("cat src/*/*.none") == "allow"
    monkeypatch.setattr(symlinks, "MAX_VISITS", 30)
    assert (decide("cat src/*/*.none"), decide("rm -rf src/*/*.none")) == (None, "ask")


def test_a_workspace_whose_packages_build_each_other_hides_nothing(decide, project):
    put(project / "package.json", {"scripts": {"build": "pnpm -r build"}})
    put(project / "pnpm-workspace.yaml", "packages:\n  - packages/*\n")
    for name in "abcdef":
        scripts = {"prebuild": f'pnpm --filter "{name}^..." build', "build": "tsc"}
        put(project / f"packages/{name}/package.json", {"name": name, "scripts": scripts})
    assert decide("pnpm build && rm -rf ~") == "deny"
    assert decide("pnpm build") in (None, "allow")


@pytest.mark.parametrize(
    "typo",
    [
        '[[patterns]]\nprefix = "zap"\ngrade = "destrutive"',
        '[[patterns]]\nprefx = "zap"\ngrade = "destructive"',
        '[[patterns]]\nprefix = "zap\ngrade = "destructive"',
        '[[patterns]\nprefix = "zap"\ngrade = "destructive"',
        '[programs.zap]\ngrad = "destructive"',
    ],
)
def test_a_typo_costs_no_other_pattern_and_is_named(decide, home, project, typo):
    pattern = '[[patterns]]\nprefix = "{}"\ngrade = "critical"\n'.format
    put(home / CONFIG, f"{pattern('before')}{typo}\n{pattern('after')}")
    put(project / ".permopt.toml", pattern("shared"))
    assert list(map(decide, ("before", "after", "shared", "zap"))) == [*["deny"] * 3, "ask"]
    reply = json.loads(reply_to(event_for("pwd", project), []))
    assert list(reply) == ["systemMessage"] and "config.toml" in reply["systemMessage"]


def test_a_typo_in_a_list_of_patterns_costs_only_its_own(decide, home):
    tables = '{ prefix = "zap", grade = "x" },\n{ prefix = "after", grade = "critical" }'
    put(home / CONFIG, f"patterns = [\n{tables}\n]")
    assert list(map(decide, ("zap", "after", "pwd"))) == ["ask", "deny", None]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_config_that_cannot_be_read_at_all_asks_about_everything(home, project, encoding):
    put(home / CONFIG, "").write_text("version = 1", encoding=encoding)
    reply = reply_to(event_for("pwd", project), [])
    assert decision_in(reply) == "ask" and "UTF-16" in reply


@pytest.mark.parametrize("text", [b"deletes whole folders", b"harmless_values"])
def test_a_damaged_cache_is_built_again_and_status_says_so(project, tmp_path, monkeypatch, text):
    hook_cli("install", "--yes")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    status = [sys.executable, "-m", "optimizer", "hook", "status"]
    assert b"damaged" not in subprocess.check_output(status)
    (file,) = Path(cache_folder()).iterdir()
    file.write_bytes(file.read_bytes().replace(text, text.upper()))
    assert b"damaged" in subprocess.check_output(status)
    file.write_bytes(file.read_bytes().replace(text, text.upper()))
    assert decision_in(in_process("rm -rf ~", project, "main.DEADLINE_SECONDS = 600")) == "deny"
    assert text.upper() not in file.read_bytes()


def test_monitor_is_guarded_and_never_approved(decide):
    commands = ("pwd", "git reset --hard", "rm -rf ~")
    assert [decide(c, tool_name="Monitor") for c in commands] == [None, "ask", "deny"]
    assert decide("", tool_name="Monitor", tool_input={"description": "no command"}) is None
