"""The words that decoding tries to insert beside a node."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tree2str.channel.inside_outside import LEFT, NONE
from tree2str.channel.tables import InsertedWords, InsertTable
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    find_sorted,
    offsets,
    pair_keys,
    ranges,
    split_keys,
)
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Rules, slot

#: The most insertions tried at a node, and the least probability that one may have there.
MOST_TRIED = 20
LEAST_PROBABILITY = 0.005
#: How many insertions w counts for, beside those seen in a place.
PRIOR_WEIGHT = 2.0


class Insertions:
    """The edges of n(side | parent, label) and w(word)."""

    def __init__(self, table: InsertTable, inserted: Callable[[], InsertedWords]) -> None:
        """`inserted` is called only if edges are wanted. The treelet system never asks."""
        self._table, self._inserted = table, inserted
        self._commonest = np.argsort(-table.word_probabilities, kind="stable")[:MOST_TRIED]
        self._rules = lru_cache(1 << 12)(self._look_up)

    def edges(self, contexts: Array, tails: Array, heads: Array, layout: Layout) -> Edges:
        """For each node's context, a bundle from the node before insertion to the node after."""
        contexts, which = np.unique(contexts, return_inverse=True)
        parts = [self._rules(context, layout) for context in contexts.tolist()]
        sizes = np.array([rules.templates.size for rules in parts], int)
        rules = Rules.join(parts).take(ranges(offsets(sizes)[which], sizes[which]))
        tails_of = Ragged(np.arange(len(heads) + 1), tails)
        return Edges(heads, tails_of, sizes[which], rules)

    def _look_up(self, context: int, layout: Layout) -> Rules:
        """The rule that inserts nothing, and then the likeliest that insert a word."""
        n = self._table.look_up(np.array([context]))[0]
        row = int(find_sorted(self._table.contexts, np.array(context)))
        options = [
            (n[LEFT + side] * here, side, word, here)
            for side in (0, 1)
            for word, here in self._words_at(2 * row + side)
        ]
        options = [
            o for o in sorted(options, reverse=True)[:MOST_TRIED] if o[0] >= LEAST_PROBABILITY
        ]
        templates, matrix = [[slot(0)]], layout.zeros(1 + len(options))
        nothing, *inserting = layout.by_name(matrix)
        nothing["insert"] = np.log(n[NONE])
        for features, (_, side, word, here) in zip(inserting, options, strict=True):
            templates.append([slot(0), word] if side else [word, slot(0)])
            features["insert"] = np.log(n[LEFT + side])
            features["insert_word"] = np.log(self._table.word_probabilities[word])
            features["insert_here"] = np.log(here)
            features["insertions"] = features["words"] = 1
        return Rules.of(Ragged.of(templates), matrix, "insert")

    def _words_at(self, place: int) -> list[tuple[int, float]]:
        """Words and their probabilities in a place. One never seen is negative, and has only w."""
        keys, counts = self._inserted()
        rows = slice(*np.searchsorted(keys, pair_keys([place, place + 1], 0)))
        seen = split_keys(keys[rows])[1]
        words = np.union1d(seen, self._commonest)
        weights = PRIOR_WEIGHT * self._table.word_probabilities[words]
        weights[np.searchsorted(words, seen)] += counts[rows]
        probabilities = weights / (counts[rows].sum() + PRIOR_WEIGHT)
        likely = probabilities >= LEAST_PROBABILITY
        return list(zip(words[likely].tolist(), probabilities[likely].tolist(), strict=True))
