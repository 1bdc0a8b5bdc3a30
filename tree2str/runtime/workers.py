"""Shards of work, and workers that run them with the same result for any number of workers."""

import gc
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.batching import ReadAhead
from tree2str.runtime.errors import require_range
from tree2str.runtime.progress import tracked

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_JOBS = 1024
#: A corpus is millions of tuples with no cycle, which the collector would keep scanning.
RARE_COLLECTIONS = (200_000, 50, 1000)
#: For worker processes. loky would take a parser that one has loaded for a leak, and restart it.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": str(1 << 50)}


def worker_count(jobs: int | None) -> int:
    """`jobs`, or by default every core that this process may use, within a container's quota."""
    if jobs is None:
        from loky import cpu_count

        return cpu_count()
    return require_range("jobs", jobs, 1, MAX_JOBS)


def cut_shards(work: Array, budget: float) -> list[Array]:
    """Consecutive runs of indexes, each holding about `budget` of the estimated work."""
    shard = (np.cumsum(work) - work) // budget
    return np.split(np.arange(len(work)), np.flatnonzero(np.diff(shard)) + 1)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on threads. Each result is given as soon as it is due, even while `items` blocks.

    Its progress is shown if `items` has a length.
    """
    results = _in_order(function, items, threads)
    return tracked(results, "", "parts", items.__len__) if isinstance(items, Sized) else results


def _in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        submitted = (pool.submit(function, item) for item in items)
        with closing(ReadAhead(submitted, 4 * threads)) as due:
            yield from (future.result() for future in due)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class Lazy(Generic[Item]):
    """An item that is read or made only when a worker is about to need it."""

    load: Callable[[], Item]

    def then(self, function: Callable[[Item], Result]) -> "Lazy[Result]":
        return Lazy(lambda: function(self.load()))


def together(*columns: Iterable[Any]) -> list[Lazy[tuple[Any, ...]]]:
    """`zip`, for columns that may hold lazy items."""
    return [Lazy(partial(load_all, row)) for row in zip(*columns, strict=True)]


def loaded(item: Any) -> Any:
    return item.load() if isinstance(item, Lazy) else item


def load_all(row: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(map(loaded, row))


class Workers:
    """Threads on this machine. Subclasses run the same pure functions elsewhere."""

    #: Whether an item costs so much to send that small ones should go in batches.
    remote = False

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs or worker_count(None)

    def map(
        self, function: Callable[[Any, Any], Result], items: Iterable[Any], shared: Any = None
    ) -> Iterator[Result]:
        """function(item, shared) for each item, in order. `function` is a module's own."""
        return ordered_map(lambda item: function(loaded(item), shared), items, self.jobs)

    def expect(self, function: Callable[..., Any]) -> None:
        """Get ready for a `map` of this function, while the caller does something else."""

    def close(self) -> None:
        """End what `expect` started, if no `map` has."""

    def for_python(self) -> "Workers":
        """Workers for code that holds the GIL."""
        return _Processes(self.jobs) if self.jobs > 1 else self

    def for_mixed(self) -> "Workers":
        """Workers for code that often holds the GIL: one more, to run while another waits."""
        return Workers(self.jobs + 1) if self.jobs > 1 else self

    def beside(self, function: Callable[[], Result]) -> Callable[[], Result]:
        """Start a serial stage on a spare thread. Calling what is returned gives its result."""
        if self.jobs == 1:
            return cache(function)
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future.result


class _Processes(Workers):
    """They last for one `map`."""

    @cached_property
    def _pool(self) -> Any:
        from loky import ProcessPoolExecutor  # Unlike the standard one, it never imports __main__.

        # Idle processes end by themselves, in case this one is killed.
        return ProcessPoolExecutor(self.jobs, timeout=10, initializer=_settle_in, env=_ENVIRONMENT)

    def expect(self, function: Callable[..., Any]) -> None:
        pool = self._pool
        with _holding_back_interrupts():
            for _ in range(self.jobs):
                pool.submit(callable, function)  # Unpickling it imports its module.

    def close(self) -> None:
        if pool := self.__dict__.pop("_pool", None):
            pool.shutdown(kill_workers=True)

    def for_python(self) -> Workers:
        return self

    def map(
        self, function: Callable[[Any, Any], Result], items: Iterable[Any], shared: Any = None
    ) -> Iterator[Result]:
        try:
            self.expect(function)
            pool = self._pool
            yield from ordered_map(  # Each process has its next item waiting.
                lambda item: pool.submit(function, loaded(item), shared).result(),
                items,
                2 * self.jobs,
            )
        finally:
            self.close()


@contextmanager
def _holding_back_interrupts() -> Iterator[None]:
    """Processes started meanwhile never see Ctrl-C, which would print a traceback from each."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it later would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*RARE_COLLECTIONS)
