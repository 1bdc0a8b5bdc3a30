"""One array in one file.

A file is a Zstandard stream of NumPy's .npy header and then blocks of elements. A block has the
first byte of each of its elements, then the second, and so on. Like bytes are then neighbours, and
take about half the room that they would in their elements.

Formats 1 and 2 had plain .npy files, which can still be read.
"""

import io
import math
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from tree2str.runtime.arrays import Array

ENDING = ".zst"
#: The elements in a block.
BLOCK = 1 << 16
_LEVEL = 3
#: Zstandard's densest block is 4 bytes that stand for 128 KiB.
_MOST_EXPANSION = 1 << 15
#: A longer header of a plain file is refused by NumPy.
_LONGEST_HEADER = 10_100


def write_array(out: BinaryIO, array: Array) -> None:
    import zstandard

    header, npy = io.BytesIO(), np.lib.format
    npy.write_array_header_2_0(
        header,
        {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": array.shape},
    )
    elements = _bytes_of(array)
    with zstandard.ZstdCompressor(_LEVEL).stream_writer(out, closefd=False) as stream:
        stream.write(header.getvalue())
        for first in range(0, len(elements), BLOCK):
            for plane in elements[first : first + BLOCK].T:
                stream.write(plane.tobytes())
                stream.flush(zstandard.FLUSH_BLOCK)  # Each plane gets a code of its own.


def read_array(data: Array) -> Array:
    """From the bytes of a file that `write_array` wrote. Any others are a ValueError."""
    import zstandard

    try:
        with zstandard.ZstdDecompressor().stream_reader(data.data) as stream:
            shape, _, dtype = _read_header(stream)
            if math.prod(shape) * dtype.itemsize > _MOST_EXPANSION * len(data):
                raise ValueError("its header promises too much")
            array = np.empty(shape, dtype)
            elements = _bytes_of(array)
            for first in range(0, len(elements), BLOCK):
                for plane in elements[first : first + BLOCK].T:
                    found = np.frombuffer(stream.read(len(plane)), np.uint8)
                    plane[:] = found.reshape(len(plane))
            return array
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None


def read_plain_array(data: Array) -> Array:
    """A view of the bytes of a .npy file. Any others are a ValueError."""
    stream = io.BytesIO(data[:_LONGEST_HEADER].data)
    shape, fortran_order, dtype = _read_header(stream)
    order: Any = "F" if fortran_order else "C"
    try:
        return np.ndarray(shape, dtype, data, offset=stream.tell(), order=order)
    except (TypeError, OverflowError):
        raise ValueError("it is cut short") from None


def _read_header(stream: Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether the order is Fortran's, and the type."""
    npy = np.lib.format
    try:
        major, _ = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(stream)
    except (TypeError, SyntaxError, TokenError, OverflowError):
        raise ValueError("it has no header") from None
    if dtype.hasobject:
        raise ValueError("its bytes would be taken for pointers")
    return shape, fortran_order, dtype


def _bytes_of(array: Array) -> Array:
    """[element, byte]"""
    return array.reshape(-1).view(np.uint8).reshape(-1, array.itemsize)
