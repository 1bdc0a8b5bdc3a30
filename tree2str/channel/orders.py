"""The orders that a node's children can take."""

from itertools import permutations

import numpy as np

#: Wider nodes are factored around their head.
MAX_WIDTH = 4

#: ORDERS[width] lists the permutations in lexicographic order, the unchanged one first.
ORDERS = [list(permutations(range(width))) for width in range(MAX_WIDTH + 1)]
ORDER_COUNTS = np.array([len(orders) for orders in ORDERS])

#: The same for kernels: [width, order, place].
ORDER_TABLE = np.zeros((MAX_WIDTH + 1, len(ORDERS[-1]), MAX_WIDTH), np.int64)
for _width in range(1, MAX_WIDTH + 1):
    ORDER_TABLE[_width, : len(ORDERS[_width]), :_width] = ORDERS[_width]
