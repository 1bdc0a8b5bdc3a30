"""Which unit spells a source letter, judged by the letters on both sides of it.

An n-gram model of units sees only what lies to the left, and the t of "nation" depends on what
follows. This is a softmax over a letter's units, with a hashed weight for each unit and window.
"""

import numpy as np

from tree2str.runtime.arrays import Array, Ragged

#: The first and last letter of each window, counted from the letter that is being spelt.
WINDOWS = (
    *((0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (-1, 0), (-1, 1), (-1, 2), (-1, 3)),
    *((-2, 0), (-2, 1), (-2, 2), (-3, 0), (-2, -2), (2, 2), (2, 3), (3, 3)),
)
HASH_BITS = 19
EPOCHS, BATCH, RATE = 2, 256, 0.2
#: In place of a unit, where a letter has fewer than the others.
NO_UNIT = -1


def learn_contexts(words: Ragged, choices: Array, chosen: Array) -> Array:
    """The weights, by AdaGrad. `words` holds code points.

    choices[letter] are the units that a letter of the words may have, and chosen[letter] its own.
    """
    windows, is_right = _windows(words), choices == chosen[:, None]
    usable, random = np.flatnonzero(is_right.any(axis=1)), np.random.default_rng(0)
    weights, squares = np.zeros(1 << HASH_BITS, np.float32), np.ones(1 << HASH_BITS, np.float32)
    for _ in range(EPOCHS):
        for batch in np.array_split(random.permutation(usable), len(usable) // BATCH + 1):
            slots = _slots(windows[batch], choices[batch])
            errors = is_right[batch] - np.exp(_log_softmax(weights, slots, choices[batch]))
            gradients, places = np.repeat(errors.ravel(), len(WINDOWS)), slots.ravel()
            np.add.at(squares, places, gradients * gradients)
            np.add.at(weights, places, RATE * gradients / np.sqrt(squares[places]))
    return weights.astype(np.float16)


def context_scores(weights: Array, words: Ragged, choices: Array) -> Array:
    """[letter, choice] log p(unit | the letter's windows)."""
    return _log_softmax(weights, _slots(_windows(words), choices), choices)


def _log_softmax(weights: Array, slots: Array, choices: Array) -> Array:
    scores = np.where(choices == NO_UNIT, -np.inf, weights[slots].sum(axis=2, dtype=np.float32))
    scores -= scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def _windows(words: Ragged) -> Array:
    """[letter, window] a digest. Beyond the word's ends, every letter is 0."""
    reach = max(max(-first, last) for first, last in WINDOWS)
    places = np.arange(len(words.values)) + reach * (words.owners + 1)
    padded = np.zeros(len(words.values) + reach * (words.size + 1), np.uint64)
    padded[places] = words.values
    digests = np.empty((len(places), len(WINDOWS)), np.uint64)
    for number, (first, last) in enumerate(WINDOWS):
        digest = np.full(len(places), number << 32, np.uint64)
        for offset in range(first, last + 1):
            digest = (digest + padded[places + offset]) * np.uint64(0x9E3779B97F4A7C15)
        digests[:, number] = digest ^ digest >> np.uint64(29)
    return digests


def _slots(windows: Array, choices: Array) -> Array:
    """[letter, choice, window] the place of its weight."""
    keys = windows[:, None, :] + choices[:, :, None].astype(np.uint64)
    return (keys * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(64 - HASH_BITS)).astype(np.intp)
