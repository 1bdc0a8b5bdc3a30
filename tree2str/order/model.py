"""The order model: does the later of two related words come first?

It sees words, tags, relations and source positions. Features that pair a word with a tag or a
relation lie over those with no word, so an unseen word is ordered as its kind is.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.order.logistic import Templates, fit_weights, summed_weights
from tree2str.order.pairs import Arcs, dependents_of, related_pairs
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.jit import kernel
from tree2str.search.hypergraph import Forest, WordPair
from tree2str.syntax.tree import Tree

#: `first` and `last` are a word's outermost dependents.
_COLUMNS = ("word", "tag", "fine", "relation", "first", "last", "size")
_JOINED = (
    f"role {template}"
    for template in (
        "a.relation",
        "b.relation",
        "a.relation b.relation",
        "a.tag b.tag",
        "a.fine b.fine",
        "a.relation head.tag",
        "b.relation head.tag",
        "a.relation b.relation a.fine b.fine",
        "a.relation b.relation head.fine head.relation",
        "a.relation b.relation gap",
        "a.relation b.relation end",
        "a.relation b.tag a.size",
        "b.relation a.tag b.size",
        "a.word a.relation",
        "b.word b.relation",
        "a.word b.relation",
        "b.word a.relation",
        "a.word b.fine",
        "b.word a.fine",
        "a.word b.word",
        "head.word a.relation b.relation",
        "a.first a.relation b.relation",
        "b.first a.relation b.relation",
        "a.last a.relation b.tag",
        "b.last b.relation a.tag",
        "b.first b.relation a.word",
    )
)
_TEMPLATES = Templates.of(_COLUMNS, "head", _JOINED)
_GRAIN = 2.0**-24
_NO_WORD, _LARGEST_SIZE = -2, 4


class OrderModel(NamedTuple):
    weights: Array

    def swap_odds(self, arcs: Arcs, pairs: Array) -> Array:
        """For each of `related_pairs`, the log odds that its later word comes first."""
        return summed_weights(self.weights, _TEMPLATES, _attributes(arcs), pairs)

    def gains(self, arcs: Arcs, order: Array | None = None) -> Array:
        """[word, other] log(2 p(word precedes other)); 0 for unrelated words.

        With an `order`, the words are judged as if they stood in that one.
        They are rounded so that sums of them are exact, whatever other sentences `arcs` holds.
        """
        shown = arcs if order is None else arcs.reordered(order)
        pairs = related_pairs(shown)
        odds = self.swap_odds(shown, pairs)
        if order is not None:
            pairs = order[pairs]
        gains = np.zeros((len(arcs.words),) * 2)
        both = np.round((math.log(2) - np.logaddexp(0, [odds, -odds])) / _GRAIN) * _GRAIN
        gains[pairs[:, 0], pairs[:, 1]], gains[pairs[:, 1], pairs[:, 0]] = both
        return gains


def with_word_pairs(forest: Forest, trees: Sequence[Tree], arcs: Arcs, gains: Array) -> Forest:
    """The forest of these trees, whose derivations will show the order model's probabilities."""
    pairs_of = cache(lambda sentence: _word_pairs(arcs, gains, sentence, trees[sentence].words))
    goals = forest.graph.goals
    return forest._replace(word_pairs=lambda node: pairs_of(int(goals.searchsorted(node))))


def _word_pairs(arcs: Arcs, gains: Array, sentence: int, words: Sequence[str]) -> list[WordPair]:
    """What the gains say of one sentence, whose words are these, for people to read."""
    base = arcs.starts[sentence]
    found = []
    for one, other, head in related_pairs(arcs.between(sentence, sentence + 1)).tolist():
        if one == head:
            one, other = other, one
        before, after = gains[base + one, base + other], gains[base + other, base + one]
        if before or after:  # Sisters far apart are not judged.
            spelt, both = (words[one], words[other]), (math.exp(before) / 2, math.exp(after) / 2)
            found.append(WordPair((one, other), spelt, both, sisters=other != head))
    return found


def learn_order(arcs: Arcs, places: Array, seed: int) -> OrderModel:
    """places[word] is where its translation stands, or NaN."""
    weights = fit_weights(_TEMPLATES, _attributes(arcs), related_pairs(arcs), places, seed)
    return OrderModel(weights.astype(np.float16))


def _attributes(arcs: Arcs) -> Array:
    """[word, attribute] its _COLUMNS, and then the final word of its sentence."""
    table = np.empty((len(arcs.words), len(_COLUMNS) + 1), np.int32)
    _describe_words(arcs, dependents_of(arcs), table)
    return table


@kernel
def _describe_words(arcs: Arcs, dependents: Ragged, table: Array) -> None:
    """Fill in `_attributes`. A side without a dependent has _NO_WORD."""
    for sentence in range(len(arcs.starts) - 1):
        for word in range(arcs.starts[sentence], arcs.starts[sentence + 1]):
            own = dependents.values[dependents.starts[word] : dependents.starts[word + 1]]
            first = arcs.words[own[0]] if len(own) and own[0] < word else _NO_WORD
            last = arcs.words[own[-1]] if len(own) and own[-1] > word else _NO_WORD
            row = table[word]
            row[0], row[1], row[2] = arcs.words[word], arcs.tags[word], arcs.fine_tags[word]
            row[3], row[4], row[5] = arcs.relations[word], first, last
            row[6], row[7] = min(len(own), _LARGEST_SIZE), arcs.words[arcs.starts[sentence + 1] - 1]
