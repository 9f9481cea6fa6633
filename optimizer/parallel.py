"""Work on several cores, with the same results in the same order as on one."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from optimizer.errors import PermoptError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

Work = Callable[[Sequence[Item]], list[Result]]
"""Gives the result for each of some items."""

_MOST_PROCESSES = 8

_work: Callable[[slice], list[Any]]


@contextmanager
def in_parallel(
    work: Work[Item, Result], items: Sequence[Item], share: int, most_processes: int
) -> Iterator[Iterator[Result]]:
    """Gives the result for each item, worked out `share` at a time by this process and others.

    `work` reaches each process only once, so it may carry much data. Nothing relies on fork.
    """
    shares = [slice(start, start + share) for start in range(0, len(items), share)]
    do = partial(_do, work, items)
    others = min(os.cpu_count() or 1, _MOST_PROCESSES, most_processes, len(shares)) - 1
    if others < 1 or not (pool := _pool(others, do)):
        yield chain.from_iterable(map(do, shares))
        return

    from concurrent.futures import BrokenExecutor

    try:
        with _interrupts_deferred():
            futures = {pool.submit(_run, each): each for each in shares}
        yield chain.from_iterable(_lending_a_hand(futures, do))
    except BrokenExecutor:
        raise PermoptError(
            "A worker process was killed, perhaps for lack of memory. Try again with less input."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _do(work: Work[Item, Result], items: Sequence[Item], share: slice) -> list[Result]:
    return work(items[share])


def _pool(workers: int, do: Callable[[slice], list[Any]]) -> Executor | None:
    from concurrent.futures import ProcessPoolExecutor

    # The pool's threads feed the workers, and must not wait long while this one computes.
    sys.setswitchinterval(0.001)
    try:
        return ProcessPoolExecutor(workers, initializer=_start, initargs=(do,))
    except (OSError, NotImplementedError):  # A sandbox without semaphores.
        return None


def _lending_a_hand(
    futures: dict[Future[Result], slice], do: Callable[[slice], Result]
) -> Iterator[Result]:
    """The results in order. Rather than wait for one, take a share that no worker has begun."""
    unclaimed = (future for future in futures if future.cancel())
    own: dict[Future[Result], Result] = {}
    for future in futures:
        while not future.done() and (taken := next(unclaimed, None)):
            own[taken] = do(futures[taken])
        yield own.pop(future) if future in own else future.result()


def collect_garbage_rarely() -> None:
    """permopt makes many small objects and hardly a cycle, so the usual pace only costs time."""
    gc.set_threshold(5_000_000)


def _start(do: Callable[[slice], list[Any]]) -> None:
    import threading

    global _work
    _work = do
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


def _run(share: slice) -> list[Any]:
    return _work(share)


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
