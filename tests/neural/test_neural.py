import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import tree2str
from tree2str import Tree2StrError
from tree2str.corpus.bitext import read_text
from tree2str.runtime.packing import unpack
from tree2str.store.folder import read_folder
from tree2str.store.migration import upgrade

torch = pytest.importorskip("torch")
pytest.importorskip("sentencepiece")

from tree2str.neural import learning, network  # noqa: E402
from tree2str.neural.muon import Muon  # noqa: E402
from tree2str.neural.prefixes import Prefixes  # noqa: E402
from tree2str.neural.scorers import NAMES, NetworkSettings, Splitter, learn_subwords  # noqa: E402

BOOK = "the king buys the book ."
SMALL = learning.Recipe(width=32, dropout=0.1, epochs=3)


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(learning, "recipe_here", lambda: SMALL)
    monkeypatch.setattr(learning, "CPU_BATCHES", 2)
    monkeypatch.setattr(learning, "ADAM_RATE", 0.02)


def train(demo, folder):
    pairs = demo / "train.ptb", demo / "train.hi"
    return tree2str.train(*pairs, system="phrase", neural=True, output=folder)


def test_a_score_does_not_depend_on_its_batch():
    torch.manual_seed(0)
    model = network.Network(9, 9, 32).eval()
    sources, targets = [[2, 3], [2, 3], [4, 5], [6], []], [[7], [7, 8, 2], [], [3, 3], [4]]
    alone = [model.score([s], [t])[0] for s, t in zip(sources, targets, strict=True)]
    assert model.score(sources, targets) == pytest.approx(alone, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_trie_gives_each_candidate_the_score_that_it_has_alone(seed, monkeypatch):
    monkeypatch.setattr(network, "SCORED_PIECES", (1, 30, 4000)[seed % 3])
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), network.Network(9, 5, 16).eval()
    source = random.integers(2, 9, seed).tolist()
    targets = [random.integers(2, 5, random.integers(7)).tolist() for _ in range(30)]
    alone = [model.score([source], [target])[0] for target in targets]
    assert model.score_list(source, targets) == pytest.approx(alone, abs=1e-4)


def test_a_trie_has_one_node_for_each_prefix():
    trie = Prefixes.of([[1, 5, 6], [1, 7], [1, 5, 7], [1]])
    assert trie.level_sizes == [1, 2, 2]
    assert trie.nodes.tolist() == [0, 1, 3, 0, 2, 0, 1, 4, 0]


@pytest.mark.parametrize("shape", [(8, 8), (32, 8), (8, 16)])
def test_muon_steps_equally_far_along_each_singular_direction_of_each_block(shape):
    torch.manual_seed(0)
    matrix = torch.nn.Parameter(torch.zeros(shape))
    left, _, right = torch.linalg.svd(torch.randn(matrix.numel() // 64, 8, 8))
    gradients = left * torch.logspace(0, -1.3, 8) @ right
    axis = int(shape[1] > shape[0])
    matrix.grad = torch.cat(list(gradients), dim=axis)
    Muon([matrix], decay=0).step(1.0)
    steps = -left.mT @ torch.stack(matrix.detach().split(8, dim=axis)) @ right.mT
    assert torch.allclose(steps, steps * torch.eye(8), atol=1e-3)
    assert ((steps.diagonal(dim1=1, dim2=2) - 1).abs() < 0.35).all()


def test_training_learns_resumes_and_stores_only_arrays(demo, tmp_path, monkeypatch):
    whole, epoch, epochs = train(demo, tmp_path / "whole"), learning._Trainer.epoch, []

    def counted(*arguments):
        epochs.append(len(epochs))
        if len(epochs) == 5:
            raise KeyboardInterrupt
        return epoch(*arguments)

    monkeypatch.setattr(learning._Trainer, "epoch", counted)
    with pytest.raises(KeyboardInterrupt):
        train(demo, tmp_path / "cut")
    train(demo, tmp_path / "cut")
    assert len(epochs) == 3 * SMALL.epochs + 1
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


def test_training_stops_when_dev_stops_gaining_and_keeps_the_best():
    recipe, stash = SMALL._replace(epochs=20), learning.Stash()
    pairs, contrary = ([[2]] * 400, [[3]] * 400), ([[2]], [[4]])
    learned = learning.learn_network("n", recipe, (5, 5), pairs, contrary, 0, stash, stage="n")
    assert len(learned.perplexities) == learned.perplexities.argmin() + 1 + learning.PATIENCE < 20
    model = network.Network(5, 5, SMALL.width).eval()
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

    monkeypatch.setattr(learning, "recipe_here", lambda: SMALL._replace(epochs=1))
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


def test_the_networks_of_a_released_format_score_as_they_did(tmp_path):
    """The scores are those that version 2's code gave with these weights."""
    shutil.unpack_archive(Path(__file__).parents[1] / "store" / "version2.tar.xz", tmp_path)
    weights = (np.sin(np.arange(1_717_513) ** 2.0 % 1009) / 10).astype(np.float32)
    arrays = upgrade({**read_folder(tmp_path / "reranking")[1], "neural": weights}, 2)
    settings = unpack("networks", NetworkSettings, arrays)
    model = network.Network(9, 9, settings.width).eval()
    network.fill(list(model.parameters()), arrays["neural"])
    scores = model.score_list([2, 3, 4], [[7], [7, 8, 2], []])
    assert scores == pytest.approx([-4.41551, -8.56673, -2.26845], abs=1e-3)
    assert settings.longest_list == 200
