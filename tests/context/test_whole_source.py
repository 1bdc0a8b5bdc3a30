"""A language whose last word is polite if the source begins with a title, however far away."""

import random

import nltk
import pytest

import tree2str
from tree2str.training import context

NOUNS = ("dogs", "cats", "cows", "bees", "rats", "hens")
OPENINGS = {"sir": "masu", "mate": "yo"}
BOTH = {"precedents", "global_lexicon"}


def tree(opening, nouns):
    phrase = "(VP (VB go))"
    for noun in reversed(nouns):
        phrase = f"(VP (NN {noun}) {phrase})"
    return f"(S (UH {opening}) {phrase})"


def target(opening, nouns):
    return " ".join([opening.upper(), *map(str.upper, nouns), f"iki{OPENINGS[opening]}"])


def examples(count, seed):
    rng = random.Random(seed)
    return [(rng.choice(sorted(OPENINGS)), rng.choices(NOUNS, k=7)) for _ in range(count)]


def train(pairs, system):
    return tree2str.train(*map(list, zip(*pairs, strict=True)), system=system, jobs=1)


TRAIN = [(tree(*example), target(*example)) for example in examples(400, seed=0)]
TEST = examples(20, seed=1)
SOURCES = [tree(*example) for example in TEST]


@pytest.fixture(scope="module", params=["fragment", "treelet", "phrase"])
def polite(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(context, "LEAST_PAIRS", 100)
        return train(TRAIN, request.param)


@pytest.mark.parametrize("feature", sorted(BOTH))
def test_each_feature_prefers_the_ending_that_the_far_word_calls_for(polite, feature):
    margins = []
    for example, entries in zip(TEST, polite.decode(SOURCES, nbest=200, jobs=1), strict=True):
        values = {entry.text: entry.features[feature] for entry in entries}
        right = target(*example)
        (wrong,) = {f"{right.rsplit(' ', 1)[0]} iki{end}" for end in OPENINGS.values()} - {right}
        if wrong in values:
            margins.append(values[right] - values[wrong])
    assert len(margins) > len(TEST) / 2 and sum(margin > 0 for margin in margins) > 0.8 * len(
        margins
    )


def test_a_sentence_scores_the_same_alone_in_a_batch_and_after_saving(polite, tmp_path):
    polite.save(tmp_path / "model")
    stored = tree2str.load(tmp_path / "model")
    for source, (together,) in zip(SOURCES, polite.decode(SOURCES, jobs=1), strict=True):
        alone = stored.translate(source)
        assert alone.text == together.text
        assert alone.features == pytest.approx(together.features, abs=1e-3)
        total = sum(stored.weights[name] * value for name, value in alone.features.items())
        assert alone.score == pytest.approx(total, abs=1e-2)


def test_a_source_of_unknown_words_has_no_precedent(polite):
    assert polite.translate("(S (UH zorp) (NN blax))").features["precedents"] == 0


def test_a_correction_becomes_a_precedent(polite):
    nouns = ["elk", "yak", "emu", "gnu"]
    taught = polite.update([tree("sir", nouns)], [target("sir", nouns)], jobs=1)
    similar = taught.translate(tree("sir", ["dogs", *nouns]))
    assert similar.text == target("sir", ["dogs", *nouns])
    assert similar.features["precedents"] > 10


def test_a_correction_with_a_space_in_a_word_leaves_the_model_whole(polite):
    spaced = nltk.Tree("S", [nltk.Tree("UH", ["sir"]), nltk.Tree("NN", ["santa fe"])])
    taught = polite.update([spaced], ["SIR SANTAFE"], jobs=1)
    assert taught.translate(SOURCES[0]).text == polite.translate(SOURCES[0]).text


def test_a_lattice_has_neither_feature(polite):
    if polite.summary["system"] != "phrase":
        pytest.skip("only the phrase system reads lattices")
    best = polite.translate(
        "((('sir', 1, 1),), (('dogs', 1, 1), ('cats', 0.5, 1)), (('go', 1, 1),),)"
    )
    assert best.words[:2] == ("SIR", "DOGS")
    assert best.features["precedents"] == best.features["global_lexicon"] == 0


def test_a_small_corpus_and_one_of_unlike_sentences_get_neither_table(monkeypatch):
    assert not BOTH & train(TRAIN, "phrase").weights.keys()
    monkeypatch.setattr(context, "LEAST_PAIRS", 100)
    rng, words = random.Random(0), [a + b + c for a in "bdgkt" for b in "aeiou" for c in "lmnrs"]
    lines = [" ".join(rng.sample(words, 8)) for _ in range(200)]
    assert not BOTH & train([(line, line.upper()) for line in lines], "phrase").weights.keys()
