"""Alignment error on the Kyoto gold links: python -m tools.alignment DATA"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tree2str
from tree2str.analysis.aligner import METHODS
from tree2str.corpus.bitext import read_bitext, read_text


class Accuracy(NamedTuple):
    precision: float
    recall: float
    error: float


def alignment_error(data: Path, methods: Sequence[str], **options: Any) -> dict[str, Accuracy]:
    """Train on the gold sentences, without their links, followed by the training sentences."""
    files = [data / "kyoto" / f"gold.{name}.xz" for name in ("ptb", "ja", "align")]
    gold = read_bitext(*files, limit_length=False)
    trees = gold.trees + tree2str.read_trees(data / "kyoto" / "train.ptb.xz")
    targets = gold.targets + read_text(data / "kyoto" / "train.ja.xz")
    model = tree2str.train(trees, targets, system="channel", **options)
    wanted = {(pair, link) for pair, links in enumerate(gold.links) for link in links}
    results = {}
    for method in methods:
        aligned = model.align_all(gold.trees, gold.targets, method=method)
        found = {(pair, link) for pair, (links, _) in enumerate(aligned) for link in links}
        right = len(found & wanted)
        error = 1 - 2 * right / (len(found) + len(wanted))
        results[method] = Accuracy(right / len(found), right / len(wanted), error)
    return results


if __name__ == "__main__":
    print("method     precision recall error")
    for name, accuracy in alignment_error(Path(sys.argv[1]), METHODS).items():
        print(f"{name:10}", *(f"{value:7.3f}" for value in accuracy))
