"""The instances that the direct model learns from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, offsets, pair_keys, record
from tree2str.runtime.workers import Lazy
from tree2str.systems.rules.choice import GENERAL_TRIED
from tree2str.systems.rules.table import ANCHOR_COUNT, MAX_SOURCE, Rulebook

#: An instance of one of a source side's GENERAL_TRIED commonest rules.
EXAMPLE = record(
    side=np.int32,
    sentence=np.int32,  # in the corpus
    weight=np.float32,
    rank=np.int8,
    epochs=np.uint8,  # a bit for each epoch that sees it
    anchors=(np.int16, ANCHOR_COUNT),
)
#: What the other sentences must leave of a rule's count. Less is rounding, or a small fraction.
LEAST_COUNT = 0.2
#: A corpus of more source words than this gives only as many examples as one of this size.
MOST_WORDS = 5_000_000


class Pace(NamedTuple):
    """How much of a corpus the direct model sees, and how fast it learns."""

    epochs: int
    rate: float
    #: A rule with less than this share of the priors is a rival only by chance.
    sure_rival: float = 0.0
    #: [variables] the share of the examples that an epoch sees. Matches with variables overlap
    #: most, and so repeat most.
    shares: tuple[float, float, float] = (1.0, 1.0, 1.0)
    #: For a source side with n examples, more than this, that share is times sqrt(common / n).
    common: float = math.inf


CAREFUL = Pace(epochs=2, rate=0.06)
#: For rules that overlap much, as fragments do.
BRISK = Pace(epochs=2, rate=0.07, sure_rival=0.1, shares=(1.0, 0.5, 0.15))
#: For a large corpus.
QUICK = Pace(epochs=2, rate=0.08, sure_rival=0.1, shares=(1.0, 0.7, 0.4), common=1000)


def examples_of(instances: Records, rules: Array, book: Rulebook) -> Records:
    """The instances whose rule is a candidate and has a rival.

    rules[instance] is its row of the book, or -1.
    """
    table = book.table
    sides = np.repeat(np.arange(len(table.keys)), np.diff(table.first_rule))
    ranks = np.arange(len(sides)) - table.first_rule[sides]
    usable = (ranks < GENERAL_TRIED) & ~table.doubtful & (book.notes["count"] > LEAST_COUNT)
    usable &= np.bincount(sides, usable)[sides] > 1
    rows = np.flatnonzero(np.append(usable, False)[rules])

    examples = np.zeros(len(rows), EXAMPLE)
    examples["side"], examples["rank"] = sides[rules[rows]], ranks[rules[rows]]
    for name in ("sentence", "weight", "anchors"):
        examples[name] = instances[name][rows]
    return examples


def sample_of(examples: Records, keys: Array, pace: Pace, words: int) -> Records:
    """The examples that some epoch sees, with `epochs` filled in.

    keys[source side] is its digest, and the corpus has so many source words. An epoch sees all of a
    sentence's examples of one source side or none, since the learner takes them all out of the
    counts. The epochs' samples overlap as little as they can.
    """
    sides, variables = examples["side"], (examples["anchors"][:, MAX_SOURCE:] >= 0).sum(axis=1)
    shares = np.sqrt(np.minimum(pace.common / np.bincount(sides)[sides], 1))
    shares *= np.take(pace.shares, variables) * min(MOST_WORDS / words, 1)
    draws, epochs = _draws(keys[sides], examples["sentence"]), np.zeros(len(examples), np.uint8)
    for epoch in range(pace.epochs):
        epochs[(draws + epoch / pace.epochs) % 1 < shares] |= 1 << epoch
    kept = examples.compress(epochs > 0)
    kept["epochs"] = epochs[epochs > 0]
    return kept


def _draws(keys: Array, sentences: Array) -> Array:
    """A number from 0 up to 1 for each source side's key in a sentence."""
    bits = (keys + sentences).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return (bits >> np.uint64(32)) / 2.0**32


def by_sentence(ranges: Sequence[Lazy[Records]], sides: Sequence[int], sentences: int) -> Ragged:
    """[sentence] its examples, by source side and then by match.

    They come from ranges of the table, in order, each with so many source sides.
    """
    sizes = sum(np.bincount(own.load()["sentence"], minlength=sentences) for own in ranges)
    starts = offsets(sizes)
    examples, filled = np.zeros(starts[-1], EXAMPLE), starts[:-1].copy()
    for part, first_side in zip(ranges, offsets(sides).tolist(), strict=False):
        own = part.load()
        own = own.take(np.argsort(pair_keys(own["sentence"], own["side"]), kind="stable"))
        own["side"] += first_side
        counts = np.bincount(own["sentence"], minlength=sentences)
        examples.put(np.arange(len(own)) + np.repeat(filled - offsets(counts)[:-1], counts), own)
        filled += counts
    return Ragged(starts, examples)
