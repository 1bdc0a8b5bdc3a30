"""Floors well under the figures in docs/benchmarks.md, on part of the data, to catch breakage."""

from itertools import islice

import pytest

import tree2str
from tools.benchmark.parts.alignment import alignment_error
from tools.benchmark.run import Options, Run
from tree2str.corpus.bitext import read_text
from tree2str.formats.trees import read_sentences


@pytest.mark.parametrize(
    "system, trees, floor",
    [
        ("channel", "ptb", 16),
        ("fragment", "ptb", 25),
        ("treelet", "conllu", 24),
        ("phrase", "conllu", 23),
    ],
)
def test_english_to_japanese(data, system, trees, floor):
    folder = data / "en-ja"
    source = islice(read_sentences(folder / f"train.{trees}.xz"), 10_000)
    model = tree2str.train(source, read_text(folder / "train.ja.xz")[:10_000], system=system)
    outputs = [best.text for (best,) in model.decode(folder / f"dev.{trees}.xz")]
    assert tree2str.score(outputs, [folder / "dev.ja.xz"], metrics=["bleu"])[0].score > floor
    if trees == "ptb":
        row = model.table("reorder", "IN NP")[0]
        assert row["order"] == [1, 0] and row["probability"] > 0.85
        assert model.table("translate", "the")[0]["target"] is None


def test_alignment_on_kyoto(data, tmp_path):
    corpora = Run(Options(data, tmp_path)).corpora
    assert alignment_error(corpora, ["combined"])["combined"].error < 0.45


def test_every_published_tree_decodes(data, folders):
    model = tree2str.load(folders / "fragment")
    for (best,) in model.decode(data / "treebank" / "masc.mrg.xz", beam=2):
        assert not best.problem and (best.words or len(best.source.words) < 2)
    pud = data / "pud"
    targets = [tree.words for tree in tree2str.read_trees(pud / "hi.conllu.xz")]
    model = tree2str.train(pud / "en.conllu.xz", targets)
    for language in ("en", "de", "hi"):
        assert all(best.words for (best,) in model.decode(pud / f"{language}.conllu.xz", beam=2))
