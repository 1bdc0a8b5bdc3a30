from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

import tree2str
from tree2str.runtime.arrays import Ragged
from tree2str.tuning.candidates import Texts
from tree2str.tuning.mbr import least_risky
from tree2str.tuning.metrics import METRICS, OBJECTIVES

words = st.lists(st.sampled_from(["a", "bb", "語", "ab"]), min_size=1, max_size=9)


def ours(name, rows):
    metric = METRICS[name]
    return metric.score(sum(metric.statistics(Texts.of([own]), rest)[0] for own, *rest in rows))


@given(st.lists(st.tuples(words | st.just([]), words, words), min_size=1, max_size=4))
def test_bleu_chrf_and_ter_equal_sacrebleu(rows):
    own, *references = (
        [" ".join(sentence) for sentence in side] for side in zip(*rows, strict=True)
    )
    for name, oracle in (("bleu", BLEU(tokenize="none")), ("chrf", CHRF())):
        assert ours(name, rows) == pytest.approx(oracle.corpus_score(own, references).score)
    (found,) = tree2str.score(own, references, metrics=["ter"])
    assert found.score == pytest.approx(TER().corpus_score(own, references).score)


@pytest.mark.parametrize(
    "own, factor",
    [
        ("abcd efg hij kx", 1),
        ("abcd efg hij kxyzuv", np.exp(1.08 - 16 / 12)),
        ("abcd efg hij k x", np.exp(1.08 - 5 / 4)),
    ],
)
def test_the_default_objective_is_the_mean_of_bleu_and_of_chrf_less_any_padding(own, factor):
    reference, objective = "abcd efg hij kl", OBJECTIVES["bleu+chrf"]
    bleu = BLEU(tokenize="none").corpus_score([own], [[reference]]).score
    chrf = CHRF().corpus_score([own], [[reference]]).score
    statistics = objective.statistics(Texts.of([own.split()]), [reference.split()])
    assert objective.score(statistics[0]) == pytest.approx((bleu + factor * chrf) / 2)


def ribes_by_definition(own, reference):
    def starts(gram, text):
        return [i for i in range(len(text)) if text[i : i + len(gram)] == gram]

    places = []
    for i in range(len(own)):
        windows = [(start, start + n + 1) for n in range(len(own)) for start in (i - n, i)]
        for start, end in windows:
            if start >= 0 and end <= len(own):
                found = starts(own[start:end], reference)
                if len(found) == len(starts(own[start:end], own)) == 1:
                    places.append(found[0] + i - start)
                    break
    rising = [one < other for one, other in combinations(places, 2)]
    tau = np.mean(rising) if rising else len(places) == len(reference) == 1
    brevity = min(1, np.exp(1 - len(reference) / len(own)))
    return 100 * tau * (len(places) / len(own)) ** 0.25 * brevity**0.1


@given(words, words)
def test_ribes_equals_its_definition(own, reference):
    assert ours("ribes", [(own, reference)]) == pytest.approx(ribes_by_definition(own, reference))


@pytest.mark.parametrize("own, expected", [("a b c d", 100), ("d c b a", 0), ("a c b d", 500 / 6)])
def test_ribes_by_hand(own, expected):
    assert ours("ribes", [(own.split(), list("abcd"))]) == pytest.approx(expected)


def test_the_bootstrap_tells_a_gain_from_noise():
    reference = [f"a b c d e{n}" for n in range(60)]
    even, odd = (
        ["x y" if n % 2 == side else t for n, t in enumerate(reference)] for side in (0, 1)
    )
    assert all(row.p_value < 0.01 for row in tree2str.score(reference, [reference], even))
    assert all(row.p_value > 0.3 for row in tree2str.score(odd, [reference], even))
    assert all(row.p_value == 1 for row in tree2str.score(odd, [reference], odd))


def test_unequal_line_counts_are_an_error():
    with pytest.raises(tree2str.InputError, match="has 2 .* has 1"):
        tree2str.score(["a", "b"], [["a"]])


def test_mbr_prefers_the_consensus_to_a_narrow_winner():
    candidates = Ragged.of([[7, 8, 9, 6], [1, 2, 3, 4], [1, 2, 3, 5], [0, 2, 3, 4], [9]])
    assert least_risky(candidates, np.array([0, -0.1, -0.1, -0.1, -5]), np.ones(1)) == 1
    assert least_risky(candidates, np.array([0, -9, -9, -9, -9]), np.ones(1)) == 0
