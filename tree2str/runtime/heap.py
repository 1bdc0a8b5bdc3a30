"""Giving freed memory back to the system, which glibc does not do from the middle of its heap."""

import ctypes
import platform
from functools import cache

#: From glibc's malloc.h.
_M_ARENA_MAX = -8


def release_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


def share_one_heap() -> None:
    """Call it before any thread starts.

    glibc would give each thread a heap of its own, whose free end is not trimmed. It would stay as
    large as the largest batch so far had made it.
    """
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
