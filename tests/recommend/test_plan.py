import random
import shutil

import pytest

from optimizer import Grade, classify, rule_reach
from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Decision, Scope, WrittenRule
from optimizer.history import Outcome
from optimizer.recommend.obstacles import Obstacle
from optimizer.recommend.plan import Picks
from optimizer.workspace import Workspace
from tests.support import FIXTURES, HARMFUL, ROOT, calls, plan, rules_in, write_settings

WORKSPACE = Workspace(ROOT, ROOT, "/home/user")
PARTS = [
    "go test ./p{n}/...",
    "go test -exec x ./p{n}",
    "CGO_ENABLED=0 go build ./p{n}",
    "gh pr view {n} --json title --jq .title",
    "gh pr view {n} --json title --jq .environment",
    f"git -C {ROOT} log -{{n}}",
    f"git -C {ROOT} diff HEAD~{{n}}",
    "git add f{n}",
    "git commit -m 'step {n}'",
    "git checkout -b fix/{n}",
    "mkdir -p d{n}",
    "pnpm --filter web test",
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


def random_history(seed):
    chooser = random.Random(seed)

    def command():
        parts = [
            part.format(n=chooser.randrange(1, 4))
            for part in chooser.sample(PARTS, chooser.choice([1, 1, 2]))
        ]
        return " && ".join(parts) + chooser.choice(["", "", " 2>&1 | tail -5", " > out.txt"])

    return [call for n in range(300) for call in calls(command(), session=f"s{n // 30}")]


def permissions_of(planned):
    rules = [WrittenRule(each.candidate.rule, Decision.ALLOW) for each in planned.rules]
    fences = [fence for each in planned.rules for fence in each.candidate.fences]
    return Permissions(rules + [WrittenRule(fence, Decision.ASK) for fence in fences])


def left(planned):
    return {each.obstacle: (each.calls, each.hook_clears) for each in planned.leftovers}


@pytest.mark.parametrize("trust", [Grade.READ, Grade.CHECK, Grade.EDIT])
@pytest.mark.parametrize("seed", range(3))
def test_the_saving_is_what_a_replay_gives_and_nothing_beyond_trust_gets_through(seed, trust):
    history = random_history(seed)
    planned = plan(history, trust=trust)
    permissions = permissions_of(planned)
    commands = [call.command for call in history]
    runs = [c for c in commands + HARMFUL if judge(c, permissions, WORKSPACE).decision == "allow"]
    assert not set(runs) & set(HARMFUL)
    assert all(classify(command, cwd=ROOT).grade <= trust for command in runs)
    assert planned.before.prompts - planned.saved.prompts == len(commands) - len(runs)
    assert sum(each.credit.removed.prompts for each in planned.rules) == planned.saved.prompts > 0
    assert sum(each.calls for each in planned.leftovers) == len(commands) - len(runs)


@pytest.mark.parametrize("seed", range(3))
def test_a_glob_matches_the_command_that_it_came_from_and_never_grades_lower(seed):
    gaps = {gap for case in plan(random_history(seed)).cases for gap in case.study.gaps}
    assert len(gaps) > 20
    for gap in gaps:
        rule = f"Bash({gap.shape.glob})"
        assert parse_rule(rule).matches(gap.text)
        if (
            judge(gap.text, Permissions([WrittenRule(rule, Decision.ALLOW)]), WORKSPACE).decision
            == "allow"
        ):
            assert rule_reach(rule, cwd=ROOT).grade >= classify(gap.text, cwd=ROOT).grade


def test_the_forms_that_agents_write_are_covered():
    assert rules_in(plan(random_history(0))) >= {
        f"Bash(git -C {ROOT} log *)",
        "Bash(pnpm --filter web test)",
        "Bash(uv run pytest *)",
        "Bash(DEBUG=1 python -m pytest *)",
        "Bash(go build *)",
        "Bash(npx tsc --noEmit *)",
        "Read(//tmp/claude-501/-shop/tasks/**)",
    }


def test_what_is_free_allowed_or_overridden_is_not_recommended(home):
    rules = {"allow": ["Bash(go vet:*)"], "ask": ["Bash(go build *)"], "deny": ["Bash(go test *)"]}
    write_settings(home / ".claude/settings.json", **rules)
    planned = plan(
        calls(
            "ls",
            "git diff",
            "go vet",
            "go build",
            "go test",
            "pnpm run typecheck",
            "git push",
            times=4,
        )
    )
    assert rules_in(planned) == {"Bash(pnpm run typecheck)"}
    assert [offer.choice.candidate.rule for offer in planned.offers] == ["Bash(git push)"]
    assert left(planned)[Obstacle.ASK_RULE] == (4, 0)


def test_no_rule_is_offered_that_would_sidestep_one_of_the_users(home):
    write_settings(home / ".claude/settings.json", deny=["Bash(git log *)"])
    assert plan(calls("git -C sub log", times=5)).rules == []


def test_rules_that_only_pay_off_together_are_found_and_left_out_together():
    history = calls("git add a && git commit -m x", times=4)
    assert rules_in(plan(history)) == set()
    assert plan(history).saved_with_edit.prompts == 4
    assert rules_in(plan(history, trust=Grade.EDIT)) == {"Bash(git add *)", "Bash(git commit *)"}
    assert plan(history, Picks(without={1}), trust=Grade.EDIT).saved.prompts == 0


def test_a_chain_is_credited_only_when_every_part_is_covered():
    assert plan(calls("go vet && frobnicate", times=5)).rules == []


def test_unfenced_reads_go_to_the_user_and_the_rest_to_the_project_that_earned_them():
    history = [c for n in range(3) for c in calls("gh pr diff 1", root=f"/work-area/p{n}")]
    history += calls("npm test", "gh pr view 1", times=3) + calls("npm test", root="/work-area/p0")
    assert {
        (e.candidate.rule, e.candidate.scope, e.candidate.project) for e in plan(history).rules
    } == {
        ("Bash(gh pr diff *)", Scope.USER, ""),
        ("Bash(gh pr view *)", Scope.LOCAL, ROOT),
        ("Bash(npm test)", Scope.LOCAL, ROOT),
    }


def test_shared_rules_go_to_the_team_without_personal_paths():
    planned = plan(calls("gh pr diff 1", f"git -C {ROOT} status", times=3), shared=True)
    assert [(e.candidate.rule, e.candidate.scope) for e in planned.rules] == [
        ("Bash(gh pr diff *)", Scope.PROJECT)
    ]


def test_a_script_whose_pretest_deploys_gets_no_rule(shop):
    shutil.copy(FIXTURES / "projects/deploying-pretest/package.json", shop)
    assert rules_in(plan(calls("npm test", "npm run build", times=3, root=shop))) == {
        "Bash(npm run build)"
    }


@pytest.mark.parametrize("outcome", [Outcome.REJECTED, Outcome.DENIED, Outcome.BLOCKED])
def test_a_refused_call_is_no_evidence_and_is_shown_beside_the_rule(outcome):
    refused = calls("go vet", times=2, outcome=outcome)
    assert plan(calls("go vet", times=2) + refused).rules == []
    (rule,) = plan(calls("go vet", times=6) + refused).rules
    assert (rule.credit.calls, rule.credit.refused, rule.credit.removed.prompts) == (6, 2, 6)


@pytest.mark.parametrize("outcome", [Outcome.FAILED, Outcome.OUTAGE])
def test_a_failure_or_an_outage_is_no_refusal(outcome):
    assert rules_in(plan(calls("npm view left-pad version", times=3, outcome=outcome))) == {
        "Bash(npm view *)"
    }


def test_a_record_of_a_prompt_beats_the_prediction():
    planned = plan(calls("go vet", times=3, prompted=False) + calls("ls", prompted=True))
    assert (planned.before.prompts, planned.rules) == (1, [])
    assert left(planned) == {Obstacle.NOT_PREDICTED: (1, 0)}


def test_bypass_and_auto_calls_are_evidence_but_no_prompts():
    history = [
        c for mode in ("default", "bypassPermissions", "auto") for c in calls("go vet", mode=mode)
    ]
    assert plan(history).saved == (1, 1, 1)


def test_a_rule_that_auto_mode_ignores_saves_nothing_there():
    assert plan(calls("python3 -m pytest a", times=5, mode="auto")).saved.total == 0


def test_a_fence_that_adds_more_prompts_than_its_rule_removes_rules_it_out():
    history = calls("go test ./a", "go test ./b", "go test ./c")
    assert rules_in(plan(history)) == {"Bash(go test *)"}
    assert plan(history + calls("go run ./flags", times=4, mode="bypassPermissions")).rules == []


def test_exact_rules_hold_no_secret_wildcard_or_one_off_text():
    token = "ghp_" + "a1" * 18
    commands = (
        f"gh api 'user?token={token}'",
        "gh api 'search?q=a*'",
        "gh api repos/a/b/pulls/183",
    )
    assert rules_in(plan(calls(*commands, "gh api repos/a/b/releases", times=3))) == {
        "Bash(gh api repos/a/b/releases)"
    }


@pytest.mark.parametrize(
    ("command", "obstacle", "is_cleared_by_hook"),
    [
        ("wc -l $(git ls-files src)", Obstacle.SYNTAX, True),
        ("cd .claude/worktrees/tax && git log -3", Obstacle.SYNTAX, True),
        ('cd "$(dirname "$PWD")/api" && make lint', Obstacle.COMPUTED_CD, False),
        ("cat /opt/data/notes/a.txt", Obstacle.OUTSIDE_PATH, False),
        ("frobnicate", Obstacle.UNKNOWN_PROGRAM, False),
        ("cat a | python3 -c 'import json'", Obstacle.INLINE_CODE, False),
        ("go vet", Obstacle.BELOW_THRESHOLD, True),
        ("rm -rf src", Obstacle.MANUAL, False),
    ],
)
def test_what_is_left_has_its_cause(command, obstacle, is_cleared_by_hook):
    assert left(plan(calls(command))) == {obstacle: (1, is_cleared_by_hook)}


def test_choices_are_exact_never_red_and_only_added_by_number():
    history = calls("git push", "git push -f", "KUBECONFIG=./stage.yaml kubectl get pods", times=4)
    history += calls("", times=3, tool="mcp__tracker__get") + calls("", times=3, tool="mcp__a__*")
    history += calls("https://docs.example/a", times=3, tool="WebFetch")
    planned = plan(history)
    assert [offer.choice.candidate.rule for offer in planned.offers] == [
        "Bash(KUBECONFIG=./stage.yaml kubectl get pods)",
        "Bash(git push)",
        "WebFetch(domain:docs.example)",
        "mcp__tracker__get",
    ]
    assert (planned.saved.prompts, plan(history, Picks(also={2})).saved.prompts) == (0, 4)


def test_an_ask_rule_is_offered_for_a_destructive_call_that_runs_unprompted(home):
    write_settings(home / ".claude/settings.json", allow=["Bash(git *)"])
    (offer,) = plan(calls("git reset --hard HEAD~1", "git fetch")).offers
    assert (offer.choice.decision, offer.choice.candidate.rule) == (
        "ask",
        "Bash(git reset --hard *)",
    )


def test_the_backtest_scores_earlier_rules_on_later_sessions():
    history = calls("go vet", times=7) + calls("go vet", "go build", "go build", session="late")
    assert plan(history).backtest == (7, 1, 3, 1)
