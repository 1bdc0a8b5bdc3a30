"""Fragments from aligned trees.

A span is admissible if no word between its first and last target word is linked outside it
(Galley et al. 2004). A frontier whose root and variables are admissible is a rule: minimal if its
variables are as large as they can be, composed otherwise. Unlinked target words belong to the
smallest rule that surrounds them, and a rule without variables is also extracted with those at its
edges.
"""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.hashing import extend
from tree2str.runtime.jit import kernel, step
from tree2str.systems.fragment.frontiers import (
    VARIABLE,
    context_key,
    frontiers,
    symbol_bounds,
    write_anchors,
)
from tree2str.systems.fragment.spans import Spans
from tree2str.systems.rules.evidence import Evidence, Pair, is_linked, pair_of
from tree2str.systems.rules.sieve import Sieve
from tree2str.systems.rules.table import (
    CONTEXT_COUNT,
    INSTANCE,
    MAX_SOURCE,
    MAX_TARGET,
    rank_places,
)

#: How many unlinked words a rule may take in on each side, by its number of variables.
GROWTH = (1, 0, 0, 0)


class _Work(NamedTuple):
    ranges: Array  # [span, low | high] its target words, the high one included
    bounds: Array  # these two are filled by `symbol_bounds`
    slots: Array


def admissible_frontiers(spans: Spans, evidence: Evidence) -> tuple[Records, Array]:
    """The FRONTIER records of some sentence pairs, and each span's range of target words."""
    usable = np.zeros(len(spans.spans.values), bool)
    ranges = np.zeros((len(usable), 2), int)
    _admit(spans, evidence, ranges, usable)
    return frontiers(spans, usable), ranges


def extract_fragments(spans: Spans, evidence: Evidence, sieve: Sieve | None = None) -> Records:
    """The INSTANCE records of some sentence pairs."""
    found, ranges = admissible_frontiers(spans, evidence)
    if sieve:
        found = sieve.sift(found)
    work = _Work(ranges, bounds=np.empty(MAX_SOURCE + 1, int), slots=np.empty(MAX_SOURCE + 1, int))
    room = 3 * len(found)
    while True:
        instances = np.zeros(room + 1, INSTANCE)
        count = _extract(spans, evidence, found, work, instances)
        if count <= room:
            return instances[:count]
        room = count


@kernel
def _admit(spans: Spans, evidence: Evidence, ranges: Array, usable: Array) -> None:
    """Note each span's range of target words, and whether it is admissible."""
    for sentence in range(len(spans.spans.starts) - 1):
        source = evidence.source.values[evidence.source.starts[sentence] :]
        target = evidence.target.values[evidence.target.starts[sentence] :]
        for index in range(spans.spans.starts[sentence], spans.spans.starts[sentence + 1]):
            span, low, high = spans.spans.values[index], len(target), -1
            for position in range(span.start, span.end):
                low, high = min(low, source[position].low), max(high, source[position].high)
            ranges[index, 0], ranges[index, 1], usable[index] = low, high, high >= 0
            for position in range(low, high + 1):
                if target[position].low < span.start or target[position].high >= span.end:
                    usable[index] = False


@kernel
def _extract(
    spans: Spans, evidence: Evidence, found: Records, work: _Work, instances: Records
) -> int:
    """Write the frontiers' instances, and return their number. The last row takes any overflow."""
    count = 0
    for index in range(len(found)):
        frontier = found[index]
        pair = pair_of(evidence, frontier.sentence)
        source, target = pair.source, pair.target
        low, high = work.ranges[frontier.root, 0], work.ranges[frontier.root, 1]
        lowest, highest = low, high
        growth = GROWTH[frontier.arity]
        while lowest > max(0, low - growth) and target[lowest - 1].high < 0:
            lowest -= 1
        while highest < min(len(target) - 1, high + growth) and target[highest + 1].high < 0:
            highest += 1
        symbols = symbol_bounds(spans, frontier, work.bounds, work.slots)
        for start in range(lowest, low + 1):
            for end in range(high + 1, highest + 2):
                new = instances[min(count, len(instances) - 1)]
                new.weight = 1 / ((low - lowest + 1) * (highest - high + 1))
                if not _write_target(frontier, pair, start, end, symbols, work, new):
                    continue
                if _write_source(spans, frontier, source, symbols, work, new):
                    count += 1
    return count


@step
def _write_target(
    frontier: Records, pair: Pair, position: int, end: int, symbols: int, work: _Work, new: Records
) -> bool:
    """Write the target side, up to `end`. False if it is too long or invents a literal."""
    length, key, inserted, lexical = 0, 0, 0, 0.0
    new.target_hidden = pair.target[0].sentence_words
    while position < end:
        token, after = pair.target[position], position + 1
        symbol = token.word
        for variable in range(frontier.arity):
            if work.ranges[frontier.variables[variable], 0] == position:
                symbol, after = -1 - variable, work.ranges[frontier.variables[variable], 1] + 1
        if length == MAX_TARGET or token.stray:
            return False
        new.links[length] = 0
        if symbol >= 0:
            new.links[length] = _link_mask(pair, position, symbols, work)
            lexical += token.lexical
            inserted += token.high < 0
            new.target_hidden -= token.is_word
        new.target[length], key = symbol, extend(key, symbol)
        length, position = length + 1, after
    new.target_key, new.target_length, new.inserted, new.lexical = key, length, inserted, lexical
    return True


@step
def _link_mask(pair: Pair, target: int, symbols: int, work: _Work) -> int:
    """A bit for each word of the frontier, set if it is linked to this target position."""
    mask, bit = 0, 1
    for symbol in range(symbols):
        if work.slots[symbol] < 0:
            if is_linked(pair, work.bounds[symbol], target):
                mask |= bit
            bit <<= 1
    return mask


@step
def _write_source(
    spans: Spans, frontier: Records, source: Records, symbols: int, work: _Work, new: Records
) -> bool:
    """Write the source side, its labels and its contexts. False if it drops a literal."""
    new.source_key, new.source_length = frontier.digest, symbols
    new.deleted, new.inverse_lexical, new.source_hidden = 0, 0.0, source[0].sentence_words
    for symbol in range(symbols):
        token, variable = source[work.bounds[symbol]], work.slots[symbol]
        if variable >= 0:
            new.source[symbol] = VARIABLE
            new.places[symbol] = work.ranges[frontier.variables[variable], 0]
        elif token.stray:
            return False
        else:
            new.source[symbol] = token.word
            new.places[symbol] = -1 if token.high < 0 else int(token.place)
            new.deleted += token.high < 0
            new.source_hidden -= token.is_word
            new.inverse_lexical += token.lexical
    rank_places(new)
    new.sentence = frontier.sentence
    write_anchors(spans, frontier, 0, new.anchors)
    for rank in range(len(new.labels) // 2):  # The root's label, then each variable's.
        span = spans.spans.values[frontier.root]
        if 0 < rank <= frontier.arity:
            span = spans.spans.values[frontier.variables[rank - 1]]
        new.labels[2 * rank], new.labels[2 * rank + 1] = span.first, span.last
    for context in range(CONTEXT_COUNT):
        new.contexts[context] = context_key(spans, frontier, context)
    return True
