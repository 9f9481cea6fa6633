"""From calls to rules: what is grouped, counted and graded, as the JSON report shows it."""

import json
import random
import shutil

import pytest

from optimizer import classify
from optimizer.catalog.grades import GRADES
from optimizer.history import Outcome
from tests.support import FIXTURES, HARMFUL, calls, report, rules_in, run, write_settings

PARTS = [
    "go test ./p{n}/...",
    "go test -exec x ./p{n}",
    "CGO_ENABLED=0 go build ./p{n}",
    "gh pr view {n} --json title --jq .title",
    "gh pr view {n} --json title --jq .environment",
    "git -C {root} log -{n}",
    "git -C {root} diff HEAD~{n}",
    "git add f{n}",
    "git commit -m 'step {n}'",
    "git checkout -b fix/{n}",
    "mkdir -p d{n}",
    "timeout 60 uv run pytest t{n}.py",
    "DEBUG=1 python -m pytest t{n}.py",
    "cargo test t{n}",
    "npx tsc --noEmit",
    "sed -n '/a{n}/,/b/p' f",
    "tail -{n} /tmp/claude-501/-shop/tasks/b{n}.output",
    "git push",
    "rm -rf d{n}",
    "ls",
]


def random_history(seed, root):
    chooser = random.Random(seed)

    def command():
        parts = chooser.sample(PARTS, chooser.choice([1, 1, 2]))
        text = " && ".join(each.format(n=chooser.randrange(1, 4), root=root) for each in parts)
        return text + chooser.choice(["", "", " 2>&1 | tail -5", " > out.txt"])

    return [call for n in range(300) for call in calls(command(), root=root, session=f"s{n // 30}")]


def unprompted(commands):
    """Those of `commands` that run with no prompt under the settings as they are now."""
    lines = "".join(json.dumps({"command": command}) + "\n" for command in commands)
    answers = map(json.loads, run("explain", "--batch", stdin=lines).stdout.splitlines())
    return [c for c, answer in zip(commands, answers, strict=True) if answer["decision"] == "allow"]


def left(data):
    return {each["cause"]: (each["count"], each["hook_clears"]) for each in data["left"]}


@pytest.mark.parametrize("trust", ["read", "check", "edit"])
@pytest.mark.parametrize("seed", range(2))
def test_the_promised_saving_is_delivered_and_nothing_beyond_trust_gets_through(shop, seed, trust):
    history = random_history(seed, shop)
    data = report(history, "--trust", trust)
    assert run("--trust", trust, "--apply", "--yes").exit_code == 0
    commands, stats = [call.command for call in history], data["stats"]
    runs = unprompted(commands)
    assert unprompted(HARMFUL) == []
    assert all(classify(command, cwd=str(shop)).grade <= GRADES[trust] for command in runs)
    assert stats["prompts_after"] == len(commands) - len(runs) < stats["prompts_before"]
    saved = stats["prompts_before"] - stats["prompts_after"]
    assert sum(row["prompts_removed"] for row in data["rules"]) == saved
    assert sum(each["count"] for each in data["left"]) == stats["prompts_after"]


@pytest.mark.parametrize(
    ("form", "rule"),
    [
        ("git -C api log -{n}", "Bash(git -C api log *)"),
        ("timeout 60 uv run pytest t{n}.py", "Bash(uv run pytest *)"),
        ("DEBUG=1 python -m pytest t{n}.py 2>&1 | tail -5", "Bash(DEBUG=1 python -m pytest *)"),
        ("CGO_ENABLED=0 go build ./p{n}", "Bash(go build *)"),
        ("npx tsc --noEmit", "Bash(npx tsc --noEmit *)"),
        ("tail /tmp/claude-501/-shop/tasks/b{n}.output", "Read(//tmp/claude-501/-shop/tasks/**)"),
    ],
)
def test_the_forms_that_agents_write_are_covered(used, form, rule):
    assert rules_in(report(used(*(form.format(n=n) for n in range(1, 30))))) == {rule}


def test_commands_are_grouped_before_the_threshold_applies(used):
    history = used("gh pr diff 1", "gh pr diff 2", "gh pr diff 3")
    assert rules_in(report(history)) == {"Bash(gh pr diff *)"}


def test_a_rule_is_graded_by_all_that_it_matches(used):
    history = used("npm --version", "node -h", times=3)
    assert rules_in(report(history)) == {"Bash(npm --version)", "Bash(node -h)"}


@pytest.mark.parametrize(
    ("command", "withheld"),
    [
        ("cd d && git branch -D x", "git branch -D *"),
        ("git push -f origin", "git push -f *"),
        ("docker compose down -v", "docker compose down -v *"),
        ("time find . -name a -delete", "find * -delete"),
    ],
)
def test_a_harmful_mode_keeps_its_flag_and_is_withheld(used, command, withheld):
    found = report(used(command, times=3))["withheld"]
    assert [(each["rule"], each["tier"]) for each in found] == [(f"Bash({withheld})", "red")]


def test_powerful_tools_get_no_blanket_rule_and_cd_no_useless_one(used):
    forms = ["time find src{} -name a", "ls | xargs ls -{}", "sed -n '/a{}/,/b/p' f"]
    forms += ["awk '{{print ${}}}' f", "curl -s localhost:300{}", "cd sub{} && frobnicate"]
    data = report(used(*(form.format(n) for n in range(4) for form in forms)), "--trust", "edit")
    assert rules_in(data) | rules_in(data, "choices") == {"Bash(frobnicate)"}


def test_what_is_free_allowed_or_overridden_is_not_recommended(home, used):
    rules = {"allow": ["Bash(go vet:*)"], "ask": ["Bash(go build *)"], "deny": ["Bash(go test *)"]}
    write_settings(home / ".claude/settings.json", **rules)
    commands = ("ls", "git diff", "go vet", "go build", "go test", "gh pr diff", "git push")
    data = report(used(*commands, times=4))
    assert {rule.split(" *")[0].rstrip(")") for rule in rules_in(data)} == {"Bash(gh pr diff"}
    assert rules_in(data, "choices") == {"Bash(git push)"}
    assert left(data)["ask-rule"] == (4, 0)


def test_no_rule_is_offered_that_would_sidestep_one_of_the_users(home, used):
    write_settings(home / ".claude/settings.json", deny=["Bash(git log *)"])
    assert report(used("git -C sub log", times=5))["rules"] == []


def test_a_chain_is_credited_only_when_every_part_is_covered(used):
    assert report(used("go vet && frobnicate", times=5))["rules"] == []


def test_unfenced_reads_go_to_the_user_and_the_rest_to_the_project_that_earned_them(home):
    roots = [home / f"p{n}" for n in range(3)]
    for root in roots:
        (root / ".git").mkdir(parents=True)
    history = [c for n, root in enumerate(roots) for c in calls(f"gh pr diff {n}", root=root)]
    history += calls("go vet", times=3, root=roots[0]) + calls("go vet", root=roots[1])
    assert {(row["rule"], row["scope"], row["project"]) for row in report(history)["rules"]} == {
        ("Bash(gh pr diff *)", "user", None),
        ("Bash(go vet)", "local", str(roots[0])),
    }


def test_shared_rules_go_to_the_team_without_personal_paths(shop, used):
    history = used("gh pr diff 1", "gh pr diff 2", f"git -C {shop} status", times=3)
    found = [(row["rule"], row["scope"]) for row in report(history, "--shared")["rules"]]
    assert found == [("Bash(gh pr diff *)", "project")]


def test_a_script_whose_pretest_deploys_gets_no_rule(shop, used):
    shutil.copy(FIXTURES / "projects/deploying-pretest/package.json", shop)
    history = used("npm test", "npm run build", times=3)
    assert rules_in(report(history)) == {"Bash(npm run build)"}


@pytest.mark.parametrize("outcome", [Outcome.REJECTED, Outcome.DENIED, Outcome.BLOCKED])
def test_a_refused_call_is_no_evidence_and_is_shown_beside_the_rule(used, outcome):
    refused = used("go vet", times=2, outcome=outcome)
    assert report(used("go vet", times=2) + refused)["rules"] == []
    (row,) = report(used("go vet", times=6) + refused)["rules"]
    assert (row["calls"], row["refused"], row["prompts_removed"]) == (6, 2, 6)
    run("--apply", "--yes")
    assert json.loads(run("--json").stdout)["stats"]["prompts_before"] == 2


@pytest.mark.parametrize("outcome", [Outcome.FAILED, Outcome.OUTAGE])
def test_a_failure_or_an_outage_is_no_refusal(used, outcome):
    assert rules_in(report(used("go vet", times=3, outcome=outcome))) == {"Bash(go vet)"}


def test_a_record_of_a_prompt_beats_the_prediction(used):
    data = report(used("go vet", times=3, prompted=False) + used("ls", prompted=True))
    assert (data["stats"]["prompts_before"], data["rules"]) == (1, [])
    assert left(data) == {"not-predicted": (1, 0)}


def test_exact_rules_hold_no_secret_wildcard_or_one_off_text(used):
    token = "ghp_" + "a1" * 18
    once = (f"gh api 'user?token={token}'", "gh api 'search?q=a*'", "gh api repos/a/b/pulls/183")
    history = used(*once, "gh api repos/a/b/releases", times=3)
    assert rules_in(report(history)) == {"Bash(gh api repos/a/b/releases)"}


@pytest.mark.parametrize(
    ("command", "cause", "is_cleared_by_hook"),
    [
        ("wc -l $(git ls-files src)", "syntax", True),
        ('cd "$(dirname "$PWD")/api" && make lint', "computed-cd", False),
        ("cat /opt/data/notes/a.txt", "outside-path", False),
        ("frobnicate", "unknown-program", False),
        ("cat a | python3 -c 'import json'", "inline-code", False),
        ("go vet", "below-threshold", True),
        ("rm -rf src", "rightly-manual", False),
    ],
)
def test_what_is_left_has_its_cause(used, command, cause, is_cleared_by_hook):
    assert left(report(used(command))) == {cause: (1, is_cleared_by_hook)}


def test_the_backtest_scores_earlier_rules_on_later_sessions(used):
    late = used("go vet", "go build", "go build", session="late")
    refused = used("go vet", session="late", outcome=Outcome.REJECTED)
    data = report(used("go vet", times=7) + late + refused)
    assert list(data["backtest"].values()) == [7, 1, 4, 1]


def test_the_next_report_says_what_the_applied_rules_have_removed_since(used):
    before = used("go vet", times=3)
    assert "applied" not in report(before)
    run("--apply", "--yes")
    applied = report(used("go vet", "go build", times=2))["applied"]
    assert (applied["prompts_removed"], applied["prompts_added"]) == (2, 0)
    assert applied["rules"] == ["Bash(go vet)"]


def test_a_rule_that_names_the_project_from_the_home_folder_goes_to_the_project(used):
    (row,) = report(used("git -C ~/shop ls-tree a", "git -C ~/shop ls-tree b", times=3))["rules"]
    assert row["scope"] == "local"


def test_a_pull_requests_number_is_in_no_rule(used):
    assert "Bash(gh pr view 3)" not in rules_in(report(used("gh pr view 3", times=3)))
