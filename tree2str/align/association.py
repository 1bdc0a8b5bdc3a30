"""How many links between two words their sentences alone can account for."""

import numpy as np

from tree2str.align.grid import Cooccurrences, Shard
from tree2str.runtime.arrays import Array, Ragged, blocks, halves_of, pair_keys, split_keys
from tree2str.runtime.workers import Workers


def words_brought(corpus: Cooccurrences, source: Ragged, target: Ragged, workers: Workers) -> Array:
    """[row] how many uses of the target word all those of the source word bring with them.

    With x and y the two words' counts in a pair, each use brings cov(x, y) / var(x). A word that
    every sentence has equally often tells nothing, and may bring any number.
    """
    brought = corpus.summed(workers.map(_count_cells, corpus.shards))  # so far, the sum of x * y
    uses, target_uses = np.bincount(source.values), np.bincount(target.values)
    keys, in_sentence = np.unique(pair_keys(source.values, source.owners), return_counts=True)
    variance = np.bincount(split_keys(keys)[0], in_sentence**2) - uses**2 / source.size
    one, other = halves_of(corpus.keys)
    varies, scales = variance > 0.5, uses / np.maximum(variance, 0.5)
    for rows in blocks(len(brought)):
        words = one[rows]
        covariance = brought[rows] - uses[words] * target_uses[other[rows]] / source.size
        brought[rows] = np.where(varies[words], covariance * scales[words], np.inf)
    return brought


def _count_cells(shard: Shard, _: None) -> tuple[Array, Array]:
    return shard.rows, shard.sum_by_row(np.ones(len(shard.cells)))
