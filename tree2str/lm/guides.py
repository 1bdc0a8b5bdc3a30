"""N-gram models of a single sentence, which draw any search toward that sentence."""

from collections.abc import Sequence

import numpy as np

from tree2str.lm.ngrams import END, FIRST_WORD, MAX_ORDER, START, UNKNOWN, LanguageModel, Level
from tree2str.runtime.arrays import Array

#: What a word gains by ending a run of one, two, three or four of the sentence's words.
MATCH_GAINS = (0.3, 1.0, 1.3, 1.5)
MISMATCH = -1.0
#: The score of leaving the sentence. It must fit in an entry's `rest`.
ASTRAY = -200.0


def strict_guide(target: Array) -> LanguageModel:
    """It scores 0 for the sentence, and ASTRAY or less for a string with any other long n-gram."""
    return _model_of(target, [0.0] * MAX_ORDER, other_word=ASTRAY, backoff=ASTRAY)


def lenient_guide(target: Array, word_cost: float = 0.0) -> LanguageModel:
    """It scores a string by its n-grams in common with the sentence, much as BLEU does."""
    gains = [gain - word_cost for gain in MATCH_GAINS]
    return _model_of(target, gains, other_word=MISMATCH - word_cost, backoff=0.0)


def _model_of(
    target: Array, scores: Sequence[float], other_word: float, backoff: float
) -> LanguageModel:
    """scores[length - 1] is that of each n-gram that the sentence has."""
    words, ranks = np.unique(target, return_inverse=True)
    symbols = np.full(words.max() + 1, UNKNOWN)
    symbols[words] = FIRST_WORD + np.arange(len(words))
    text = [START, *(FIRST_WORD + ranks).tolist(), END]

    count = FIRST_WORD + len(words)
    unigrams, none = np.full(count, scores[0]), np.zeros(count, int)
    unigrams[UNKNOWN] = other_word
    levels = [Level(none, np.arange(count), none, unigrams, np.full(count, backoff))]
    below = {(symbol,): symbol for symbol in range(count)}
    for length in range(2, min(len(scores), len(text)) + 1):
        ngrams = list(dict.fromkeys(zip(*(text[at:] for at in range(length)), strict=False)))
        levels.append(
            Level(
                contexts=np.array([below[ngram[:-1]] for ngram in ngrams]),
                symbols=np.array([ngram[-1] for ngram in ngrams]),
                suffixes=np.array([below[ngram[1:]] for ngram in ngrams]),
                scores=np.full(len(ngrams), scores[length - 1]),
                backoffs=np.full(len(ngrams), backoff),
            )
        )
        below = {ngram: index for index, ngram in enumerate(ngrams)}
    return LanguageModel.build(levels, symbols)
