"""No secret reaches any output, or any rule."""

import json

import pytest

from optimizer.hook.main import reply_to
from tests.hook.harness import event_for
from tests.secret_shapes import SHAPES, drawn, shows
from tests.support import calls, report, rules_in, run, write_history, write_settings

DRAWS = [drawn(shape, 0) for shape in SHAPES]
TOKEN = drawn("@TOKEN", 0)[1]
HEX = drawn("@HEX", 0)[1]


def leaks(output):
    return {secret for _, secret in DRAWS if shows(output, secret)}


@pytest.mark.parametrize("command", ["classify", "explain"])
def test_a_batch_shows_no_secret(shop, command):
    lines = "".join(json.dumps({"command": text}) + "\n" for text, _ in DRAWS)
    answers = run(command, "--batch", stdin=lines).stdout.splitlines()
    assert [a for a, (_, secret) in zip(answers, DRAWS, strict=True) if shows(a, secret)] == []


@pytest.mark.parametrize("command", ["classify", "explain"])
def test_the_report_on_one_command_shows_no_secret(shop, command):
    outputs = [(run(command, text, columns=120).output, secret) for text, secret in DRAWS]
    assert [output for output, secret in outputs if shows(output, secret)] == []


@pytest.mark.parametrize("options", ["--all", "--json", "--shared --apply --yes --trust edit"])
def test_recommend_shows_and_writes_no_secret(home, shop, options):
    write_history(home, calls("go vet ./...", *(text for text, _ in DRAWS), times=3, root=shop))
    output = run(*options.split(), columns=120).output
    assert "go vet" in output
    assert not leaks(output + "".join(file.read_text() for file in shop.glob(".claude/*")))


@pytest.mark.parametrize("options", ["", "--json", "--fix --yes"])
def test_audit_shows_no_secret(shop, options):
    rules = [f"Bash({text})" for text, _ in DRAWS]
    write_settings(shop / ".claude/settings.json", allow=rules)
    output = run("audit", *options.split(), columns=120).output
    assert "***" in output
    assert not leaks(output)


@pytest.mark.parametrize("agent", ["claude", "pi"])
def test_the_hooks_reasons_show_no_secret(shop, agent):
    commands = [text for text, _ in DRAWS]
    if agent == "pi":
        events = [json.dumps({"command": each, "cwd": str(shop)}).encode() for each in commands]
    else:
        events = [event_for(f"{each} > /dev/sdz9", shop) for each in commands]
    output = "".join(reply_to(event, ["--agent", agent]) for event in events)
    assert "***" in output
    assert not leaks(output)


@pytest.mark.parametrize(
    "arguments",
    [
        f"--{TOKEN}", f"--version={TOKEN} -x", f"--trust {TOKEN}", f"undo {TOKEN}", f"/no/{TOKEN}",
        f"hook {TOKEN}", f"classify --script {TOKEN}", f"audit {TOKEN}", f"--project {TOKEN}",
        "undo redis-cli AUTH marmalade", "undo \x1b[2J", "explain --\x1b[2J",
    ],
)  # fmt: skip
def test_usage_errors_are_masked_and_printable(shop, arguments):
    result = run(*arguments.split())
    assert result.exit_code == 2 and "Error: " in result.stderr
    assert not any(each in result.output for each in (TOKEN, "marmalade", "\x1b"))


def test_no_rule_holds_what_could_be_a_secret():
    def offered(name):
        history = calls(f"./bin/tool data/{name}", times=3)
        history += calls(f"https://{name}.example.test/", tool="WebFetch", times=3)
        return len(report(history)["choices"])

    assert (offered("orders"), offered("q7xbkt2mzw9pd")) == (2, 0)


def test_no_rule_holds_an_id_that_would_be_masked_into_wildcards():
    def rules(folder):
        command = f"cat /tmp/claude-1000/{folder}/tasks/a.output"
        return rules_in(report(calls(command, times=3, root=f"/work-area/{HEX}")))

    assert rules("-shop") == {"Read(//tmp/claude-1000/-shop/tasks/**)"}
    assert not rules(f"-work-area-{HEX}-a")
    assert not rules(HEX[::-1])
