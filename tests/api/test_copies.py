import copy
import json
import pickle

import pytest

import tree2str

BOOK = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN book))) (. .))"


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def length_in_letters(translation):
    return len(translation.text)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_copy_of_a_model_is_whole_and_its_own(model, duplicate, tmp_path):
    model.add_feature(length_in_letters, -0.25)
    expected = model.nbest(BOOK, 5)
    twin = duplicate(model)
    assert twin.nbest(BOOK, 5) == expected
    model.save(tmp_path / "original")
    twin.save(tmp_path / "twin")
    manifests = [(tmp_path / name / "manifest.json").read_text() for name in ("original", "twin")]
    assert manifests[0] == manifests[1]
    twin.weights = dict.fromkeys(twin.weights, 0.5)
    twin.add_feature(lambda _: 1, name="constant")
    assert model.nbest(BOOK, 5) == expected and "constant" not in model.weights


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_a_copy_of_a_translation_keeps_its_steps(model, duplicate):
    twin, best = duplicate(model.translate(BOOK)), model.translate(BOOK)
    assert (twin, twin.steps, twin.links) == (best, best.steps, best.links)
    assert twin.links and duplicate(twin).drawing() == best.drawing()


def test_changing_the_summary_changes_nothing(channel):
    before, summary = json.dumps(channel.summary), channel.summary
    summary["settings"]["transforms"] = "paper"
    summary["reranking"].append("length")
    summary["training"]["perplexities"].clear()
    summary["weights"]["lm"] = 99
    assert json.dumps(channel.summary) == before


def test_pandas_can_group_any_table_by_any_column(model):
    pandas = pytest.importorskip("pandas")
    for name in model.tables:
        frame = pandas.DataFrame(model.table(name, top=200).rows)
        for column in frame:
            grouped = frame.groupby(column, dropna=False)["count"].sum()
            assert grouped.sum() == pytest.approx(frame["count"].sum())


def test_reorder_takes_a_loaded_model(demo):
    model = tree2str.train(demo / "test.ptb", demo / "test.hi", preorder="en-hi")
    (result,) = tree2str.reorder([BOOK], model=model)
    assert str(result) == "the king the book buys ."
