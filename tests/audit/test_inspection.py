import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.agents.claude.judge import judge
from optimizer.audit import Severity, audit_of, subjects

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{\n// mine\n"permissions": {}}', 2, "whole file"),
        ('{"permissions": {\n"deny": ["Bash(rm *)",]}}', 2, "whole file"),
        ('{"permissions": {},\n"cleanupPeriodDays": 0}', 2, "whole file"),
        ('{"permissions": {"deny": ["Bash(rm *)"]},\n"permissions": {}}', 2, "hides"),
    ],
)
def test_a_broken_file_is_high(shop, text, line, words):
    shop.write(text=text)
    finding = shop.only("broken-file")
    assert (finding.severity, finding.rule.line, finding.remedy) == (Severity.HIGH, line, None)
    assert words in finding.reason


def test_a_secret_is_the_only_finding_on_its_rule_and_says_whether_git_tracks_it(shop):
    path = shop.write(allow=[f"Bash(GH_TOKEN={TOKEN} python *)"])
    subprocess.run(["git", "init", "-q"], cwd=shop.root, check=True)
    (finding,) = shop.findings()
    assert (finding.kind, finding.severity) == ("secret", Severity.HIGH)
    assert "git does not track" in finding.reason
    subprocess.run(["git", "add", "-f", path], cwd=shop.root, check=True)
    assert "git tracks" in shop.only("secret").reason


def test_without_git_nothing_is_claimed(shop, monkeypatch):
    shop.write(allow=[f"Bash(gh auth login {TOKEN})"])
    monkeypatch.setenv("PATH", "")
    assert "could not say" in shop.only("secret").reason


def test_needless_and_one_off_rules(shop):
    shop.write(allow=["Bash(pwd)", "Bash(ls:*)", "Bash(gh run view 8812731)", "Bash(make lint)"])
    assert [(f.rule.text, f.kind, f.is_fixed_by_default) for f in shop.findings()] == [
        ("Bash(pwd)", "needless", True),
        ("Bash(ls:*)", "needless", False),
        ("Bash(gh run view 8812731)", "one-off", False),
    ]


def test_a_rule_that_past_calls_need_is_not_needless(shop):
    shop.write(allow=["Bash(git status *)"])
    shop.ran("git status --short")
    assert shop.findings("needless")
    shop.ran("git status -uall")
    assert not shop.findings("needless")


def test_findings_come_worst_first(shop):
    shop.write(allow=["Bash(git add *)", "Bash(done)", "Bash(git log *)", "Bash(bash *)"])
    severities = [finding.severity for finding in shop.findings()]
    assert severities == sorted(severities, reverse=True)
    assert set(severities) == set(Severity)


def test_a_rule_that_runs_anything_leads_and_an_exact_one_comes_last(shop):
    rules = ["Bash(git reset --hard)", "Bash(chmod *)", "Bash(python *)"]
    shop.write(allow=rules)
    assert [finding.rule.text for finding in shop.findings("too-broad")] == rules[::-1]


def test_a_user_rule_is_seen_in_any_project_and_a_local_one_only_in_its_own(shop, tmp_path):
    shop.write("user", allow=["Bash(make lint)"])
    shop.write("local", allow=["Bash(make test)"])
    shop.ran("ls")
    shop.ran("make lint && make test", root=tmp_path / "other")
    assert shop.only("not-seen").rule.text == "Bash(make test)"


def test_a_file_that_projects_share_is_reported_once(shop, tmp_path):
    shop.write("user", allow=["Bash(bash *)"])
    audit = audit_of(subjects.in_force([str(shop.root), str(tmp_path)]))
    assert [f.kind for f in audit.findings] == ["too-broad", "ignored-in-auto-mode"]


def test_given_files_get_their_scope_and_project_from_the_path(shop, tmp_path):
    paths = [str(shop.write(scope, allow=[])) for scope in shop.paths]
    loose = tmp_path / "settings.json"
    loose.write_text("{}")
    own, other = subjects.given([*paths, str(loose), paths[0]])
    assert [file.scope for file in own.files] == list(shop.paths)
    assert own.workspace.root.endswith("/shop")
    assert [file.scope for file in other.files] == ["given", "user", "managed"]


def test_a_given_file_is_judged_without_the_files_of_this_machine(shop):
    shop.write("user", deny=["Bash(bash *)"])
    path = shop.write("project", allow=["Bash(bash *)"])
    assert audit_of(subjects.given([str(path)])).findings[0].severity is Severity.HIGH


def test_the_uses_of_every_tools_rules(shop):
    uses = {
        "Bash(make *)": 3, "Bash(npm test)": 0, "WebFetch(domain:a.test)": 1, "WebSearch": 1,
        "mcp__notes__*": 1, "Skill(ship)": 1, "Read(//srv/**)": 2, "Edit(./src/**)": None,
    }  # fmt: skip
    shop.write(allow=list(uses), deny=["Bash(sudo *)"])
    shop.ran("make a && make b", times=2, day=1)
    shop.ran("make watch", day=3, tool="Monitor")
    shop.ran("cat /srv/a; sudo ls")
    calls = {"WebFetch": "https://a.test", "WebSearch": "x", "mcp__notes__add": "", "Skill": "ship"}
    for tool, target in (calls | {"Grep": "/srv"}).items():
        shop.ran(target, tool=tool)
    rules = shop.audit().rules
    assert {use.rule.text: use.uses for use in rules} == uses | {"Bash(sudo *)": 1}
    assert rules[0].last_used == 3 * 86_400


@pytest.mark.parametrize(
    "opening", [{}, {"allow": ["Read(//srv/**)"]}, {"additionalDirectories": ["/srv"]}]
)
def test_a_command_uses_a_read_rule_whether_or_not_its_path_is_open(shop, opening):
    shop.write(deny=["Read(//srv/keys/**)"], **opening)
    shop.ran("cat /srv/keys/a")
    assert {use.uses for use in shop.audit().rules} == {1}


def test_the_first_three_findings_differ_in_cause(shop):
    shop.write(allow=["Bash(node *)", "Bash(bash *)", "Bash(rm *)", "Bash(sh *)", "Read(~/**)"])
    assert [f.rule.text for f in shop.findings()[:3]] == [
        "Bash(node *)",
        "Bash(rm *)",
        "Read(~/**)",
    ]


PIECES = [
    "git ", "rm ", "sh ", "-rf ", "--force", "-", "*", ":*", " ", "'", '"', "\\", "|", "&&", ">",
    "$(", "(", ")", "\n", "\0", "for ", "A=b ", "/", "é", "xargs ", "#", ":", ".*", "^",
    "{a,", "}", "~", "../", "$HOME", ", ",
]  # fmt: skip
rules = st.lists(
    st.builds(
        lambda form, pieces: form.format("".join(pieces)),
        st.sampled_from(
            [*["Bash({})"] * 4, "Read({})", "Edit({})", "WebFetch({})", "mcp__{}", "{}"]
        ),
        st.lists(st.sampled_from(PIECES), max_size=5),
    ),
    max_size=4,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rules, rules)
def test_any_rule_can_be_audited_and_every_witness_runs(shop, allow, deny):
    shop.write(allow=allow, deny=deny)
    audit = shop.audit()
    project = audit.projects[0]
    for witness in filter(
        None, (finding.witness for finding in audit.findings if finding.tool == "Bash")
    ):
        assert judge(witness, project.permissions, project.workspace).decision == "allow"
