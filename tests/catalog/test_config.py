import pytest

from optimizer import Catalog, classify, rule_reach
from optimizer.errors import CatalogError


@pytest.fixture
def configure(home, shop):
    def write(user="", project=""):
        (home / ".config/permopt").mkdir(parents=True, exist_ok=True)
        (home / ".config/permopt/config.toml").write_text(user, encoding="utf-8")
        (shop / ".permopt.toml").write_text(project)
        return Catalog.in_force(str(shop))

    return write


def grades(catalog, *commands):
    return " ".join(str(classify(command, catalog=catalog).grade) for command in commands)


def test_entries_are_added_and_overridden_and_keep_their_hazards(configure):
    catalog = configure(
        '\ufeff[programs."git push"]\r\ngrade = "edit"\r\n[programs."jobctl ls"]\ngrade = "read"'
    )
    commands = ("git push", "git push -f", "git log", "jobctl ls", "jobctl rm")
    assert grades(catalog, *commands) == "edit destructive read read review"


def test_a_declared_wrapper_is_seen_through(configure):
    commands = ("shrinkout git clean -fdx", "shrinkout ls")
    assert grades(configure(), *commands) == "destructive review"
    assert grades(configure('wrappers = ["shrinkout"]'), *commands) == "destructive read"


def test_patterns_match_each_part_behind_any_wrapper(configure):
    catalog = configure("""
        patterns = [
          { glob = "touch *", grade = "destructive", reason = "no" },
          { prefix = "git log", grade = "review" },
          { contains = "prod", grade = "risky" },
        ]""")
    commands = ("ls; sudo /bin/touch a", "git -C d log -3", "git logx", "ls prod", "echo 'touch a'")
    assert grades(catalog, *commands) == "destructive review review risky read"
    assert str(rule_reach("Bash(go test *)", catalog=catalog).grade) == "risky"


def test_a_pattern_vouches_only_for_what_the_catalog_does_not_know(configure):
    catalog = configure("""
        patterns = [
          { glob = "./bin/status *", grade = "read" },
          { glob = "rm *", grade = "read" },
          { contains = "safe", grade = "read" },
        ]""")
    commands = ("./bin/status -v", "./bin/status > a.py", "rm f", "zap safe")
    assert grades(catalog, *commands) == "read review risky review"


def test_a_project_can_only_make_grades_stricter(configure):
    catalog = configure(
        project="""
        patterns = [{ glob = "zap *", grade = "read" }]
        programs = { "git push" = { grade = "read" }, "go test" = { grade = "risky" } }"""
    )
    assert grades(catalog, "zap all", "git push", "go test ./...") == "review review risky"


def test_a_changed_config_is_compiled_again(configure):
    for grade in ("read", "edit"):
        assert grades(configure(f'programs.jobctl.grade = "{grade}"'), "jobctl") == grade


@pytest.mark.parametrize(
    ("scope", "text", "message"),
    [
        (
            "user",
            'programs.x.grade = "raed"',
            r'config.toml: programs."x".grade: .*did you mean "read"',
        ),
        ("user", 'programs.x.grad = "read"', r'programs."x".grad: .*did you mean "grade"'),
        ("user", "wrapper = []", 'did you mean "wrappers"'),
        ("user", "wrappers = [1]", "wrappers: must be a list of strings"),
        ("user", 'programs.x = "read"', "must be a table"),
        ("user", '[[patterns]]\ngrade = "risky"', r"patterns\[1\]: needs exactly one of"),
        ("user", '[[patterns]]\nglob = "x"', "has no grade"),
        ("user", "[programs", "not valid TOML.*line 1|not valid TOML"),
        ("user", 'programs.x.hazards.y.example = "z"', "needs an included hazard"),
        ("user", "version = 2", "upgrade"),
        ("project", 'wrappers = ["x"]', r"\.permopt.toml: wrappers: .*only make grades stricter"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(configure, scope, text, message):
    with pytest.raises(CatalogError, match=message):
        configure(**{scope: text})
