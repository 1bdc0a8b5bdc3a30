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


class _Beam(NamedTuple):
    """Work space for inserting one more word."""

    orders: Array  # [order, place] as they were before it
    scores: Array  # [order] their summed gains
    moves: Array  # [rank, order | gap] the best places for it
    move_scores: Array  # [rank]


def arrange(dependents: Ragged, gains: Array) -> Arrangements:
    """The best orders of each word and its dependents. gains[a, b] is earned if a precedes b."""
    starts = offsets(dependents.lengths + 1)
    found = Arrangements(np.empty((BEAM, starts[-1]), int), starts, np.empty(len(gains), int))
    beam = _Beam(
        orders=np.empty((BEAM, len(gains)), int),
        scores=np.empty(BEAM),
        moves=np.empty((BEAM, 2), int),
        move_scores=np.empty(BEAM),
    )
    _arrange(dependents, gains, found, beam)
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
def _arrange(dependents: Ragged, gains: Array, found: Arrangements, beam: _Beam) -> None:
    """Start from each head alone, and try each dependent in every gap of the best orders so far."""
    for head in range(len(gains)):
        orders = found.words[:, found.starts[head] : found.starts[head + 1]]
        orders[0, 0], beam.scores[0], count = head, 0.0, 1
        for size in range(1, orders.shape[1]):
            word = dependents.values[dependents.starts[head] + size - 1]
            kept = 0
            for order in range(count):
                score = beam.scores[order]
                for place in range(size):
                    beam.orders[order, place] = orders[order, place]
                    score += gains[orders[order, place], word]
                for gap in range(size, -1, -1):
                    kept = _keep(beam.move_scores, beam.moves, kept, score, order, gap)
                    if gap > 0:
                        passed = orders[order, gap - 1]
                        score += gains[word, passed] - gains[passed, word]
            for order in range(kept):
                old, gap = beam.moves[order, 0], beam.moves[order, 1]
                for place in range(size):
                    orders[order, place if place < gap else place + 1] = beam.orders[old, place]
                orders[order, gap], beam.scores[order] = word, beam.move_scores[order]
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
