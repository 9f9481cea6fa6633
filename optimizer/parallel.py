"""Work on several cores, with the same results in the same order as on one."""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from optimizer.errors import PermoptError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 8
_LARGEST_BATCH = 16

_work: Callable[[Any], Any]


def workers_for(shares: int) -> int:
    """How many workers to use for work of so many `shares`, each worth starting one for."""
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, shares)
    return count if count > 1 else 0


@contextmanager
def in_workers(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Iterator[Result]]:
    """Gives `map(function, items)`, which `workers` processes start on at once.

    `function` reaches each worker only once, so it may carry much data. Nothing relies on fork.
    """
    if not workers or not items:
        yield map(function, items)
        return

    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    try:
        pool = ProcessPoolExecutor(
            min(workers, len(items)), initializer=_start, initargs=(function,)
        )
    except (OSError, NotImplementedError):  # A sandbox without semaphores.
        yield map(function, items)
        return
    try:
        batch = min(_LARGEST_BATCH, 1 + len(items) // (workers * _LARGEST_BATCH))
        with _interrupts_deferred():
            results = pool.map(_run, items, chunksize=batch)
        yield results
    except BrokenExecutor:
        raise PermoptError(
            "A worker process was killed, perhaps for lack of memory. Try again with less input."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def collect_garbage_rarely() -> None:
    """permopt makes many small objects and hardly a cycle, so the usual pace only costs time."""
    gc.set_threshold(5_000_000)


def _start(function: Callable[[Any], Any]) -> None:
    import threading

    global _work
    _work = function
    # Ctrl-C reaches the whole process group; only the parent should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    collect_garbage_rarely()


def _end_with_parent() -> None:
    """A parent that is killed, by SIGTERM for one, cannot stop its workers itself."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C cannot hit one that is still importing."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
