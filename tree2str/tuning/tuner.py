"""The outer loop of tuning: decode, pool the lists, optimise, and keep what really did best."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import require_choice, require_range
from tree2str.tuning.candidates import Candidates, Texts
from tree2str.tuning.maxent import maxent
from tree2str.tuning.mert import mert
from tree2str.tuning.metrics import OBJECTIVES, References
from tree2str.tuning.mira import mira
from tree2str.tuning.pool import Pool, merge

log = logging.getLogger(__name__)

OPTIMIZERS = ("maxent", "mira", "mert")
#: In reranking, the search's score keeps at least this share of the largest weight.
LEAST_SEARCH_SHARE = 0.001

#: decode(weights, n) gives the n best candidates of each dev sentence.
Decode = Callable[[Array, int], Iterable[Candidates]]


@dataclass(frozen=True)
class TuningSettings:
    metric: str = "bleu+chrf"
    optimizer: str = "mira"
    rounds: int = 4
    nbest: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("metric", self.metric, tuple(OBJECTIVES))
        require_choice("optimizer", self.optimizer, OPTIMIZERS)
        require_range("rounds", self.rounds, 1)
        require_range("nbest", self.nbest, 2, 100_000)
        require_range("seed", self.seed, 0)


class Tuned(NamedTuple):
    weights: Array
    scores: list[float]  # of each decoding of dev, starting with the weights given


def tune(
    decode: Decode,
    references: Sequence[References],
    weights: Array,
    settings: TuningSettings,
    defaults: Array | None = None,
) -> Tuned:
    """The weights that decoded best, which may be the ones given.

    `maxent` is drawn toward the defaults, or without any, toward the weights given.
    """
    prior = weights if defaults is None else defaults
    metric, random = OBJECTIVES[settings.metric], np.random.default_rng(settings.seed)
    lists: list[Array] = []
    tried, scores = [], []
    for number in range(settings.rounds + 1):
        last = number == settings.rounds
        found = [
            np.hstack([features, metric.statistics(texts, wanted)]).astype(np.float32)
            for (texts, features), wanted in zip(
                decode(weights, 1 if last else settings.nbest), references, strict=True
            )
        ]
        total = np.sum([rows[0, len(weights) :] for rows in found], axis=0, dtype=float)
        tried.append(weights)
        scores.append(float(metric.score(total)))
        log.info(
            "Tuning round %d of %d: %s %.2f", number, settings.rounds, settings.metric, scores[-1]
        )
        if last:
            break
        lists = list(map(merge, lists, found)) if lists else found
        pool, best = Pool.of(lists, len(weights)), tried[int(np.argmax(scores))]
        if settings.optimizer == "maxent":
            weights = maxent(pool, metric, best, prior)
        elif settings.optimizer == "mira":
            weights = mira(pool, metric, best, random)
        else:
            weights = mert(pool, metric, best, random)
    return Tuned(tried[int(np.argmax(scores))], scores)


def tune_reranker(
    lists: Sequence[Candidates],
    references: Sequence[References],
    weights: Array,
    settings: TuningSettings,
) -> Tuned:
    """Weights for all but the first feature of fixed lists. That is the search's score, at 1.

    A feature may have any scale, so the optimisers see each with the spread of that score.
    """
    spreads = np.sqrt(np.mean([features.var(axis=0) for _, features in lists], axis=0))
    scales = np.where(spreads > 1e-9, (spreads[0] or 1) / np.maximum(spreads, 1e-9), 1)

    def restored(weights: Array) -> Array:
        first = max(weights[0], LEAST_SEARCH_SHARE * np.abs(weights).max(), 1e-9)
        return (weights * scales)[1:] / first

    def decode(weights: Array, _: int) -> Iterator[Candidates]:
        for (words, spellings), features in lists:
            scores = features[:, 0] + (features[:, 1:] * restored(weights)).sum(axis=1)
            ranks = np.argsort(-scores, kind="stable")
            yield Candidates(Texts(words.take(ranks), spellings), (features * scales)[ranks])

    tuned = tune(decode, references, np.append(1.0, weights) / scales, settings)
    return tuned._replace(weights=restored(tuned.weights))
