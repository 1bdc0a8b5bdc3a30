"""Items in batches, without keeping any waiting for others that have not arrived."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Generic, TypeVar

Item = TypeVar("Item")


class ReadAhead(Generic[Item]):
    """Takes up to `limit` items early, on a thread of its own. An error is raised in its turn."""

    def __init__(self, items: Iterable[Item], limit: int) -> None:
        self._taken: queue.SimpleQueue[tuple[Item] | BaseException | None] = queue.SimpleQueue()
        self._room, self._closed = threading.Semaphore(limit), False
        threading.Thread(target=self._read, args=(items,), daemon=True).start()

    def __iter__(self) -> Iterator[Item]:
        while (due := self._taken.get()) is not None:
            if isinstance(due, BaseException):
                raise due
            yield due[0]
            self._room.release()

    @property
    def ready(self) -> bool:
        """Whether the next item, or the end, is there to be had."""
        return not self._taken.empty()

    def close(self) -> None:
        self._closed = True
        self._room.release()

    def _read(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                self._taken.put((item,))
                self._room.acquire()
                if self._closed:
                    return
            self._taken.put(None)
        except BaseException as error:
            self._taken.put(error)


def batches(
    items: Iterable[Item],
    size: Callable[[Item], int],
    budget: int,
    ready: Callable[[], bool] = lambda: True,
) -> Iterator[list[Item]]:
    """Runs of items whose sizes add up to at most `budget`, or single larger ones.

    A batch ends early if no further item is `ready`, or if reading one fails.
    """
    batch: list[Item] = []
    total = 0
    try:
        for item in items:
            if batch and total + size(item) > budget:
                yield batch
                batch, total = [], 0
            batch.append(item)
            total += size(item)
            if not ready():
                yield batch
                batch, total = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def live_batches(
    items: Iterable[Item], size: Callable[[Item], int], budget: int
) -> Iterator[list[Item]]:
    """`batches`, of items that may be slow to come."""
    with closing(ReadAhead(items, budget)) as ahead:
        yield from batches(ahead, size, budget, lambda: ahead.ready)
