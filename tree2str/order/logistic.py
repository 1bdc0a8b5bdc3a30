"""Logistic regression on hashed features: does the later of two words come first in the target?

A pair is its earlier word `a`, its later word `b`, and a third word that bears on them. A table has
a row of attributes for each word, and last of all the final word of its sentence.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.hashing import extend, table_size
from tree2str.runtime.jit import kernel, step

EPOCHS = 3
RATE = 0.08
MAX_WEIGHTS = 1 << 22
#: It learns from a sample of at most this many pairs of words.
MAX_PAIRS = 3_000_000


class Templates(NamedTuple):
    attributes: Ragged  # [template] which it joins
    width: int  # how many attributes there are

    @classmethod
    def of(
        cls, columns: Sequence[str], third: str, templates: Iterable[str], more: Sequence[str] = ()
    ) -> "Templates":
        """A template names attributes such as `a.tag`, `gap`, `end`, or one of `more`."""
        names = [f"{who}.{column}" for who in ("a", "b", third) for column in columns]
        names += ["role", "gap", "end", *more]
        return cls(
            Ragged.of(list(map(names.index, text.split())) for text in templates), len(names)
        )


def summed_weights(
    weights: Array, templates: Templates, table: Array, pairs: Array, more: Array | None = None
) -> Array:
    """Each pair's log odds of swapping. more[pair] holds any further attributes."""
    return weights[_features(templates, table, pairs, more, len(weights))].sum(axis=1, dtype=float)


def fit_weights(
    templates: Templates,
    table: Array,
    pairs: Array,
    places: Array,
    seed: int,
    more: Array | None = None,
) -> Array:
    """Weights for `summed_weights`. places[word] is where its translation stands, or NaN."""
    places = places.astype(np.float32)
    difference = places[pairs[:, 0]] - places[pairs[:, 1]]
    random, known = np.random.default_rng(seed), np.flatnonzero(np.abs(difference) > 0)
    if len(known) > MAX_PAIRS:
        known = np.sort(random.permutation(known)[:MAX_PAIRS])
    size = min(table_size(2 * len(known) + 10_000), MAX_WEIGHTS)
    pairs, swapped = pairs[known], difference[known] > 0
    del difference
    features = _features(templates, table, pairs, None if more is None else more[known], size)
    state = np.zeros((size, 2), np.float32)
    for _ in range(EPOCHS):
        _adagrad(features, swapped, random.permutation(len(known)), RATE, state)
    return state[:, 0].copy()


def _features(
    templates: Templates, table: Array, pairs: Array, more: Array | None, size: int
) -> Array:
    """[pair, template] the index of each feature's weight."""
    features = np.empty((len(pairs), templates.attributes.size), np.int32)
    rows = pairs if more is None else np.hstack([pairs, more])
    values = np.empty(templates.width, int)
    table = table.astype(np.int32, copy=False)
    _hash_features(table, rows, templates.attributes, size - 1, values, features)
    return features


@kernel
def _hash_features(
    table: Array, pairs: Array, templates: Ragged, mask: int, values: Array, features: Array
) -> None:
    """features[pair, template] = a hash of the template and its attributes' values, masked."""
    for index in range(len(pairs)):
        _describe(table, pairs[index, 0], pairs[index, 1], pairs[index, 2], values)
        for column in range(3, pairs.shape[1]):
            values[column - pairs.shape[1]] = pairs[index, column]
        for template in range(features.shape[1]):
            digest = template
            for place in range(templates.starts[template], templates.starts[template + 1]):
                digest = extend(digest, values[templates.values[place]])
            features[index, template] = digest & mask


@step
def _describe(table: Array, earlier: int, later: int, head: int, values: Array) -> None:
    """Fill in the attributes. The third word is called the head."""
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
    """One pass of AdaGrad over the pairs. state[feature] is its weight w and its sum G.

    error = swapped - sigmoid(the sum of the pair's w)
    G += error ** 2
    w += rate * error / sqrt(G + 0.5)
    """
    for index in order:
        odds = 0.0
        for feature in features[index]:
            odds += state[feature, 0]
        error = swapped[index] - 1 / (1 + math.exp(-odds))
        for feature in features[index]:
            state[feature, 1] += error * error
            state[feature, 0] += rate * error / math.sqrt(state[feature, 1] + 0.5)
