"""One array in one file.

A file is a Zstandard stream of NumPy's .npy header and then blocks of elements. A block has the
first byte of each of its elements, then the second, and so on. Like bytes are then neighbours, and
take about half the room that they would in their elements.

If some columns are coded (see `columns.py`), other arrays come first in the stream: their CODING
records, and the dictionary of each column that holds ranks.

Formats 1 and 2 had plain .npy files, which can still be read.
"""

import io
import math
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.store.columns import (
    CODING,
    DIFFERENCES,
    PLAIN,
    RANKS,
    columns_of,
    differences,
    ranked,
)

ENDING = ".zst"
#: The elements in a block.
BLOCK = 1 << 16
_LEVEL = 3
#: A coded column takes longer to read, so it must save so many bytes of a block.
_LEAST_GAIN = BLOCK // 32
#: Zstandard's densest block is 4 bytes that stand for 128 KiB.
_MOST_EXPANSION = 1 << 15
#: A longer header of a plain file is refused by NumPy.
_LONGEST_HEADER = 10_100


def write_array(out: BinaryIO, array: Array) -> None:
    import zstandard

    elements, codings, dictionaries = _bytes_of(array), [], []
    ways = list(map(_best_way, columns_of(elements, array.dtype)))
    if set(ways) - {PLAIN}:
        elements = elements.copy()
    for number, column in enumerate(columns_of(elements, array.dtype)):
        if ways[number] == DIFFERENCES:
            column[:] = differences(column, BLOCK)
        elif ways[number] == RANKS:
            dictionary, column[:] = ranked(column)
            dictionaries.append(dictionary)
        if ways[number] != PLAIN:
            codings.append((number, ways[number]))
    with zstandard.ZstdCompressor(_LEVEL).stream_writer(out, closefd=False) as stream:
        if codings:
            for part in (np.array(codings, CODING), *dictionaries):
                _write_part(stream, part, _bytes_of(part))
        _write_part(stream, array, elements)


def _write_part(stream: Any, array: Array, elements: Array) -> None:
    """The array's header, and these bytes for its elements."""
    import zstandard

    header, npy = io.BytesIO(), np.lib.format
    npy.write_array_header_2_0(
        header,
        {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": array.shape},
    )
    stream.write(header.getvalue())
    for first in range(0, len(elements), BLOCK):
        for plane in elements[first : first + BLOCK].T:
            stream.write(plane.tobytes())
            stream.flush(zstandard.FLUSH_BLOCK)  # Each plane gets a code of its own.


def _best_way(column: Array) -> int:
    """By trying each on a block from the middle."""
    import zstandard

    def size(*parts: Array) -> int:
        planes = (plane for part in parts for plane in _bytes_of(part).T)
        return sum(len(zstandard.compress(plane.tobytes(), _LEVEL)) for plane in planes)

    if len(column) < BLOCK:
        return PLAIN
    sample = column[(len(column) - BLOCK) // 2 :][:BLOCK].copy()
    sizes = {
        PLAIN: size(sample) - _LEAST_GAIN,
        DIFFERENCES: size(differences(sample, BLOCK)),
        RANKS: size(*ranked(sample)),
    }
    return min(sizes, key=sizes.__getitem__)


def read_array(data: Array) -> Array:
    """From the bytes of a file that `write_array` wrote. Any others are a ValueError."""
    import zstandard

    most = _MOST_EXPANSION * len(data)
    try:
        with zstandard.ZstdDecompressor().stream_reader(data.data) as stream:
            first = _read_part(stream, most, {})
            if first.dtype != CODING:
                return first
            dictionaries = {
                number: _read_part(stream, most, {}) if way == RANKS else None
                for number, way in first.tolist()
            }
            return _read_part(stream, most, dictionaries)
    except (zstandard.ZstdError, IndexError, TypeError) as error:
        raise ValueError(str(error)) from None


def _read_part(stream: Any, most_bytes: int, coded: Mapping[int, Array | None]) -> Array:
    """The next array. coded[column] is its dictionary, or None if it holds differences."""
    shape, _, dtype = _read_header(stream)
    if math.prod(shape) * dtype.itemsize > most_bytes:
        raise ValueError("its header promises too much")
    array = np.empty(shape, dtype)
    elements = _bytes_of(array)
    for first in range(0, len(elements), BLOCK):
        block = elements[first : first + BLOCK]
        for plane in block.T:
            plane[:] = np.frombuffer(stream.read(len(plane)), np.uint8).reshape(len(plane))
        columns = columns_of(block, dtype)
        for number, dictionary in coded.items():
            column = columns[number]
            if dictionary is None:
                column[:] = column.cumsum()
            else:
                column[:] = dictionary.take(column.astype(np.intp))
    return array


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
