from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.rules import parse_rule
from optimizer.audit.overlap import lies_within
from optimizer.rules import RuleIndex

TEXTS = [
    " ".join(words) for n in range(1, 5) for words in product(["a", "b", "ab", "xargs"], repeat=n)
]
pieces = st.lists(st.sampled_from(["a", "b", " ", " *", "*", "xargs "]), min_size=1, max_size=4)
rules = st.builds(
    lambda each, end: parse_rule(f"Bash({''.join(each)}{end})"), pieces, st.sampled_from(["", ":*"])
).filter(bool)


@given(st.lists(rules, min_size=6, max_size=6))
def test_a_rule_within_another_matches_nothing_more(some):
    for inner, outer in product(some, repeat=2):
        if lies_within(inner, outer):
            assert [text for text in TEXTS if inner.matches(text) > outer.matches(text)] == []


@pytest.mark.parametrize(
    ("inner", "outer"),
    [
        ("a b", "a *"),
        ("a b *", "a:*"),
        ("a * b", "a *"),
        ("a *", "a*"),
        ("a b:*", "*"),
        ("a", "a *"),
    ],
)
def test_a_narrower_rule_lies_within_a_wider_one_and_not_the_reverse(inner, outer):
    inner, outer = parse_rule(f"Bash({inner})"), parse_rule(f"Bash({outer})")
    assert (lies_within(inner, outer), lies_within(outer, inner)) == (True, False)


@given(st.lists(rules, max_size=8), st.sampled_from(TEXTS))
def test_the_index_finds_what_a_scan_finds(some, text):
    assert {some[position] for position in RuleIndex(some).matching(text)} == {
        rule for rule in some if rule.matches(text)
    }
