"""Fit one set of a system's default weights to the parsed corpora's dev sets together.

It maximises their mean BLEU, and prints the weights for the system's declaration.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import tree2str
from tools.benchmark.corpora import PARSED, SYSTEMS, Bitext
from tools.benchmark.run import Options, Run
from tools.files import read_lines
from tools.lists import Lists
from tree2str.systems.person import PERSON
from tree2str.training.context import Context
from tree2str.tuning.metrics import METRICS, Metric
from tree2str.tuning.mira import mira
from tree2str.tuning.pool import Pool, merge

ROUNDS, NBEST = 5, 100
BLEU = METRICS["bleu"]


def word_charge(model: tree2str.Model) -> np.ndarray:
    """What a unit of each weight adds to the default reward for a word, on the model's corpus."""
    entropies = model.summary["training"]["entropies"]
    return np.array([entropies.get(name, 0.0) for name in model.weights])


def lists_of(model: tree2str.Model, dev: Bitext, defaults: np.ndarray) -> Lists:
    """The dev set's lists under these defaults, with the features that the defaults multiply."""
    names, charge = list(model.weights), word_charge(model)
    weights = dict(zip(names, defaults.tolist(), strict=True))
    model.weights = weights | {"words": weights["words"] + float(defaults @ charge)}
    lists = Lists.of(model.decode(dev.source, nbest=NBEST), read_lines(dev.target), names)
    words = lists.features[..., names.index("words"), None]
    return lists._replace(features=lists.features + words * charge)


def fit(models: Sequence[tree2str.Model], devs: Sequence[Bitext]) -> dict[str, float]:
    """The models are of one system, and have its default weights."""
    names, pairs = list(models[0].weights), len(models)
    weights = np.array(list(models[0].weights.values()))
    weights[names.index("words")] -= weights @ word_charge(models[0])

    def each(statistics: np.ndarray) -> np.ndarray:
        """Each pair's BLEU. Each has its own columns of the statistics."""
        return BLEU.score(statistics.reshape(*statistics.shape[:-1], pairs, -1))

    joint = Metric(BLEU.statistics, lambda statistics: each(statistics).mean(axis=-1))
    pool: list[np.ndarray] = []
    tried, generator = [], np.random.default_rng(0)
    for _ in range(ROUNDS + 1):
        if pool:
            weights = mira(Pool.of(pool, len(names)), joint, weights, generator)
        found = []
        for own_columns, model, dev in zip(np.eye(pairs), models, devs, strict=True):
            for features, statistics in zip(*lists_of(model, dev, weights), strict=True):
                rows = np.hstack([features, np.kron(own_columns, statistics)])
                found.append(rows.astype(np.float32))
        scores = each(np.sum([rows[0, len(names) :] for rows in found], axis=0, dtype=float))
        print("BLEU", scores.round(2), file=sys.stderr)
        tried.append((scores.sum(), weights.round(2).tolist()))
        pool = list(map(merge, pool, found)) if pool else found
    return dict(zip(names, max(tried)[1], strict=True))


def with_own_features(model: tree2str.Model) -> tree2str.Model:
    """Without those that only some corpora give a model, whose weights are not the system's."""
    others = PERSON, *Context._fields
    weights = {name: weight for name, weight in model.weights.items() if name not in others}
    model.stored = model.stored.without(others).with_manifest(weights=weights)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.default_weights", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="as for tools.benchmark")
    parser.add_argument("work", type=Path, metavar="WORK", help="likewise; its models are shared")
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("--trial", action="store_true", help="use a few sentences")
    given = parser.parse_args()
    run = Run(Options(given.data, given.work, trial=given.trial))
    trained = [run.trained(pair, given.system) for pair in PARSED]
    devs = [run.bitext(model, "dev") for model in trained]
    print(json.dumps(fit([with_own_features(model.load()) for model in trained], devs)))


if __name__ == "__main__":
    main()
