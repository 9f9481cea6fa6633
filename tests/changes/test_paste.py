import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.agents.claude.settings import parse_settings
from optimizer.changes import Paste, PasteStep, add_rule, paste_instructions, remove_rule
from optimizer.errors import SettingsError
from optimizer.rules import Decision

FULL = """{
  "permissions": {
    "allow": [
      "A"
    ],
    "deny": []
  }
}
"""


def follow(paste, text):
    """Do what a person with an editor would."""
    if paste.whole_file:
        return "\n".join(paste.whole_file)
    original = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    lines = list(original)
    for step in paste.steps:
        assert step.line >= 1
        assert lines[step.line - 1] == original[step.line - 1] == step.text
        lines[step.line - step.replaces : step.line] = step.lines
    return "\n".join(lines)


def test_steps_come_bottom_first_and_replace_only_where_they_must(file):
    file.write_text(FULL)
    edits = [add_rule("N"), add_rule("Q", Decision.ASK), add_rule("D", Decision.DENY)]
    assert paste_instructions(str(file), edits).steps == (
        PasteStep(6, '    "deny": []', ('    "deny": [', '      "D"', "    ]"), replaces=True),
        PasteStep(3, '    "allow": [', ('      "N",',)),
        PasteStep(2, '  "permissions": {', ('    "ask": [', '      "Q"', "    ],")),
    )


def test_a_missing_file_is_given_whole(file):
    paste = paste_instructions(str(file), [add_rule("N")])
    assert parse_settings(follow(paste, "").encode(), "").data == {"permissions": {"allow": ["N"]}}
    assert paste.steps == ()


def test_nothing_to_paste(file):
    file.write_text(FULL)
    assert paste_instructions(str(file), [add_rule("A")]) == Paste(str(file))


def test_removals_and_broken_files_get_no_instructions(file):
    file.write_text(FULL)
    with pytest.raises(ValueError, match="Only additions"):
        paste_instructions(str(file), [remove_rule("A")])
    file.write_text("// mine\n" + FULL)
    with pytest.raises(SettingsError, match="line 1"):
        paste_instructions(str(file), [add_rule("N")])


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_following_the_steps_adds_the_rules_and_loses_nothing(file, settings_texts, rules, data):
    text = data.draw(settings_texts)
    additions = data.draw(st.lists(st.tuples(rules, st.sampled_from(Decision)), max_size=5))
    file.write_bytes(text.encode())
    paste = paste_instructions(str(file), [add_rule(*addition) for addition in additions])

    before, after = (parse_settings(t.encode(), "") for t in (text, follow(paste, text)))
    assert after.problems == ()
    assert {r[:2] for r in after.rules} == {r[:2] for r in before.rules} | set(additions)
    assert {**after.data, "permissions": None} == {**before.data, "permissions": None}
