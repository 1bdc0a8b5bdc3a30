"""The best ways to choose one entry from each of several lists, whose scores add up."""

from collections.abc import Sequence

import numpy as np

from tree2str.runtime.arrays import Array


def best_combinations(scores: Sequence[Array], count: int) -> Array:
    """[combination, list] the entry chosen. At most `count`, and none twice.

    The first takes each list's first entry, which minimum Bayes risk may have put there.
    The others follow by their total score.
    """
    totals, rounds = np.zeros(1), []
    for own in scores:
        order = (-own).argsort(kind="stable")
        # The ith best so far with the jth best entry is no better than i * j - 1 other pairs.
        widths = np.minimum(count // np.arange(1, len(totals) + 1), len(order))
        earlier = np.repeat(np.arange(len(totals)), widths)
        entries = order[np.arange(len(earlier)) - (widths.cumsum() - widths)[earlier]]
        sums = totals[earlier] + own[entries]
        kept = (-sums).argsort(kind="stable")[:count]
        totals = sums[kept]
        rounds.append((earlier[kept], entries[kept]))
    chosen, rows = np.zeros((len(totals), len(scores)), int), np.arange(len(totals))
    for column, (earlier, entries) in reversed(list(enumerate(rounds))):
        chosen[:, column], rows = entries[rows], earlier[rows]
    firsts = np.zeros((1, len(scores)), int)
    return np.vstack([firsts, chosen[chosen.any(axis=1)]])[:count]
