"""Minimum Bayes risk choice among the n-best, by expected n-gram counts (DeNero et al. 2009)."""

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.tuning.metrics import BLEU_ORDER
from tree2str.tuning.ngrams import matches, totals

#: How many candidates vote.
LIST_SIZE = 200
SHARPNESS = 0.5


def least_risky(candidates: Ragged, scores: Array, weights: Array) -> int:
    """The candidate with the best smoothed BLEU against all of them, weighed by their scores.

    Tuning leaves the scale of scores arbitrary, so they are measured against the mean weight.
    """
    shares = np.exp((scores - scores[0]) * SHARPNESS / max(np.abs(weights).mean(), 1e-9))
    shares /= shares.sum()
    lengths = candidates.lengths
    found = matches(candidates, candidates, BLEU_ORDER, shares)
    precision = np.log((found + 1) / (totals(lengths, BLEU_ORDER) + 1)).mean(axis=1)
    brevity = np.minimum(1 - (shares * lengths).sum() / np.maximum(lengths, 0.5), 0)
    return int(np.argmax(precision + brevity))
