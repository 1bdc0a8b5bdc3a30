"""Logistic regression on hashed features: does the later of two related words come first?

It sees words, tags, relations and source positions. Features that pair a word with a tag or a
relation lie over those with no word, so an unseen word is ordered as its kind is.
"""

import math
from typing import NamedTuple

import numpy as np

from tree2str.order.pairs import Arcs, related_pairs
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.hashing import extend, table_size
from tree2str.runtime.jit import kernel, step

EPOCHS = 3
RATE = 0.08
MAX_WEIGHTS = 1 << 22
#: It learns from a sample of at most this many pairs of words.
MAX_PAIRS = 3_000_000

_PARTS = ("word", "tag", "fine", "relation", "first", "last", "size")
_WHO = ("a", "b", "head")
#: a is the earlier word and b the later. `first` and `last` are a word's outermost dependents.
_ATTRIBUTES = [f"{who}.{part}" for who in _WHO for part in _PARTS] + ["role", "gap", "end"]
_TEMPLATES = Ragged.of(
    [_ATTRIBUTES.index(name) for name in f"role {template}".split()]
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


class OrderModel(NamedTuple):
    weights: Array

    def swap_odds(self, arcs: Arcs, pairs: Array) -> Array:
        """For each of `related_pairs`, the log odds that its later word comes first."""
        return self.weights[_features(arcs, pairs, len(self.weights))].sum(axis=1, dtype=float)

    def gains(self, arcs: Arcs) -> Array:
        """[word, other] log(2 p(word precedes other)) in one sentence; 0 for unrelated words."""
        pairs = related_pairs(arcs)
        odds = self.swap_odds(arcs, pairs)
        gains = np.zeros((len(arcs.words),) * 2)
        gains[pairs[:, 0], pairs[:, 1]] = math.log(2) - np.logaddexp(0, odds)
        gains[pairs[:, 1], pairs[:, 0]] = math.log(2) - np.logaddexp(0, -odds)
        return gains


def learn_order(arcs: Arcs, places: Array, seed: int) -> OrderModel:
    """places[word] is where its translation stands, or NaN."""
    pairs = related_pairs(arcs)
    difference = places[pairs[:, 0]] - places[pairs[:, 1]]
    random, known = np.random.default_rng(seed), np.flatnonzero(np.abs(difference) > 0)
    if len(known) > MAX_PAIRS:
        known = np.sort(random.permutation(known)[:MAX_PAIRS])
    pairs, swapped = pairs[known], difference[known] > 0
    size = min(table_size(2 * len(pairs) + 10_000), MAX_WEIGHTS)
    features = _features(arcs, pairs, size)
    state = np.zeros((size, 2), np.float32)
    for _ in range(EPOCHS):
        _adagrad(features, swapped, random.permutation(len(pairs)), RATE, state)
    return OrderModel(state[:, 0].copy())


def _features(arcs: Arcs, pairs: Array, size: int) -> Array:
    """[pair, template] the index of each feature's weight."""
    count = len(arcs.words)
    dependents = np.flatnonzero(arcs.heads >= 0)
    heads = arcs.heads[dependents]
    first, last = np.arange(count), np.arange(count)
    np.minimum.at(first, heads, dependents)
    np.maximum.at(last, heads, dependents)
    outer = [np.where(side == np.arange(count), -2, arcs.words[side]) for side in (first, last)]
    sizes = np.minimum(np.bincount(heads, minlength=count), 4)
    ends = np.repeat(arcs.words[arcs.starts[1:] - 1], np.diff(arcs.starts))
    columns = [arcs.words, arcs.tags, arcs.fine_tags, arcs.relations, *outer, sizes, ends]
    features = np.empty((len(pairs), _TEMPLATES.size), np.int32)
    table = np.stack(columns, axis=1).astype(np.int32)
    _hash_features(table, pairs, _TEMPLATES, size - 1, np.empty(len(_ATTRIBUTES), int), features)
    return features


@kernel
def _hash_features(
    table: Array, pairs: Array, templates: Ragged, mask: int, values: Array, features: Array
) -> None:
    for index in range(len(pairs)):
        _describe(table, pairs[index, 0], pairs[index, 1], pairs[index, 2], values)
        for template in range(features.shape[1]):
            digest = template
            for place in range(templates.starts[template], templates.starts[template + 1]):
                digest = extend(digest, values[templates.values[place]])
            features[index, template] = digest & mask


@step
def _describe(table: Array, earlier: int, later: int, head: int, values: Array) -> None:
    """Fill in _ATTRIBUTES."""
    parts = table.shape[1] - 1
    for part in range(parts):
        values[part] = table[earlier, part]
        values[parts + part] = table[later, part]
        values[2 * parts + part] = table[head, part]
    # Where the head stands: before both words, at the earlier, between, at the later, or after.
    values[3 * parts] = (head >= earlier) + (head > earlier) + (head >= later) + (head > later)
    values[3 * parts + 1] = min(int(math.log2(later - earlier) + 0.5), 4)
    values[3 * parts + 2] = table[head, parts]


@kernel
def _adagrad(features: Array, swapped: Array, order: Array, rate: float, state: Array) -> None:
    """One pass. state[feature] is its weight and its summed squared gradient."""
    for index in order:
        odds = 0.0
        for feature in features[index]:
            odds += state[feature, 0]
        error = swapped[index] - 1 / (1 + math.exp(-odds))
        for feature in features[index]:
            state[feature, 1] += error * error
            state[feature, 0] += rate * error / math.sqrt(state[feature, 1] + 0.5)
