"""Alignment error against kyoto's gold links."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tree2str
from tools.benchmark.corpora import Corpora
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_lines, read_links

METHODS = ("combined", "hmm", "viterbi", "ibm2", "channel", "ibm1")


class Accuracy(NamedTuple):
    precision: float
    recall: float
    error: float


def tables(run: Run) -> Iterator[Table]:
    run.cases(["kyoto"], ["channel"])
    found = alignment_error(run.corpora, METHODS)
    columns = {"Method": "`{}`"} | dict.fromkeys(("Precision", "Recall", "Error"), "{:.3f}")
    yield Table("Word alignment", columns, [[name, *row] for name, row in found.items()])


def kyoto_model(corpora: Corpora, transforms: str = "collapse") -> tree2str.Model:
    """Train on the gold sentences, without their links, followed by the training sentences."""
    gold, train = corpora.bitext("kyoto", "gold"), corpora.bitext("kyoto", "train")
    trees = tree2str.read_trees(gold.source) + tree2str.read_trees(train.source)
    targets = read_lines(gold.target) + read_lines(train.target)
    return tree2str.train(trees, targets, system="channel", transforms=transforms)


def alignment_error(corpora: Corpora, methods: Sequence[str]) -> dict[str, Accuracy]:
    gold, model = corpora.bitext("kyoto", "gold"), kyoto_model(corpora)
    marked = read_links(corpora.file("kyoto/gold.align"))
    wanted = {(pair, link) for pair, links in enumerate(marked) for link in links}
    results = {}
    for method in methods:
        aligned = model.align_all(*gold, method=method)
        found = {(pair, link) for pair, (links, _) in enumerate(aligned) for link in links}
        right = len(found & wanted)
        error = 1 - 2 * right / (len(found) + len(wanted))
        results[method] = Accuracy(right / len(found), right / len(wanted), error)
    return results
