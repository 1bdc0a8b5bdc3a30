"""Sentence pairs as grids with a cell for each source word and target word."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, blocks, distinct, halves_of, offsets, pair_keys
from tree2str.runtime.jit import kernel
from tree2str.runtime.stash import Stash
from tree2str.runtime.tallies import add_at, gathered, number_pairs, sums_by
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
        return self.spread(*(np.arange(len(side.values)) for side in (self.source, self.target)))

    def cell_words(self) -> tuple[Array, Array]:
        """For each cell, its source word and its target word."""
        return self.spread(self.source.values, self.target.values)

    def cell_keys(self) -> Array:
        return pair_keys(*self.cell_words())

    def spread(self, by_source: Array, by_target: Array) -> tuple[Array, Array]:
        """From a value for each token of either side, the same for each cell."""
        rows, columns = (
            np.empty(self.cell_starts[-1], own.dtype) for own in (by_source, by_target)
        )
        _spread(self.source.starts, self.target.starts, by_source, by_target, rows, columns)
        return rows, columns

    def matrix(self, cells: Array, pair: int) -> Array:
        """One pair's part of a value for each cell, as [source word, target word]."""
        shape = len(self.source.row(pair)), len(self.target.row(pair))
        return cells[self.cell_starts[pair] : self.cell_starts[pair + 1]].reshape(shape)


@kernel
def _spread(
    sources: Array, targets: Array, by_source: Array, by_target: Array, rows: Array, columns: Array
) -> None:
    """Fill `rows` and `columns`. `sources` and `targets` have where each pair's tokens start."""
    cell = 0
    for pair in range(len(sources) - 1):
        own = by_target[targets[pair] : targets[pair + 1]]
        for value in by_source[sources[pair] : sources[pair + 1]]:
            row, column = rows[cell:], columns[cell:]
            for position in range(len(own)):
                row[position], column[position] = value, own[position]
            cell += len(own)


class Shard(NamedTuple):
    """A grid whose cells know their row in the corpus's table of word pairs."""

    grid: Grid
    rows: Array  # the table rows that occur here, by source word
    cells: Array  # for each cell, an index into `rows`, of two bytes if that is enough

    def gather(self, table: Array) -> Array:
        """[cell] its row's value, in double precision."""
        return gathered(gathered(table, self.rows), self.cells)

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
    keys = _all_keys(grids, workers)  # They are quick to find again, and would fill the disk.
    shards = stash.map("shards", Shard, _index, grids, _by_source(keys), workers)
    words = sum(len(shard.load().grid.source.values) for shard in shards)
    return Cooccurrences(keys, shards, is_large=words > MANY_WORDS)


def _all_keys(grids: Sequence[Grid | Lazy[Grid]], workers: Workers) -> Array:
    """The distinct keys, with the repeats of only some shards in memory at once."""
    keys = np.zeros(0, np.int64)
    for run in blocks(len(grids), _SHARDS_AT_ONCE):
        keys = np.concatenate([keys, *workers.map(_keys_of, grids[run])])
        keys = distinct(keys, overwrite=True)
    return keys


def _keys_of(grid: Grid, _: None) -> Array:
    pairs = number_pairs(*grid.cell_words())
    return pair_keys(pairs.firsts, pairs.seconds)


def _by_source(keys: Array) -> Ragged:
    """[source word] the target words of its rows, rising."""
    sources, targets = halves_of(keys)
    words = np.arange(sources.max(initial=0) + 2)
    return Ragged(keys.searchsorted(pair_keys(words, 0)), targets.copy())


def _index(grid: Grid, table: Ragged) -> Shard:
    sources, targets, cells = number_pairs(*grid.cell_words())
    rows = np.empty(len(sources), np.int32)
    _find_rows(table, sources, targets, rows)
    return Shard(grid, rows, cells.astype(np.uint16) if len(rows) <= 1 << 16 else cells)


@kernel
def _find_rows(table: Ragged, sources: Array, targets: Array, rows: Array) -> None:
    """Fill `rows`, for pairs of words that come grouped by source word. All are in the table.

    A group is bisected for in step, so that none waits for another's read of memory.
    """
    first = 0
    while first < len(rows):
        source, end = sources[first], first
        while end < len(rows) and sources[end] == source:
            rows[end] = table.starts[source]
            end += 1
        size = table.starts[source + 1] - table.starts[source]
        while size > 1:
            half = size >> 1
            for index in range(first, end):
                rows[index] += half * (table.values[rows[index] + half] <= targets[index])
            size -= half
        first = end


def count_links(
    corpus: Cooccurrences, links: Sequence[Lazy[Array]], workers: Workers, least: float = 0.0
) -> Array:
    """[row] the sum of links[shard][cell] over its cells, with `least` added to each."""
    return corpus.summed(workers.map(_count_links, together(corpus.shards, links), least))


def _count_links(item: tuple[Shard, Array], least: float) -> tuple[Array, Array]:
    shard, links = item
    return shard.rows, shard.sum_by_row(links + least)


def unlinked_counts(
    keys: Array, links: Array, frequencies: Sequence[Array], least: float = 0.05
) -> list[Array]:
    """[source | target][word] the uses that links[row] leave over, and at least a share of all."""
    return [
        np.maximum(frequency - sums_by(words, links, len(frequency)), least * frequency)
        for words, frequency in zip(halves_of(keys), frequencies, strict=True)
    ]
