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
INVERSIONS = {width: swaps.sum(axis=1) for width, swaps in SWAPS.items()}

#: ORDERS for kernels: [width, order, place].
ORDER_TABLE = np.zeros((MAX_WIDTH + 1, len(ORDERS[-1]), MAX_WIDTH), np.int64)
for _width in range(1, MAX_WIDTH + 1):
    ORDER_TABLE[_width, : len(ORDERS[_width]), :_width] = ORDERS[_width]
