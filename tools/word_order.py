"""Kendall's tau of each pre-orderer on kyoto's gold links: python -m tools.word_order DATA WORK

The methods that learn are trained on kyoto/train alone.
"""

import sys
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from statistics import mean

import tree2str
from tree2str.formats.lines import read_lines
from tree2str.preorder.methods import LEARNED


def tau(orders: Iterable[Sequence[int]], alignments: Iterable[str]) -> float:
    """Over linked words, each at the mean of its target positions. Ties are left out."""
    scores = []
    for order, line in zip(orders, alignments, strict=True):
        targets: dict[int, list[int]] = {}
        for source, target in (map(int, link.split("-")) for link in line.split()):
            targets.setdefault(source, []).append(target)
        places = [mean(targets[word]) for word in order if word in targets]
        if signs := [1 if a < b else -1 for a, b in combinations(places, 2) if a != b]:
            scores.append(mean(signs))
    return mean(scores)


def main(data: Path, work: Path) -> None:
    gold, links = data / "gold.ptb.xz", list(read_lines(data / "gold.align.xz"))

    def show(name: str, **how: str | Path) -> None:
        orders = [result.order for result in tree2str.reorder(gold, **how)]
        print(f"{name}\t{tau(orders, links):.3f}", flush=True)

    print(f"unchanged\t{tau((range(len(t.words)) for t in tree2str.read_trees(gold)), links):.3f}")
    show("rules en-ja", rules="en-ja")
    for method in LEARNED:
        model = work / f"kyoto.{method}"
        tree2str.train(data / "train.ptb.xz", data / "train.ja.xz", preorder=method, output=model)
        show(method, model=model)


if __name__ == "__main__":
    main(Path(sys.argv[1], "kyoto"), Path(sys.argv[2]))
