import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import sentences
from tree2str import InputError
from tree2str.corpus.bitext import read_text
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.arpa import read_arpa, write_arpa
from tree2str.lm.classes import classes_by_ending, induce_classes
from tree2str.lm.kneser_ney import discounts, estimate
from tree2str.runtime.arrays import Ragged

WORDS = Vocabulary("abcd")


def arpa_entries(model, vocabulary=WORDS):
    rows = [line.split("\t") for line in write_arpa(model, vocabulary) if "\t" in line]
    return {tuple(row[1].split(" ")): [10 ** float(n) for n in row[::2]] for row in rows}


def backed_off(entries, context, word):
    if (*context, word) in entries:
        return entries[*context, word][0]
    return [*entries.get(context, [0]), 1][1] * backed_off(entries, context[1:], word)


def kneser_ney(text, order, context, word):
    """The textbook recursion."""
    padded = [("<s>", *(WORDS[w] for w in sentence), "</s>") for sentence in text]
    grams = Counter(
        s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1)
    )
    del grams["<s>",]
    counts = {
        gram: count if len(gram) == order or gram[0] == "<s>" else sum(g[1:] == gram for g in grams)
        for gram, count in grams.items()
    }
    chance = 1 / 6  # four words, </s> and <unk>
    for length in range(len(context) + 1):
        taken = discounts(np.array([c for g, c in counts.items() if len(g) == length + 1], int))
        here = {g[-1]: c for g, c in counts.items() if g[:-1] == context[len(context) - length :]}
        if here:
            spare = sum(taken[min(count, 3)] for count in here.values())
            own = here.get(word, 0) - taken[min(here.get(word, 0), 3)]
            chance = (own + spare * chance) / sum(here.values())
    return chance


@given(sentences(min_size=1, max_size=10), st.integers(1, 5), st.text("abcd", max_size=4))
def test_distributions_follow_the_textbook_and_sum_to_one(text, order, history):
    entries = arpa_entries(estimate(Ragged.of(text), np.arange(4), order))
    context = ("<s>", *history)[max(0, len(history) + 2 - order) :]
    chances = {word: backed_off(entries, context, word) for word in [*"abcd", "</s>", "<unk>"]}
    assert sum(chances.values()) == pytest.approx(1, abs=1e-5)
    for word, chance in chances.items():
        assert chance == pytest.approx(kneser_ney(text, order, context, word), rel=1e-5)


@pytest.mark.parametrize("lenient, least_whole", [(False, 1), (True, 2)])
@given(sentences(min_size=1, max_size=10), st.integers(1, 3), st.text("abcd", max_size=3))
def test_a_model_without_long_singletons_still_sums_to_one(
    lenient, least_whole, text, whole, history
):
    whole = max(whole, least_whole)
    entries = arpa_entries(estimate(Ragged.of(text), np.arange(4), 4, whole, lenient))
    padded = [("<s>", *(WORDS[w] for w in sentence), "</s>") for sentence in text]
    grams = Counter(
        s[i : i + n] for s in padded for n in range(1, 5) for i in range(len(s) - n + 1)
    )
    expected = {
        gram for gram in grams if len(gram) <= whole or grams[gram[1:-1] if lenient else gram] > 1
    }
    assert {g for g in entries if len(g) > 1} == {g for g in expected if len(g) > 1}
    context = ("<s>", *history)[-3:]
    chances = [backed_off(entries, context, word) for word in [*"abcd", "</s>", "<unk>"]]
    assert sum(chances) == pytest.approx(1, abs=1e-5)


def test_discounts_come_from_counts_of_counts():
    counts = np.repeat([1, 2, 3, 4], [100, 40, 20, 12])
    ratio = 100 / 180
    expected = [0, 1 - 2 * ratio * 0.4, 2 - 3 * ratio * 0.5, 3 - 4 * ratio * 0.6]
    assert discounts(counts) == pytest.approx(expected)


@pytest.mark.parametrize("pruned", [False, True])
def test_scores_agree_with_kenlm(demo, write, pruned):
    kenlm = pytest.importorskip("kenlm")
    text = read_text(demo / "train.hi")
    vocabulary = Vocabulary.of(text)
    model = estimate(vocabulary.encode(text), np.arange(len(vocabulary)), 5)
    lines = list(write_arpa(model, vocabulary))
    if pruned:  # Some 4-grams go although 5-grams end in them.
        gone = [n for n in lines if "\t" in n and n.count(" ") == 3 and "</s>" in n][::9]
        lines = [line for line in lines if line not in gone]
        lines[4] = f"ngram 4={int(lines[4].split('=')[1]) - len(gone)}"
    path = write("lm.arpa", "\n".join(lines) + "\n")
    oracle, (again, words) = kenlm.Model(str(path)), read_arpa(path)
    chance = random.Random(0)
    tests = text[:200] + read_text(demo / "test.hi")
    for sentence in tests + [chance.sample([*s, "new"], len(s)) for s in tests]:
        wanted = pytest.approx(oracle.score(" ".join(sentence)) * math.log(10), abs=1e-3)
        assert again.score(map(words.find, sentence)) == wanted
        assert pruned or model.score(map(vocabulary.find, sentence)) == wanted


def test_words_like_markers_survive_arpa(write):
    vocabulary = Vocabulary(["<s>", "</s>", "<unk>", "\\<s>", "a\xa0b", "\\end\\"])
    model = estimate(Ragged.of([[0, 1, 2, 3], [4, 0, 5]]), np.arange(6), 3)
    again, words = read_arpa(write("a", "\n".join(write_arpa(model, vocabulary))))
    assert words.words == vocabulary.words
    for sentence in ([0, 1, 2, 3], [2], [-1], [5, 4, 0]):
        assert again.score(sentence) == pytest.approx(model.score(sentence), abs=1e-4)


LENIENT = r"""a note
\data\
ngram  1 = 3
\1-grams:
-1 a -0.5
-99 <s>
-0.3 </s>
\2-grams:
-0.2 a a
\end\ """


def test_arpa_is_read_leniently(write):
    model, _ = read_arpa(write("a", LENIENT))
    assert model.score([0, 0]) / math.log(10) == pytest.approx(-1 - 0.2 - 0.5 - 0.3)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("\\end\\", "", "cut short"),
        ("-0.2 a a", "nan a a", "a:9"),
        ("-0.2 a a", "-0.2 a", "a:9"),
        ("= 3", "= 4", "promises 4"),
        ("\\2-", "\\3-", "a:8"),
    ],
)
def test_bad_arpa(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_arpa(write("a", LENIENT.replace(old, new)))


def test_classes_group_words_that_behave_alike():
    chance = random.Random(0)
    text = [[chance.randrange(4) + 4 * kind for kind in (0, 1, 2)] for _ in range(200)]
    classes = induce_classes(Ragged.of(text), 12, 3).reshape(3, 4)
    assert sorted(map(sorted, map(set, classes.tolist()))) == [[0], [1], [2]]


def test_a_rare_word_takes_the_class_of_its_ending_and_a_common_one_its_own():
    text = [["she", "is", f"{stem}ing"] for stem in ("walk", "sing", "read", "cook")]
    text += [["the", noun, "is"] for noun in ("king", "dog")] * 4 + [["the", "jumping", "is"]]
    words = Vocabulary.of(text)
    classes = dict(zip(words.words, classes_by_ending(words.encode(text), words, 4), strict=True))
    assert classes["jumping"] == classes["walking"] != classes["king"] == classes["dog"]
