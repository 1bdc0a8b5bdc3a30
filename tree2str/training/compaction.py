"""Making a trained model smaller, by dropping digits and rows that change nothing that matters.

A rounded array keeps its type. Its low bytes are then zeros, which take no room in the folder.
"""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import partial

import numpy as np

from tree2str.align.models import WordModel, WordModels
from tree2str.runtime.arrays import Array, Records
from tree2str.systems.rules.table import COST_UNIT

#: Models 1 and 2 keep two words if either has this probability of translating the other.
LEAST_IN_MODEL_1 = 0.005
LEAST_IN_MODEL_2 = 0.002


def with_likely_pairs(models: WordModels, *, reranks: bool) -> WordModels:
    """Without the first two models' long tails. One that `reranks` sums over Model 1's."""
    ibm1 = models.ibm1 if reranks else _likely(models.ibm1, LEAST_IN_MODEL_1)
    return models._replace(ibm1=ibm1, ibm2=_likely(models.ibm2, LEAST_IN_MODEL_2))


def _likely(model: WordModel, least: float) -> WordModel:
    kept = np.maximum(model.forward, model.backward) >= least
    return model._replace(
        keys=model.keys[kept], forward=model.forward[kept], backward=model.backward[kept]
    )


def to_bits(values: Array, bits: int) -> Array:
    """Each with so many significant bits."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**bits), exponents - bits)


def to_multiples(values: Array, unit: float) -> Array:
    """Each as the nearest multiple of the unit that its type can hold."""
    limits = np.iinfo(values.dtype) if values.dtype.kind in "iu" else np.finfo(values.dtype)
    rounded = np.round(values / np.float32(unit)) * unit + 0.0  # The sum turns -0 into 0.
    return rounded.clip(limits.min, limits.max).astype(values.dtype)


def _round_fields(records: Records, units: Mapping[str, float]) -> Records:
    rounded = records.view(np.uint8).copy().view(records.dtype)  # with its padding
    for name, unit in units.items():
        rounded[name] = to_multiples(records[name], unit)
    return rounded


_LOG_PROBABILITIES = partial(_round_fields, units=dict.fromkeys(("score", "backoff"), 1 / 64))
_COSTS = dict.fromkeys(("backward", "lexical", "inverse_lexical"), 1 / 16 / COST_UNIT)
#: How each array is rounded, by the pattern of its name. What people read keeps six digits.
ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "lm.table": _LOG_PROBABILITIES,
    "class_lm.table": _LOG_PROBABILITIES,
    "rules.table.rules": partial(_round_fields, units=_COSTS),
    "order.weights": partial(to_multiples, unit=1 / 64),
    "global_lexicon.*.features": partial(to_multiples, unit=1 / 64),
    "words.*.forward": partial(to_bits, bits=8),
    "words.*.backward": partial(to_bits, bits=8),
    "inserted.counts": partial(to_bits, bits=21),
    "channel.*.probabilities": partial(to_bits, bits=21),
    "channel.*.counts": partial(to_bits, bits=21),
}


def round_arrays(arrays: dict[str, Array], *, own_lm: bool) -> None:
    """Replace those in ROUNDINGS. If the user gave their `own_lm`, that stays as it is."""
    for pattern, rounded in ROUNDINGS.items():
        for name in arrays:
            if fnmatchcase(name, pattern) and not (own_lm and name == "lm.table"):
                arrays[name] = rounded(arrays[name])
