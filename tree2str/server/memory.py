"""Keeping a process that runs for months from growing."""

import ctypes
import gc
import platform
import threading
import time

#: Other commands collect garbage rarely. Here the cycles that each parse leaves would pile up.
COLLECTIONS = (2000, 5, 2)
#: Freed pages go back to the system this often.
TRIM_SECONDS = 5


def keep_memory_level() -> None:
    """Call it once all is loaded."""
    _collect_often()
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=_trim_forever, daemon=True).start()


def _collect_often() -> None:
    """What is loaded by now stays, so collections need not walk it.

    Python puts off a full collection until a quarter as many objects have aged as the last one
    left. One more, after the freeze, tells it how few those now are.
    """
    gc.freeze()
    gc.collect()
    gc.set_threshold(*COLLECTIONS)


def _trim_forever() -> None:
    """Each batch's arrays have other sizes, and glibc would keep every page that any has used."""
    libc = ctypes.CDLL(None)
    while True:
        time.sleep(TRIM_SECONDS)
        libc.malloc_trim(0)
