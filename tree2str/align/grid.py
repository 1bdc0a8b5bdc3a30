"""Sentence pairs as grids with a cell for each source word and target word."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, distinct, halves_of, offsets, pair_keys, ranges
from tree2str.runtime.stash import Stash
from tree2str.runtime.tallies import add_at, sums_by
from tree2str.runtime.workers import Lazy, Workers, cut_shards, together

CELLS_PER_SHARD = 200_000
#: With more source words than this, EM has so much evidence that it needs fewer iterations.
MANY_WORDS = 1_000_000
_SHARDS_AT_ONCE = 200


class Grid(NamedTuple):
    """Some pairs. The cell of source word i and target word j in pair p is at
    cell_starts[p] + i * (target length) + j."""

    source: Ragged
    target: Ragged
    cell_starts: Array

    @classmethod
    def of(cls, source: Ragged, target: Ragged) -> "Grid":
        return cls(source, target, offsets(source.lengths * target.lengths))

    def cell_tokens(self) -> tuple[Array, Array]:
        """For each cell, the index of its word in source.values and in target.values."""
        pair = self.source.owners
        widths = self.target.lengths[pair]
        return np.repeat(np.arange(len(pair)), widths), ranges(self.target.starts[pair], widths)

    def cell_keys(self) -> Array:
        rows, columns = self.cell_tokens()
        return pair_keys(self.source.values[rows], self.target.values[columns])

    def matrix(self, cells: Array, pair: int) -> Array:
        """One pair's part of a value for each cell, as [source word, target word]."""
        shape = len(self.source.row(pair)), len(self.target.row(pair))
        return cells[self.cell_starts[pair] : self.cell_starts[pair + 1]].reshape(shape)


class Shard(NamedTuple):
    """A grid whose cells know their row in the corpus's table of word pairs."""

    grid: Grid
    rows: Array  # the table rows that occur here, rising
    cells: Array  # for each cell, an index into `rows`

    def gather(self, table: Array) -> Array:
        """[cell] its row's value, in double precision."""
        return table.take(self.rows).astype(float, copy=False).take(self.cells)

    def sum_by_row(self, values: Array) -> Array:
        return sums_by(self.cells, values, len(self.rows))


class Cooccurrences(NamedTuple):
    """A bitext in shards, and the pairs of words that share a sentence pair."""

    keys: Array  # pair_keys(source word, target word), rising
    shards: Sequence[Lazy[Shard]]
    is_large: bool = False  # whether it has over MANY_WORDS

    @property
    def precision(self) -> type[np.floating[Any]]:
        """Of the tables with a value for each row, which are most of a large corpus's memory."""
        return np.float32 if self.is_large else np.float64

    def summed(self, parts: Iterable[tuple[Array, Array]]) -> Array:
        """[row] the total, from each shard's rows and its values for them."""
        totals = np.zeros(len(self.keys), self.precision)
        for rows, values in parts:
            add_at(totals, rows, values)
        return totals


def cut_grids(source: Ragged, target: Ragged) -> list[tuple[Array, Grid]]:
    """The sentence numbers and the grid of each shard."""
    parts = cut_shards(source.lengths * target.lengths, CELLS_PER_SHARD)
    return [(part, Grid.of(source.take(part), target.take(part))) for part in parts]


def index_cooccurrences(
    grids: Sequence[Grid | Lazy[Grid]], stash: Stash, workers: Workers
) -> Cooccurrences:
    @cache
    def local() -> list[Lazy[Shard]]:
        return stash.map("cells", Shard, _index, grids, None, workers)

    keys = stash.get("keys.0", Array, lambda: _all_keys(local()))
    if not (shards := stash.finished("shards", Shard, len(grids))):
        shards = stash.map("shards", Shard, _locate, local(), keys, workers)
    stash.discard("cells")
    words = sum(len(shard.load().grid.source.values) for shard in shards)
    return Cooccurrences(keys, shards, is_large=words > MANY_WORDS)


def _all_keys(shards: Sequence[Lazy[Shard]]) -> Array:
    """The distinct keys, with the repeats of only some shards in memory at once."""
    keys = np.zeros(0, np.int64)
    for first in range(0, len(shards), _SHARDS_AT_ONCE):
        more = [shard.load().rows for shard in shards[first : first + _SHARDS_AT_ONCE]]
        keys = np.concatenate([keys, *more])
        del more
        keys = distinct(keys, overwrite=True)
    return keys


def _index(grid: Grid, _: None) -> Shard:
    """A shard with keys in place of rows."""
    keys, cells = np.unique(grid.cell_keys(), return_inverse=True)
    return Shard(grid, keys, cells.astype(np.int32))


def _locate(shard: Shard, keys: Array) -> Shard:
    return shard._replace(rows=np.searchsorted(keys, shard.rows).astype(np.int32))


def count_links(
    corpus: Cooccurrences, links: Sequence[Lazy[Array]], workers: Workers, least: float = 0.0
) -> Array:
    """[row] the sum of links[shard][cell] over its cells, with `least` added to each."""
    return corpus.summed(workers.map(_count_links, together(corpus.shards, links), least))


def _count_links(item: tuple[Shard, Array], least: float) -> tuple[Array, Array]:
    shard, links = item
    return shard.rows, shard.sum_by_row(links + least)


def unlinked_counts(keys: Array, links: Array, frequencies: Sequence[Array]) -> list[Array]:
    """[source | target][word] the uses that links[row] leave over, and at least a twentieth."""
    return [
        np.maximum(frequency - sums_by(words, links, len(frequency)), 0.05 * frequency)
        for words, frequency in zip(halves_of(keys), frequencies, strict=True)
    ]
