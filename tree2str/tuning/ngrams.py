"""Clipped n-gram matches between candidates and references: the heart of BLEU, chrF and MBR."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.hashing import EMPTY, empty_table, extend, slot_of
from tree2str.runtime.jit import kernel, step


class _Tally(NamedTuple):
    keys: Array
    allowed: Array  # [slot] how often the references let the n-gram match
    counts: Array  # [slot] how often it has occurred in the sentence that last had it
    owners: Array  # [slot] that sentence


def matches(
    candidates: Ragged, references: Ragged, order: int, shares: Array | None = None
) -> Array:
    """[candidate, length - 1] matches.

    An n-gram may match as often as any one reference has it. With `shares`, a probability for
    each reference, it may match as often as they have it on average.
    """
    keys = empty_table(order * len(references.values))
    tally = _Tally(keys, np.zeros(len(keys)), np.zeros(len(keys), int), np.full(len(keys), -1))
    found = np.zeros((candidates.size, order))
    _match(candidates, references, np.zeros(0) if shares is None else shares, tally, found)
    return found


def totals(lengths: Array, order: int) -> Array:
    """[sentence, length - 1] how many n-grams it has."""
    return np.maximum(lengths[:, None] - np.arange(order), 0)


@kernel
def _match(
    candidates: Ragged, references: Ragged, shares: Array, tally: _Tally, found: Array
) -> None:
    """Note how often each reference n-gram may match, then add each candidate's to `found`."""
    order = found.shape[1]
    for reference in range(len(references.starts) - 1):
        end = references.starts[reference + 1]
        for start in range(references.starts[reference], end):
            key = 0
            for place in range(start, min(start + order, end)):
                key = extend(key, references.values[place])
                slot = slot_of(tally.keys, key)
                tally.keys[slot] = key
                if len(shares):
                    tally.allowed[slot] += shares[reference]
                else:
                    tally.allowed[slot] = max(
                        tally.allowed[slot], _meet(tally, slot, -2 - reference)
                    )
    for candidate in range(len(found)):
        end = candidates.starts[candidate + 1]
        for start in range(candidates.starts[candidate], end):
            key = 0
            for place in range(start, min(start + order, end)):
                key = extend(key, candidates.values[place])
                slot = slot_of(tally.keys, key)
                if tally.keys[slot] == EMPTY:
                    break
                left = tally.allowed[slot] - _meet(tally, slot, candidate) + 1
                found[candidate, place - start] += min(max(left, 0.0), 1.0)


@step
def _meet(tally: _Tally, slot: int, sentence: int) -> int:
    """Count an occurrence, and return how many the sentence has had."""
    tally.counts[slot] = tally.counts[slot] + 1 if tally.owners[slot] == sentence else 1
    tally.owners[slot] = sentence
    return tally.counts[slot]
