"""Work on several cores, with the same results in the same order as on one."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from optimizer.errors import PermoptError

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Result = TypeVar("Result")

Work = Callable[[Sequence[Item]], list[Result]]
"""Gives the result for each of some items."""

_MOST_PROCESSES = 8
_SHARES_IN_HAND = 3
"""For each worker, so that none runs dry while this process does a share of its own."""

_workers_job: Callable[[slice], list[Any]]


@contextmanager
def in_parallel(
    work: Work[Item, Result], items: Sequence[Item], share_size: int, most_processes: int
) -> Iterator[Iterator[Result]]:
    """Gives the result for each item, worked out share by share in this process and others.

    `work` reaches each process only once, so it may carry much data. Nothing relies on fork.
    """
    shares = [slice(start, start + share_size) for start in range(0, len(items), share_size)]
    job = partial(_work_on_share, work, items)
    workers = min(os.cpu_count() or 1, _MOST_PROCESSES, most_processes, len(shares)) - 1
    if workers < 1 or not (pool := _pool(workers, job)):
        yield chain.from_iterable(map(job, shares))
        return

    from concurrent.futures import BrokenExecutor

    try:
        yield chain.from_iterable(_shared_out(job, deque(shares), pool, workers))
    except BrokenExecutor:
        raise PermoptError(
            "A worker process was killed, perhaps for lack of memory. Try again with less input."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _work_on_share(work: Work[Item, Result], items: Sequence[Item], share: slice) -> list[Result]:
    return work(items[share])


def _pool(workers: int, job: Callable[[slice], list[Any]]) -> Executor | None:
    from concurrent.futures import ProcessPoolExecutor

    # The pool's threads feed the workers, and must not wait long while this one computes.
    sys.setswitchinterval(0.001)
    try:
        return ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(job,))
    except (OSError, NotImplementedError):  # A sandbox without semaphores.
        return None


def _shared_out(
    job: Callable[[slice], list[Result]], left: deque[slice], pool: Executor, workers: int
) -> Iterator[list[Result]]:
    """The results in order. Rather than wait for one, this process takes the next share."""
    from concurrent.futures import Future

    begun: deque[Future[list[Result]]] = deque()
    while left or begun:
        in_hand = sum(not each.done() for each in begun)
        # Near the end a worker gets fewer, so that all finish together.
        if left and in_hand < min(_SHARES_IN_HAND * workers, len(left)):
            with _interrupts_deferred():
                begun.append(pool.submit(_do_workers_job, left.popleft()))
        elif left and not begun[0].done():
            begun.append(Future())
            begun[-1].set_result(job(left.popleft()))
        else:
            yield begun.popleft().result()


def collect_garbage_rarely() -> None:
    """permopt makes many small objects and hardly a cycle, so the usual pace only costs time."""
    gc.set_threshold(5_000_000)


def _start_worker(job: Callable[[slice], list[Any]]) -> None:
    import threading

    global _workers_job
    _workers_job = job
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


def _do_workers_job(share: slice) -> list[Any]:
    return _workers_job(share)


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
