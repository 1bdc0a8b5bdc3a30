"""Word translation probabilities from expected links, with rare words leaning on their stems."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.runtime.arrays import Array, blocks, find_sorted, halves_of, pair_keys
from tree2str.runtime.tallies import number_pairs, sums_by

STEM_LETTERS = 4
#: How many observations a word's stem, and a word's twin in spelling, count for.
STEM_WEIGHT = 10.0
TWIN_WEIGHT = 1.0
#: Likewise for two words that share an entry of a dictionary.
HINT_WEIGHT = 4.0
NO_HINTS = np.zeros(0, np.int64)
#: A link between punctuation and a word counts for less. That decides where a full stop goes when
#: every sentence also ends in the same auxiliary.
MIXED_WEIGHT = 0.5
#: The mass that each word reserves for translations that it was never linked to.
UNSEEN_WEIGHT = 10.0


def stem(word: str) -> str:
    """A word's first letters. An East Asian character says about as much as a whole stem."""
    return word[:1] if unicodedata.east_asian_width(word[0]) == "W" else word[:STEM_LETTERS]


class _Side(NamedTuple):
    words: Array  # [row] this side's word
    stems: Array  # [word] its stem
    share: Array  # [word] p(word | stem)
    size: int
    marks: Array  # [word] whether it is punctuation


class Estimator:
    """Turns a count for each co-occurring pair of words into t, either way round."""

    def __init__(
        self,
        keys: Array,
        vocabularies: Sequence[Vocabulary],
        frequencies: Sequence[Array],
        hints: Array = NO_HINTS,
    ) -> None:
        """`hints` are the keys of the pairs of words that a dictionary gives."""
        self._sides = []
        for words, vocabulary, frequency in zip(
            halves_of(keys), vocabularies, frequencies, strict=True
        ):
            size = len(frequency)
            stems = np.unique([stem(w) for w in vocabulary.words[:size]], return_inverse=True)[1]
            stems = stems.astype(np.int32)
            share = frequency / np.maximum(np.bincount(stems, frequency), 1)[stems]
            self._sides.append(_Side(words, stems, share, size, vocabulary.punctuation()))
        self._mixed = np.not_equal(*(side.marks[side.words] for side in self._sides))
        stem_pairs = number_pairs(*(side.stems[side.words] for side in self._sides))
        self._stem_pairs, self._stem_pair_count = stem_pairs.numbers, len(stem_pairs.firsts)
        twins = np.array([vocabularies[0].find(fold(word)) for word in vocabularies[1].words])
        rows = find_sorted(keys, pair_keys(twins, np.arange(len(twins))))
        self._twins = rows[rows >= 0]
        rows = find_sorted(keys, hints)
        self._hinted = rows[rows >= 0]

    def by_stems(self, counts: Array) -> Array:
        """[row] the sum of the counts of all rows that have the same two stems."""
        return self._stem_counts(counts)[self._stem_pairs]

    def _stem_counts(self, counts: Array) -> Array:
        return sums_by(self._stem_pairs, counts, self._stem_pair_count, counts.dtype)

    def probabilities(self, counts: Array, backward: bool) -> Array:
        """t(made word | given word) for each row, with the precision of the counts."""
        given, made = self._sides[::-1] if backward else self._sides
        counts = counts.astype(np.promote_types(counts.dtype, np.float32))
        np.multiply(counts, MIXED_WEIGHT, out=counts, where=self._mixed)
        counts[self._twins] += TWIN_WEIGHT
        counts[self._hinted] += HINT_WEIGHT
        totals = sums_by(given.words, counts, given.size)
        stem_totals = np.bincount(given.stems, totals)[given.stems] + UNSEEN_WEIGHT
        # The stem's table, of the other words with that stem and of this one.
        by_stem = self._stem_counts(counts)
        for rows in blocks(len(counts)):  # t takes the place of the counts.
            words = given.words[rows].astype(np.intp)
            own = by_stem.take(self._stem_pairs[rows]) * made.share.take(made.words[rows])
            prior = (own + UNSEEN_WEIGHT / made.size) / stem_totals[words]
            counts[rows] = (counts[rows] + STEM_WEIGHT * prior) / (totals[words] + STEM_WEIGHT)
        return counts
