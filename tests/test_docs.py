"""Runs the examples in the README and the manual.

In a `console` block, `...` stands for any output. A page's first `toml` block, if it has a
`version`, is the user's config for that page's examples, and a `json` block its settings.
"""

import doctest
import re
import shlex
import shutil
import tomllib

import pytest

from optimizer import classify
from tests.support import FIXTURES, run, write_settings

TOP = FIXTURES.parent
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "console") or blocks(page, "pycon")],
    ids=lambda page: page.name,
)
def test_examples_print_what_the_page_shows(page, home, shop):
    shutil.copytree(FIXTURES / "demo", shop / "fixtures/demo")
    for text in blocks(page, "toml")[:1]:
        if "version" in tomllib.loads(text):
            (home / ".config/permopt").mkdir(parents=True)
            (home / ".config/permopt/config.toml").write_text(text)
    for text in blocks(page, "json")[:1]:
        if text.startswith('{\n  "permissions"'):
            write_settings(shop / ".claude/settings.local.json").write_text(text)
    for block in blocks(page, "console"):
        for line, expected in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block):
            words = shlex.split(line)
            stdin = words[1] if words[0] == "echo" else None
            output = run(*words[words.index("permopt") + 1 :], stdin=stdin).stdout
            assert doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS), output
    examples = doctest.DocTestParser().get_doctest(
        "".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner().run(examples).failed == 0


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    links = [
        (page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [(p, a) for p, a in links if not p.exists() or (a and a not in anchors(p))] == []


def test_the_readmes_commands_run(home, shop):
    shutil.copytree(FIXTURES / "demo", shop / "fixtures/demo")
    text = PAGES[0].read_text(encoding="utf-8")
    (demo,) = re.findall(r"bin/permopt (.*)", text)
    assert "rules would remove" in run(*demo.split()).stdout
    commands = re.findall(r"(?m)^\| `permopt ?(.*?)` \|", text)
    assert len(commands) > 5
    for command in (each for each in commands if "--pick" not in each):
        assert run(*shlex.split(command), stdin="n\n").exit_code in (0, 1), command


def test_the_table_of_grades_is_true():
    rows = re.findall(
        r"(?m)^\| `(\w+)` \| (\w+) \| (\w+) \|.*\|(.*)\|$", (TOP / "docs/rules.md").read_text()
    )
    assert len(rows) == 7
    for *expected, examples in rows:
        for verdict in map(classify, re.findall("`(.*?)`", examples)):
            assert [str(verdict.grade), verdict.tier, verdict.level] == expected


@pytest.mark.parametrize(
    "command",
    [
        "",
        "recommend",
        "audit",
        "explain",
        "classify",
        "catalog",
        "undo",
        "hook",
        "hook install",
        "hook uninstall",
        "hook status",
    ],
)
def test_every_help_has_examples(command):
    assert re.search(r"Examples?:\n\s+permopt", run(*command.split(), "--help").stdout)
