"""Open-addressing tables of 64-bit keys, for kernels. A table's size is a power of two."""

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step

EMPTY = -1


def table_size(entries: int) -> int:
    """A size that the entries fill to at most two thirds."""
    return 1 << (int(entries) * 3 // 2 + 1).bit_length()


def empty_table(entries: int) -> Array:
    return np.full(table_size(entries), EMPTY, np.int64)


@step
def times_golden(number: int) -> int:
    """The product with 2^64 over the golden ratio, wrapped around."""
    return int(np.int64(np.uint64(np.int64(number)) * np.uint64(0x9E3779B97F4A7C15)))


@step
def scramble(key: int) -> int:
    """Spread a key's bits. Different keys stay different."""
    bits = np.uint64(np.int64(times_golden(key)))
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return int(np.int64(bits ^ (bits >> np.uint64(32))))


@step
def extend(digest: int, value: int) -> int:
    """The digest of a sequence, from that of all but its last value. It is never negative."""
    return scramble(digest * 31 + value + 0x5BD1E995) & 0x7FFFFFFFFFFFFFFF


@step
def slot_of(keys: Array, key: int) -> int:
    """The slot that holds the key, or else the empty slot where it belongs."""
    mask = len(keys) - 1
    slot = scramble(key) & mask
    while keys[slot] != key and keys[slot] != EMPTY:
        slot = (slot + 1) & mask
    return slot


def find_keys(keys: Array, wanted: Array) -> Array:
    """`find_sorted`, for 64-bit keys. It is quicker where they are too many for the CPU's cache."""
    found = np.full(len(wanted), -1)
    if len(keys):
        _find_keys(keys, np.ascontiguousarray(wanted), found)
    return found


@kernel
def _find_keys(keys: Array, wanted: Array, found: Array) -> None:
    """Bisect for all the wanted keys in step, so that none waits for another's read of memory."""
    for index in range(len(wanted)):
        found[index] = 0
    size = len(keys)
    while size > 1:
        half = size >> 1
        for index in range(len(wanted)):
            found[index] += half * (keys[found[index] + half] <= wanted[index])  # without a branch
        size -= half
    for index in range(len(wanted)):
        if keys[found[index]] != wanted[index]:
            found[index] = -1


def number_keys(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order of first appearance, and each key's index among them.

    Several times quicker than np.unique with its inverse.
    """
    found, numbers = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    slots = np.full(table_size(len(keys)), EMPTY, np.int32)
    return found[: _number_keys(keys, slots, found, numbers)].copy(), numbers


@kernel
def _number_keys(keys: Array, slots: Array, found: Array, numbers: Array) -> int:
    """Fill `found` and `numbers`, and return how many keys differ. `slots` indexes `found`."""
    count, mask = 0, len(slots) - 1
    for index in range(len(keys)):
        slot = scramble(keys[index]) & mask
        while slots[slot] != EMPTY and found[slots[slot]] != keys[index]:
            slot = (slot + 1) & mask
        if slots[slot] == EMPTY:
            slots[slot], found[count] = count, keys[index]
            count += 1
        numbers[index] = slots[slot]
    return count
