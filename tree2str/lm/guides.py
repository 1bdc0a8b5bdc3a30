"""N-gram models of one sentence or a few, which draw any search toward them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import END, FIRST_WORD, MAX_ORDER, START, LanguageModel, Level
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, ranges, split_keys
from tree2str.runtime.hashing import number_keys

#: What a word gains by being in the sentence, and then by ending a run of two, three or four of it.
MATCH_GAINS = (1.3, 0.7, 0.3, 0.2)
MISMATCH = -1.0
#: The score of leaving the sentence. It must fit in an entry's `rest`.
ASTRAY = -200.0


class Aims(NamedTuple):
    """The translations that the search of some sentences is drawn toward."""

    targets: Ragged  # [aim] its word ids
    shares: Array  # [aim] those of a sentence add up to 1 at most
    owners: Array  # [aim] its sentence
    sentences: int


def strict_guide(target: Array) -> LanguageModel:
    """It scores 0 for the sentence, and ASTRAY or less for a string with any other long n-gram."""
    gains = [-ASTRAY] + [0.0] * (MAX_ORDER - 1)
    return _guide_of_one([target], [1.0], gains, other_word=ASTRAY, backoff=ASTRAY)


def lenient_guide(
    targets: Sequence[Array], shares: Sequence[float], word_cost: float = 0.0
) -> LanguageModel:
    """It scores a string by its n-grams in common with the sentences, much as BLEU does."""
    return _guide_of_one(targets, shares, MATCH_GAINS, other_word=MISMATCH - word_cost)


def indifferent_guide() -> LanguageModel:
    """It scores 0 for every string."""
    return _guide_of_one([], [], gains=(0.0, 0.0))


def balanced_guide(
    aims: Aims, gains: Sequence[float], least_share: float, charge: float
) -> LanguageModel:
    """For several sentences, each of which scores the same whatever the others are.

    Rewards alone would lengthen a translation, the more so the better its aims agree. So each word
    pays `charge` times what a word of the sentence's aims gains on average.
    """
    symbols, texts = _in_symbols(aims)
    levels, totals = _levels(texts, aims.shares, symbols.max() + 1, gains, least_share)
    means = np.bincount(aims.owners, aims.shares * totals / (texts.lengths - 1), aims.sentences)
    charges = np.zeros(len(levels[0].symbols))
    charges[symbols] = charge * means[:, None]
    levels = [level._replace(scores=level.scores - charges[level.symbols]) for level in levels]
    return LanguageModel.build(levels, symbols)


def _guide_of_one(
    targets: Sequence[Array],
    shares: Sequence[float],
    gains: Sequence[float],
    other_word: float = 0.0,
    backoff: float = 0.0,
) -> LanguageModel:
    rows = Ragged.of(target.tolist() for target in targets)
    aims = Aims(rows, np.array(shares, float), np.zeros(len(targets), int), sentences=1)
    (symbols,), texts = _in_symbols(aims)
    levels = [
        level._replace(scores=level.scores + other_word, backoffs=level.backoffs + backoff)
        for level in _levels(texts, aims.shares, symbols.max() + 1, gains, least_share=0.0)[0]
    ]
    return LanguageModel.build(levels, symbols)


def _in_symbols(aims: Aims) -> tuple[Array, Ragged]:
    """[sentence, word] its symbol, and [aim] its symbols from START to END.

    Each sentence has symbols of its own: one for each word of its aims, and one for all the rest.
    """
    targets, first = aims.targets, FIRST_WORD + aims.sentences
    keys, numbers = number_keys(pair_keys(aims.owners[targets.owners], targets.values))
    symbols = np.empty((aims.sentences, targets.values.max(initial=0) + 2), np.int32)
    symbols[:] = np.arange(FIRST_WORD, first)[:, None]
    symbols[split_keys(keys)] = first + np.arange(len(keys))
    starts = offsets(targets.lengths + 2)
    values = np.full(starts[-1], END)
    values[starts[:-1]] = START
    values[ranges(starts[:-1] + 1, targets.lengths)] = first + numbers
    return symbols, Ragged(starts, values)


def _levels(
    texts: Ragged, text_shares: Array, count: int, gains: Sequence[float], least_share: float
) -> tuple[list[Level], Array]:
    """The n-grams of texts of `count` symbols, and [text] what its n-grams gain in all.

    An n-gram scores as its suffix, plus gains[length - 1] times the share of texts that have it.
    One of two symbols or more is left out if it has less than `least_share`.
    """
    owners, here = texts.owners, texts.values
    shares = _shares(here, owners, text_shares, count)
    shares[[START, END]] = 1
    none = np.zeros(count, int)
    levels = [Level(none, np.arange(count), none, gains[0] * shares, np.zeros(count))]
    totals = gains[0] * (np.bincount(owners, shares[here], texts.size) - shares[START])
    places = np.arange(len(here))  # where the n-grams of the last level start; `here` has them
    for gain in gains[1:]:
        joined = np.flatnonzero((np.diff(places) == 1) & (np.diff(owners[places]) == 0))
        keys, here = number_keys(pair_keys(here[joined], here[joined + 1]))
        shares = _shares(here, owners[places[joined]], text_shares, len(keys))
        kept = shares >= least_share
        contexts, suffixes = split_keys(keys[kept])
        scores = levels[-1].scores[suffixes] + gain * shares[kept]
        last_symbols = levels[-1].symbols[suffixes]
        levels.append(Level(contexts, last_symbols, suffixes, scores, np.zeros(len(scores))))
        places, here = places[joined][kept[here]], here[kept[here]]
        totals += gain * np.bincount(owners[places], shares[here], texts.size)
        here = offsets(kept)[here]
    return levels, totals


def _shares(ngrams: Array, aims: Array, shares: Array, count: int) -> Array:
    """[n-gram] the sum of shares[aim] over the aims that have it, from a list of its uses."""
    aims, ngrams = split_keys(number_keys(pair_keys(aims, ngrams))[0])
    return np.bincount(ngrams, shares[aims], count).astype(float)
