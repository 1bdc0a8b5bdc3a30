"""Passing over the source sides that are too rare to keep, before their instances are written.

Most long source sides occur once. A first pass counts all sides in one row of a count-min sketch.
Sides that share a slot share a count, so none is counted too low, and the rule table is the same as
without the sieve.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.hashing import table_size
from tree2str.runtime.jit import kernel

#: There are at least so many slots for each source word of the corpus, up to a limit.
SLOTS_PER_WORD = 16
MOST_SLOTS = 1 << 28


class Sieve(NamedTuple):
    """A candidate is a record with a source side's `digest`, and its `size` in symbols."""

    counts: Array  # [slot] up to 255
    least: tuple[int, ...]  # as in Pruning

    @classmethod
    def of(cls, digests: Iterable[Array], least: tuple[int, ...], words: int) -> "Sieve":
        """From each shard's `at_risk`, in a corpus of so many source words."""
        counts = np.zeros(min(table_size(SLOTS_PER_WORD * words), MOST_SLOTS), np.uint8)
        for own in digests:
            _count(own, counts)
        return cls(counts, least)

    def sift(self, candidates: Records) -> Records:
        """Those that may occur often enough."""
        counts = self.counts.take(candidates["digest"] & (len(self.counts) - 1))
        needed = _needed(candidates, self.least)
        return candidates.compress((counts >= needed) | (needed <= 1))


def at_risk(candidates: Records, least: tuple[int, ...]) -> Array:
    """The digests of the candidates that must occur more than once."""
    return candidates["digest"].compress(_needed(candidates, least) > 1)


def _needed(candidates: Records, least: tuple[int, ...]) -> Array:
    return np.take(least, candidates["size"] - 1, mode="clip")


@kernel
def _count(digests: Array, counts: Array) -> None:
    """Add one to each digest's slot, unless that is full."""
    for digest in digests:
        slot = digest & (len(counts) - 1)
        counts[slot] = min(counts[slot] + 1, 255)
