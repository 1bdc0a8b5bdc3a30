"""A word-aligned bitext, which is what rule extraction and the order model learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.formats.links import Links
from tree2str.runtime.arrays import Array, Ragged, find_sorted, offsets, pair_keys


def links_of(grid: Grid, linked: Array) -> Ragged:
    """Each pair's [link, source | target] positions, from whether each cell is a link."""
    cells = np.flatnonzero(linked)
    pairs = np.searchsorted(grid.cell_starts, cells, "right") - 1
    positions = np.divmod(cells - grid.cell_starts[pairs], grid.target.lengths[pairs])
    starts = offsets(np.bincount(pairs, minlength=grid.source.size))
    return Ragged(starts, np.stack(positions, axis=1).astype(np.int32))


def cells_of(grid: Grid, links: Ragged) -> Array:
    """Whether each cell is a link."""
    linked, pairs = np.zeros(grid.cell_starts[-1], bool), links.owners
    source, target = links.values.T
    linked[grid.cell_starts[pairs] + source * grid.target.lengths[pairs] + target] = True
    return linked


def encode_links(links: Sequence[Links]) -> Ragged:
    values = np.array([link for row in links for link in row], np.int32).reshape(-1, 2)
    return Ragged(offsets([len(row) for row in links]), values)


class Aligned(NamedTuple):
    source: Ragged
    target: Ragged
    links: Ragged  # [link, source | target] positions, sorted

    def take(self, pairs: Array) -> "Aligned":
        return Aligned(*(side.take(pairs) for side in self))

    def thinned(self, most_words: int) -> "Aligned":
        """Evenly spread pairs, with about so many target words at most."""
        step = len(self.target.values) // most_words + 1
        return self if step == 1 else self.take(np.arange(0, self.target.size, step))

    def link_tokens(self) -> tuple[Array, Array]:
        """For each link, the index of its word in source.values and in target.values."""
        pairs = self.links.owners
        return (
            self.source.starts[pairs] + self.links.values[:, 0],
            self.target.starts[pairs] + self.links.values[:, 1],
        )

    def link_keys(self) -> Array:
        """For each link, pair_keys(source word, target word)."""
        sources, targets = self.link_tokens()
        return pair_keys(self.source.values[sources], self.target.values[targets])

    def link_counts(self) -> Array:
        """For each link, how often its two words are linked in all the pairs."""
        _, which, counts = np.unique(self.link_keys(), return_inverse=True, return_counts=True)
        return counts[which]

    def joins(self, pairs: Array) -> Array:
        """For each link, whether its two words are among these keys, which rise."""
        return find_sorted(pairs, self.link_keys()) >= 0

    def keeping(self, kept: Array) -> "Aligned":
        """With only the links for which kept[link] is true."""
        starts = offsets(np.bincount(self.links.owners[kept], minlength=self.links.size))
        return self._replace(links=Ragged(starts, self.links.values[kept]))

    def repeated(self) -> "Aligned":
        """With only the links whose two words are also linked somewhere else."""
        return self.keeping(self.link_counts() > 1)

    def target_places(self) -> Array:
        """[source token] the mean position of its target words, or NaN."""
        tokens, size = self.link_tokens()[0], len(self.source.values)
        counts = np.bincount(tokens, minlength=size)
        totals = np.bincount(tokens, self.links.values[:, 1], size)
        return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)

    def lexical_scores(self) -> tuple[Array, Array]:
        """Each source and each target token's log probability, given the words it is linked to.

        These sum to a rule's lexical weights (Koehn, Och and Marcu 2003).
        """
        tokens = self.link_tokens()
        sides = (self.source.values, self.target.values)
        words = [side[token] for side, token in zip(sides, tokens, strict=True)]
        _, which, joint = np.unique(pair_keys(*words), return_inverse=True, return_counts=True)
        degrees = [np.bincount(t, minlength=len(s)) for s, t in zip(sides, tokens, strict=True)]
        scores = []
        for made, given in ((0, 1), (1, 0)):
            totals = np.bincount(sides[given], np.maximum(degrees[given], 1))
            probabilities = joint[which] / totals[words[given]]
            linked = np.bincount(tokens[made], probabilities, len(sides[made]))
            alone = np.bincount(sides[made], degrees[made] == 0)
            unlinked = alone[sides[made]] / max(alone.sum(), 1)
            mean = np.where(degrees[made] > 0, linked / np.maximum(degrees[made], 1), unlinked)
            scores.append(np.log(mean))
        return scores[0], scores[1]
