from collections import Counter

import numpy as np
import pytest

from tree2str.runtime.workers import Lazy
from tree2str.systems.rules.examples import COMMON, EXAMPLE, MOST_WORDS, by_sentence, sample_of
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
    sides = np.repeat([0, 1, 2], [16 * COMMON, COMMON, COMMON])
    found = examples(sides, np.arange(len(sides)) // 2)
    found["anchors"][sides == 2, MAX_SOURCE:] = 0
    kept = sample_of(found, np.array([5, 1 << 40, 1 << 62]), words)
    assert set(Counter(kept["sentence"].tolist()).values()) == {2}
    expected = share * COMMON * np.array([4, 1, 0.4])
    assert np.bincount(kept["side"]) == pytest.approx(expected, rel=0.2)
