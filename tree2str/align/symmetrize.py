"""From link posteriors to links."""

from collections.abc import Sequence

import numpy as np

from tree2str.align.grid import Grid
from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import kernel, step

SYMMETRIZATIONS = (
    "posterior",
    "forward",
    "backward",
    "intersection",
    "union",
    "grow-diag",
    "grow-diag-final",
    "grow-diag-final-and",
)
#: `posterior` links the cells whose mean posterior is above this.
THRESHOLD = 0.35
_NO_FINAL, _FINAL, _FINAL_AND = 0, 1, 2


def symmetrize(grid: Grid, forwards: Sequence[Array], backward: Array | None, how: str) -> Array:
    """Whether each cell is a link.

    `forwards` holds the posteriors of one or more models that make the target from the source,
    and `backward` those of a model that makes the source, if there is one.
    """
    if how == "posterior":
        posteriors = [*forwards] if backward is None else [*forwards, backward]
        return np.mean(posteriors, axis=0) > THRESHOLD
    rows, columns = grid.cell_tokens()
    one = _most_likely(np.mean(forwards, axis=0), columns)
    other = one if backward is None else _most_likely(backward, rows)
    plain = {"forward": one, "backward": other, "intersection": one & other, "union": one | other}
    if how in plain:
        return plain[how]
    links = plain["intersection"]
    linked = [np.zeros(len(side.values), bool) for side in (grid.source, grid.target)]
    linked[0][rows[links]] = linked[1][columns[links]] = True
    final = SYMMETRIZATIONS[-3:].index(how)
    _grow(grid, (one, other), final, links, linked[0], linked[1])
    return links


def with_fallback(grid: Grid, posteriors: Array, fallback: Array) -> Array:
    """One model's link posteriors, or another's for the pairs that the first cannot derive."""
    derived = np.add.reduceat(posteriors, grid.cell_starts[:-1]) > 0
    return np.where(np.repeat(derived, np.diff(grid.cell_starts)), posteriors, fallback)


def _most_likely(posteriors: Array, tokens: Array) -> Array:
    """For each token, its likeliest cell, unless no link is likelier."""
    best = 1 - np.bincount(tokens, posteriors)
    np.maximum.at(best, tokens, posteriors)
    cells = np.flatnonzero(posteriors >= best[tokens])
    chosen = np.zeros(len(posteriors), bool)
    chosen[cells[np.unique(tokens[cells], return_index=True)[1]]] = True
    return chosen


@kernel
def _grow(
    grid: Grid, sides: tuple[Array, Array], final: int, links: Array, sources: Array, targets: Array
) -> None:
    """Add either side's links beside those already made, where they link a new word."""
    for pair in range(len(grid.cell_starts) - 1):
        rows = sources[grid.source.starts[pair] : grid.source.starts[pair + 1]]
        columns = targets[grid.target.starts[pair] : grid.target.starts[pair + 1]]
        first = grid.cell_starts[pair]
        grown = True
        while grown:
            grown = False
            for row in range(len(rows)):
                for column in range(len(columns)):
                    cell = first + row * len(columns) + column
                    if (
                        (sides[0][cell] or sides[1][cell])
                        and not (rows[row] and columns[column])
                        and _has_neighbour(links[first:], row, column, len(rows), len(columns))
                    ):
                        links[cell] = rows[row] = columns[column] = grown = True
        if final == _NO_FINAL:
            continue
        for side in range(2):
            for row in range(len(rows)):
                for column in range(len(columns)):
                    cell = first + row * len(columns) + column
                    fresh = int(not rows[row]) + int(not columns[column])
                    if sides[side][cell] and fresh >= (1 if final == _FINAL else 2):
                        links[cell] = rows[row] = columns[column] = True


@step
def _has_neighbour(links: Array, row: int, column: int, rows: int, columns: int) -> bool:
    """Whether a cell, or one of the eight around it, is a link."""
    for near_row in range(max(row - 1, 0), min(row + 2, rows)):
        for near_column in range(max(column - 1, 0), min(column + 2, columns)):
            if links[near_row * columns + near_column]:
                return True
    return False
