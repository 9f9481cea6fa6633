import os
import subprocess
import sys

import pytest

from optimizer.errors import PermoptError
from optimizer.parallel import in_workers

BUSY = """
import time
from optimizer.parallel import in_workers
with in_workers(time.sleep, [0, 600, 600], 2) as results:
    for _ in results:
        print(flush=True)
"""


def test_a_killed_worker_is_a_plain_error():
    with pytest.raises(PermoptError, match="was killed"), in_workers(os._exit, [9], 2) as results:
        list(results)


def test_workers_end_with_their_parent():
    parent = subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE)
    parent.stdout.readline()
    parent.terminate()
    # The workers share the pipe, so it ends only when all of them have.
    assert parent.communicate(timeout=120)[0] == b""
