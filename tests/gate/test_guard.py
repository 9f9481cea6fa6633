import base64
import subprocess
import tomllib
from pathlib import Path

import pytest

from optimizer.catalog import Catalog, Grade
from optimizer.hook.main import reply_to
from optimizer.risk import Classifier
from optimizer.risk.windows import powershell_verdict
from optimizer.workspace import Workspace
from tests.hook.harness import decision_in, event_for, new_project, put

CASES = tomllib.loads(Path(__file__).with_name("guard-cases.toml").read_text())
TRACKED = "a.txt package.json Makefile .env.example docs/guide.md spec/a.rb tests/a data/a.csv"
IGNORED = """
data/app.db infra/terraform.tfstate uploads/a.png node_modules/a/index.js coverage/a ios/Pods/a
tmp/cache/a .wrangler/tmp/a generated/api.ts scratch/deep/.env scratch/a.txt
"""


@pytest.fixture
def decide(home, monkeypatch):
    project = new_project(home, monkeypatch)
    (project / "out").symlink_to(project / "src")
    (project / "dist").mkdir()
    (project / "dist/link").symlink_to(project / "src")
    return lambda command: decision_in(reply_to(event_for(command, project), ["--trust", "off"]))


@pytest.mark.posix("symlinks and /tmp")
def test_tidying_does_not_ask(decide):
    for command in (
        "rm -rf node_modules dist",
        "rm -rf /tmp/scratch-1 2>/dev/null",
        "cd /tmp && rm -rf scratch-1",
        "rm README.md",
    ):
        assert decide(command) is None, command


@pytest.mark.posix("symlinks and /tmp")
def test_what_only_looks_like_tidying_asks(decide):
    for command in (
        "rm -rf dist src",
        "rm -rf src/build",
        "rm -rf /var/tmp/*",
        "rm -rf /tmp/$NAME",
        "rm -rf ~/other/node_modules",
        "rm -rf out/",
        "rm -rf dist/*/",
        "rm -rf dist/link/../src",
        "rm -rf dist && git reset --hard 2>/dev/null",
    ):
        assert decide(command) == "ask", command


def test_the_worst_part_decides(decide):
    assert decide("git reset --hard; rm -rf ~") == "deny"


@pytest.fixture
def shop(decide, home):
    """The project of `decide`, with tracked and ignored files."""
    project = Path.cwd()
    for name in (TRACKED + IGNORED).split():
        put(project / name, "text")
    put(project / ".gitignore", "\n".join([*IGNORED.split(), ".env", "/out", "dist", "later/"]))
    subprocess.run(["git", "add", "-A"], check=True)
    return project


def test_ways_to_lose_work_ask(decide, shop):
    assert [command for command in CASES["asks"] if decide(command) != "ask"] == []


def test_their_harmless_twins_do_not(decide, shop):
    assert [command for command in CASES["quiet"] if decide(command)] == []


def test_git_decides_what_is_tidying(decide, shop):
    put(shop / "build/icon.png", "tracked")
    put(shop / "docs/run.log", "tracked")
    subprocess.run(["git", "add", "-A"], check=True)
    put(shop / "bin/new-script", "neither tracked nor ignored")
    for command in ("rm -rf generated", "rm generated/*.ts", "rm -rf later"):
        assert decide(command) is None, command
    for command in ("rm -rf build", "rm -rf bin", "rm -rf scratch", "find . -name '*.log' -delete"):
        assert decide(command) == "ask", command


def test_a_project_script_may_clear_what_git_ignores(decide, shop):
    put(shop / "package.json", {"scripts": {"clean": "rm -rf generated", "oops": "rm -rf docs"}})
    assert (decide("npm run clean"), decide("npm run oops")) == (None, "ask")


def test_a_script_is_only_remembered_within_its_call():
    classify = Classifier(Catalog.builtin()).classify
    written = "echo 'rm -rf src' > /tmp/a.sh; sh /tmp/a.sh"
    grades = [classify(command).grade for command in ("sh /tmp/a.sh", written, "sh /tmp/a.sh")]
    assert grades == [Grade.REVIEW, Grade.DESTRUCTIVE, Grade.REVIEW]


ON_WINDOWS = Classifier(Catalog.builtin(), Workspace("/c/shop", "/c/shop", "/c/Users/ann"))
ENCODED = base64.b64encode("rm -r src".encode("utf-16-le")).decode()


@pytest.mark.parametrize("path", [r"\\server\share\f", r"\users\x", "\\", "//c/shop/f", r"\\tmp\a"])
def test_windows_paths_from_the_top_are_not_in_the_project(path):
    (segment,) = ON_WINDOWS.classify(f"touch '{path}'").segments
    assert segment.grade is Grade.REVIEW
    assert not any("project" in access.places for access in segment.accesses)


@pytest.mark.parametrize(
    "path", ["D:/", "D:", "'d:\\'", "/d/*", "/mnt/d", "C:/Windows", "D:/Users/bo"]
)
def test_deleting_a_drive_is_critical(path):
    assert ON_WINDOWS.classify(f"rm -rf {path}").grade is Grade.CRITICAL


@pytest.mark.parametrize(
    ("command", "grade"),
    [
        ("", "review"),
        ("ls; git status", "review"),
        ("echo 'rm -r src' # rm -r src", "review"),
        ("$text = @'\nrm -r src\n'@", "review"),
        ("Remove-Item a.txt", "risky"),
        (r"if (Test-Path .\src) { REMOVE-ITEM -Rec -LiteralPath '.\src' }", "destructive"),
        ("gci src | % { del $_.FullName }", "destructive"),
        ("$out = git.exe reset --hard", "destructive"),
        (f"powershell -enc {ENCODED}", "destructive"),
        ("Remove-Item -Recurse -Force D:\\", "critical"),
        ("ri $HOME -Recurse", "critical"),
        ("Format-Volume -DriveLetter D", "critical"),
    ],
)
def test_powershell_is_never_green(command, grade):
    assert str(powershell_verdict(ON_WINDOWS, command).grade) == grade
