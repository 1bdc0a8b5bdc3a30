"""What a treelet model of format 1 or 2 lacks: its table of fronted phrases.

The corpus is gone, but the treelets record their words' relations, their order on both sides, and
how often they occurred. They do not show whether a phrase left its clause.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.fronting import Cases, Fronting, Roles
from tree2str.runtime.arrays import Array, ranges
from tree2str.runtime.packing import pack, unpack
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.treelet.shapes import LABEL_BASE


class _Treelets(NamedTuple):
    """The rules of one size. Their words are in source order."""

    words: Array  # [rule, word]
    relations: Array
    parents: Array  # an index into the rule's words, or -1
    places: Array  # rising with the place of its translation, or -1 if it has none
    counts: Array  # [rule]


def with_fronting(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays of a model whose rules are in their current form, with a Fronting added."""
    book = unpack("rules", Rulebook, arrays)
    roles = Roles.of(unpack("vocabularies.labels", Vocabulary, arrays))

    two = _treelets(book, 2)
    follows = two.parents[:, 1] == 0
    relations = np.where(follows, two.relations[:, 1], two.relations[:, 0])
    votes = np.bincount(relations, np.where(follows, two.counts, -two.counts), len(roles.subject))

    # A word, a subject, and the head of both: what she bought.
    three = _treelets(book, 3)
    wanted = (three.parents[:, :2] == 2).all(axis=1) & (three.places[:, :2] >= 0).all(axis=1)
    wanted &= roles.subject[three.relations[:, 1]]
    words, relations, _, places, counts = (column[wanted] for column in three)
    cases = Cases(
        clause_relations=relations[:, 2],
        markers=words[:, 0],
        fronted=places[:, 0] < places[:, 1],
        counts=counts,
    )
    # With no tags to tell "where" from "yesterday", only objects speak for other words.
    typical = roles.object[relations[:, 0]]
    fronting = Fronting.estimate(cases, typical, across=np.zeros(2, int), follows=votes > 0)
    return {**arrays, **dict(pack("fronting", fronting))}


def _treelets(book: Rulebook, size: int) -> _Treelets:
    table, sides = book.table, np.flatnonzero(book.sources.lengths == size)
    sizes = np.diff(table.first_rule)[sides]
    rules = ranges(table.first_rule[sides], sizes)
    labels = book.labels[book.notes["labels"][rules], :size]
    return _Treelets(
        words=np.repeat(book.sources.take(sides).values.reshape(-1, size), sizes, axis=0),
        relations=labels // LABEL_BASE,
        parents=labels % LABEL_BASE - 1,
        places=table.shapes["places"][table.rules["shape"][rules], :size],
        counts=book.notes["count"][rules].astype(float),
    )
