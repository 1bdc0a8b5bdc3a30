"""Fit one set of default weights to several language pairs at once.

    python -m tools.default_weights MODEL DEV_SOURCE DEV_TARGET [MODEL DEV_SOURCE DEV_TARGET ...]

The models are of one system. It maximises the sum of their dev BLEU, and prints the entry for
tree2str/model/weights.py.
"""

import json
import sys
from collections.abc import Iterator

import numpy as np
from tree2str.decoding.batches import candidates
from tree2str.store.parts import Parts
from tree2str.systems.weights import DEFAULT_WEIGHTS, default_weights

from tree2str.corpus.bitext import read_text
from tree2str.decoding.decoder import Translator
from tree2str.decoding.options import request_of
from tree2str.formats.sentence import parsed
from tree2str.runtime.arrays import Array
from tree2str.runtime.workers import Workers
from tree2str.store.folder import read_folder
from tree2str.tuning.metrics import METRICS, Metric
from tree2str.tuning.mira import mira
from tree2str.tuning.pool import Pool, merge

ROUNDS = 5
BLEU = METRICS["bleu"]


def lists_of(
    parts: Parts, translator: Translator, dev: list[str], weights: Array, column: int, pairs: int
) -> Iterator[Array]:
    """Rows of features as the defaults see them, then statistics in this pair's own columns."""
    names, entropies = translator.features, parts.manifest["training"]["entropies"]
    adjusted = default_weights(dict(zip(names, weights, strict=True)), entropies)
    request = request_of(parts, np.array([adjusted[name] for name in names]), 100, {})
    sentences = parsed(parts.intake.sentences(dev[0]))
    found = candidates(translator, sentences, request, Workers())
    for (texts, features), target in zip(found, read_text(dev[1]), strict=True):
        for name, entropy in entropies.items():
            features[:, names.index(name)] += entropy * features[:, names.index("words")]
        statistics = np.kron(np.eye(pairs)[column], BLEU.statistics(texts, [target]))
        yield np.hstack([features, statistics]).astype(np.float32)


def main(arguments: list[str]) -> None:
    models = [Parts(*read_folder(folder)) for folder in arguments[::3]]
    devs = list(map(list, zip(arguments[1::3], arguments[2::3], strict=True)))
    translators = list(map(Translator, models))
    names, pairs = translators[0].features, len(models)
    weights = np.array([DEFAULT_WEIGHTS[models[0].system][name] for name in names])

    def each(statistics: Array) -> Array:
        return BLEU.score(statistics.reshape(*statistics.shape[:-1], pairs, -1))

    joint = Metric(BLEU.statistics, lambda statistics: each(statistics).mean(axis=-1))
    lists, tried, random = [], [], np.random.default_rng(0)
    for _ in range(ROUNDS + 1):
        if lists:
            weights = mira(Pool.of(lists, len(names)), joint, weights, random)
        found = [
            rows
            for column, system in enumerate(zip(models, translators, devs, strict=True))
            for rows in lists_of(*system, weights, column, pairs)
        ]
        scores = each(np.sum([rows[0, len(names) :] for rows in found], axis=0, dtype=float))
        print("BLEU", scores.round(2), file=sys.stderr)
        tried.append((scores.sum(), weights.round(2).tolist()))
        lists = list(map(merge, lists, found)) if lists else found
    print(json.dumps(dict(zip(names, max(tried)[1], strict=True))))


if __name__ == "__main__":
    main(sys.argv[1:])
