import pytest

from optimizer.audit import Severity

KINDS = ("shadowed", "duplicate", "subsumed")


def overlaps(shop):
    found = (f for f in shop.findings() if f.kind in KINDS)
    return [(f.rule.scope, f.rule.text, f.kind, f.is_fixed_by_default) for f in found]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("Bash(make *)", "Bash(make:*)", "duplicate"),
        ("Bash", "Bash(*)", "duplicate"),
        ("mcp__notes__add", "mcp__notes__add", "duplicate"),
        ("Bash(git status:*)", "Bash(git status -uno)", "subsumed"),
        ("mcp__notes__get_*", "mcp__notes__get_*", "duplicate"),
        ("WebFetch(domain:*.a.test)", "WebFetch(domain:docs.a.test)", "subsumed"),
        ("Edit(./src/**)", "Edit(src/web/**)", "subsumed"),
        ("Read(//srv/**)", "Read(//srv/shop/**)", "subsumed"),
    ],
)
def test_the_second_rule_adds_nothing(shop, first, second, kind):
    shop.write(allow=[first, second])
    assert overlaps(shop) == [("local", second, kind, True)]
    assert shop.only(kind).rule.line == 5


@pytest.mark.parametrize(
    "rules",
    [
        ["Bash(npm run test:*)", "Bash(npm run test:unit)"],
        ["Bash(find *)", "Bash(find . -name x -delete)"],
        ["Bash(make *)", "Bash(make lint && git add .)"],
        ["Bash(git * main *)", "Bash(git push main)"],
        ["Read(//srv/shop/**)", "Read(//srv/shopping/**)"],
    ],
)
def test_rules_that_only_look_alike(shop, rules):
    shop.write(allow=rules)
    assert overlaps(shop) == []


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("Bash(sail artisan:*)", "Bash(sail artisan route:list)"),
        ("Bash(./unknown.sh *)", "Bash(./unknown.sh lint)"),
        ("Bash(make*)", "Bash(make lint)"),
        ("Bash(git * main)", "Bash(git push * main)"),
        ("mcp__notes", "mcp__notes__add"),
        ("WebFetch", "WebFetch(domain:a.test)"),
        ("Read(~/**)", "Read(~/docs/**)"),
    ],
)
def test_a_narrow_rule_never_yields_to_a_broad_or_unknown_one(shop, wide, narrow):
    shop.write("project", allow=[wide, narrow])
    shop.fix()
    assert shop.read("project")["allow"] == [wide, narrow]


@pytest.mark.parametrize(
    ("deny", "allow"),
    [
        ("mcp__*", "mcp__notes__add"),
        ("WebFetch", "WebFetch(domain:a.test)"),
        ("Read", "Read(~/**)"),
    ],
)
def test_rules_of_other_tools_are_shadowed_too(shop, deny, allow):
    shop.write(allow=[allow], deny=[deny])
    assert [finding.kind for finding in shop.findings()] == ["shadowed"]


def test_a_personal_copy_goes_and_a_shared_one_stays(shop):
    for scope in ("local", "project", "user"):
        shop.write(scope, allow=["Bash(make lint)"])
    assert overlaps(shop) == [
        ("local", "Bash(make lint)", "duplicate", True),
        ("project", "Bash(make lint)", "duplicate", False),
    ]


def test_a_path_from_the_settings_folder_differs_by_file(shop):
    shop.write("local", allow=["Read(/docs/**)"])
    shop.write("user", allow=["Read(/docs/**)"])
    assert overlaps(shop) == []


@pytest.mark.parametrize(("scope", "is_fixed"), [("local", True), ("project", False)])
def test_shadowed_by_a_personal_rule(shop, scope, is_fixed):
    shop.write(scope, allow=["Bash(git push origin *)"])
    shop.write("user", ask=["Bash(git push:*)"])
    assert overlaps(shop) == [(scope, "Bash(git push origin *)", "shadowed", is_fixed)]


def test_a_user_rule_outlives_one_projects_deny_rule(shop):
    shop.write("user", allow=["Bash(make lint)"])
    shop.write("local", deny=["Bash(make *)"])
    assert overlaps(shop) == [("user", "Bash(make lint)", "shadowed", False)]


def test_a_rule_that_auto_mode_honours_is_kept_under_one_that_it_ignores(shop):
    shop.write(allow=["Bash(npm run *)", "Bash(npm run lint)"])
    assert overlaps(shop) == [("local", "Bash(npm run lint)", "subsumed", False)]


def test_overlapping_deny_rules_are_only_a_note(shop):
    shop.write(deny=["Bash(sudo *)", "Bash(sudo:*)"])
    assert (shop.only("duplicate").severity, shop.only("duplicate").remedy) == (Severity.NOTE, None)
