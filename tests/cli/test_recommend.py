import json
import re
import subprocess
import sys

import pytest

from optimizer.history import reader
from optimizer.recommend import extract
from tests.support import FIXTURES, calls, run, write_history, write_settings

DEMO = (FIXTURES / "demo", "--days", "0")
TOKEN = "ghp_" + "a1" * 18


@pytest.fixture
def history(home, shop):
    varied = (f"go test ./{name}" for name in "abcdefgh")
    repeated = calls("gh pr diff 1", "npm test", "git push", "gh api user/1234", times=4, root=shop)
    write_history(home, calls(*varied, root=shop) + repeated)


def local_rules(shop):
    return json.loads((shop / ".claude/settings.local.json").read_text())["permissions"]


def paste(report, path):
    """Do what the report says to the file at `path`, as a person would."""
    lines = path.read_text().splitlines() if path.exists() else []
    is_ours = False
    for heading, *block in (piece.splitlines() for piece in report.split("\n\n")):
        if heading.startswith(("Save this as", "In ")):
            is_ours = ".claude/settings.local.json" in heading
        place = re.search(r"(after|replace) line (\d+)", heading)
        if is_ours and heading.startswith("Save"):
            lines = block
        elif is_ours and place:
            lines[int(place[2]) - (place[1] == "replace") : int(place[2])] = block
    return json.loads("\n".join(lines))


OLD = {"model": "opus", "permissions": {"deny": ["Bash(rm *)"], "allow": ["Bash(make lint)"]}}


@pytest.mark.parametrize(
    "content",
    [
        None,
        "",
        "{}",
        '{\n  "permissions": {\n    "allow": []\n  }\n}',
        json.dumps(OLD),
        json.dumps(OLD, indent=2),
        json.dumps(OLD, indent="\t"),
    ],
)
def test_pasting_as_told_gives_valid_json_that_keeps_every_old_rule(history, shop, content):
    path = shop / ".claude/settings.local.json"
    if content is not None:
        path.parent.mkdir()
        path.write_text(content)
    pasted = paste(run().stdout, path)
    assert {"Bash(go test *)", "Bash(npm test)"} <= set(pasted["permissions"]["allow"])
    assert "Bash(go test* -exec*)" in pasted["permissions"]["ask"]
    if "opus" in (content or ""):
        assert (pasted["model"], pasted["permissions"]["deny"]) == ("opus", ["Bash(rm *)"])
        assert "Bash(make lint)" in pasted["permissions"]["allow"]


def test_the_demo_gives_a_full_report_on_any_date():
    report = run(*DEMO).stdout
    assert report.startswith("This history is from elsewhere")
    assert re.search(r"\d+ rules would remove \d+ of your \d+ prompts", report)
    for heading in ("GREEN", "YELLOW", "RED", "Still prompting", "Save this as"):
        assert heading in report


@pytest.mark.parametrize("columns", [80, 120])
def test_forty_projects_fit_the_terminal(home, columns):
    roots = [f"/work-area/a-project-with-a-long-name-{n}" for n in range(40)]
    write_history(
        home,
        [c for root in roots for c in calls("go vet", "npm test", "git push", times=3, root=root)],
    )
    lines = run(columns=columns).stdout.splitlines()
    assert len(lines) < 90
    assert [
        line for line in lines if len(line) > columns and "settings.local.json" not in line
    ] == []
    assert "\x1b" not in "".join(lines)


def test_json_has_the_promised_fields(history, shop):
    data = json.loads(run("--json").stdout)
    best = data["rules"][0]
    assert (best["rule"], best["grade"], best["tier"]) == ("Bash(go test *)", "check", "green")
    assert (best["prompts_removed"], best["calls"], best["sessions"]) == (8, 8, 1)
    assert best["fences"] == list(best["fence_reasons"])
    assert (best["file"], best["examples"][0]) == (
        str(shop / ".claude/settings.local.json"),
        "go test ./a",
    )
    assert {"rule": "Bash(git push *)", "witness": "git push --force"}.items() <= data["withheld"][
        1
    ].items()
    assert [data["stats"][key] for key in ("calls", "prompts_before", "prompts_after")] == [
        24,
        24,
        8,
    ]


def test_the_snippet_is_bare_json_for_one_project(home, shop):
    (home / "blog").mkdir()
    elsewhere = calls("make lint", times=9, root=home / "blog")
    write_history(home, calls("npm test", times=3, root=shop) + elsewhere)
    result = run("--snippet")
    assert json.loads(result.stdout) == {"permissions": {"allow": ["Bash(npm test)"]}}
    assert "--project" in result.stderr


def test_apply_asks_writes_once_and_is_undone(history, home, shop):
    assert "+++" in run("--apply", stdin="n\n").stdout
    assert not (shop / ".claude").exists()
    run("--apply", stdin="y\n")
    assert local_rules(shop)["allow"] == ["Bash(go test *)", "Bash(npm test)"]
    assert "gh pr diff" in (home / ".claude/settings.json").read_text()
    assert "Nothing to change" in run("--apply", "--yes").stdout
    run("undo", "--yes")
    assert not (shop / ".claude").exists()
    assert "Nothing to undo" in run("undo").stdout


def test_rules_are_picked_by_number(history, shop):
    run()
    run("--apply", "--yes", "--except", "1-2", "--also", "4")
    assert local_rules(shop) == {"allow": ["Bash(npm test)", "Bash(git push)"]}


def test_apply_with_nobody_to_answer_changes_nothing(history, shop):
    result = run("--apply", stdin="")
    assert (result.exit_code, "--yes" in result.stderr, (shop / ".claude").exists()) == (
        2,
        True,
        False,
    )


def test_apply_leaves_a_broken_file_and_all_others_untouched(history, home, shop):
    path = write_settings(shop / ".claude/settings.local.json")
    path.write_text('{\n  "model": "opus",\n}')
    result = run("--apply", "--yes")
    assert (result.exit_code, path.read_text()) == (2, '{\n  "model": "opus",\n}')
    assert re.search(r"settings.local.json, line [23]", result.stderr)
    assert not (home / ".claude/settings.json").exists()


def test_apply_makes_no_folder_for_a_project_that_is_gone(home, tmp_path):
    write_history(home, calls("npm test", times=3, root=tmp_path / "gone"))
    assert "not on this machine" in run("--apply", "--yes").stderr
    assert not (tmp_path / "gone").exists()


def test_no_history_and_an_empty_window_say_what_to_do():
    assert "permopt PATH" in " ".join(run().stdout.split())
    assert "--days 0" in run(FIXTURES / "demo", "--days", "1").stdout
    assert json.loads(run("--json").stdout)["stats"]["calls"] == 0


def test_the_report_ends_with_the_audit_if_that_has_high_findings(history, shop):
    assert "permopt audit" not in run().stdout
    write_settings(shop / ".claude/settings.json", allow=["Bash(python:*)"])
    assert run().stdout.endswith("Your rules have 1 high finding: permopt audit\n")


def test_a_torn_line_is_counted(history, home):
    with next((home / ".claude/projects/shop").iterdir()).open("a") as file:
        file.write('{"type": "assis')
    assert "Skipped 1 damaged line" in run().stderr


def test_powershell_calls_are_counted_and_not_analysed(home):
    write_history(home, calls("git log -5 | Select-Object -First 2", times=3, tool="PowerShell"))
    result = run()
    assert "3 PowerShell calls" in result.stderr
    assert "no Bash calls" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["no/such/path"],
        ["audti"],
        ["--dais", "3"],
        ["--days", "-1"],
        ["--only", "x"],
        ["--also", "99"],
    ],
)
def test_a_mistyped_path_or_option_is_an_error(history, arguments):
    assert run(*arguments).exit_code == 2


@pytest.mark.parametrize(
    "arguments", [["--all"], ["--json"], ["--snippet"], ["--apply", "--yes", "--trust", "edit"]]
)
def test_secrets_are_masked_and_markup_stays_text(home, shop, arguments):
    commands = [
        f"gh pr diff 1 --repo https://me:{TOKEN}@host.example/a",
        f"GH_TOKEN={TOKEN} gh pr view",
        "curl -u admin:hunter2secret localhost/a",
        "git push https://me:hunter2secret@host.example/a",
        "go vet '[bold red]x[/]' ':smile:'",
        "go build '\x1b]0;title\x07\x9b2J'",
        "'\x1b[31m{all}' x",
    ]
    write_history(home, calls(*commands, times=4, root=shop))
    write_settings(
        shop / ".claude/settings.local.json",
        allow=[f"Bash(API_KEY={TOKEN} x)", 'Bash(curl -u "me:hunter2secret" x)'],
    )
    output = run(*arguments).output
    assert not re.search(f"{TOKEN}|hunter2secret|[\x1b\x07\x9b]", output)
    assert "[bold red]x[/]' ':smile:'" in output or arguments == ["--snippet"]
    assert (shop / ".claude/settings.local.json").read_text().count(TOKEN) == 1


@pytest.mark.parametrize("method", ["fork", "spawn"][sys.platform != "linux" :])
def test_several_cores_give_the_same_report_as_one(method):
    code = f"""
import multiprocessing, os
from optimizer.cli import main
import {reader.__name__} as reader, {extract.__name__} as extract
multiprocessing.set_start_method({method!r})
os.cpu_count = lambda: 2
reader.BYTES_PER_PROCESS = extract.CALLS_PER_PROCESS = extract.SHARE = 1
main()
"""
    output = subprocess.check_output([sys.executable, "-c", code, *DEMO, "--json"])
    assert json.loads(output) == json.loads(run(*DEMO, "--json").stdout)


@pytest.mark.parametrize("arguments", [[*DEMO], [*DEMO, "--json"], ["catalog"]])
def test_a_closed_pipe_ends_quietly(arguments):
    argv = [sys.executable, "-m", "optimizer", *arguments]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_ends_cleanly(history, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("optimizer.recommend.pipeline.recommend", interrupt)
    result = run()
    assert (result.exit_code, result.stderr.strip()) == (130, "Stopped.")
