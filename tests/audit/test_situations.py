"""Faults that users of similar tools ran into."""

import json
import subprocess

import pytest

from optimizer.audit import Severity, audit_of, subjects
from optimizer.audit.fix import plan_fix
from optimizer.catalog import Grade
from optimizer.changes import commit, commit_undo, plan_undo
from optimizer.errors import SettingsError
from optimizer.report.audit import print_audit


def test_the_lines_of_an_approved_loop_are_removed_and_can_be_restored(shop):
    rules = ["Bash(while read name)", "Bash(do wc -l $name)", "Bash(done)", "Bash(make test)"]
    shop.write(allow=rules)
    shop.fix()
    assert shop.read()["allow"] == ["Bash(make test)"]
    commit_undo(plan_undo())
    assert shop.read()["allow"] == rules


def test_a_stored_heredoc_is_shortened_and_removed(shop, capsys):
    shop.write(allow=["Bash(cat > notes <<'END'\nteam:* all\n" + "some words\n" * 800 + "END)"])
    assert "may refuse" in shop.only("one-off").reason
    print_audit(shop.audit(), "permopt audit", show_all=True)
    assert len(capsys.readouterr().out) < 1000
    shop.fix()
    assert shop.read()["allow"] == []


def test_variations_are_not_merged_into_a_wider_rule(shop):
    rules = ["Bash(npm view x)", "Bash(npm view y)", "Bash(python3 x.py)", "Bash(python3 y.py)"]
    shop.write(allow=rules)
    for rule in rules:
        shop.ran(rule[5:-1], times=3)
    shop.fix()
    assert shop.read()["allow"] == rules


@pytest.mark.parametrize("meanwhile", ['{"model": "x", "permissions": {"allow": ["fi"]}}', "", "{"])
def test_another_writer_loses_nothing(shop, meanwhile):
    path, audit = shop.write(allow=["fi"]), shop.audit()
    changes = plan_fix(audit, audit.findings, Grade.CHECK).changes()
    path.write_text(meanwhile)
    with pytest.raises(SettingsError):
        commit(changes, "fixed")
    assert path.read_text() == meanwhile


def test_keys_that_permopt_does_not_know_are_kept(shop):
    path = shop.write(text='{"future": [1], "permissions": {"allow": ["Bash(fi)"]}}')
    shop.fix()
    assert json.loads(path.read_text()) == {"future": [1]}


def test_a_past_call_that_slipped_by_an_ask_rule_is_shown_with_the_rule_that_let_it(shop):
    shop.write(allow=["Bash(git *)"], ask=["Bash(git tag *)"])
    shop.ran("git -C ../web tag -d v7")
    finding = shop.only("sidestepped")
    assert (finding.severity, finding.past_calls) == (Severity.HIGH, ("git -C ../web tag -d v7",))
    assert "Bash(git *)" in finding.reason


def test_both_spellings_of_an_inner_wildcard_are_flagged(shop):
    shop.write(allow=["Bash(git -C * diff)", "Bash(git -C * diff:*)"])
    assert shop.only("too-broad").severity is Severity.HIGH
    assert "hook" in shop.only("too-broad").fix
    assert shop.only("dead").rule.text == "Bash(git -C * diff:*)"


def test_an_api_rule_meant_for_reading_shows_a_write_and_becomes_exact(shop):
    shop.write(allow=["Bash(gh api repos/acme/web/tags *)"])
    shop.ran("gh api repos/acme/web/tags", times=15)
    assert "DELETE" in shop.only("too-broad").witness
    assert shop.fix().cost == 0
    assert shop.read()["allow"] == ["Bash(gh api repos/acme/web/tags)"]


def test_an_unseen_rule_names_the_real_window_and_is_kept(shop):
    shop.write(allow=["Bash(make lint)", "Bash(make test)"])
    shop.ran("make test", day=0)
    shop.ran("make test", day=28)
    assert shop.only("not-seen").reason == "Not seen in 28 days of history."
    assert shop.fix(lambda finding: True).removed == []


def test_an_interpreter_rule_is_idle_in_auto_mode_and_dangerous_otherwise(shop):
    shop.write(allow=["Bash(node *)", "Bash(node --version)"], defaultMode="auto")
    assert shop.only("ignored-in-auto-mode").rule.text == "Bash(node *)"
    assert shop.only("too-broad").severity is Severity.HIGH


def test_an_awk_rule_runs_code_even_in_auto_mode(shop):
    shop.write(allow=["Bash(awk *)"], defaultMode="auto")
    (finding,) = shop.findings()
    assert finding.severity is Severity.HIGH
    assert finding.reason == "It runs any code, even in auto mode."


def test_the_older_file_of_a_worktree_is_audited_too(shop, tmp_path):
    git = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m x", "worktree add -q ../tax"):
        subprocess.run([*git, *words.split()], cwd=shop.root, check=True)
    shop.write(allow=["Bash(make lint)"])
    shop.paths["tax"] = tmp_path / "tax" / ".claude" / "settings.local.json"
    shop.write("tax", allow=["Bash(make lint)", "Bash(make test)", "Bash(bash *)"])
    shop.fix()
    assert shop.read("tax")["allow"] == ["Bash(make test)"]
    assert shop.read()["allow"] == ["Bash(make lint)"]


def test_copies_in_several_projects_are_redundant_only_beside_a_user_rule(shop, tmp_path):
    shop.paths["web"] = tmp_path / "web" / ".claude" / "settings.local.json"
    for scope in ("local", "web"):
        shop.write(scope, allow=["Bash(make lint)"])
    roots = [str(shop.root), str(tmp_path / "web")]
    assert audit_of(subjects.in_force(roots)).findings == []
    shop.write("user", allow=["Bash(make lint)"])
    found = audit_of(subjects.in_force(roots)).findings
    assert [(f.rule.scope, f.kind) for f in found] == [("local", "duplicate")] * 2


def test_a_rule_with_a_drive_letter_is_unreliable_and_kept_whole(shop):
    shop.write(allow=['Bash("E:/My Tools/check.exe" *)'])
    assert shop.only("unreliable").rule.text == 'Bash("E:/My Tools/check.exe" *)'
    assert shop.fix().removed == []
