import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.lm.test_language_model import arpa_entries, backed_off
from tests.strategies import sentences
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm import extension, kneser_ney
from tree2str.lm.extension import extended, with_new_members
from tree2str.lm.kneser_ney import estimate
from tree2str.runtime.arrays import Ragged

WORDS = Vocabulary("abcdef")
TEXTS = sentences(min_size=1, max_size=8), sentences(6, min_size=1, max_size=4)


def distribution(model, history, known):
    entries = arpa_entries(model, WORDS)
    context = ("<s>", *history)[max(0, len(history) + 2 - model.order) :]
    return {word: backed_off(entries, context, word) for word in [*known, "</s>", "<unk>"]}


@given(*TEXTS, st.integers(1, 5), st.text("abcd", max_size=4))
def test_distributions_still_sum_to_one(text, more, order, history):
    model = extended(estimate(Ragged.of(text), np.arange(4), order), Ragged.of(more), 6)
    known = {*"abcd", *(WORDS[word] for words in more for word in words)}
    assert sum(distribution(model, history, known).values()) == pytest.approx(1, abs=1e-4)


@given(*TEXTS, st.integers(2, 4))
def test_it_has_the_ngrams_and_back_offs_of_both_texts_together(text, more, order):
    with pytest.MonkeyPatch.context() as patch:
        one_discount = np.array([0, *[extension.DISCOUNT] * 3])
        patch.setattr(kneser_ney, "discounts", lambda counts: one_discount)
        old = estimate(Ragged.of(text), np.arange(6), order)
        whole = arpa_entries(estimate(Ragged.of(text + more), np.arange(6), order), WORDS)
    grown = arpa_entries(extended(old, Ragged.of(more), 6), WORDS)
    assert grown.keys() == whole.keys()
    for ngram, (_, *back_off) in whole.items():
        assert grown[ngram][1:] == pytest.approx(back_off, rel=1e-3)


def test_a_new_word_joins_the_class_that_stands_in_its_place():
    model = estimate(Ragged.of([[0, 1, 2], [0, 3, 2]] * 5), np.array([0, 1, 2, 1]), 3)
    grown = with_new_members(model, Ragged.of([[0, 4, 2], [5, 1, 2]]), WORDS.words)
    assert grown.symbols.tolist() == model.symbols[[0, 1, 2, 3, 1, 0]].tolist()
