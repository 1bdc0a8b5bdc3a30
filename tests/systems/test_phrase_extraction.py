from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tree2str.align.aligned import Aligned, encode_links
from tree2str.runtime.arrays import Ragged
from tree2str.systems.phrase.extraction import GROWTH, extract_phrases
from tree2str.systems.rules.evidence import Evidence


@given(st.data(), st.integers(1, 6), st.integers(1, 7))
def test_the_pairs_are_those_consistent_with_the_links(data, height, width):
    cells = st.tuples(st.integers(0, height - 1), st.integers(0, width - 1))
    links = sorted(data.draw(st.sets(cells, max_size=6)))
    aligned = Aligned(Ragged.of([range(height)]), Ragged.of([range(width)]), encode_links([links]))
    nothing = [np.zeros(9, bool)] * 2
    found, weights = [], Counter()
    for new in extract_phrases(Evidence.of(aligned, nothing, nothing)):
        source = tuple(new["source"][: new["source_length"]].tolist())
        found.append((source, tuple(new["target"][: new["target_length"]].tolist())))
        weights[source] += float(new["weight"])
    expected = []
    for source in (range(*ends) for ends in combinations(range(height + 1), 2)):
        for target in (range(*ends) for ends in combinations(range(width + 1), 2)):
            inside = [j for i, j in links if i in source]
            consistent = inside and all((i in source) == (j in target) for i, j in links)
            if consistent and max(min(inside) - target[0], target[-1] - max(inside)) <= GROWTH:
                expected.append((tuple(source), tuple(target)))
    assert sorted(found) == sorted(expected)
    assert list(weights.values()) == pytest.approx([1] * len(weights))


def test_orientations_follow_the_links():
    pairs = ["he ate fish ."] * 20, ["HE FISH ATE ."] * 20
    model = tree2str.train(*pairs, system="phrase", alignment=["0-0 1-2 2-1 3-3"] * 20)
    likeliest = {
        (row["source"], row["neighbour"]): (row["orientation"], row["count"])
        for row in model.table("reorder")
        if row["probability"] > 0.9
    }
    assert likeliest["he", "previous"] == likeliest[".", "previous"] == ("monotone", 20)
    assert likeliest["he", "next"] == likeliest["fish", "previous"] == ("discontinuous", 20)
    assert likeliest["fish", "next"] == likeliest["ate", "previous"] == ("swap", 20)
    assert likeliest["ate fish", "previous"] == ("monotone", 20)
