"""Lossless ways to turn a column of an array into small numbers, which compress better.

A column is one numeric field of an array's records, or the whole of a plain array. Its values are
taken as unsigned integers, whatever they stand for.
"""

from typing import Any

import numpy as np

from tree2str.runtime.arrays import Array, record
from tree2str.runtime.hashing import number_keys

#: A value is stored as it is, as its difference from the one before it in its block, or as its rank
#: in a dictionary of the column's values.
PLAIN, DIFFERENCES, RANKS = range(3)
CODING = record(coded_column=np.uint16, way=np.uint16)


def columns_of(elements: Array, dtype: np.dtype[Any]) -> list[Array]:
    """Views of the columns that are wider than a byte. `elements` is [element, byte]."""
    fields = [field[:2] for field in dtype.fields.values()] if dtype.fields else [(dtype, 0)]
    return [
        elements[:, offset : offset + kind.itemsize].view(f"<u{kind.itemsize}")[:, 0]
        for kind, offset in fields
        if kind.kind in "iuf" and kind.itemsize in (2, 4, 8)
    ]


def differences(column: Array, block: int) -> Array:
    """The first value of each block stays as it is."""
    result = np.diff(column, prepend=column[:1])
    result[::block] = column[::block]
    return result


def ranked(column: Array) -> tuple[Array, Array]:
    """The dictionary, commonest first and then rising, and each value's rank in it."""
    keys, numbers = number_keys(column.astype(np.int64))
    order = np.lexsort((keys, -np.bincount(numbers)))
    ranks = np.empty(len(order), column.dtype)
    ranks[order] = np.arange(len(order))
    return keys[order].astype(column.dtype), ranks[numbers]
