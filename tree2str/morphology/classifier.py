"""A log-bilinear classifier over hashed features.

hidden = the sum of the vectors of an example's features
score = hidden . the class's vector

If an example has one class, p(class | example) = exp(score) / the sum of that over all classes.
If it may have several, the score is added to each class's own log odds.
"""

import math
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, offsets
from tree2str.runtime.hashing import find_keys
from tree2str.runtime.jit import kernel, step

WIDTH = 32
EPOCHS = 4
RATE = 0.1
#: A feature gets a vector if this many examples have it.
LEAST_EXAMPLES = 4
#: In each epoch, this share of the features that may be dropped are.
DROPOUT = 0.3
#: A class whose probability is nearer than this to the truth is not updated.
LEAST_ERROR = 1e-3
#: The spread of the classes' first vectors, and where AdaGrad's sums start.
FIRST_SPREAD, FIRST_SUM = 0.1, 0.1


class Classifier(NamedTuple):
    keys: Array  # [feature] its hash, rising
    features: Array  # [feature, WIDTH] float32
    classes: Array  # [class, WIDTH] float32

    def hidden(self, rows: Ragged) -> Array:
        """[row, WIDTH] for rows of hashes. One that it does not know adds nothing."""
        sums = np.zeros((rows.size, WIDTH), np.float32)
        _sum_vectors(self.features, Ragged(rows.starts, find_keys(self.keys, rows.values)), sums)
        return sums

    def scores(self, hidden: Array) -> Array:
        """[row, class] for rows of `hidden`."""
        scores = np.empty((len(hidden), len(self.classes)), np.float32)
        _all_scores(hidden, np.array(self.classes), scores)
        return scores

    def log_probabilities(self, hidden: Array, wanted: Ragged) -> Array:
        """For each of the classes that each row of `hidden` is asked for."""
        found, scores = np.empty(len(wanted.values)), np.empty(len(self.classes), np.float32)
        _log_probabilities(hidden, np.array(self.classes), wanted, scores, found)
        return found


class _Examples(NamedTuple):
    droppable: Ragged  # [example] its features
    kept: Array  # [value of droppable] whether this epoch uses it
    fixed: Ragged  # [example] those that are never dropped
    classes: Ragged  # [example]
    log_odds: Array  # [class] if an example may have several; else empty


class _Vectors(NamedTuple):
    values: Array  # [vector, WIDTH]
    sums: Array  # [vector] AdaGrad's, of the mean square of each gradient


def fit(droppable: Ragged, fixed: Ragged, classes: Array, class_count: int) -> Classifier:
    """Each example has a row of hashes in both, and a class."""
    rows = Ragged(np.arange(len(classes) + 1), classes.astype(np.int32))
    return _fit(droppable, fixed, rows, class_count, np.zeros(0, np.float32))


def fit_independent(features: Ragged, classes: Ragged, log_odds: Array) -> Classifier:
    """Each example has a row of hashes, and any of the classes. log_odds[class] is its prior."""
    none = Ragged(np.zeros_like(features.starts), features.values[:0])
    return _fit(features, none, classes, len(log_odds), log_odds)


def _fit(
    droppable: Ragged, fixed: Ragged, classes: Ragged, class_count: int, log_odds: Array
) -> Classifier:
    keys, counts = np.unique(np.append(droppable.values, fixed.values), return_counts=True)
    keys, random = keys[counts >= LEAST_EXAMPLES], np.random.default_rng(0)
    droppable, fixed = _numbered(droppable, keys), _numbered(fixed, keys)
    inputs, outputs = (
        _Vectors(values.astype(np.float32), np.full(len(values), FIRST_SUM, np.float32))
        for values in (
            np.zeros((len(keys), WIDTH)),
            random.normal(0, FIRST_SPREAD, (class_count, WIDTH)),
        )
    )
    work, scores = np.empty((2, WIDTH), np.float32), np.empty(class_count, np.float32)
    for _ in range(EPOCHS):
        kept = random.random(len(droppable.values), np.float32) >= DROPOUT
        examples = _Examples(droppable, kept, fixed, classes, log_odds)
        order = random.permutation(classes.size)
        _epoch(examples, order, inputs, outputs, work[0], work[1], scores)
    return Classifier(keys, inputs.values, outputs.values)


def _numbered(rows: Ragged, keys: Array) -> Ragged:
    """With each hash's place among the keys, and without those that have none."""
    found = find_keys(keys, rows.values)
    known = found >= 0
    return Ragged(offsets(known)[rows.starts], found[known].astype(np.int32))


@kernel
def _sum_vectors(vectors: Array, rows: Ragged, sums: Array) -> None:
    """Add to sums[row] the vector of each of the row's values that is not negative."""
    for row in range(len(sums)):
        for number in rows.values[rows.starts[row] : rows.starts[row + 1]]:
            if number >= 0:
                _add(sums[row], vectors[number], 1.0)


@kernel
def _all_scores(hidden: Array, classes: Array, scores: Array) -> None:
    """Not a BLAS call, whose sums would depend on the other rows."""
    for row in range(len(hidden)):
        _score(hidden[row], classes, scores[row])


@kernel
def _log_probabilities(
    hidden: Array, classes: Array, wanted: Ragged, scores: Array, found: Array
) -> None:
    """Fill in found[value of wanted]."""
    for row in range(len(hidden)):
        _score(hidden[row], classes, scores)
        total = _log_total(scores)
        for place in range(wanted.starts[row], wanted.starts[row + 1]):
            found[place] = scores[wanted.values[place]] - total


@kernel
def _epoch(
    examples: _Examples,
    order: Array,
    inputs: _Vectors,
    outputs: _Vectors,
    hidden: Array,
    gradient: Array,
    errors: Array,
) -> None:
    """One pass of AdaGrad up the log likelihood. With error = [class is right] - p(class):

    the gradient of a class's vector = error * hidden
    the gradient of each feature's vector = the sum of error * the class's vector
    """
    droppable, kept, fixed, _, _ = examples
    for example in order:
        for at in range(WIDTH):
            hidden[at] = gradient[at] = 0
        for place in range(droppable.starts[example], droppable.starts[example + 1]):
            if kept[place]:
                _add(hidden, inputs.values[droppable.values[place]], 1 / (1 - DROPOUT))
        for place in range(fixed.starts[example], fixed.starts[example + 1]):
            _add(hidden, inputs.values[fixed.values[place]], 1.0)

        _score(hidden, outputs.values, errors)
        _turn_to_errors(examples, example, errors)
        square = _dot(hidden, hidden) / WIDTH
        for number in range(len(errors)):
            error = errors[number]
            if abs(error) > LEAST_ERROR:
                _add(gradient, outputs.values[number], error)
                _ascend(outputs, number, hidden, error, square)

        square = _dot(gradient, gradient) / WIDTH
        for place in range(droppable.starts[example], droppable.starts[example + 1]):
            if kept[place]:
                _ascend(inputs, droppable.values[place], gradient, 1.0, square)
        for place in range(fixed.starts[example], fixed.starts[example + 1]):
            _ascend(inputs, fixed.values[place], gradient, 1.0, square)


@step
def _turn_to_errors(examples: _Examples, example: int, scores: Array) -> None:
    """Replace each class's score with its error."""
    if len(examples.log_odds):
        for number in range(len(scores)):
            scores[number] = -1 / (1 + math.exp(-scores[number] - examples.log_odds[number]))
    else:
        total = _log_total(scores)
        for number in range(len(scores)):
            scores[number] = -math.exp(scores[number] - total)
    starts, classes = examples.classes
    for number in classes[starts[example] : starts[example + 1]]:
        scores[number] += 1


@step
def _score(hidden: Array, classes: Array, scores: Array) -> None:
    """Fill in each class's score."""
    for number in range(len(scores)):
        scores[number] = _dot(hidden, classes[number])


@step
def _log_total(scores: Array) -> float:
    """The log of the sum of their exponentials."""
    top = np.float32(-np.inf)
    for number in range(len(scores)):
        top = max(top, scores[number])
    total = np.float32(0)
    for number in range(len(scores)):
        total += math.exp(scores[number] - top)
    return float(top) + math.log(total)


@step
def _ascend(vectors: _Vectors, number: int, direction: Array, size: float, square: float) -> None:
    """A step for the gradient size * direction. `square` is the direction's mean square."""
    vectors.sums[number] += size * size * square
    _add(vectors.values[number], direction, RATE * size / math.sqrt(vectors.sums[number]))


@step
def _dot(one: Array, other: Array) -> float:
    total = np.float32(0)
    for at in range(WIDTH):
        total += one[at] * other[at]
    return total  # type: ignore[return-value]


@step
def _add(total: Array, vector: Array, times: float) -> None:
    for at in range(WIDTH):
        total[at] += np.float32(times) * vector[at]
