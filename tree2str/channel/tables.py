"""The three tables of the channel model, their estimation from counts, and their back-off."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tree2str.channel.orders import ORDER_COUNTS, SWAPS
from tree2str.runtime.arrays import Array, find_sorted, offsets, pair_keys, pick, ranges, split_keys

#: Fills the end of a row of child labels. A label that was never seen is -1.
NO_CHILD = -2
#: How many observations a back-off distribution counts for.
PRIOR_WEIGHT = 2.0
#: The probability of a word that a table never produced.
FLOOR = 1e-8


def widths_of(sequences: Array) -> Array:
    return (sequences != NO_CHILD).sum(axis=1)


def _sister_keys(sequences: Array, width: int) -> Array:
    """[sequence, pair of children] the two labels."""
    first, second = np.array(list(combinations(range(width), 2))).T
    return pair_keys(sequences[:, first], sequences[:, second])


@dataclass(frozen=True)
class ReorderTable:
    """r(order | child labels). A rare sequence leans on how each two of its labels tend to swap."""

    sequences: Array  # [sequence, MAX_WIDTH] child labels
    probabilities: Array  # each sequence's ORDERS, end to end
    counts: Array  # likewise
    sisters: Array  # pair_keys(earlier label, later label), rising
    swap: Array  # [sisters] how often the later comes first; a last entry serves all other pairs

    @classmethod
    def estimate(cls, sequences: Array, counts: Array, smoothing: float) -> "ReorderTable":
        widths = widths_of(sequences)
        starts = offsets(ORDER_COUNTS[widths])
        keys, swapped, seen = [], [], []
        for width, swaps in SWAPS.items():
            rows = np.flatnonzero(widths == width)
            block = counts[starts[rows, None] + np.arange(len(swaps))]
            keys.append(_sister_keys(sequences[rows], width).ravel())
            swapped.append((block @ swaps).ravel())
            seen.append(np.repeat(block.sum(axis=1), swaps.shape[1]))
        sisters, which = np.unique(np.concatenate(keys), return_inverse=True)
        hits, trials = (np.bincount(which, np.concatenate(part)) for part in (swapped, seen))
        usual = (hits.sum() + 1) / (trials.sum() + 2)
        swap = np.append((hits + PRIOR_WEIGHT * usual) / (trials + PRIOR_WEIGHT), usual)
        prior = cls(sequences, counts, counts, sisters, swap).back_off(sequences)
        weights = counts + (smoothing * PRIOR_WEIGHT + 1e-30) * prior
        owners = np.repeat(np.arange(len(widths)), ORDER_COUNTS[widths])
        return cls(sequences, weights / np.bincount(owners, weights)[owners], counts, sisters, swap)

    @cached_property
    def starts(self) -> Array:
        return offsets(ORDER_COUNTS[widths_of(self.sequences)])

    @cached_property
    def _rows(self) -> dict[tuple[int, ...], int]:
        return {tuple(labels): row for row, labels in enumerate(self.sequences.tolist())}

    def back_off(self, sequences: Array) -> Array:
        """Each sequence's orders, as if each two children swapped independently."""
        widths = widths_of(sequences)
        starts = offsets(ORDER_COUNTS[widths])
        result = np.empty(starts[-1])
        for width, swaps in SWAPS.items():
            if len(rows := np.flatnonzero(widths == width)):
                swap = self.swap[find_sorted(self.sisters, _sister_keys(sequences[rows], width))]
                odds = np.exp(np.log(swap / (1 - swap)) @ swaps.T)
                places = starts[rows, None] + np.arange(len(swaps))
                result[places] = odds / odds.sum(axis=1, keepdims=True)
        return result

    def look_up(self, sequences: Array) -> Array:
        """The probabilities of each sequence's orders, end to end, seen in training or not."""
        rows = np.array([self._rows.get(tuple(labels), -1) for labels in sequences.tolist()], int)
        sizes = ORDER_COUNTS[widths_of(sequences)]
        seen = np.repeat(rows >= 0, sizes)
        result = np.empty(len(seen))
        result[seen] = self.probabilities[ranges(self.starts[rows], sizes)[seen]]
        if not seen.all():
            result[~seen] = self.back_off(sequences[rows < 0])
        return result


class InsertTable(NamedTuple):
    """n(none, left or right | parent label, label) and w(inserted word)."""

    contexts: Array  # pair_keys(parent label, label), rising
    probabilities: Array  # [context, 3]
    counts: Array  # likewise
    by_label: Array  # [label, 3] whatever the parent; a last row serves unseen labels
    word_probabilities: Array  # [target word]
    word_counts: Array

    @classmethod
    def estimate(
        cls, contexts: Array, counts: Array, word_counts: Array, smoothing: float
    ) -> "InsertTable":
        labels = split_keys(contexts)[1]
        by_label = np.zeros((labels.max() + 2, 3))
        np.add.at(by_label, labels, counts)
        by_label = _normalised(by_label + PRIOR_WEIGHT * _normalised(counts.sum(axis=0) + 1))
        prior = (smoothing * PRIOR_WEIGHT + 1e-30) * by_label[labels]
        words = _normalised(word_counts + smoothing / len(word_counts) + 1e-300)
        return cls(contexts, _normalised(counts + prior), counts, by_label, words, word_counts)

    def look_up(self, contexts: Array) -> Array:
        rows = find_sorted(self.contexts, contexts)
        fallback = self.by_label[np.minimum(split_keys(contexts)[1], len(self.by_label) - 1)]
        return np.where(rows[:, None] >= 0, self.probabilities[rows], fallback)

    def look_up_words(self, words: Array) -> Array:
        known = np.where(words < len(self.word_probabilities), words, -1)
        return pick(self.word_probabilities, known, FLOOR)


class InsertedWords(NamedTuple):
    """Which words were inserted where. EM's w ignores the place, and decoding does not."""

    keys: Array  # pair_keys(2 * row of InsertTable.contexts + (0 left, 1 right), word), rising
    counts: Array

    @classmethod
    def summed(cls, keys: Array, counts: Array) -> "InsertedWords":
        keys, which = np.unique(keys, return_inverse=True)
        return cls(keys, np.bincount(which, counts, len(keys)))


class TranslateTable(NamedTuple):
    """t(target word or nothing | source word)."""

    keys: Array  # pair_keys(source word, target word), rising
    probabilities: Array  # [row]
    counts: Array  # [row]
    delete_probabilities: Array  # [source word]
    delete_counts: Array

    def look_up(self, keys: Array, floors: Array | float = FLOOR) -> Array:
        return pick(self.probabilities, find_sorted(self.keys, keys), floors).astype(float)

    def look_up_deletions(self, words: Array) -> Array:
        return pick(self.delete_probabilities, words, 1e-3)

    def pruned(self, least_count: float) -> "TranslateTable":
        kept = self.counts >= least_count
        return self._replace(
            keys=self.keys[kept], probabilities=self.probabilities[kept], counts=self.counts[kept]
        )


class ChannelTables(NamedTuple):
    reorder: ReorderTable
    insert: InsertTable
    translate: TranslateTable


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)
