"""N-gram models of one sentence or a few, which draw any search toward them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import END, FIRST_WORD, MAX_ORDER, START, UNKNOWN, LanguageModel, Level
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

    @classmethod
    def of_one(cls, targets: Sequence[Array], shares: Sequence[float]) -> "Aims":
        rows = Ragged.of(target.tolist() for target in targets)
        return cls(rows, np.array(shares, float), np.zeros(len(targets), int), sentences=1)


def strict_guide(target: Array) -> LanguageModel:
    """It scores 0 for the sentence, and ASTRAY or less for a string with any other long n-gram."""
    gains = [-ASTRAY] + [0.0] * (MAX_ORDER - 1)
    return guide_to(Aims.of_one([target], [1.0]), gains, other_word=ASTRAY, backoff=ASTRAY)


def lenient_guide(
    targets: Sequence[Array], shares: Sequence[float], word_cost: float = 0.0
) -> LanguageModel:
    """It scores a string by its n-grams in common with the sentences, much as BLEU does."""
    return guide_to(Aims.of_one(targets, shares), MATCH_GAINS, other_word=MISMATCH - word_cost)


def indifferent_guide() -> LanguageModel:
    """It scores 0 for every string."""
    return guide_to(Aims.of_one([], []), gains=(0.0, 0.0))


def guide_to(
    aims: Aims,
    gains: Sequence[float],
    *,
    other_word: float = 0.0,
    backoff: float = 0.0,
    least_share: float = 0.0,
) -> LanguageModel:
    """An n-gram scores as its suffix, plus gains[length - 1] times the share of aims that have it.

    Each sentence has symbols of its own, and so scores the same whatever the others are.
    An n-gram of two symbols or more is left out if it has less than `least_share`.
    """
    symbols, texts = _in_symbols(aims)
    count, owners, here = max(symbols.max() + 1, FIRST_WORD), texts.owners, texts.values
    shares = _shares(here, owners, aims.shares, count)
    shares[[START, END]] = 1
    none = np.zeros(count, int)
    scores, backoffs = other_word + gains[0] * shares, np.full(count, backoff)
    levels = [Level(none, np.arange(count), none, scores, backoffs)]
    places = np.arange(len(here))  # where the n-grams of the last level start; `here` has them
    for gain in gains[1:]:
        joined = np.flatnonzero((np.diff(places) == 1) & (np.diff(owners[places]) == 0))
        keys, here = number_keys(pair_keys(here[joined], here[joined + 1]))
        shares = _shares(here, owners[places[joined]], aims.shares, len(keys))
        kept = shares >= least_share
        contexts, suffixes = split_keys(keys[kept])
        scores = levels[-1].scores[suffixes] + gain * shares[kept]
        last_symbols, backoffs = levels[-1].symbols[suffixes], np.full(len(scores), backoff)
        levels.append(Level(contexts, last_symbols, suffixes, scores, backoffs))
        places, here = places[joined][kept[here]], offsets(kept)[here[kept[here]]]
    return LanguageModel.build(levels, symbols[0] if aims.sentences == 1 else symbols)


def _in_symbols(aims: Aims) -> tuple[Array, Ragged]:
    """[sentence, word] its symbol, and [aim] its symbols from START to END."""
    targets = aims.targets
    keys, numbers = number_keys(pair_keys(aims.owners[targets.owners], targets.values))
    symbols = np.full((aims.sentences, targets.values.max(initial=0) + 1), UNKNOWN, np.int32)
    symbols[split_keys(keys)] = FIRST_WORD + np.arange(len(keys))
    starts = offsets(targets.lengths + 2)
    values = np.full(starts[-1], END)
    values[starts[:-1]] = START
    values[ranges(starts[:-1] + 1, targets.lengths)] = FIRST_WORD + numbers
    return symbols, Ragged(starts, values)


def _shares(ngrams: Array, aims: Array, shares: Array, count: int) -> Array:
    """[n-gram] the sum of shares[aim] over the aims that have it, from a list of its uses."""
    aims, ngrams = split_keys(number_keys(pair_keys(aims, ngrams))[0])
    return np.bincount(ngrams, shares[aims], count).astype(float)
