"""Source words that give a mark only in some sentences, and telling those sentences from the rest.

"Could you" is often a negative question in Japanese, but that must not let "we could go" become
"we could not go". So for each mark, logistic regression on the source's words and pairs of
neighbours estimates whether a translation shows it. Where that is unlikely, weak causes lapse.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, find_sorted, pair_keys, pick

#: A weak cause lapses in a sentence whose translation is less likely than this to show the mark.
UNLIKELY = 0.2
#: A feature gets a weight if it has so many uses.
LEAST_USES = 2
#: The steps of AdaGrad, each over all the sentences, and their size.
STEPS, RATE = 60, 0.5
#: What is paired with a word to stand for the edge of its sentence, and for the word by itself.
_EDGE, _ALONE = -2, -3


class Regression(NamedTuple):
    keys: Array  # [feature] rising
    weights: Array  # [feature]

    @classmethod
    def fit(cls, sources: Ragged, shown: Array) -> "Regression":
        """The likeliest weights under a standard Gaussian prior. shown[sentence] is a flag."""
        owners, used = _features(sources)
        keys, counts = np.unique(used, return_counts=True)
        keys = keys[counts >= LEAST_USES]
        numbers = find_sorted(keys, used)
        owners, numbers = owners[numbers >= 0], numbers[numbers >= 0]
        weights, squares = np.zeros(len(keys)), np.ones(len(keys))
        for _ in range(STEPS):
            errors = shown - _sigmoid(np.bincount(owners, weights[numbers], sources.size))
            gradient = np.bincount(numbers, errors[owners], len(keys)) - weights
            squares += gradient**2
            weights += RATE * gradient / np.sqrt(squares)
        return cls(keys, weights.astype(np.float32))

    def probabilities(self, sources: Ragged) -> Array:
        owners, keys = _features(sources)
        weights = pick(self.weights, find_sorted(self.keys, keys))
        return _sigmoid(np.bincount(owners, weights, sources.size))


class WeakCauses(NamedTuple):
    words: Array  # source words, rising
    marks: Array  # [word of those] the set of marks that it causes weakly
    keys: Ragged  # [mark] those of its Regression
    weights: Array  # [value of keys]

    @classmethod
    def of(cls, sets: Array, regressions: Sequence[Regression]) -> "WeakCauses":
        """sets[source word] has the marks that it causes weakly. Each mark has a regression."""
        words = np.flatnonzero(sets)
        keys = Ragged.of((own.keys.tolist() for own in regressions), np.int64)
        return cls(words, sets[words], keys, np.concatenate([own.weights for own in regressions]))

    def of_tokens(self, sources: Ragged) -> Array:
        """[token] the set of marks that it causes weakly."""
        return pick(self.marks, find_sorted(self.words, sources.values), 0)

    def lapsed(self, sets: Array, sources: Ragged) -> Array:
        """[token] those of sets[token] that are unlikely in its sentence."""
        present, unlikely = int(np.bitwise_or.reduce(sets)), np.zeros(sources.size, np.int64)
        for mark in range(self.keys.size):
            if present >> mark & 1:
                weights = self.keys._replace(values=self.weights).row(mark)
                probabilities = Regression(self.keys.row(mark), weights).probabilities(sources)
                unlikely[probabilities < UNLIKELY] |= 1 << mark
        return sets & unlikely[sources.owners]

    def without(self, words: Array) -> "WeakCauses":
        """With these source words' causes holding in every sentence."""
        kept = ~np.isin(self.words, words)
        return self._replace(words=self.words[kept], marks=self.marks[kept])


def _features(sources: Ragged) -> tuple[Array, Array]:
    """The sentence and the key of each word, each pair of neighbours, and one constant for each."""
    words, sentences = sources.values, np.arange(sources.size)
    before, after = sources.around_gaps(_EDGE)
    alone = np.append(words, np.full(sources.size, _EDGE))
    owners = np.concatenate([sources.owners, sentences, sentences.repeat(sources.lengths + 1)])
    return owners, np.append(pair_keys(alone, _ALONE), pair_keys(before, after))


def _sigmoid(odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -odds))
