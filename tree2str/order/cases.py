"""The cases of an order profile: each dependent, its head, and where their translations stand."""

from typing import NamedTuple

import numpy as np

from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, ranges

#: A link of less probability than this is no evidence.
LEAST_STRENGTH = 0.6
#: One of less than this is none, however often its two words are linked.
LEAST_TO_STRENGTHEN = 0.35
#: A word of a phrase stands for it if its link is strongest, less this much for each arc down.
DEPTH_COST = 0.1
#: The stored strength of a link that is certain.
CERTAIN = 255


class Places(NamedTuple):
    """For each source word, its one best link."""

    positions: Array  # in the target sentence
    strengths: Array  # the link's probability, or 0 for a word with no link

    def take(self, words: Array) -> "Places":
        return Places(self.positions[words], self.strengths[words])


class PlacedArcs(NamedTuple):
    """For each source word, where its phrase and its head stand in the target."""

    phrase: Places
    head: Places
    stand_ins: Array  # the word whose link places the phrase
    lengths: Array  # the phrase's number of words


def with_faithful_pairs(links: Places, source: Ragged, target: Ragged) -> Places:
    """Strengthen the links of two words that are nearly always each other's.

    A preposition may get only half of its postposition, if an article is always there to take the
    rest. Such a link gets the share that it has of the commoner word's occurrences.
    """
    tokens = target.starts[source.owners] + links.positions
    likely = (links.strengths >= LEAST_TO_STRENGTHEN) & _once(source) & _once(target)[tokens]
    ones, others = source.values[likely], target.values[tokens[likely]]
    _, which, counts = np.unique(pair_keys(ones, others), return_inverse=True, return_counts=True)
    commoner = np.maximum(np.bincount(source.values)[ones], np.bincount(target.values)[others])
    strengths = links.strengths.astype(float)
    strengths[likely] = np.maximum(strengths[likely], (counts[which] - 1) / (commoner + 1))
    return Places(links.positions, strengths)


def _once(sentences: Ragged) -> Array:
    """Whether each word is the only one of its kind in its sentence."""
    keys = pair_keys(sentences.owners, sentences.values)
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[which] == 1


def usable_links(arcs: Arcs, links: Places, punctuation: Array) -> Places:
    """The links that are evidence. punctuation[source word id] marks the punctuation.

    A word that its sentence has twice is none: only its position tells which is which.
    """
    alone = _once(Ragged(arcs.starts, arcs.words))
    usable = (links.strengths >= LEAST_STRENGTH) & ~punctuation[arcs.words] & alone
    return Places(links.positions, np.where(usable, links.strengths, 0.0))


def place_arcs(arcs: Arcs, links: Places) -> PlacedArcs:
    """A phrase is placed by any word in it, so one whose own head is dropped is still evidence."""
    usable = links.strengths > 0
    size = len(arcs.words)
    words, above = np.arange(size), arcs.heads
    stand_ins, lengths = np.arange(size), np.ones(size, int)
    best, cost = np.where(usable, links.strengths, -np.inf), 0.0
    while (inside := above >= 0).any():  # Each round, every word looks one arc further up.
        words, above, cost = words[inside], above[inside], cost + DEPTH_COST
        lengths += np.bincount(above, minlength=size)
        scores = np.where(usable[words], links.strengths[words] - cost, -np.inf)
        better = np.flatnonzero(scores > best[above])
        np.maximum.at(best, above[better], scores[better])
        winners = better[scores[better] == best[above[better]]]
        stand_ins[above[winners]] = words[winners]
        above = arcs.heads[above]
    return PlacedArcs(links.take(stand_ins), links.take(arcs.heads), stand_ins, lengths)


class Words(NamedTuple):
    words: Array
    tags: Array
    relations: Array


class Cases(NamedTuple):
    """A corpus's arcs, grouped by head. Heads are sorted by word, so no sentence is kept whole.

    Each array has the narrowest type that holds it. Strengths run from 0 to CERTAIN.
    """

    heads: Words  # [family]
    sizes: Array  # [family] its number of cases
    dependents: Words  # [case] in a family, in the order of the source
    lengths: Array  # [case] of the dependent's phrase, in words
    phrase: Places  # [case]
    head: Places  # [case]
    pairs: int  # how many sentence pairs they come from

    @property
    def families(self) -> Array:
        """[case]"""
        return np.repeat(np.arange(len(self.sizes)), self.sizes.astype(int))


def case_words(arcs: Arcs, placed: PlacedArcs, punctuation: Array) -> Array:
    """The words that are cases, in the order of `Cases`. A lone punctuation mark is none."""
    marks = punctuation[arcs.words] & (placed.lengths == 1)
    words = np.flatnonzero((arcs.heads >= 0) & ~marks)
    heads = arcs.heads[words]
    return words[np.lexsort((heads, arcs.words[heads]))]


def collect_cases(arcs: Arcs, placed: PlacedArcs, words: Array) -> Cases:
    """`words` is from `case_words`."""

    def describe(chosen: Array) -> Words:
        columns = arcs.words, arcs.tags, arcs.relations
        return Words._make(_narrow(column[chosen]) for column in columns)

    def quantise(places: Places) -> Places:
        positions, strengths = places.take(words)
        known = np.where(strengths > 0, positions, 0)
        return Places(_narrow(known), np.round(CERTAIN * strengths).astype(np.uint8))

    firsts = np.flatnonzero(np.diff(arcs.heads[words], prepend=-1))
    return Cases(
        heads=describe(arcs.heads[words[firsts]]),
        sizes=_narrow(np.diff(firsts, append=len(words))),
        dependents=describe(words),
        lengths=_narrow(placed.lengths[words]),
        phrase=quantise(placed.phrase),
        head=quantise(placed.head),
        pairs=len(arcs.starts) - 1,
    )


def _narrow(values: Array) -> Array:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


class Evidence(NamedTuple):
    """For each of some cases, the order that its two links show."""

    first: Array  # whether the one comes before the other
    reliability: Array  # the probability that it is no accident, or 0 if they show no order

    @classmethod
    def of(cls, one: Places, other: Places) -> "Evidence":
        """From stored places. Two words that become one word have no order.

        The geometric mean of the links' strengths is nearer than their product to how often the
        order is right, since a wrong link is often to a neighbour of the right word.
        """
        reliability = np.sqrt(one.strengths.astype(float) * other.strengths) / CERTAIN
        apart = one.positions != other.positions
        return cls(one.positions < other.positions, np.where(apart, reliability, 0.0))


def sister_pairs(cases: Cases, ones: Array, others: Array) -> tuple[Array, Array]:
    """Each case of the mask `ones` with each case of `others` that has the same head.

    Two cases that fit either way round are taken once, in the order of the source.
    """
    families, left, right = cases.families, np.flatnonzero(ones), np.flatnonzero(others)
    starts = offsets(np.bincount(families[right], minlength=len(cases.sizes)))
    counts = np.diff(starts)[families[left]]
    left, right = np.repeat(left, counts), right[ranges(starts[families[left]], counts)]
    kept = (left < right) | ~(ones[right] & others[left])
    return left[kept], right[kept]
