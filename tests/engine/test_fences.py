"""Every spelling of every hazard, put into each rule that could be recommended, still prompts."""

import pytest

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.rules import prefix_rule
from optimizer.catalog import Catalog, Grade
from optimizer.engine.fences import fence
from optimizer.risk import Classifier
from optimizer.workspace import NOWHERE
from tests.engine.spellings import offered_rules, permissions_for, spelled_hazards

CLASSIFIER = Classifier(Catalog.builtin())


@pytest.mark.parametrize("program", list(Catalog.builtin().programs()), ids=lambda p: p.name)
def test_no_spelling_of_a_hazard_gets_past_a_rule_and_its_fences(program):
    escapes = [
        f"{rule} runs {command!r}"
        for entry, prefix, rule, fenced, trust in offered_rules(program, CLASSIFIER)
        for permissions in [permissions_for(rule, fenced)]
        for command in spelled_hazards(entry, prefix, trust)
        if CLASSIFIER.classify(command).grade > trust
        and judge(command, permissions, NOWHERE).decision == "allow"
        and judge(command, permissions_for(None, None), NOWHERE).decision != "allow"
    ]
    assert escapes == []


def test_the_check_has_rules_and_spellings_to_work_on():
    found = [
        each
        for each in offered_rules(Catalog.builtin().entry("go"), CLASSIFIER)
        if each.rule == "Bash(go test *)"
    ]
    assert found[0].trust is Grade.CHECK
    assert "go test x '--exec=rm -rf src'" in set(
        spelled_hazards(found[0].entry, "go test", Grade.CHECK)
    )


def test_a_rule_is_not_kept_behind_a_fence_that_catches_all_of_it():
    assert fence(prefix_rule("terraform fmt --check"), Grade.CHECK, CLASSIFIER) is None
