"""Treelet pairs from projected trees.

A source treelet's translation is the target words that its words own, in target order. It is kept
if it is a treelet of the repaired tree too, no link leaves it, and it splits no dependent's
translation. Unlinked words at the edge of a subtree, such as a case particle, are counted half with
the treelet and half with a wildcard, which can put them around any subtree with that relation.
"""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.hashing import extend
from tree2str.runtime.jit import kernel, step
from tree2str.systems.rules.evidence import Evidence, Pair, is_linked, pair_of
from tree2str.systems.rules.sieve import Sieve
from tree2str.systems.rules.table import CONTEXT_COUNT, INSTANCE, MAX_TARGET
from tree2str.systems.treelet.projection import Projection
from tree2str.systems.treelet.shapes import (
    LABEL_BASE,
    WILDCARD,
    Family,
    bare_treelets,
    branch_extent,
    is_under,
    member,
    with_contexts,
    write_anchors,
)


class _Pair(NamedTuple):
    source: Records  # TOKEN, indexed like the Arcs
    target: Records  # TOKEN, of this pair alone
    owners: Array  # [target position] a word of the Arcs
    first_word: int  # of this pair, in the Arcs
    own: Pair  # the same evidence, indexed by position


def extract_treelets(
    family: Family, evidence: Evidence, projection: Projection, sieve: Sieve | None = None
) -> Records:
    """The INSTANCE records of some sentence pairs."""
    found = bare_treelets(family)
    found = with_contexts(family, sieve.sift(found) if sieve else found)
    instances = np.zeros(2 * len(found), INSTANCE)
    return instances[: _extract(family, evidence, projection, found, instances)]


@kernel
def _extract(
    family: Family, evidence: Evidence, projection: Projection, found: Records, instances: Records
) -> int:
    """Write up to two instances of each treelet, and return how many there are in all."""
    count = 0
    for index in range(len(found)):
        treelet, starts = found[index], evidence.target.starts
        tokens = slice(starts[treelet.sentence], starts[treelet.sentence + 1])
        own = pair_of(evidence, treelet.sentence)
        pair = _Pair(
            source=evidence.source.values,
            target=own.target,
            owners=projection.owners[tokens],
            first_word=evidence.source.starts[treelet.sentence],
            own=own,
        )
        if pair.owners[0] < 0 or not _is_closed(family, projection, treelet, pair):
            continue
        if _splits_dependent(family, treelet, pair):
            continue
        start, end = projection.extents[treelet.root, 0], projection.extents[treelet.root, 1] + 1
        low, high = start, end  # the subtree without its unlinked edges
        while low < high and pair.target[low].high < 0:
            low += 1
        while low < high and pair.target[high - 1].high < 0:
            high -= 1
        ways = 1 if (low, high) == (start, end) else 2
        for way in range(ways):
            new = instances[count]
            new.weight = 1 / ways
            new.source_hidden = own.source[0].sentence_words
            new.target_hidden = own.target[0].sentence_words
            begin, finish = (start, end) if way == 0 else (low, high)
            if treelet.size == 0:
                written = _write_wildcard(family, treelet, pair, begin, low, high, finish, new)
            else:
                written = _write_pair(family, treelet, pair, begin, finish, new)
            new.source_key, new.sentence = treelet.digest, treelet.sentence
            write_anchors(treelet, pair.first_word, new.anchors)
            for context in range(CONTEXT_COUNT):
                new.contexts[context] = treelet.contexts[context]
            if written:
                count += 1
    return count


@step
def _is_closed(family: Family, projection: Projection, treelet: Records, pair: _Pair) -> bool:
    """Whether the treelet survives the repair, drops no literal, and has no link that leaves it."""
    for word in treelet.words[: treelet.size]:
        moved = word != treelet.root and projection.heads[word] != family.arcs.heads[word]
        if moved or pair.source[word].stray:
            return False
        for position in range(pair.source[word].low, pair.source[word].high + 1):
            token = pair.target[position]
            if member(treelet, pair.owners[position]) < 0:
                return False
            if token.high >= 0 and (
                member(treelet, pair.first_word + token.low) < 0
                or member(treelet, pair.first_word + token.high) < 0
            ):
                return False
    return True


@step
def _splits_dependent(family: Family, treelet: Records, pair: _Pair) -> bool:
    """Whether the translation of a dependent that it leaves uncovered lies on both sides of it.

    Decoding puts a dependent in one piece, so with this treelet the other piece would be lost.
    """
    dependents = family.dependents
    for head in treelet.words[: treelet.size]:
        for word in dependents.values[dependents.starts[head] : dependents.starts[head + 1]]:
            if member(treelet, word) < 0:
                for position in range(pair.source[word].low + 1, pair.source[word].high):
                    if member(treelet, pair.owners[position]) >= 0:
                        return True
    return False


@step
def _begin(new: Records) -> None:
    """Empty an instance's target side, counts and labels."""
    new.target_key, new.target_length, new.inserted, new.deleted = 0, 0, 0, 0
    new.lexical, new.inverse_lexical = 0.0, 0.0
    for place in range(len(new.labels)):
        new.labels[place] = -1


@step
def _append(new: Records, symbol: int, links: int) -> None:
    """Add a symbol, with its mask of links, to an instance's target side."""
    new.target[new.target_length], new.links[new.target_length] = symbol, links
    new.target_key = extend(new.target_key, symbol)
    new.target_length += 1


@step
def _append_word(new: Records, token: Records, links: int) -> bool:
    """Add a target word. False if it is stray, or if there is no room for it and a slot."""
    if token.stray or new.target_length == MAX_TARGET - 1:
        return False
    _append(new, token.word, links)
    new.lexical += token.lexical
    new.inserted += token.high < 0
    new.target_hidden -= token.is_word
    return True


@step
def _write_wildcard(
    family: Family,
    treelet: Records,
    pair: _Pair,
    start: int,
    low: int,
    high: int,
    end: int,
    new: Records,
) -> bool:
    """The target words from `start` to `end`, with a slot for those from `low` to `high`.

    Its labels are the relation and the tag. False if it cannot be a rule.
    """
    _begin(new)
    new.source[0], new.source_length = WILDCARD, 1
    new.labels[0] = family.arcs.relations[treelet.root] * LABEL_BASE
    new.labels[1] = family.arcs.fine_tags[treelet.root] * LABEL_BASE
    written = True
    for position in range(start, low):
        written &= _append_word(new, pair.target[position], 0)
    _append(new, -1, 0)
    for position in range(high, end):
        written &= new.target_length < MAX_TARGET and _append_word(new, pair.target[position], 0)
    return written


@step
def _write_pair(
    family: Family, treelet: Records, pair: _Pair, start: int, end: int, new: Records
) -> bool:
    """A word's place is where its translation starts. Its label holds its relation and parent."""
    _begin(new)
    new.source_length = treelet.size
    for index in range(treelet.size):
        word = treelet.words[index]
        new.source[index], new.places[index] = pair.source[word].word, -1
        new.labels[index] = family.arcs.relations[word] * LABEL_BASE + treelet.parents[index] + 1
        new.inverse_lexical += pair.source[word].lexical
        new.deleted += pair.source[word].high < 0
        new.source_hidden -= pair.source[word].is_word
    for position in range(start, end):
        index = member(treelet, pair.owners[position])
        if index >= 0:
            if new.places[index] < 0:
                new.places[index] = new.target_length
            if not _append_word(new, pair.target[position], _link_mask(treelet, pair, position)):
                return False
    return _is_nested(treelet, new.places)


@step
def _link_mask(treelet: Records, pair: _Pair, target: int) -> int:
    """A bit for each word of the treelet, set if it is linked to this target position."""
    mask = 0
    for index in range(treelet.size):
        if is_linked(pair.own, treelet.words[index] - pair.first_word, target):
            mask |= 1 << index
    return mask


@step
def _is_nested(treelet: Records, places: Array) -> bool:
    """Whether the words under each of the treelet's words stay together."""
    for top in range(treelet.size):
        low, high = branch_extent(treelet, places, top)
        for other in range(treelet.size):
            if low < places[other] < high and not is_under(treelet, other, top):
                return False
    return True
