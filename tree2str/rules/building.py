"""Building a rule table from more instances than memory holds.

Each shard's instances are sorted into ranges of source keys. Each range is then counted alone, and
since the table is ordered by key, the ranges' tables only need to be put end to end.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tree2str.rules.counting import Counted, count_rules
from tree2str.rules.table import INSTANCE, MAX_SOURCE, RuleTable
from tree2str.runtime.arrays import Array, Ragged, Records, offsets
from tree2str.runtime.errors import InputError
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers

#: There is a range of keys for every so many source words, up to a limit.
WORDS_PER_RANGE = 12_000
MAX_RANGES = 256
#: A source side of this many symbols or more must occur twice; in a big corpus, one symbol fewer.
LARGE = 4
BIG_CORPUS = 2_000_000

#: Gives a shard's INSTANCE records, from the shard and what all shards share.
Extract = Callable[[Any, Any], Records]
#: Records are copied much faster as plain bytes.
_BYTES = np.dtype(f"V{INSTANCE.itemsize}")


def build_table(
    extract: Extract, shards: Sequence[Any], shared: Any, words: int, stash: Stash, workers: Workers
) -> RuleTable:
    """From the shards of a corpus of so many source words."""
    count = min(words // WORDS_PER_RANGE + 1, MAX_RANGES)
    found = stash.map("instances", Ragged, _extract, shards, (extract, shared, count), workers)
    least = 1 + (np.arange(MAX_SOURCE + 1) >= LARGE - (words > BIG_CORPUS))
    ranges = [Lazy(partial(_gather, found, number)) for number in range(count)]
    return _join(stash.map("rules", Counted, count_rules, ranges, least, workers))


def _extract(shard: Any, given: tuple[Extract, Any, int]) -> Ragged:
    """A shard's instances, as bytes, with a row for each range."""
    extract, shared, count = given
    instances = extract(shard, shared)
    ranges = ((instances["source_key"] >> 32) * count >> 31).astype(np.uint16)
    ordered = instances.view(_BYTES)[np.argsort(ranges, kind="stable")]
    return Ragged(offsets(np.bincount(ranges, minlength=count)), ordered)


def _gather(found: Sequence[Lazy[Ragged]], number: int) -> Records:
    pieces = []
    for first in range(0, len(found), 100):  # A mapped file holds a descriptor open.
        pieces.append(
            np.concatenate([shard.load().row(number) for shard in found[first : first + 100]])
        )
    return (pieces[0] if len(pieces) == 1 else np.concatenate(pieces)).view(INSTANCE)


def _join(parts: Sequence[Lazy[Counted]]) -> RuleTable:
    def whole(column: Callable[[Counted], Array]) -> tuple[Array, Array]:
        """A column end to end, and where each part starts in it. One part is mapped at a time."""
        starts = offsets([len(column(part.load())) for part in parts])
        if starts[-1] >= 1 << 31:
            raise InputError("the corpus gives more rules than a model can hold; train on less")
        first = column(parts[0].load())
        joined = np.zeros((starts[-1], *first.shape[1:]), first.dtype)
        for part, start, end in zip(parts, starts, starts[1:], strict=False):
            joined[start:end].view(np.uint8)[...] = column(part.load()).view(np.uint8)
        return joined, starts

    def firsts(column: Callable[[Counted], Array]) -> Array:
        return offsets(whole(lambda part: np.diff(column(part)))[0])

    rules, starts = whole(lambda part: part.table.rules)
    targets = whole(lambda part: part.targets)[0]
    numbers = number_keys(np.append(targets, whole(lambda part: part.rule_targets)[0]))[1]
    totals = np.bincount(numbers[: len(targets)], whole(lambda part: part.target_counts)[0])
    rules["backward"] -= np.log(totals)[numbers[len(targets) :]]
    del targets, numbers, totals
    symbols, symbol_starts = whole(lambda part: part.table.symbols)
    labels, label_starts = whole(lambda part: part.table.labels)
    for start, end, symbol, label in zip(
        starts, starts[1:], symbol_starts, label_starts, strict=False
    ):
        rules["first_symbol"][start:end] += symbol
        rules["labels"][start:end] += label
    return RuleTable(
        whole(lambda part: part.table.keys)[0],
        firsts(lambda part: part.table.first_rule).astype(np.int32),
        firsts(lambda part: part.table.first_preference).astype(np.int32),
        rules,
        symbols,
        whole(lambda part: part.table.preferences)[0],
        Ragged(
            firsts(lambda part: part.table.sources.starts),
            whole(lambda part: part.table.sources.values)[0],
        ),
        labels,
        whole(lambda part: part.table.orientations)[0],
    )
