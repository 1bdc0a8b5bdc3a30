"""Building a rule table from more instances than memory holds.

Each shard's instances are sorted into ranges of source keys. Each range is then counted alone, and
since the table is ordered by key, the ranges' tables only need to be put end to end.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from tree2str.channel.support import Support
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged, Records, blocks, offsets, pick, unique_rows
from tree2str.runtime.errors import InputError
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.heap import release_memory
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers, load_all, loaded, together
from tree2str.systems.lesson import LARGE_CORPUS
from tree2str.systems.rules.counting import ONCE, Counted, Pruning, count_rules
from tree2str.systems.rules.doubt import with_doubts
from tree2str.systems.rules.examples import EXAMPLE, by_sentence, examples_of, sample_of
from tree2str.systems.rules.merging import without_rules
from tree2str.systems.rules.sieve import Sieve, at_risk
from tree2str.systems.rules.table import (
    INSTANCE,
    LABELS,
    NO_CONTEXT,
    Rulebook,
    RuleTable,
    as_cost,
    unique_shapes,
)

#: There is a range of keys for every so many source words, up to a limit.
WORDS_PER_RANGE = 12_000
MAX_RANGES = 256
#: With more ranges than this, the instances would take over a gigabyte of disk.
MOST_PLAIN_RANGES = 64
#: Then so many shards' instances share a file, since every range reads a piece of every file.
_SHARDS_TOGETHER = 6
#: Each pruning holds for a corpus of more than so many source words.
Prunings = Mapping[int, Pruning]
USUAL_PRUNINGS = {-1: Pruning((1, 1, 1, 2)), LARGE_CORPUS: Pruning((1, 1, 2))}

#: Gives a shard's INSTANCE records, from the shard and what all shards share.
Extract = Callable[..., Records]
#: Of Zstandard's levels. Most of an instance is unused places, which even this removes.
_LEVEL = 1
#: Records are copied much faster as plain bytes.
_BYTES = np.dtype(f"V{INSTANCE.itemsize}")


class Extraction(NamedTuple):
    """How to find a corpus's instances."""

    extract: Extract
    shards: Sequence[Any]
    shared: Any
    words: int  # in the corpus's source
    #: Lists a shard's candidates for a Sieve. Then `extract` takes that by the keyword `sieve`.
    survey: Callable[[Any], Records] | None = None


class _Range(NamedTuple):
    counted: Counted  # without its `instance_rules`
    examples: Records  # EXAMPLE


class _Counting(NamedTuple):
    pruning: Pruning
    words: int
    support: Support | None  # given if rules are to be vetted, and examples kept


def pruning_for(prunings: Prunings, words: int) -> Pruning:
    return prunings[max(size for size in prunings if size < words)]


def arcs_by_shard(arcs: Arcs, shards: Sequence[Array]) -> list[Lazy[Arcs]]:
    """`shards` are runs of sentences."""
    return [Lazy(partial(arcs.between, pairs[0], pairs[-1] + 1)) for pairs in shards]


def build_table(
    extract: Extract,
    shards: Sequence[Any],
    shared: Any,
    words: int,
    stash: Stash,
    workers: Workers,
    prunings: Prunings = USUAL_PRUNINGS,
) -> Rulebook:
    """From the shards of a corpus of so many source words."""
    extraction, firsts = Extraction(extract, shards, shared, words), [0] * len(shards)
    return _join(_count_ranges(extraction, firsts, None, prunings, stash, workers), workers)


def build_with_examples(
    extraction: Lazy[Extraction],
    sentences: Sequence[int],
    support: Support,
    prunings: Prunings,
    stash: Stash,
    workers: Workers,
) -> tuple[Rulebook, Ragged]:
    """The rules, with the doubtful ones noted, and each sentence's EXAMPLE records.

    sentences[shard] is how many it has.
    """
    *firsts, total = offsets(sentences).tolist()
    ranges = _count_ranges(extraction.load(), firsts, support, prunings, stash, workers)
    release_memory()
    book = _join(ranges, workers)
    sides = [len(own.load().counted.book.table.keys) for own in ranges]
    return book, by_sentence([own.then(attrgetter("examples")) for own in ranges], sides, total)


def _count_ranges(
    extraction: Extraction,
    firsts: Sequence[int],
    support: Support | None,
    prunings: Prunings,
    stash: Stash,
    workers: Workers,
) -> list[Lazy[_Range]]:
    """In the order of their keys. firsts[shard] is the number that its first sentence gets."""
    extract, shards, shared, words, survey = extraction
    pruning = pruning_for(prunings, words)
    count = min(words // WORDS_PER_RANGE + 1, MAX_RANGES)
    if not (counted := stash.finished("rules", _Range, count)):
        if survey:
            digests = workers.map(_survey, shards, (survey, pruning.least))
            extract = partial(extract, sieve=Sieve.of(digests, pruning.least, words))
        items, given = together(shards, firsts), (extract, shared, count, pruning.labels_only)
        size = 1 if count <= MOST_PLAIN_RANGES else _SHARDS_TOGETHER
        runs = [Lazy(partial(load_all, items[run])) for run in blocks(len(items), size)]
        found = stash.map("instances", Ragged, _extract, runs, given, workers)
        del extract, given
        # The range with the commonest source side goes first, so that it does not end alone.
        largest = np.argmax(sum(shard.load().lengths for shard in found))
        ranges = [Lazy(partial(_gather, found, n)) for n in np.roll(range(count), -largest)]
        counting = _Counting(pruning, words, support)
        counted = stash.map("rules", _Range, _count, ranges, counting, workers.for_mixed())
    stash.discard("instances")
    return sorted(counted, key=lambda own: own.load().counted.book.table.keys[:1].tolist())


def _survey(shard: Any, given: tuple[Callable[[Any], Records], tuple[int, ...]]) -> Array:
    survey, least = given
    return at_risk(survey(shard), least)


def _extract(run: Sequence[tuple[Any, int]], given: tuple[Extract, Any, int, bool]) -> Ragged:
    """Some shards' instances, as bytes, with a row for each range. Many ranges' are compressed."""
    import zstandard

    (extract, shared, count, labels_only), parts = given, []
    for shard, first in run:
        instances = extract(shard, shared)
        if labels_only:  # The other digests would never be read, and cannot be compressed.
            instances["contexts"][:, LABELS + 1 :] = NO_CONTEXT
        parts.append(_by_range(instances, first, count))
    if count <= MOST_PLAIN_RANGES:
        return parts[0]
    compress = zstandard.ZstdCompressor(_LEVEL).compress
    rows = [compress(b"".join(part.row(n).data for part in parts)) for n in range(count)]
    return Ragged(offsets(list(map(len, rows))), np.frombuffer(b"".join(rows), np.uint8))


def _by_range(instances: Records, first_sentence: int, count: int) -> Ragged:
    """[range] the bytes of its instances, whose sentences are now numbered in the corpus."""
    instances["sentence"] += first_sentence
    ranges = ((instances["source_key"] >> 32) * count >> 31).astype(np.uint16)
    ordered = instances.view(_BYTES).take(np.argsort(ranges, kind="stable"))
    starts = INSTANCE.itemsize * offsets(np.bincount(ranges, minlength=count))
    return Ragged(starts, ordered.view(np.uint8))


def _gather(found: Sequence[Lazy[Ragged]], number: int) -> Records:
    """All the shards' instances in one range of keys."""
    import zstandard

    decompress, pieces = zstandard.ZstdDecompressor().decompress, []
    for shard in found:
        rows = shard.load()
        row = rows.row(number)
        if rows.size > MOST_PLAIN_RANGES:
            row = np.frombuffer(decompress(row.data), np.uint8)
        pieces.append(row)
    return np.concatenate(pieces).view(INSTANCE)


def _count(instances: Records, counting: _Counting) -> _Range:
    counted, examples = count_rules(instances, counting.pruning), np.zeros(0, EXAMPLE)
    if counting.support:
        counted = counted._replace(book=with_doubts(counted.book, counting.support))
        if counting.pruning.thin:
            counted = _without_rare_doubtful(counted)
        examples = examples_of(instances, counted.instance_rules, counted.book)
        keys, pace = counted.book.table.keys, counting.pruning.pace
        examples = sample_of(examples, keys, pace, counting.words)
    return _Range(counted._replace(instance_rules=np.zeros(0, int)), examples)


def _without_rare_doubtful(counted: Counted) -> Counted:
    book = counted.book
    kept = ~book.table.doubtful | (book.notes["count"] > ONCE)
    return counted._replace(
        book=without_rules(book, ~kept),
        smoothed=counted.smoothed[kept],
        rule_targets=counted.rule_targets[kept],
        instance_rules=pick(np.where(kept, np.cumsum(kept) - 1, -1), counted.instance_rules, -1),
    )


def _join(ranges: Sequence[Lazy[_Range]], workers: Workers) -> Rulebook:
    parts = [own.then(attrgetter("counted")) for own in ranges]
    joined = workers.beside(partial(_end_to_end, parts))
    backward = _backward_costs(parts)
    book = joined()
    book.table.rules["backward"] = backward
    return book


def _backward_costs(parts: Sequence[Lazy[Counted]]) -> Array:
    """Each rule's p(source | target), for which a target side is counted in every range."""
    targets = _whole(parts, "targets")[0]
    numbers = number_keys(np.append(targets, _whole(parts, "rule_targets")[0]))[1]
    totals = np.bincount(numbers[: len(targets)], _whole(parts, "target_counts")[0])
    return as_cost(np.log(_whole(parts, "smoothed")[0] / totals[numbers[len(targets) :]]))


def _end_to_end(parts: Sequence[Lazy[Counted]]) -> Rulebook:
    """The ranges' books as one, with every index moved to where its part now starts."""

    def column(name: str) -> Array:
        return _whole(parts, f"book.{name}")[0]

    def firsts(name: str) -> Array:
        sizes = [np.diff(attrgetter(name)(part.load().book)).astype(np.int32) for part in parts]
        return offsets(np.concatenate(sizes)).astype(np.int32)

    def pointed_to(name: str, pointers: Array) -> Array:
        values, bases = _whole(parts, f"book.{name}")
        pointers += np.repeat(bases[:-1].astype(np.int32), np.diff(starts))
        return values

    (rules, starts), notes = _whole(parts, "book.table.rules"), column("notes")
    shapes, numbers = unique_shapes(pointed_to("table.shapes", rules["shape"]))
    rules["shape"] = numbers[rules["shape"]]
    table = RuleTable(
        keys=column("table.keys"),
        first_rule=firsts("table.first_rule"),
        first_preference=firsts("table.first_preference"),
        rules=rules,
        shapes=shapes,
        symbols=pointed_to("table.symbols", rules["first_symbol"]),
        links=column("table.links"),
        preferences=column("table.preferences"),
        orientations=column("table.orientations"),
        doubtful=column("table.doubtful"),
    )
    sources = Ragged(firsts("sources.starts"), column("sources.values"))
    labels, notes["labels"] = _in_use(pointed_to("labels", notes["labels"]), notes["labels"])
    return Rulebook(table, notes, sources, labels)


def _in_use(rows: Array, pointers: Array) -> tuple[Array, Array]:
    """The distinct rows that are pointed to, commonest first, and the pointers to those."""
    rows, kinds = unique_rows(rows)
    pointers = kinds.astype(np.int32)[pointers]
    uses = np.bincount(pointers, minlength=len(rows))
    order = np.argsort(-uses, kind="stable")
    return rows[order[: np.count_nonzero(uses)]], np.argsort(order).astype(np.int32)[pointers]


def _whole(parts: Sequence[Lazy[Counted]], name: str) -> tuple[Array, Array]:
    """A column end to end, and where each part starts in it. One part is mapped at a time."""
    columns = [part.then(attrgetter(name)) for part in parts]
    shapes, kinds = zip(*map(attrgetter("shape", "dtype"), map(loaded, columns)), strict=True)
    starts = offsets([shape[0] for shape in shapes])
    if starts[-1] >= 1 << 31:
        raise InputError("the corpus gives more rules than a model can hold; train on less")
    joined = np.zeros((starts[-1], *shapes[0][1:]), max(kinds, key=attrgetter("itemsize")))
    for column, start, end in zip(columns, starts, starts[1:], strict=False):
        values = column.load().astype(joined.dtype, copy=False)
        joined[start:end].view(np.uint8)[...] = values.view(np.uint8)
    return joined, starts
