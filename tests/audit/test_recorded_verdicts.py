"""The audit against the real client's verdict on one call under each of some small settings."""

import json

import pytest

from optimizer.agents.claude.settings import Scope, parse_settings, settings_path
from optimizer.audit import Severity, audit_of
from optimizer.engine.project import Project
from optimizer.workspace import Workspace
from tests.support import FIXTURES

WORKSPACE = Workspace("/home/user/proj", "/home/user/proj", "/home/user")
ROWS = list(map(json.loads, (FIXTURES / "client" / "audit.jsonl").read_text().splitlines()))


def each_row(topic):
    rows = [row for row in ROWS if row["topic"] == topic]
    return pytest.mark.parametrize("row", rows, ids=lambda row: json.dumps(row["settings"]))


def findings(row):
    scope, content = Scope(row["scope"]), json.dumps(row["settings"]).encode()
    file = parse_settings(content, settings_path(scope, WORKSPACE), scope)
    return audit_of([Project(WORKSPACE, [file])]).findings


@each_row("witness")
def test_a_witness_runs_unprompted(row):
    assert row["decision"] == "allow"
    assert (row["tool"], row["target"] or row["tool"]) in [
        (f.tool, f.witness) for f in findings(row)
    ]


@each_row("dead guard")
def test_a_dead_guard_misses_the_call_and_its_repair_denies_it(row):
    (finding,) = findings(row)
    assert (row["decision"] != "deny", finding.severity) == (True, Severity.HIGH)
    assert [rule.text for rule in finding.rewrite.added] == row["repair"]
    assert row["decision_after_repair"] == "deny"


@each_row("live guard")
def test_a_guard_that_works_is_not_called_dead(row):
    assert row["decision"] == "deny"
    assert [finding for finding in findings(row) if finding.kind == "dead"] == []


@each_row("dead allow")
def test_a_dead_allow_rule_leaves_the_prompt(row):
    assert (row["decision"], [finding.kind for finding in findings(row)]) == ("ask", ["dead"])


@each_row("protected")
def test_no_witness_is_claimed_where_the_client_still_prompts(row):
    (finding,) = findings(row)
    assert (row["decision"], finding.kind, finding.witness) == ("ask", "too-broad", None)


@each_row("auto mode")
def test_auto_mode_is_dead_where_the_client_leaves_it_out_of_its_config(row):
    assert [finding.kind for finding in findings(row)] == ([] if row["is_in_config"] else ["dead"])


@each_row("sandboxed")
def test_a_bare_name_excludes_no_subcommand_from_the_sandbox(row):
    assert row["decision"] == "sandboxed"
    assert "sandbox.excludedCommands: git" in [
        f.rule.text for f in findings(row) if f.kind == "dead"
    ]
