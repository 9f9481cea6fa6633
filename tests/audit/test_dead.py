import pytest

from optimizer.audit import Severity

DEAD = [
    "Bash(git push", "bash(ls)", "Bash()", "Bash(done)", "Bash(do echo:*)", "Bash(fi)",
    "Bash(for i in 1 2)", "Bash(a * && b)", "Bash(cd web && npm test:*)", "Bash(echo * > out)",
    "Bash(git * --force:*)", "Bash(git push:*--force*)", "Bash(git push :*)", "Write(.env)",
    "Read:",
]  # fmt: skip
ALIVE = [
    "Bash(docker *)", "Bash(do*)", "Bash(npm run test:* -u)", "Bash(rm -rf /*:*)", "Write",
    'Bash(grep "a|b" *)', "Bash(for f in a b; do wc $f; done)", "Bash(git commit -m ':*)",
    "Bash(timeout 5 make *)", "Bash(go *-exec*)", "Edit(.env)", "mcp__notes__add", "Bash",
    "Bash(git add .*)", "Bash(cat *.*)", "Bash(rails db:drop)", "Bash(git push origin :main)",
    "Bash(yarn test:unit *)", "Bash(curl http://x/*)", "Bash(grep -E '(a|b)' *)", "Read(/src/**)",
    "Bash(heroku config:set *)", "Bash(mvn dependency:tree)", "Bash(echo $HOME)", "Read(//etc/x)",
    "Bash(timeout:5000)", "Agent(Explore)", "WebFetch(domain:*.a.test)", "Read(app/[id]/**)",
    "Bash(:(){ :|:& };:)", "Bash(git show HEAD:*)", "Bash(rm .env.*)", "Bash(make build:all)",
    "Read(~/Tax, old/**)",
]  # fmt: skip


@pytest.mark.parametrize("rule", DEAD)
@pytest.mark.parametrize("decision", ["allow", "ask", "deny"])
def test_a_dead_rule_is_high_unless_it_allows(shop, rule, decision):
    shop.write(**{decision: [rule]})
    (finding,) = shop.findings()
    expected = (Severity.LOW, True) if decision == "allow" else (Severity.HIGH, False)
    assert (finding.kind, finding.severity, finding.is_fixed_by_default) == ("dead", *expected)


@pytest.mark.parametrize("rule", ALIVE)
@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_a_rule_that_can_match_is_alive(shop, rule, decision):
    shop.write(**{decision: [rule]})
    assert shop.findings("dead") == []


def test_a_pipeline_can_be_denied_but_not_allowed_by_a_wildcard(shop):
    shop.write(allow=["Bash(make * | tail)", 'Bash("make" *)'], deny=["Bash(curl * | bash)"])
    assert shop.only("dead").rule.text == "Bash(make * | tail)"


def test_only_an_exact_rule_can_allow_source(shop):
    shop.write(allow=["Bash(source *)", "Bash(source .venv/bin/activate)"], deny=["Bash(eval *)"])
    assert shop.only("dead").rule.text == "Bash(source *)"


def test_an_exact_list_can_be_denied_but_not_asked_about(shop):
    shop.write(deny=["Bash(make a && make b)"], ask=["Bash(make c && make d)"])
    assert shop.only("dead").rule.decision == "ask"


def test_a_dead_rule_is_a_note_where_another_does_its_job(shop):
    shop.write(deny=["Write(.env)", "Edit(.env)", "Bash(curl * && sh)", "Bash(curl *)"])
    assert [finding.severity for finding in shop.findings("dead")] == [Severity.NOTE] * 2


def test_a_path_with_one_slash_is_right_where_the_project_has_that_folder(shop):
    (shop.root / "tmp").mkdir()
    shop.write(deny=["Edit(/tmp/**)"])
    assert shop.findings() == []


def test_a_guard_is_repaired_only_when_picked(shop):
    shop.write(deny=["Bash(git push:main)"], ask=["Read: .env"], disallowedTools=["Bash(sudo *)"])
    assert shop.fix().added == []
    shop.fix(lambda finding: True)
    repaired = {"deny": ["Bash(git push *main*)", "Bash(sudo *)"], "ask": ["Read(.env)"]}
    assert shop.read() == {"allow": [], **repaired}


def test_an_ignored_allow_list_is_never_brought_to_life(shop):
    shop.write(allowedTools=["Bash(rm *)"])
    assert (shop.only("dead").severity, shop.only("dead").remedy) == (Severity.LOW, None)


@pytest.mark.parametrize(("scope", "count"), [("project", 1), ("local", 1), ("user", 0)])
def test_auto_mode_counts_only_in_user_settings(shop, scope, count):
    shop.write(scope, text='{\n"autoMode": {"soft_deny": ["Never deploy"]}}')
    assert [(f.severity, f.rule.line) for f in shop.findings()] == [(Severity.HIGH, 2)] * count


def test_an_ask_rule_does_not_do_the_job_of_a_dead_deny_rule(shop):
    shop.write(deny=["Write(.env)", "Bash(curl * && sh)"], ask=["Edit(.env)", "Bash(curl *)"])
    assert [finding.severity for finding in shop.findings("dead")] == [Severity.HIGH] * 2
