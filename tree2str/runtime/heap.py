"""Giving freed memory back to the system, which glibc does not do from the middle of its heap."""

import ctypes
import platform
from functools import cache


def release_memory() -> None:
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
