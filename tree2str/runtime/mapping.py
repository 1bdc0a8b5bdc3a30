"""Files as arrays of bytes that are paged in when read, and hold no file descriptor.

Before Python 3.13, `mmap` keeps a descriptor for each map. A model is some eighty files, and
macOS gives a process 256 descriptors.
"""

import ctypes
import mmap
import os
import sys
import weakref
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from tree2str.runtime.arrays import Array


def map_file(file: BinaryIO) -> Array:
    """The bytes of a file that is not empty. They outlast its closing, and its deletion.

    The map is copy-on-write, since Numba would compile each kernel again for read-only arrays.
    """
    if sys.platform == "win32":  # There a map holds a handle, of which there is no shortage.
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
    return np.asarray(_Pages(file.fileno()))


class _Pages:
    """They are unmapped when the last array over them is gone."""

    def __init__(self, descriptor: int) -> None:
        size, libc = os.fstat(descriptor).st_size, _libc()
        protection = mmap.PROT_READ | mmap.PROT_WRITE
        address = libc.mmap(None, size, protection, mmap.MAP_PRIVATE, descriptor, 0)
        if address == ctypes.c_void_p(-1).value:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        release: Any = weakref.finalize(self, libc.munmap, address, size)
        release.atexit = False  # Other threads may still be reading then.
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "typestr": "|u1",
            "shape": (size,),
        }


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    pointer, size, integer = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    libc.mmap.argtypes = [pointer, size, integer, integer, integer, ctypes.c_long]
    libc.mmap.restype = pointer
    libc.munmap.argtypes = [pointer, size]
    return libc
