"""Links for the pairs whose words the corpus gives no way to tell apart."""

import numpy as np

from tree2str.align.grid import Grid
from tree2str.runtime.arrays import Array

#: A posterior above this prefers one link to all the others together.
DECIDED = 0.5


def with_ties_broken(grid: Grid, forward: Array, backward: Array) -> tuple[Array, Array]:
    """Each direction's posteriors, with such pairs linked in order, along their diagonal.

    Words that only ever occur together share their posteriors evenly, so that none would be linked.
    A pair is taken for one of these if none of its words has a decided link anywhere in the grid.
    """
    cells = np.flatnonzero(np.maximum(forward, backward) > DECIDED)
    tied = np.diff(np.searchsorted(cells, grid.cell_starts)) == 0
    if not tied.any():
        return forward, backward
    for side, tokens in zip((grid.source, grid.target), grid.cell_tokens(), strict=True):
        decided = np.isin(side.values, side.values[tokens[cells]])
        tied &= np.bincount(side.owners, decided, side.size) == 0
    forward, backward = forward.copy(), backward.copy()
    for pair in np.flatnonzero(tied).tolist():
        rows, columns = (len(side.row(pair)) for side in (grid.source, grid.target))
        steps = np.arange(longer := max(rows, columns))
        diagonal = np.zeros((rows, columns))
        diagonal[steps * rows // longer, steps * columns // longer] = 1
        own = slice(grid.cell_starts[pair], grid.cell_starts[pair + 1])
        forward[own] = (diagonal / diagonal.sum(axis=0)).ravel()
        backward[own] = (diagonal / diagonal.sum(axis=1, keepdims=True)).ravel()
    return forward, backward
