"""Picking rows by number, by text and in the checklist."""

import json
import sys

import pytest

from tests.support import calls, report, run, write_history, write_settings


def allowed(shop):
    path = shop / ".claude/settings.local.json"
    return json.loads(path.read_text())["permissions"]["allow"] if path.exists() else []


@pytest.fixture
def seen(shop):
    """The numbers of a report that has been read, by rule."""
    data = report(calls("go vet", "git push", times=4, root=shop))
    return {row["rule"]: row["number"] for row in data["rules"] + data["choices"]}


def test_a_number_means_the_row_that_was_read_after_more_sessions(home, shop, seen):
    write_history(home, calls("go build", "git pull", times=9, root=shop))
    number = seen["Bash(git push)"]
    for _ in range(2):
        rows = json.loads(run("--json", "--also", number).stdout)["choices"]
        assert [(r["rule"], r["number"]) for r in rows if r["picked"]] == [("Bash(git push)", 2)]
    run("--apply", "--yes", "--only", number)
    assert allowed(shop) == ["Bash(git push)"]


def test_a_number_whose_row_is_gone_is_refused(home, shop, seen):
    write_history(home, calls("go build", "git pull", times=9, root=shop))
    result = run("--apply", "--yes", "--min-count", "5", "--also", seen["Bash(git push)"])
    assert (result.exit_code, allowed(shop)) == (2, [])
    assert "no longer on offer" in result.stderr


def test_a_number_that_was_never_shown_is_refused(home, shop, seen):
    write_history(home, calls("git pull", times=9, root=shop))
    assert (run("--apply", "--yes", "--also", "3").exit_code, allowed(shop)) == (2, [])


def test_numbers_are_not_applied_unasked_before_any_report(home, shop):
    write_history(home, calls("go vet", "git push", times=4, root=shop))
    assert (run("--apply", "--yes", "--also", "2").exit_code, allowed(shop)) == (2, [])


@pytest.mark.parametrize("text", ["Bash(git push)", "git push"])
def test_a_rule_is_picked_by_its_text_with_no_report_before(home, shop, text):
    write_history(home, calls("go vet", "git push", times=4, root=shop))
    run("--apply", "--yes", "--also", text, "--except", "go vet")
    assert allowed(shop) == ["Bash(git push)"]


def test_a_row_that_is_new_since_the_last_report_can_be_ticked(home, shop, seen, monkeypatch):
    write_history(home, calls("go build", times=9, root=shop))
    monkeypatch.setattr("optimizer.cli.recommend._check_usage", lambda *_: None)
    monkeypatch.setattr(
        "optimizer.report.checklist.ticked_rows", lambda found: [r.number for r in found.rules]
    )
    run("--pick", "--yes", "--also", seen["Bash(git push)"])
    assert allowed(shop) == ["Bash(go build)", "Bash(go vet)"]


def test_the_checklist_needs_a_terminal(seen):
    assert "needs a terminal" in run("--pick").stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX pseudo-terminal")
@pytest.mark.parametrize("columns", [80, 120])
def test_the_checklist_in_a_real_terminal(home, shop, columns):
    import pexpect
    import pyte

    history = calls(*(f"go test ./p{n}" for n in range(12)), root=shop)
    write_history(home, history + calls("go vet", "git push", times=4, root=shop))
    screen = pyte.Screen(columns, 60)
    stream = pyte.Stream(screen)
    terminal = pexpect.spawn(
        sys.executable, ["-m", "optimizer", "--pick"], dimensions=(60, columns), encoding="utf-8"
    )

    def shows(*texts):
        while not all(text in " ".join(" ".join(screen.display).split()) for text in texts):
            stream.feed(terminal.read_nonblocking(9999, timeout=60))

    shows("16 of your 20 prompts", "[x] 2 4 calls Bash(go vet)", "[ ] 3 4 calls Bash(git push)")
    shows("still asks for", "-exec")
    terminal.send(" ")
    shows("1 rule in 1 line would remove 4 of your 20 prompts")
    terminal.send("\x1b[A ")
    shows("would remove 8 of your 20 prompts")
    terminal.send("\r")
    shows('"Bash(git push)"', "Make these changes?")
    terminal.sendline("y")
    shows("Done")
    assert allowed(shop) == ["Bash(go vet)", "Bash(git push)"]


def test_an_audits_number_means_the_finding_that_was_read(shop):
    path = write_settings(shop / ".claude/settings.local.json", allow=["Bash(done)"])
    assert run("audit", "--fix", "--only", "1", "--yes").exit_code == 2
    run("audit")
    write_settings(path, allow=["Bash(done)", "Bash(bash *)"])
    run("audit", "--fix", "--only", "1", "--yes")
    assert allowed(shop) == ["Bash(bash *)"]
