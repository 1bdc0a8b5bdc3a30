"""A translation's confidence: the chrF, from 0 to 1, that a linear model expects it to score."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

#: Named figures of one translation; see `ClueFinder.clues`.
Clues: TypeAlias = dict[str, float]

CONSTANT = "constant"
#: Until a model is tuned. tools/default_confidence.py fitted them to en-ja, en-hi and en-tr dev.
DEFAULT_COEFFICIENTS = {
    CONSTANT: 0.4364,
    "log_length": 0.0768,
    "log_length_ratio": 0.0475,
    "word_length": 0.0490,
    "fluency": 0.0554,
    "class_fluency": 0.0240,
    "link_probability": 0.1126,
    "link_inverse": 0.2408,
    "link_log_count": -0.0331,
    "source_peak": 0.2191,
    "source_log_count": -0.0124,
    "guessed": -0.1697,
    "copied": 0.3129,
    "inserted": -0.1488,
    "dropped": -0.8544,
}
#: How many sentences the defaults count for, beside those of a dev set.
PRIOR_SENTENCES = 100


def confidence_of(clues: Clues, coefficients: Mapping[str, float]) -> float:
    return min(max(_predict(clues, coefficients), 0.0), 1.0)


def fit_confidence(
    clues: Sequence[Clues],
    scores: Sequence[float],
    prior: Mapping[str, float] = DEFAULT_COEFFICIENTS,
) -> dict[str, float]:
    """Ridge regression of the scores on the standardised clues, drawn toward the prior."""
    names = list(clues[0])
    matrix = np.array([[own[name] for name in names] for own in clues])
    residuals = np.array(scores) - [_predict(own, prior) for own in clues]
    means, spreads = matrix.mean(axis=0), matrix.std(axis=0)
    spreads[spreads < 1e-6] = np.inf  # A clue that never varies says nothing.
    standard = (matrix - means) / spreads
    normal = standard.T @ standard + PRIOR_SENTENCES * np.eye(len(names))
    changes = np.linalg.solve(normal, standard.T @ (residuals - residuals.mean())) / spreads
    fitted = {name: prior.get(name, 0.0) + float(c) for name, c in zip(names, changes, strict=True)}
    return {CONSTANT: prior[CONSTANT] + float(residuals.mean() - changes @ means), **fitted}


def _predict(clues: Clues, coefficients: Mapping[str, float]) -> float:
    total = sum(coefficients.get(name, 0.0) * value for name, value in clues.items())
    return coefficients[CONSTANT] + total
