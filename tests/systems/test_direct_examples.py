from collections import Counter

import numpy as np
import pytest

from tree2str.runtime.workers import Lazy
from tree2str.systems.rules.examples import (
    BRISK,
    CAREFUL,
    EXAMPLE,
    MOST_WORDS,
    QUICK,
    by_sentence,
    sample_of,
)
from tree2str.systems.rules.table import MAX_SOURCE


def examples(sides, sentences):
    found = np.zeros(len(sides), EXAMPLE)
    found["side"], found["sentence"], found["anchors"] = sides, sentences, -1
    return found


def test_ranges_are_regrouped_by_sentence_and_side_with_matches_in_order():
    draws = np.random.default_rng(0)
    sizes, ranges, expected = [3, 0, 4], [], []
    for number, size in enumerate(sizes):
        own = examples(np.arange(10 * size) % max(size, 1), draws.integers(0, 5, 10 * size))
        own["rank"] = np.arange(len(own))
        ranges.append(Lazy(own.copy))
        expected += [(e["sentence"], e["side"] + sum(sizes[:number]), e["rank"]) for e in own]
    found = by_sentence(ranges, sizes, sentences=7)
    assert found.values[["sentence", "side", "rank"]].tolist() == sorted(expected)
    assert found.size == 7 and (found.owners == found.values["sentence"]).all()


@pytest.mark.parametrize("words, share", [(1, 1), (2 * MOST_WORDS, 0.5)])
def test_a_sample_thins_common_sides_and_never_splits_a_sentences_examples(words, share):
    pace = QUICK
    sides = np.repeat([0, 1, 2], [16 * pace.common, pace.common, pace.common])
    found = examples(sides, np.arange(len(sides)) // 2)
    found["anchors"][sides == 2, MAX_SOURCE:] = 0
    kept = sample_of(found, np.array([5, 1 << 40, 1 << 62]), pace, words)
    expected = share * pace.common * np.array([4, 1, pace.shares[2]])
    for epoch in range(pace.epochs):
        seen = kept[kept["epochs"] >> epoch & 1 > 0]
        assert set(Counter(seen["sentence"].tolist()).values()) == {2}
        assert np.bincount(seen["side"]) == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("pace, masks", [(CAREFUL, {0b11}), (BRISK, {0b01, 0b10})])
def test_brisk_epochs_share_out_the_matches_with_a_variable(pace, masks):
    found = examples(np.zeros(100, int), np.arange(100))
    found["anchors"][:, MAX_SOURCE] = 0
    kept = sample_of(found, np.array([5]), pace, words=1)
    assert len(kept) == len(found) and set(kept["epochs"].tolist()) == masks
