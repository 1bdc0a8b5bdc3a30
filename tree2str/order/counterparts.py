"""What the target's own dependency trees add to the evidence of order.

They rule out two links whose target words are unrelated. They also find the other end of an arc
that has only one link: if objects usually become `obj`, the counterpart of a linked verb's object
is the `obj` of its translation. The two sides' labels need not be the same.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Sentence
from tree2str.order.cases import PlacedArcs, Places
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, find_sorted, pair_keys, pick, split_keys
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.syntax.tree import DEPENDENCY

#: The head of each word of a target that has no usable tree.
NO_TREE = -2
#: A relation has a counterpart if one target relation has this share of its arcs, and this many.
LEAST_SHARE, LEAST_ARCS = 0.5, 3


class TargetArcs(NamedTuple):
    """Over the targets' words as training has them."""

    heads: Ragged  # positions in the sentence, -1 for a root, or NO_TREE
    relations: Ragged  # the checksums of their names, which every shard computes alike

    @classmethod
    def of(cls, sentences: Iterable[Sentence], lengths: Iterable[int]) -> "TargetArcs":
        """A tree is of no use if it is bracketed, or if a tokeniser has changed its length."""
        found = []
        for sentence, length in zip(sentences, lengths, strict=True):
            heads, relations = _written_arcs(sentence)
            if len(heads) != length:
                heads, relations = [NO_TREE] * length, [""] * length
            found.append((heads, relations))
        checksums = ([crc32(name.encode()) >> 1 for name in names] for _, names in found)
        return cls(Ragged.of((heads for heads, _ in found), np.int16), Ragged.of(checksums))

    @classmethod
    def join(cls, parts: Sequence["TargetArcs"]) -> "TargetArcs":
        return cls._make(map(Ragged.join, zip(*parts, strict=True)))


def _written_arcs(sentence: Sentence) -> tuple[list[int], list[str]]:
    """The arcs between written words. A contraction is attached as its highest word is."""
    tree = sentence.tree
    if tree.kind != DEPENDENCY:
        return [], []
    heads, relations = arcs_of(tree)
    contractions = {contraction.start: contraction for contraction in sentence.contractions}
    written: list[int] = []  # for each word of the tree, its first written word
    tops: list[int] = []  # for each written word, the word of the tree that it is attached as
    while (start := len(written)) < len(tree.words):
        _, end, text = contractions.get(start, (start, start + 1, tree.words[start]))
        top = next(word for word in range(start, end) if not start <= heads[word] < end)
        written += [len(tops)] * (end - start)
        tops += [top] * len(tokens(text))
    return (
        [written[heads[top]] if heads[top] >= 0 else -1 for top in tops],
        [relations[top] for top in tops],
    )


def with_target_trees(
    arcs: Arcs, placed: PlacedArcs, links: Places, target: TargetArcs
) -> PlacedArcs:
    """The places, less those that the trees rule out and with those that they supply."""
    starts, own_heads = target.heads
    heads = np.where(own_heads >= 0, own_heads + starts[target.heads.owners], -1)
    relations = target.relations.values
    bases = np.repeat(starts[:-1], np.diff(arcs.starts))  # [source word] its first target word
    parsed = (own_heads[bases] != NO_TREE) & (arcs.heads >= 0)

    def target_words(places: Places) -> Array:
        return np.where(places.strengths > 0, bases + places.positions, -1)

    word, phrase, head = map(target_words, (links, placed.phrase, placed.head))
    # The second test is for treebanks that differ on which of two words is the head.
    related = _is_below(phrase, head, heads) | ((phrase >= 0) & (pick(heads, head, -1) == phrase))
    direct = parsed & (word >= 0) & (head >= 0) & (pick(heads, word, -1) == head)
    counterparts = _counterparts(arcs.relations, direct, relations[word[direct]])
    lacking = parsed & ~related & (counterparts >= 0)

    # A linked head has one dependent of the right relation that no other word is linked to.
    free = np.setdiff1d(np.flatnonzero(heads >= 0), word)
    keys, firsts, counts = np.unique(
        pair_keys(heads[free], relations[free]), return_index=True, return_counts=True
    )
    rows = find_sorted(keys[counts == 1], pair_keys(head, counterparts))
    from_head = lacking & (rows >= 0)
    phrase = np.where(from_head, pick(free[firsts[counts == 1]], rows, -1), phrase)

    # A linked dependent has the right relation, so its head is the head's translation.
    fitting = (pick(relations, word, -1) == counterparts) & (pick(heads, word, -1) >= 0)
    from_word = lacking & ~from_head & fitting
    phrase, head = np.where(from_word, word, phrase), np.where(from_word, heads[word], head)

    supplied = from_head | from_word
    phrase_strengths = np.where(supplied, 1.0, placed.phrase.strengths)
    head_strengths = np.where(parsed & ~related, supplied, placed.head.strengths)
    return placed._replace(
        phrase=Places(phrase - bases, phrase_strengths), head=Places(head - bases, head_strengths)
    )


def _is_below(words: Array, ancestors: Array, heads: Array) -> Array:
    """Whether each word lies in its ancestor's phrase. Either may be -1, for none."""
    found, asking = np.zeros(len(words), bool), np.flatnonzero((words >= 0) & (ancestors >= 0))
    above = words[asking]
    while len(asking):
        above = heads[above]
        asking, above = asking[above >= 0], above[above >= 0]
        found[asking[above == ancestors[asking]]] = True
    return found


def _counterparts(relations: Array, direct: Array, became: Array) -> Array:
    """[source word] the target relation that its own usually becomes, or -1.

    `direct` marks the arcs that are linked to an arc, and `became` has the relations of those.
    """
    keys, counts = np.unique(pair_keys(relations[direct], became), return_counts=True)
    sources, targets = split_keys(keys)
    totals = np.bincount(sources, counts)[sources]
    usual = (counts > LEAST_SHARE * totals) & (counts >= LEAST_ARCS)
    return pick(targets[usual], find_sorted(sources[usual], relations), -1)
