"""Expectation maximisation for the three tables."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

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
from tree2str.runtime.workers import ordered_map

log = logging.getLogger(__name__)

#: A smaller posterior that some word was inserted at some node is not counted.
LEAST_INSERTED = 0.02
#: How many observations the even back-off of t counts for.
SMOOTHING = 0.5
#: The odds that EM starts with, that two sisters swap.
STARTING_ODDS = 0.5


class Fit(NamedTuple):
    """How well the tables that an iteration started with explain the corpus."""

    log_likelihood: float
    words: int  # target words in derivable pairs
    underivable: int

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_likelihood / max(self.words, 1))


class _Part(NamedTuple):
    """A shard, and the table row of each of its events."""

    shard: Shard
    trees: Ragged
    orders: Array
    contexts: Array


class ChannelTrainer:
    """A corpus indexed for EM. Counts are Events indexed by table row."""

    def __init__(
        self, corpus: Cooccurrences, trees: Sequence[EncodedTrees], sizes: tuple[int, int]
    ) -> None:
        self._keys, self._sizes = corpus.keys, sizes
        self._sources = split_keys(corpus.keys)[0]
        self._contexts = distinct(np.concatenate([distinct(part.contexts) for part in trees]))
        local = [unique_rows(part.sequences) for part in trees]
        self._sequences, rows = unique_rows(np.concatenate([found for found, _ in local]))
        order_counts = ORDER_COUNTS[widths_of(self._sequences)]
        self._order_starts = offsets(order_counts)
        self._parts = []
        firsts = offsets([len(found) for found, _ in local])
        for shard, part, (_, which), first in zip(
            corpus.shards, trees, local, firsts, strict=False
        ):
            row = rows[first + which]
            orders = ranges(self._order_starts[row], order_counts[row]).astype(np.int32)
            contexts = np.searchsorted(self._contexts, part.contexts).astype(np.int32)
            self._parts.append(_Part(shard, part.trees, orders, contexts))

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

    def _run(
        self, number: int, tables: ChannelTables, trust: Sequence[Array] | None, by_node: bool
    ) -> tuple[Array, Events]:
        shard, trees, orders, contexts = self._parts[number]
        chances = Events(
            tables.reorder.probabilities[orders],
            tables.insert.probabilities[contexts],
            tables.insert.word_probabilities[shard.grid.target.values],
            shard.gather(tables.translate.probabilities),
            tables.translate.delete_probabilities[shard.grid.source.values],
        )
        if trust is not None:
            chances.translate[:] *= trust[number]
        return inside_outside(shard.grid, trees, chances, by_node)

    def explain(
        self, tables: ChannelTables, jobs: int | None, trust: Sequence[Array] | None = None
    ) -> tuple[list[Array], InsertedWords]:
        """Each shard's link posteriors, and the words that are inserted in each place."""

        def explain_part(number: int) -> tuple[Array, InsertedWords]:
            shard, trees, _, contexts = self._parts[number]
            counts = self._run(number, tables, trust, by_node=True)[1]
            pairs = np.repeat(trees.owners, 2)
            starts = offsets(shard.grid.target.lengths[pairs])
            found = np.flatnonzero(counts.word > LEAST_INSERTED)
            place = np.searchsorted(starts, found, "right") - 1
            tokens = shard.grid.target.starts[pairs[place]] + found - starts[place]
            keys = pair_keys(2 * contexts[place // 2] + place % 2, shard.grid.target.values[tokens])
            return counts.translate.astype(np.float32), _summed(keys, counts.word[found])

        links, words = zip(*ordered_map(explain_part, range(len(self._parts)), jobs), strict=True)
        return list(links), _summed(*map(np.concatenate, zip(*words, strict=True)))

    def expect(
        self, tables: ChannelTables, jobs: int | None, trust: Sequence[Array] | None = None
    ) -> tuple[Events, Fit]:
        """Expected counts. trust[shard][cell], if given, weighs each possible link."""

        def expect_part(number: int) -> tuple[Array, Events]:
            log_likelihoods, counts = self._run(number, tables, trust, by_node=False)
            by_row = self._parts[number].shard.sum_by_row(counts.translate)
            return log_likelihoods, counts._replace(translate=by_row)

        totals = Events(
            np.zeros(self._order_starts[-1]),
            np.zeros((len(self._contexts), 3)),
            np.zeros(self._sizes[1]),
            np.zeros(len(self._keys)),
            np.zeros(self._sizes[0]),
        )
        log_likelihood, words, underivable = 0.0, 0, 0
        results = ordered_map(expect_part, range(len(self._parts)), jobs)
        for (shard, _, orders, contexts), (scores, counts) in zip(
            self._parts, results, strict=True
        ):
            np.add.at(totals.reorder, orders, counts.reorder)
            for side in range(3):
                np.add.at(totals.insert[:, side], contexts, counts.insert[:, side])
            np.add.at(totals.word, shard.grid.target.values, counts.word)
            totals.translate[shard.rows] += counts.translate
            np.add.at(totals.delete, shard.grid.source.values, counts.delete)
            derived = np.isfinite(scores)
            log_likelihood += float(scores[derived].sum())
            words += int(shard.grid.target.lengths[derived].sum())
            underivable += int((~derived).sum())
        return totals, Fit(log_likelihood, words, underivable)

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


def _summed(keys: Array, counts: Array) -> InsertedWords:
    keys, which = np.unique(keys, return_inverse=True)
    return InsertedWords(keys, np.bincount(which, counts, len(keys)))
