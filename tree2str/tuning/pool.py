"""The n-best lists of all tuning rounds so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, offsets
from tree2str.runtime.jit import kernel


class Pool(NamedTuple):
    starts: Array  # [sentence + 1] its candidates follow
    features: Array  # [feature, candidate] float32
    statistics: Array  # [candidate, statistic]

    @classmethod
    def of(cls, lists: Sequence[Array], feature_count: int) -> "Pool":
        """From each sentence's rows of features followed by statistics."""
        rows = np.concatenate(lists)
        features = np.ascontiguousarray(rows[:, :feature_count].T)
        return cls(
            offsets([len(part) for part in lists]), features, rows[:, feature_count:].astype(float)
        )

    def scores(self, weights: Array) -> Array:
        """Each candidate's model score."""
        scores = np.zeros(self.features.shape[1])
        _weigh(self.features, weights, scores)
        return scores

    def winners(self, weights: Array) -> Array:
        """Each sentence's best candidate."""
        scores, firsts = self.scores(weights), self.starts[:-1]
        best = np.flatnonzero(
            scores == np.repeat(np.maximum.reduceat(scores, firsts), np.diff(self.starts))
        )
        return best[np.searchsorted(best, firsts)]

    def total(self, weights: Array) -> Array:
        """The statistics of the corpus that the weights choose."""
        return self.statistics[self.winners(weights)].sum(axis=0)


def merge(old: Array, new: Array) -> Array:
    """Rows of both, without the new ones that are there already."""
    known = {row.tobytes() for row in old}
    return np.concatenate([old, new[[row.tobytes() not in known for row in new]]])


@kernel
def _weigh(features: Array, weights: Array, scores: Array) -> None:
    """Not a BLAS call, whose sums would depend on its number of threads."""
    for feature in range(len(weights)):
        weight, values = weights[feature], features[feature]
        if weight != 0:
            for candidate in range(len(scores)):
                scores[candidate] += weight * values[candidate]
