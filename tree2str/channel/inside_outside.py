"""Inside-outside for the channel model, as matrix algebra over target spans.

The paper's graph has a major node for each tree node and target span, with an inside probability β
and an outside probability α. Here a tree node's β is one matrix, β[start, end], and the paper's sum
over partitions of a span is a product of matrices:

    β'(leaf)  = t(NULL | source word) on empty spans, t(target word | source word) on single words
    β'(node)  = Σ over orders ρ of r(ρ) β(first child in ρ) ... β(last child in ρ)
    β(node)   = n(none) β' + n(left) W β' + n(right) β' W

β' is the inside before insertion, and W holds w(target word) on single words. P(target | tree) is
the root's β of the whole sentence. The outside pass runs the same steps backwards, but only
through the spans that are at all likely.

Two scalings keep long pairs inside the range of a float: each target word's probabilities are
divided by their largest, and each node's matrix by its sum.
"""

import math
from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.channel.bands import (
    Matrix,
    Space,
    add_scaled,
    clear,
    dot,
    extent,
    likely_spans,
    multiply,
    stride_for,
    unmultiply,
)
from tree2str.channel.orders import MAX_WIDTH, ORDER_COUNTS, ORDER_TABLE
from tree2str.runtime.arrays import Array, Ragged, Records, record
from tree2str.runtime.jit import kernel, step
from tree2str.runtime.lanes import LANES

NONE, LEFT, RIGHT = 0, 1, 2
#: Nearly all of a node's spans have a smaller posterior than this.
NEGLIGIBLE = 1e-9

NODE = record(
    children=(np.int32, MAX_WIDTH),  # numbered within the sentence
    width=np.int32,
    position=np.int32,  # a leaf's word
    capacity=np.int32,  # the most words that the subtree can yield before this node inserts
    first_order=np.int32,  # where its orders start in Events.reorder
    stands_for=np.int32,  # if it groups part of a wide node, the child that is its head, else -1
)
_SLOT = record(
    before=np.int64,  # where β' is
    after=np.int64,  # where β is
    outside=np.int64,  # where α is
    band=np.int64,  # the longest span that they hold
    scale=np.float64,  # what β was multiplied by
)
# The spare matrices, which each node reuses: β and then α of each product of two children, β and α
# of a mixture of backs (see `_front`), and α', the outside before insertion.
_PAIRS = MAX_WIDTH * MAX_WIDTH
_BACKS, _TO_BACKS, _OUTSIDE_BEFORE, _SPARES = range(2 * _PAIRS, 2 * _PAIRS + 4)


class Events(NamedTuple):
    """A number for everything that can happen in some pairs: a probability, or a count."""

    reorder: Array  # [NODE.first_order + order], for nodes of two children or more
    insert: Array  # [node, NONE | LEFT | RIGHT]
    word: Array  # [target token] that it is the inserted word
    translate: Array  # [cell]
    delete: Array  # [source token]


class _Pair(NamedTuple):
    """One sentence pair, and the kernel's notes on it."""

    nodes: Records
    slots: Records  # [node] where its matrices are
    spare: int  # where the matrices that are reused from node to node start
    word: Array  # [target position] the scaled w
    unit: Array  # [target position] what its probabilities are multiplied by
    apart: int  # how far apart the counts of inserted words are kept for each node and side
    negligible: float  # the outside pass may skip a span with no greater posterior


def inside_outside(
    grid: Grid,
    trees: Ragged,
    probabilities: Events,
    by_node: bool = False,
    negligible: float = NEGLIGIBLE,
) -> tuple[Array, Events]:
    """log P(target | tree) for each pair, and expected counts. `trees` holds NODE records.

    A pair that no derivation reaches has minus infinity and counts nothing. With `by_node`, the
    counts of inserted words are kept apart, as [node, LEFT | RIGHT, target position] end to end.
    The counts may leave out derivations through a node's span whose posterior is `negligible`.
    """
    counts = Events(*map(np.zeros_like, probabilities))
    log_likelihoods = np.empty(trees.size)
    words = grid.target.lengths
    if by_node:
        counts = counts._replace(word=np.zeros(2 * (trees.lengths * words).sum()))
    bands = np.minimum(trees.values["capacity"] + 1, words[trees.owners]) + 1
    rows = 3 * np.bincount(trees.owners, bands).astype(np.int64) + _SPARES * (words + 1)
    cells = np.empty(int((rows * (words + 2 * LANES)).max()) + LANES)
    cells = cells[-cells.ctypes.data // 8 % LANES :]  # Aligned vectors load faster.
    slots = np.empty(trees.lengths.max(), _SLOT)
    lines = np.empty((2, words.max() + 1))
    _inside_outside(
        grid,
        trees,
        probabilities,
        cells,
        slots,
        lines,
        by_node,
        negligible,
        log_likelihoods,
        counts,
    )
    return log_likelihoods, counts


@kernel
def _inside_outside(
    grid: Grid,
    trees: Ragged,
    probabilities: Events,
    cells: Array,
    slots: Records,
    lines: Array,
    by_node: bool,
    negligible: float,
    log_likelihoods: Array,
    counts: Events,
) -> None:
    """Fill `log_likelihoods` and `counts`, pair by pair. The other arrays are work space."""
    next_word = 0
    for index in range(len(log_likelihoods)):
        log_likelihoods[index] = -np.inf
        nodes = trees.values[trees.starts[index] : trees.starts[index + 1]]
        words = grid.target.starts[index + 1] - grid.target.starts[index]
        first_word, next_word = next_word, next_word + words * (2 * len(nodes) if by_node else 1)
        apart = words if by_node else 0
        if words > nodes[len(nodes) - 1].capacity + 1:
            continue
        space = Space(cells, words, stride_for(words))
        pair = _Pair(
            nodes, slots, _allot(space, nodes, slots), lines[0], lines[1], apart, negligible
        )
        probability = _events_of(probabilities, grid, trees, index, grid.target.starts[index])
        root = slots[len(nodes) - 1]
        whole = words * space.stride
        tilt = 1.0
        # If short spans so outweigh the whole sentence that it underflows, favour length more.
        for _ in range(12):
            log_scale = _scale_words(space, pair, probability, tilt) + _inside(
                space, pair, probability
            )
            if cells[root.after + whole] > 1e-200:
                log_likelihoods[index] = math.log(cells[root.after + whole]) + log_scale
                cells[root.outside + whole] = 1 / cells[root.after + whole]
                _outside(
                    space, pair, probability, _events_of(counts, grid, trees, index, first_word)
                )
                break
            tilt *= 10.0 ** (150 / max(words, 5))


@step
def _events_of(events: Events, grid: Grid, trees: Ragged, index: int, first_word: int) -> Events:
    """A view of one pair's events, which its own nodes, words and cells index."""
    return Events(
        events.reorder,
        events.insert[trees.starts[index] :],
        events.word[first_word:],
        events.translate[grid.cell_starts[index] :],
        events.delete[grid.source.starts[index] : grid.source.starts[index + 1]],
    )


@step
def _allot(space: Space, nodes: Records, slots: Records) -> int:
    """Give each node its three matrices, and return the first free cell."""
    free = 0
    for index in range(len(nodes)):
        slot = slots[index]
        slot.band = min(nodes[index].capacity + 1, space.words)
        size = (slot.band + 1) * space.stride
        slot.before, slot.after, slot.outside = free, free + size, free + 2 * size
        free += 3 * size
    return free


@step
def _scale_words(space: Space, pair: _Pair, probability: Events, tilt: float) -> float:
    """Scale each target word's likeliest origin to `tilt`, and return the log scale taken out."""
    log_scale = 0.0
    for target in range(space.words):
        largest = max(probability.word[target], 1e-100)
        for source in range(len(probability.delete)):
            largest = max(largest, probability.translate[source * space.words + target])
        pair.unit[target] = tilt / largest
        pair.word[target] = probability.word[target] * pair.unit[target]
        log_scale -= math.log(pair.unit[target])
    return log_scale


@step
def _spare(space: Space, pair: _Pair, number: int) -> int:
    """Where a spare matrix is."""
    return pair.spare + number * (space.words + 1) * space.stride


@step
def _operand(space: Space, pair: _Pair, index: int, one: int, other: int) -> tuple[Matrix, int]:
    """The matrix of child `one`, or its product with child `other`, and where its outside is."""
    slot = pair.slots[pair.nodes[index].children[one]]
    if other < 0:
        return (slot.after, slot.band), slot.outside
    band = min(slot.band + pair.slots[pair.nodes[index].children[other]].band, space.words)
    number = one * MAX_WIDTH + other
    return (_spare(space, pair, number), band), _spare(space, pair, _PAIRS + number)


@step
def _pair_bit(one: int, other: int) -> int:
    """The bit that stands for two children in a set of such pairs."""
    return 1 << (one * MAX_WIDTH + other)


@step
def _multiply_pairs(space: Space, pair: _Pair, index: int, r: Array, backwards: bool) -> None:
    """Form the products of two children that a node's orders need, or pass their outsides down."""
    width, needed = pair.nodes[index].width, 0
    if width == 2:
        return
    for order in range(ORDER_COUNTS[width]):
        if r[order] > 0:
            children = ORDER_TABLE[width, order]
            needed |= _pair_bit(children[width - 2], children[width - 1])
            if width == 4:
                needed |= _pair_bit(children[0], children[1])
    for one in range(width):
        for other in range(width):
            if needed & _pair_bit(one, other):
                both, outside = _operand(space, pair, index, one, other)
                left, to_left = _operand(space, pair, index, one, -1)
                right, to_right = _operand(space, pair, index, other, -1)
                if backwards:
                    window = likely_spans(space, (outside, both[1]), both, pair.negligible)
                    unmultiply(space, outside, window, left, right, to_left, to_right)
                else:
                    clear(space, both)
                    clear(space, (outside, both[1]))
                    multiply(space, both, left, right)


@step
def _front(space: Space, pair: _Pair, index: int, order: int) -> tuple[Matrix, int]:
    """An order is a front times a back, each one child or a product of two.

    Two children split as 1 + 1, three as 1 + 2, and four as 2 + 2. This is the front's β, and
    where its α is.
    """
    width = pair.nodes[index].width
    second = ORDER_TABLE[width, order, 1] if width == 4 else -1
    return _operand(space, pair, index, ORDER_TABLE[width, order, 0], second)


@step
def _back(space: Space, pair: _Pair, index: int, order: int) -> tuple[Matrix, int]:
    """The β of an order's last one or two children, and where its α is."""
    width = pair.nodes[index].width
    first = ORDER_TABLE[width, order, max(1, width - 2)]
    second = ORDER_TABLE[width, order, width - 1] if width > 2 else -1
    return _operand(space, pair, index, first, second)


@step
def _mix_backs(space: Space, pair: _Pair, index: int, first: int, last: int, r: Array) -> Matrix:
    """Σ r(order) β(back of order), over some orders that share their front."""
    mixture = (_spare(space, pair, _BACKS), _back(space, pair, index, first)[0][1])
    clear(space, mixture)
    for order in range(first, last):
        if r[order] > 0:
            add_scaled(space, mixture, r[order], _back(space, pair, index, order)[0])
    return mixture


@step
def _inside(space: Space, pair: _Pair, probability: Events) -> float:
    """Fill every node's β' and β, children first, and return the log scale taken out of them."""
    log_scale = 0.0
    for index in range(len(pair.nodes)):
        node, slot = pair.nodes[index], pair.slots[index]
        before = (slot.before, slot.band)
        clear(space, (slot.before, 3 * slot.band + 2))  # all three of its matrices
        if node.width == 0:
            for start in range(space.words + 1):
                space.cells[slot.before + start] = probability.delete[node.position]
            for start in range(space.words):
                t = probability.translate[node.position * space.words + start]
                space.cells[slot.before + space.stride + start] = t * pair.unit[start]
        elif node.width == 1:
            add_scaled(space, before, 1.0, _operand(space, pair, index, 0, -1)[0])
        else:
            r, group = probability.reorder[node.first_order :], min(node.width - 1, 2)
            _multiply_pairs(space, pair, index, r, False)
            for order in range(0, ORDER_COUNTS[node.width], group):
                if r[order] + r[order + group - 1] > 0:
                    backs = _mix_backs(space, pair, index, order, order + group, r)
                    multiply(space, before, _front(space, pair, index, order)[0], backs)
        _insert(space, pair, index, probability.insert[index])
        log_scale -= math.log(slot.scale)
    return log_scale


@step
def _insert(space: Space, pair: _Pair, index: int, n: Array) -> None:
    """β = n(none) β' + n(left) W β' + n(right) β' W, divided by the sum of β'."""
    slot = pair.slots[index]
    before = space.cells[extent(space, (slot.before, slot.band))]
    after = space.cells[extent(space, (slot.after, slot.band))]
    total = 0.0
    for cell in range(len(before)):
        total += before[cell]
    slot.scale = 1 / max(total, 1e-300)
    add_scaled(space, (slot.after, slot.band), n[NONE] * slot.scale, (slot.before, slot.band))
    left, right = n[LEFT] * slot.scale, n[RIGHT] * slot.scale
    for length in range(slot.band):
        row, wider = before[length * space.stride :], after[(length + 1) * space.stride :]
        shifted, following = row[1:], pair.word[length:]
        for start in range(space.words - length):
            wider[start] += (
                left * pair.word[start] * shifted[start] + right * row[start] * following[start]
            )


@step
def _uninsert(space: Space, pair: _Pair, index: int, n: Array, count: Events) -> Matrix:
    """Count the node's insertions, and return α' = n(none) α + n(left) Wᵀ α + n(right) α Wᵀ.

    c(side) is the sum over spans of β' times that side's term of α'.
    """
    slot = pair.slots[index]
    before = space.cells[extent(space, (slot.before, slot.band))]
    after = space.cells[extent(space, (slot.outside, slot.band))]
    outside = (_spare(space, pair, _OUTSIDE_BEFORE), slot.band)
    clear(space, outside)
    add_scaled(space, outside, n[NONE] * slot.scale, (slot.outside, slot.band))
    count.insert[index, NONE] = dot(space, outside, (slot.before, slot.band))
    for side in range(LEFT, RIGHT + 1):
        weight, total = n[side] * slot.scale, 0.0
        for length in range(slot.band):
            kept = length * space.stride + (1 if side == LEFT else 0)
            inserted = 0 if side == LEFT else length
            row, out = before[kept:], space.cells[outside[0] + kept :]
            wider = after[(length + 1) * space.stride :]
            word = pair.word[inserted:]
            word_count = count.word[(2 * index + side - LEFT) * pair.apart + inserted :]
            for start in range(space.words - length):
                flow = weight * word[start] * wider[start]
                out[start] += flow
                word_count[start] += flow * row[start]
                total += flow * row[start]
        count.insert[index, side] = total
    return outside


@step
def _outside(space: Space, pair: _Pair, probability: Events, count: Events) -> None:
    """Fill every node's α, parents first, and count each operation.

    The root's α starts as 1 / P(target | tree), so that α times β is a posterior:

        c(τ)      = α'(leaf) β'(leaf) on τ's span, or summed over empty spans for NULL
        c(ρ)      = r(ρ) Σ over spans of α'(node) (β(front) β(back))
        α(front) += r(ρ) α'(node) β(back)ᵀ
        α(back)  += r(ρ) β(front)ᵀ α'(node)
    """
    for index in range(len(pair.nodes) - 1, -1, -1):
        node, slot = pair.nodes[index], pair.slots[index]
        outside = _uninsert(space, pair, index, probability.insert[index], count)
        if node.width == 0:
            count.delete[node.position] = dot(space, (outside[0], 0), (slot.before, 0))
            for start in range(space.words):
                cell = space.stride + start
                used = space.cells[outside[0] + cell] * space.cells[slot.before + cell]
                count.translate[node.position * space.words + start] = used
        elif node.width == 1:
            child = pair.slots[node.children[0]]
            add_scaled(space, (child.outside, child.band), 1.0, (outside[0], child.band))
        else:
            r, group = probability.reorder[node.first_order :], min(node.width - 1, 2)
            window = likely_spans(space, outside, (slot.before, slot.band), pair.negligible)
            _multiply_pairs(space, pair, index, r, False)
            for first in range(0, ORDER_COUNTS[node.width], group):
                if r[first] + r[first + group - 1] == 0:
                    continue
                backs = _mix_backs(space, pair, index, first, first + group, r)
                to_backs = (_spare(space, pair, _TO_BACKS), backs[1])
                clear(space, to_backs)
                front, to_front = _front(space, pair, index, first)
                unmultiply(space, outside[0], window, front, backs, to_front, to_backs[0])
                for order in range(first, first + group):
                    if r[order] == 0:
                        continue
                    back, to_back = _back(space, pair, index, order)
                    count.reorder[node.first_order + order] = r[order] * dot(space, to_backs, back)
                    add_scaled(space, (to_back, back[1]), r[order], to_backs)
            _multiply_pairs(space, pair, index, r, True)
