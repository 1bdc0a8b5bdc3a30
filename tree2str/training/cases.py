"""The stage that keeps the cases of the order profile."""

import numpy as np

from tree2str.align.reliable import BestLinks
from tree2str.order.cases import (
    Cases,
    Places,
    case_words,
    collect_cases,
    place_arcs,
    usable_links,
    with_faithful_pairs,
)
from tree2str.order.counterparts import TargetArcs, with_target_trees
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, offsets, ranges
from tree2str.systems.lesson import Corpus

#: Of a corpus with more source words than this, evenly spaced pairs are taken.
MOST_WORDS = 500_000


def learn_cases(corpus: Corpus, reliable: BestLinks) -> Cases:
    size, words = corpus.target.size, len(corpus.arcs.words)
    kept = min(size, size * MOST_WORDS // words)
    pairs = np.arange(kept) * size // kept
    arcs, tokens = _sample(corpus.arcs, pairs)
    punctuation = corpus.vocabularies.source.punctuation()
    sides = corpus.source.take(pairs), corpus.target.take(pairs)
    links = with_faithful_pairs(Places(*reliable).take(tokens), *sides)
    links = usable_links(arcs, links, punctuation)
    placed = place_arcs(arcs, links)
    if corpus.target_arcs:
        trees = TargetArcs._make(side.take(pairs) for side in corpus.target_arcs)
        placed = with_target_trees(arcs, placed, links, trees)
    return collect_cases(arcs, placed, case_words(arcs, placed, punctuation))


def _sample(arcs: Arcs, pairs: Array) -> tuple[Arcs, Array]:
    """The arcs of some pairs, and the index that each of their words had."""
    lengths = np.diff(arcs.starts)[pairs]
    tokens = ranges(arcs.starts[pairs], lengths)
    heads = arcs.heads[tokens]
    sample = Arcs(
        starts=offsets(lengths),
        words=arcs.words[tokens],
        tags=arcs.tags[tokens],
        fine_tags=arcs.fine_tags[tokens],
        relations=arcs.relations[tokens],
        heads=np.where(heads >= 0, np.searchsorted(tokens, heads), -1),
    )
    return sample, tokens
