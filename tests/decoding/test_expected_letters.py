import numpy as np
import pytest

from tree2str.channel.tables import TranslateTable
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.decoding.expected_letters import ExpectedLetters
from tree2str.runtime.arrays import pair_keys


def expected_letters():
    """Word 0 was "evde" 5 times, "evi" 3 times and dropped 1.5 times. Word 1 was "su" once."""
    counts, deleted = np.array([5.0, 3, 1]), np.array([1.5, 0])
    table = TranslateTable(pair_keys([0, 0, 1], [0, 1, 2]), counts, counts, deleted, deleted)
    return ExpectedLetters(table, Vocabulary(["evde", "evi", "su"]))


def test_a_run_matches_by_the_share_of_the_translations_that_have_it():
    clues = expected_letters().clues(["home"], np.array([0]), ["evden"])
    matched, wanted = 0.5 + 0.5, 2 * 0.5 + 0.3 + 4 * 0.05
    assert clues["expected_precision_3"] == pytest.approx(matched / (3 + 1))
    assert clues["expected_recall_3"] == pytest.approx(matched / (wanted + 1))


def test_a_new_word_lowers_only_the_recall():
    known = expected_letters().clues(["water"], np.array([1]), ["su"])
    mixed = expected_letters().clues(["Zorblax", "water"], np.array([-1, 1]), ["su"])
    assert mixed["expected_precision_1"] == known["expected_precision_1"] > 0
    matched = 2 * 2 / 3
    assert known["expected_recall_1"] == pytest.approx(matched / (matched + 5 / 3 + 1))
    assert mixed["expected_recall_1"] == pytest.approx(matched / (matched + 5 / 3 + 7 + 1))
