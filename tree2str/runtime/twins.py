"""Forked copies of this process, for work that holds the GIL.

A twin starts with all that is loaded, and shares those pages until one side writes to them.
"""

import logging
import multiprocessing
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

log = logging.getLogger(__name__)

#: Windows has no fork, and after one the system libraries of macOS are not safe to call.
CAN_FORK = sys.platform == "linux"


class NoAnswer(Exception):
    """The twin is busy or gone, or its call raised. The caller can do the work itself."""


class Twin:
    """It calls methods of its own copy of an object, one at a time, and ends with this process."""

    def __init__(self, owner: object, prepare: Callable[[], None]) -> None:
        """Make it before any other thread starts. `prepare` is the first thing that it does."""
        context, self._lock = multiprocessing.get_context("fork"), Lock()
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(
            target=self._answer_calls, args=(owner, prepare, far_end), daemon=True
        )
        self._process.start()
        far_end.close()

    def call(self, method: Callable[..., Any], *arguments: Any, wait: bool = True) -> Any:
        """The method's result, or NoAnswer. Without `wait`, that comes at once if it is busy."""
        if not self._lock.acquire(blocking=wait):
            raise NoAnswer
        try:
            if self._pipe.closed:
                raise NoAnswer
            self._pipe.send((method, arguments))
            succeeded, result = self._pipe.recv()
        except (EOFError, OSError):
            self._end("a process has died, perhaps for lack of memory")
            raise NoAnswer from None
        finally:
            self._lock.release()
        if not succeeded:
            raise NoAnswer
        return result

    def give_up(self, reason: str) -> None:
        """End it with a warning, unless it has ended already."""
        with self._lock:
            if not self._pipe.closed:
                self._end(reason)

    def _end(self, reason: str) -> None:
        log.warning("%s. The others go on", reason)
        self._pipe.close()
        self._process.kill()
        self._process.join()

    def _answer_calls(self, owner: object, prepare: Callable[[], None], pipe: Connection) -> None:
        """Until the pipe closes, as it does when the first process ends in any way."""
        self._pipe.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal sends these to every process.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        prepare()
        try:
            while True:
                method, arguments = pipe.recv()
                try:
                    answer = True, method(owner, *arguments)
                except Exception:
                    answer = False, None
                pipe.send(answer)
        except (EOFError, OSError):
            return
