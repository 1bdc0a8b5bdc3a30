"""More text for a finished language model, whose own text is no longer at hand."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.classes import ENDING_LETTERS
from tree2str.lm.ngrams import END, FIRST_WORD, START, UNKNOWN, LanguageModel, Level
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    find_sorted,
    offsets,
    pair_keys,
    pick,
    ranges,
    split_keys,
)

#: What each different n-gram is taken to have given to back-off.
DISCOUNT = 0.8
#: A model that was not interpolated can leave an n-gram less than nothing. It keeps this share.
LEAST_KEPT = 1e-3


class _Grown(NamedTuple):
    """A level with the text's n-grams. The new ones come last, and have no scores yet."""

    contexts: Array
    symbols: Array
    suffixes: Array
    counts: Array  # [n-gram] what the text adds, as Kneser-Ney counts it


def extended(model: LanguageModel, sentences: Ragged, words: int, weight: int = 1) -> LanguageModel:
    """About what Kneser-Ney would estimate with these sentences too. There are now so many words.

    Each count of theirs is multiplied by `weight`.
    A context with k followers and the back-off b must have been seen n = DISCOUNT * k / b times.
    If the text adds c counts to it, of which c(w) are for w and f are new followers:

    own'(w) = (n * own(w) + c(w) - DISCOUNT if w is new) / (n + c)
    b' = (n * b + DISCOUNT * f) / (n + c)
    p'(w) = own'(w) + b' * p'(w | shorter context)
    """
    old = _levels(model)
    symbols = np.append(model.symbols, np.full(words - len(model.symbols), UNKNOWN))
    strange = np.unique(sentences.values[symbols[sentences.values] == UNKNOWN])
    symbols[strange] = len(old[0].symbols) + np.arange(len(strange))
    grown = _grow(old, _framed(sentences, symbols), len(old[0].symbols) + len(strange))
    grown = [level._replace(counts=weight * level.counts) for level in grown]

    lower = _unigrams(old, grown[0].counts)
    levels = [Level(*grown[0][:3], np.log(lower), _padded(old[0].backoffs, len(lower)))]
    for below, level, new in zip(old, old[1:], grown[1:], strict=False):
        size, known = len(lower), len(level.symbols)
        backoffs, before = np.exp(levels[-1].backoffs), np.exp(level.scores)
        own = before - backoffs[level.contexts] * np.exp(below.scores)[level.suffixes]
        seen = DISCOUNT * np.bincount(level.contexts, minlength=size) / backoffs
        added = np.bincount(new.contexts, new.counts, size)
        seen[seen + added == 0] = 1
        fresh = np.bincount(new.contexts[known:], minlength=size)
        backoffs = (seen * backoffs + DISCOUNT * fresh) / (seen + added)
        masses = np.append(own * seen[level.contexts], np.full(fresh.sum(), -DISCOUNT))
        own = (masses + new.counts) / (seen + added)[new.contexts]
        lower = own + backoffs[new.contexts] * lower[new.suffixes]
        lower[:known] = np.maximum(lower[:known], LEAST_KEPT * before)
        levels[-1].backoffs[:] = np.log(backoffs)
        levels.append(Level(*new[:3], np.log(lower), _padded(level.backoffs, len(lower))))
    return LanguageModel.build(levels, symbols)


def with_new_members(
    model: LanguageModel, sentences: Ragged, words: Sequence[str]
) -> LanguageModel:
    """A model of classes, with a class for each of the sentences' words that has none.

    It is the class that best fits the word's neighbours, among those of words that end alike.
    """
    known = len(model.symbols)
    symbols = np.append(model.symbols, np.full(len(words) - known, UNKNOWN))
    unigrams, bigrams = _levels(model)[:2]
    follows = unigrams.backoffs[:, None] + unigrams.scores
    follows[bigrams.contexts, bigrams.symbols] = bigrams.scores

    text, ids = _framed(sentences, symbols), _framed(sentences, np.arange(len(words)))
    places = np.flatnonzero(text == UNKNOWN)
    strange, which = np.unique(ids[places], return_inverse=True)
    fits = np.zeros((len(strange), len(follows)))
    np.add.at(fits, which, follows[text[places - 1]] - unigrams.scores)
    np.add.at(fits, which, follows.T[text[places + 1]])

    by_ending: dict[str, Counter[int]] = defaultdict(Counter)
    for word, symbol in zip(words, model.symbols.tolist(), strict=False):
        by_ending[word[-ENDING_LETTERS:]][symbol] += 1
    usual = (np.bincount(model.symbols, minlength=len(follows)) + 1e-9) / known
    for word, fit in zip(strange.tolist(), fits, strict=True):
        alike, prior = by_ending[words[word][-ENDING_LETTERS:]], usual.copy()
        prior[list(alike)] += list(alike.values())
        symbols[word] = FIRST_WORD + (fit + np.log(prior))[FIRST_WORD:].argmax()
    return model._replace(symbols=symbols.astype(np.int32))


def _levels(model: LanguageModel) -> list[Level]:
    """What the model was built from."""
    sizes = np.bincount(model.table["length"], minlength=model.order + 1)
    starts = offsets(sizes)
    levels = []
    for length in range(1, model.order + 1):
        entries, below = model.table[starts[length] : starts[length + 1]], starts[length - 1]
        level = Level(
            contexts=entries["context"] - below,
            symbols=entries["symbol"].astype(np.int64),
            suffixes=entries["suffix"] - below,
            scores=entries["score"].astype(float),
            backoffs=entries["backoff"].astype(float),
        )
        levels.append(level)
    return levels


def _framed(sentences: Ragged, symbols: Array) -> Array:
    """The sentences' symbols end to end, each between START and END."""
    starts = offsets(sentences.lengths + 2)
    text = np.full(starts[-1], END)
    text[starts[:-1]] = START
    text[ranges(starts[:-1] + 1, sentences.lengths)] = symbols[sentences.values]
    return text


def _grow(old: Sequence[Level], text: Array, size: int) -> list[_Grown]:
    """Below the top level an n-gram counts the new symbols that it follows, or else the sentences
    that it starts."""
    nothing, places = np.zeros(size, np.int64), np.flatnonzero(text != START)
    grown = [_Grown(nothing, np.arange(size), nothing, np.zeros(size))]
    ending = text.copy()  # [position] the n-gram of the last level that ends there
    for length, level in enumerate(old[1:], 2):
        wanted = pair_keys(ending[places - 1], text[places])
        keys, first, which = np.unique(wanted, return_index=True, return_inverse=True)
        near = np.flatnonzero(np.isin(level.contexts, ending[places - 1]))
        listed = pair_keys(level.contexts[near], level.symbols[near])
        order = np.argsort(listed)
        rows = pick(near[order], find_sorted(listed[order], keys), -1)
        fresh = rows < 0
        rows[fresh] = len(level.symbols) + np.arange(fresh.sum())
        suffixes = ending[places[first[fresh]]]
        np.add.at(grown[-1].counts, suffixes, 1)

        contexts, symbols = split_keys(keys[fresh])
        grown.append(
            _Grown(
                contexts=np.append(level.contexts, contexts),
                symbols=np.append(level.symbols, symbols),
                suffixes=np.append(level.suffixes, suffixes),
                counts=np.zeros(len(level.symbols) + len(symbols)),
            )
        )
        ending[places] = rows[which]
        opening = text[places - length + 1] == START
        np.add.at(grown[-1].counts, ending[places[opening]], 1)
        places = places[~opening]
    np.add.at(grown[-1].counts, ending[places], 1)
    return grown


def _unigrams(old: Sequence[Level], counts: Array) -> Array:
    """Their new probabilities. Each bigram had given one count, and a new word starts as <unk>."""
    before, seen = np.exp(old[0].scores), max(len(level.symbols) for level in old[:2])
    new = np.full(len(counts) - len(before), seen * before[UNKNOWN] - DISCOUNT)
    masses = np.append(seen * before, new) + counts
    return masses * before.sum() / masses.sum()


def _padded(values: Array, size: int) -> Array:
    return np.pad(values, (0, size - len(values)))
