import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.agents.claude.settings import parse_settings
from optimizer.changes import Edit, add_rule, plan, plan_edits, plan_file, remove_rule
from optimizer.errors import SettingsError
from optimizer.rules import Decision

FULL = """{
    "model":   "opus",

    "permissions": {
        "allow": [
            "A",
            "B",
            "C"
        ],
        "deny": ["D"]
    }
}"""
HOOK = Edit(("hooks", "PreToolUse"), {"hooks": [{"type": "command", "command": "x"}]})


def edited(file, text, *edits, encoding="utf-8"):
    file.write_bytes(text.encode(encoding))
    return plan_edits(str(file), edits).after.decode(encoding)


@pytest.mark.parametrize(
    ("edits", "old", "new"),
    [
        ([add_rule("N")], '"C"', '"C",\n            "N"'),
        ([add_rule("N", Decision.DENY)], '"D"', '"D", "N"'),
        (
            [add_rule("N", Decision.ASK)],
            '["D"]',
            '["D"],\n        "ask": [\n            "N"\n        ]',
        ),
        ([remove_rule("A")], '"A",\n            ', ""),
        ([remove_rule("B"), remove_rule("C")], ',\n            "B",\n            "C"', ""),
        ([remove_rule("C"), add_rule("N")], '"C"', '"N"'),
        ([remove_rule("D", Decision.DENY)], ',\n        "deny": ["D"]', ""),
    ],
)
@pytest.mark.parametrize(
    ("mark", "newline", "encoding"),
    [("", "\n", "utf-8"), ("\ufeff", "\r\n", "utf-8"), ("\ufeff", "\r\n", "utf-16-le")],
)
def test_all_else_stays_byte_for_byte(file, edits, old, new, mark, newline, encoding):
    before, after = (mark + text.replace("\n", newline) for text in (FULL, FULL.replace(old, new)))
    assert edited(file, before, *edits, encoding=encoding) == after


def test_a_compact_file_stays_compact(file):
    after = edited(file, '{"model":"x"}', add_rule("é"), add_rule("B"))
    assert after == '{"model":"x","permissions":{"allow":["é","B"]}}'


def test_a_missing_file_is_created_only_for_additions(file):
    change = plan_edits(str(file), [add_rule("A")])
    assert change.after == b'{\n  "permissions": {\n    "allow": [\n      "A"\n    ]\n  }\n}\n'
    assert change.diff()[:3] == ["--- /dev/null", f"+++ {file}", "@@ -0,0 +1,7 @@"]
    assert not plan_edits(str(file), [remove_rule("A")])
    assert not file.exists()


def test_only_edits_that_make_a_difference_are_kept(file):
    file.write_text(FULL)
    assert not plan_edits(str(file), [add_rule("A"), remove_rule("B"), add_rule("B")])
    change = plan_edits(str(file), [add_rule("A"), add_rule("N"), add_rule("N"), remove_rule("Z")])
    assert change.edits == (add_rule("N"),)


def test_a_removal_takes_the_last_copy(file):
    text = '{"permissions": {"allow": ["A", "B", "A"]}}'
    assert edited(file, text, remove_rule("A")) == '{"permissions": {"allow": ["A", "B"]}}'


def test_a_hook_comes_and_goes_without_trace(file):
    installed = edited(file, FULL, HOOK)
    assert json.loads(installed)["hooks"] == {"PreToolUse": [HOOK.item]}
    assert edited(file, installed, HOOK.inverse()) == FULL


def test_pruning_never_uncovers_a_hidden_key(file):
    text = '{"permissions": {"allow": ["Bash"]}, "permissions": {"allow": ["A"]}}'
    assert json.loads(edited(file, text, remove_rule("A"))) == {"permissions": {}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{\n"a": 1,\n}', "line 2: A comma follows the last item. Delete that comma"),
        (b'{\n\n"model": 3}', "line 3: model must be a string"),
        (b'{\n"hooks": "x"}', "line 2: hooks must be an object"),
        (b'{"hooks":\n{"PreToolUse": null}}', "line 2: hooks.PreToolUse must be a list"),
        (b'{\n"a": "\xe9"}', "line 2: The text is not UTF-8"),
    ],
)
def test_an_unsound_file_is_refused(file, content, message):
    file.write_bytes(content)
    with pytest.raises(SettingsError, match=f"settings.json, {message}"):
        plan_edits(str(file), [HOOK])


def test_an_unreadable_file_is_not_taken_for_empty(file):
    file.mkdir()
    with pytest.raises(SettingsError, match="cannot be read"):
        plan_edits(str(file), [HOOK])


def test_a_file_caught_empty_during_a_rewrite_is_read_again(file, monkeypatch):
    file.touch()
    monkeypatch.setattr(plan.time, "sleep", lambda _: file.write_text(FULL))
    after = plan_edits(str(file), [add_rule("N")]).after
    assert json.loads(after)["permissions"] == {"allow": ["A", "B", "C", "N"], "deny": ["D"]}


def test_whole_files(file):
    assert not plan_file(str(file), None)
    file.write_bytes(b"old\n")
    assert not plan_file(str(file), "old\n")
    assert plan_file(str(file), "new\n").diff()[3:] == ["-old", "+new"]
    assert plan_file(str(file), None).diff()[1] == "+++ /dev/null"


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_edits_of_text_agree_with_edits_of_lists(file, settings_texts, rules, data):
    file.write_bytes(data.draw(settings_texts).encode())
    keys = st.sampled_from([("permissions", decision) for decision in ("allow", "ask", "deny")])
    edits = data.draw(st.lists(st.builds(Edit, keys, rules, st.booleans()), max_size=8))
    expected = parse_settings(file.read_bytes(), "").data
    lists = expected.pop("permissions", {})
    for (_, decision), rule, adds in edits:
        items = lists.setdefault(decision, [])
        if adds and rule not in items:
            items.append(rule)
        elif not adds and rule in items:
            items.remove(rule)

    after = parse_settings(plan_edits(str(file), edits).after, "")
    assert after.problems == ()
    assert {key: value for key, value in after.data.items() if key != "permissions"} == expected
    assert sorted((rule.decision, rule.text) for rule in after.rules) == sorted(
        (decision, rule) for decision, items in lists.items() for rule in items
    )
