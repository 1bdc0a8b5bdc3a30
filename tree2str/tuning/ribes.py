"""RIBES (Isozaki et al. 2010): how well the words that two sentences share agree in order."""

import math

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.jit import kernel, step

ALPHA, BETA = 0.25, 0.10


def ribes(candidates: Ragged, reference: Array) -> Array:
    """Each candidate's score, from 0 to 1."""
    scores = np.zeros(candidates.size)
    _ribes(candidates, reference, np.empty(candidates.lengths.max(initial=0), int), scores)
    return scores


@kernel
def _ribes(candidates: Ragged, reference: Array, places: Array, scores: Array) -> None:
    """score = NKT * precision^ALPHA * brevity^BETA, where NKT is the share of rising pairs among
    the reference places of the words that can be identified. `places` is work space."""
    for index in range(len(scores)):
        words = candidates.values[candidates.starts[index] : candidates.starts[index + 1]]
        count = rising = 0
        for position in range(len(words)):
            left, left_place = _identify(words, position, reference, -1)
            right, right_place = _identify(words, position, reference, 1)
            if max(left_place, right_place) >= 0:
                by_left = right_place < 0 or (left_place >= 0 and left <= right)
                places[count] = left_place if by_left else right_place
                for earlier in range(count):
                    rising += places[earlier] < places[count]
                count += 1
        if count > 1 or (count == 1 and len(reference) == 1):
            tau = rising / (count * (count - 1) / 2) if count > 1 else 1.0
            brevity = min(1.0, math.exp(1 - len(reference) / len(words)))
            scores[index] = tau * (count / len(words)) ** ALPHA * brevity**BETA


@step
def _identify(words: Array, position: int, reference: Array, way: int) -> tuple[int, int]:
    """The shortest n-gram running one way from a word that occurs once in each sentence: its
    length, and the word's place in the reference, or -1 if there is no such n-gram."""
    longest, rival, place = 0, 0, -1
    for other in range(len(reference)):
        shared = _shared(words, position, reference, other, way)
        rival = max(rival, min(longest, shared))
        if shared > longest:
            longest, place = shared, other
    for other in range(len(words)):
        if other != position:
            rival = max(rival, _shared(words, position, words, other, way))
    return rival + 1, place if longest > rival else -1


@step
def _shared(one: Array, start: int, other: Array, other_start: int, way: int) -> int:
    """How many words agree from the two starts, going right if `way` is 1 and left if -1."""
    length = 0
    while 0 <= start < len(one) and 0 <= other_start < len(other):
        if one[start] != other[other_start]:
            break
        length, start, other_start = length + 1, start + way, other_start + way
    return length
