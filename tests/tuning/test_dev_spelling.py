import random

import pytest

import tree2str
from tree2str.lexicon.dev_spelling import spelling_scores

MODERN = {
    "fish": "yapaki",
    "house": "shobokin",
    "river": "parowa",
    "child": "bakeki",
    "sun": "wari",
}


def old(word):
    return word.replace("ki", "qui").replace("wa", "hua")


def pairs(count, share_old):
    chance = random.Random(count)
    sources = [chance.sample(sorted(MODERN), 3) for _ in range(count)]
    targets = [" ".join(MODERN[word] for word in words) for words in sources]
    spelt = [old(line) if chance.random() < share_old else line for line in targets]
    return [" ".join(words) for words in sources], spelt


def test_only_the_words_in_another_spelling_pay():
    corpus = {"bakeki": 100, "bakequi": 400, "12": 50}
    scores = dict(zip(corpus, spelling_scores(corpus, [["bakeki"]] * 200), strict=True))
    assert scores["bakequi"] < -3 and scores["bakeki"] == pytest.approx(0, abs=1e-5)
    assert scores["12"] == 0


@pytest.mark.parametrize("dev", [[["bakeki", *["bakequi"] * 4]] * 200, [["bakeki"]], []])
def test_a_dev_set_that_spells_alike_or_is_tiny_changes_nothing(dev):
    assert spelling_scores({"bakeki": 100, "bakequi": 400}, dev) is None


def test_tuning_adopts_the_spelling_of_dev_and_the_next_dev_undoes_it(tmp_path):
    model = tree2str.train(*pairs(400, share_old=0.8), system="phrase", jobs=1)
    assert model.translate("fish river sun").text == "yapaqui parohua huari"

    model.tune(*pairs(120, share_old=0), rounds=1, nbest=2, jobs=1)
    model.save(tmp_path / "model")
    best = tree2str.load(tmp_path / "model").translate("fish river sun")
    assert best.text == "yapaki parowa wari"
    words, table = model.stored.vocabularies.target.words, model.stored.arrays["dev_spelling"]
    scores = dict(zip(words, table, strict=True))
    assert best.features["dev_spelling"] == pytest.approx(sum(map(scores.get, best.words)))

    model.tune(*pairs(120, share_old=0.8), rounds=1, nbest=2, jobs=1)
    assert "dev_spelling" not in model.weights
