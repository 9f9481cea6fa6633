"""Histories from checkouts that are not here: deleted worktrees, and teammates' clones."""

import json

import pytest

from tests.hook.harness import put
from tests.support import calls, report, rules_in, run, write_history, write_settings

LAYOUTS = [
    "conductor/workspaces/shop/oslo",
    "worktrees/shop/fix/tax",
    "shop-tax",
    "shop-worktrees/tax",
    ".codex/worktrees/1a2b/shop",
    "shop/.claude/worktrees/tax",
    "shop/.worktrees/fix/tax",
    "shop/.conductor/oslo",
]
SOURCES = [f"src/{name}.ts" for name in ("cart", "tax", "stock", "price", "order")]


@pytest.fixture(autouse=True)
def sources(shop):
    put(shop / "package.json", {"scripts": {"lint": "eslint .", "test": "git push --force"}})
    put(shop / "web/package.json", {"scripts": {"verify": "tsc --noEmit"}})
    put(shop / ".git/refs/remotes/origin/fix/stock", "")
    for name in (*SOURCES, "src/index.ts"):
        put(shop / name, "")


def again(*options):
    return json.loads(run("--json", *options).stdout)


def work_in(folder, session):
    commands = ["npm run lint", "npm test", f"cd {folder}/web && npm run verify"]
    commands += [f"git -C {folder} status", f"{folder}/node_modules/.bin/tsc --noEmit"]
    return [c for n in "abc" for c in calls(*commands, root=folder, session=f"{session}{n}")]


@pytest.mark.parametrize("options", [(), ("--shared",)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_promised_figure_is_what_a_second_run_finds(home, shop, layout, options):
    write_history(home, work_in(home / layout, "gone"), gitBranch="fix/tax")
    write_history(home, work_in(home / "blog", "stranger"), gitBranch="main")
    first = again(*options)
    assert rules_in(first) == {"Bash(npm run lint)", "Bash(npm run verify)"}
    assert {row["project"] for row in first["rules"]} == {str(shop)}
    assert not any(layout in row["rule"] for row in first["choices"] + first["withheld"])
    assert first["stats"]["calls"] == 15
    assert first["stats"]["prompts_before"] - first["stats"]["prompts_after"] == 6
    assert run("--apply", "--yes", *options).exit_code == 0
    assert again(*options)["stats"]["prompts_before"] == first["stats"]["prompts_after"]
    assert not (home / layout).exists()


def test_a_rule_with_the_projects_path_does_not_count_for_a_worktree(home, shop):
    write_history(home, work_in(home / LAYOUTS[0], "gone") + work_in(shop, "here"))
    promised = again()["stats"]["prompts_after"]
    run("--apply", "--yes")
    assert again()["stats"]["prompts_before"] == promised


@pytest.mark.parametrize(
    ("folder", "branch", "files", "folds"),
    [
        ("shop-next", "other", SOURCES[:1], True),
        ("elsewhere/shop", "main", SOURCES[:1], True),
        ("elsewhere/shop", "fix/stock", [], True),
        ("stock", "fix/stock", SOURCES[:1], True),
        ("anything", "main", SOURCES, True),
        ("conductor/workspaces/shop/oslo", "a", ["src/unmerged.ts", "PLAN.md"], True),
        ("conductor/workspaces/shop/oslo/web", "a", ["package.json"], True),
        ("conductor/workspaces/shop/oslo", "a", ["cmd/serve.go"], False),
        ("conductor/workspaces/blog/oslo", "a", ["package.json", "src/index.ts"], False),
        ("shop-admin", "main", SOURCES[:1], False),
        ("shop-admin", "other", ["package.json", "src/index.ts"], False),
        ("shop-docs", "docs", ["Cargo.toml"], False),
        ("shopping", "other", SOURCES[:1], False),
        ("elsewhere/shop", "main", [], False),
        ("stock", "fix/stock", [], False),
    ],
)
def test_evidence(home, shop, folder, branch, files, folds):
    gone = home / folder
    reads = calls(*(f"{gone}/{name}" for name in files), tool="Read", root=gone)
    write_history(home, reads + calls("npm run lint", root=gone), gitBranch=branch)
    write_history(home, calls("ls", root=shop, session="here"))
    assert again()["stats"]["calls"] == 1 + folds


def test_two_repositories_that_fit_alike_get_neither(home, shop):
    twin = put(home / "other/shop/.git/HEAD", "").parents[1]
    history = calls("ls", root=twin, session="twin") + calls("ls", root=home / LAYOUTS[0])
    assert report(history)["stats"]["calls"] == 1


def test_the_path_leads_to_a_repository_that_has_no_session(home, shop, monkeypatch):
    monkeypatch.chdir(home)
    [row] = report(calls("npm run lint", times=3, root=home / "worktrees/shop/tax"))["rules"]
    assert row["project"] == str(shop)


def test_worktrees_from_elsewhere_make_one_project():
    folders = [f"/Users/ann/conductor/workspaces/blog/{name}" for name in ("oslo", "rome")]
    history = [c for n, each in enumerate(folders) for c in calls("ls", root=each, session=f"s{n}")]
    assert report(history)["stats"]["projects"] == 1


def test_the_repositorys_settings_count_in_its_worktrees(home, shop):
    write_settings(shop / ".claude/settings.json", allow=["Bash(npm run lint)"])
    assert report(calls("npm run lint", root=home / LAYOUTS[0]))["stats"]["prompts_before"] == 0


def test_the_teams_file_is_not_promised_to_sessions_that_do_not_load_it(shop):
    history = calls("npm run verify", times=3, root=shop / "web")
    assert rules_in(report(history)) and not rules_in(report(history, "--shared"))


@pytest.fixture
def team(tmp_path):
    """Three people's histories. Two of them work in containers with the same paths."""
    clones = {"ann": "/Users/ann/code/store", "bob": "/workspace", "cy": "/workspace"}
    for name, clone in clones.items():
        commands = ["npm run lint", "npm test"] + [f"cd {clone}/web && npm run verify"] * (
            name == "ann"
        )
        history = [c for n in "abc" for c in calls(*commands, root=clone, session=name + n)]
        write_history(tmp_path / name, history)
    return [tmp_path / name / ".claude" for name in clones]


def test_a_team_gets_one_list_graded_by_this_checkout(shop, team):
    options = (*team, "--as-project", ".", "--shared")
    first = again(*options)
    people = {row["rule"]: row["people"] for row in first["rules"]}
    assert people == {"Bash(npm run lint)": 3, "Bash(npm run verify)": 1}
    assert (first["stats"]["people"], first["stats"]["projects"]) == (3, 1)
    shown = run(*options).stdout
    assert "People" in shown and "9 sessions of 3 people" in shown and "--as-project ." in shown
    run(*options, "--apply", "--yes")
    assert "npm run lint" in (shop / ".claude/settings.json").read_text()
    assert again(*options)["stats"]["prompts_before"] == first["stats"]["prompts_after"] == 9


def test_people_in_one_folder_are_told_apart_by_their_homes(home):
    clones = ("/Users/ann/a", "/home/ann/b", "/home/bob/a", "/tmp/trial")
    history = [c for n, each in enumerate(clones) for c in calls("ls", root=each, session=f"s{n}")]
    assert report(history, "--as-project", ".")["stats"]["people"] == 2


def test_a_teammates_home_is_the_home_in_a_rule():
    history = calls("/Users/ann/go/pkg/mod/x/a.go", tool="Read", times=3, root="/Users/ann/store")
    assert rules_in(report(history, "--as-project", ".")) == {"Read(~/go/pkg/mod/**)"}


@pytest.mark.parametrize("options", [["missing"], ["~"], ["package.json"], [".", "--project", "."]])
def test_as_project_needs_one_checkout(team, options):
    result = run(*team, "--as-project", *options)
    assert result.exit_code and "--as-project" in result.stderr
