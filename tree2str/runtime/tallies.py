"""Sums and numberings over tens of millions of rows, without NumPy's 64-bit copies of them."""

from typing import Any, NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, offsets
from tree2str.runtime.jit import kernel


@kernel
def add_at(totals: Array, places: Array, values: Array) -> None:
    """totals[places[n]] += values[n], for each n in turn. The places are not checked."""
    for index in range(len(places)):
        totals[places[index]] += values[index]


def gathered(values: Array, places: Array) -> Array:
    """values[places], in double precision. The places are not checked."""
    found = np.empty(len(places))
    _gather(values, places, found)
    return found


@kernel
def _gather(values: Array, places: Array, found: Array) -> None:
    for index in range(len(places)):
        found[index] = values[places[index]]


def sums_by(groups: Array, values: Array, size: int, dtype: Any = float) -> Array:
    """[group] the sum of its values. The groups are numbered from 0 up to `size`."""
    totals = np.zeros(size, dtype)
    add_at(totals, groups, values)
    return totals


class NumberedPairs(NamedTuple):
    firsts: Array  # [distinct pair] rising
    seconds: Array
    numbers: Array  # [given pair] its index among those


def number_pairs(firsts: Array, seconds: Array) -> NumberedPairs:
    """The distinct pairs of some ids, which must not be negative. It takes no sort."""
    starts = offsets(np.bincount(firsts))
    order = np.empty(len(firsts), np.int32)
    found = NumberedPairs(*(np.empty(len(firsts), np.int32) for _ in range(3)))
    latest = np.full(seconds.max(initial=0) + 1, -1)
    count = _number_pairs(firsts, seconds, starts, order, latest, found)
    return NumberedPairs(found.firsts[:count], found.seconds[:count], found.numbers)


@kernel
def _number_pairs(
    firsts: Array, seconds: Array, starts: Array, order: Array, latest: Array, found: NumberedPairs
) -> int:
    """Fill `found`, and return how many pairs differ.

    The pairs are put in `order` of their first ids, each id's from starts[id] on. Then
    latest[second id] is the number of the last pair that had it.
    """
    for index in range(len(firsts)):
        order[starts[firsts[index]]] = index
        starts[firsts[index]] += 1
    count = 0
    for index in order:
        first, second = firsts[index], seconds[index]
        if latest[second] < 0 or found.firsts[latest[second]] != first:
            found.firsts[count], found.seconds[count], latest[second] = first, second, count
            count += 1
        found.numbers[index] = latest[second]
    return count
