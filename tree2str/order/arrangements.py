"""The best few orders of each head and its dependents, by the order model.

Twenty dependents have too many orders to list, so a beam builds them by inserting one word at a
time. A word is placed by its head and sisters, however far away it stood in the source.
"""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, offsets
from tree2str.runtime.jit import kernel, step

BEAM = 12


class Arrangements(NamedTuple):
    """Head h has counts[h] orders, best first, in the columns from starts[h] to starts[h + 1]."""

    words: Array  # [order, column]
    starts: Array
    counts: Array


def arrange(dependents: Ragged, gains: Array) -> Arrangements:
    """gains[a, b] is earned if a precedes b."""
    starts = offsets(dependents.lengths + 1)
    found = Arrangements(np.empty((BEAM, starts[-1]), int), starts, np.empty(len(gains), int))
    _arrange(
        dependents,
        gains,
        found,
        np.empty((BEAM, len(gains)), int),
        np.empty((2, BEAM)),
        np.empty((BEAM, 2), int),
    )
    return found


def best_orders(gains: Array) -> list[tuple[float, list[int]]]:
    """The best few orders of all the items, each with its summed gains less those of the best."""
    size = len(gains)
    found = arrange(Ragged(np.append(0, np.full(size, size - 1)), np.arange(1, size)), gains)
    orders = found.words[: found.counts[0], :size]
    first, second = np.triu_indices(size, 1)
    scores = gains[orders[:, first], orders[:, second]].sum(axis=1)
    return list(zip(np.minimum(scores - scores[0], 0).tolist(), orders.tolist(), strict=True))


@kernel
def _arrange(
    dependents: Ragged,
    gains: Array,
    found: Arrangements,
    previous: Array,
    scores: Array,
    moves: Array,
) -> None:
    for head in range(len(gains)):
        orders = found.words[:, found.starts[head] : found.starts[head + 1]]
        orders[0, 0], scores[0, 0], count = head, 0.0, 1
        for size in range(1, orders.shape[1]):
            word = dependents.values[dependents.starts[head] + size - 1]
            kept = 0
            for order in range(count):
                score = scores[0, order]
                for place in range(size):
                    previous[order, place] = orders[order, place]
                    score += gains[orders[order, place], word]
                for gap in range(size, -1, -1):
                    kept = _keep(scores[1], moves, kept, score, order, gap)
                    if gap > 0:
                        passed = orders[order, gap - 1]
                        score += gains[word, passed] - gains[passed, word]
            for order in range(kept):
                old, gap = moves[order, 0], moves[order, 1]
                for place in range(size):
                    orders[order, place + (place >= gap)] = previous[old, place]
                orders[order, gap], scores[0, order] = word, scores[1, order]
            count = kept
        found.counts[head] = count


@step
def _keep(scores: Array, moves: Array, kept: int, score: float, order: int, gap: int) -> int:
    """Insert a move among the best so far, and return how many there are."""
    place = kept
    while place > 0 and scores[place - 1] < score:
        place -= 1
        if place + 1 < len(scores):
            scores[place + 1] = scores[place]
            moves[place + 1, 0], moves[place + 1, 1] = moves[place, 0], moves[place, 1]
    if place < len(scores):
        scores[place], moves[place, 0], moves[place, 1] = score, order, gap
    return min(kept + 1, len(scores))
