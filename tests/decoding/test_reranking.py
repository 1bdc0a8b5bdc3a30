import math
from itertools import product

import pytest

import tree2str
from tests import negation
from tools import order_tests
from tree2str import InputError, ModelError
from tree2str.cli.main import main
from tree2str.decoding.reranking import FLOOR
from tree2str.lexicon.marks import Marks
from tree2str.runtime.arrays import pair_keys
from tree2str.systems.common import word_model

BOOK = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN book))) (. .))"


def verb_before_book(translation):
    words = translation.words
    return {"किताब", "ख़रीदता"} <= set(words) and words.index("ख़रीदता") < words.index("किताब")


@pytest.fixture(scope="module")
def reranked(demo):
    return tree2str.train(demo / "train.ptb", demo / "train.hi", system="channel", rerank=True)


def test_one_function_reranks_any_system(model):
    plain = model.nbest(BOOK, 100)
    model.add_feature(lambda entry: len(entry.words) != 5, 1000.0, "other_length")
    best = model.translate(BOOK)
    assert best.text == next(e.text for e in plain if len(e.words) != 5) == plain[best.rank].text
    assert best.rank > 0 and tuple(best.steps[0].output) == best.words
    assert best.score == pytest.approx(plain[best.rank].score + 1000)
    assert best.score == pytest.approx(sum(model.weights[n] * v for n, v in best.features.items()))


@pytest.mark.parametrize("system", ["fragment", "phrase"])
def test_no_feature_can_lose_or_add_a_negation(system):
    held = tree2str.train(*negation.corpus("word"), system=system, jobs=1)
    free = tree2str.Model(held.stored.with_tables({"marks": Marks.none()}))
    trees = [negation.sentence("dogs", "see", "bees", way) for way in ("", "not")]

    def reverses(entry):
        return negation.negations_in(entry.words) != ("not" in entry.source.words)

    for model in (held, free):
        model.add_feature(reverses, 1e6)
    assert any(reverses(free.translate(tree)) for tree in trees)
    assert not any(reverses(held.translate(tree)) for tree in trees)


def test_no_feature_can_lose_a_number_or_every_word(model):
    model.add_feature(lambda entry: -len(entry.words) - 9 * ("41" in entry.words), 1e6, "terse")
    assert "41" in model.translate("(S (NP (CD 41) (NN king)) (VP (VBZ sings)) (. .))").words
    assert any(map(str.isalpha, model.translate("(NP (DT the) (DT the) (. .))").text))


def test_a_saved_model_asks_for_the_function_and_never_holds_it(channel, write, tmp_path, capsys):
    channel.add_feature(verb_before_book, 1000.0)
    channel.save(folder := tmp_path / "model")
    with pytest.raises(ModelError, match="--feature FILE.py:verb_before_book"):
        tree2str.load(folder).translate(BOOK)
    options = ["--feature", f"{__file__}:verb_before_book", "--nbest", "2", "--trace", "-"]
    assert main(["decode", str(folder), str(write("in", BOOK)), *options]) == 0
    printed = capsys.readouterr().out
    assert (
        f"0 ||| {channel.translate(BOOK)} |||" in printed and "verb_before_book= 1 |||" in printed
    )
    assert "reranked from place" in printed


def test_tuning_finds_the_weight_of_a_feature_that_knows_the_answer(channel, demo):
    trees = tree2str.read_trees(demo / "test.ptb")
    wanted = {tree: channel.nbest(tree, 5)[-1].text for tree in trees}
    channel.add_feature(lambda entry: 50.0 * (entry.text == wanted[entry.source]), name="knows")
    score = channel.tune(list(wanted), list(wanted.values()), metric="bleu", rounds=2)
    outputs = [best.text for (best,) in channel.decode(wanted)]
    assert tree2str.score(outputs, [wanted.values()], metrics=["bleu"])[0].score == pytest.approx(
        score
    )
    assert channel.weights["knows"] > 0 and score > max(channel.summary["tuning"]["scores"][:-1])


@pytest.mark.parametrize("value", [None, "1", math.nan])
def test_a_feature_must_give_a_number(channel, value):
    channel.add_feature(lambda _: value, name="broken")
    with pytest.raises(InputError, match="the feature broken gave"):
        channel.translate(BOOK)


@pytest.mark.parametrize("code", ["def f(t) return 1", "def f(t):\n    return 1 / 0"])
def test_a_mistake_in_a_feature_file_is_a_message(folders, write, code, capsys):
    feature, source = f"{write('own.py', code)}:f", str(write("in", BOOK))
    assert main(["decode", str(folders / "channel"), source, "--feature", feature]) == 1
    assert "own.py, line" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["", "lm", "model1", "two words"])
def test_a_feature_needs_a_name_of_its_own(channel, name):
    with pytest.raises(InputError, match="a name of its own"):
        channel.add_feature(lambda _: 1, name=name)


def test_model1_sums_over_every_alignment(reranked):
    (source, target, _), words = reranked.stored.vocabularies, word_model(reranked.stored, "ibm1")
    rows = {key: row for row, key in enumerate(words.keys.tolist())}

    def chance(table, given, made):
        row = rows.get(int(pair_keys(source.find(given), target.find(made))))
        return 0.0 if row is None else float(table[row])

    for entry in reranked.nbest("(S (NN king) (VBZ sings))", 5):
        one, other = entry.source.words, entry.words
        ways = {
            "model1": [[chance(words.forward, s, t) for s in one] for t in other],
            "model1_inverse": [[chance(words.backward, s, t) for t in other] for s in one],
        }
        for name, matrix in ways.items():
            choices = [[FLOOR, *(value / (len(row) + 1) for value in row)] for row in matrix]
            total = sum(map(math.prod, product(*choices)))
            assert entry.features[name] == pytest.approx(math.log(total), abs=1e-4)


@pytest.mark.parametrize("text", ["The king buys a red book .", "She sleeps .", "I like tea ."])
def test_a_target_parser_is_sure_of_a_plain_sentence_and_its_root(text):
    pytest.importorskip("en_core_web_sm")
    assert -1 < order_tests.parser_confidence(tree2str.Translation(tuple(text.split()))) < 1e-6


def test_the_order_tests_read_the_derivation(channel):
    entries = channel.nbest(BOOK, 100)
    whole = [e for e in entries if len({"किताब", "ख़रीदता"} & set(e.words)) == 2]
    assert {order_tests.verb_before_object(e) for e in whole if verb_before_book(e)} == {1}
    assert (
        order_tests.verb_before_object(entries[0]) == 0 == order_tests.missing_arguments(entries[0])
    )
