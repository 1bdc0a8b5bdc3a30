import math

import numpy as np
import pytest

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.logistic import EPOCHS, RATE, Templates, fit_weights, summed_weights
from tree2str.order.model import learn_order
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import Ragged
from tree2str.syntax.building import from_heads

LABELS = Vocabulary(["VERB", "NOUN", "root", "obj", "obl"])
VERB, UNSEEN = 0, -1


def arcs_of(dependents):
    """A sentence of two words for each (word, relation): the verb, and then that dependent."""
    trees = [
        from_heads(["v", "n"], ["VERB", "NOUN"], [-1, 0], ["root", relation])
        for _, relation in dependents
    ]
    return encode_arcs(trees, Ragged.of([VERB, word] for word, _ in dependents), LABELS)


def learned(cases):
    """From (word, relation, its place in the target), where the verb's place is 1."""
    places = np.array([(1, place) for *_, place in cases], float).ravel()
    return learn_order(arcs_of([case[:2] for case in cases]), places, seed=0)


def comes_first(model, word, relation):
    gains = model.gains(arcs_of([(word, relation)]))
    assert np.exp([gains[0, 1], gains[1, 0]]).sum() == pytest.approx(2)
    return math.exp(gains[1, 0]) / 2


def test_one_pair_is_learned_by_the_steps_of_adagrad():
    templates = Templates.of(["tag"], "head", ["a.tag", "b.tag"])
    table, pairs = np.array([[1, 0], [2, 0]]), np.array([[0, 1, 0]])
    weight = squares = 0.0
    for _ in range(EPOCHS):
        error = 1 - 1 / (1 + math.exp(-2 * weight))
        squares += error**2
        weight += RATE * error / math.sqrt(squares + 0.5)
    for places, sign in ([1.0, 0.0], 1), ([0.0, 1.0], -1):
        weights = fit_weights(templates, table, pairs, np.array(places), seed=0)
        assert summed_weights(weights, templates, table, pairs) == pytest.approx(
            [sign * 2 * weight]
        )


def test_probabilities_approach_each_relations_frequencies():
    objects = [(1, "obj", 0)] * 800 + [(1, "obj", 2)] * 200
    obliques = [(1, "obl", 0)] * 300 + [(1, "obl", 2)] * 700
    model = learned(objects + obliques)
    assert comes_first(model, 1, "obj") == pytest.approx(0.8, abs=0.06)
    assert comes_first(model, 1, "obl") == pytest.approx(0.3, abs=0.06)


def test_a_word_keeps_its_exception_and_an_unseen_one_follows_its_kind():
    model = learned([(word, "obj", 0) for word in range(2, 52)] * 8 + [(1, "obj", 2)] * 60)
    assert comes_first(model, 1, "obj") < 0.2
    assert comes_first(model, UNSEEN, "obj") > 0.8


def test_pairs_with_no_link_or_one_place_teach_nothing():
    assert not learned([(1, "obj", np.nan), (1, "obj", 1)] * 20).weights.any()
