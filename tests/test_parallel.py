import subprocess
import sys

import pytest

# Each runs in a process of its own, where the workers can import what they are given.
SETUP = """
import multiprocessing, os, time
from optimizer.parallel import in_parallel
os.cpu_count = lambda: 3

def process_of(items):
    time.sleep(0.01)
    return [(item, os.getpid()) for item in items]

def die_in_worker(items):
    if multiprocessing.parent_process():
        time.sleep(0.1)
        os._exit(9)
    return process_of(items)
"""


@pytest.fixture
def script(tmp_path):
    def command_for(*lines):
        main = "".join(f"    {line}\n" for line in lines)
        (tmp_path / "run.py").write_text(f'{SETUP}\nif __name__ == "__main__":\n{main}')
        return [sys.executable, str(tmp_path / "run.py")]

    return command_for


def test_all_processes_share_the_work_and_the_order_is_kept(script):
    command = script(
        "with in_parallel(process_of, range(101), 2, 2) as results:",
        "    items, processes = zip(*results)",
        "print(items == tuple(range(101)), len(set(processes)), os.getpid() in processes)",
    )
    assert subprocess.check_output(command).split() == [b"True", b"2", b"True"]


def test_a_killed_worker_is_a_plain_error(script):
    command = script("with in_parallel(die_in_worker, range(50), 1, 3) as found: list(found)")
    errors = subprocess.run(command, stderr=subprocess.PIPE, timeout=120).stderr
    assert b"PermoptError: A worker process was killed" in errors
    assert b"Exception in thread" not in errors


def test_workers_end_with_their_parent(script):
    command = script(
        "with in_parallel(process_of, range(9), 1, 3) as results:",
        "    next(results)",
        "    print(flush=True)",
        "    time.sleep(600)",
    )
    parent = subprocess.Popen(command, stdout=subprocess.PIPE)
    parent.stdout.readline()
    parent.terminate()
    # The workers share the pipe, so it ends only when all of them have.
    assert parent.communicate(timeout=120)[0] == b""
