"""SIGTERM and SIGHUP end a command as Ctrl-C does, so that it removes its temporary files."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

#: Seconds that tidying up may take.
GRACE = 10


@contextmanager
def tidy_termination() -> Iterator[None]:
    """Unwind on either signal, and then die of it, as the sender expects.

    A signal that is already ignored, as under nohup, stays so.
    """
    received: list[int] = []

    def unwind(number: int, frame: FrameType | None) -> None:
        if received:  # `timeout` and a closing terminal both signal twice.
            return
        received.append(number)
        deadline = threading.Timer(GRACE, os._exit, [128 + number])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    caught = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        caught = []
    for number in caught:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
