"""The installed command, as a process."""

import json
import os
import shutil
import subprocess

import pytest

from optimizer.agents.claude.hook_entry import Launch, group_for
from optimizer.workspace.paths import package_folder
from tests.hook.harness import decision_in, event_for, put

LAUNCH = Launch.here("--trust", "check", "--guard", "high")


def run(launch, payload, **environment):
    command = group_for(launch)["hooks"][0]["command"]
    environment = os.environ | {"PATH": "/nowhere"} | environment
    shell = [shutil.which("sh"), "-c", command]
    return subprocess.run(shell, input=payload, env=environment, capture_output=True)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff\x00",
        b"[]",
        b"{}",
        pytest.param(b"[" * 100_000, id="deep"),
        event_for(None, "/"),
        event_for("pwd", "relative"),
        event_for("cat a\0b", "/"),
        event_for("pwd", "/", tool_input=7),
    ],
)
@pytest.mark.posix("sh")
def test_bad_input_gets_a_question_and_exit_0(payload):
    done = run(LAUNCH, payload)
    assert (done.returncode, decision_in(done.stdout), done.stderr) == (0, "ask", b"")


@pytest.mark.posix("sh")
def test_it_runs_from_a_folder_with_spaces_and_quotes(project, tmp_path):
    folder = tmp_path / "it's a $folder"
    folder.mkdir()
    (folder / "optimizer").symlink_to(package_folder())
    (folder / "python").symlink_to(LAUNCH.python)
    launch = LAUNCH._replace(python=str(folder / "python"), folder=str(folder))
    assert decision_in(run(launch, event_for("go vet ./...", project)).stdout) == "allow"


@pytest.mark.posix("sh")
def test_nothing_is_imported_from_the_project_or_pythonpath(project):
    for name in ("json.py", "optimizer/__init__.py", "sitecustomize.py"):
        put(project / name, "raise SystemExit(2)")
    done = run(LAUNCH, event_for("pwd", project), PYTHONPATH=str(project))
    assert decision_in(done.stdout) == "allow"


@pytest.mark.parametrize("field", ["python", "folder"])
@pytest.mark.posix("sh")
def test_a_moved_installation_says_so_and_blocks_nothing(project, field):
    done = run(LAUNCH._replace(**{field: "/gone"}), event_for("pwd", project))
    assert done.returncode == 0 and list(json.loads(done.stdout)) == ["systemMessage"]


@pytest.mark.parametrize("command", ["git log | head -3", "npm test", "git reset --hard"])
def test_a_usual_call_imports_nothing_heavy(project, command):
    argv = [LAUNCH.python, "-X", "importtime", *LAUNCH.argv[1:]]
    for _ in ("compiles the catalog", "reads it"):
        done = subprocess.run(argv, input=event_for(command, project), capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout and "optimizer.risk.classifier" in imported
    assert not imported & {"typing", "tomllib", "dataclasses", "pathlib", "optimizer.history"}
