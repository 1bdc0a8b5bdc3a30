"""How far a translation is spelt as the translate table expects its sentence to be.

The table's likely translations of all the source words stand in for a reference. Where a word's
translations share a stem, the reference will probably have those letters too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tree2str.channel.tables import TranslateTable
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.decoding.confidence import Clues
from tree2str.lexicon.dictionary import UNSEEN_USES
from tree2str.runtime.arrays import Array, pair_keys, split_keys

#: The lengths of the runs of letters that are compared.
LENGTHS = (1, 3)
#: A translation with a smaller share of a word's uses is left out.
LEAST_SHARE = 0.01


class ExpectedLetters:
    def __init__(self, table: TranslateTable, target: Vocabulary) -> None:
        self._table, self._target = table, target

    def clues(self, source: Sequence[str], ids: Array, words: Sequence[str]) -> Clues:
        """Precision and recall for each length. `ids` are the source's, or -1 for a new word."""
        translations, unknown_letters = self._translations(source, ids)
        clues = {}
        for length in LENGTHS:
            expected: dict[str, float] = defaultdict(float)
            for translation, share in translations:
                for run in _runs(translation, length):
                    expected[run] += share
            written = Counter(run for word in words for run in _runs(word, length))
            matched = sum(min(count, expected.get(run, 0.0)) for run, count in written.items())
            wanted = sum(expected.values()) + unknown_letters
            clues[f"expected_precision_{length}"] = matched / (written.total() + 1)
            clues[f"expected_recall_{length}"] = matched / (wanted + 1)
        return clues

    def _translations(
        self, source: Sequence[str], ids: Array
    ) -> tuple[list[tuple[str, float]], float]:
        """Each likely translation with its share, and the letters that unknown ones would have."""
        table, unknown_letters = self._table, 0.0
        translations: list[tuple[str, float]] = []
        firsts, ends = (table.keys.searchsorted(pair_keys(own, 0)) for own in (ids, ids + 1))
        for word, number, first, end in zip(source, ids, firsts, ends, strict=True):
            uses = table.counts[first:end].sum() + UNSEEN_USES
            if 0 <= number < len(table.delete_counts):
                uses += table.delete_counts[number]
            unknown_letters += len(word) * UNSEEN_USES / uses
            rows = first + np.flatnonzero(table.counts[first:end] > LEAST_SHARE * uses)
            _, targets = split_keys(table.keys[rows])
            spelt = (self._target[target] for target in targets.tolist())
            translations += zip(spelt, (table.counts[rows] / uses).tolist(), strict=True)
        return translations, unknown_letters


def _runs(word: str, length: int) -> Iterator[str]:
    return (word[start : start + length] for start in range(len(word) - length + 1))
