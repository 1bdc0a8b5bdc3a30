import sys

import numpy as np
import pytest

import tree2str
from tree2str import Tree2StrError
from tree2str.corpus.bitext import read_text

torch = pytest.importorskip("torch")
pytest.importorskip("sentencepiece")

from tree2str.neural import learning, network  # noqa: E402
from tree2str.neural.scorers import NAMES, Splitter, learn_subwords  # noqa: E402

BOOK = "the king buys the book ."


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(network, "WIDTH", 32)
    monkeypatch.setattr(learning, "MAX_EPOCHS", 4)
    monkeypatch.setattr(learning, "BATCH_PIECES", 400)
    monkeypatch.setattr(learning, "RATE", 0.02)


def train(demo, folder):
    pairs = demo / "train.ptb", demo / "train.hi"
    return tree2str.train(*pairs, system="phrase", neural=True, output=folder)


def test_a_score_does_not_depend_on_its_batch():
    torch.manual_seed(0)
    model = network.Network(9, 9).eval()
    sources, targets = [[2, 3], [2, 3], [4, 5], [6], []], [[7], [7, 8, 2], [], [3, 3], [4]]
    alone = [model.score([s], [t])[0] for s, t in zip(sources, targets, strict=True)]
    assert model.score(sources, targets) == pytest.approx(alone, abs=1e-4)
    assert model.score(sources[:2], targets[:2]) == pytest.approx(alone[:2], abs=1e-4)


def test_training_learns_resumes_and_stores_only_arrays(demo, tmp_path, monkeypatch):
    whole, epoch, epochs = train(demo, tmp_path / "whole"), learning._Trainer.epoch, []

    def counted(*arguments):
        epochs.append(len(epochs))
        if len(epochs) == 7:
            raise KeyboardInterrupt
        return epoch(*arguments)

    monkeypatch.setattr(learning._Trainer, "epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        train(demo, tmp_path / "cut")
    train(demo, tmp_path / "cut")
    assert len(epochs) == 3 * 4 + 1
    manifests = ((tmp_path / name / "manifest.json").read_text() for name in ("whole", "cut"))
    assert len(set(manifests)) == 1

    loaded = tree2str.load(tmp_path / "cut")
    assert loaded.nbest(BOOK, 5) == whole.nbest(BOOK, 5)
    sources, targets = tree2str.read_trees(demo / "test.ptb"), read_text(demo / "test.hi")
    for name in NAMES:
        scores = [
            loaded._engine.reranker._scorers.score(name, tree.words, [right, wrong])
            for tree, right, wrong in zip(sources, targets, targets[1:], strict=False)
        ]
        assert np.mean([right > wrong for right, wrong in scores]) > 0.7

    monkeypatch.setitem(sys.modules, "torch", None)
    assert tree2str.load(tmp_path / "cut").table("rules")
    for use in (lambda: tree2str.load(tmp_path / "cut").translate(BOOK), lambda: train(demo, None)):
        with pytest.raises(Tree2StrError, match="needs the neural extra"):
            use()


def test_training_stops_when_dev_stops_gaining_and_keeps_the_best(monkeypatch):
    monkeypatch.setattr(learning, "MAX_EPOCHS", 20)
    pairs, contrary = ([[2]] * 400, [[3]] * 400), ([[2]], [[4]])
    learned = learning.learn_network("n", (5, 5), pairs, contrary, 0, learning.Stash(), stage="n")
    assert len(learned.perplexities) == learned.perplexities.argmin() + 1 + learning.PATIENCE < 20
    model = network.Network(5, 5).eval()
    network.fill(list(model.parameters()), learned.weights)
    assert np.exp(-model.score(*contrary)[0] / 2) == pytest.approx(learned.perplexities.min())


def test_subwords_are_learned_from_lines_of_any_length():
    sources, targets = [["abcd"] * 2000], [["नमस्ते" * 20_000]]
    splitter = Splitter(learn_subwords(sources, targets))
    (source,), (target,) = splitter.split("neural", [["abcd"]], [["नमस्ते" * 4]])
    assert len(source) == 1 and len(target) <= 4


@pytest.mark.parametrize("cuda, kind", [(True, "cuda"), (False, "mps")])
def test_a_gpu_is_found_and_stays_in_float32(monkeypatch, cuda, kind):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert network.device().type == kind
    with network.quick_arithmetic():
        assert not torch.is_autocast_enabled(kind) and not torch.is_autocast_enabled("cpu")


def test_another_dev_set_trains_only_the_networks_again(demo, tmp_path, monkeypatch, caplog):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(learning, "MAX_EPOCHS", 1)
    monkeypatch.setattr("tree2str.api.training._tuned", interrupt)
    caplog.set_level("INFO", "tree2str")
    sources, targets = tree2str.read_trees(demo / "test.ptb"), read_text(demo / "test.hi")
    for size, networks in ((3, 3), (4, 3), (4, 0)):
        caplog.clear()
        dev = sources[:size], targets[:size]
        with pytest.raises(KeyboardInterrupt):
            tree2str.train(sources, targets, system="phrase", neural=True, dev=dev, output=tmp_path)
        assert caplog.text.count("dev perplexity") == networks
        assert ("Resuming" in caplog.text) == (size == 4)
