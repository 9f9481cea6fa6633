"""Every spelling of every hazard, put into each rule that could be recommended, still prompts."""

import pytest

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.rules import prefix_rule
from optimizer.catalog import Catalog, Grade
from optimizer.engine.fences import fence
from optimizer.risk import Classifier
from optimizer.workspace import NOWHERE, Workspace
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


@pytest.mark.parametrize(
    "words",
    ["dotnet test", "dotnet build", "kubectl get pods", "git show", "shellcheck", "mvn test"],
)
def test_there_is_no_wildcard_where_fences_would_leave_a_hole_or_catch_everyday_calls(words):
    assert fence(prefix_rule(words), Grade.EDIT, CLASSIFIER) is None


@pytest.mark.parametrize(
    ("words", "option", "files", "is_fenced"),
    [
        ("pytest", "--output", {}, True),
        ("pytest", "--output", {"uv.lock": 'name = "pytest"'}, False),
        ("pytest", "--basetemp", {"uv.lock": 'name = "pytest"'}, True),
        ("pytest", "--output", {"poetry.lock": 'name = "pytest-playwright"'}, True),
        ("pytest", "--output", {"pyproject.toml": 'dev = ["pytest>=8"]'}, False),
        ("pytest", "--output", {"pyproject.toml": "[tool.pytest.ini_options]"}, True),
        ("pytest", "--output", {"api/uv.lock": 'name = "pytest"'}, True),
        ("pytest", "--output", {"uv.lock": '"pytest"', "e2e/uv.lock": "pytest-playwright"}, True),
        ("npx vitest run", "--ui", {"package.json": '"vitest"'}, False),
        (
            "npx vitest run",
            "--ui",
            {"package.json": '"vitest"', "a/package.json": "@vitest/ui"},
            True,
        ),
        ("php artisan test", "--drift", {"composer.json": '"php" "pestphp/pest"'}, True),
        (
            "php artisan test",
            "--drift",
            {"composer.json": '"php"', "vendor/a/b/composer.json": "pestphp/pest"},
            False,
        ),
    ],
)
def test_a_plugins_option_is_fenced_unless_the_project_is_known_to_lack_the_plugin(
    tmp_path, words, option, files, is_fenced
):
    root = tmp_path / "shop"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    workspace = Workspace(root.as_posix(), root.as_posix(), (tmp_path / "home").as_posix())
    fenced = fence(prefix_rule(words), Grade.CHECK, Classifier(Catalog.builtin(), workspace))
    assert any(option in each.rule.text for each in fenced.fences) == is_fenced
    assert fenced.is_local
