"""Prompts of other tools than Bash count, and earn rules."""

import json

import pytest

from tests.hook.harness import put
from tests.support import calls, report, rules_in, run, write_settings


def prompts(data):
    return data["stats"]["prompts_before"], data["stats"]["prompts_after"]


@pytest.mark.parametrize(
    ("tool", "target", "rule", "tier"),
    [
        ("WebFetch", "https://docs.rs/serde", "WebFetch(domain:docs.rs)", "yellow"),
        ("WebSearch", "serde derive", "WebSearch", "yellow"),
        ("mcp__notes__add", "", "mcp__notes__add", "yellow"),
        ("Skill", "/ship", "Skill(ship)", "yellow"),
        ("Read", "~/library/a.c", "Read(~/library/**)", "yellow"),
        ("Read", "~/.claude/skills/ship/notes.md", "Read(~/.claude/skills/**)", "green"),
        ("Grep", "~/go/pkg/mod/x", "Read(~/go/pkg/mod/**)", "green"),
        ("Glob", "../library", "Read(~/library/**)", "yellow"),
        ("Monitor", "go vet ./...", "Bash(go vet ./...)", "green"),
    ],
)
def test_a_rule_removes_the_prompts_that_it_promises(home, shop, tool, target, rule, tier):
    put(home / "library/a.c", "")
    data = report(calls(target, tool=tool, times=3, root=shop))
    [row] = data["rules" if tier == "green" else "choices"]
    assert (row["rule"], row["tier"], row["prompts_removed"]) == (rule, tier, 3)
    assert prompts(data) == (3, 0 if tier == "green" else 3)
    assert run("--apply", "--yes", "--only", rule).exit_code == 0
    assert prompts(json.loads(run("--json").stdout)) == (0, 0)


@pytest.mark.parametrize(
    ("tool", "target"),
    [
        ("WebFetch", "https://docs.python.org/3/"),
        ("Skill", "plain"),
        ("Read", "src/a.py"),
        ("Grep", "."),
        ("Monitor", "tail -f build.log"),
        ("Edit", "/etc/hosts"),
    ],
)
def test_calls_that_count_for_nothing(shop, tool, target):
    put(shop / ".claude/skills/plain/SKILL.md", "---\nname: plain\n---\nhooks: are not used here")
    assert prompts(report(calls(target, tool=tool, times=3, root=shop))) == (0, 0)


@pytest.mark.parametrize(
    "path", ["~/.ssh/id_rsa", "~/library/.env", "~/.claude/skills/a/.env", "~/a.txt", "~/gone/a.c"]
)
def test_reads_that_earn_no_rule(home, shop, path):
    put(home / "library/a.c", "")
    data = report(calls(path, tool="Read", times=3, root=shop))
    assert prompts(data) == (3, 3) and not data["rules"] + data["choices"]


def test_a_way_out_of_the_project_is_seen_among_many_reads(home, shop):
    inside = [f"{shop}/src/{number}.py" for number in range(40)]
    history = calls(*inside, f"{shop}/../a.txt", f"{shop}s/a.txt", tool="Read", root=shop)
    assert prompts(report(history)) == (2, 2)


def test_the_hook_is_not_promised_for_monitor(shop):
    loop = 'for f in a b; do wc -l "$f"; done'
    for tool, cleared in (("Bash", 1), ("Monitor", 0)):
        assert report(calls(loop, tool=tool, root=shop))["stats"]["hook"]["would_clear"] == cleared


def test_an_ask_rule_keeps_the_prompt(home, shop):
    write_settings(home / ".claude/settings.json", ask=["WebFetch"])
    data = report(calls("https://docs.python.org/", tool="WebFetch", times=3, root=shop))
    assert prompts(data) == (3, 3) and not rules_in(data, "choices")
