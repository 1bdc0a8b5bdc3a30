"""IBM Models 1 and 2 and the HMM, each trained in both directions at once.

The directions share one count for each pair of words: the mean of theirs in Model 1, and after
that only the links that they agree on (Liang, Taskar and Klein 2006).
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tree2str.align.estimation import Estimator
from tree2str.align.grid import Cooccurrences, Grid, Shard
from tree2str.align.posteriors import MOVES_SHAPE, Expectation, expect
from tree2str.runtime.arrays import Array, find_sorted, pick
from tree2str.runtime.workers import ordered_map

log = logging.getLogger(__name__)

#: The models in the order of training, each starting from the one before, with its iterations.
SCHEDULE = {"ibm1": 4, "ibm2": 1, "hmm": 4}
#: t(word | no word) for a word that training never saw.
UNSEEN = 1e-6
#: Pairs of words with a smaller expected count are not stored.
LEAST_COUNT = 1e-3


class WordModel(NamedTuple):
    """One model in both directions."""

    keys: Array  # pair_keys(source word, target word), rising
    forward: Array  # [row] t(target | source)
    backward: Array  # [row] t(source | target)
    forward_null: Array  # [target word] t(target | no word)
    backward_null: Array  # [source word]
    moves: Array  # [direction, *MOVES_SHAPE] weights of gaps or jumps

    def posteriors(self, grid: Grid, markov: bool, floors: Array) -> tuple[Array, Array]:
        """Each cell's link posterior, forwards and backwards, for any pairs.

        floors[cell] is t for two words that training never linked.
        """
        rows = find_sorted(self.keys, grid.cell_keys())
        forward, backward = (pick(table, rows, floors) for table in (self.forward, self.backward))
        one, other = self.expect(grid, forward, backward, markov)
        return one.links, other.links

    def expect(
        self, grid: Grid, forward: Array, backward: Array, markov: bool
    ) -> tuple[Expectation, Expectation]:
        def run(reverse: bool, emit: Array, null: Array, words: Array) -> Expectation:
            null = pick(null, np.where(words < len(null), words, -1), UNSEEN)
            emit, null = emit.astype(float, copy=False), null.astype(float, copy=False)
            return expect(grid, reverse, emit, null, self.moves[int(reverse)], markov)

        return (
            run(False, forward, self.forward_null, grid.target.values),
            run(True, backward, self.backward_null, grid.source.values),
        )

    def expect_shard(self, shard: Shard, markov: bool) -> tuple[Expectation, Expectation]:
        """The E-step, while the model still has a row for every pair of the corpus."""
        forward, backward = shard.gather(self.forward), shard.gather(self.backward)
        return self.expect(shard.grid, forward, backward, markov)

    def pruned(self, counts: Array) -> "WordModel":
        kept = counts >= LEAST_COUNT
        return self._replace(
            keys=self.keys[kept],
            forward=self.forward[kept].astype(np.float32),
            backward=self.backward[kept].astype(np.float32),
        )


def train_word_models(
    corpus: Cooccurrences, estimator: Estimator, frequencies: list[Array], jobs: int | None
) -> Iterator[tuple[str, WordModel, Array]]:
    """Each model in turn, with its name and the expected count of each pair of words."""
    even = np.ones((2, *MOVES_SHAPE))
    flat = np.ones(len(corpus.keys))
    model = WordModel(
        corpus.keys, flat, flat, np.ones_like(frequencies[1]), np.ones_like(frequencies[0]), even
    )
    for name, iterations in SCHEDULE.items():
        log.info("Word alignment: %s, both directions, %d iteration(s)", name, iterations)
        model = model._replace(moves=even)
        for _ in range(iterations):
            counts, unlinked, moves = _count(corpus, model, name == "hmm", name != "ibm1", jobs)
            forward_null, backward_null = ((lost + 0.1) / (lost + 0.1).sum() for lost in unlinked)
            model = WordModel(
                corpus.keys,
                estimator.probabilities(counts, backward=False),
                estimator.probabilities(counts, backward=True),
                forward_null,
                backward_null,
                even if name == "ibm1" else moves + 1,
            )
        yield name, model, counts


def _count(
    corpus: Cooccurrences, model: WordModel, markov: bool, agree: bool, jobs: int | None
) -> tuple[Array, list[Array], Array]:
    """Expected links by row, unlinked target and source words, and moves."""

    def count_shard(shard: Shard) -> tuple[Array, list[Array], Array]:
        one, other = model.expect_shard(shard, markov)
        links = one.links * other.links if agree else (one.links + other.links) / 2
        rows, columns = shard.grid.cell_tokens()
        lost = [1 - np.bincount(columns, one.links), 1 - np.bincount(rows, other.links)]
        return shard.sum_by_row(links), lost, np.stack([one.moves, other.moves])

    counts, moves = np.zeros(len(corpus.keys)), np.zeros_like(model.moves)
    unlinked = [np.zeros(len(model.forward_null)), np.zeros(len(model.backward_null))]
    results = ordered_map(count_shard, corpus.shards, jobs)
    for shard, (links, lost, moved) in zip(corpus.shards, results, strict=True):
        counts[shard.rows] += links
        np.add.at(unlinked[0], shard.grid.target.values, np.maximum(lost[0], 0))
        np.add.at(unlinked[1], shard.grid.source.values, np.maximum(lost[1], 0))
        moves += moved
    return counts, unlinked, moves
