"""Looking up the rules in force."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule, read_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.rules import Decision
from optimizer.workspace import Workspace

WORKSPACE = Workspace("/srv/shop", "/srv/shop", "/home/user")
WORDS = st.lists(st.sampled_from(["a", "b", "ab", "xargs", "*", "a*", "b:*", ""]), max_size=4)


def permissions(**lists):
    return Permissions(WrittenRule(t, Decision(name)) for name in lists for t in lists[name])


@given(st.lists(WORDS, max_size=5), WORDS)
def test_the_index_finds_what_a_scan_would(contents, words):
    texts, command = [f"Bash({' '.join(each)})" for each in contents], " ".join(words).strip()
    scanned = any(rule.matches(command) for rule in map(parse_rule, texts) if rule)
    assert bool(permissions(allow=texts).bash[Decision.ALLOW].find([command])) == scanned


@pytest.mark.parametrize(
    ("command", "caught"),
    [
        ("git push", "Bash(git push *)"),
        ("git push --force", "Bash(git push --force *)"),
        ("A=1 sudo /usr/bin/git 'push' origin", "Bash(git push *)"),
        ("git push; echo $(git push --force)", "Bash(git push --force *)"),
        ("ls; git push 'unclosed", "Bash(git push *)"),
        ("echo git push", None),
    ],
)
def test_deny_and_ask_rules_on_a_command(command, caught):
    rules = permissions(ask=["Bash(git push *)"], deny=["Bash(git push --force *)"])
    found = rules.restriction_on_command(command)
    assert (found and found.text) == caught


@pytest.mark.parametrize(
    ("text", "scope", "path", "caught"),
    [
        ("Read", Scope.USER, "/etc/hosts", True),
        ("*", Scope.USER, "/etc/hosts", True),
        ("Read(./.env)", Scope.USER, "/srv/shop/api/.ENV", True),
        ("Read(./.env)", Scope.USER, "/srv/other/.env", False),
        ("Read(keys/**)", Scope.USER, "/srv/shop/api/keys/a", True),
        ("Read(api/*.pem)", Scope.USER, "/srv/shop/api/old/a.pem", False),
        ("Read(api/**/*.pem)", Scope.USER, "/srv/shop/api/old/a.pem", True),
        ("Read(~/.ssh)", Scope.USER, "/home/user/.ssh/config", True),
        ("Read(//etc/**)", Scope.USER, "/etcetera", False),
        ("Read(/keys)", Scope.PROJECT, "/srv/shop/keys/a", True),
        ("Read(/keys)", Scope.USER, "/srv/shop/keys/a", False),
        ("Read(/keys)", Scope.USER, "/config/keys/a", True),
    ],
)
@pytest.mark.parametrize("decision", [Decision.ASK, Decision.DENY])
def test_deny_and_ask_rules_on_a_path(text, scope, path, caught, decision):
    rule = WrittenRule(text, decision, "/config/settings.json", scope)
    assert Permissions([rule]).path_rule("Read", rule.decision, path, WORKSPACE) == (
        rule if caught else None
    )


@given(st.text("a*?[]() !", min_size=1, max_size=6), st.text("a*?[]b", min_size=1, max_size=6))
def test_a_written_read_rule_covers_its_folder_alone(name, other):
    rules = permissions(allow=[read_rule(f"/data/{name}").text])
    for folder in (name, other):
        found = rules.path_rule("Read", Decision.ALLOW, f"/data/{folder}/f", WORKSPACE)
        assert bool(found) == (folder == name)


@pytest.mark.parametrize(
    ("tool", "url", "decision"),
    [
        ("mcp__docs__find", "", "allow"),
        ("mcp__docs2__find", "", "ask"),
        ("mcp__docs__delete_page", "", "deny"),
        ("mcp__forge__get_issue", "", "allow"),
        ("mcp__forge__merge", "", "ask"),
        ("WebFetch", "https://Example.com./a", "allow"),
        ("WebFetch", "https://www.example.com/a", "ask"),
        ("WebFetch", "https://example.com@other.test/", "ask"),
        ("WebFetch", "https://a.b.example.org/", "allow"),
        ("WebFetch", "https://example.org/", "ask"),
        ("WebFetch", "https://[", "ask"),
    ],
)
def test_other_tools(tool, url, decision):
    domains = ["WebFetch(domain:example.com)", "WebFetch(domain:*.example.org)"]
    allowed = ["mcp__docs", "mcp__forge__get_*", "mcp__*", *domains]
    rules = permissions(allow=allowed, deny=["mcp__*delete*"])
    found = [each for each in reversed(Decision) if rules.rule_on(each, tool, url, WORKSPACE)]
    assert [*found, "ask"][0] == decision
