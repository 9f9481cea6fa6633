"""Each way in which a manifest can hide a step, beside a harmless twin."""

import json

import pytest

from optimizer import classify

HARM, HARMLESS = "git push", "jest"


@pytest.fixture
def grade(shop):
    """Writes files, with `step` in place of STEP, and grades a command."""

    def run(command, files, step=""):
        for path, content in files.items():
            text = content if isinstance(content, str) else json.dumps(content)
            (shop / path).parent.mkdir(parents=True, exist_ok=True)
            (shop / path).write_text(text.replace("STEP", step))
        return str(classify(command, cwd=shop).grade)

    return run


FORMAT = "\ntest:\n\tblack $(C) ."
SHARED = "check: C = --check\nall: check test\ncheck test: fmt\nci: check\nfmt:\n\tblack $(C) ."


@pytest.mark.parametrize(
    ("makefile", "goal", "expected"),
    [
        ("ifdef CI\nC = --check\nendif" + FORMAT, "test", "edit"),
        ("ifdef CI\nC = --check\nendif\nC += -q" + FORMAT, "test", "edit"),
        ("ifdef CI\nC += --check\nendif" + FORMAT, "test", "edit"),
        ("ifdef A\nC = --check\nelse ifdef B\nC = --diff\nendif" + FORMAT, "test", "edit"),
        ("ifdef A\nifdef B\nC = --check\nendif\nelse\nC = --diff\nendif" + FORMAT, "test", "edit"),
        ("ifdef CI\nC = --check\nelse\nC = --diff\nendif" + FORMAT, "test", "check"),
        ("C = --diff\nifdef CI\nC = --check\nendif" + FORMAT, "test", "check"),
        ("ifndef C\nC = --check\nendif" + FORMAT, "test", "check"),
        ("ifeq ($(C),)\nC = --check\nendif" + FORMAT, "test", "check"),
        ("ifdef CI\ntest: C = --check\nendif" + FORMAT, "test", "edit"),
        ("test: C += --check" + FORMAT, "test", "check"),
        (SHARED, "test", "edit"),
        (SHARED, "all", "edit"),
        (SHARED, "check", "check"),
        (SHARED, "ci", "check"),
        ("ifdef DRY\nRUN = echo\nendif\ntest:\n\t$(RUN) git push", "test", "review"),
        ("ifdef DRY\nRUN = echo\nendif\ntest:\n\t$(RUN) pytest", "test", "check"),
        ("include $(shell ./where)/a.mk\ntest:\n\tpytest", "test", "review"),
        ("S = $(shell find src)\n-include $(S:.c=.d)\ntest:\n\tpytest", "test", "check"),
        ("test: $(shell find src)\n\tpytest\nship:\n\tgit push", "test", "check"),
    ],
)
def test_make_variables(grade, makefile, goal, expected):
    assert grade(f"make {goal}", {"Makefile": makefile}) == expected


@pytest.mark.parametrize(
    "makefile",
    [
        "R := $(shell pwd)\ninclude $(R)/mk/a.mk",
        "include $(shell git rev-parse --show-toplevel)/mk/a.mk",
        "include $(shell dirname $(realpath $(MAKEFILE_LIST)))/mk/a.mk",
        "S = $(shell find src -name '*.py')\ntest: $(S:.py=.ok)\n%.ok: %.py\n\tSTEP",
        "test: $(patsubst %.py,%.ok,$(wildcard src/*))\n%.ok: %.py\n\tSTEP",
        "test: on-$(shell uname)\non-Linux:\n\tSTEP\nship:\n\tgit push",
        "test: $(shell cat goals)\nother:\n\tSTEP",
        "test: $(basename a.in)\na:\n\tSTEP",
    ],
)
def test_computed_names_in_a_makefile(grade, makefile):
    files = {"Makefile": makefile, "mk/a.mk": "test:\n\tSTEP"}
    assert [grade("make test", files, step) for step in (HARM, HARMLESS)] == ["review", "check"]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("run = 'black {% if env.CI %}--check{% endif %} .'", "edit"),
        ("run = 'black {% for a in b %}--check{% endfor %} .'", "edit"),
        ("run = 'black {% if a %}--check{% else %}-q{% endif %} .'", "edit"),
        ("run = 'black {% if a %}--check{% elif b %}--diff{% endif %} .'", "edit"),
        ("run = 'black {% if a %}--check{% else %}--diff{% endif %} .'", "check"),
        ("run = 'black --check {% if a %}{% if b %}-q{% endif %}{% endif %} .'", "check"),
        ("run = 'pytest" + "{% if a %} -q{% endif %}" * 30 + "'", "review"),
        ("depends = ['//packages/a:ci']", "review"),
        ("depends = ['//packages/...:lint']", "review"),
        ("depends = ['//:unit']", "check"),
    ],
)
def test_mise(grade, task, expected):
    config = f"tasks.unit = 'pytest'\n[tasks.lint]\n{task}"
    assert grade("mise run lint", {"mise.toml": config}) == expected


@pytest.mark.parametrize(("option", "expected"), [("--fix", "edit"), ("--quiet", "check")])
def test_composer_hands_arguments_through_references(grade, option, expected):
    scripts = {"test": f"@cs {option}", "cs": ["@js", "@cs"], "js": "eslint ."}
    assert grade("composer test", {"composer.json": {"scripts": scripts}}) == expected
