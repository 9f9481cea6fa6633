import pickle
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.tools import judge_tool
from optimizer.audit import audit_of, subjects
from optimizer.audit.fix import plan_fix
from optimizer.catalog import Grade
from optimizer.changes import commit
from optimizer.engine.project import open_project
from optimizer.errors import PermoptError
from optimizer.workspace.project import workspace_of

TOKEN = "ghp_" + "a1B2" * 9


def test_a_broad_rule_gives_way_to_those_that_the_history_needs(shop):
    shop.write(allow=["Bash(npm *)", "Bash(npm:*)"])
    shop.ran("npm run lint", times=3)
    shop.ran("npm publish", times=2)
    shop.ran("make test", times=5)
    fix = shop.fix()
    assert shop.read() == {"allow": ["Bash(npm run lint)"]}
    assert (fix.calls, fix.cost) == (10, 2)


def test_a_fix_survives_workers_that_do_not_fork(shop, monkeypatch):
    def through_pickle(work, items, *_):
        return nullcontext(pickle.loads(pickle.dumps(work))(items))

    monkeypatch.setattr("optimizer.recommend.extract.in_parallel", through_pickle)
    shop.write(allow=["Bash(npm *)"])
    shop.ran("npm publish", times=2)
    assert shop.fix().cost == 2


def test_an_idle_rule_for_a_whole_list_is_not_brought_to_life(shop):
    whole = "Bash(npm test && cat /etc/hosts)"
    shop.write(allow=["Bash(npm *)"])
    shop.write("project", allow=[whole])
    with pytest.raises(PermoptError, match="prompts today"):
        shop.fix()
    shop.write("project")
    shop.write(allow=["Bash(npm *)", whole, whole])
    shop.fix()
    assert shop.read()["allow"] == []


def test_a_rule_that_can_be_fenced_stays(shop):
    shop.write(allow=["Bash(git log *)"])
    shop.fix()
    assert shop.read()["allow"] == ["Bash(git log *)"]
    assert any("--output" in rule for rule in shop.read()["ask"])
    assert shop.findings("too-broad") == []


def test_a_narrow_rule_stays_when_the_one_that_covered_it_goes(shop):
    shop.write(allow=["Bash(git *)", "Bash(git add *)", "Bash(git add -A)"])
    shop.fix()
    assert shop.read()["allow"] == ["Bash(git add *)"]


def test_a_local_rule_is_not_replaced_by_one_for_every_project(shop):
    shop.write(allow=["Bash(git *)"])
    shop.ran("git ls-tree HEAD", times=3)
    shop.fix()
    assert shop.read()["allow"] == ["Bash(git ls-tree *)"]
    assert not shop.paths["user"].exists()


def test_a_check_from_a_user_rule_goes_to_the_project_that_earned_it(shop):
    shop.write("user", allow=["Bash(npm *)"])
    shop.ran("npm run lint", times=3)
    assert shop.fix().cost == 0
    assert (shop.read("user"), shop.read()) == ({"allow": []}, {"allow": ["Bash(npm run lint)"]})


def test_a_replacement_does_not_sidestep_an_ask_rule(shop):
    shop.write(allow=["Bash(git *)"], ask=["Bash(git ls-tree *)"])
    shop.ran("git -C web ls-tree HEAD", times=3)
    shop.fix()
    assert shop.read()["allow"] == []


def test_a_shared_rule_is_narrowed_only_when_picked(shop):
    shop.write("project", allow=["Bash(bash *)", "Bash(done)", "Bash(make lint)"])
    shop.write("user", allow=["Bash(make lint)"])
    shop.fix()
    assert shop.read("project")["allow"] == ["Bash(bash *)", "Bash(make lint)"]
    shop.fix(lambda finding: finding.kind == "too-broad")
    assert shop.read("project")["allow"] == ["Bash(make lint)"]


def test_a_secret_goes_from_allow_but_a_deny_rule_stays(shop):
    shop.write(allow=[f"Bash(gh api {TOKEN})"], deny=[f"Bash(curl {TOKEN})", "Bash(done)"])
    shop.fix(lambda finding: True)
    assert shop.read() == {"allow": [], "deny": [f"Bash(curl {TOKEN})", "Bash(done)"]}


@pytest.mark.parametrize("indent", ["", "\n"])
def test_one_copy_is_left_of_many(shop, indent):
    copies = f",{indent}".join(['"Bash(make lint)"'] * 4)
    shop.write(text=f'{{"permissions": {{"allow": [{copies}]}}}}')
    shop.fix()
    assert shop.read()["allow"] == ["Bash(make lint)"]


@pytest.mark.parametrize(
    "files",
    [
        {"local": ["Bash(pwd)", "Bash(pwd)"]},
        {"local": ["Bash(pwd)"], "user": ["Bash(pwd)"]},
        {"local": ["Bash(pwd)", "Bash(pwd)"], "project": ["Bash(pwd)"], "user": ["Bash(pwd)"]},
        {"local": ["Bash(git status)", "Bash(git status)"], "user": ["Bash(git *)"]},
    ],
)
def test_a_doubled_needless_rule_goes_in_one_pass(shop, files):
    for scope, rules in files.items():
        shop.write(scope, allow=rules)
    assert len(shop.fix().removed) == sum(map(len, files.values()))
    assert [shop.read(scope)["allow"] for scope in files] == [[]] * len(files)


def test_picking_one_copy_of_a_needless_rule_leaves_the_other(shop):
    shop.write(allow=["Bash(pwd)", "Bash(pwd)"])
    shop.fix(lambda finding: finding.kind == "duplicate")
    assert shop.read()["allow"] == ["Bash(pwd)"]


@pytest.mark.parametrize("scopes", [("local", "local"), ("local", "project"), ("local", "user")])
def test_a_copy_does_not_make_a_needed_rule_look_needless(shop, scopes):
    for scope in scopes:
        shop.write(scope, allow=["Bash(sort *)"] * scopes.count(scope))
    assert shop.findings("needless")
    shop.ran("sort --compress-program=gzip notes.txt")
    assert shop.findings("needless") == []
    assert not any("without a rule" in finding.fix for finding in shop.findings())


@pytest.mark.parametrize("scope", ["local", "user"])
@pytest.mark.parametrize("words", ["uv run pytest", "go test", "gh pr view"])
def test_with_no_history_a_rule_is_fenced_and_stays(shop, scope, words):
    shop.write(scope, allow=[f"Bash({words}:*)"])
    assert shop.fix().removed == []
    assert shop.read(scope)["ask"]
    assert shop.findings("too-broad") == []


def test_a_rule_without_its_space_gets_one_and_its_fences(shop):
    shop.write(allow=["Bash(git log*)"])
    shop.fix()
    assert shop.read()["allow"] == ["Bash(git log *)"]
    assert shop.findings("too-broad") == []


def test_with_no_history_a_medium_rule_goes_only_when_picked(shop):
    shop.write(allow=["Bash(make *)", "WebFetch"])
    assert (len(shop.fix().kept), len(shop.read()["allow"])) == (2, 2)
    shop.fix(insist=True)
    assert {"Bash(make *)", "WebFetch"}.isdisjoint(shop.read()["allow"])


def test_other_tools_keep_what_the_history_used(shop, home):
    (home / "docs").mkdir()
    shop.write(allow=["WebFetch", "mcp__notes", "Read(//**)"])
    shop.ran("https://a.test/x", times=2, tool="WebFetch")
    shop.ran("https://b.test/x", tool="WebFetch")
    shop.ran("", times=2, tool="mcp__notes__add")
    shop.ran(str(home / "docs/a.md"), times=2, tool="Read")
    assert shop.fix().cost == 1
    assert shop.read()["allow"] == [
        "WebFetch(domain:a.test)",
        "mcp__notes__add",
        "Read(~/docs/**)",
    ]


def test_an_edit_rule_for_everything_is_narrowed_to_the_project(shop):
    shop.write(allow=["Edit(//**)"])
    shop.fix()
    assert shop.read()["allow"] == [f"Edit(/{shop.audit().projects[0].workspace.root}/**)"]


def test_exact_rules_are_merged_only_when_picked_and_only_into_a_safe_rule(shop):
    unsafe = [f"Bash(python3 {name}.py)" for name in "abc"]
    shop.write(allow=[*unsafe, *(f"Bash(go vet ./{name})" for name in "abc")])
    assert shop.fix().added == []
    shop.fix(lambda finding: finding.kind == "mergeable")
    assert shop.read()["allow"] == [*unsafe, "Bash(go vet *)"]
    assert {finding.rule.text for finding in shop.findings("too-broad")} == set(unsafe)


def test_a_read_that_projects_repeat_moves_only_when_picked(shop, tmp_path):
    shop.paths["web"] = tmp_path / "web" / ".claude" / "settings.local.json"
    reads, others = ["Bash(git ls-tree *)", "Read(~/docs/**)"], ["Bash(make lint)", "Read(~/**)"]
    for scope in ("local", "web"):
        shop.write(scope, allow=[*reads, *others])
    audit = audit_of(subjects.in_force([str(shop.root), str(tmp_path / "web")]))
    offers = [finding for finding in audit.findings if finding.kind == "movable"]
    assert not any(finding.is_fixed_by_default for finding in offers)
    commit(plan_fix(audit, offers, Grade.CHECK).changes(), "moved")
    assert [shop.read(scope)["allow"] for scope in ("user", "local", "web")] == [
        reads,
        others,
        others,
    ]


RULES = [
    "Bash", "Bash(git *)", "Bash(git:*)", "Bash(git log *)", "Bash(git push *)", "Bash(go *)",
    "Bash(git -C * ls-tree *)", "Bash(go test ./... *)", "Bash(go test *)", "Bash(npm *)",
    "Bash(npm run *)", "Bash(npm run lint)", "Bash(find *)", "Bash(rm -rf *)", "Bash(done)",
    "Bash(pwd)", "Bash(gh * 3)", "Bash(sed *)", "Bash(cat *)", "Bash(git push",
    "Bash(npm run lint && cat /etc/hosts)", "Bash(go vet && git push)", "Bash(git log*)",
    "Bash(git push:main)", "Read", "Read(//**)", "Read(//srv/**)", "Read(/etc/**)", "Edit(//**)",
    "Edit", "WebFetch", "WebFetch(a.test)", "mcp__notes", "mcp__*", "mcp__notes__add(x)",
]  # fmt: skip
REPAIRABLE = {
    "Bash(git push", "Bash(git push:main)", "Read(/etc/**)", "WebFetch(a.test)",
    "mcp__notes__add(x)",
}  # fmt: skip
HISTORY = [
    "git log -n1", "git ls-tree HEAD", "git -C web ls-tree HEAD", "git add .", "git push",
    "go test ./... -run A", "go vet", "npm run lint", "npm test", "gh pr view 3", "cat /srv/x/y",
    "sed -n '/a/,/b/p' f", "find . -name x -delete",
]  # fmt: skip
COMMANDS = [
    *HISTORY, "go test ./web", "go test -exec x", "gh pr view 4", "git ls-tree -r main", "rm -rf x",
    "git log --output=x", "xargs go vet", "npm run lint && cat /etc/hosts", "go vet && git push",
    "cat /srv/x/z", "sed -i s/a/b/ f", "echo x > f", "echo x > /srv/f",
]  # fmt: skip
CALLS = [
    ("Read", "/srv/x/y"), ("WebFetch", "https://a.test"), ("mcp__notes__add", ""),
    ("Grep", "/srv/x"), ("Read", "/etc/hosts"), ("mcp__notes__drop", ""), ("Monitor", "go vet"),
]  # fmt: skip
lists = st.fixed_dictionaries(
    {
        "allow": st.lists(st.sampled_from(RULES), max_size=5),
        "ask": st.lists(st.sampled_from(RULES[1:]), max_size=1),
        "deny": st.lists(st.sampled_from(RULES[1:]), max_size=1),
    }
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.tuples(lists, lists, lists, lists), st.randoms(), st.sampled_from([0, 1, 2]))
def test_a_fix_never_widens_access_or_loses_a_restriction(shop, tmp_path, files, random, trust):
    before = dict(zip(shop.paths, files, strict=True))
    for scope, permissions in before.items():
        shop.write(scope, **permissions)
    shop.calls.clear()
    for command in HISTORY:
        shop.ran(command, times=2)
    for tool, target in CALLS[:3]:
        shop.ran(target, times=2, tool=tool)

    def unprompted():
        projects = [open_project(workspace_of(str(root))) for root in (shop.root, tmp_path / "b")]
        return {
            (project.workspace.root, command)
            for project in projects
            for command in COMMANDS
            if judge(command, project.permissions, project.workspace).decision == "allow"
        } | {
            (project.workspace.root, call)
            for project in projects
            for call in CALLS
            if judge_tool(*call, project.permissions, project.workspace).decision == "allow"
        }

    ran = unprompted()
    try:
        shop.fix(lambda finding: random.random() < 0.8, Grade(trust), random.random() < 0.5)
    except PermoptError as error:
        assert "prompts today" in str(error)
    assert unprompted() <= ran
    assert shop.read("managed") == before["managed"]
    for scope, permissions in before.items():
        after = shop.read(scope)
        for decision in ("deny", "ask"):
            lost = set(permissions[decision]) - set(after.get(decision, ()))
            assert lost <= REPAIRABLE
