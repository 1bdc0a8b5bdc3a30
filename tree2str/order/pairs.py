"""The pairs of words whose order is modelled: a head and its dependent, and two sisters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, ranges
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


def related_pairs(arcs: Arcs) -> Array:
    """[pair, earlier word | later word | their family's head]."""
    dependents = np.flatnonzero(arcs.heads >= 0)
    parents = np.unique(arcs.heads[dependents])
    family = np.concatenate([arcs.heads[dependents], parents])
    members = np.concatenate([dependents, parents])
    order = np.lexsort((members, family))
    family, members = family[order], members[order]
    sizes = np.bincount(family)
    later = np.minimum(offsets(sizes)[family + 1] - np.arange(len(family)) - 1, MAX_SISTER_GAP)
    first = np.repeat(np.arange(len(family)), later)
    second = ranges(np.arange(len(family)) + 1, later)
    near = np.stack([members[first], members[second], family[first]], axis=1)
    sisters = near[(near[:, 0] != near[:, 2]) & (near[:, 1] != near[:, 2])]
    heads = arcs.heads[dependents]
    direct = np.stack([np.minimum(dependents, heads), np.maximum(dependents, heads), heads], axis=1)
    return np.concatenate([direct, sisters])
