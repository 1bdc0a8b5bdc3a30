"""Trust: a weight on each possible link, which multiplies t. The paper has none.

Left to itself, EM lets "the" translate as whatever particle lies near. A word model that makes the
source from the target needs no particle to explain "the", so by its lights the article is dropped.
"""

import numpy as np

from tree2str.align.grid import Grid
from tree2str.runtime.arrays import Array

#: The weight of a link that the backward HMM rejects outright.
LEAST_TRUST = 0.03
#: The odds that a source word comes from no word are multiplied by this.
NULL_BOOST = 4.0


def trust_in(grid: Grid, backward: Array) -> Array:
    """[cell] how much the channel model may believe each link.

    backward[cell] is the posterior that the source word comes from the target word.
    """
    rows = grid.cell_tokens()[0]
    unlinked = np.maximum(1 - np.bincount(rows, backward), 0)
    boosted = backward / (1 + (NULL_BOOST - 1) * unlinked)[rows]
    return (LEAST_TRUST + (1 - LEAST_TRUST) * boosted).astype(np.float32)
