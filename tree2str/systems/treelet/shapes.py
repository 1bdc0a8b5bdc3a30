"""The treelets of a dependency tree: its small connected pieces, with or without gaps."""

from typing import NamedTuple

import numpy as np

from tree2str.order.pairs import Arcs, dependents_of
from tree2str.runtime.arrays import Array, Ragged, Records, record
from tree2str.runtime.hashing import extend, scramble
from tree2str.runtime.jit import kernel, step
from tree2str.systems.rules.table import (
    BELOW,
    CONTEXT_COUNT,
    LABELS,
    LEFT,
    MAX_SOURCE,
    MAX_TARGET,
    PARENT,
    RIGHT,
)

MAX_SIZE = 4
#: Only a head's nearest dependents can be in a treelet with it.
MAX_JOINING = 12
#: There is room at first for so many treelets a word.
_USUAL_TREELETS = 16
#: The source symbol of a wildcard: the words that go around any subtree with some relation.
WILDCARD = -1
#: No source side has this digest.
NO_DIGEST = -1
#: A stored label is a label's id times this, plus one more than the index of the word's parent.
LABEL_BASE = 8

TREELET = record(
    digest=np.int64,
    contexts=(np.int32, CONTEXT_COUNT),
    words=(np.int32, MAX_SIZE),  # indexes in the Arcs, rising
    parents=(np.int32, MAX_SIZE),  # the head of each, as an index into `words`, or -1
    size=np.int32,  # 0 for a wildcard
    root=np.int32,
    sentence=np.int32,
)


class Family(NamedTuple):
    """Arcs, with the views of them that kernels need."""

    arcs: Arcs
    dependents: Ragged  # [word] rising
    depths: Array

    @classmethod
    def of(cls, arcs: Arcs) -> "Family":
        depths = np.zeros(len(arcs.heads), int)
        _count_depths(arcs.heads, depths)
        return cls(arcs, dependents_of(arcs), depths)


@kernel
def _count_depths(heads: Array, depths: Array) -> None:
    """depths[word] becomes how many words are above it."""
    for word in range(len(heads)):
        above = heads[word]
        while above >= 0:
            depths[word], above = depths[word] + 1, heads[above]


def treelets(family: Family) -> Records:
    """Every treelet of known words, smallest first, and then a wildcard for each word."""
    return with_contexts(family, bare_treelets(family))


def bare_treelets(family: Family) -> Records:
    """The same, still without their sentences and contexts."""
    nearest = dependents_of(family.arcs, nearest_first=True)
    found = np.zeros(_USUAL_TREELETS * len(family.depths), TREELET)
    while (count := _list_treelets(family, nearest, found)) < 0:
        found = np.zeros(4 * len(found), TREELET)
    _identify(family.arcs, found[:count])
    return found[:count]


def with_contexts(family: Family, found: Records) -> Records:
    """Complete some bare treelets, in place."""
    found["sentence"] = family.arcs.starts.searchsorted(found["root"], "right") - 1
    _describe(family, found)
    return found


@kernel
def _list_treelets(family: Family, nearest: Ragged, found: Records) -> int:
    """Write the treelets' words, sizes and roots. Returns how many, or -1 if they do not fit.

    Each treelet in turn grows by one dependent in every way. Words join by depth and then by
    position, so no set is made twice.
    """
    words, depths, count = family.arcs.words, family.depths, 0
    for word in range(len(words)):
        if words[word] >= 0:
            found[count].root, found[count].words[0], found[count].size = word, word, 1
            count += 1
    grown = 0
    while grown < count and found[grown].size < MAX_SIZE:
        treelet = found[grown]
        last = treelet.words[treelet.size - 1]
        for head in treelet.words[: treelet.size]:
            tried = 0
            for word in nearest.values[nearest.starts[head] : nearest.starts[head + 1]]:
                if words[word] < 0 or tried == MAX_JOINING:
                    continue
                tried += 1
                if depths[word] > depths[last] or (depths[word] == depths[last] and word > last):
                    if count + len(words) == len(found):
                        return -1
                    found[count] = treelet
                    found[count].words[treelet.size], found[count].size = word, treelet.size + 1
                    count += 1
        grown += 1
    for index in range(count):
        _sort(found[index].words[: found[index].size])
    for word in range(len(words)):
        found[count + word].root = word
    return count + len(words)


@step
def _sort(words: Array) -> None:
    """By insertion."""
    for end in range(1, len(words)):
        for place in range(end, 0, -1):
            if words[place - 1] > words[place]:
                words[place - 1], words[place] = words[place], words[place - 1]


@step
def member(treelet: Records, word: int) -> int:
    """The word's index in the treelet, or -1."""
    for index in range(treelet.size):
        if treelet.words[index] == word:
            return index
    return -1


@step
def write_anchors(treelet: Records, first_word: int, anchors: Array) -> None:
    """A treelet's anchors, counted from `first_word`. A wildcard's variable is its root."""
    for place in range(len(anchors)):
        anchors[place] = treelet.words[place] - first_word if place < treelet.size else -1
    if treelet.size == 0:
        anchors[MAX_SOURCE] = treelet.root - first_word


@step
def is_under(treelet: Records, index: int, top: int) -> bool:
    """Whether the treelet's word `index` is its word `top`, or lies anywhere below that."""
    while index >= 0 and index != top:
        index = treelet.parents[index]
    return index == top


@step
def branch_extent(treelet: Records, places: Array, top: int) -> tuple[int, int]:
    """The first and last place of the words from `top` down. The last is -1 if none has a place."""
    low, high = MAX_TARGET, -1
    for index in range(treelet.size):
        if places[index] >= 0 and is_under(treelet, index, top):
            low, high = min(low, places[index]), max(high, places[index])
    return low, high


@kernel
def _identify(arcs: Arcs, found: Records) -> None:
    """Fill in parents and digests."""
    for index in range(len(found)):
        treelet, digest = found[index], 0
        for place in range(treelet.size):
            word = treelet.words[place]
            treelet.parents[place] = member(treelet, arcs.heads[word])
            digest = extend(extend(digest, arcs.words[word]), treelet.parents[place])
        if treelet.size == 0:
            relation, tag = arcs.relations[treelet.root], arcs.fine_tags[treelet.root]
            # An unseen tag would give the digest of some single word.
            digest = extend(extend(WILDCARD, relation), tag) if tag >= 0 else NO_DIGEST
        treelet.digest = digest


@kernel
def _describe(family: Family, found: Records) -> None:
    """Fill in contexts."""
    arcs = family.arcs
    for index in range(len(found)):
        treelet = found[index]
        root, head = treelet.root, arcs.heads[treelet.root]
        first, last = arcs.starts[treelet.sentence], arcs.starts[treelet.sentence + 1] - 1
        above = extend(arcs.relations[root], arcs.words[head] if head >= 0 else -2)
        if treelet.size == 0:
            labels = extend(arcs.fine_tags[head], arcs.relations[head]) if head >= 0 else -2
            below = _outside(family, treelet, root)
            _set_contexts(treelet, labels, above, arcs.words[root], arcs.words[last], below)
        else:
            labels, below = arcs.relations[root], 0
            for word in treelet.words[: treelet.size]:
                labels = extend(labels, arcs.fine_tags[word])
                below += _outside(family, treelet, word)
            before, after = treelet.words[0] - 1, treelet.words[treelet.size - 1] + 1
            left = arcs.words[before] if before >= first else -2
            right = arcs.words[after] if after <= last else -2
            _set_contexts(treelet, labels, above, left, right, below)


@step
def _set_contexts(
    treelet: Records, labels: int, above: int, left: int, right: int, below: int
) -> None:
    """Give the treelet a 31-bit digest of each context."""
    treelet.contexts[LABELS] = extend(LABELS, labels) & 0x7FFFFFFF
    treelet.contexts[PARENT] = extend(PARENT, above) & 0x7FFFFFFF
    treelet.contexts[LEFT] = extend(LEFT, left) & 0x7FFFFFFF
    treelet.contexts[RIGHT] = extend(RIGHT, right) & 0x7FFFFFFF
    treelet.contexts[BELOW] = extend(BELOW, below) & 0x7FFFFFFF


@step
def _outside(family: Family, treelet: Records, head: int) -> int:
    """A digest of the relations of a word's dependents that the treelet leaves uncovered."""
    digest = 0
    for index in range(family.dependents.starts[head], family.dependents.starts[head + 1]):
        if member(treelet, family.dependents.values[index]) < 0:
            digest += scramble(family.arcs.relations[family.dependents.values[index]] + 2)
    return digest
