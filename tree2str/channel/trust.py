"""Trust: a weight on each possible link, which multiplies t. The paper has none.

Left to itself, EM lets "the" translate as whatever particle lies near, and then reports that
articles follow their nouns. A word model that also makes the source from the target needs no
particle to explain "the", so by its lights the article is dropped.

In training, that word model must favour no order, or r would learn its leaning and not the
target's. It is the one in `align/reliable.py`.
"""

from tree2str.runtime.arrays import Array

#: The weight of a link that the word model rejects outright.
LEAST_TRUST = 0.005


def trust_in(posteriors: Array) -> Array:
    """[cell] how much the channel model may believe each link, from a word model's posteriors."""
    return LEAST_TRUST + (1 - LEAST_TRUST) * posteriors
