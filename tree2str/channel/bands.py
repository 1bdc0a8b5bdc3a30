"""Span matrices and their products.

A matrix holds a score for each span of the target. It is stored by diagonals: the span of `length`
words from `start` is at matrix + length * stride + start, where `matrix` is an offset into one
array of cells. A subtree can yield only so many words, so only the diagonals up to its `band`
exist. Each diagonal ends in at least LANES zeros, so vector loads need no remainder loop.
"""

from typing import NamedTuple

from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import step
from tree2str.runtime.lanes import LANES, add_products


class Space(NamedTuple):
    """Where one sentence pair's matrices live."""

    cells: Array
    words: int  # the target's length
    stride: int


#: A matrix is (offset, band).
Matrix = tuple[int, int]


@step
def stride_for(words: int) -> int:
    """The length of a diagonal: a cell for each start, then the zeros, in whole vectors."""
    return (words // LANES + 2) * LANES


@step
def extent(space: Space, matrix: Matrix) -> slice:
    """The cells of a matrix."""
    return slice(matrix[0], matrix[0] + (matrix[1] + 1) * space.stride)


@step
def clear(space: Space, matrix: Matrix) -> None:
    """matrix = 0."""
    cells = space.cells[extent(space, matrix)]
    for cell in range(len(cells)):
        cells[cell] = 0.0


@step
def add_scaled(space: Space, total: Matrix, weight: float, term: Matrix) -> None:
    """total += weight * term, for matrices of one band."""
    out, cells = space.cells[extent(space, total)], space.cells[extent(space, term)]
    for cell in range(len(cells)):
        out[cell] += weight * cells[cell]


@step
def dot(space: Space, left: Matrix, right: Matrix) -> float:
    """The sum over spans of left * right, for matrices of one band."""
    one, other = space.cells[extent(space, left)], space.cells[extent(space, right)]
    total = 0.0
    for cell in range(len(one)):
        total += one[cell] * other[cell]
    return total


@step
def multiply(space: Space, out: Matrix, left: Matrix, right: Matrix) -> None:
    """out[i, k] += the sum over j of left[i, j] * right[j, k]."""
    stride = space.stride
    for length in range(min(out[1], left[1] + right[1]) + 1):
        least = max(0, length - right[1])  # the left part's length runs from here
        count = min(length, left[1]) - least + 1
        first = left[0] + least * stride
        second = right[0] + (length - least) * stride + least
        for start in range(0, space.words - length + 1, LANES):
            target = out[0] + length * stride + start
            add_products(
                space.cells, target, first + start, stride, second + start, 1 - stride, count
            )


@step
def unmultiply(
    space: Space, outside: Matrix, left: Matrix, right: Matrix, to_left: int, to_right: int
) -> None:
    """Add the outside scores of `left` and `right`, given those of their product."""
    stride = space.stride
    for length in range(left[1] + 1):
        for start in range(0, space.words - length + 1, LANES):
            count = min(right[1], min(outside[1], space.words - start) - length) + 1
            cell = length * stride + start
            whole, rest = outside[0] + cell, right[0] + start + length
            add_products(space.cells, to_left + cell, whole, stride, rest, stride, count)
    for length in range(right[1] + 1):
        for start in range(0, space.words - length + 1, LANES):
            # A left part that would begin before the sentence reads the zeros of the row above.
            count = min(min(left[1], outside[1] - length), start + LANES - 1) + 1
            cell = length * stride + start
            whole, rest = outside[0] + cell, left[0] + start
            add_products(space.cells, to_right + cell, whole, stride - 1, rest, stride - 1, count)
