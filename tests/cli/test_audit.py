import json

import pytest
from click.testing import CliRunner

from optimizer.cli.group import permopt

SECRET = "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "shop" / ".claude").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop" / ".claude"


def settings(folder, allow, name="settings.local.json", **more):
    (folder / name).write_text(json.dumps({"permissions": {"allow": allow, **more}}, indent=2))
    return folder / name


def run(*words, answer=None, columns=80):
    env = {"COLUMNS": str(columns)}
    arguments = ["audit", *map(str, words)]
    return CliRunner().invoke(permopt, arguments, input=answer, env=env, catch_exceptions=False)


def test_no_settings_and_no_history_are_fine(folder):
    result = run("--fail-on", "note")
    assert result.exit_code == 0
    assert "no rules to audit" in result.stdout


def test_the_report_leads_with_the_answer_and_ends_with_the_next_step(folder):
    settings(folder, ["Bash(rm *)"])
    lines = run().stdout.splitlines()
    assert lines[0] == "Findings in 1 rule: 1 high."
    assert "     Runs unprompted: rm -rf src" in lines
    assert lines[-3].startswith("Next:  permopt audit --fix")


def test_json(folder):
    path = settings(folder, ["Bash(make lint)", "Bash(rm *)"])
    (finding,) = json.loads(run(path, "--json").stdout)["findings"]
    expected = {"rule": "Bash(rm *)", "file": str(path), "line": 5, "kind": "too-broad"}
    assert finding.items() >= (expected | {"severity": "high", "witness": "rm -rf src"}).items()


@pytest.mark.parametrize(("level", "code"), [("high", 0), ("medium", 1), ("note", 1)])
def test_fail_on(folder, level, code):
    settings(folder, ["Bash(git log *)"])
    assert (run().exit_code, run("--fail-on", level).exit_code) == (0, code)


@pytest.mark.parametrize("columns", [80, 120])
def test_a_long_file_is_folded(folder, columns):
    settings(folder, ["Bash(rm *)", *(f"Bash(./tool{n}.sh {'word ' * 30}*)" for n in range(150))])
    lines = run(columns=columns).stdout.splitlines()
    assert len(lines) < 25
    assert max(map(len, lines)) <= columns
    assert "tool149" in run("--all").stdout


def test_fix_asks_first_and_can_be_undone(folder):
    path = settings(folder, ["Bash(done)", "Bash(rm *)"], deny=["Bash(sudo *)"])
    before = path.read_text()
    declined = run("--fix", "--fail-on", "high", answer="n\n")
    assert (path.read_text(), declined.exit_code) == (before, 1)
    assert '-      "Bash(done)",' in declined.stdout
    assert run("--fix", "--fail-on", "high", answer="y\n").exit_code == 0
    assert json.loads(path.read_text())["permissions"] == {"deny": ["Bash(sudo *)"]}
    CliRunner().invoke(permopt, ["undo", "--yes"])
    assert path.read_text() == before


def test_the_shared_file_is_narrowed_only_by_number(folder):
    path = settings(folder, ["Bash(rm *)"], "settings.json")
    assert "1 high finding left" in run("--fix", "--yes").stdout
    assert "--fix --only 1" in run().stdout
    fix = json.loads(run("--fix", "--only", "1", "--yes", "--json").stdout)["fix"]
    assert (fix["applied"], fix["prompts_added"]) == (True, None)
    assert "rm" not in path.read_text()


def test_findings_are_picked_by_their_rules_text(folder):
    path = settings(folder, ["Bash(rm *)", "Bash(done)"], deny=["Bash(git push:main)"])
    run("--fix", "--except", "Bash(rm *)", "--yes")
    run("--fix", "--only", "Bash(git push:main)", "--yes")
    expected = {"allow": ["Bash(rm *)"], "deny": ["Bash(git push *main*)"]}
    assert json.loads(path.read_text())["permissions"] == expected


def test_every_rule_is_listed(folder):
    settings(folder, ["Edit(./src/**)"])
    assert "allow  Edit(./src/**)" in run("--all").stdout
    (rule,) = json.loads(run("--json").stdout)["rules"]
    assert (rule["rule"], rule["uses"], rule["last_used"]) == ("Edit(./src/**)", None, None)


def test_a_secret_in_env_is_named_and_never_shown(folder):
    env = {"MAX_THINKING_TOKENS": "8000", "GH_TOKEN": "${TOKEN}", "SHOP_API_KEY": SECRET}
    text = json.dumps({"env": env, "permissions": {"allow": ["Bash(done)"]}})
    (folder / "settings.json").write_text(text)
    findings = json.loads(run("--json").stdout)["findings"]
    assert [f["rule"] for f in findings if f["kind"] == "secret"] == ["env.SHOP_API_KEY"]
    for words in ([], ["--json"], ["--all"], ["--fix", "--yes"]):
        assert SECRET[:8] not in run(*words).output


@pytest.mark.parametrize(("accepted_as", "left"), [("high", 0), ("medium", 0), ("low", 1)])
def test_a_finding_stays_accepted_unless_it_got_worse(folder, accepted_as, left):
    settings(folder, ["Bash(make *)"])
    entry = {"rule": "Bash(make *)", "kind": "too-broad", "severity": accepted_as}
    (folder / "settings.local.accepted.json").write_text(json.dumps({"accepted": [entry]}))
    assert len(json.loads(run("--json").stdout)["findings"]) == left


def test_an_accepted_finding_passes_and_a_new_one_does_not(folder):
    path = settings(folder, ["Bash(rm *)"], "settings.json")
    run()
    run("--accept", "1", "--yes")
    assert (folder / "settings.accepted.json").exists()
    result = run(path, "--fail-on", "high")
    assert (result.exit_code, "1 accepted" in result.stdout) == (0, True)
    settings(folder, ["Bash(bash *)", "Bash(rm *)"], "settings.json")
    assert run(path, "--fail-on", "high").exit_code == 1


@pytest.mark.parametrize(
    "command",
    [
        f'curl -H "Authorization: Bearer {SECRET}" https://api.example',
        f'API_TOKEN="{SECRET}" python:*',
        f"export DB_PASSWORD={SECRET}",
        f"psql postgres://me:{SECRET}@db.example/shop",
        f'curl -u "me:{SECRET}" https://api.example',
        f"mysql -uroot -p{SECRET} shop",
        f'curl -d "{{\\"password\\": \\"{SECRET}\\"}}" https://api.example',
        f"cat > .env <<'X'\nNAME=shop\nAPI_KEY={SECRET}\nX",
    ],
)
def test_a_secret_appears_nowhere(folder, command):
    path = settings(folder, [f"Bash({command})"])
    assert json.loads(run("--json").stdout)["findings"][0]["kind"] == "secret"
    outputs = [run(*words).output for words in ([], ["--json"], ["--accept", "1", "--yes"])]
    outputs.append((folder / "settings.local.accepted.json").read_text())
    (folder / "settings.local.accepted.json").unlink()
    outputs += [run("--fix", "--yes", "--json").output, path.read_text()]
    assert [text for text in outputs if SECRET[:8] in text] == []


def test_text_from_settings_stays_text(folder):
    settings(folder, ["Bash(done [bold]:smile:\x1b[2J\ud800 *)"])
    assert "[bold]:smile:\\x1b[2J\\ud800" in run().stdout


def test_all_projects_come_from_the_history(folder, home, monkeypatch):
    settings(folder, ["Bash(rm *)"])
    use = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "rm -rf docs"}}
    record = {"type": "assistant", "sessionId": "s", "cwd": str(folder.parent)}
    record |= {"timestamp": "2026-03-01T10:00:00Z", "message": {"content": [use]}}
    (home / ".claude" / "projects" / "p").mkdir(parents=True)
    (home / ".claude" / "projects" / "p" / "s.jsonl").write_text(json.dumps(record) + "\n")
    monkeypatch.chdir(home)
    assert json.loads(run("--json").stdout)["findings"] == []
    (finding,) = json.loads(run("--all-projects", "--json").stdout)["findings"]
    assert finding["past_examples"] == ["rm -rf docs"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.json", "does not exist"),
        ("--only 1", "Add --fix"),
        ("--except 1", "Add --fix"),
        ("--fix --only 9", "no row 9"),
        ("--fix --only 1", "leaves Bash(done) to you"),
        ("--fix --accept 1", "only one of --accept"),
        ("--project . --all-projects", "only one of"),
        ("--history nowhere", "nowhere"),
        ("--fail-on grave", "grave"),
    ],
)
def test_bad_usage(folder, words, message):
    settings(folder, [], deny=["Bash(done)"])
    result = run(*words.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("text", ["{", "[]", '{"accepted": [1]}', '{"accepted": {"rule": 1}}'])
def test_a_damaged_list_of_accepted_findings_is_an_error(folder, text):
    settings(folder, ["Bash(rm *)"])
    (folder / "settings.local.accepted.json").write_text(text)
    result = run()
    assert (result.exit_code, "settings.local.accepted.json" in result.stderr) == (2, True)


def test_a_broken_file_cannot_be_accepted(folder):
    (folder / "settings.json").write_text("{,}")
    assert run("--accept", "1", "--yes").exit_code == 2
