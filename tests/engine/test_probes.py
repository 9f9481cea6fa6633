import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.rules import parse_rule
from optimizer.catalog import Catalog
from optimizer.catalog.inventory import example_arguments
from optimizer.engine.probes import is_left_to_hook, own_words, probes_for
from optimizer.engine.reach import trials
from optimizer.risk import Classifier


@pytest.fixture(scope="module")
def classifier():
    return Classifier(Catalog.builtin())


@pytest.mark.parametrize("program", ["git", "go", "npm", "sed"])
def test_every_hazard_of_every_subcommand_is_tried(classifier, program):
    probes = probes_for(parse_rule(f"Bash({program} *)"), classifier)
    hazards = {
        hazard.id
        for entry in classifier.catalog.entry(program).family()
        for hazard in entry.hazards
        if example_arguments(entry, hazard) is not None and not is_left_to_hook(hazard)
    }
    assert {probe.hazard.id for probe in probes if probe.hazard} >= hazards


@pytest.mark.parametrize(
    ("content", "is_open"),
    [
        ("python *", True),
        ("python -c *", True),
        ('python -c "*"', True),
        ("python -m *", True),
        ("uv run python *", True),
        ("python tool.py *", False),
        ("python -c 'print(1)' *", False),
        ("python -m pytest *", False),
        ("timeout 5 make *", False),
        ("git commit -m ':*", False),
    ],
)
def test_whether_the_code_is_left_open(classifier, content, is_open):
    tried = list(trials(parse_rule(f"Bash({content})"), classifier))
    assert any(trial.runs_any_code for trial in tried) is is_open


@pytest.mark.parametrize(
    ("content", "words"),
    [("git log:*", "git log"), ("git -C * diff", "git -C x diff"), ("sh -c '*", "sh -c ''")],
)
def test_own_words(content, words):
    assert own_words(parse_rule(f"Bash({content})")) == words
    assert own_words(parse_rule(f"Bash({words})")) == words


@given(
    st.lists(st.sampled_from(["sed ", "sh ", "-c ", "*", "'", '"', "\\", "a", "$("]), max_size=6)
)
def test_every_rule_matches_one_of_its_probes(classifier, pieces):
    rule = parse_rule(f"Bash(x{''.join(pieces)}x)")
    assert any(rule.matches(probe.command) for probe in probes_for(rule, classifier))
