"""A back-off n-gram model as one hash table that kernels can query.

An n-gram is known by its slot, and so is a state: the slot of the longest context that matters.
Slot 0 is the empty context, and the unigram of symbol s is in slot s + 1. Every n-gram's context
and suffix are in the table too. Logarithms are natural.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, record
from tree2str.runtime.hashing import scramble
from tree2str.runtime.jit import kernel, step

#: Symbols: these three, then the words.
UNKNOWN, START, END, FIRST_WORD = 0, 1, 2, 3
MAX_ORDER = 10
REST_SHARE = 0.6

ENTRY = record(
    context=np.int32,  # -1 in an empty slot
    symbol=np.int32,
    score=np.float32,
    backoff=np.float32,
    rest=np.float32,  # what the score is likely to become when earlier words are known
    suffix=np.int32,  # the n-gram without its first symbol
    length=np.int32,
)


class Level(NamedTuple):
    """The n-grams of one length. The first level lists every symbol, in order."""

    contexts: Array  # index in the level below
    symbols: Array
    suffixes: Array  # index in the level below
    scores: Array
    backoffs: Array


class LanguageModel(NamedTuple):
    table: Records  # ENTRY
    symbols: Array  # [target word] its symbol; later words are UNKNOWN
    order: int
    hashed: int  # the first slot after the unigrams

    @classmethod
    def build(cls, levels: Sequence[Level], symbols: Array) -> "LanguageModel":
        hashed = len(levels[0].symbols) + 1
        longer = sum(len(level.symbols) for level in levels[1:])
        table = np.zeros(hashed + longer * 8 // 5 + 1, ENTRY)
        table["context"][hashed:] = -1
        model = cls(table, symbols.astype(np.int32), len(levels), hashed)
        below = np.zeros(1, np.int32)
        for length, (level, rests) in enumerate(zip(levels, _rests(levels), strict=True), 1):
            entries = np.empty(len(level.symbols), ENTRY)
            entries["context"], entries["suffix"] = below[level.contexts], below[level.suffixes]
            entries["symbol"], entries["length"] = level.symbols, length
            entries["score"], entries["backoff"] = level.scores, level.backoffs
            entries["rest"] = rests
            below = np.empty(len(entries), np.int32)
            _insert(model, entries, below)
        return model

    def score(self, words: Iterable[int]) -> float:
        """The log probability of a sentence of target word ids, its end included."""
        return _score_sentence(self, np.fromiter(words, np.int32))


def _rests(levels: Sequence[Level]) -> list[Array]:
    """Move each n-gram's score toward the mean of its longer forms'.

    A low-order Kneser-Ney score is for use after back-off, and is far too low for a word whose
    context is merely not known yet. A search that believed it would favour empty strings.
    """
    weights = [np.ones(1)]
    for level in levels:
        weights.append(weights[-1][level.contexts] * np.exp(np.maximum(level.scores, -12)))
    rests = [levels[-1].scores]
    for below, level, weight in zip(levels[-2::-1], levels[::-1], weights[::-1], strict=False):
        mass = np.bincount(level.suffixes, weight, len(below.scores))
        total = np.bincount(level.suffixes, weight * rests[0], len(below.scores))
        mean = np.where(mass > 0, total / np.maximum(mass, 1e-300), below.scores)
        rests.insert(0, below.scores + REST_SHARE * (mean - below.scores))
    return rests


@step
def symbol_of(model: LanguageModel, word: int) -> int:
    return model.symbols[word] if 0 <= word < len(model.symbols) else UNKNOWN


@step
def _probe(model: LanguageModel, context: int, symbol: int) -> int:
    """The n-gram's slot, or the empty slot where it belongs."""
    if context == 0:
        return symbol + 1
    table = model.table
    bits = scramble((context << 32) | symbol) & 0x7FFFFFFF
    slot = model.hashed + ((bits * (len(table) - model.hashed)) >> 31)
    while table[slot].context >= 0:
        if table[slot].context == context and table[slot].symbol == symbol:
            break
        slot = slot + 1 if slot + 1 < len(table) else model.hashed
    return slot


@step
def match(model: LanguageModel, state: int, symbol: int) -> tuple[float, int]:
    """log p(symbol | state), and the longest n-gram that ends in the symbol."""
    table, score = model.table, 0.0
    while True:
        slot = _probe(model, state, symbol)
        if table[slot].context >= 0:
            return score + table[slot].score, slot
        score += table[state].backoff
        state = table[state].suffix


@step
def state_after(model: LanguageModel, ngram: int) -> int:
    return ngram if model.table[ngram].length < model.order else model.table[ngram].suffix


@kernel
def _insert(model: LanguageModel, entries: Records, slots: Array) -> None:
    for index in range(len(entries)):
        slots[index] = _probe(model, entries[index].context, entries[index].symbol)
        model.table[slots[index]] = entries[index]


@kernel
def _score_sentence(model: LanguageModel, words: Array) -> float:
    total, ngram = 0.0, START + 1
    for index in range(len(words) + 1):
        symbol = symbol_of(model, words[index]) if index < len(words) else END
        score, ngram = match(model, state_after(model, ngram), symbol)
        total += score
    return total
