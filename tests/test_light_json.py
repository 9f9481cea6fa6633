import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.light_json import dumps, loads

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["", " \r\n"]))
def test_it_agrees_with_the_standard_library(value, encoding, blanks):
    text = json.dumps(value)
    assert dumps(value) == text
    assert loads(text + blanks) == loads((blanks + text).encode(encoding)) == value


@pytest.mark.parametrize("text", ["", "{", '{"a": 1,}', "{} {}", '["\n"]', "{}\u00a0"])
def test_a_fault_is_named_by_the_standard_library(text):
    with pytest.raises(json.JSONDecodeError):
        loads(text)


def test_numbers_that_javascript_refuses_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        loads("[NaN]")
