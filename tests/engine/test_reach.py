import pytest

from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Catalog, Grade
from optimizer.engine.reach import bash_rule_in, reach, trials, worst_first
from optimizer.errors import PermoptError
from optimizer.risk import Classifier
from optimizer.rules import Decision


@pytest.fixture
def classifier():
    return Classifier(Catalog.builtin())


@pytest.mark.parametrize(
    ("content", "least"),
    [
        ("*", Grade.CRITICAL),
        ("timeout 5 *", Grade.CRITICAL),
        ("ssh host *", Grade.DESTRUCTIVE),
        ("bash -c '*'", Grade.DESTRUCTIVE),
        ("git -C * status", Grade.DESTRUCTIVE),
        ("git re*", Grade.DESTRUCTIVE),
        ("git push --f*", Grade.DESTRUCTIVE),
        ("git -C * push origin *", Grade.DESTRUCTIVE),
        ("git stash -m ':*", Grade.EDIT),
        ("BAR=* bar *", Grade.DESTRUCTIVE),
        (".venv/bin/al*", Grade.DESTRUCTIVE),
        ("sed -n *", Grade.RISKY),
        ("git log*", Grade.RISKY),
        ("npm run test*", Grade.REVIEW),
    ],
)
def test_the_witness_is_matched_and_has_the_grade(classifier, content, least):
    found = reach(bash_rule_in(f"Bash({content})"), classifier)
    assert found.grade >= least
    assert bash_rule_in(f"Bash({content})").matches(found.witness)
    assert classifier.classify(found.witness).grade is found.grade


@pytest.mark.parametrize("content", ["pwd", "source *", "find . -name *"])
def test_what_the_client_decides_by_itself_is_no_reach(classifier, content):
    found = reach(bash_rule_in(f"Bash({content})"), classifier)
    assert (found.grade, found.witness) == (Grade.READ, None)


def test_an_ask_rule_shortens_the_reach(classifier):
    fence = WrittenRule("Bash(git *--output*)", Decision.ASK)
    assert reach(bash_rule_in("Bash(git log *)"), classifier, [fence]).grade < Grade.RISKY


def test_trials_come_worst_first(classifier):
    tried = worst_first(trials(bash_rule_in("Bash(git *)"), classifier))
    grades = [trial.verdict.grade for trial in tried]
    assert grades == sorted(grades, reverse=True)


@pytest.mark.parametrize("text", ["git log *", "Read(x)", "Bash("])
def test_only_a_bash_rule_has_a_reach(text):
    with pytest.raises(PermoptError, match="not a Bash rule"):
        bash_rule_in(text)


@pytest.mark.parametrize("content", ["python3 *", "python -m *"])
def test_a_witness_does_not_take_a_program_for_a_module(classifier, content):
    found = reach(bash_rule_in(f"Bash({content})"), classifier)
    assert found.grade >= Grade.DESTRUCTIVE
    assert not any(f"-m {program} " in found.witness for program in ("dd", "rm", "git"))
