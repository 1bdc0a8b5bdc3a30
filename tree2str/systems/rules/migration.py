"""A rule table, from an older format version to the current one.

Rules had no word links before version 3, and the corpus is gone, so the likeliest links are worked
out from the model's tables t(target | source) and w(inserted word). A rule does record how many
words of each side had no link, and the order in which its source words were translated.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tree2str.channel.support import Support
from tree2str.channel.tables import FLOOR, ChannelTables, InsertTable, TranslateTable
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array, Ragged, Records, offsets, split_keys
from tree2str.runtime.jit import kernel, step
from tree2str.runtime.packing import pack, unpack
from tree2str.store.migration import take_arrays
from tree2str.systems.rules.doubt import with_doubts
from tree2str.systems.rules.table import (
    MAX_SOURCE,
    MAX_TARGET,
    NOTE,
    SYMBOL_SHIFT,
    Rulebook,
    RuleTable,
    as_cost,
    as_rules,
    as_symbols,
)

#: The odds of a link are multiplied by this if the rule gives its source word no place.
_UNPLACED = 1e-12


class _Lexicon(NamedTuple):
    targets: Ragged  # [source word] its translations, rising
    translate: Array  # t, for each of those
    insert: Array  # [target word] w


class _Work(NamedTuple):
    """For the current rule."""

    odds: Array  # [source word, target symbol] of a link
    best: Array  # [target symbol] its highest odds, or -1 if it is to have no link


def upgrade_rules(stored: Mapping[str, Array], version: int) -> dict[str, Array]:
    """All the arrays of a model of that version, with its rules, if any, in their current form."""
    arrays = dict(stored)
    if version >= 3 or not any(name.startswith("rules.") for name in arrays):
        return arrays
    if version < 2:
        arrays.update(pack("rules", _from_version_1(take_arrays(arrays, "rules"))))
    arrays["rules.table.links"] = np.zeros(len(arrays["rules.table.symbols"]), np.uint8)
    arrays["rules.table.doubtful"] = np.zeros(0, bool)
    book: Rulebook = unpack("rules", Rulebook, arrays)
    work = _Work(odds=np.empty((MAX_SOURCE, MAX_TARGET)), best=np.empty(MAX_TARGET))
    _derive_links(book.table, book.sources, _lexicon(arrays), work)
    vocabularies: Vocabularies = unpack("vocabularies", Vocabularies, arrays)
    support = Support.of(unpack("channel", ChannelTables, arrays), vocabularies)
    arrays["rules.table.doubtful"] = with_doubts(book, support).table.doubtful
    return arrays


def _from_version_1(old: Mapping[str, Array]) -> Rulebook:
    """From one record a rule, with its scores as floats. It has no links yet."""
    wide = old["rules"]
    rules, shapes = as_rules(wide, wide["count"], wide["length"])
    rules["forward"] = as_cost(np.log(wide["forward"]))
    rules["backward"] = as_cost(wide["backward"])
    notes = np.zeros(len(wide), NOTE)
    for name in ("count", "forward", "labels", "whole"):
        notes[name] = wide[name]
    table = RuleTable(
        keys=old["keys"],
        first_rule=old["first_rule"],
        first_preference=old["first_preference"],
        rules=rules,
        shapes=shapes,
        symbols=as_symbols(old["symbols"]),
        links=np.zeros(0, np.uint8),
        preferences=old["preferences"],
        orientations=old["orientations"],
        doubtful=np.zeros(0, bool),
    )
    sources = Ragged(old["sources.starts"], old["sources.values"])
    return Rulebook(table, notes, sources, old["labels"])


def _lexicon(arrays: Mapping[str, Array]) -> _Lexicon:
    translate: TranslateTable = unpack("channel.translate", TranslateTable, arrays)
    insert: InsertTable = unpack("channel.insert", InsertTable, arrays)
    sources, targets = split_keys(translate.keys)
    starts = offsets(np.bincount(sources, minlength=len(translate.delete_counts)))
    return _Lexicon(
        targets=Ragged(starts, targets),
        translate=translate.probabilities.astype(float),
        insert=np.maximum(insert.word_probabilities, FLOOR).astype(float),
    )


@kernel
def _derive_links(table: RuleTable, sources: Ragged, lexicon: _Lexicon, work: _Work) -> None:
    """Fill in `table.links`, which starts as zeros."""
    for side in range(len(table.keys)):
        source = sources.values[sources.starts[side] : sources.starts[side + 1]]
        for rule in range(table.first_rule[side], table.first_rule[side + 1]):
            shape, first = table.shapes[table.rules[rule].shape], table.rules[rule].first_symbol
            target = table.symbols[first : first + shape.length]
            links = table.links[first : first + shape.length]
            words = _fill_odds(source, target, shape, lexicon, work)
            _link_targets(words, shape.inserted, work, links)
            _link_sources(words, shape.deleted, work, links)


@step
def _fill_odds(source: Array, target: Array, shape: Records, lexicon: _Lexicon, work: _Work) -> int:
    """Fill in the work space, and return the number of source words.

    odds = t(target | source) / w(target) / (1 + distance), where the distance is how far the
    target word lies from where the rule's order puts the source word.
    """
    for place in range(len(target)):
        work.best[place] = -1.0
    words = 0
    for symbol in range(len(source)):
        if source[symbol] < 0:
            continue
        expected = _expected_place(shape, len(source), symbol)
        for place in range(len(target)):
            word, odds = int(target[place]) - SYMBOL_SHIFT, -1.0
            if word >= 0:
                odds = _translation(lexicon, source[symbol], word) / lexicon.insert[word]
                odds *= _UNPLACED if expected < 0 else 1 / (1 + abs(place - expected))
            work.odds[words, place] = odds
            work.best[place] = max(work.best[place], odds)
        words += 1
    return words


@step
def _expected_place(shape: Records, symbols: int, symbol: int) -> float:
    """Where in the template a source symbol's translation is if all are equally long, or -1."""
    if shape.places[symbol] < 0:
        return -1.0
    placed = earlier = 0
    for other in range(symbols):
        placed += shape.places[other] >= 0
        earlier += 0 <= shape.places[other] < shape.places[symbol]
    return max((earlier + 0.5) / placed * shape.length - 0.5, 0.0)


@step
def _translation(lexicon: _Lexicon, source: int, target: int) -> float:
    """t(target | source) by bisection, or FLOOR if the table lacks it."""
    low, end = lexicon.targets.starts[source], lexicon.targets.starts[source + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if lexicon.targets.values[middle] < target:
            low = middle + 1
        else:
            high = middle
    if low < end and lexicon.targets.values[low] == target:
        return max(lexicon.translate[low], FLOOR)
    return FLOOR


@step
def _link_targets(words: int, inserted: int, work: _Work, links: Array) -> None:
    """Link each target word to its likeliest source word, but for the `inserted` least likely."""
    for _ in range(inserted):
        weakest = -1
        for place in range(len(links)):
            if work.best[place] >= 0 and (weakest < 0 or work.best[place] < work.best[weakest]):
                weakest = place
        if weakest >= 0:
            work.best[weakest] = -1.0
    for place in range(len(links)):
        for word in range(words):
            if work.best[place] >= 0 and work.odds[word, place] == work.best[place]:
                links[place] = 1 << word
                break


@step
def _link_sources(words: int, deleted: int, work: _Work, links: Array) -> None:
    """Add the likeliest links of source words that have none, until only `deleted` are left."""
    linked = 0  # a bit for each source word
    for place in range(len(links)):
        linked |= int(links[place])
    unlinked = words
    for word in range(words):
        unlinked -= linked >> word & 1
    for _ in range(unlinked - deleted):
        best, best_word, best_place = 0.0, -1, -1
        for word in range(words):
            for place in range(len(links)):
                if not linked >> word & 1 and links[place] and work.odds[word, place] > best:
                    best, best_word, best_place = work.odds[word, place], word, place
        if best_word >= 0:
            links[best_place] |= 1 << best_word
            linked |= 1 << best_word
