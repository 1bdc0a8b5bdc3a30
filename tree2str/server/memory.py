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
#: From glibc's malloc.h.
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts.

    glibc would give each thread a heap of its own, whose free end is not trimmed. It would stay as
    large as the largest batch so far had made it.
    """
    if _has_glibc():
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def collect_often() -> None:
    """Call it once all is loaded. That stays, so collections need not walk it.

    Python puts off a full collection until a quarter as many objects have aged as the last one
    left. One more, after the freeze, tells it how few those now are.
    """
    gc.freeze()
    gc.collect()
    gc.set_threshold(*COLLECTIONS)


def keep_trimming() -> None:
    """Each batch's arrays have other sizes, and glibc would keep every page that any has used."""
    if _has_glibc():
        threading.Thread(target=_trim_forever, daemon=True).start()


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def _trim_forever() -> None:
    libc = ctypes.CDLL(None)
    while True:
        time.sleep(TRIM_SECONDS)
        libc.malloc_trim(0)
