"""The figures of one report agree with each other, and its next steps do what they say."""

import json
import shlex

import pytest

from tests.support import calls, run, write_history, write_settings


def text_of(home, history):
    write_history(home, history)
    return " ".join(run(columns=120).stdout.split())


def steps_in(report):
    """Each next command, with what it promises."""
    lines = report.partition("Next:  ")[2].partition("Each shows")[0].strip().splitlines()
    return dict(map(str.strip, line.strip().split("  ", 1)) for line in lines)


@pytest.mark.parametrize("picks", [(), ("--also", "2")])
def test_what_is_left_is_what_a_second_run_finds(home, shop, picks):
    write_settings(shop / ".claude/settings.json", allow=["Bash(git reset *)"])
    history = [c for n in range(9) for c in calls(f"go vet ./p{n}", root=shop)]
    history += calls("go vet -fix ./...", root=shop, mode="bypassPermissions")
    write_history(home, history + calls("git reset --hard", "ssh a", root=shop))
    first = json.loads(run("--json", *picks).stdout)
    after = 3 if picks else 2
    assert first["stats"]["prompts_after"] == sum(each["count"] for each in first["left"]) == after
    assert f"Still prompting after that: {after}\n" in run(*picks).stdout
    run("--apply", "--yes", *picks)
    assert json.loads(run("--json").stdout)["stats"]["prompts_before"] == after


def test_an_ask_rule_alone_is_said_to_add_prompts(home, shop):
    write_settings(shop / ".claude/settings.json", allow=["Bash(git reset *)"])
    write_history(home, calls("git reset --hard", times=2, root=shop))
    assert "would add 2 prompts." in run("--also", "1").stdout


def test_apply_counts_fences_apart_from_rules(home, shop):
    write_history(home, [c for n in range(6) for c in calls(f"go vet ./p{n}", root=shop)])
    assert (
        "added 1 allow rule and 4 ask rules to 1 settings file." in run("--apply", "--yes").stdout
    )


def test_a_step_with_a_path_that_starts_with_a_dash_can_be_pasted(home, shop, monkeypatch):
    write_history(home, calls("gh pr diff 1", times=3, root=shop))
    (home / ".claude/projects/shop").rename(home / "-srv-shop")
    monkeypatch.chdir(home)
    step = next(iter(steps_in(run("--", "-srv-shop").stdout)))
    assert "Done" in run(*shlex.split(step)[1:], "--yes").stdout


def test_inside_a_project_the_report_and_its_step_are_for_that_project(home, shop):
    blog = home / "blog"
    (blog / ".git").mkdir(parents=True)
    history = calls("npm test", times=3, root=shop) + calls("npm run lint", times=9, root=blog)
    write_history(home, history + calls("make test", times=20))
    report = run(columns=120).stdout
    assert report.startswith("1 rule would remove 3 of your 3 prompts")
    assert steps_in(report)["permopt --project . --apply"].endswith(": 3 fewer prompts")
    assert "1 other project: permopt --all" in report and "1 project not found" in report
    assert run("--all").stdout.startswith("2 rules would remove 12 of your 12 prompts")


def test_a_history_from_elsewhere_says_so_first_and_promises_nothing(home):
    report = text_of(home, calls("npm test", times=3))
    assert report.startswith("This history is from elsewhere") and "--apply" not in report


@pytest.mark.posix("paths in commands")
def test_the_hooks_saving_is_for_the_project_that_it_goes_into(home, shop, monkeypatch):
    blog = home / "blog"
    (blog / ".git").mkdir(parents=True)
    loop = "wc -l $(git ls-files src)"
    write_history(home, calls(loop, times=2, root=shop) + calls(loop, times=5, root=blog))
    install = "permopt hook install --scope project"
    assert steps_in(run(columns=120).stdout)[install].endswith("removes 2 more prompts")
    monkeypatch.chdir(home)
    assert f"cd {blog} && {install} approves harmless calls one by one: removes 5" in " ".join(
        run().stdout.split()
    )


def test_prompts_are_an_estimate_and_bypassed_calls_are_counted_apart(home, shop):
    bypassed = calls("npm test", times=2, mode="bypassPermissions", root=shop)
    report = text_of(home, calls("npm test", times=3, root=shop) + bypassed)
    assert "3 of your 3 prompts (100%, an estimate)." in report
    assert "2 more calls ran in bypass mode with no prompt" in report


def test_someone_in_bypass_mode_is_told_first_what_would_help(home, shop):
    history = calls("npm test", "git reset --hard", times=3, mode="bypassPermissions", root=shop)
    opening = text_of(home, history).partition("None of these calls")[0]
    assert opening.startswith("You mostly work in bypass mode")
    assert "stopped 3 destructive calls" in opening
    assert "permopt audit" in opening and "permopt --mode default" in opening


def test_auto_mode_saves_trips_to_the_classifier(home, shop):
    report = text_of(home, calls("npm test", times=30, mode="auto", root=shop))
    assert "1 rule would save 30 of auto mode's 30 checks" in report


def test_a_computed_cd_is_the_first_cause_and_gets_advice_instead_of_a_rule(home, shop):
    history = calls('cd "$(dirname "$PWD")/api" && make lint', times=20, root=shop)
    report = text_of(home, history + calls("ssh a", root=shop))
    assert report.startswith("No safe rule")
    assert "Still prompting after that: 21 20 a cd to a computed folder" in report
    assert "For CLAUDE.md" in report
