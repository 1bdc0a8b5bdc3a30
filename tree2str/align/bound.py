"""Links for target words that are really the end of the word before them.

A tokeniser often cuts the endings off a verb. No source word foretells them well, so the aligners
leave them without a link, though people link them to the verb.
"""

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, pick

#: A word is foretold by the one before it if it is so many times likelier there than elsewhere.
LIFT = 8
#: It is bound if it is foretold in this share of its uses without a link, and has so many of those.
#: A case particle follows nouns of every kind, and so is not.
BOUND_SHARE, LEAST_UNLINKED = 0.6, 10
#: A word that lacks a link less often than this has a meaning of its own, even in a set phrase.
UNLINKED_SHARE = 0.2


def bound_words(aligned: Aligned, vocabulary: Vocabulary) -> Array:
    """[target word] whether it is bound."""
    words, size = aligned.target.values, len(vocabulary)
    loose = ~_is_linked(aligned) & ~_is_first(aligned.target)
    before = np.roll(words, 1)
    _, bigrams, together = np.unique(
        pair_keys(before, words), return_inverse=True, return_counts=True
    )
    uses = np.bincount(words, minlength=size)
    # A token is left out of its own counts, or a rare word would foretell whatever follows it.
    there = (together[bigrams[loose]] - 1) / np.maximum(uses[before[loose]] - 1, 1)
    foretold = there > LIFT * uses[words[loose]] / len(words)
    unlinked = np.bincount(words[loose], minlength=size)
    often = np.bincount(words[loose], foretold, size) > BOUND_SHARE * unlinked
    lettered = np.array([word[:1].isalpha() for word in vocabulary.words], bool)
    return often & lettered & (unlinked >= np.maximum(LEAST_UNLINKED, UNLINKED_SHARE * uses))


def with_bound_words(aligned: Aligned, bound: Array) -> Aligned:
    """Each run of bound words without a link shares a link of the word before it."""
    target, (_, linked_tokens) = aligned.target, aligned.link_tokens()
    tokens = np.arange(len(target.values))
    known = np.where(target.values < len(bound), target.values, -1)  # `update` adds words.
    follows = pick(bound, known, False) & ~_is_linked(aligned) & ~_is_first(target)
    hosts = np.maximum.accumulate(np.where(follows, 0, tokens))
    sources = np.full(len(tokens), -1, np.int32)  # [target token] its last source position
    np.maximum.at(sources, linked_tokens, aligned.links.values[:, 0])
    new = np.flatnonzero(follows & (sources[hosts] >= 0))
    new_pairs = target.owners[new]
    added = np.column_stack([sources[hosts[new]], new - target.starts[new_pairs]])
    pairs = np.concatenate([aligned.links.owners, new_pairs])
    links = np.concatenate([aligned.links.values, added], dtype=np.int32)
    order = np.lexsort((links[:, 1], links[:, 0], pairs))
    starts = offsets(np.bincount(pairs, minlength=target.size))
    return aligned._replace(links=Ragged(starts, links[order]))


def _is_linked(aligned: Aligned) -> Array:
    linked = np.zeros(len(aligned.target.values), bool)
    linked[aligned.link_tokens()[1]] = True
    return linked


def _is_first(sentences: Ragged) -> Array:
    return np.arange(len(sentences.values)) == sentences.starts[sentences.owners]
