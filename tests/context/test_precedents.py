from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tree2str.context import precedents
from tree2str.context.precedents import LONGEST, NEAREST, WORD_WEIGHT, PrecedentFinder, Precedents
from tree2str.lm.guides import Aims, balanced_guide
from tree2str.runtime.arrays import Ragged

WORDS = 5
SENTENCE = st.lists(st.integers(0, WORDS - 1), min_size=1, max_size=6)
QUERY = st.lists(st.integers(-1, WORDS - 1), max_size=6)


def finder_of(sources, words=WORDS):
    return PrecedentFinder(Precedents(Ragged.of(sources), Ragged.of(sources)), words)


def subsequences(words):
    return {own for size in range(len(words) + 1) for own in combinations(words, size)}


@given(st.lists(SENTENCE, min_size=1, max_size=6), st.lists(QUERY, min_size=1, max_size=3))
def test_similarity_is_that_of_the_heaviest_common_subsequence(sources, queries):
    def weight(words):
        most = len(sources) + 1
        uses = [sum(source.count(word) for source in sources) for word in words]
        return sum(WORD_WEIGHT + np.log(most / min(max(count, 1), most)) for count in uses)

    pairs, similarities = finder_of(sources).similar(Ragged.of(queries))
    for number, query in enumerate(queries):
        expected = {}
        for pair, source in enumerate(sources):
            if common := max(map(weight, subsequences(query) & subsequences(source))):
                expected[pair] = 2 * common / (weight(query) + weight(source))
        found = zip(pairs.row(number), similarities[pairs.owners == number], strict=True)
        assert dict(found) == pytest.approx(expected)


def test_of_many_pairs_those_that_share_most_are_taken():
    sources = [[0, 1, 2 + pair] for pair in range(3 * NEAREST)]
    near = range(0, len(sources), 3)
    for pair in near:
        sources[pair] = [0, 1]
    pairs, similarities = finder_of(sources, 2 + len(sources)).similar(Ragged.of([[0, 1]]))
    assert sorted(pairs.values) == list(near) and similarities == pytest.approx(1)


def test_long_sentences_are_no_precedents_and_have_none(monkeypatch):
    rows = Ragged.of([[0] * (LONGEST + 1), [1] * 5, [0] * LONGEST, [2] * 3])
    assert Precedents.of(rows, rows).sources.lengths.tolist() == [5, LONGEST, 3]
    assert finder_of([[0, 1]]).similar(rows).pairs.lengths.tolist() == [0, 1, 1, 0]
    monkeypatch.setattr(precedents, "MOST_WORDS", 10)
    assert Precedents.of(rows, rows).sources.lengths.tolist() == [5, 3]


def test_a_pair_is_not_its_own_close_precedent():
    assert finder_of([[0, 1], [0, 1], [2, 3], [4]]).share_with_close_one() == 0.5


def runs(words, length):
    text = ["start", *words, "end"]
    return [tuple(text[at : at + length]) for at in range(len(text) - length + 1)]


AIMS = st.lists(st.tuples(SENTENCE, st.sampled_from([0.05, 0.1, 0.25])), max_size=4)


@given(st.lists(AIMS, min_size=1, max_size=3), st.lists(st.integers(0, WORDS + 1), max_size=6))
def test_a_guide_scores_each_sentence_by_the_runs_of_its_own_aims(sentences, words):
    gains, least_share, charge = (0.0, 3.0, 2.0), 0.07, 0.5
    listed = [(*aim, owner) for owner, aims in enumerate(sentences) for aim in aims]
    aims = Aims(
        targets=Ragged.of(target for target, _, _ in listed),
        shares=np.array([share for _, share, _ in listed]),
        owners=np.array([owner for _, _, owner in listed], int),
        sentences=len(sentences),
    )
    guide = balanced_guide(aims, gains, least_share, charge)

    def gain(words, own):
        total = 0
        for length in (2, 3):
            for run in runs(words, length):
                having = sum(share for target, share in own if run in runs(target, length))
                total += gains[length - 1] * having * (having >= least_share)
        return total

    for number, own in enumerate(sentences):
        usual = sum(share * gain(target, own) / (len(target) + 1) for target, share in own)
        row = guide.symbols[number]
        alone = guide._replace(symbols=np.pad(row, (0, WORDS + 2), mode="edge"))
        expected = gain(words, own) - charge * usual * len(words)
        assert alone.score(words) == pytest.approx(expected, abs=1e-4)
