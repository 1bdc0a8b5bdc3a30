"""The commonest links of each source word, as a small dictionary."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array, Ragged, offsets, split_keys

#: Added to a word's frequency under each share, so that one use never makes a certainty.
UNSEEN_USES = 0.5


class Entry(NamedTuple):
    """One translation of a source word."""

    text: str
    target: int  # its id
    links: int  # between the two
    share: float  # of the source word's uses


class Dictionary:
    def __init__(
        self, frequencies: Array, keys: Array, shares: Array, vocabularies: Vocabularies
    ) -> None:
        """`keys` are pair_keys(source word, target word), by source and then by falling share."""
        self.source, self.target = vocabularies.source, vocabularies.target
        self.frequencies, self._shares = frequencies, shares
        sources, self._targets = split_keys(keys)
        self._sources = sources
        self._counts = links_behind(shares, frequencies[sources]).astype(np.int64)
        self._firsts = offsets(np.bincount(sources + 1, minlength=len(frequencies) + 1))

    def entries(self, word: int) -> list[Entry]:
        """The commonest first. An unknown word, -1, has none."""
        rows = slice(self._firsts[word + 1], self._firsts[word + 2])
        columns = (column[rows].tolist() for column in (self._targets, self._counts, self._shares))
        return [
            Entry(self.target[target], target, count, share)
            for target, count, share in zip(*columns, strict=True)
        ]

    def inverse_share(self, entry: Entry) -> float:
        """How many of the target word's links are those of this entry."""
        return entry.links / self.links_to(entry.target)

    def links_to(self, target: int) -> float:
        """How many links a target word has. An unknown word, -1, has none."""
        return self._target_links.item(target + 1)

    def linked_to(self, targets: Array) -> Array:
        """[source word] whether it has an entry among some words, given as a mask."""
        return np.bincount(self._sources, targets[self._targets], len(self.frequencies)) > 0

    def sources_of(self, target: int) -> list[str]:
        """The words that a target word translates."""
        return [self.source[word] for word in self._by_target.row(target).tolist()]

    @cached_property
    def _by_target(self) -> Ragged:
        starts = offsets(np.bincount(self._targets, minlength=len(self.target)))
        return Ragged(starts, self._sources[np.argsort(self._targets, kind="stable")])

    @cached_property
    def _target_links(self) -> Array:
        return np.bincount(self._targets + 1, self._counts, len(self.target) + 1)


def links_behind(shares: Array, uses: Array) -> Array:
    """How many links make up each share of a source word with so many uses."""
    return np.rint(shares * (uses + UNSEEN_USES))
