"""The orders that a node's children can take."""

from itertools import combinations, permutations

import numpy as np

#: Wider nodes are factored around their head.
MAX_WIDTH = 4

#: ORDERS[width] lists the permutations in lexicographic order, the unchanged one first.
ORDERS = [list(permutations(range(width))) for width in range(MAX_WIDTH + 1)]
ORDER_COUNTS = np.array([len(orders) for orders in ORDERS])

#: SWAPS[width][order, pair of children]: whether the order puts the later of the two first.
SWAPS = {
    width: np.array(
        [
            [o.index(a) > o.index(b) for a, b in combinations(range(width), 2)]
            for o in ORDERS[width]
        ],
        float,
    )
    for width in range(2, MAX_WIDTH + 1)
}

#: ORDERS for kernels: [width, order, place].
ORDER_TABLE = np.zeros((MAX_WIDTH + 1, len(ORDERS[-1]), MAX_WIDTH), np.int64)
for _width in range(1, MAX_WIDTH + 1):
    ORDER_TABLE[_width, : len(ORDERS[_width]), :_width] = ORDERS[_width]


def _partial_orders(width: int) -> list[tuple[int, ...]]:
    sizes = 0, *range(2, width + 1)
    return [order for size in sizes for order in permutations(range(width), size)]


#: PARTIAL_ORDERS[width] lists what a target can show of a node's order: the order of those children
#: that are translated. The first is empty, and stands for fewer than two such children.
PARTIAL_ORDERS = [_partial_orders(width) for width in range(MAX_WIDTH + 1)]
PARTIAL_COUNTS = np.array([len(orders) for orders in PARTIAL_ORDERS])

#: AGREES[width][partial order, order]: whether the order has those children in that order.
AGREES = {
    width: np.array(
        [
            [partial == tuple(c for c in order if c in partial) for order in ORDERS[width]]
            for partial in PARTIAL_ORDERS[width]
        ],
        float,
    )
    for width in SWAPS
}
