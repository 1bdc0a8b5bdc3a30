"""Which of the corpus's words are spelt as the dev set spells.

The corpus of a small language often mixes an old orthography with today's. Only pairs of letters
are compared. Whole words would also teach one translator's habits, which may change the meaning.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from tree2str.runtime.arrays import Array

#: Each pair of letters is taken to have been seen so many more times on both sides.
PRIOR = 20
#: The orthographies differ if, in each half of dev, a letter gains so many nats from the other's.
LEAST_GAIN = 0.15

_Pairs = Counter[tuple[str, str]]


def spelling_scores(corpus: Mapping[str, float], dev: Sequence[Sequence[str]]) -> Array | None:
    """For each word that the corpus has so many times: its log odds in dev's spelling.

    None if the two spell alike.
    """
    theirs, middle = _letter_pairs(corpus), len(dev) // 2
    one, other = (
        _letter_pairs(Counter(chain.from_iterable(half))) for half in (dev[:middle], dev[middle:])
    )
    gains = _mean(_log_ratios(one, theirs), other), _mean(_log_ratios(other, theirs), one)
    if min(gains) < LEAST_GAIN:
        return None
    ratios = _log_ratios(one + other, theirs)
    # A word that is typical of dev scores 0, so that no word is written for its letters alone.
    typical = _mean(ratios, one + other)
    scores = [sum(ratios.get(pair, 0.0) - typical for pair in _pairs_of(w)) for w in corpus]
    return np.minimum(scores, 0).astype(np.float32)


def _pairs_of(word: str) -> list[tuple[str, str]]:
    """The start and the end of a word count as letters. Numbers and punctuation have none."""
    return list(pairwise(f" {word.lower()} ")) if word[:1].isalpha() else []


def _letter_pairs(words: Mapping[str, float]) -> _Pairs:
    found = _Pairs()
    for word, count in words.items():
        for pair in _pairs_of(word):
            found[pair] += round(count)
    return found


def _log_ratios(dev: _Pairs, corpus: _Pairs) -> dict[tuple[str, str], float]:
    """[pair] its frequency in dev over that in the corpus."""
    scale = dev.total() / max(corpus.total(), 1)
    return {
        pair: math.log((dev[pair] + PRIOR) / (scale * corpus[pair] + PRIOR))
        for pair in chain(dev, corpus)
    }


def _mean(values: Mapping[tuple[str, str], float], pairs: _Pairs) -> float:
    total = sum(count * values.get(pair, 0.0) for pair, count in pairs.items())
    return total / max(pairs.total(), 1)
