"""Calls from many threads, gathered into batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gatherer(Generic[Item, Result]):
    """A batch is whatever came while the last one ran, so no item waits for company."""

    def __init__(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], *, most: int, threads: int
    ) -> None:
        """`work` gives a result for each of up to `most` items."""
        self._work, self._most = work, most
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()
        self._pool, self._idle, self._lock = ThreadPoolExecutor(threads), threads, Lock()

    def __call__(self, item: Item) -> Result:
        future: Future[Result] = Future()
        with self._lock:
            self._waiting.append((item, future))
            if self._idle:  # With a task for each call, batches would leave ever more unused.
                self._pool.submit(self._drain)
                self._idle -= 1
        return future.result()

    def _drain(self) -> None:
        while True:
            with self._lock:
                size = min(len(self._waiting), self._most)
                batch = [self._waiting.popleft() for _ in range(size)]
                if not batch:
                    self._idle += 1
                    return
            self._run(batch)

    def _run(self, batch: list[tuple[Item, Future[Result]]]) -> None:
        """If a batch fails, each item is tried alone, so that only the bad one's caller suffers."""
        try:
            answered = list(zip(batch, self._work([item for item, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for entry in batch:
                    self._run([entry])
        else:
            for (_, future), result in answered:
                future.set_result(result)
