import json

import pytest

from optimizer.hook.main import reply_to
from tests.hook.harness import decision_in, event_for, put
from tests.support import FIXTURES, run, write_settings


@pytest.fixture
def explain(shop):
    def with_rules(command, *options, **permissions):
        write_settings(shop / ".claude/settings.json", **permissions)
        return json.loads(run("explain", "--json", command, *options).stdout)

    return with_rules


def test_a_chain_names_its_only_gap_and_the_rule_that_would_close_it(explain, shop):
    data = explain(
        "cargo check --quiet && staticcheck -f text | tail -5", allow=["Bash(cargo check *)"]
    )
    assert [(part["decision"], part["cause"]) for part in data["parts"]] == [
        ("allow", "rule"),
        ("ask", "no-rule"),
        ("allow", "built-in"),
    ]
    assert (data["parts"][0]["file"], data["parts"][0]["line"]) == (
        str(shop / ".claude/settings.json"),
        4,
    )
    assert [each["rule"] for each in data["would_help"]] == ["Bash(staticcheck *)"]


@pytest.mark.parametrize(
    ("rule", "command", "reason"),
    [
        ("git fetch *", "git -C sub fetch origin", "before the subcommand"),
        ("git stash drop *", "git -C ../shop stash drop", "before the subcommand"),
        ("kubectl get *", "KUBECONFIG=./stage.yaml kubectl get pods", "setting KUBECONFIG"),
        ("npm run test:*", "npm run test:unit", "word's end"),
        ("npm test", "npm test --silent", "more arguments"),
        ("go vet *", "/usr/bin/go vet", "with its path"),
        ("go vet *", "go 'vet' x", "quotes"),
        ("pytest *", "uv run pytest", "past uv"),
    ],
)
def test_a_near_miss_is_explained(explain, rule, command, reason):
    miss = explain(command, allow=[f"Bash({rule})"])["parts"][0]["near_miss"]
    assert miss["rule"] == f"Bash({rule})"
    assert reason in miss["reason"]


@pytest.mark.posix("paths in commands")
def test_git_with_a_folder_gets_a_rule_with_that_folder(explain, shop):
    data = explain(f"git -C {shop} fetch origin", "--trust", "edit")
    assert [each["rule"] for each in data["would_help"]] == [f"Bash(git -C {shop} fetch origin)"]


@pytest.mark.parametrize(
    "command",
    ["git push", "git stash drop", "wc -l $(git ls-files)", "cd sub && git log", "cat /etc/hosts"],
)
def test_no_rule_is_offered_where_none_is_safe_or_none_would_help(explain, command):
    data = explain(command, allow=["Bash(wc *)", "Bash(git log *)"])
    assert (data["decision"], data["would_help"]) == ("ask", [])


def test_auto_mode_ignores_a_broad_interpreter_rule_but_not_a_narrow_one(explain):
    rules = {"allow": ["Bash(node *)", "Bash(node a.js)"], "defaultMode": "auto"}
    assert [explain(f"node {name}", **rules)["decision"] for name in ("a.js", "b.js")] == [
        "allow",
        "ask",
    ]
    assert "auto mode" in explain("node b.js", **rules)["parts"][0]["near_miss"]["reason"]


def test_a_drive_letter_path_is_read_whole_and_earns_no_rule(explain):
    data = explain('"D:/Build Tools/lint.exe" src')
    assert "D:/Build Tools/lint.exe" in data["parts"][0]["grade_reason"]
    assert data["would_help"] == []


def test_rules_can_be_tested_offline(shop):
    write_settings(shop / ".claude/settings.json", deny=["Bash(terraform destroy *)"])
    result = run("explain", "--expect", "deny", "terraform destroy -auto-approve")
    assert (result.exit_code, result.stdout.split()[0]) == (0, "Denied.")
    assert ".claude/settings.json, line 4" in result.stdout
    assert run("explain", "--expect", "deny", "terraform plan").exit_code == 1
    lines = '{"command": "ls", "expect": "allow"}\n{"command": "rm f", "expect": "allow"}\n'
    result = run("explain", "--batch", stdin=lines)
    assert ([json.loads(line)["ok"] for line in result.stdout.splitlines()], result.exit_code) == (
        [True, False],
        1,
    )


def test_a_file_that_the_client_drops_is_pointed_out(shop):
    write_settings(shop / ".claude/settings.json").write_text(
        '{"permissions": {"allow": ["Bash(x)",]}}'
    )
    result = run("explain", "x")
    assert result.stdout.startswith("Prompts")
    assert "ignores all of .claude/settings.json" in result.stderr


def test_an_installed_hook_has_its_say(shop):
    commands = ("for n in 1 2; do gh pr view $n; done", "git reset --hard", "rm -rf /")
    write_settings(shop / ".claude/settings.json", allow=["Bash(git *)"])

    def decisions():
        return [json.loads(run("explain", "--json", c).stdout)["decision"] for c in commands]

    assert decisions() == ["ask", "allow", "ask"]
    run("hook", "install", "--scope", "project", "--yes")
    assert decisions() == ["allow", "ask", "deny"]


@pytest.mark.parametrize(
    "command",
    [
        "wc -l $(git ls-files src)",
        "wc -l $(echo conf/hosts)",
        "cat conf/hosts",
        "cd ~/.ssh && cat config && cd {shop} && cat config",
        "git reset --hard",
        "rm -rf ~",
        "frobnicate",
    ],
)
@pytest.mark.posix("symlinks")
def test_explain_says_what_the_installed_hook_does(shop, command):
    (shop / "conf").symlink_to("/etc")
    command = command.format(shop=shop)
    run("hook", "install", "--yes")
    explained = json.loads(run("explain", "--json", command).stdout)
    answer = decision_in(reply_to(event_for(command, shop), []))
    assert (explained["decision"] if explained["cause"] == "hook" else None) == answer


@pytest.mark.posix("paths in commands")
@pytest.mark.parametrize("ending", ["", " && ls", " | wc"])
def test_two_parts_with_one_text_keep_their_own_grades(shop, ending):
    command = f"cd ~/.ssh && cat config && cd {shop} && cat config{ending}"
    parts = json.loads(run("explain", "--json", command).stdout)["parts"]
    assert [part["grade"] == "read" for part in parts if part["text"] == "cat config"] == [
        False,
        True,
    ]


def explained(command, *options):
    return json.loads(run("explain", "--json", *options, command).stdout)


def test_the_sandbox_runs_what_the_real_client_ran_in_it(home):
    sandbox = {"enabled": True, "autoAllowBashIfSandboxed": True, "excludedCommands": ["docker *"]}
    settings = {"sandbox": sandbox, "permissions": {"ask": ["Bash(go test *)"]}}
    put(home / ".claude/settings.json", settings)
    recorded = (FIXTURES / "client/sandbox.jsonl").read_text().replace('"decision"', '"expect"')
    assert run("explain", "--batch", stdin=recorded).exit_code == 0
    assert explained("make")["cause"] == "sandbox"
    assert explained("make", "--mode", "plan")["decision"] == "ask"
    assert [explained(each)["decision"] for each in ("go test", "rm -rf /")] == ["ask", "ask"]


def test_plan_mode_heeds_narrow_rules_but_neither_broad_ones_nor_the_hook(home, shop):
    write_settings(home / ".claude/settings.json", allow=["Bash(go test *)", "Bash(python3 *)"])
    run("hook", "install", "--yes")
    commands = ("go test", "python3 a.py", "wc -l $(git ls-files)")
    decisions = [explained(command, "--mode", "plan")["decision"] for command in commands]
    assert decisions == ["allow", "ask", "ask"]
    assert "classifier" in run("explain", "--mode", "plan", "make").stdout


@pytest.mark.parametrize(
    ("call", "decision", "helps"),
    [
        ("WebFetch(https://docs.rs/x)", "ask", [("WebFetch(domain:docs.rs)", "yellow")]),
        ("WebFetch(https://docs.python.org/3/)", "allow", []),
        ("WebSearch", "ask", [("WebSearch", "yellow")]),
        ("mcp__forge__merge", "deny", []),
        ("Read(README.md)", "allow", []),
        ("Read(~/.claude/skills/pdf/SKILL.md)", "ask", [("Read(~/.claude/skills/**)", "green")]),
        ("Read(~/.ssh/id_rsa)", "ask", []),
        ("Monitor(go vet)", "ask", [("Bash(go vet)", "green")]),
        ("Bash(ls)", "allow", []),
    ],
)
def test_calls_of_other_tools_are_explained(home, shop, call, decision, helps):
    write_settings(home / ".claude/settings.json", deny=["mcp__forge"])
    found = explained(call)
    assert found["decision"] == decision
    assert [(each["rule"], each["tier"]) for each in found["would_help"]] == helps
    assert run("explain", call).exit_code == 0


@pytest.mark.posix("paths in commands")
def test_no_folder_is_suggested_for_a_device(shop):
    paths = ("/dev/null", "/etc/hosts")
    advice = {path: explained(f"cat {path}")["parts"][0]["why_no_rule"] for path in paths}
    assert ["additionalDirectories" in each for each in advice.values()] == [False, True]
