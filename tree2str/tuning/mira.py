"""Batch k-best MIRA (Cherry and Foster 2012): small steps from feared candidates to hoped ones."""

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel
from tree2str.tuning.metrics import Metric
from tree2str.tuning.pool import Pool

EPOCHS = 30
#: The largest step that one sentence may cause, in multiples of its feature difference.
MAX_STEP = 0.001
#: How many epochs share one estimate of what each candidate is worth.
REFRESH = 5
#: The margin that a point of the metric is worth in one sentence. It sets the weights' scale.
GAIN_SCALE = 0.2


def mira(pool: Pool, metric: Metric, weights: Array, random: np.random.Generator) -> Array:
    """The average of the weights that the steps pass through, at its best epoch."""
    sentences = len(pool.starts) - 1
    rows = np.ascontiguousarray(pool.features.T)
    current, summed = weights.copy(), np.zeros(len(weights))
    best, best_score, average = weights, -np.inf, weights
    for epoch in range(EPOCHS):
        if epoch % REFRESH == 0:
            gains = _gains(pool, metric, average)
        _epoch(pool.starts, rows, gains, random.permutation(sentences), MAX_STEP, current, summed)
        average = summed / (sentences * (epoch + 1))
        if (score := float(metric.score(pool.total(average)))) > best_score:
            best, best_score = average, score
    return best


def _gains(pool: Pool, metric: Metric, weights: Array) -> Array:
    """The corpus score with each candidate in place of its sentence's winner, scaled up."""
    chosen = pool.statistics[pool.winners(weights)]
    others = np.repeat(chosen.sum(axis=0) - chosen, np.diff(pool.starts), axis=0)
    return metric.score(others + pool.statistics) * len(chosen) * GAIN_SCALE


@kernel
def _epoch(
    starts: Array,
    rows: Array,
    gains: Array,
    order: Array,
    max_step: float,
    weights: Array,
    summed: Array,
) -> None:
    """For each sentence in `order`, take hope = argmax(w.f + gain) and fear = argmax(w.f - gain).

    With d = f(hope) - f(fear) and loss = gain(hope) - gain(fear) - w.d, the weights move by
    min(max_step, loss / |d|^2) * d. `rows` is [candidate, feature]; `summed` adds up each w.
    """
    for sentence in order:
        hope = fear = starts[sentence]
        hope_value = fear_value = -np.inf
        for candidate in range(starts[sentence], starts[sentence + 1]):
            score = 0.0
            for feature in range(len(weights)):
                score += weights[feature] * rows[candidate, feature]
            if score + gains[candidate] > hope_value:
                hope, hope_value = candidate, score + gains[candidate]
            if score - gains[candidate] > fear_value:
                fear, fear_value = candidate, score - gains[candidate]
        loss, norm = gains[hope] - gains[fear], 0.0
        for feature in range(len(weights)):
            difference = rows[hope, feature] - rows[fear, feature]
            loss -= weights[feature] * difference
            norm += difference * difference
        size = min(max_step, loss / norm) if loss > 0 and norm > 0 else 0.0
        for feature in range(len(weights)):
            weights[feature] += size * (rows[hope, feature] - rows[fear, feature])
            summed[feature] += weights[feature]
