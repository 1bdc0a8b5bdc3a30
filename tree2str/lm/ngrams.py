"""A back-off n-gram model as one table that kernels can query.

An n-gram is known by its slot, and so is a state: the slot of the longest context that matters.
Slot 0 is the empty context, and the unigram of symbol s is in slot s + 1. Every n-gram's context
and suffix are in the table too. Longer n-grams follow by length, in buckets chosen by a hash, so
no slot is empty. Logarithms are natural.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, offsets, pair_keys, record
from tree2str.runtime.hashing import scramble
from tree2str.runtime.jit import kernel, step

#: Symbols: these three, then the words.
UNKNOWN, START, END, FIRST_WORD = 0, 1, 2, 3
MAX_ORDER = 10
REST_SHARE = 0.6
REST_UNIT = 1 / 128
#: The mean number of n-grams in a bucket.
BUCKET_SIZE = 2

ENTRY = record(
    context=np.int32,
    symbol=np.int32,
    score=np.float32,
    backoff=np.float32,
    suffix=np.int32,  # the n-gram without its first symbol
    rest=np.int16,  # in REST_UNITs, what the score is likely to become when earlier words are known
    length=np.uint8,
    followers=np.uint8,  # bit s % 8 is set if symbol s extends it, which spares most vain searches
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
    first_slot: Array  # [bucket + 1]
    first_bucket: Array  # [length - 1] those of the n-grams one longer follow
    #: [target word] its symbol; later words are UNKNOWN. A guide of several sentences has a row
    #: for each, whose last symbol is that of later words.
    symbols: Array
    order: int

    @classmethod
    def build(cls, levels: Sequence[Level], symbols: Array) -> "LanguageModel":
        """The table of these n-grams. symbols[target word] is its symbol."""
        starts = 1 + offsets([len(level.symbols) for level in levels])
        first_bucket = offsets(np.diff(starts[1:]) // BUCKET_SIZE + 1)
        table, first_slot = np.zeros(starts[-1], ENTRY), np.empty(first_bucket[-1] + 1, np.int32)
        first_slot[0], below = starts[1], np.zeros(1, np.int32)
        for number, (level, rests) in enumerate(zip(levels, _rests(levels), strict=True)):
            contexts, order = below[level.contexts], np.arange(len(level.symbols))
            if number:
                first, end = first_bucket[number - 1 : number + 1]
                buckets = np.empty(len(order), np.int64)
                _find_buckets(pair_keys(contexts, level.symbols), end - first, buckets)
                order = np.sort(pair_keys(buckets, order)).astype(np.int32)
                sizes = np.bincount(buckets, minlength=end - first)
                first_slot[first : end + 1] = starts[number] + offsets(sizes)
                bits = (1 << level.symbols % 8).astype(np.uint8)
                np.bitwise_or.at(table["followers"], contexts, bits)
            entries = table[starts[number] : starts[number + 1]]
            entries["context"], entries["suffix"] = contexts[order], below[level.suffixes[order]]
            entries["symbol"], entries["length"] = level.symbols[order], number + 1
            entries["score"], entries["backoff"] = level.scores[order], level.backoffs[order]
            entries["rest"] = np.round(rests[order] / REST_UNIT).clip(-32767, 32767)
            below = np.empty(len(order), np.int32)
            below[order] = np.arange(starts[number], starts[number + 1])
        symbols = symbols.astype(np.int32, copy=False)
        return cls(table, first_slot, first_bucket, symbols, len(levels))

    def in_rows(self) -> "LanguageModel":
        """With rows of symbols. If it had none, then one row serves every sentence."""
        if self.symbols.ndim == 2:
            return self
        return self._replace(symbols=np.append(self.symbols, np.int32(UNKNOWN))[None])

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
def _symbol_of(model: LanguageModel, word: int) -> int:
    """The model's symbol for a target word's id."""
    return model.symbols[word] if 0 <= word < len(model.symbols) else UNKNOWN


@step
def _bucket(key: int, count: int) -> int:
    """Which of `count` buckets a key falls in."""
    return ((scramble(key) & 0x7FFFFFFF) * count) >> 31


@step
def _find(model: LanguageModel, context: int, symbol: int) -> int:
    """The n-gram's slot, or 0 if there is none."""
    if context == 0:
        return symbol + 1
    table = model.table
    if table[context].followers >> (symbol & 7) & 1:
        length = table[context].length
        first, end = model.first_bucket[length - 1], model.first_bucket[length]
        bucket = first + _bucket((context << 32) | symbol, end - first)
        for slot in range(model.first_slot[bucket], model.first_slot[bucket + 1]):
            if table[slot].context == context and table[slot].symbol == symbol:
                return slot
    return 0


@step
def match(model: LanguageModel, state: int, symbol: int) -> tuple[float, int]:
    """log p(symbol | state), and the longest n-gram that ends in the symbol."""
    table, score = model.table, 0.0
    while True:
        slot = _find(model, state, symbol)
        if slot > 0:
            return score + table[slot].score, slot
        score += table[state].backoff
        state = table[state].suffix


@step
def state_after(model: LanguageModel, ngram: int) -> int:
    """The context that an n-gram leaves: itself, or its suffix if it is of the full order."""
    return ngram if model.table[ngram].length < model.order else model.table[ngram].suffix


@kernel
def _find_buckets(keys: Array, count: int, buckets: Array) -> None:
    """Fill in each key's bucket."""
    for index in range(len(keys)):
        buckets[index] = _bucket(keys[index], count)


@kernel
def _score_sentence(model: LanguageModel, words: Array) -> float:
    """The sum of log p(word | the words before), from the sentence's start to its end."""
    total, ngram = 0.0, START + 1
    for index in range(len(words) + 1):
        symbol = _symbol_of(model, words[index]) if index < len(words) else END
        score, ngram = match(model, state_after(model, ngram), symbol)
        total += score
    return total
