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


class Window(NamedTuple):
    """The spans with a length and a start between these bounds, which are included."""

    shortest: int
    longest: int
    first: int
    last: int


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
def likely_spans(space: Space, outside: Matrix, inside: Matrix, least: float) -> Window:
    """The smallest window that has each span whose posterior, outside * inside, exceeds `least`."""
    shortest, longest, first, last = space.words + 1, -1, space.words, 0
    for length in range(inside[1] + 1):
        one, other = outside[0] + length * space.stride, inside[0] + length * space.stride
        if dot(space, (one, 0), (other, 0)) > least:  # Most diagonals have none.
            for start in range(space.words - length + 1):
                if space.cells[one + start] * space.cells[other + start] > least:
                    shortest, longest = min(shortest, length), length
                    first, last = min(first, start), max(last, start)
    return Window(shortest, longest, first, last)


@step
def unmultiply(
    space: Space,
    outside: int,
    window: Window,
    left: Matrix,
    right: Matrix,
    to_left: int,
    to_right: int,
) -> None:
    """Add the outside scores of `left` and `right`, given those of their product.

    The product's spans beyond the window may be left out.
    """
    cells, stride = space.cells, space.stride
    for length in range(max(window.shortest - right[1], 0), min(left[1], window.longest) + 1):
        least = max(window.shortest - length, 0)  # the right part's length runs from here
        for start in range(window.first, min(window.last, space.words - length) + 1, LANES):
            most = min(right[1], min(window.longest, space.words - start) - length)
            cell, skipped = length * stride + start, least * stride
            whole, rest = outside + cell + skipped, right[0] + start + length + skipped
            add_products(cells, to_left + cell, whole, stride, rest, stride, most - least + 1)
    for length in range(max(window.shortest - left[1], 0), min(right[1], window.longest) + 1):
        shortest, longest = max(window.shortest - length, 0), min(left[1], window.longest - length)
        end = min(window.last + longest, space.words - length) + 1
        for start in range(window.first + shortest, end, LANES):
            # A left part that would begin before the sentence reads the zeros of the row above.
            least = max(shortest, start - window.last)
            count = min(longest, start + LANES - 1 - window.first) - least + 1
            cell, skipped = length * stride + start, least * (stride - 1)
            whole, rest = outside + cell + skipped, left[0] + start + skipped
            add_products(cells, to_right + cell, whole, stride - 1, rest, stride - 1, count)
