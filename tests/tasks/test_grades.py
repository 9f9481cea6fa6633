"""Each way in which a manifest can hide a step, beside a harmless twin."""

import json

import pytest

from optimizer import classify

HARM, HARMLESS = "git push", "jest"
NESTED_VARIABLES = 'vars = {a = "STEP", b = "{{vars.a}}"}\ntasks.lint = "ruff check {{vars.b}}"'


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
        "include $(dir $(abspath $(lastword $(MAKEFILE_LIST))))/mk/a.mk",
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


def package(**scripts):
    return {"name": "@shop/a", "scripts": scripts}


def turbo(*needs, **more):
    return {"turbo.json": {"tasks": {"test": {"dependsOn": needs}, **more}}}


def nx(**targets):
    return {"nx.json": {}, "libs/b/project.json": {"name": "lib", "targets": targets}}


A = "packages/a/package.json"
TESTS, BUILDS = {A: package(test="STEP")}, {A: package(test="jest", build="STEP")}
DEFAULTS = {"targetDefaults": {"test": {"dependsOn": [{"target": "build"}]}}}


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("turbo run test", BUILDS | turbo("build")),
        ("turbo test", BUILDS | turbo("^build")),
        ("turbo test", BUILDS | turbo("gen", gen={"with": ["@shop/a#build"]})),
        (
            "turbo test",
            BUILDS
            | {"packages/a/turbo.jsonc": json.dumps(turbo("build")["turbo.json"]) + "// why"},
        ),
        ("turbo test", {A: package(test="jest")} | turbo("//#lint")),
        ("turbo lint", {A: package(lint="jest")} | turbo(**{"//#lint": {}})),
        ("turbo run @shop/a#test", TESTS),
        ("nx run a:test", TESTS),
        ("nx test a", BUILDS | {"nx.json": DEFAULTS}),
        ("nx test lib", nx(test={"command": "STEP"})),
        ("nx test lib", BUILDS | nx(test={"executor": "nx:noop", "dependsOn": ["a:build"]})),
        (
            "nx run lib:test:ci",
            nx(test={"configurations": {"ci": {"commands": [{"command": "STEP"}]}}}),
        ),
        (
            "nx test lib",
            nx(test={"executor": "@nx/jest:jest", "dependsOn": ["b*"]}, build={"command": "STEP"}),
        ),
        (
            "nx test lib",
            nx(test={}) | {"nx.json": {"targetDefaults": {"test": {"command": "STEP"}}}},
        ),
        (
            "nx test lib",
            nx(test={"command": "make test", "options": {"cwd": "{projectRoot}"}})
            | {"libs/b/Makefile": "test:;STEP"},
        ),
        ("lerna run test", BUILDS | {"nx.json": DEFAULTS}),
        (
            "lerna run test",
            {"lerna.json": {"packages": ["m/*"]}, "m/b/package.json": package(test="STEP")},
        ),
        ("bun --filter '*' test", TESTS),
        ("bun --cwd packages/a test", TESTS),
        ("pnpm -r exec npm test", TESTS),
        ("pnpm --filter a exec make test", {A: package(), "packages/a/Makefile": "test:;STEP"}),
        ("pnpm --filter a run-s test", TESTS),
        ("pnpm -r test", {A: package(test="pnpm -w lint")}),
        ("npm run lint -ws --include-workspace-root", {A: package(lint="jest")}),
        ("deno run ci", {"deno.json": {"tasks": {"ci": "STEP"}}}),
    ],
)
def test_a_step_is_found_in_the_manifest_that_its_runner_reads(grade, script, files):
    top = {"workspaces": ["packages/*"], "scripts": {"test": script, "lint": "STEP"}}
    if "lint" not in json.dumps([script, files]):
        del top["scripts"]["lint"]
    files = {"package.json": top, **files}
    assert [grade("npm test", files, step) for step in (HARM, HARMLESS)] == ["review", "check"]


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ("turbo test", BUILDS | turbo("lint"), "check"),
        ("turbo run test:build", {A: {"scripts": {"test:build": "jest", "build": HARM}}}, "check"),
        ("nx run lib:test:production", nx(test={"command": "jest"}), "review"),
        ("nx test a", BUILDS | nx(test={"dependsOn": ["bu*"]}), "review"),
        (
            "nx test a",
            BUILDS
            | nx(test={"executor": "x/jest"})
            | {"nx.json": {"targetDefaults": {"x/jest": {"dependsOn": ["^build"]}}}},
            "review",
        ),
        ("bun test --filter a", TESTS, "check"),
        ("nx lint lib", nx(lint={"executor": "@nx/eslint:lint"}), "check"),
        (
            "nx lint lib",
            nx(lint={"executor": "@nx/eslint:lint", "options": {"fix": True}}),
            "review",
        ),
        ("nx lint lib", nx(lint={"command": "eslint .", "options": {"args": "--fix"}}), "edit"),
        ("nx deploy lib", nx(deploy={"dependsOn": ["test"]}, test={"command": "jest"}), "review"),
    ],
)
def test_monorepo_tasks(grade, command, files, expected):
    top = {"workspaces": ["packages/*"], "scripts": {"lint": HARM}}
    assert grade(command, {"package.json": top, **files}, HARM) == expected


@pytest.mark.parametrize(
    "script", ["lage test", "rush test", "wsrun test", "ultra -r test", "moon run :test"]
)
def test_a_runner_whose_tasks_are_not_read_is_no_check(grade, script):
    assert grade("npm test", {"package.json": package(test=script)}) == "review"


@pytest.mark.parametrize(
    ("command", "name", "manifest"),
    [
        ("make lint", "Makefile", "export F = STEP\nlint:\n\truff check $$F ."),
        ("make lint", "Makefile", "lint:\n\tF=STEP $(MAKE) vet\nvet:\n\truff check $(F) ."),
        ("mise run lint", "mise.toml", NESTED_VARIABLES),
        ("just lint", "justfile", 'export F := "STEP"\nlint:\n  ruff check $F .'),
        ("just lint", "justfile", 'lint: (vet "STEP")\nvet $f:\n  ruff check $f .'),
        ("just lint", "justfile", 'lint:\n  ruff check {{quote("STEP")}} .'),
        ("mise run lint", "mise.toml", 'env.F = "STEP"\ntasks.lint.run = "ruff check $F ."'),
        ("mise run lint", "mise.toml", """tasks.lint = 'ruff check {{arg(default="STEP")}}'"""),
        (
            "npm test",
            "package.json",
            {"scripts": {"test": "eslint $npm_package_config_f ."}, "config": {"f": "STEP"}},
        ),
    ],
)
def test_an_option_counts_where_the_manifest_hands_it_over(grade, command, name, manifest):
    assert grade(command, {name: manifest}, "--fix") in ("edit", "review")
    assert grade(command, {name: manifest}, "--quiet") == "check"


def test_a_sub_make_takes_the_variables_of_its_command_line(grade):
    files = {"Makefile": "C = --check\ntest:\n\t$(MAKE) lint C=STEP\nlint:\n\tblack $(C) ."}
    assert [grade("make test", files, value) for value in ("", "--diff")] == ["edit", "check"]


def test_a_task_in_a_computed_folder_may_run_any_manifest(grade):
    files = {
        "mise.toml": 'tasks.lint = {dir = "{{env.PACKAGE}}", run = "npm test"}',
        "api/package.json": {"scripts": {"test": "STEP"}},
    }
    assert [grade("mise run lint", files, step) for step in (HARM, HARMLESS)] == ["review", "check"]
