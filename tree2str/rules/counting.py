"""From the instances of rules in a corpus to a smoothed table."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2str.rules.table import CONTEXT_COUNT, INSTANCE, PREFERENCE, RULE, SHARE_UNIT, RuleTable
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    Records,
    among_best,
    offsets,
    pair_keys,
    split_keys,
)
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.workers import ordered_map

#: A source side of this many symbols or more is kept only if it occurs twice.
LARGE = 4
#: Taken from each rule's count, since most rules are seen once and by chance.
DISCOUNT = 0.6
#: A context with n instances of k different rules keeps n / (n + TRUST * k) for itself.
TRUST = 2.0
#: How many rules a source side keeps on their own count, and for each of its contexts.
GENERAL_RULES = 20
CONTEXT_RULES = 10

#: Gives a shard's INSTANCE records.
Extract = Callable[[Any], Records]


class _Occurrences(NamedTuple):
    """What counting needs of each instance."""

    sources: Array
    targets: Array
    weights: Array
    quality: Array
    contexts: Array
    whole: Array
    rows: Array  # in its shard


class _Counted(NamedTuple):
    """Every distinct rule."""

    keys: Array  # [source side]
    sides: Array  # [rule]
    counts: Array
    forward: Array
    backward: Array
    whole: Array


class _Preferences(NamedTuple):
    rules: Array
    keys: Array
    shares: Array


def build_table(extract: Extract, shards: Sequence[Any], jobs: int | None) -> RuleTable:
    """Instances are too many to keep whole, so each shard is extracted three times: to find the
    source sides that repeat, to count, and to copy out one instance for each rule kept."""
    seen, shard_starts = _gather(extract, shards, jobs)
    counted, rule_of = _count(seen)
    preferences, typical = _count_contexts(seen, counted, rule_of, jobs)
    wanted = among_best(counted.sides, counted.counts, GENERAL_RULES)
    wanted[preferences.rules] = True
    side_order = np.argsort(counted.keys)
    side_ranks = np.empty_like(side_order)
    side_ranks[side_order] = np.arange(len(side_order))
    sides, kept = side_ranks[counted.sides], np.flatnonzero(wanted)
    rarity = ~counted.counts[kept].astype(np.float32).view(np.int32)
    kept = kept[np.argsort(pair_keys(sides[kept], rarity), kind="stable")]
    first_rule = offsets(np.bincount(sides[kept], minlength=len(side_order)))

    chosen = _best_of(rule_of, typical)[kept]
    homes = np.searchsorted(shard_starts, chosen, "right") - 1
    examples = _copy_out(extract, shards, homes, seen.rows[chosen], jobs)
    del seen, rule_of, typical
    rules, symbols, labels = _rule_records(counted, kept, examples)

    row = np.zeros(len(sides), np.int64)
    row[kept] = np.arange(len(kept))
    owners = sides[preferences.rules]
    ranks = row[preferences.rules] - first_rule[owners]
    usable = np.flatnonzero(ranks < SHARE_UNIT)
    usable = usable[np.argsort(pair_keys(owners, preferences.keys)[usable], kind="stable")]
    listed = np.zeros(len(usable), PREFERENCE)
    listed["key"], listed["rank"] = preferences.keys[usable], ranks[usable]
    listed["share"] = np.maximum(preferences.shares[usable] * SHARE_UNIT, 1)
    return RuleTable(
        counted.keys[side_order],
        first_rule.astype(np.int32),
        offsets(np.bincount(owners[usable], minlength=len(side_order))).astype(np.int32),
        rules,
        symbols,
        listed,
        _filled(examples["source"][first_rule[:-1]], examples["source_length"][first_rule[:-1]]),
        labels,
    )


def _gather(
    extract: Extract, shards: Sequence[Any], jobs: int | None
) -> tuple[_Occurrences, Array]:
    """The instances worth counting, and where each shard's start."""

    def large_sides(shard: Any) -> tuple[Array, Array]:
        found = extract(shard)
        large = found["source_length"] >= LARGE
        return found["source_key"][large], found["weight"][large]

    keys, weights = zip(*ordered_map(large_sides, shards, jobs), strict=True)
    starts = offsets([len(part) for part in keys])
    numbers = number_keys(np.concatenate(keys))[1]
    repeated = Ragged(starts, (np.bincount(numbers, np.concatenate(weights)) > 1.5)[numbers])
    del keys, weights, numbers

    def summarise(number: int) -> _Occurrences:
        found = extract(shards[number])
        worth = found["source_length"] < LARGE
        worth[~worth] = repeated.row(number)
        rows = np.flatnonzero(worth).astype(np.int32)
        return _Occurrences(
            found["source_key"][rows],
            found["target_key"][rows],
            found["weight"][rows],
            found["lexical"][rows] + found["inverse_lexical"][rows],
            found["contexts"][rows],
            found["whole"][rows],
            rows,
        )

    parts = list(ordered_map(summarise, range(len(shards)), jobs))
    columns = map(np.concatenate, zip(*parts, strict=True))
    return _Occurrences(*columns), offsets([len(part.rows) for part in parts])


def _count(seen: _Occurrences) -> tuple[_Counted, Array]:
    """The rules, and each instance's rule."""
    keys, side_of = number_keys(seen.sources)
    pairs, rule_of = number_keys(pair_keys(side_of, number_keys(seen.targets)[1]))
    sides, targets = split_keys(pairs)
    counts = np.bincount(rule_of, seen.weights)
    smoothed = counts - DISCOUNT * np.minimum(counts, 1)
    forward = smoothed / np.bincount(sides, counts)[sides]
    backward = np.log(smoothed / np.bincount(targets, counts)[targets])
    whole = np.bincount(rule_of[seen.whole], minlength=len(pairs)) > 0
    return _Counted(keys, sides, counts, forward, backward, whole), rule_of


def _count_contexts(
    seen: _Occurrences, counted: _Counted, rule_of: Array, jobs: int | None
) -> tuple[_Preferences, Array]:
    """Every context's preferences, and how well each instance would stand for its rule.

    Only labels are noted for a source side that has one translation.
    """
    ambiguous = np.flatnonzero((np.bincount(counted.sides) > 1)[counted.sides][rule_of])
    typical = seen.quality.copy()

    def count(context: int) -> _Preferences:
        chosen = ambiguous if context else slice(None)
        pairs, which = number_keys(pair_keys(rule_of[chosen], seen.contexts[chosen, context]))
        counts = np.bincount(which, seen.weights[chosen])
        if context == 0:
            typical[:] += 10 * np.log(counts)[which]
        rules, keys = split_keys(pairs)
        groups = number_keys(pair_keys(counted.sides[rules], keys))[1]
        shares = counts / np.bincount(groups, counts + TRUST * np.minimum(counts, 1))[groups]
        kept = among_best(groups, counts + 1e-3 * np.log(counted.counts)[rules], CONTEXT_RULES)
        return _Preferences(rules[kept], keys[kept], shares[kept].astype(np.float32))

    parts = ordered_map(count, range(CONTEXT_COUNT), jobs)
    return _Preferences(*map(np.concatenate, zip(*parts, strict=True))), typical


def _best_of(groups: Array, scores: Array) -> Array:
    """For each group, the first index with its highest score."""
    best = np.full(groups.max(initial=-1) + 1, -np.inf, scores.dtype)
    np.maximum.at(best, groups, scores)
    winners = np.flatnonzero(scores == best[groups])
    first = np.full(len(best), len(scores))
    np.minimum.at(first, groups[winners], winners)
    return first


def _copy_out(
    extract: Extract, shards: Sequence[Any], homes: Array, rows: Array, jobs: int | None
) -> Records:
    """The instances at these rows of these shards."""
    wanted = Ragged(offsets(np.bincount(homes, minlength=len(shards))), np.argsort(homes))
    copied = np.empty(len(rows), f"V{INSTANCE.itemsize}")  # Bytes are copied faster than fields.

    def copy(shard: int) -> None:
        places = wanted.row(shard)
        copied[places] = extract(shards[shard]).view(copied.dtype)[rows[places]]

    list(ordered_map(copy, range(len(shards)), jobs))
    return copied.view(INSTANCE)


def _rule_records(
    counted: _Counted, kept: Array, examples: Records
) -> tuple[Records, Array, Array]:
    """RuleTable's `rules`, `symbols` and `labels`."""
    rules = np.zeros(len(kept), RULE)
    rules["count"], rules["forward"] = counted.counts[kept], counted.forward[kept]
    rules["backward"], rules["whole"] = counted.backward[kept], counted.whole[kept]
    for name in ("lexical", "inverse_lexical", "places", "inserted", "deleted"):
        rules[name] = examples[name]
    templates = _filled(examples["target"], examples["target_length"])
    rules["first_symbol"], rules["length"] = templates.starts[:-1], templates.lengths
    labels = np.ascontiguousarray(examples["labels"])
    numbers = np.zeros(len(kept), np.int32)
    for column in labels.T:
        numbers = number_keys(pair_keys(numbers, column))[1]
    rules["labels"] = numbers
    return rules, templates.values, labels[_best_of(numbers, np.zeros(len(numbers)))]


def _filled(rows: Array, lengths: Array) -> Ragged:
    return Ragged(offsets(lengths), rows[np.arange(rows.shape[1]) < lengths[:, None]])
