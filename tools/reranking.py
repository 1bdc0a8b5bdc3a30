"""What each reranking feature is worth.

    python -m tools.reranking MODEL DEV_SOURCE DEV_TARGET TEST_SOURCE TEST_TARGET [FUNCTION ...]

MODEL is tuned, and was trained with --rerank or --neural. FUNCTIONs are from tools/order_tests.py.
The dev figure is cross-validated over four parts. The test figure is with weights from all of dev.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tree2str.api.checks import read_dev
from tree2str.decoding.batches import candidates
from tree2str.systems.weights import RERANKING_WEIGHTS

import tree2str
from tools import order_tests
from tree2str.decoding.reranking import MODEL1
from tree2str.neural.scorers import NAMES as NEURAL
from tree2str.runtime.arrays import Array
from tree2str.runtime.workers import Workers
from tree2str.tuning.candidates import Candidates
from tree2str.tuning.metrics import METRICS
from tree2str.tuning.tuner import TuningSettings, tune_reranker

BLEU, PARTS = METRICS["bleu"], 4


class Lists:
    """A set's candidates, with every feature computed once."""

    def __init__(self, model: tree2str.Model, source: Path, target: Path) -> None:
        sentences, self.references = read_dev(source, [target], False, model._parts.intake)
        request, self.names = model._request(1, {}), model._translator.reranker.features
        self.lists = list(candidates(model._translator, sentences, request, Workers(), True))
        self.statistics = [
            BLEU.statistics(texts, wanted)
            for (texts, _), wanted in zip(self.lists, self.references, strict=True)
        ]

    def only(self, names: Sequence[str], rows: Sequence[int]) -> list[Candidates]:
        columns = [0, *(1 + self.names.index(name) for name in names)]
        return [self.lists[n]._replace(features=self.lists[n].features[:, columns]) for n in rows]

    def fit(self, names: Sequence[str], rows: Sequence[int]) -> Array:
        start = np.array([RERANKING_WEIGHTS.get(name, 0.0) for name in names])
        references = [self.references[row] for row in rows]
        tuned = tune_reranker(self.only(names, rows), references, start, TuningSettings())
        return np.append(1.0, tuned.weights)

    def total(self, names: Sequence[str], weights: Array, rows: Sequence[int]) -> Array:
        chosen = (np.argmax(features @ weights) for _, features in self.only(names, rows))
        return sum(self.statistics[row][rank] for row, rank in zip(rows, chosen, strict=True))

    def oracle(self) -> float:
        """Each sentence in turn takes the candidate that is best for the corpus."""
        chosen = np.array([own[0] for own in self.statistics])
        for row in [*range(len(chosen))] * 3:
            own = self.statistics[row]
            chosen[row] = own[np.argmax(BLEU.score(chosen.sum(axis=0) - chosen[row] + own))]
        return float(BLEU.score(chosen.sum(axis=0)))


def worth(dev: Lists, test: Lists, names: Sequence[str]) -> str:
    rows, totals = np.arange(len(dev.lists)), 0
    for part in range(PARTS):
        totals += dev.total(names, dev.fit(names, rows[rows % PARTS != part]), rows[part::PARTS])
    tested = test.total(names, dev.fit(names, rows), range(len(test.lists)))
    return f"{BLEU.score(totals):.2f}\t{BLEU.score(tested):.2f}"


def report(dev: Lists, test: Lists, functions: Sequence[str]) -> None:
    print(f"features\tdev\ttest\noracle\t{dev.oracle():.2f}\t{test.oracle():.2f}")
    built_in = [name for name in dev.names if name not in functions]
    sets = {"none": [], "length": ["length"], "length + Model 1": ["length", *MODEL1]}
    sets |= {f"length + {name}": ["length", name] for name in dev.names[1:]}
    if NEURAL[0] in dev.names:
        sets |= {"length + networks": ["length", *NEURAL], "all": built_in}
        sets |= {f"all - {name}": [n for n in built_in if n != name] for name in built_in[1:]}
    for title, names in sets.items():
        print(title, worth(dev, test, names), sep="\t", flush=True)


if __name__ == "__main__":
    loaded, files, own = tree2str.load(sys.argv[1]), list(map(Path, sys.argv[2:6])), sys.argv[6:]
    for function in own:
        loaded.add_feature(getattr(order_tests, function))
    report(Lists(loaded, *files[:2]), Lists(loaded, *files[2:]), own)
