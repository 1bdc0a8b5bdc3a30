"""Adding the rules of a few more pairs to a finished table, or taking them out again."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import (
    Array,
    Ragged,
    Records,
    distinct,
    find_sorted,
    offsets,
    pair_keys,
    pick,
    ranges,
    split_keys,
)
from tree2str.systems.rules.counting import DISCOUNT, TRUST
from tree2str.systems.rules.table import (
    COST_UNIT,
    PREFERENCE,
    SHARE_UNIT,
    SYMBOL_SHIFT,
    Rulebook,
    RuleTable,
    as_cost,
    as_symbols,
    unique_shapes,
)

#: A commoner source side keeps its preferences as they are. Its lists of them were cut short, so
#: they no longer say how much evidence they have, and a few new pairs would outweigh it.
MOST_FOR_POOLING = 20
#: A count below this is what rounding has left of none.
_NOTHING = 1e-3


class _Rows(NamedTuple):
    """Each rule of a book, apart from where the book stores it."""

    sides: Array  # the key of its source side
    rules: Records  # RULE, but for `first_symbol` and `shape`
    notes: Records
    side_counts: Array  # of its source side, with the rules that were not kept

    @classmethod
    def of(cls, book: Rulebook) -> "_Rows":
        sides = np.repeat(book.table.keys, np.diff(book.table.first_rule))
        side_counts = _smoothed(book.notes["count"]) / book.notes["forward"]
        return cls(sides, book.table.rules.copy(), book.notes.copy(), side_counts)


def merged(old: Rulebook, new: Rulebook, weight: int = 1) -> Rulebook:
    """The book whose counts are the old ones plus `weight` times the new.

    A rule is known by its source side and its template. Among equal counts, new rules come first.
    """
    size, both = len(old.notes), _end_to_end(old, new)
    sides, rules, notes, side_counts = _Rows.of(both)
    targets = digests(_templates(both.table))
    target_counts = _smoothed(notes["count"]) / np.exp(-COST_UNIT * rules["backward"])
    touched = np.flatnonzero(find_sorted(new.table.keys, sides) >= 0)
    earlier, later = touched[touched < size], np.arange(size, len(rules))

    twins = _look_up(sides[earlier] ^ targets[earlier], earlier, sides[later] ^ targets[later], -1)
    homes = np.where(twins >= 0, twins, later)  # [new rule] the row that takes its count
    counts = notes["count"].astype(float)
    added, counts[later] = counts[later], 0
    counts[homes] += weight * added
    notes["whole"][homes] |= notes["whole"][later]
    orientations = both.table.orientations.copy()
    if len(orientations):
        matched = orientations[twins[twins >= 0]] + weight * orientations[later[twins >= 0]]
        orientations[twins[twins >= 0]] = np.maximum(matched, 0)

    touched = touched[counts[touched] > _NOTHING]
    totals = _look_up(sides[earlier], side_counts[earlier], sides[touched], 0.0)
    totals += weight * _look_up(sides[later], side_counts[later], sides[touched], 0.0)
    which = np.unique(sides[touched], return_inverse=True)[1]
    totals = np.maximum(totals, np.bincount(which, counts[touched])[which])
    notes["count"] = counts
    notes["forward"][touched] = _smoothed(counts[touched]) / totals
    rules["forward"][touched] = as_cost(np.log(notes["forward"][touched]))
    if weight > 0:
        before = _look_up(targets[:size], target_counts[:size], targets[later], 0.0)
        shares = _smoothed(counts[homes]) / (before + weight * target_counts[later])
        rules["backward"][homes] = as_cost(np.log(shares))

    shapes = both.table.shapes[rules["shape"][touched]]
    shapes["seen"] = 1 + np.digitize(counts[touched], [1.5, 2.5])
    rules["shape"][touched] = len(both.table.shapes) + np.arange(len(touched))
    shapes, numbers = unique_shapes(np.concatenate([both.table.shapes, shapes]))
    rules["shape"] = numbers[rules["shape"]]

    recent = np.zeros(len(rules), bool)
    recent[homes] = weight > 0
    kept = np.flatnonzero(counts > _NOTHING)
    kept = kept[np.lexsort((~recent[kept], -notes["count"][kept], sides[kept]))]
    table = both.table._replace(rules=rules, shapes=shapes, orientations=orientations)
    is_rare = _look_up(sides[earlier], side_counts[earlier], sides[later], 0.0) <= MOST_FOR_POOLING
    heirs = np.append(np.arange(size), np.where(is_rare & (weight > 0), homes, -1))
    return _with_only(both._replace(table=table, notes=notes), kept, heirs, len(old.table.keys))


def without_words(book: Rulebook, words: Array) -> Rulebook:
    """Without the source sides that hold any of these words."""
    sources = book.sources
    holds = np.bincount(sources.owners, np.isin(sources.values, words), sources.size) > 0
    return without_rules(book, np.repeat(holds, np.diff(book.table.first_rule)))


def without_rules(book: Rulebook, unwanted: Array) -> Rulebook:
    """unwanted[rule] says whether it goes. The others keep their probabilities."""
    return _with_only(book, np.flatnonzero(~unwanted), np.arange(len(unwanted)), book.sources.size)


def side_counts(book: Rulebook) -> Array:
    """[source side] how often it was seen."""
    notes = book.notes[book.table.first_rule[:-1]]
    return _smoothed(notes["count"]) / notes["forward"]


def _smoothed(counts: Array) -> Array:
    return counts.astype(float) - DISCOUNT * np.minimum(counts, 1)


def _look_up(keys: Array, values: Array, wanted: Array, default: float) -> Array:
    """A value for each wanted key, among keys in any order."""
    order = np.argsort(keys)
    return pick(values[order], find_sorted(keys[order], wanted), default)


def _templates(table: RuleTable) -> Ragged:
    """[rule] its symbols as they are stored."""
    lengths = table.shapes["length"][table.rules["shape"]].astype(np.int64)
    return Ragged(offsets(lengths), table.symbols[ranges(table.rules["first_symbol"], lengths)])


def digests(rows: Ragged) -> Array:
    """For each row, the sum of a 64-bit hash of each value with its place."""
    places = np.arange(len(rows.values)) - rows.starts[rows.owners]
    hashes = pair_keys(places + 1, rows.values).view(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        hashes *= np.uint64(multiplier)
        hashes ^= hashes >> np.uint64(31)
    sums = np.append(0, np.cumsum(hashes.view(np.int64)))
    return np.diff(sums[rows.starts])


def _end_to_end(one: Rulebook, other: Rulebook) -> Rulebook:
    """The two as one book, whose keys are no longer in order."""
    first, second = one.table, other.table
    rules, notes = second.rules.copy(), other.notes.copy()
    rules["first_symbol"] += len(first.symbols)
    rules["shape"] += len(first.shapes)
    notes["labels"] += len(one.labels)
    second = second._replace(
        first_rule=second.first_rule[1:] + len(first.rules),
        first_preference=second.first_preference[1:] + len(first.preferences),
        rules=rules,
    )
    return Rulebook(
        table=RuleTable._make(map(_joined, first, second)),
        notes=_joined(one.notes, notes),
        sources=Ragged.join([one.sources, other.sources]),
        labels=_joined(one.labels, other.labels),
    )


def _joined(first: Array, second: Array) -> Array:
    """Records keep their padding, which np.concatenate would otherwise take out."""
    return np.concatenate([first, second], dtype=first.dtype if first.dtype.names else None)


def _with_only(book: Rulebook, kept: Array, heirs: Array, old_sides: int) -> Rulebook:
    """A book of these rules, which are in the order of their source sides' keys.

    heirs[rule] gets its preferences, or is -1. The first `old_sides` source sides are the old.
    """
    table = book.table
    side_of = np.repeat(np.arange(len(table.keys)), np.diff(table.first_rule))[kept]
    keys = distinct(table.keys[side_of])
    first_rule = np.append(table.keys[side_of].searchsorted(keys), len(kept))
    rules = table.rules[kept]
    lengths = table.shapes["length"][rules["shape"]].astype(np.int64)
    places = ranges(rules["first_symbol"], lengths)
    rules["first_symbol"] = offsets(lengths)[:-1]

    rows = np.full(len(table.rules), -1)
    rows[kept] = np.arange(len(kept))
    first_preference, preferences = _preferences(
        table, pick(rows, heirs, -1), first_rule, old_sides
    )
    sources = book.sources.take(side_of[first_rule[:-1]])
    table = RuleTable(
        keys=keys,
        first_rule=first_rule.astype(np.int32),
        first_preference=first_preference.astype(np.int32),
        rules=rules,
        shapes=table.shapes,
        symbols=as_symbols(table.symbols[places].astype(np.int64) - SYMBOL_SHIFT),
        links=table.links[places],
        preferences=preferences,
        doubtful=table.doubtful[kept],
        orientations=table.orientations[kept] if len(table.orientations) else table.orientations,
    )
    sources = sources._replace(starts=sources.starts.astype(np.int32))
    return Rulebook(table, book.notes[kept], sources, book.labels)


def _preferences(
    table: RuleTable, rows: Array, first_rule: Array, old_sides: int
) -> tuple[Array, Records]:
    """`first_preference` and `preferences`, where each of the table's rules moves to rows[rule]."""
    owners = np.repeat(np.arange(len(table.keys), dtype=np.int32), np.diff(table.first_preference))
    rules = rows[table.first_rule[owners] + table.preferences["rank"]]
    alive = np.flatnonzero(rules >= 0)
    rules, listed = rules[alive], table.preferences[alive]
    sides = np.repeat(np.arange(len(first_rule) - 1), np.diff(first_rule))[rules]
    contexts, is_new = pair_keys(sides, listed["key"]), owners[alive] >= old_sides
    ranks, shares = rules - first_rule[sides], listed["share"]

    has_new = np.zeros(len(first_rule), bool)
    has_new[sides[is_new]] = True
    mixed = has_new[sides]
    pooled = _pooled(contexts[mixed], ranks[mixed], shares[mixed], is_new[mixed])
    contexts, ranks, shares = (
        np.append(column[~mixed], more)
        for column, more in zip((contexts, ranks, shares), pooled, strict=True)
    )
    order = np.argsort(contexts, kind="stable")
    order = order[ranks[order] < SHARE_UNIT]
    sides, keys = split_keys(contexts[order])
    listed = np.zeros(len(order), PREFERENCE)
    listed["key"], listed["rank"], listed["share"] = keys, ranks[order], shares[order]
    return offsets(np.bincount(sides, minlength=len(first_rule) - 1)), listed


def _pooled(contexts: Array, ranks: Array, shares: Array, is_new: Array) -> tuple[Array, ...]:
    """One share for each context and rank, from the old book's and the new one's.

    share = count / (n + TRUST * k), so a context's k shares and what they leave give that divisor.
    """
    contexts, context_of = np.unique(contexts, return_inverse=True)
    groups, size = 2 * context_of + is_new, 2 * len(contexts)
    left = np.maximum(1 - np.bincount(groups, shares, size) / SHARE_UNIT, 1 / SHARE_UNIT)
    divisors = TRUST * np.bincount(groups, minlength=size) / left
    weights = divisors[groups] / divisors.reshape(-1, 2).sum(axis=1)[context_of]
    pairs, which = np.unique(pair_keys(context_of, ranks), return_inverse=True)
    numbers, ranks = split_keys(pairs)
    pooled = np.maximum(np.rint(np.bincount(which, shares * weights, len(pairs))), 1)
    return contexts[numbers], ranks, pooled.astype(np.uint16)
