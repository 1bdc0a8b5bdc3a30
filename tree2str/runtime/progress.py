"""How far long work has come: a bar on a terminal, and now and then a plain line in a log.

Work that ends within a few seconds shows nothing, and never imports tqdm.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from threading import Lock, RLock
from time import monotonic
from typing import Any, ClassVar, TextIO, TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")

#: Seconds before anything is shown, and between two lines in a log.
DELAY, LOG_EVERY = 2.0, 15.0

_COUNTED = "{desc}{n} of {total} {unit}, {remaining} left"
_COUNTED_BAR = "{desc}{percentage:3.0f}%|{bar}| {n} of {total} {unit}, {remaining} left"
_UNCOUNTED = "{desc}{n} {unit}"

#: Of several pieces of work that overlap, only the first to last long enough is shown.
_showing = Lock()


class Console(logging.StreamHandler[TextIO]):
    """Writes messages. While it is `drawing` on a terminal, they go above a bar."""

    terminal: ClassVar[TextIO | None] = None
    bar: ClassVar[Any] = None

    @contextmanager
    def drawing(self, *, progress: bool) -> Iterator[None]:
        """Without `progress`, there is neither a bar nor a line."""
        Console.terminal, log.disabled = self.stream if self.stream.isatty() else None, not progress
        try:
            yield
        finally:
            if Console.bar is not None:  # Work that an error cut short.
                Console.bar.close()
            Console.terminal, log.disabled = None, False

    def emit(self, record: logging.LogRecord) -> None:
        bar = Console.bar
        with nullcontext() if bar is None else bar.external_write_mode(self.stream):
            super().emit(record)


def tracked(
    items: Iterable[Item],
    title: str,
    unit: str,
    total: Callable[[], int | None],
    size: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    """The same items, each of which stands for `size` units of finished work.

    `total` is asked only if the work turns out to be long. With None, no time is foretold.
    """
    start, done, remaining = monotonic(), 0, iter(items)
    for item in remaining:
        done += size(item)
        yield item
        is_long = monotonic() - start >= DELAY
        if is_long and log.isEnabledFor(logging.INFO) and _showing.acquire(blocking=False):
            break
    else:
        return
    try:
        kind = _Bar if Console.terminal else _Lines
        with closing(kind(f"{title}: " if title else "", unit, done, total())) as meter:
            for item in remaining:
                meter.advance(size(item))
                yield item
    finally:
        _showing.release()


class _Bar:
    def __init__(self, prefix: str, unit: str, done: int, total: int | None) -> None:
        from tqdm import tqdm

        tqdm.set_lock(RLock())  # Its own lock is for processes, and may start one to guard it.
        self._bar = Console.bar = tqdm(
            desc=prefix,
            unit=unit,
            initial=done,
            total=total and max(total, done),
            file=Console.terminal,
            bar_format=_COUNTED_BAR if total else _UNCOUNTED,
            dynamic_ncols=True,
            miniters=1,
            smoothing=0.05,
            leave=False,
        )

    def advance(self, size: int) -> None:
        if self._bar.total:
            self._bar.total = max(self._bar.total, self._bar.n + size)
        self._bar.update(size)

    def close(self) -> None:
        Console.bar = None
        self._bar.close()


class _Lines:
    """The time left is by the rate since the last line, since resumed work starts in a rush."""

    def __init__(self, prefix: str, unit: str, done: int, total: int | None) -> None:
        self._prefix, self._unit, self._done, self._total = prefix, unit, done, total
        self._logged_at, self._logged = monotonic(), done

    def advance(self, size: int) -> None:
        self._done += size
        if (elapsed := monotonic() - self._logged_at) < LOG_EVERY:
            return
        from tqdm import tqdm

        line = tqdm.format_meter(
            n=self._done,
            total=max(self._total, self._done) if self._total else 0,
            elapsed=elapsed,
            initial=self._logged,
            prefix=self._prefix,
            unit=self._unit,
            bar_format=_COUNTED if self._total else _UNCOUNTED,
        )
        log.info("%s", line)
        self._logged_at, self._logged = monotonic(), self._done

    def close(self) -> None:
        """A log keeps its lines."""
