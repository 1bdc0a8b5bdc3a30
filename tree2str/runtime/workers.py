"""Shards of work, and threads that run them with the same result for any number of threads."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import require_range

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(jobs: int | None) -> int:
    """`jobs`, or by default every core that this process may use."""
    if jobs is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    require_range("jobs", jobs, 1, 1024)
    return jobs


def cut_shards(work: Array, budget: float) -> list[Array]:
    """Consecutive runs of indexes, each holding about `budget` of the estimated work."""
    shard = (np.cumsum(work) - work) // budget
    return np.split(np.arange(len(work)), np.flatnonzero(np.diff(shard)) + 1)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """`map` on threads. Each result is given as soon as it is due, even while `items` blocks."""
    workers = worker_count(jobs)
    if workers == 1:
        yield from map(function, items)
        return
    pending: queue.SimpleQueue[Future[Result] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(4 * workers)
    pool = ThreadPoolExecutor(workers)

    def feed() -> None:
        try:
            for item in items:
                room.acquire()
                pending.put(pool.submit(function, item))
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (due := pending.get()) is not None:
            if isinstance(due, BaseException):
                raise due
            yield due.result()
            room.release()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        room.release()  # A waiting feeder wakes, finds the pool shut, and ends.
