"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998)."""

from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import END, FIRST_WORD, MAX_ORDER, START, LanguageModel, Level
from tree2str.runtime.arrays import Array, Ragged, offsets, ranges
from tree2str.runtime.tallies import number_pairs

#: For counts of 0, 1, 2 and more, where a corpus is too small or odd to estimate discounts.
FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])
#: The start of a sentence is never predicted; ARPA files give it 10 ** -99.
NEVER = -99 * np.log(10)


class _Counted(NamedTuple):
    """The n-grams of one length. The first three fields are as in Level."""

    contexts: Array
    symbols: Array
    suffixes: Array
    counts: Array
    repeated: Array  # whether it occurs more than once


def estimate(
    sentences: Ragged, classes: Array, order: int, whole: int = MAX_ORDER, lenient: bool = False
) -> LanguageModel:
    """A model of sentences of word ids, each word standing for classes[word].

    An n-gram longer than `whole` is left out if it occurs once, and its count goes to back-off.
    If `lenient`, it stays unless its middle, without its first and last symbols, occurs once too.
    The shorter n-grams then predict the same word, and its context seldom comes up again.
    That needs a `whole` of two or more.
    """
    symbols = classes + FIRST_WORD
    size = int(symbols.max(initial=END)) + 1
    starts = offsets(sentences.lengths + 2)
    text = np.full(starts[-1], END, np.int32)
    text[starts[:-1]] = START
    text[ranges(starts[:-1] + 1, sentences.lengths)] = symbols[sentences.values]

    levels: list[Level] = []
    lower, listed = np.full(1, 1 / (size - 1)), np.ones(1, bool)
    counted = _adjusted_counts(text, size, order)
    for below, (contexts, last, suffixes, counts, repeated) in enumerate(counted):
        kept = repeated | (below < whole)
        if lenient and below >= whole:
            middles = counted[below - 1].suffixes[contexts]
            kept |= counted[below - 2].repeated[middles]
        taken = np.where(kept, discounts(counts)[np.minimum(counts, 3)], counts)
        totals = np.bincount(contexts, counts, len(lower))
        spare = np.where(totals > 0, np.bincount(contexts, taken, len(lower)), 1.0)
        spare /= np.maximum(totals, 1)
        lower = (counts - taken) / totals[contexts] + spare[contexts] * lower[suffixes]
        if levels:
            levels[-1].backoffs[:] = np.log(spare[listed])
        ranks, listed = np.cumsum(listed) - 1, kept
        columns = ranks[contexts[kept]], last[kept], ranks[suffixes[kept]], np.log(lower[kept])
        levels.append(Level(*columns, np.zeros(kept.sum())))
    levels[0].scores[START] = NEVER
    return LanguageModel.build(levels, symbols)


def discounts(counts: Array) -> Array:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    having = np.bincount(np.minimum(counts, 5), minlength=6)
    if not having[1:4].all():
        return FALLBACK_DISCOUNTS
    count = np.arange(1, 4)
    ratio = having[1] / (having[1] + 2 * having[2])
    found = count - (count + 1) * ratio * having[2:5] / having[1:4]
    return np.append(0.0, found) if (found > 0).all() else FALLBACK_DISCOUNTS


def _adjusted_counts(text: Array, size: int, order: int) -> list[_Counted]:
    """The n-grams of each length.

    Below the top level an n-gram counts the symbols that it follows, unless it starts a sentence.
    """
    nothing = np.zeros(size, np.int32)
    unigrams = np.bincount(text[text != START], minlength=size)
    levels = [_Counted(nothing, np.arange(size), nothing, unigrams, unigrams > 1)]
    ending = text.copy()  # [position] the n-gram of the last level that ends there
    places = np.flatnonzero(text != START)
    for length in range(2, order + 1):
        contexts, last, which = number_pairs(ending[places - 1], text[places])
        counts, suffixes = np.bincount(which).astype(np.int32), np.empty(len(last), np.int32)
        suffixes[which] = ending[places]
        below = levels[-1].counts
        followed = np.bincount(suffixes, minlength=len(below))
        below[followed > 0] = followed[followed > 0]
        levels.append(_Counted(contexts, last, suffixes, counts, counts > 1))
        ending[places] = which
        places = places[text[places - length + 1] != START]
    return levels
