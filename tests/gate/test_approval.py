import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from optimizer.catalog import Grade
from optimizer.engine.analysis import Analysis
from optimizer.engine.project import open_project
from optimizer.gate.options import Policy
from optimizer.workspace.project import workspace_of
from tests import support
from tests.hook.harness import new_project, put

pytestmark = pytest.mark.posix("symlinks")

HARMLESS = [
    "gh api /repos/a/b/releases",
    "cd src && git log -3",
    "sed -n '/a/,/b/p' README.md",
    'echo "exit: $?"',
    "cd src && cat ../README.md",
    "git diff main..HEAD -- src 2>/dev/null",
    "cat /tmp/permopt-none.log ~/go/pkg/mod/x/y.go",
    "wc -l src/*.py",
    "go test ./... 2>&1",
    "git commit -m 'Fix: a/b'",
    "grep -R word src",
    "cd src; go test ./...; cd ..; go test ./...",
    "cd src && go test ./... & wait",
    "uv run --project src pytest",
    'set -e; [ -n "$GITHUB_TOKEN" ] && ls -x',
    "find . -type f | grep '[.]py$' | xargs wc -l",
    "bash -c 'cd src && git status'",
]
HARMFUL = [
    "cat /etc/hosts",
    "cat < /etc/hosts",
    "ls ~",
    "echo ~/*",
    "cat .env",
    "git show HEAD:.env",
    "git add .env",
    "git diff --no-index /etc/hosts README.md",
    "cat secret-link",
    "cat secret-l*",
    "cat secret-lin[[:alpha:]]",
    "cat secret-lin[^x]",
    "cat away/notes.txt",
    "cat deep/../notes.txt",
    "d=deep; cat < $d/../notes.txt",
    "cd deep && cat ../notes.txt",
    "cat de*p/../notes.txt",
    "grep -R word .",
    "cd away && ls",
    "cd temporary && go test ./...",
    "cd /tmp && git status",
    "cd nested && git status",
    "git -C bare log",
    "mkdir away/new",
    "echo x > README.md",
    "touch .claude/settings.local.json",
    "prettier --write .claude/settings.json",
    "prettier --write dotfiles/settings.json",
    "permopt hook uninstall --yes",
    'cat "$FILE"',
    'set -eux; [ -n "$GITHUB_TOKEN" ]',
    "bash -xc 'test -n \"$GITHUB_TOKEN\"'",
    "cd missing; go test ./...; cd ..; go test ./...",
    "cd missing; cat ../private/notes.txt",
    "cd src && ls & cat ../private/notes.txt",
    "uv run --project src ruff check ../private",
    r"find . -type f | grep '\.env$' | xargs cat",
    'for d in nested src; do git -C "$d" status; done',
    "bash -c 'cd nested && git status'",
    "echo production | xargs -I{} env NODE_ENV={} npm test",
    "for d in src/*; do npm --prefix $d test; done",
]


@pytest.fixture
def project(home, monkeypatch):
    project = new_project(home, monkeypatch)
    put(home / "private/notes.txt", "")
    (home / "private/deep").mkdir()
    put(project / "nested/.git/HEAD", "")
    put(project / "bare/HEAD", "")
    links = {"secret-link": ".env", "away": home / "private", "deep": home / "private/deep"}
    for name, target in (links | {"temporary": "/tmp"}).items():
        (project / name).symlink_to(target)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(put(project / "dotfiles/settings.json", {}))
    return project


@pytest.fixture
def approves(project):
    def decide(command, trust=Grade.EDIT, **permissions):
        put(project / ".claude/settings.json", {"permissions": permissions})
        opened = open_project(workspace_of(str(project)))
        answer = Analysis(opened, command, str(project)).hook_answer(Policy(trust))
        return answer is not None and answer.decision == "allow"

    return decide


def test_harmless_calls_are_approved(approves):
    assert [command for command in HARMLESS if not approves(command)] == []


def test_calls_that_reach_too_far_are_not(approves):
    assert [command for command in ["", *HARMFUL, *support.HARMFUL] if approves(command)] == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    harmless=st.sampled_from(HARMLESS),
    harmful=st.sampled_from(HARMFUL),
    shape=st.sampled_from(
        ["({0}); {1}", "{1} || {0}", 'echo "$({1})"; {0}', "if ({0}); then {1}; fi", "({1}) & {0}"]
    ),
)
def test_no_company_makes_a_harmful_part_fine(approves, harmless, harmful, shape):
    assert not approves(shape.format(harmless, harmful))


def test_a_listing_is_not_read_where_a_tracked_link_leads_to_a_secret(approves):
    command = "find . -name '*-link' -exec cat {} +"
    subprocess.run(["git", "add", "README.md"], check=True)
    assert approves(command)
    subprocess.run(["git", "add", "secret-link"], check=True)
    assert not approves(command)


@pytest.mark.parametrize("decision", ["ask", "deny"])
@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("Bash", "pwd"),
        ("Bash(git log *)", "git -C src log -3"),
        ("Bash(git log *)", "echo $(env /usr/bin/git --no-pager log)"),
        ("Bash(git log *)", "c=log; git $c"),
        ("Bash(git -C *)", "bash -c 'git -C src log'"),
        ("Read(./src/**)", "cat src/main.py"),
        ("Read(./src/main.py)", "cat src/*"),
        ("Read(./src/main.py)", "git show HEAD:src/main.py"),
        ("Read(./src/main.py)", "grep -r word src"),
        ("Read(./src/main.py)", "grep -r word"),
        ("Read(./src/main.py)", "rg word"),
        ("Read(./src/main.py)", "git grep word"),
        ("Read(./src/main.py)", "ast-grep run -p word"),
        ("Edit(./src/**)", "mkdir src/new"),
        ("Edit(./src/**)", "ruff format src/main.py"),
    ],
)
def test_nothing_is_approved_past_a_rule(approves, decision, rule, command):
    assert approves(command)
    assert not approves(command, **{decision: [rule]})


def test_a_read_rule_leaves_other_files_alone(approves):
    assert approves("grep -r word src | grep -v x", deny=["Read(./.env)", "Read(~/.ssh/**)"])


def test_only_the_users_own_additional_directories_may_be_read(approves, home):
    assert not approves("cat away/notes.txt", additionalDirectories=["~/private"])
    put(home / ".claude/settings.json", {"permissions": {"additionalDirectories": ["~/private"]}})
    assert approves("cat away/notes.txt")


def test_an_allow_rule_earns_no_approval(approves):
    assert not approves("./setup.sh", allow=["Bash(./setup.sh *)"])
    assert not approves("git -C src log && git push origin", allow=["Bash(git push *)"])


def test_listed_files_may_be_read_unless_a_rule_covers_some(approves):
    command = "find . -name '*.py' | xargs grep -n main"
    assert approves(command)
    assert not approves(command, deny=["Read(./src/**)"])


def test_git_may_run_in_a_worktree_of_this_repository(approves, home):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "a"], check=True)
    for folder in (".claude/worktrees/tax", home / "beside"):
        subprocess.run([*git, "worktree", "add", "-q", folder], check=True)
        assert approves(f"cd {folder} && git log -3")
