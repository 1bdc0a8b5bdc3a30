"""Minimum error rate training (Och 2003): exact line searches over the pooled lists."""

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel
from tree2str.tuning.metrics import Metric
from tree2str.tuning.pool import Pool

MAX_SWEEPS = 6
RANDOM_DIRECTIONS = 10
#: A smaller gain in the metric ends the search.
LEAST_GAIN = 0.01
#: How far a weight may move in one round, as a share of the mean weight. The lists say nothing
#: of what lies far away, and the best point of an unbounded search often decodes to nonsense.
RADIUS = 0.5


def mert(pool: Pool, metric: Metric, weights: Array, random: np.random.Generator) -> Array:
    """Climb from the weights along each feature, and along random directions."""
    size, radius = len(weights), RADIUS * (np.abs(weights).mean() or 1)
    box = np.array([weights - radius, weights + radius])
    varied = pool.features.min(axis=1) < pool.features.max(axis=1)
    best = float(metric.score(pool.total(weights)))
    for _ in range(MAX_SWEEPS):
        start = best
        directions = np.vstack([np.eye(size), random.normal(size=(RANDOM_DIRECTIONS, size))])
        for direction in filter(np.any, random.permutation(directions) * varied):
            moving = direction != 0
            near, far = np.sort((box - weights)[:, moving] / direction[moving], axis=0)
            distance, score = line_search(pool, metric, weights, direction, near.max(), far.min())
            if score > best + LEAST_GAIN:
                weights, best = weights + distance * direction, score
        if best == start:
            break
    return weights


def line_search(
    pool: Pool, metric: Metric, weights: Array, direction: Array, low: float, high: float
) -> tuple[float, float]:
    """The best distance from `low` to `high` to move in a direction, and the score there."""
    size, sentences = len(pool.statistics), len(pool.starts) - 1
    firsts, points, swaps = np.empty(sentences, int), np.empty(size), np.empty((size, 2), int)
    heights, slopes = pool.scores(weights + low * direction), pool.scores(direction)
    count = _envelopes(pool.starts, heights, slopes, high - low, firsts, points, swaps)
    order = np.argsort(points[:count], kind="stable")
    losers, winners = swaps[order].T
    changes = pool.statistics[winners] - pool.statistics[losers]
    scores = metric.score(np.vstack([pool.statistics[firsts].sum(axis=0), changes]).cumsum(axis=0))
    ends = np.concatenate([[low], low + points[order], [high]])
    middles = (ends[:-1] + ends[1:]) / 2
    scores[np.diff(ends) < 1e-7] = -np.inf  # Rounding decides what wins in so narrow a gap.
    best = np.lexsort((np.abs(middles), -scores))[0]
    return float(middles[best]), float(scores[best])


@kernel
def _envelopes(
    starts: Array,
    heights: Array,
    slopes: Array,
    reach: float,
    firsts: Array,
    points: Array,
    swaps: Array,
) -> int:
    """Follow each sentence's top line from 0 to `reach`, noting where another overtakes it."""
    count = 0
    for sentence in range(len(firsts)):
        top = starts[sentence]
        for other in range(starts[sentence], starts[sentence + 1]):
            if heights[other] > heights[top]:
                top = other
        firsts[sentence] = top
        while True:
            point, winner = reach, -1
            for other in range(starts[sentence], starts[sentence + 1]):
                if slopes[other] > slopes[top]:
                    crossing = (heights[top] - heights[other]) / (slopes[other] - slopes[top])
                    if crossing < point:
                        point, winner = crossing, other
            if winner < 0:
                break
            points[count], swaps[count, 0], swaps[count, 1] = point, top, winner
            count, top = count + 1, winner
    return count
