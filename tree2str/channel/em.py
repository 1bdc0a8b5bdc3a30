"""Expectation maximisation for the three tables."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2str.align.grid import Cooccurrences, Shard
from tree2str.channel.encoding import EncodedTrees
from tree2str.channel.inside_outside import Events, inside_outside
from tree2str.channel.orders import INVERSIONS, ORDER_COUNTS
from tree2str.channel.tables import (
    ChannelTables,
    InsertedWords,
    InsertTable,
    ReorderTable,
    TranslateTable,
    widths_of,
)
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    distinct,
    offsets,
    pair_keys,
    ranges,
    split_keys,
    unique_rows,
)
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers, together

#: A smaller posterior that some word was inserted at some node is not counted.
LEAST_INSERTED = 0.02
#: How many observations the even back-off of t counts for.
SMOOTHING = 0.5
#: The odds that EM starts with, that two sisters swap.
STARTING_ODDS = 0.5
#: Training skips less likely orders of three or four children, where most of its work would lie.
LEAST_ORDER = 0.005


class Fit(NamedTuple):
    """How well the tables that an iteration started with explain the corpus."""

    log_likelihood: float
    words: int  # target words in derivable pairs
    underivable: int

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_likelihood / max(self.words, 1))


class Expected(NamedTuple):
    counts: Events  # indexed by table row
    fit: Fit


class Part(NamedTuple):
    """A shard's trees, and the table row of each of their events."""

    trees: Ragged
    orders: Array
    contexts: Array


class ChannelTrainer:
    """A corpus indexed for EM."""

    def __init__(
        self,
        corpus: Cooccurrences,
        trees: Sequence[Lazy[EncodedTrees]],
        sizes: tuple[int, int],
        stash: Stash,
        workers: Workers,
    ) -> None:
        self._keys, self._sizes, self._workers = corpus.keys, sizes, workers
        self._sources = split_keys(corpus.keys)[0]
        sequences, contexts = zip(*workers.map(_survey, trees), strict=True)
        self._contexts = distinct(np.concatenate(contexts))
        self._sequences = unique_rows(np.concatenate(sequences))[0]
        self._order_starts = offsets(ORDER_COUNTS[widths_of(self._sequences)])
        known = self._sequences, self._order_starts, self._contexts
        self._shards, self.parts = (
            corpus.shards,
            stash.map("parts", Part, _locate, trees, known, workers),
        )

    def start(self, links: Array, frequencies: Sequence[Array]) -> ChannelTables:
        """Tables from a word model's expected links.

        Nothing in the data says where a dropped word went, so orders start out favouring its
        staying where it was.
        """
        deleted, inserted = (
            np.maximum(frequency - np.bincount(words, links, len(frequency)), 0.05 * frequency)
            for words, frequency in zip(split_keys(self._keys), frequencies, strict=True)
        )
        insert = np.tile([0.8, 0.1, 0.1], (len(self._contexts), 1))
        swaps = [INVERSIONS[width] for width in widths_of(self._sequences)]
        reorder = 100 * STARTING_ODDS ** np.concatenate([np.zeros(0), *swaps])
        return self.maximise(Events(reorder, insert, inserted, links, deleted))

    def expect(self, tables: ChannelTables, trust: Sequence[Any], exact: bool = False) -> Expected:
        """trust[shard] weighs each possible link: a number, or one for each cell."""
        totals = Events(
            np.zeros(self._order_starts[-1]),
            np.zeros((len(self._contexts), 3)),
            np.zeros(self._sizes[1]),
            np.zeros(len(self._keys)),
            np.zeros(self._sizes[0]),
        )
        fit, items = Fit(0.0, 0, 0), together(self._shards, self.parts, trust)
        for rows, (counts, part) in self._workers.map(_expect, items, probabilities(tables, exact)):
            totals.translate[rows] += counts.translate
            for name in ("reorder", "insert", "word", "delete"):
                getattr(totals, name)[:] += getattr(counts, name)
            fit = Fit._make(total + more for total, more in zip(fit, part, strict=True))
        return Expected(totals, fit)

    def maximise(self, counts: Events, smoothing: float = 1.0) -> ChannelTables:
        """The tables that the counts give. With no smoothing, their plain relative frequencies."""
        linked = np.bincount(self._sources, counts.translate, self._sizes[0])
        usual = (counts.delete.sum() + 1) / (counts.delete.sum() + linked.sum() + 2)
        weight = SMOOTHING * smoothing + 1e-30
        totals = linked + counts.delete + weight
        translate = TranslateTable(
            self._keys,
            (counts.translate + weight * (1 - usual) / self._sizes[1]) / totals[self._sources],
            counts.translate,
            (counts.delete + weight * usual) / totals,
            counts.delete,
        )
        return ChannelTables(
            ReorderTable.estimate(self._sequences, counts.reorder, smoothing),
            InsertTable.estimate(self._contexts, counts.insert, counts.word, smoothing),
            translate,
        )


def probabilities(tables: ChannelTables, exact: bool = False) -> Events:
    """The tables' probabilities by row. Unless `exact`, without wide nodes' rare orders."""
    r, sizes = tables.reorder.probabilities, np.diff(tables.reorder.starts)
    skipped = (r < LEAST_ORDER) & np.repeat(sizes > 2, sizes) & (not exact)
    return Events(
        np.where(skipped, 0, r),
        tables.insert.probabilities,
        tables.insert.word_probabilities,
        tables.translate.probabilities,
        tables.translate.delete_probabilities,
    )


def explain(shard: Shard, part: Part, trust: Any, table: Events) -> tuple[Array, InsertedWords]:
    """A shard's link posteriors, and the words that it has inserted in each place."""
    counts = inside_outside(shard.grid, part.trees, _chances(shard, part, trust, table), True)[1]
    target, pairs = shard.grid.target, np.repeat(part.trees.owners, 2)
    starts = offsets(target.lengths[pairs])
    found = np.flatnonzero(counts.word > LEAST_INSERTED)
    place = np.searchsorted(starts, found, "right") - 1
    words = target.values[target.starts[pairs[place]] + found - starts[place]]
    keys = pair_keys(2 * part.contexts[place // 2] + place % 2, words)
    return counts.translate, InsertedWords.summed(keys, counts.word[found])


def _survey(encoded: EncodedTrees, _: None) -> tuple[Array, Array]:
    return unique_rows(encoded.sequences)[0], distinct(encoded.contexts)


def _locate(encoded: EncodedTrees, known: tuple[Array, Array, Array]) -> Part:
    sequences, starts, contexts = known
    rows = unique_rows(np.concatenate([sequences, encoded.sequences]))[1][len(sequences) :]
    orders = ranges(starts[rows], np.diff(starts)[rows]).astype(np.int32)
    return Part(encoded.trees, orders, np.searchsorted(contexts, encoded.contexts).astype(np.int32))


def _chances(shard: Shard, part: Part, trust: Any, table: Events) -> Events:
    return Events(
        table.reorder[part.orders],
        table.insert[part.contexts],
        table.word[shard.grid.target.values],
        shard.gather(table.translate) * trust,
        table.delete[shard.grid.source.values],
    )


def _expect(item: tuple[Shard, Part, Any], table: Events) -> tuple[Array, Expected]:
    """A shard's rows of t, and its counts, which for t are of those rows alone."""
    shard, part, _ = item
    scores, counts = inside_outside(shard.grid, part.trees, _chances(*item, table))
    sides = [np.bincount(part.contexts, side, len(table.insert)) for side in counts.insert.T]
    by_row = Events(
        np.bincount(part.orders, counts.reorder, len(table.reorder)),
        np.column_stack(sides),
        np.bincount(shard.grid.target.values, counts.word, len(table.word)),
        shard.sum_by_row(counts.translate),
        np.bincount(shard.grid.source.values, counts.delete, len(table.delete)),
    )
    derived = np.isfinite(scores)
    words = int(shard.grid.target.lengths[derived].sum())
    return shard.rows, Expected(
        by_row, Fit(float(scores[derived].sum()), words, int((~derived).sum()))
    )
