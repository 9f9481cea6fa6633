import json

import pytest

from tests.support import run


def test_each_part_is_shown_with_its_grade_and_reason():
    result = run("classify", "cd d && git branch -D x")
    assert result.stdout.startswith("destructive (red, level high)")
    assert "read         cd d" in result.stdout
    assert "safer: use git branch -d" in result.stdout


@pytest.mark.parametrize(
    ("command", "code"), [("ls", 0), ("rm f", 0), ("rm -rf src", 1), ("rm -rf /", 1)]
)
def test_it_exits_with_1_from_level_high(command, code):
    assert run("classify", command).exit_code == code


def test_json_has_the_promised_fields():
    data = json.loads(run("classify", "--json", "--rule", "Bash(git push *)").stdout)
    assert [data[key] for key in ("grade", "tier", "level", "witness")] == [
        "destructive",
        "red",
        "high",
        "git push --force",
    ]
    assert (data["effects"], data["matched"][0]) == (["network", "destructive"], "git.push.force")
    assert data["reasons"] == [data["segments"][0]["reason"]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_script_is_assessed_however_it_was_saved(tmp_path, ending):
    lines = ["\ufeff#!/bin/sh", "ls", "git reset --hard", "sudo ls", ""]
    (tmp_path / "a.sh").write_bytes(ending.join(lines).encode())
    data = json.loads(run("classify", "--json", "--script", tmp_path / "a.sh").stdout)
    assert [data[key] for key in ("allowed", "gated", "denied", "bounded")] == [
        ["ls"],
        ["git reset --hard"],
        ["sudo ls"],
        True,
    ]
    assert "not bounded" in run("classify", "--script", tmp_path / "a.sh", "--mode", "human").stdout


@pytest.mark.parametrize(
    "content",
    [
        b"#!/bin/sh\rls\rgit reset --hard\r",
        b"echo a\r#; git reset --hard\n",
        b"echo a \\\r\ngit reset --hard\r\n",
    ],
)
def test_a_script_whose_lines_a_shell_would_split_differently_is_refused(tmp_path, content):
    (tmp_path / "a.sh").write_bytes(content)
    result = run("classify", "--script", tmp_path / "a.sh")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "LF line ends" in result.stderr


def test_a_batch_has_one_answer_for_each_line_and_a_bad_line_costs_only_itself():
    lines = [
        '{"command": "ls"}',
        "{",
        '{"rule": "Bash(rm *)"}',
        "[]",
        '{"command": 1}',
        '{"command": "\\ud800"}',
        '{"command": "ls"}',
    ]
    result = run("classify", "--batch", stdin="\ufeff" + "\r\n".join(lines))
    tiers = [json.loads(line).get("tier") for line in result.stdout.splitlines()]
    assert (tiers, result.exit_code) == (["green", None, "red", None, None, "yellow", "green"], 2)


@pytest.mark.parametrize("name", ["classify", "explain"])
@pytest.mark.parametrize("option", [[], ["--json"], ["--batch"]])
@pytest.mark.parametrize(
    "command",
    ["echo hunter2secret | docker login --password-stdin", "TOKEN=hunter2secret; cat > $TOKEN"],
)
def test_a_secret_that_only_the_whole_command_shows_is_masked_in_its_parts(name, option, command):
    words = option if option == ["--batch"] else [*option, command]
    output = run(name, *words, stdin=json.dumps({"command": command})).output
    assert "***" in output
    assert "hunter2" not in output


@pytest.mark.parametrize(
    "arguments", [[], ["ls", "--batch"], ["--rule", "git log"], ["--script", "no/such/file"]]
)
def test_bad_usage_exits_with_2(arguments):
    assert run("classify", *arguments).exit_code == 2


def test_a_rule_given_as_a_command_points_to_the_option():
    assert "--rule" in run("classify", "Bash(node *)").stderr


def test_a_script_in_utf16_is_refused_by_name(tmp_path):
    (tmp_path / "a.sh").write_text("rm -rf /\n", encoding="utf-16")
    result = run("classify", "--script", tmp_path / "a.sh")
    assert (result.exit_code, "UTF-16" in result.stderr) == (2, True)
