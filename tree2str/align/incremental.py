"""Linking a few more pairs, by EM that starts from what a finished model knows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned, links_of
from tree2str.align.estimation import STEM_WEIGHT, Estimator
from tree2str.align.grid import Grid
from tree2str.align.models import WordModel
from tree2str.align.symmetrize import THRESHOLD, symmetrize
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, distinct, find_sorted, pair_keys, split_keys

#: In the first iterations a link counts by the two directions' mean, and later by their product.
ITERATIONS, BY_MEAN = 4, 1
#: Two words with so many uses each, and no link between them, are linked only if both directions
#: agree, with no help from EM. One direction would rather link a common word to anything than
#: leave it out.
WELL_KNOWN = 20


class KnownLinks(NamedTuple):
    """The counts so far, which EM adds to and never changes."""

    keys: Array  # pair_keys(source word, target word), rising
    counts: Array  # [key]
    unlinked: tuple[Array, Array]  # [source word] and [target word] how often it had no link


def link_more(
    grid: Grid, hmm: WordModel, known: KnownLinks, vocabularies: Sequence[Vocabulary], hints: Array
) -> Aligned:
    """`hints` are as in `Estimator`."""
    cell_keys = grid.cell_keys()
    keys = distinct(np.concatenate([known.keys, cell_keys]))
    rows, counts = keys.searchsorted(cell_keys), np.zeros(len(keys))
    counts[keys.searchsorted(known.keys)] = known.counts
    frequencies, uses, linked_shares = [], [], []
    for words, side, unlinked in zip(split_keys(keys), grid[:2], known.unlinked, strict=True):
        seen = np.bincount(words, counts, len(unlinked)) + unlinked
        frequencies.append(seen + np.bincount(side.values, minlength=len(seen)))
        uses.append(seen[words[rows]])
        # Without this, a word that never has a link would look as free to take one as a new word.
        linked_shares.append(1 - unlinked[words[rows]] / (uses[-1] + STEM_WEIGHT))
    strangers = (np.minimum(*uses) >= WELL_KNOWN) & (counts[rows] < 1)

    estimator, links = Estimator(keys, vocabularies, frequencies, hints), np.zeros(len(rows))
    for iteration in range(ITERATIONS):
        total = counts + np.bincount(rows, links, len(keys))
        forward = estimator.probabilities(total, backward=False)[rows] * linked_shares[0]
        backward = estimator.probabilities(total, backward=True)[rows] * linked_shares[1]
        one, other = (way.links for way in hmm.expect(grid, forward, backward, markov=True))
        links = (one + other) / 2 if iteration < BY_MEAN else one * other
        links[strangers] = 0
    linked = symmetrize(grid, [one], other, "posterior")
    linked &= ~strangers | (np.minimum(one, other) > THRESHOLD)
    return Aligned(grid.source, grid.target, links_of(grid, linked))


def with_links(model: WordModel, aligned: Aligned, sizes: Sequence[int]) -> WordModel:
    """With a row for each of these links that it lacks. `sizes` are the two vocabularies'."""
    sides, tokens = (aligned.source.values, aligned.target.values), aligned.link_tokens()
    linked = pair_keys(sides[0][tokens[0]], sides[1][tokens[1]])
    keys, counts = np.unique(linked, return_counts=True)
    fresh = find_sorted(model.keys, keys) < 0
    keys, counts = keys[fresh], counts[fresh]
    places = model.keys.searchsorted(keys)

    def table(old: Array, side: int) -> Array:
        """A new row shares only what the given word's other rows leave of its probability."""
        given, size = split_keys(keys)[side], sizes[side]
        left = 1 - np.bincount(split_keys(model.keys)[side], old, size)
        uses = np.bincount(sides[side], minlength=size)
        return np.insert(old, places, left.clip(1e-3, 1)[given] * counts / (uses[given] + 1))

    return model._replace(
        keys=np.insert(model.keys, places, keys),
        forward=table(model.forward, 0),
        backward=table(model.backward, 1),
    )
