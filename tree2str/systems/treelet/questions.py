"""Treelets that would spoil a direct question, by dropping its question word or adding a second.

Hindi's word for "what" also opens yes-no questions, so "did you say" is often learned with it.
"""

from typing import NamedTuple

import numpy as np

from tree2str.channel.tables import TranslateTable
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Records, pair_keys, split_keys
from tree2str.runtime.jit import step
from tree2str.search.hypergraph import Edges
from tree2str.systems.rules.choice import shape_of
from tree2str.systems.rules.table import SYMBOL_SHIFT, RuleTable
from tree2str.systems.treelet.shapes import member


class Asking(NamedTuple):
    """For each word from a question's wh-word to its main verb. Other words have -1."""

    wh_words: Array
    translations: Array  # the wh-word's likeliest target word

    @classmethod
    def of(cls, arcs: Arcs, questions: Array, table: TranslateTable) -> "Asking":
        """`questions` is from Moves."""
        asking = cls(np.full(len(arcs.words), -1), np.full(len(arcs.words), -1))
        for wh_word, verb in questions.tolist():
            word = int(arcs.words[wh_word])
            first, end = table.keys.searchsorted(pair_keys([word, word + 1], 0))
            if first < end:
                likeliest = table.keys[first + table.probabilities[first:end].argmax()]
                asking.wh_words[wh_word : verb + 1] = wh_word
                asking.translations[wh_word : verb + 1] = split_keys(likeliest)[1]
        return asking

    def unspoiled(self, alone: Edges) -> Edges:
        """The edges of each word alone, as `spoils_question` would have them. Each keeps a rule."""
        if (self.wh_words < 0).all():
            return alone
        words, templates = (
            np.repeat(np.arange(len(alone.sizes)), alone.sizes),
            alone.rules.templates,
        )
        asks = templates.values == self.translations[words[templates.owners]]
        asks = np.bincount(templates.owners, asks, templates.size) > 0
        kept = np.where(self.wh_words[words] == words, templates.lengths > 0, ~asks)
        kept |= (np.bincount(words, kept) == 0)[words]
        return alone._replace(
            sizes=np.bincount(words[kept]), rules=alone.rules.take(np.flatnonzero(kept))
        )


@step
def spoils_question(table: RuleTable, rule: int, treelet: Records, asking: Asking) -> bool:
    """Whether the rule leaves the wh-word untranslated, or gives its translation to other words."""
    wh_word, first = asking.wh_words[treelet.root], table.rules[rule].first_symbol
    if wh_word < 0:
        return False
    index, linked, asks = member(treelet, wh_word), 0, False
    for place in range(first, first + shape_of(table, rule).length):
        linked |= table.links[place]
        asks |= table.symbols[place] - SYMBOL_SHIFT == asking.translations[treelet.root]
    if index < 0:
        return asks
    if asks:
        return False
    parent = treelet.parents[index]
    if parent >= 0 and treelet.words[parent] == wh_word + 1:  # One word may translate "how many".
        return linked & (1 << index | 1 << parent) == 0
    return linked & 1 << index == 0
