"""The wildcard rules that people want, and the everyday commands that no fence may catch.

Each file in wildcards/ has, for one field:

    look_alikes = […]    commands that no fence of the whole catalog may catch
    ["go test"]          the words of a wildcard rule that must be on offer
    program = "go"       its words up to the program, if that is more than the first
    trust = "edit"       if it needs more than check
    runs = […]           arguments with which it runs unprompted
    prompts = […]        arguments with which it still prompts
"""

import tomllib
from functools import cache
from pathlib import Path

import pytest

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import prefix_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Catalog
from optimizer.catalog.grades import GRADES
from optimizer.engine.fences import fence
from optimizer.risk import Classifier
from optimizer.rules import Decision
from optimizer.workspace import NOWHERE
from tests.engine.spellings import offered_rules, permissions_for

CLASSIFIER = Classifier(Catalog.builtin())
FIELDS = [tomllib.loads(p.read_text()) for p in sorted(Path(__file__).parent.glob("wildcards/*"))]
WANTED = {words: t for field in FIELDS for words, t in field.items() if words != "look_alikes"}
LOOK_ALIKES = [command for field in FIELDS for command in field["look_alikes"]]


def fenced_rule(words):
    program = WANTED[words].get("program", words.split()[0])
    trust = GRADES[WANTED[words].get("trust", "check")]
    return fence(prefix_rule(words), trust, CLASSIFIER, program)


@cache
def every_fence():
    offered = (o for p in CLASSIFIER.catalog.programs() for o in offered_rules(p, CLASSIFIER))
    found = [each.fenced for each in offered] + list(filter(None, map(fenced_rule, WANTED)))
    return Permissions(
        WrittenRule(f.rule.text, Decision.ASK) for each in found for f in each.fences
    )


@pytest.mark.parametrize("words", WANTED)
def test_a_wanted_wildcard_runs_everyday_calls_and_prompts_on_its_hazards(words):
    fenced = fenced_rule(words)
    assert fenced is not None
    permissions = permissions_for(f"Bash({words} *)", fenced)
    expected = dict.fromkeys(WANTED[words]["runs"], "allow")
    expected |= dict.fromkeys(WANTED[words].get("prompts", ()), "ask")
    found = {a: judge(f"{words} {a}", permissions, NOWHERE).decision for a in expected}
    assert found == expected


@pytest.mark.parametrize("command", LOOK_ALIKES)
def test_no_fence_catches_an_everyday_command(command):
    assert every_fence().restriction_on_command(command) is None
