"""Array shapes that every layer uses."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: An array with named fields. Kernels read them as attributes: `nodes[n].arity`.
Records: TypeAlias = Any


def record(**fields: Any) -> np.dtype[Any]:
    """The type of one record, laid out as C would.

    It does not carry NumPy's `aligned` flag, which a saved array loses: Numba would compile each
    kernel once for fresh arrays and again for loaded ones.
    """
    layout: Any = np.dtype(list(fields.items()), align=True).descr
    return np.lib.format.descr_to_dtype(layout)


@cache
def reuse_memory() -> None:
    """Keep one batch's freed arrays for the next, which then has no pages to fault in.

    glibc keeps up to twice the largest block under 32 MiB that was ever freed (see mallopt(3),
    M_MMAP_THRESHOLD). This one is never written to, so it costs nothing anywhere.
    """
    np.empty(30 << 20, np.uint8)


class Ragged(NamedTuple):
    """Rows of different lengths: row r is values[starts[r]:starts[r + 1]]."""

    starts: Array
    values: Array

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]], dtype: Any = np.int32) -> "Ragged":
        rows = list(rows)
        starts = offsets([len(row) for row in rows])
        return cls(starts, np.fromiter(chain.from_iterable(rows), dtype, starts[-1]))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets(lengths), np.concatenate([part.values for part in parts]))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Array:
        """The row of each value."""
        return np.arange(self.size).repeat(self.lengths)

    def row(self, index: int) -> Array:
        return self.values[self.starts[index] : self.starts[index + 1]]

    def rows(self) -> list[list[Any]]:
        values, starts = self.values.tolist(), self.starts.tolist()
        return [values[start:end] for start, end in zip(starts, starts[1:], strict=False)]

    def around_gaps(self, edge: int) -> tuple[Array, Array]:
        """The values before and after each gap in each row, with `edge` beyond the row's ends."""
        before = np.insert(self.values, self.starts[:-1], edge)
        return before, np.insert(self.values, self.starts[1:], edge)

    def between(self, first: int, end: int) -> "Ragged":
        """A copy of the rows from `first` up to `end`."""
        starts = self.starts[first : end + 1]
        return Ragged(starts - starts[0], self.values[starts[0] : starts[-1]].copy())

    def take(self, rows: Array) -> "Ragged":
        starts, places = self.places(rows)
        return Ragged(starts, self.values[places])

    def places(self, rows: Array) -> "Ragged":
        """For each of these rows, the indexes of its values."""
        firsts = self.starts[rows]
        return _runs(firsts, self.starts[rows + 1] - firsts)


def offsets(lengths: Any) -> Array:
    """Where each of some consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=starts[1:], dtype=np.int64)
    return starts


def ranges(firsts: Array, lengths: Array) -> Array:
    """range(first, first + length) for each pair, end to end."""
    return _runs(firsts, lengths).values


def _runs(firsts: Array, lengths: Array) -> Ragged:
    starts = offsets(lengths)
    return Ragged(starts, np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths))


def blocks(length: int, size: int = 1 << 16) -> Iterator[slice]:
    """Slices that cover a long array, so that the arrays made from each stay small."""
    return (slice(first, first + size) for first in range(0, length, size))


def pair_keys(high: Any, low: Any) -> Array:
    """Two 32-bit ids as one key that sorts by the first."""
    return (np.asarray(high, np.int64) << 32) | (np.asarray(low, np.int64) & 0xFFFFFFFF)


def split_keys(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def halves_of(keys: Array) -> tuple[Array, Array]:
    """`split_keys` as views, which take no memory and are not contiguous."""
    halves = keys.astype("<i8", copy=False).view("<i4")
    return halves[1::2], halves[::2]


def distinct(values: Array, *, overwrite: bool = False) -> Array:
    """np.unique by sorting, which is several times quicker than its hashing on wide keys."""
    values = values if overwrite else values.copy()
    values.sort()
    fresh = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=fresh[1:])
    return values[fresh]


def find_sorted(keys: Array, wanted: Array) -> Array:
    """The index of each wanted key among sorted keys, or -1."""
    if not len(keys):
        return np.full(np.shape(wanted), -1)
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[found] == wanted, found, -1)


def pick(values: Array, indexes: Array, default: Any = 0.0) -> Array:
    """values[indexes], with a default where the index is -1."""
    if not len(values):
        return np.full(np.shape(indexes), default)
    return np.where(indexes >= 0, values[indexes], default)


def best_in_groups(groups: Array, scores: Array, limit: int) -> Array:
    """Indexes of each group's `limit` highest scores, by group and then by falling score."""
    order = np.lexsort((-scores, groups))
    ordered = groups[order]
    return order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < limit]


def among_best(groups: Array, scores: Array, limit: int) -> Array:
    """Whether each score is among its group's `limit` highest. Only larger groups are sorted."""
    kept = np.bincount(groups)[groups] <= limit
    crowded = np.flatnonzero(~kept)
    kept[crowded[best_in_groups(groups[crowded], scores[crowded], limit)]] = True
    return kept


def unique_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows of 32-bit integers in rising order, and each row's index among them."""
    # The columns are the digits of one key, which is far quicker to sort than they are.
    keys, bound = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        least = int(column.min(initial=0))
        base = int(column.max(initial=0)) - least + 1
        if bound * base >= 1 << 63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, bound = keys * base + column - least, bound * base
    found, inverse = np.unique(keys, return_inverse=True)
    some = np.empty(len(found), np.int64)
    some[inverse] = np.arange(len(rows))
    return rows[some], inverse
