"""The model against verdicts of the real client."""

import gzip
import json
from functools import cache
from pathlib import Path

import pytest

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import ignored_in_auto_mode, parse_rule, prefix_rule, read_rule
from optimizer.agents.claude.settings import Scope, WrittenRule
from optimizer.rules import Decision, Mode
from optimizer.workspace import Workspace

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "fixtures" / "client"
WORKSPACE = Workspace("/home/user/proj", "/home/user/proj", "/home/user")


def rows_in(name):
    data = (FIXTURES / name).read_bytes()
    lines = (gzip.decompress(data) if name.endswith(".gz") else data).splitlines()
    return [json.loads(line) for line in lines]


@cache
def permissions_for(setup):
    settings, scopes, trusted = json.loads(setup)
    rules, folders = [], []
    for scope, content in {"user": settings or {}, **(scopes or {})}.items():
        lists = content.get("permissions", {})
        folders += lists.get("additionalDirectories", [])
        for decision in Decision:
            if (scope, decision, trusted) != ("project", Decision.ALLOW, False):
                source = (decision, "/home/user/.claude/settings.json", Scope.USER)
                rules += [WrittenRule(text, *source) for text in lists.get(decision, [])]
    return Permissions(rules, folders)


def permissions_of(row):
    return permissions_for(json.dumps([row.get(key) for key in ("settings", "scopes", "trusted")]))


def ruling_on(row):
    return judge(row["command"], permissions_of(row), WORKSPACE, Mode(row.get("mode", "default")))


@pytest.mark.parametrize(
    ("name", "least"),
    [("verdicts", 0.997), ("flags", 0.997), ("random-rules", 0.99), ("probes", 0.98)],
)
def test_only_the_known_disagreements_remain(name, least):
    rows = rows_in(f"{name}.jsonl.gz")
    wrong = [(r["command"], r["decision"]) for r in rows if ruling_on(r).decision != r["decision"]]
    known = [r for r in rows_in("disagreements.jsonl") if r["set"] == name]
    assert wrong == [(row["command"], row["client"]) for row in known]
    assert 1 - len(wrong) / len(rows) >= least


@pytest.mark.parametrize("row", rows_in("auto-mode-rules.jsonl"), ids=lambda row: row["rule"])
def test_rules_that_auto_mode_ignores(row):
    assert ignored_in_auto_mode(parse_rule(row["rule"])) != row["rule_honoured_in_auto_mode"]


def test_clearable_says_whether_rules_would_help():
    checked = 0
    for row in rows_in("verdicts.jsonl.gz") + rows_in("probes.jsonl.gz"):
        ruling = ruling_on(row)
        if ruling.decision is Decision.ALLOW or "mode" in row:
            continue
        if (
            ruling.rule
            and "|" in row["command"]
            and ruling.rule not in [p.rule for p in ruling.parts]
        ):
            assert not ruling.clearable
            continue
        rules = [prefix_rule(part.text) for part in ruling.parts if part.needs_rule]
        rules += [read_rule(path) for part in ruling.parts for path in part.outside_paths]
        more = [WrittenRule(rule.text, Decision.ALLOW) for rule in rules if rule]
        own = permissions_of(row)
        widened = Permissions([*own.rules, *more], own.additional_directories)
        after = judge(row["command"], widened, WORKSPACE)
        assert (after.decision is Decision.ALLOW) == ruling.clearable, row["command"]
        checked += 1
    assert checked > 3000
