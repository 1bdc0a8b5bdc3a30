"""The HMM again, on sources whose words have been put in the target's likeliest order.

The HMM expects the next word to come from the next word. Between languages of different order that
is mostly false, and it links by position where it should not. Once the source is reordered, it is
mostly true.
"""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tree2str.align.estimation import Estimator
from tree2str.align.grid import Cooccurrences, Grid, Shard
from tree2str.align.models import Counts, WordModel, counts_of, model_of, summed
from tree2str.runtime.arrays import Array, Ragged, offsets, ranges
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers, together

log = logging.getLogger(__name__)

ITERATIONS = 3
FEW_ITERATIONS = 1  # for a large corpus


class Reordered(NamedTuple):
    """Some pairs with their source words in another order."""

    grid: Grid
    cells: Array  # [cell] the same two words' cell in the original grid

    @classmethod
    def of(cls, grid: Grid, orders: Ragged) -> "Reordered":
        """orders[pair] has its source positions in their new order."""
        order = orders.starts[orders.owners] + orders.values
        widths = grid.target.lengths[grid.source.owners]
        source = grid.source._replace(values=grid.source.values[order])
        return cls(grid._replace(source=source), ranges(offsets(widths)[order], widths))

    def shard(self, original: Shard) -> Shard:
        return Shard(self.grid, original.rows, original.cells[self.cells])

    def restored(self, values: Array) -> Array:
        """A value for each cell, by the cells of the original grid."""
        result = np.empty_like(values)
        result[self.cells] = values
        return result


def train_reordered_hmm(
    corpus: Cooccurrences,
    orders: Sequence[Lazy[Ragged]],
    *,
    start: Counts,
    estimator: Estimator,
    stash: Stash,
    workers: Workers,
) -> tuple[WordModel, Counts]:
    """The model, and the counts that gave it. orders[shard] is as in `Reordered.of`."""
    iterations = FEW_ITERATIONS if corpus.is_large else ITERATIONS
    log.info("Word alignment: reordered, both directions, %d iteration(s)", iterations)
    keys, items = corpus.keys, together(corpus.shards, orders)

    def count(model: WordModel) -> Counts:
        return summed(workers.map(_count_shard, items, model), corpus)

    counts = start
    for iteration in range(iterations):
        model = model_of(keys, counts, estimator, workers)
        counts = stash.get(f"reordered.{iteration}", Counts, partial(count, model))
        del model  # Two at once would be the peak of memory.
    return model_of(keys, counts, estimator, workers), counts


def _count_shard(item: tuple[Shard, Ragged], model: WordModel) -> tuple[Array, Counts]:
    """A link counts by the geometric mean of the two directions' posteriors."""
    original, order = item
    shard = Reordered.of(original.grid, order).shard(original)
    one, other = model.expect_shard(shard, markov=True)
    return shard.rows, counts_of(shard, np.sqrt(one.links * other.links), one, other, model)
