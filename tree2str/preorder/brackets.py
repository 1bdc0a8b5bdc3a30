"""Pre-ordering of plain text: a bracketing grammar over words and induced word classes.

Logistic regression gives the odds that any two words swap. Of the orders that joining neighbours
straight or inverted can reach, the best has the highest summed odds (Tromble and Eisner 2009).
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.lm.classes import induce_classes
from tree2str.order.logistic import MAX_PAIRS, Templates, fit_weights, summed_weights
from tree2str.runtime.arrays import Array, Ragged, offsets, pick, ranges
from tree2str.search.hypergraph import Edges, Hypergraph, Rules, slot
from tree2str.search.kbest import k_best
from tree2str.syntax.tree import Tree

CLASSES = (100, 20)
#: A longer sentence is ordered in pieces.
MAX_PIECE = 60
#: A word seen fewer times than this is known only by its last letters.
LEAST_COUNT = 3

#: `between` is the commonest word that stands between the two, which is often a function word.
_TEMPLATES = Templates.of(
    (
        "word",
        "fine",
        "broad",
        "ending",
        "before",
        "after",
        "word_before",
        "word_after",
        "first",
        "last",
    ),
    "between",
    (
        *("gap", "a.first gap", "b.last gap", "a.first b.last", "a.word a.first", "b.word b.last"),
        *("a.word gap", "b.word gap", "a.ending gap", "b.ending gap", "a.word b.word"),
        *("a.fine b.fine", "a.broad b.broad gap", "a.word b.broad", "a.broad b.word"),
        *("a.word_before a.broad", "a.word_after a.broad", "b.word_before b.broad"),
        *("b.word_after b.broad", "a.before a.fine a.after", "b.before b.fine b.after"),
        *("a.broad a.after b.before b.broad", "a.before a.broad b.broad b.after"),
        *("between.word gap", "between.word a.fine", "between.word b.fine"),
        *("between.word a.broad b.broad", "between.word between.before between.after"),
        *("stops a.fine", "stops b.fine", "stops a.first b.last", "end a.broad b.broad"),
    ),
    ("stops",),
)


class Bracketing(NamedTuple):
    weights: Array
    words: Vocabulary  # the frequent words, commonest first, and then endings
    classes: Array  # [entry, fine | broad]


class BracketPreorderer:
    def __init__(self, model: Bracketing) -> None:
        self.model = model

    def orders(self, tree: Tree, count: int) -> list[tuple[float, list[int]]]:
        """Up to `count` orders of the words, best first."""
        best: list[tuple[float, list[int]]] = [(0.0, [])]
        pieces = math.ceil(len(tree.words) / MAX_PIECE)
        for piece in np.array_split(np.arange(len(tree.words)), pieces):
            found = best_bracketings(self._gains([tree.words[p] for p in piece]), count)
            joined = (
                (total + score, order + piece[own].tolist())
                for total, order in best
                for score, own in found
            )
            best = sorted(joined, key=lambda scored: -scored[0])[:count]
        return best

    def explain(self, tree: Tree) -> Iterator[str]:
        """There are no rules to show."""
        return iter(())

    def _gains(self, words: list[str]) -> Array:
        table, pairs, stops = _describe(self.model, [words])
        gains = np.zeros((len(words),) * 2)
        odds = summed_weights(self.model.weights, _TEMPLATES, table, pairs, stops)
        gains[pairs[:, 0], pairs[:, 1]] = np.tanh(odds / 2)
        return gains


def best_bracketings(gains: Array, count: int) -> list[tuple[float, list[int]]]:
    """The best distinct orders, where gains[a, b] is earned if b comes before the earlier a."""
    graph, inverted, (start, middle, end) = _grammar(len(gains))
    totals = np.zeros((len(gains) + 1,) * 2)
    totals[1:, 1:] = gains.cumsum(axis=0).cumsum(axis=1)
    features = np.zeros_like(graph.rules.features)
    features[inverted, 0] = (
        totals[middle, end] - totals[middle, middle] - totals[start, end] + totals[start, middle]
    )
    graph = graph._replace(rules=graph.rules._replace(features=features))
    (best,) = k_best(graph, np.ones(1), count)
    return list(zip(best.scores.tolist(), best.words.rows(), strict=True))


@lru_cache(MAX_PIECE)
def _grammar(size: int) -> tuple[Hypergraph, slice, Array]:
    """Every bracketing, as a chart that writes positions; its inverting rules; and their cuts."""
    cuts = np.array(list(combinations(range(size + 1), 3)), int).reshape(-1, 3).T
    firsts = offsets(np.arange(size, 0, -1))  # [length - 1] its spans follow, by start
    heads, left, right = (
        firsts[cuts[b] - cuts[a] - 1] + cuts[a] for a, b in ((0, 2), (0, 1), (1, 2))
    )

    def edges(heads: Array, tails: Array, templates: Array) -> Edges:
        tail_rows, template_rows = (
            Ragged(rows.shape[1] * np.arange(len(rows) + 1), rows.ravel())
            for rows in (tails, templates)
        )
        rules = Rules.of(template_rows, np.zeros((len(heads), 1), np.float32), "reorder")
        return Edges(heads, tail_rows, np.ones(len(heads), int), rules)

    parts = [edges(np.arange(size), np.zeros((size, 0), int), np.arange(size)[:, None])]
    for template in ((slot(0), slot(1)), (slot(1), slot(0))):
        parts.append(
            edges(heads, np.stack([left, right], axis=1), np.tile(template, (len(heads), 1)))
        )
    return Hypergraph.assemble(firsts[-1:], parts), slice(size + len(heads), None), cuts


def learn_bracketing(sentences: list[list[str]], places: list[Array], seed: int) -> Bracketing:
    """places[sentence][word] is where its translation stands, or NaN."""
    folded = [list(map(fold, words)) for words in sentences]
    every = Vocabulary.of(folded)
    counts = np.bincount(every.encode(folded).values)
    ranked = np.argsort(-counts, kind="stable")
    words = Vocabulary(every[n] if counts[n] >= LEAST_COUNT else _ending(every[n]) for n in ranked)
    text = Ragged.of([_entry(words, word) for word in own] for own in folded)
    classes = np.stack([induce_classes(text, len(words), count) for count in CLASSES], axis=1)
    model = Bracketing(np.zeros(0), words, classes)
    random = np.random.default_rng(seed)
    table, pairs, stops = _describe(model, sentences, 2 * MAX_PAIRS, random)
    weights = fit_weights(_TEMPLATES, table, pairs, np.concatenate(places), seed, stops)
    return model._replace(weights=weights)


def _ending(word: str) -> str:
    """With a tab, which no word has."""
    return "\t" + ("0" if word[-1:].isdigit() else word[-2:])


def _entry(words: Vocabulary, word: str) -> int:
    return number if (number := words.find(word)) >= 0 else words.find(_ending(word))


def _describe(
    model: Bracketing,
    sentences: list[list[str]],
    most: int = 0,
    random: np.random.Generator | None = None,
) -> tuple[Array, Array, Array]:
    """The words' attributes; every pair, or a sample of `most`; and the stops between each."""
    folded = [list(map(fold, words)) for words in sentences]
    text = Ragged.of([_entry(model.words, word) for word in own] for own in folded)
    words, every = text.values, np.arange(len(text.values))
    endings = model.words.encode(map(_ending, own) for own in folded).values
    fine, broad = (pick(column, words, -1) for column in model.classes.T)
    before, after = every - text.starts[text.owners], text.starts[text.owners + 1] - every - 1
    beside = [
        np.where(room > 0, np.roll(values, shift), -2)
        for values in (broad, words)
        for room, shift in ((before, 1), (after, -1))
    ]
    edges = [np.log2(room + 1).astype(int) for room in (before, after)]
    table = np.stack([words, fine, broad, endings, *beside, *edges, words[every + after]], axis=1)
    later = np.minimum(after, MAX_PIECE)
    if random is not None:
        later *= random.random(len(later)) < most / max(later.sum(), 1)
    earlier, second = np.repeat(every, later), ranges(every + 1, later)
    ranks = np.where(words < 0, len(model.words), words)
    between = _commonest_between(ranks, len(model.words), earlier, second)
    marks = offsets([not any(map(str.isalnum, word)) for own in folded for word in own])
    stops = np.minimum(marks[second] - marks[earlier + 1], 3)
    return table, np.stack([earlier, second, between], axis=1), stops[:, None]


def _commonest_between(ranks: Array, last_rank: int, earlier: Array, second: Array) -> Array:
    """For each pair, the word of least rank between them. Neighbours get their own first word.

    Pairs come sorted by `earlier` and then by `second`, so this is a running minimum. A key holds a
    rank above 8 bits of distance, and taking `earlier` from its high bits restarts the minimum.
    """
    distances = second - 1 - earlier
    keys = ((ranks[second - 1] + 1).astype(int) << 8) + distances
    keys[distances == 0] = (last_rank + 2) << 8
    restarts = earlier << 40
    least = np.minimum.accumulate(keys - restarts) + restarts
    return earlier + (least & 255)
