"""What the targets show of each node's order.

A child whose words are all dropped has no place in the target. Inside-outside still gives it one,
which only repeats what r said already. So we count a node's order among its translated children
alone. That is a partial order, and `ReorderTable.estimate` learns r from those.
"""

import numpy as np

from tree2str.align.grid import Grid
from tree2str.channel.inside_outside import Events
from tree2str.channel.orders import AGREES, PARTIAL_COUNTS, PARTIAL_ORDERS
from tree2str.runtime.arrays import Array, Ragged, Records, offsets
from tree2str.runtime.jit import kernel

#: _SHOWN[width][partial order] has a bit for each child that the partial order has.
_SHOWN = {
    width: np.array([sum(1 << child for child in partial) for partial in PARTIAL_ORDERS[width]])
    for width in AGREES
}


def partial_order_counts(grid: Grid, trees: Ragged, counts: Events) -> Array:
    """The count of each of PARTIAL_ORDERS, end to end for the nodes of two children or more.

    `counts` is from `inside_outside`. For a partial order σ of the children S,

        c(σ) = P(the children in S are translated, and no others) Σ over ρ that agree of c(ρ)

    Each posterior here is exact. Their product takes them as independent, which they are once it is
    clear which words are dropped.
    """
    nodes, first_nodes = trees.values, trees.starts[trees.owners]
    dropped = np.empty(len(nodes))
    _all_dropped(nodes, first_nodes, grid.source.starts[trees.owners], counts.delete, dropped)
    wide = np.flatnonzero(nodes["width"] > 1)
    widths = nodes["width"][wide]
    starts = offsets(PARTIAL_COUNTS[widths])
    result = np.empty(starts[-1])
    for width, agrees in AGREES.items():
        own = wide[widths == width]
        orders = counts.reorder[nodes["first_order"][own, None] + np.arange(agrees.shape[1])]
        subsets = _subsets(dropped[first_nodes[own, None] + nodes["children"][own, :width]])
        subsets[:, 0] += subsets[:, 1 << np.arange(width)].sum(axis=1)  # One child shows no order.
        places = starts[:-1][widths == width, None] + np.arange(len(agrees))
        result[places] = subsets[:, _SHOWN[width]] * (orders @ agrees.T)
    return result


def _subsets(dropped: Array) -> Array:
    """[node, set of children as bits] that just those are translated, from dropped[node, child]."""
    subsets = np.ones((len(dropped), 1))
    for child in dropped.T[:, :, None]:
        subsets = np.hstack([subsets * child, subsets * (1 - child)])
    return subsets


@kernel
def _all_dropped(
    nodes: Records, first_nodes: Array, first_words: Array, deleted: Array, dropped: Array
) -> None:
    """dropped[node] = the product of deleted[source token] over the node's words.

    A part of a wide node stands for its head, and is dropped if that is. Where the target puts a
    sister inside the part, the model may drop the head, and the rest would misplace the sister.

    first_nodes[node] and first_words[node] are where its sentence starts.
    """
    for index in range(len(nodes)):
        node = nodes[index]
        if node.width == 0:
            dropped[index] = min(deleted[first_words[index] + node.position], 1.0)
        elif node.stands_for >= 0:
            dropped[index] = dropped[first_nodes[index] + node.stands_for]
        else:
            dropped[index] = 1.0
            for child in range(node.width):
                dropped[index] *= dropped[first_nodes[index] + node.children[child]]
