"""The three tables of the channel model, their estimation from counts, and their back-off."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tree2str.channel.orders import AGREES, ORDER_COUNTS, PARTIAL_COUNTS, PARTIAL_ORDERS, SWAPS
from tree2str.runtime.arrays import Array, find_sorted, offsets, pair_keys, pick, ranges, split_keys

#: Fills the end of a row of child labels. A label that was never seen is -1.
NO_CHILD = -2
#: How many observations a back-off distribution counts for.
PRIOR_WEIGHT = 2.0
#: The iterations that share out the partial orders, in each estimate of r.
COMPLETIONS = 5
#: Two sisters that show their order in a smaller share of their cases are mostly dropped. Their
#: back-off leans toward leaving them as they are.
LEAST_COVERAGE = 0.1
#: The probability of a word that a table never produced.
FLOOR = 1e-8


def widths_of(sequences: Array) -> Array:
    return (sequences != NO_CHILD).sum(axis=1)


def _sister_keys(sequences: Array, width: int) -> Array:
    """[sequence, pair of children] the two labels."""
    first, second = np.array(list(combinations(range(width), 2))).T
    return pair_keys(sequences[:, first], sequences[:, second])


def _swap_probabilities(sequences: Array, blocks: dict[int, Array]) -> tuple[Array, Array]:
    """ReorderTable.sisters and .swap, from the cases in which both sisters are translated.

    blocks[width][sequence of that width, partial order] is a count.
    """
    keys, swapped, kept, cases = [], [], [], []
    for width, block in blocks.items():
        pairs = list(combinations(range(width), 2))
        shown = [set(combinations(partial, 2)) for partial in PARTIAL_ORDERS[width]]
        keys.append(_sister_keys(sequences[widths_of(sequences) == width], width).ravel())
        swapped.append((block @ [[(b, a) in own for a, b in pairs] for own in shown]).ravel())
        kept.append((block @ [[(a, b) in own for a, b in pairs] for own in shown]).ravel())
        cases.append(np.repeat(block.sum(axis=1), len(pairs)))
    sisters, which = np.unique(np.concatenate(keys), return_inverse=True)
    swaps, stays, total = (np.bincount(which, np.concatenate(n)) for n in (swapped, kept, cases))
    usual = (swaps.sum() + 1) / (swaps.sum() + stays.sum() + 2)
    coverage = (swaps + stays + 1) / (total + 1)
    prior = usual * np.minimum(coverage / LEAST_COVERAGE, 1)
    swap = (swaps + PRIOR_WEIGHT * prior) / (swaps + stays + PRIOR_WEIGHT)
    return sisters, np.append(swap, usual)


@dataclass(frozen=True)
class ReorderTable:
    """r(order | child labels). A rare sequence leans on how each two of its labels tend to swap."""

    sequences: Array  # [sequence, MAX_WIDTH] child labels
    probabilities: Array  # each sequence's ORDERS, end to end
    counts: Array  # likewise, of the nodes with two translated children or more
    sisters: Array  # pair_keys(earlier label, later label), rising
    swap: Array  # [sisters] how often the later comes first; a last entry serves all other pairs

    @classmethod
    def estimate(cls, sequences: Array, shown: Array, smoothing: float) -> "ReorderTable":
        """From the count of each sequence's PARTIAL_ORDERS, end to end.

        This is a small EM of its own. A partial order's count is shared among the orders that agree
        with it, in proportion to r. A node that shows no order counts for nothing.
        """
        widths = widths_of(sequences)
        starts, partial_starts = offsets(ORDER_COUNTS[widths]), offsets(PARTIAL_COUNTS[widths])
        blocks = {
            width: shown[partial_starts[:-1][widths == width, None] + np.arange(len(agrees))]
            for width, agrees in AGREES.items()
        }
        r, counts = np.empty(starts[-1]), np.empty(starts[-1])
        table = cls(sequences, r, counts, *_swap_probabilities(sequences, blocks))
        back_off = table.back_off(sequences)
        for width, block in blocks.items():
            agrees, evidence = AGREES[width][1:], block[:, 1:]
            places = starts[:-1][widths == width, None] + np.arange(ORDER_COUNTS[width])
            own = back_off[places]
            prior = (smoothing * PRIOR_WEIGHT + 1e-30) * own
            for _ in range(COMPLETIONS):
                completed = own * (evidence / (own @ agrees.T) @ agrees)
                own = _normalised(completed + prior)
            r[places], counts[places] = own, completed
        return table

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

    @classmethod
    def join(cls, parts: Iterable["InsertedWords"]) -> "InsertedWords":
        return cls.summed(*map(np.concatenate, zip(*parts, strict=True)))


class TranslateTable(NamedTuple):
    """t(target word or nothing | source word)."""

    keys: Array  # pair_keys(source word, target word), rising
    probabilities: Array  # [row]
    counts: Array  # [row]
    delete_probabilities: Array  # [source word]
    delete_counts: Array

    def look_up(self, keys: Array, floors: Array | float = FLOOR) -> Array:
        return pick(self.probabilities, find_sorted(self.keys, keys), floors).astype(float)

    def source_counts(self) -> Array:
        """[source word] how often it was translated or dropped."""
        sources, _ = split_keys(self.keys)
        return np.bincount(sources, self.counts, len(self.delete_counts)) + self.delete_counts

    def look_up_deletions(self, words: Array) -> Array:
        return pick(self.delete_probabilities, words, 1e-3)

    def pruned(self, least_count: float) -> "TranslateTable":
        """The rows with so great a count, in double precision."""
        return self._rows(self.counts >= least_count)

    def without(self, keys: Array) -> "TranslateTable":
        return self._rows(~np.isin(self.keys, keys))

    def _rows(self, kept: Array) -> "TranslateTable":
        return self._replace(
            keys=self.keys[kept],
            probabilities=self.probabilities[kept].astype(float),
            counts=self.counts[kept].astype(float),
        )


class ChannelTables(NamedTuple):
    reorder: ReorderTable
    insert: InsertTable
    translate: TranslateTable

    def target_counts(self, size: int) -> Array:
        """How often each of so many target words was a translation or was inserted."""
        _, targets = split_keys(self.translate.keys)
        counts = np.bincount(targets, self.translate.counts, size).astype(float)
        counts[: len(self.insert.word_counts)] += self.insert.word_counts
        return counts


def _normalised(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)
