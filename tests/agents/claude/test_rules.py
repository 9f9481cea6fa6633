"""Reading, matching and writing rules."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.rules import bash_rule, parse_rule, prefix_rule, read_rule
from optimizer.wildcards import fits

LITERALS = st.text("ab *\\():'", min_size=1, max_size=10).filter(str.strip)


@pytest.mark.parametrize(
    "text", ["", "Bash()", "Bash(:*)", "Bash(a", "bash(a)", "Bash (a)", r"Bash(a\)", "mcp__a(b)"]
)
def test_malformed_rules(text):
    assert parse_rule(text) is None


@pytest.mark.parametrize(
    ("text", "content", "prefix", "is_exact"),
    [
        ("Bash", None, "", False),
        ("Bash(*)", None, "", False),
        ("Bash(git log *)", "git log *", "git log ", False),
        ("Bash(git log:*)", "git log:*", "git log ", False),
        ("Bash(git -C * status)", "git -C * status", "git -C ", False),
        (r"Bash(echo \(a\))", "echo (a)", "echo (a)", True),
        (r"Bash(ls \*)", r"ls \*", r"ls \*", True),
        (r"Bash(ls \* *)", r"ls \* *", "ls * ", False),
    ],
)
def test_parts_of_a_rule(text, content, prefix, is_exact):
    rule = parse_rule(text)
    assert (rule.content, rule.prefix, rule.is_exact) == (content, prefix, is_exact)


@given(st.lists(st.text("ab", max_size=3), min_size=2, max_size=4), st.text("ab", max_size=9))
def test_segments_match_as_a_pattern_would(segments, text):
    assert fits(tuple(segments), text) == bool(re.fullmatch(".*".join(segments), text))


def test_many_wildcards_do_not_backtrack():
    assert not parse_rule("Bash(" + "a*" * 500 + "b*c)").matches("a" * 5000 + "c")


@given(LITERALS, LITERALS)
def test_an_exact_rule_matches_its_command_alone(literal, other):
    rule = bash_rule(literal.strip())
    assert rule or "*" in literal
    if rule:
        assert parse_rule(rule.text).matches(literal)
        assert parse_rule(rule.text).matches(other) == (other.strip() == literal.strip())


@given(LITERALS)
def test_a_prefix_rule_keeps_its_prefix_literal(literal):
    rule = parse_rule(prefix_rule(literal).text)
    assert rule.matches(literal)
    assert rule.matches(f"{literal} --more")
    assert not rule.matches(f"{literal.strip()}x")
    assert rule.matches(literal.replace("*", "x")) == ("*" not in literal)


@pytest.mark.parametrize("literal", ["ls *", "ls *.py", "npm run test:*", " "])
def test_commands_that_no_exact_rule_can_name(literal):
    assert bash_rule(literal) is None


@pytest.mark.parametrize(
    ("folder", "text"),
    [
        ("/srv/docs/", "Read(//srv/docs/**)"),
        ("/", "Read(//**)"),
        ("/srv/[a]*(b)", r"Read(//srv/\[a\]\*\(b\)/**)"),
        ("docs", None),
        ("/a\nb", None),
    ],
)
def test_read_rules(folder, text):
    assert read_rule(folder) == (text and parse_rule(text))
