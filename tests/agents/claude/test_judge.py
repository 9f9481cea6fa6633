"""The reasons in a ruling. Its decisions are held to the real client in test_recorded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optimizer.agents.claude.judge import Cause, judge
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.settings import WrittenRule
from optimizer.rules import Decision, Mode
from optimizer.shell import parse
from optimizer.workspace import Workspace

WORKSPACE = Workspace("/srv/shop", "/srv/shop", "/home/user")
PIECES = """
    ls cd git sed find xargs timeout time env rm sh -c -n -C -- 5 a .. / ~ * = x=a $x $HOME "$(ls)"
    "ab$x" '' && || ; | & > < 2>&1 <<< ( ) { } [ ] if then fi ! ` \\
""".split()
COMMANDS = st.lists(st.sampled_from([*PIECES, "\n"]), max_size=7).map(" ".join)


def ruling_on(command, mode="default", workspace=WORKSPACE, **lists):
    rules = (WrittenRule(text, Decision(name)) for name in lists for text in lists[name])
    return judge(command, Permissions(rules), workspace, Mode(mode))


@pytest.mark.parametrize(
    ("command", "cause", "clearable"),
    [
        ("git status", Cause.BUILT_IN, True),
        ("make lint", Cause.NO_RULE, True),
        ("cat /etc/hosts", Cause.OUTSIDE_PATH, True),
        ("mkdir /tmp/a", Cause.OUTSIDE_PATH, False),
        ("make > log", Cause.REDIRECT, False),
        ("wc -l $(git ls-files src)", Cause.SYNTAX, False),
        ('cd "$(dirname "$PWD")/api" && make lint', Cause.SYNTAX, False),
        ("make &", Cause.SYNTAX, False),
        ("echo 'unclosed", Cause.SYNTAX, False),
        ("find . -delete", Cause.GUARDED, False),
        ("cd /srv/shop/.claude/worktrees/tax && git log -3", Cause.GUARDED, False),
    ],
)
def test_what_decides(command, cause, clearable):
    ruling = ruling_on(command)
    assert (ruling.cause, ruling.clearable) == (cause, clearable)
    assert ruling.reason.endswith(".")


def test_each_part_names_its_own_gap():
    ruling = ruling_on(
        "cargo check --quiet && shellcheck run.sh | tail -5", allow=["Bash(cargo check *)"]
    )
    assert [part.cause for part in ruling.parts] == [Cause.RULE, Cause.NO_RULE, Cause.BUILT_IN]
    assert ruling.parts[0].rule.text == "Bash(cargo check *)"
    assert [part.text for part in ruling.parts if part.needs_rule] == ["shellcheck run.sh"]


def test_every_obstacle_is_reported():
    (part,) = ruling_on("awk 1 ../a '/etc/*.conf' > out").parts
    assert (part.cause, part.needs_rule, part.clearable) == (Cause.REDIRECT, True, False)
    assert part.outside_paths == ("/srv/a", "/etc")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("CI=1 timeout 60 'go' test  ./... 2>&1", "go test  ./..."),
        ("time make lint # slow", "make lint"),
        ("TZ=UTC KUBECONFIG=./a.yaml kubectl get pods", "KUBECONFIG=./a.yaml kubectl get pods"),
        ('make "a" \\\n  b', "make a b"),
        ("$HOME/bin/lint a", "/home/user/bin/lint a"),
    ],
)
def test_the_text_that_allow_rules_see(command, text):
    assert [part.text for part in ruling_on(command).parts] == [text]


def test_no_exact_rule_names_a_long_heredoc():
    command = "git commit -m \"$(cat <<'E'\na\nb\nE\n)\""
    text = ruling_on(command).parts[-1].text
    assert ruling_on(command, allow=[f"Bash({text})"]).decision is Decision.ASK
    assert ruling_on(command, allow=["Bash(git commit *)"]).decision is Decision.ALLOW


def test_parts_hold_the_nodes_of_the_given_tree():
    script = parse('make "in $(pwd)"')
    inner, outer = judge('make "in $(pwd)"', Permissions(), WORKSPACE, script=script).parts
    assert outer.command is script[0].stages[0]
    assert inner.text == "pwd"


def test_paths_start_at_the_shells_folder():
    below = WORKSPACE._replace(cwd="/srv/shop/api")
    assert ruling_on("cat ../README.md", workspace=below).decision is Decision.ALLOW
    assert ruling_on("cat ../../a", workspace=below).parts[0].outside_paths == ("/srv/a",)


def test_the_rule_that_decides_the_whole_command():
    assert ruling_on("make $X", allow=["Bash(make $X)"]).rule.text == "Bash(make $X)"
    assert ruling_on("ls; cat .env", deny=["Read(.env)"]).rule.text == "Read(.env)"
    assert ruling_on("make $X", "bypassPermissions").cause is Cause.MODE


def test_a_long_run_of_braces_is_read_in_one_pass():
    assert ruling_on("make " + "{," * 50_000).cause is Cause.SYNTAX


@given(COMMANDS)
def test_rules_and_modes_only_move_a_decision_their_way(command):
    plain = ruling_on(command)
    assert plain.decision is not Decision.DENY
    assert ruling_on(command, "dontAsk").decision is not Decision.ASK
    if plain.decision is Decision.ALLOW:
        assert plain.clearable
        assert ruling_on(command, "acceptEdits", allow=["Bash(**)"]).decision is Decision.ALLOW
    if any(part.text for part in plain.parts):
        assert ruling_on(command, "bypassPermissions", deny=["Bash"]).decision is Decision.DENY


@pytest.mark.parametrize(
    "command",
    [
        "a=xx; " + "a=$a$a; " * 200 + "rm f",
        "sudo " * 20_000 + "rm f",
        "env " * 50 + "nice " * 50 + "/bin/rm " + "a " * 100 + "f",
        'rm "' + "$a" * 20_000 + '" f',
    ],
    ids=["doubling", "wrappers", "wrappers and operands", "expansions"],
)
def test_a_deny_rule_holds_past_the_limits(command):
    assert ruling_on(command, deny=["Bash(rm * f)", "Bash(rm f)"]).decision is Decision.DENY


def test_a_deny_rule_sees_a_wrapper_deep_in_a_chain():
    command = "env " * 50 + "sudo " + "env " * 50 + "ls"
    assert ruling_on(command, deny=["Bash(sudo *)"]).decision is Decision.DENY


@pytest.mark.parametrize("command", ["git -C {} diff f", "cd ./{} && touch f"])
def test_an_overlong_folder_is_not_followed(command):
    allow = ["Bash(git *)", "Bash(touch *)"]
    assert ruling_on(command.format("a"), allow=allow).decision is Decision.ALLOW
    assert ruling_on(command.format("a" * 2000), allow=allow).cause is Cause.GUARDED


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("a=1; ls || a=2; make $a", "make 1"),
        ("a=1; b=$(a=2; ls | ls); make $a", "make 1"),
        ("a=1; for a in 2; do ls; done; make $a", "make $a"),
        ("a=1; ls | make $a", "make $a"),
    ],
)
def test_a_variable_ends_with_its_scope(command, text):
    assert ruling_on(command).parts[-1].text == text
