"""Calls from many threads, gathered into batches."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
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
        self._pool = ThreadPoolExecutor(threads)

    def __call__(self, item: Item) -> Result:
        future: Future[Result] = Future()
        self._waiting.append((item, future))
        self._pool.submit(self._take_batch)
        return future.result()

    def _take_batch(self) -> None:
        batch = []
        for _ in range(self._most):
            try:
                batch.append(self._waiting.popleft())
            except IndexError:
                break
        if batch:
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
