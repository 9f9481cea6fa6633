"""Which rules are worth their lines: wildcards, fences, modes and optional rules."""

import json

import pytest

from optimizer.history import Outcome
from tests.support import report, rules_in, run, write_settings

GO_TESTS = [f"go test ./p{n}" for n in range(12)]


def write_scripts(folder, **scripts):
    folder.mkdir(exist_ok=True)
    (folder / "package.json").write_text(json.dumps({"scripts": scripts}))


def test_one_repeated_command_gets_an_exact_rule_and_varied_ones_a_wildcard(used):
    assert rules_in(report(used("go test ./...", times=12))) == {"Bash(go test ./...)"}
    assert rules_in(report(used(*GO_TESTS))) == {"Bash(go test *)"}


def test_each_fence_starts_with_its_rules_words_and_is_shown_with_its_reason(used):
    (row,) = report(used(*GO_TESTS))["rules"]
    shown = " ".join(run("--apply", "--yes", columns=200).output.split())
    assert row["fences"]
    for fence, reason in row["fence_reasons"].items():
        assert fence.startswith("Bash(go test")
        assert fence in shown
        assert reason in shown


def test_no_fences_recommends_only_rules_that_need_none(used):
    data = report(used(*GO_TESTS, "gh pr diff 1", "gh pr diff 2", "gh pr diff 3"), "--no-fences")
    assert rules_in(data) == {"Bash(gh pr diff *)"}


def test_no_fence_cuts_into_a_rule_of_the_users(home, used):
    write_settings(home / ".claude/settings.json", allow=["Bash(go test -exec xvfb-run *)"])
    assert "Bash(go test *)" not in rules_in(report(used(*GO_TESTS)))


def test_a_fence_that_adds_more_prompts_than_its_rule_removes_rules_it_out(used):
    caught = used("go test -exec sudo ./a", times=20, mode="bypassPermissions")
    assert report(used(*GO_TESTS) + caught)["rules"] == []


@pytest.mark.parametrize("words", ["npm test --", "pnpm test", "yarn test", "bun run test"])
def test_a_script_that_is_one_check_earns_that_checks_wildcard(shop, used, words):
    write_scripts(shop, test="vitest run")
    history = used(*(f"{words} src/a{n}.test.ts" for n in range(40)))
    (row,) = report(history)["rules"]
    assert row["rule"] == f"Bash({words} *)"
    assert any("--update" in fence or "-u" in fence for fence in row["fences"])


def test_a_scripts_wildcard_is_vetted_against_every_manifest_that_defines_it(shop, used):
    write_scripts(shop, test="vitest run")
    write_scripts(shop / "api", test="prisma migrate reset --force")
    assert report(used(*(f"pnpm test src/a{n}.test.ts" for n in range(40))))["rules"] == []


def test_rules_that_only_pay_off_together_are_found_and_left_out_together(used):
    history = used(*(f"git add a{n} && git commit -m 'step {n}'" for n in range(30)))
    cautious, bold = report(history), report(history, "--trust", "edit")
    assert (cautious["rules"], cautious["stats"]["prompts_after_with_edit"]) == ([], 0)
    assert rules_in(bold) == rules_in(cautious, "choices")
    assert rules_in(bold) == {"Bash(git add *)", "Bash(git commit *)"}
    assert report(history, "--trust", "edit", "--except", "1")["stats"]["prompts_after"] == 30


def test_calls_in_bypass_and_auto_mode_are_no_prompts(used):
    modes = ("default", "bypassPermissions", "auto")
    history = [call for mode in modes for call in used("go vet", times=3, mode=mode)]
    (row,) = report(history)["rules"]
    saved = ("prompts_removed", "bypass_calls_covered", "classifier_trips_avoided")
    assert [row[key] for key in saved] == [3, 3, 3]


def test_someone_who_lives_in_bypass_mode_gets_rules_only_for_another_mode(used):
    history = used("go vet", times=9, mode="bypassPermissions")
    assert report(history)["rules"] == []
    assert "--mode default" in run().output
    assert [row["prompts_removed"] for row in report(history, "--mode", "default")["rules"]] == [9]


def test_a_rule_that_auto_mode_ignores_saves_nothing_there(used):
    history = used(*(f"python3 -m pytest t{n}.py" for n in range(50)), mode="auto")
    assert report(history)["rules"] == []


@pytest.mark.posix("paths in commands")
def test_a_harmless_outside_folder_earns_a_read_rule_and_the_home_folder_never(home, used):
    skill, note = home / ".claude/skills/pdf/SKILL.md", home / "notes.txt"
    data = report(used(f"cat {skill}", f"cat {note}", times=4))
    assert rules_in(data) | rules_in(data, "choices") == {"Read(~/.claude/skills/**)"}


def test_optional_rules_are_never_red_for_one_file_or_for_whatever_is_fed_to_them(used):
    history = used("git push", "git push -f", "git add src/a.py", "cat a | python3 -", times=4)
    history += used("git -C ../shop stash drop", times=5, mode="auto", outcome=Outcome.BLOCKED)
    assert rules_in(report(history), "choices") <= {"Bash(git push)", "Bash(git add *)"}


def test_an_optional_rule_for_another_tool_counts_alike_in_report_and_settings(shop, used):
    history = used("https://docs.example/a", times=3, tool="WebFetch")
    history += used("", times=3, tool="mcp__a__*")
    assert rules_in(report(history), "choices") == {"WebFetch(domain:docs.example)"}
    stats = report(history, "--also", "1")["stats"]
    assert stats["prompts_before"] - stats["prompts_after"] == 3
    run("--also", "1", "--apply", "--yes")
    assert report(history)["stats"]["prompts_before"] == stats["prompts_after"]


def test_an_ask_rule_is_offered_for_a_destructive_call_that_runs_unprompted(home, used):
    write_settings(home / ".claude/settings.json", allow=["Bash(git *)"])
    (row,) = report(used("git reset --hard HEAD~1", "git fetch"))["choices"]
    assert (row["decision"], row["rule"]) == ("ask", "Bash(git reset --hard *)")
