"""Word classes by the exchange algorithm (Kneser and Ney 1993), for a class language model."""

from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.runtime.jit import kernel, step

PASSES = 6
#: A word with at most so many uses is rare, and so many of its last letters are its ending.
RARE_USES, ENDING_LETTERS = 3, 3


class _Neighbours(NamedTuple):
    starts: Array  # [word]
    words: Array
    counts: Array


class _Counts(NamedTuple):
    bigrams: Array  # [class, next class]
    unigrams: Array  # [class]
    around: Array  # [after | before, class] the neighbours of the word being moved
    present: Array  # [after | before, rank] the classes that those have
    entropy: Array  # [count] count * log(count)


def classes_by_ending(sentences: Ragged, words: Vocabulary, class_count: int) -> Array:
    """`induce_classes`, where rare words with one ending and one case share a class.

    Alone, such a word would get whichever class its few neighbours happen to favour.
    """
    uses = np.bincount(sentences.values, minlength=len(words)).tolist()
    names = [
        word if count > RARE_USES else f"{word[:1].isupper()} {word[-ENDING_LETTERS:]}"
        for word, count in zip(words.words, uses, strict=True)
    ]
    kinds = Vocabulary(names)
    kind_of = kinds.encode([names]).values
    text = sentences._replace(values=kind_of[sentences.values])
    return induce_classes(text, len(kinds), class_count)[kind_of]


def induce_classes(sentences: Ragged, size: int, class_count: int) -> Array:
    """A class for each of `size` words, chosen so that class bigrams predict the text well."""
    # Word `size` is the sentence boundary, alone in an extra class.
    text = np.insert(sentences.values, sentences.starts, size)
    keys, counts = np.unique(pair_keys(text[:-1], text[1:]), return_counts=True)
    first, second = split_keys(keys)
    frequencies = np.bincount(first, counts, size + 1).astype(np.int64)
    order = np.argsort(-frequencies[:size], kind="stable")
    classes = np.full(size + 1, class_count)
    classes[order] = np.minimum(np.arange(size), class_count - 1)

    def neighbours(words: Array, others: Array) -> _Neighbours:
        rank = np.argsort(words, kind="stable")
        starts = offsets(np.bincount(words, minlength=size + 1))
        return _Neighbours(starts, others[rank], counts[rank])

    bigrams = np.zeros((class_count + 1, class_count + 1), np.int64)
    np.add.at(bigrams, (classes[first], classes[second]), counts)
    every = np.arange(2 * len(text) + 1.0)
    state = _Counts(
        bigrams=bigrams,
        unigrams=bigrams.sum(axis=1),
        around=np.zeros((2, class_count + 1), np.int64),
        present=np.zeros((2, class_count + 1), np.int64),
        entropy=every * np.log(np.maximum(every, 1)),
    )
    sides = (neighbours(first, second), neighbours(second, first))
    for _ in range(PASSES):
        _exchange(order, frequencies, sides, classes, state)
    return np.unique(classes[:size], return_inverse=True)[1]


@kernel
def _exchange(
    order: Array,
    frequencies: Array,
    sides: tuple[_Neighbours, _Neighbours],
    classes: Array,
    state: _Counts,
) -> None:
    """Move each word in turn to the class where it raises the likelihood most.

    But for a constant, that is the sum of N log N over class bigrams, less twice that over classes.
    """
    for word in order:
        after, repeats = _gather(sides[0], 0, word, classes, state)
        before, repeats = _gather(sides[1], 1, word, classes, state)
        _move(state, classes[word], -1, frequencies[word], repeats)
        best = -np.inf
        for group in range(len(state.unigrams) - 1):
            own = state.bigrams[group, group]
            inner = state.around[0, group] + state.around[1, group] + repeats
            gain = _rise(state, own, inner)
            gain -= 2 * _rise(state, state.unigrams[group], frequencies[word])
            for other in state.present[0, :after]:
                if other != group:
                    gain += _rise(state, state.bigrams[group, other], state.around[0, other])
            for other in state.present[1, :before]:
                if other != group:
                    gain += _rise(state, state.bigrams[other, group], state.around[1, other])
            if gain > best:
                best, classes[word] = gain, group
        _move(state, classes[word], 1, frequencies[word], repeats)


@step
def _rise(state: _Counts, count: int, more: int) -> float:
    """How much N log N grows when a count N gains `more`."""
    return state.entropy[count + more] - state.entropy[count]


@step
def _gather(
    neighbours: _Neighbours, side: int, word: int, classes: Array, state: _Counts
) -> tuple[int, int]:
    """Count the classes beside a word. Returns how many, and how often it is its own neighbour."""
    for group in range(len(state.unigrams)):
        state.around[side, group] = 0
    found = repeats = 0
    for index in range(neighbours.starts[word], neighbours.starts[word + 1]):
        if neighbours.words[index] == word:
            repeats = neighbours.counts[index]
            continue
        group = classes[neighbours.words[index]]
        if state.around[side, group] == 0:
            state.present[side, found] = group
            found += 1
        state.around[side, group] += neighbours.counts[index]
    return found, repeats


@step
def _move(state: _Counts, group: int, sign: int, frequency: int, repeats: int) -> None:
    """Add the gathered word's counts to a class, or with a sign of -1 take them away."""
    state.unigrams[group] += sign * frequency
    state.bigrams[group, group] += sign * repeats
    for other in range(len(state.unigrams)):
        state.bigrams[group, other] += sign * state.around[0, other]
        state.bigrams[other, group] += sign * state.around[1, other]
