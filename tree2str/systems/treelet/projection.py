"""Projecting source trees onto their targets through the alignment."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, pair_keys, split_keys
from tree2str.runtime.jit import kernel, step
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.treelet.shapes import Family

#: A word marks a relation if this share of its neighbours on one side have it, of at least so many.
MARKED_SHARE, LEAST_NEIGHBOURS = 0.95, 20


class Projection(NamedTuple):
    """The target tree: each target word hangs from its owner, a word of the Arcs."""

    owners: Array  # [target token], or -1 in a pair with no link
    anchors: Array  # [source word] its first target position, or one that it inherits, or -1
    heads: Array  # [source word] its head once the tree reads off in target order
    extents: Array  # [source word, first | last] the target positions of its subtree there


def leanings(family: Family, evidence: Evidence, punctuation: Array) -> Array:
    """[target word] from -1 to 1: whether, when unlinked, it belongs with the left or the right.

    An unlinked word between two linked ones attaches to the lower of them. Single trees are
    noisy, so all of a word's occurrences vote. punctuation[target word] has no vote.
    A word that marks a relation on just one side, as a case particle does, belongs with that side.
    """
    target, size = evidence.target.values, len(punctuation)
    pairs, index = evidence.target.owners, np.arange(len(target))
    linked = (target["high"] >= 0) & ~punctuation[target["word"]]
    barrier = linked | punctuation[target["word"]]
    left = np.maximum.accumulate(np.where(barrier, index, 0))
    right = np.minimum.accumulate(np.where(barrier, index, len(target) - 1)[::-1])[::-1]
    owners = np.where(linked, evidence.source.starts[pairs] + target["low"], 0)
    sides = [
        np.where(linked[side] & (pairs[side] == pairs), family.depths[owners[side]], -1)
        for side in (left, right)
    ]
    votes = np.where(target["high"] >= 0, 0, np.sign(sides[1] - sides[0]))
    total = np.bincount(target["word"], votes, size) + 2 * votes.sum() / max(abs(votes).sum(), 1)
    voted = total / (np.bincount(target["word"], abs(votes), size) + 2)

    between = (target["high"] < 0) & (sides[0] >= 0) & (sides[1] >= 0)
    marks_left, marks_right = (
        _marks_relation(target["word"][between], family.arcs.relations[owners[side[between]]], size)
        for side in (left, right)
    )
    return np.where(marks_left == marks_right, voted, np.where(marks_left, -1.0, 1.0))


def _marks_relation(words: Array, relations: Array, size: int) -> Array:
    """[target word] whether its neighbours nearly all have one relation. Both are by occurrence."""
    keys, counts = np.unique(pair_keys(words, relations), return_counts=True)
    commonest = np.zeros(size, int)
    np.maximum.at(commonest, split_keys(keys)[0], counts)
    uses = np.bincount(words, minlength=size)
    return (uses >= LEAST_NEIGHBOURS) & (commonest >= MARKED_SHARE * uses)


def project(family: Family, evidence: Evidence, leaning: Array) -> Projection:
    """The target trees of some pairs (Quirk, Menezes and Cherry 2005). See `leanings`."""
    words = len(family.depths)
    projection = Projection(
        owners=np.full(len(evidence.target.values), -1),
        anchors=np.full(words, -1),
        heads=family.arcs.heads.copy(),
        extents=np.tile([np.iinfo(np.int16).max, -1], (words, 1)),
    )
    _project(family, evidence, leaning, projection)
    return projection


@kernel
def _project(family: Family, evidence: Evidence, leaning: Array, projection: Projection) -> None:
    """For each pair: give each target word an owner, repair the tree, and note the extents."""
    for pair in range(len(evidence.source.starts) - 1):
        first, end = evidence.source.starts[pair], evidence.source.starts[pair + 1]
        tokens = slice(evidence.target.starts[pair], evidence.target.starts[pair + 1])
        target, owners = evidence.target.values[tokens], projection.owners[tokens]
        for position in range(len(target) - 1, -1, -1):
            if target[position].high >= 0:  # Of several source words, the highest owns it.
                low, high = first + target[position].low, first + target[position].high
                owners[position] = low if family.depths[low] <= family.depths[high] else high
                projection.anchors[owners[position]] = position
        _attach_unlinked(target, leaning, owners)
        _repair(first, end, projection)
        for position in range(len(target)):
            word = owners[position]
            while word >= 0:
                projection.extents[word, 0] = min(projection.extents[word, 0], position)
                projection.extents[word, 1] = position
                word = projection.heads[word]


@step
def _attach_unlinked(target: Records, leaning: Array, owners: Array) -> None:
    """Split each run of unlinked words between its neighbours, where their leanings agree best."""
    start = 0
    for end in range(len(target) + 1):
        if end < len(target) and owners[end] < 0:
            continue
        split, best, total = start, 0.0, 0.0
        for position in range(start, end):
            total += leaning[target[position].word]
            if total < best:
                split, best = position + 1, total
        for position in range(start, end):
            if start > 0 and (position < split or end == len(target)):
                owners[position] = owners[start - 1]
            elif end < len(target):
                owners[position] = owners[end]
        start = end + 1


@step
def _repair(first: int, end: int, projection: Projection) -> None:
    """Lift words to their grandparents until no arc passes over a word from outside its head."""
    anchors, heads = projection.anchors, projection.heads
    for word in range(first, end):  # A word without a translation stands where a dependent does.
        head = heads[word]
        while anchors[word] >= 0 and head >= 0 and anchors[head] < 0:
            anchors[head], head = anchors[word], heads[head]
    lifted = True
    while lifted:
        lifted = False
        for word in range(first, end):
            head = heads[word]
            if anchors[word] < 0 or head < 0:
                continue
            low, high = min(anchors[word], anchors[head]), max(anchors[word], anchors[head])
            for other in range(first, end):
                if low < anchors[other] < high and not _dominates(heads, head, other):
                    heads[word], lifted = heads[head], True
                    break


@step
def _dominates(heads: Array, ancestor: int, word: int) -> bool:
    """Whether `ancestor` is the word, or lies on its path to the root."""
    while word >= 0 and word != ancestor:
        word = heads[word]
    return word == ancestor
