import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude import settings
from optimizer.agents.claude.settings import (
    ProblemKind,
    Scope,
    WrittenRule,
    parse_settings,
    read_settings,
    settings_in_force,
    settings_path,
    usual_start,
)
from optimizer.rules import Decision
from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable

HEALTHY = """{
  "permissions": {
    "deny": ["Read(.env)"],
    "allow": [
      "Bash(go test *)",
      "Bash(echo \\"// ,] é\\")"
    ],
    "additionalDirectories": ["../lib"],
    "defaultMode": "plan"
  }
}
"""


def parse(text, scope=Scope.USER, **options):
    return parse_settings(text.encode(), "s.json", scope, **options)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))


def allowing(rule, **more):
    return {"permissions": {"allow": [rule]}, **more}


def texts(files):
    return [rule.text for file in files for rule in file.rules]


@pytest.fixture(autouse=True)
def managed(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "managed_folder", lambda: str(tmp_path / "managed"))
    return tmp_path / "managed"


@pytest.fixture
def workspace(tmp_path, home):
    root = portable(str(tmp_path / "shop"))
    return Workspace(root, root, portable(str(home)), (root + "-tax",))


@pytest.mark.parametrize(
    "content",
    [
        HEALTHY.encode(),
        HEALTHY.encode("utf-8-sig"),
        HEALTHY.replace("\n", "\r\n").encode(),
        ("\ufeff" + HEALTHY).encode("utf-16-le"),
    ],
)
def test_rules_come_with_their_lines(content):
    file = parse_settings(content, "s.json", Scope.LOCAL)
    assert file.rules == (
        WrittenRule("Bash(go test *)", Decision.ALLOW, "s.json", Scope.LOCAL, 5),
        WrittenRule('Bash(echo "// ,] é")', Decision.ALLOW, "s.json", Scope.LOCAL, 6),
        WrittenRule("Read(.env)", Decision.DENY, "s.json", Scope.LOCAL, 3),
    )
    assert (file.additional_directories, file.default_mode) == (("../lib",), "plan")
    assert file.problems == ()


def test_a_byte_that_is_not_utf8_does_not_drop_the_file():
    assert len(parse_settings(HEALTHY.encode("latin-1"), "s.json").rules) == 3


@pytest.mark.parametrize("text", ["", " \n", "\ufeff"])
def test_a_blank_file_is_empty_settings(text):
    assert parse(text) == ("s.json", Scope.USER, {}, (), (), None, ())


def test_missing_is_empty_and_unreadable_is_a_problem(tmp_path):
    assert read_settings(str(tmp_path / "none.json")).problems == ()
    folder = read_settings(str(tmp_path))
    assert folder.is_dropped
    assert folder.problems[0].kind is ProblemKind.UNREADABLE


@pytest.mark.parametrize("lines", [True, False])
@pytest.mark.parametrize(
    ("text", "kind", "line"),
    [
        ('{"a": "//",\n// note\n"b": 1}', "comment", 2),
        ('{"a": 1 /* note */}', "comment", 1),
        ("{}\n\n# note", "comment", 3),
        ('{"a": [\n"x",\n\n]}', "trailing-comma", 2),
        ('{"a": ",]",\n"b": 1,\n}', "trailing-comma", 2),
        ('{"a": 1\n"#b": 2}', "invalid-json", 2),
        ('{"a": "x\n, "b": "https://x"}', "invalid-json", 1),
        ('{\n"a": NaN}', "invalid-json", 2),
        ('{"a": [\n"torn', "invalid-json", 2),
        ("\ufeff\ufeff{}", "invalid-json", 1),
        pytest.param("[" * 200_000, "invalid-json", 1, id="deep"),
    ],
)
def test_bad_syntax_drops_the_file(text, kind, line, lines):
    file = parse(text, lines=lines)
    assert [(problem.kind, problem.line) for problem in file.problems] == [(kind, line)]
    assert file.is_dropped
    assert (file.data, file.rules) == ({}, ())


@pytest.mark.parametrize(
    "content", [("\ufeff" + HEALTHY).encode("utf-16-be"), HEALTHY.encode("utf-16-le")]
)
def test_other_kinds_of_utf16_drop_the_file(content):
    assert [p.kind for p in parse_settings(content, "s.json").problems] == [ProblemKind.ENCODING]


def test_a_bad_value_is_named_with_its_line():
    file = parse(HEALTHY.replace('"plan"', '"yolo"'))
    (problem,) = file.problems
    assert (problem.kind, problem.line) == (ProblemKind.BAD_VALUE, 9)
    assert problem.message.startswith("permissions.defaultMode must be one of manual, default")
    assert (file.data, file.rules, file.additional_directories) == ({}, (), ())


def test_a_repeated_key_hides_the_first():
    file = parse('{"permissions": {"deny": ["A"]},\n"permissions": {"allow": ["B"]}}')
    assert [(rule.text, rule.line) for rule in file.rules] == [("B", 2)]
    assert [(p.kind, p.line) for p in file.problems] == [(ProblemKind.REPEATED_KEY, 2)]
    assert not file.is_dropped


def test_a_rule_that_is_no_string_is_skipped():
    file = parse('{"permissions": {"ask": [\n{"a": ["x"]},\n"B"]}}')
    assert [(rule.text, rule.line) for rule in file.rules] == [("B", 3)]
    assert [(p.kind, p.line) for p in file.problems] == [(ProblemKind.SKIPPED_VALUE, 2)]


@pytest.mark.parametrize(
    ("bad", "rules"),
    [
        ({"defaultMode": "x"}, ["A", "D"]),
        ({"additionalDirectories": [3]}, ["A", "D"]),
        ({"ask": "x"}, ["D"]),
        ({"deny": "x"}, []),
    ],
)
def test_a_managed_file_loses_only_the_bad_value_and_the_allow_rules_it_limited(bad, rules):
    file = parse(json.dumps({"permissions": {"allow": ["A"], "deny": ["D"], **bad}}), Scope.MANAGED)
    assert texts([file]) == rules
    assert (file.default_mode, file.additional_directories) == (None, ())
    assert [problem.kind for problem in file.problems] == [ProblemKind.SKIPPED_VALUE]


KEYS = st.sampled_from(["permissions", "allow", "deny", "hooks", "PreToolUse", "type", "model"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES, st.sampled_from(Scope))
def test_any_json_reads_the_same_with_and_without_lines(value, scope):
    slow, fast = (parse(json.dumps(value), scope, lines=lines) for lines in (True, False))
    assert (texts([slow]), slow.is_dropped) == (texts([fast]), fast.is_dropped)


@given(st.integers(0, len(HEALTHY) - 1), st.binary(max_size=3))
def test_damage_never_raises(position, noise):
    content = HEALTHY.encode()
    file = parse_settings(content[:position] + noise + content[position + 1 :], "s.json")
    assert not (file.is_dropped and file.rules)


def test_files_in_force_from_the_highest_down(tmp_path, home, managed, workspace):
    write(home / ".claude/settings.json", allowing("user"))
    write(tmp_path / "shop/.claude/settings.json", allowing("project"))
    write(tmp_path / "shop/.claude/settings.local.json", allowing("local"))
    write(tmp_path / "shop-tax/.claude/settings.local.json", allowing("worktree"))
    write(managed / "managed-settings.json", allowing("managed"))
    for name in ("10.json", "20.json", ".hidden.json", "notes.txt"):
        write(managed / "managed-settings.d" / name, allowing(name))
    files = settings_in_force(workspace)
    assert texts(files) == ["20.json", "10.json", "managed", "local", "project", "user"]
    assert [file.path for file in files[2:]] == [
        settings_path(s, workspace) for s in list(Scope)[:4]
    ]
    in_worktree = settings_in_force(workspace._replace(cwd=workspace.worktrees[0]))
    assert texts(in_worktree)[3:] == ["worktree", "local", "user"]
    write(tmp_path / "shop/api/.claude/settings.json", allowing("subfolder"))
    below = workspace._replace(cwd=f"{workspace.root}/api/src")
    assert texts(settings_in_force(usual_start(below)))[3:] == ["local", "subfolder", "user"]


def test_the_user_file_loads_once_in_the_home_folder(home, workspace):
    write(home / ".claude/settings.json", allowing("user"))
    files = settings_in_force(workspace._replace(root=workspace.home, cwd=workspace.home))
    assert [file.scope for file in files] == [Scope.USER]


@pytest.mark.parametrize(
    ("base", "drop_in", "counts"),
    [
        (True, None, False), (True, False, True), (False, True, False), ("yes", None, False),
        (0, None, False), ("false", None, True), (None, None, True),
    ],
)  # fmt: skip
def test_managed_settings_can_switch_off_other_rules(
    home, managed, workspace, base, drop_in, counts
):
    switch = "allowManagedPermissionRulesOnly"
    write(home / ".claude/settings.json", allowing("user", **{switch: True}))
    write(managed / "managed-settings.json", allowing("managed", **{switch: base}))
    write(managed / "managed-settings.d/a.json", {} if drop_in is None else {switch: drop_in})
    assert texts(settings_in_force(workspace)) == ["managed", "user"][: 1 + counts]


def test_reading_without_lines_imports_no_locating_code(tmp_path):
    write(tmp_path / "s.json", allowing("A"))
    script = (
        "import sys; from optimizer.agents.claude.settings import read_settings;"
        "print(read_settings(sys.argv[1], lines=False).rules[0].text,"
        " 'optimizer.agents.claude.json_spans' in sys.modules)"
    )
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, tmp_path / "s.json"]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["A", "False"]
