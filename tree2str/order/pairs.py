"""The pairs of words whose order is modelled: a head and its dependent, and two sisters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets
from tree2str.runtime.jit import kernel
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import Tree

#: Sisters further apart than this are ordered only through their head and the sisters between.
MAX_SISTER_GAP = 12


class Arcs(NamedTuple):
    """Some sentences' words, end to end."""

    starts: Array  # [sentence]
    words: Array
    tags: Array
    fine_tags: Array
    relations: Array
    heads: Array  # the head's index in these arrays, or -1

    @classmethod
    def join(cls, parts: Sequence["Arcs"]) -> "Arcs":
        bases = offsets([len(part.words) for part in parts])
        heads = [
            np.where(p.heads >= 0, p.heads + base, -1)
            for p, base in zip(parts, bases, strict=False)
        ]
        starts = offsets(np.concatenate([np.diff(part.starts) for part in parts]))
        columns = map(np.concatenate, zip(*(part[1:-1] for part in parts), strict=True))
        return cls._make([starts, *columns, np.concatenate(heads)])

    def renumbered(self, words: Array, labels: Array) -> "Arcs":
        tags, fine_tags, relations = (labels[column] for column in self[2:-1])
        return Arcs(self.starts, words[self.words], tags, fine_tags, relations, self.heads)

    def reordered(self, order: Array) -> "Arcs":
        """With word order[n] as the n-th. Each word must stay in its own sentence."""
        heads = np.where(self.heads >= 0, np.argsort(order)[self.heads], -1)
        return Arcs._make([self.starts, *(column[order] for column in self[1:-1]), heads[order]])

    def between(self, first: int, end: int) -> "Arcs":
        """The sentences from `first` up to `end`."""
        base, words = self.starts[first], slice(self.starts[first], self.starts[end])
        heads = np.where(self.heads[words] >= 0, self.heads[words] - base, -1)
        columns = [column[words] for column in self[1:-1]]
        return Arcs._make([self.starts[first : end + 1] - base, *columns, heads])


def encode_arcs(
    trees: Sequence[Tree],
    words: Ragged,
    labels: Vocabulary,
    found: Sequence[tuple[list[int], list[str]]] = (),
) -> Arcs:
    """For trees whose heads are marked and their words' ids. `found` spares finding their arcs."""
    found = found or [arcs(tree) for tree in trees]
    heads = Ragged.of((heads for heads, _ in found), np.int64)
    tags = [tree.tags() for tree in trees]
    fine = (tree.fine_tags or own for tree, own in zip(trees, tags, strict=True))
    return Arcs(
        words.starts,
        words.values.astype(np.int32),
        labels.encode(tags).values,
        labels.encode(fine).values,
        labels.encode(relations for _, relations in found).values,
        np.where(heads.values >= 0, heads.values + words.starts[heads.owners], -1),
    )


def dependents_of(arcs: Arcs, *, nearest_first: bool = False) -> Ragged:
    """[word] its dependents, from the left. Of two that are as near, the left one is first."""
    count = len(arcs.heads)
    found = Ragged(np.zeros(count + 1, np.int64), np.empty(count, np.int64))
    _list_dependents(arcs.heads, nearest_first, np.zeros(count, np.int64), found)
    return Ragged(found.starts, found.values[: found.starts[-1]])


@kernel
def _list_dependents(heads: Array, nearest_first: bool, listed: Array, found: Ragged) -> None:
    """Sort the words by head, by counting. listed[head] is how much of its row is filled."""
    starts, words = found
    for head in heads:
        if head >= 0:
            starts[head + 1] += 1
    for head in range(len(heads)):
        starts[head + 1] += starts[head]
    for word in range(len(heads)):
        head = heads[word]
        if head < 0:
            continue
        place, distance = starts[head] + listed[head], abs(word - head)
        while nearest_first and place > starts[head] and abs(words[place - 1] - head) > distance:
            words[place] = words[place - 1]
            place -= 1
        words[place] = word
        listed[head] += 1


def related_pairs(arcs: Arcs) -> Array:
    """[pair, earlier word | later word | their family's head]."""
    dependents = dependents_of(arcs)
    sizes = dependents.lengths
    most = len(dependents.values) + sizes @ np.minimum(sizes // 2, MAX_SISTER_GAP)
    pairs = np.empty((most, 3), np.int64)
    return pairs[: _related_pairs(arcs.heads, dependents, pairs)]


@kernel
def _related_pairs(heads: Array, dependents: Ragged, pairs: Array) -> int:
    """Write each word with its head, and then the near sisters. Returns how many pairs."""
    count = 0
    for word in range(len(heads)):
        head = heads[word]
        if head >= 0:
            pairs[count, 0], pairs[count, 1] = min(word, head), max(word, head)
            pairs[count, 2] = head
            count += 1
    for head in range(len(heads)):
        end = dependents.starts[head + 1]
        for one in range(dependents.starts[head], end):
            for other in range(one + 1, min(one + MAX_SISTER_GAP + 1, end)):
                earlier, later = dependents.values[one], dependents.values[other]
                gap = other - one + (1 if earlier < head < later else 0)
                if gap <= MAX_SISTER_GAP:
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = earlier, later, head
                    count += 1
    return count
