"""Whatever surrounds the process, it ends with a plain message."""

import json
import os
import re
import subprocess
import sys

import click
import pytest

from optimizer.cli.group import permopt
from tests.support import FIXTURES, calls, run, write_history

DEMO = [str(FIXTURES / "demo"), "--days", "0"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")


def in_shell(script, *arguments):
    argv = ["sh", "-c", script, "sh", sys.executable, "-m", "optimizer", *arguments]
    return subprocess.run(argv, capture_output=True, text=True)


@posix
@pytest.mark.parametrize("arguments", [DEMO, ["classify", "ls", "--json"], ["--version"]])
def test_a_full_disk_is_an_error(arguments):
    result = in_shell('"$@" >/dev/full', *arguments)
    message = "Error: Could not use the input or output: No space left on device.\n"
    assert (result.returncode, result.stderr) == (2, message)


@posix
@pytest.mark.parametrize("arguments", [DEMO, ["audit"], ["explain", "ls"], ["hook", "status"]])
def test_a_deleted_folder_is_an_error(shop, arguments):
    result = in_shell('mkdir gone; cd gone; rmdir ../gone; "$@"', *arguments)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: The current folder no longer exists.")


@posix
def test_closed_streams_are_empty_ones():
    result = in_shell('"$@" <&- >&-', "classify", "--batch")
    assert (result.returncode, result.stderr) == (0, "")


def test_ctrl_c_during_the_imports_ends_cleanly():
    code = """
import sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "click":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
from optimizer.cli import main
main()
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr.strip()) == (130, "Stopped.")


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00"])
def test_a_clock_that_is_far_off_costs_only_the_dates(home, time):
    write_history(home, calls("npm test", times=3))
    for file in (home / ".claude/projects/shop").iterdir():
        file.write_text(re.sub('"timestamp": "[^"]*"', f'"timestamp": "{time}"', file.read_text()))
    assert "an unknown date" in run("--days", "0").stdout
    assert "an unknown date" in " ".join(run().stdout.split())
    assert json.loads(run("--days", "0", "--json").stdout)["stats"]["first_call"] is None


@pytest.mark.parametrize(
    ("words", "offered"), [("--ap", "--apply"), ("--trust e", "edit"), ("au", "audit")]
)
def test_the_shell_completes_the_default_command_too(words, offered):
    variables = {"COMP_WORDS": f"permopt {words}", "COMP_CWORD": str(len(words.split()))}
    environment = os.environ | variables | {"_PERMOPT_COMPLETE": "bash_complete"}
    output = subprocess.check_output([sys.executable, "-m", "optimizer"], env=environment)
    assert output.split() == [f"plain,{offered}".encode()]


@pytest.mark.parametrize("name", ["", *permopt.list_commands(click.Context(permopt))])
def test_every_help_has_examples_and_fits_80_columns(name):
    text = run("help", *name.split()).stdout
    assert "Examples:" in text
    assert [line for line in text.splitlines() if len(line) > 80 or "<=" in line] == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--days", "x"], "give a whole number from 0 to 36,500"),
        (["--min-count", "0"], "give a whole number of 1 or more"),
        (["explain", "git", "push", "--force"], "put all of COMMAND in quotes"),
    ],
)
def test_bad_usage_says_what_to_give(arguments, advice):
    result = run(*arguments)
    assert (result.exit_code, advice in result.stderr) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named_as_the_cause(shop, encoding):
    result = run("classify", "--batch", stdin='{"command": "ls"}\n'.encode(encoding))
    assert result.exit_code == 2 and "UTF-16" in result.stderr
    if encoding != "utf-16":  # The client reads that one.
        (shop / ".claude").mkdir()
        (shop / ".claude/settings.json").write_text("{}", encoding=encoding)
        assert "UTF-16" in run("explain", "ls").stderr


@pytest.mark.parametrize(("filename", "code"), [(None, 1), ("a?b", 2)])
def test_on_windows_a_closed_pipe_ends_quietly_and_arguments_stay_as_typed(filename, code):
    script = f"""
import errno, types
from optimizer import cli
from optimizer.cli import group
def command(prog_name, windows_expand_args=True):
    assert not windows_expand_args
    raise OSError(errno.EINVAL, "Invalid argument", {filename!r})
group.permopt = command
cli.sys = types.SimpleNamespace(**vars(cli.sys) | {{"platform": "win32"}})
cli.main()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (result.returncode, bool(result.stderr)) == (code, bool(filename))
