import json

import pytest

from optimizer.audit import Severity

HIGH = ["Read", "Read(//**)", "Read(~/.ssh/**)", "Read(//Users/me/**)", "Edit(~/**)", "Write"]
MEDIUM = ["WebFetch", "WebFetch(domain:*)", "mcp__notes", "mcp__notes__*", "Edit(~/.zshrc)"]
ORDINARY = [
    "Edit(./src/**)", "Edit(**)", "Edit(*)", "Read(*)", "Read(./.env.example)", "Read(~/docs/**)",
    "Read(//srv/**)", "Edit(.claude/plans/**)", "WebFetch(domain:docs.rs)", "WebSearch",
    "mcp__notes__get_*", "Skill(ship)", "Read(~/.cargo/registry/**)",
]  # fmt: skip


@pytest.mark.parametrize(
    ("rules", "expected"), [(HIGH, [Severity.HIGH]), (MEDIUM, [Severity.MEDIUM]), (ORDINARY, [])]
)
def test_severity(shop, rules, expected):
    for rule in rules:
        shop.write(allow=[rule])
        assert [finding.severity for finding in shop.findings()] == expected, rule


def test_a_key_that_a_deny_rule_covers_is_no_witness(shop):
    shop.write(allow=["Read(~/.aws/**)"], deny=["Read(~/.aws/credentials)"])
    assert shop.findings() == []


def test_a_setting_is_found_on_its_line(shop):
    shop.write("project", additionalDirectories=["./lib", "/"], defaultMode="bypassPermissions")
    assert {(f.rule.text, f.rule.line, f.severity, f.remedy) for f in shop.findings()} == {
        ("permissions.additionalDirectories: /", 5, Severity.HIGH, None),
        ("permissions.defaultMode: bypassPermissions", 7, Severity.HIGH, None),
    }


@pytest.mark.parametrize(
    ("excluded", "enabled", "expected"),
    [
        ("docker *", True, [("too-broad", Severity.MEDIUM)]),
        ("docker", True, [("dead", Severity.LOW)]),
        ("docker ps *", True, []),
        ("docker *", False, []),
    ],
)
def test_commands_that_leave_the_sandbox(shop, excluded, enabled, expected):
    shop.write(text=json.dumps({"sandbox": {"enabled": enabled, "excludedCommands": [excluded]}}))
    assert [(finding.kind, finding.severity) for finding in shop.findings()] == expected
