import pytest

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.rules import prefix_rule
from optimizer.audit import Severity, high_findings
from optimizer.catalog import Grade
from optimizer.engine.fences import fence

SEVERITIES = {
    Severity.HIGH: [
        "*", "python:*", "python3 -c ':*", "node *", "awk *", "sed -n *", "npx *", "bash *",
        "uv run *", "timeout 5 *", "ssh host *", "docker exec web *", "xargs *", "rm *", "git *",
        "git checkout *", "git reset *", "git reset --hard", "gh api *", "psql *", "* --version",
        "git -C * diff", "PYTHONPATH=. python *", "php artisan tinker:*", "python3 -", "bash",
        "python manage.py shell:*", "sail tinker *", "bin/rails runner *", "flask shell", "irb *",
    ],
    Severity.MEDIUM: ["git log *", "pytest *", "npm run *", "make *", "./gradlew *"],
    Severity.LOW: ["npm test *", "gh pr view *"],
    Severity.NOTE: [
        "git push *", "npm install *", "pip install *", "git add *", "python tool.py *",
        "./run.sh *", "node --version *", "rm -rf node_modules", "rm notes.txt",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("content", "severity"), [(text, s) for s, texts in SEVERITIES.items() for text in texts]
)
def test_severity_and_a_witness_that_runs(shop, content, severity):
    shop.write(allow=[f"Bash({content})"])
    finding, project = shop.only("too-broad"), shop.audit().projects[0]
    assert (finding.severity, finding.rule.line) == (severity, 4)
    assert judge(finding.witness, project.permissions, project.workspace).decision == "allow"
    assert high_findings(project) == (severity is Severity.HIGH)


@pytest.mark.parametrize("content", ["npm run lint", "gh pr view 3", "ls *", "git status *"])
def test_green_rules_are_not_too_broad(shop, content):
    shop.write(allow=[f"Bash({content})"])
    assert shop.findings("too-broad") == []


def test_a_yellow_rule_still_shows_its_witness(shop):
    shop.write(allow=["Bash(git push *)"])
    assert shop.only("too-broad").grade >= Grade.DESTRUCTIVE


def test_the_witness_gets_past_the_users_own_rules(shop):
    shop.write(allow=["Bash(git *)"])
    first = shop.only("too-broad").witness
    shop.write("user", deny=[f"Bash({first})"])
    assert shop.only("too-broad").witness != first


def test_rules_behind_their_fences_raise_only_notes(shop):
    classifier, allow, ask = shop.audit().projects[0].classifier, [], {}
    for words in ("go test", "go vet", "git log", "git diff", "gh pr view", "pytest", "git add"):
        if fenced := fence(prefix_rule(words), Grade.EDIT, classifier, words.split()[0]):
            allow.append(f"Bash({words} *)")
            ask |= dict.fromkeys(each.rule.text for each in fenced.fences)
    shop.write(allow=allow, ask=list(ask))
    assert len(allow) >= 5
    assert {finding.severity for finding in shop.findings()} == {Severity.NOTE}


def test_past_red_calls_are_charged_to_the_rule_that_lets_them_run(shop):
    shop.write(allow=["Bash(git *)", "Bash(make *)"], deny=["Bash(git clean *)"])
    shop.ran("make lint && git reset --hard", times=2)
    shop.ran("git add x")
    shop.ran("git clean -fd")
    past = {f.rule.text: f.past_calls for f in shop.findings("too-broad")}
    assert past == {"Bash(git *)": ("git reset --hard",) * 2, "Bash(make *)": ()}
