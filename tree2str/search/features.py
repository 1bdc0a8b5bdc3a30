"""Features by name.

The search only multiplies a matrix of features by the weights. Whatever fills that matrix, in
NumPy or in a kernel, does so through a system's layout: `row.seen_once = 1`.
"""

import numpy as np

from tree2str.runtime.arrays import Array, Records, record


class Layout:
    """The columns of one system's matrix of rule features."""

    def __init__(self, *names: str) -> None:
        self.names = names
        self._record = record(**dict.fromkeys(names, np.float32))

    def zeros(self, rules: int) -> Array:
        """A [rule, feature] matrix."""
        return np.zeros((rules, len(self.names)), np.float32)

    def by_name(self, matrix: Array) -> Records:
        """The matrix as one record for each rule. Writing to a field writes to its column."""
        return np.ndarray(len(matrix), self._record, matrix)
