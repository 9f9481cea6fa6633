"""Runs a real agent with loopback as its only network, and a throwaway home as all it can write."""

import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from optimizer.workspace.paths import package_folder
from tests.agents import mock_model

AGENTS = Path(__file__).parents[2] / ".agents"
PACKAGES = AGENTS / "node_modules"
_SYSTEM = "/usr /bin /sbin /lib /lib64 /etc/passwd /etc/group /etc/hosts /etc/alternatives".split()
_DEADLINE_SECONDS = 240


def installed(pattern):
    """The agent's file under .agents. Skips the test if it, or the sandbox, is missing."""
    path = next(PACKAGES.glob(pattern), None)
    if path is None or not shutil.which("bwrap"):
        pytest.skip("needs the agent and bubblewrap: run .ci/install-agents")
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    if subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("bubblewrap cannot make namespaces on this machine")
    return path


class Agent:
    """A running agent that speaks JSON Lines."""

    def __init__(self, process):
        self._process = process

    def send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def close_input(self):
        self._process.stdin.close()

    def events(self):
        yield from map(json.loads, self._process.stdout)
        pytest.fail("the agent ended before the event that the test waits for")


def _sandboxed(argv, home, project, home_at, environment):
    """The arguments of `Popen` for `argv` beside the mock model, with `home` at `home_at`."""
    program = os.path.realpath(argv[0])
    visible = [*_SYSTEM, sys.base_prefix, sys.prefix, package_folder(), AGENTS, program]
    box = [shutil.which("bwrap"), "--unshare-all", "--die-with-parent", "--new-session"]
    box += ["--uid", "1000", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    box += ["--bind", home, home_at]
    for path in (*visible, mock_model.__file__):
        box += ["--ro-bind-try", path, path]
    box += ["--chdir", project, sys.executable, mock_model.__file__]
    usual = {"HOME": str(home_at), "PATH": os.defpath, "SHELL": "/bin/bash"}
    return {"args": [*box, *argv], "env": usual | environment, "encoding": "utf-8"}


def output_of(argv, home, project, home_at=None, **environment):
    """What `argv` prints when it is run in `project` to its end. A failure is an error."""
    how = _sandboxed(argv, home, project, home_at or home, environment)
    return subprocess.check_output(**how, stdin=subprocess.DEVNULL, timeout=_DEADLINE_SECONDS)


@contextmanager
def running(argv, home, project, **environment):
    """The agent `argv`, started in `project`."""
    how = _sandboxed(argv, home, project, home, environment)
    with subprocess.Popen(**how, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = threading.Timer(_DEADLINE_SECONDS, process.kill)
        deadline.start()
        try:
            yield Agent(process)
        finally:
            deadline.cancel()
            process.kill()
