import pytest
from rich.console import Console
from rich.text import Text

from optimizer.agents.claude.settings import Scope
from optimizer.catalog import Grade
from optimizer.engine.replay import Candidate
from optimizer.report.rows import Column, Rows
from optimizer.report.tables import project_names
from optimizer.report.terminal import shortened, wrapped
from tests.support import calls, run, write_history


def table_lines(lead, notes=()):
    out = Console(width=60, color_system=None)
    rows = Rows(Text("Title"), [Column("Removes"), Column("Grade", "<")])
    rows.add(1, Text(lead), [Text("12"), Text("read")], [*map(Text, notes)])
    return [line.plain for line in rows.lines(out)[2:]]


def test_a_rule_that_is_a_little_too_long_keeps_its_figures_beside_it():
    assert table_lines("x" * 46) == [f"  1 {'x' * 46} 12  read"]


def test_the_figures_of_a_much_longer_rule_go_beside_its_example():
    rule, figures = table_lines("x" * 55, ["an example"])
    assert (rule, figures.split()) == (f"  1 {'x' * 55}", ["an", "example", "12", "read"])


def test_a_rule_in_wide_characters_is_folded_whole():
    lines = table_lines("語" * 70)
    assert max(Text(line).cell_len for line in lines) <= 60
    assert "".join(lines).count("語") == 70


def test_prose_breaks_between_sentences():
    lines = wrapped(Text("This is the first one. And here is the second."), Console(width=32))
    assert [line.plain for line in lines] == ["This is the first one.", "And here is the second."]


@pytest.mark.parametrize(
    ("name", "shown"),
    [("shop", "shop"), ("a-long-name-17", "a-lo…me-17"), ("日本語の長い名前", "日…名前")],
)
def test_a_long_name_keeps_both_ends(name, shown):
    assert shortened(name, 10).plain == shown


def test_projects_of_one_name_are_told_apart():
    roots = ["/home/a/src/shop", "/Users/a/src/shop", "/srv/shop", "/srv/blog"]
    names = project_names(Candidate("Bash(x)", root, Scope.LOCAL, Grade.READ) for root in roots)
    assert [names[root] for root in roots] == [
        "home/a/src/shop",
        "Users/a/src/shop",
        "srv/shop",
        "blog",
    ]


def test_a_withheld_rule_takes_one_line_and_needs_a_witness_that_says_something(home):
    write_history(home, calls("git push origin a", "gh pr create --fill", times=3))
    table = next(part for part in run().stdout.split("\n\n") if part.startswith("RED"))
    assert [" ".join(line.split()) for line in table.splitlines()[1:]] == [
        "Bash(git push *) 3 git push --force",
        "and more: --all",
    ]
    assert "Bash(gh pr create *)" in run("--all").stdout


@pytest.mark.parametrize("columns", [80, 120])
def test_a_long_report_has_a_row_for_each_rule_in_fifty_lines(home, shop, columns):
    programs = (
        "go test",
        "go vet",
        "npx jest",
        "npx vitest run",
        "pytest",
        "bun test",
        "gh pr view",
    )
    others = (
        "git push",
        "git pull",
        "rm -rf src",
        "ssh a",
        "gh api x -f a=b",
        "frob",
        "echo $(pwd)",
    )
    history = [c for n in range(9) for p in programs for c in calls(f"{p} t{n}", root=shop)]
    write_history(home, history + calls(*others, times=3, root=shop))
    top, _, rest = run(columns=columns).stdout.partition("Save this as")
    assert len(top.splitlines()) <= 50
    assert max(map(len, (top + rest).splitlines())) <= columns
    assert all(f"Bash({program} *)" in top for program in programs)
    assert "rewrites snapshots" in top + rest
