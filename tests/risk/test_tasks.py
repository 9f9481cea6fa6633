import json
import shutil

import pytest

from optimizer import Grade, classify, rule_reach
from tests.support import FIXTURES


@pytest.mark.parametrize(
    ("command", "grade", "reason"),
    [
        ("npm test", "review", "ship"),
        ("pnpm test", "review", "ship"),
        ("npm run lint", "edit", "eslint . --fix"),
        ("npm run build", "check", "runs the project script"),
        ("npm run typecheck", "check", "runs the project script"),
        ("npm run check", "destructive", "git reset --hard"),
        ("yarn verify", "destructive", "rm -rf src"),
        ("npm run validate", "review", "deploy.sh"),
    ],
)
def test_the_manifest_raises_a_script_that_does_more_than_check(shop, command, grade, reason):
    shutil.copy(FIXTURES / "projects/deploying-pretest/package.json", shop)
    verdict = classify(command, cwd=shop)
    assert str(verdict.grade) == grade or (grade, verdict.tier) == ("review", "red")
    assert reason in " ".join(finding.reason for finding in verdict.findings)


def test_with_no_manifest_the_name_decides(shop):
    grades = [
        str(classify(f"npm run {name}", cwd=shop).grade) for name in ("test", "fmt", "deploy")
    ]
    assert grades == ["check", "edit", "review"]


def test_a_script_is_looked_up_where_it_runs(shop):
    (shop / "package.json").write_text(
        json.dumps({"workspaces": ["api"], "scripts": {"test": "jest"}})
    )
    (shop / "api").mkdir()
    manifest = {"name": "api", "scripts": {"test": "prisma migrate reset"}}
    (shop / "api/package.json").write_text(json.dumps(manifest))
    assert classify("npm test", cwd=shop).tier == "green"
    for command in (
        "cd api && npm test",
        "npm -w api test",
        "pnpm --filter api test",
        "pnpm -r test",
    ):
        assert classify(command, cwd=shop).tier == "red", command


def test_a_make_prerequisite_counts(shop):
    (shop / "Makefile").write_text("test: up\n\tgo test ./...\nup:\n\tgit push\nlint:\n\tgo vet\n")
    assert [classify(f"make {goal}", cwd=shop).tier for goal in ("test", "lint", "")] == [
        "yellow",
        "green",
        "yellow",
    ]


def test_a_manifest_that_cannot_be_read_is_not_green(shop):
    (shop / "package.json").write_text("{")
    assert classify("npm test", cwd=shop).tier == "yellow"


@pytest.mark.parametrize(
    "command", ["cd /opt/x && go test", "git -C ../other add .", "make -C /tmp/x test"]
)
def test_checks_and_edits_are_only_trusted_in_the_project(shop, command):
    assert str(classify(command, cwd=shop).grade) == "review"


def grade_of_script(shop, text, name="test", arguments="", **files):
    (shop / "package.json").write_text(json.dumps({"scripts": {name: text}}))
    for file, content in files.items():
        (shop / f"{file}.sh").write_text(content)
    return str(classify(f"npm run {name} {arguments}", cwd=shop).grade)


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("rm -rf dist && tsc && node scripts/bundle.js", "check"),
        ("CI=1 FOO=$BAR jest $ARGS", "check"),
        ("lockfile-linter --path yarn.lock", "review"),
        ("some-lint src", "check"),
        ("mystery test", "check"),
        ("mystery -d dist", "review"),
        ("mystery build", "review"),
        ("some-lint --fix", "review"),
        ("node scripts/reset-users.js && jest", "review"),
        ("node scripts/tool.js publish", "review"),
        ("node check.js https://shop.example.com", "review"),
        ("API_HOST=api.example.com node smoke.js", "review"),
        ("API_URL=http://localhost:3000 jest", "check"),
        ("API_URL=https://api.example.com jest", "review"),
        ("NODE_ENV=production jest", "destructive"),
        ("export NODE_ENV=production; jest", "destructive"),
        ("mystery -e test -- dropdb shop", "destructive"),
        ("echo $POSTGRES_URL", "review"),
        ("node -e \"require('fs').cpSync('a.json', 'dist/a.json')\"", "check"),
        ("node -e \"require('fs').rmSync('data')\"", "review"),
        ("$RUNNER tests", "review"),
        ("bash gone.sh", "review"),
    ],
)
def test_a_step_is_green_only_if_it_is_known_or_the_projects_own_code(shop, text, grade):
    assert grade_of_script(shop, text) == grade


@pytest.mark.parametrize(
    ("content", "grade"),
    [
        (
            '#!/bin/sh\nset -eu\ncd "$(dirname "$0")"\nsay() { echo "$1"; }\nsay hi\njest "$@"',
            "check",
        ),
        ("dropdb shop", "destructive"),
        ("sh ./inner.sh", "review"),
        ("sh ./e2e.sh; jest", "check"),
        ('exec "$@"', "review"),
        ('rm -rf "$OUT"', "risky"),
    ],
)
def test_the_projects_shell_scripts_are_read(shop, content, grade):
    assert grade_of_script(shop, "./e2e.sh", e2e=content, inner="git push") == grade


@pytest.mark.parametrize("name", ["ci", "test:db", "release", "format"])
def test_a_plain_check_is_one_whatever_its_name(shop, name):
    assert grade_of_script(shop, "tsc --noEmit && jest", name) == "check"
    assert grade_of_script(shop, "node tool.js", name) != "check"


@pytest.mark.parametrize(
    ("text", "arguments", "grade"),
    [
        ("eslint .", "-- --ext .ts", "check"),
        ("eslint .", "-- --fix", "edit"),
        ("node lint.js", "-- --ext .ts", "review"),
        ("jest", "-- $(cat args)", "review"),
        ("jest # no arguments", "-- --odd", "review"),
    ],
)
def test_arguments_are_graded_by_the_program_that_gets_them(shop, text, arguments, grade):
    assert grade_of_script(shop, text, arguments=arguments) == grade


def test_a_rule_is_vetted_against_every_manifest_that_defines_its_script(shop):
    assert grade_of_script(shop, "jest") == "check"
    assert rule_reach("Bash(npm test)", cwd=shop).grade is Grade.CHECK
    (shop / "api").mkdir()
    (shop / "api/package.json").write_text(json.dumps({"scripts": {"test": "dropdb shop"}}))
    found = rule_reach("Bash(npm test)", cwd=shop)
    assert (found.grade, found.witness) == (Grade.DESTRUCTIVE, "cd api && npm test")


def test_packages_that_build_each_other_are_graded_once_each(shop):
    scripts = {"build": "pnpm -r build"}
    (shop / "package.json").write_text(json.dumps({"workspaces": ["p/*"], "scripts": scripts}))
    for number in range(40):
        scripts = {"prebuild": f'pnpm --filter "p{number}^..." build', "build": "tsc"}
        (shop / f"p/{number}").mkdir(parents=True)
        manifest = {"name": f"p{number}", "scripts": scripts}
        (shop / f"p/{number}/package.json").write_text(json.dumps(manifest))
    assert classify("pnpm build", cwd=shop).grade is Grade.CHECK


def with_scripts(folder, **scripts):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps({"scripts": scripts}))


@pytest.mark.parametrize("harm", ["git push --force origin main", "git push"])
@pytest.mark.parametrize(
    "test",
    [
        "fail=0; for t in a b; do npm run lint || fail=1; done; exit $fail",
        "n=0; while true; do sh lint.sh; n=1; done",
        "odd-lint run npm run lint; npm run lint",
        "for p in api; do cd $p; npm run build; cd ..; done",
        "for p in */; do (cd $p && npm run build); done",
        'cd "$PACKAGE" && npm run build',
        "for p in */; do npm --prefix $p run build; done",
        "ls -d */ | xargs -I{} sh -c 'cd {} && npm run build'",
    ],
)
def test_a_harmful_step_counts_however_it_is_reached(shop, test, harm):
    def grade_with(step):
        with_scripts(shop, test=test, lint=step, build="tsc")
        with_scripts(shop / "api", build=step)
        (shop / "lint.sh").write_text(f"#!/bin/sh\n{step}\n")
        return classify("npm test", cwd=shop).grade

    assert grade_with(harm) >= classify(harm).grade > Grade.CHECK
    assert grade_with("tsc --noEmit") < grade_with(harm)


@pytest.mark.parametrize("test", ['npm run "$NAME"', "find . -execdir npm run build ';'"])
def test_a_script_that_hides_which_steps_it_runs_is_not_green(shop, test):
    with_scripts(shop, test=test, build="tsc")
    assert classify("npm test", cwd=shop).grade is Grade.REVIEW


def test_a_loop_keeps_the_harm_that_only_its_first_round_sees(shop):
    with_scripts(shop / "api", build="git reset --hard")
    loop = "for p in api; do cd $p; npm run build; cd ..; done"
    assert classify(loop, cwd=shop).grade is Grade.DESTRUCTIVE


def test_a_part_is_graded_apart_inside_and_outside_a_script(shop):
    with_scripts(shop, lint="sh lint.sh", test="git push --force origin main")
    (shop / "lint.sh").write_text('#!/bin/sh\ncd "$(dirname "$0")"\nnpm test\n')
    assert classify("npm run lint", cwd=shop).grade is Grade.DESTRUCTIVE
    assert classify('(cd "$D" && npm test); npm run lint', cwd=shop).grade is Grade.DESTRUCTIVE


@pytest.mark.parametrize(
    "script",
    [
        'lint() { eslint . "$@"; }; lint OPTION',
        'ARGS=(OPTION); eslint "${ARGS[@]}" .',
        'A=""; A+=" OPTION"; eslint $A .',
        "A=${A:-OPTION}; eslint $A .",
        'if [ -z "$CI" ]; then A=OPTION; fi; eslint $A .',
        'eslint $([ -z "$CI" ] && echo OPTION) .',
        "sh lint.inc OPTION",
        "make lint FLAGS=OPTION",
        "node node_modules/eslint/bin/eslint.js OPTION .",
    ],
)
def test_an_option_counts_however_it_reaches_its_program(shop, script):
    def grade_with(option):
        with_scripts(shop, test="bash test.sh")
        (shop / "test.sh").write_text(script.replace("OPTION", option))
        (shop / "lint.inc").write_text('eslint "$@" .')
        (shop / "Makefile").write_text("FLAGS ?=\nlint:\n\teslint $(FLAGS) .\n")
        return classify("npm test", cwd=shop).grade

    assert grade_with("--fix") > Grade.CHECK
    assert grade_with("--quiet") is Grade.CHECK


@pytest.mark.parametrize(
    ("test", "is_green"),
    [
        ("go run mvdan.cc/gofumpt@latest -w .", False),
        ("go run mvdan.cc/gofumpt@latest -l .", True),
        ('cd "$(dirname "$0")"; source common', False),
        ("find . -name '*.sh' -exec bash {} +", False),
        ('cd "$(dirname "$0")"; source .env; jest', True),
        ('make lint "$@"', True),
        ("main() { npm run lint; }; main", True),
    ],
)
def test_what_a_step_runs_is_found_or_doubted(shop, test, is_green):
    with_scripts(shop, test=test, lint="eslint .")
    (shop / "Makefile").write_text("lint:\n\tgo vet\n")
    (shop / "template").mkdir()
    (shop / "template/package.json").write_text("{ {{name}} }")
    assert (classify("npm test", cwd=shop).tier == "green") is is_green
