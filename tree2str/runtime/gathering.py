"""Calls from many threads, gathered into batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Gives a result for each item of a batch.
Work = Callable[[Sequence[Item]], Sequence[Result]]


class Gatherer(Generic[Item, Result]):
    """A batch is whatever came while the last one ran, so no item waits for company."""

    def __init__(self, workers: Sequence[Work[Item, Result]], *, most: int) -> None:
        """Each worker has a thread, and takes up to `most` items. The first idle one is used."""
        self._workers, self._most, self._lock = workers, most, Lock()
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._threads = [ThreadPoolExecutor(1) for _ in workers]
        self._idle = set(range(len(workers)))

    def __call__(self, item: Item) -> Result:
        future: Future[Result] = Future()
        with self._lock:
            self._waiting.append((item, future))
            if self._idle:  # With a task for each call, batches would leave ever more unused.
                worker = min(self._idle)
                self._threads[worker].submit(self._drain, worker)
                self._idle.remove(worker)
        return future.result()

    def _drain(self, worker: int) -> None:
        while True:
            with self._lock:
                size = min(len(self._waiting), self._most)
                batch = [self._waiting.popleft() for _ in range(size)]
                if not batch:
                    self._idle.add(worker)
                    return
            self._run(self._workers[worker], batch)

    def _run(self, work: Work[Item, Result], batch: list[tuple[Item, Future[Result]]]) -> None:
        """If a batch fails, each item is tried alone, so that only the bad one's caller suffers."""
        try:
            answered = list(zip(batch, work([item for item, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for entry in batch:
                    self._run(work, [entry])
        else:
            for (_, future), result in answered:
                future.set_result(result)
