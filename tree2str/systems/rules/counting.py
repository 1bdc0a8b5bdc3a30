"""From all the instances of some source sides to their rules, smoothed."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import (
    Array,
    Ragged,
    Records,
    among_best,
    offsets,
    pair_keys,
    split_keys,
    unique_rows,
)
from tree2str.runtime.hashing import number_keys
from tree2str.systems.rules.examples import CAREFUL, Pace
from tree2str.systems.rules.table import (
    CONTEXT_COUNT,
    LABELS,
    MAX_SOURCE,
    NO_CONTEXT,
    NOTE,
    PREFERENCE,
    SHARE_UNIT,
    Rulebook,
    RuleTable,
    as_cost,
    as_rules,
    as_symbols,
)

#: Taken from each rule's count, since most rules are seen once and by chance.
DISCOUNT = 0.6
#: A context with n instances of k different rules keeps n / (n + TRUST * k) for itself.
TRUST = 2.0
#: How many rules a source side keeps on their own count, and for each of its contexts.
GENERAL_RULES = 20
CONTEXT_RULES = 10
#: The weights of one occurrence's instances add up to 1, but for rounding.
ONCE = 1.01


class Pruning(NamedTuple):
    """What is too rare to keep."""

    least: tuple[int, ...]  # [symbols - 1] how often a source side must occur; the last is for more
    #: Whether to drop a rule that is seen once, if it is doubtful or is not among its source side's
    #: commonest.
    thin: bool = False
    #: Whether also to drop, if seen once, a rule with two variables among four symbols or more, and
    #: the labels of a source side with two variables.
    sparse: bool = False
    #: Whether, being sparse, also to drop a rule that is seen once, if its source side has several
    #: symbols and a commoner rule.
    strict: bool = False
    #: Whether to count no context but labels, since a direct model judges the others.
    labels_only: bool = False
    #: Which instances a direct model learns from.
    pace: Pace = CAREFUL


class Counted(NamedTuple):
    """Part of a book. Its rules still lack `backward`."""

    book: Rulebook
    smoothed: Array  # [rule] its count, less the discount
    rule_targets: Array  # [rule] the key of its target side
    targets: Array  # the keys of the target sides seen here, even in rules that were not kept
    target_counts: Array
    instance_rules: Array  # [instance] its rule, or -1 if that was not kept


class _Preferences(NamedTuple):
    rules: Array
    keys: Array
    shares: Array
    evidence: Array  # how often the source side had that context


def count_rules(instances: Records, pruning: Pruning) -> Counted:
    """The rules of some source sides, from all their INSTANCE records.

    p(target | source) = (count - DISCOUNT * min(count, 1)) / count of the source side
    """
    keys, side_of = np.unique(instances["source_key"], return_inverse=True)
    weights = instances["weight"].astype(float)
    least = np.take(pruning.least, instances["source_length"] - 1, mode="clip")
    rows = np.flatnonzero((np.bincount(side_of, weights)[side_of] > least - 0.5) | (least <= 1))
    used = np.bincount(side_of[rows], minlength=len(keys)) > 0
    keys, side_of, weights = keys[used], (np.cumsum(used) - 1)[side_of[rows]], weights[rows]
    target_keys, target_of = number_keys(instances["target_key"][rows])
    pairs, rule_of = number_keys(pair_keys(side_of, target_of))
    sides, targets = split_keys(pairs)
    counts = np.bincount(rule_of, weights).astype(float)

    contexts = instances["contexts"][rows]
    preferences, label_counts = _count_contexts(
        contexts, weights, rule_of, sides, counts, pruning.labels_only
    )
    wanted = among_best(sides, counts, GENERAL_RULES)
    wanted[preferences.rules] |= counts[preferences.rules] > (ONCE if pruning.thin else 0)
    two_variables = np.zeros(len(counts), bool)
    if pruning.sparse:
        some = np.empty(len(counts), int)  # [rule] one of its instances
        some[rule_of] = rows
        repeated, lengths = counts > ONCE, instances["source_length"][some]
        two_variables = instances["anchors"][some, MAX_SOURCE + 1] >= 0
        wanted &= repeated | ~two_variables | (lengths < 4)
        if pruning.strict:
            outdone = np.bincount(sides, repeated)[sides] > 0
            wanted &= repeated | (lengths == 1) | ~outdone
    attested = (preferences.evidence > ONCE) | ~two_variables[preferences.rules]
    listed = wanted[preferences.rules] & attested
    preferences = _Preferences._make(column[listed] for column in preferences)
    kept = np.flatnonzero(wanted)
    # Positive floats sort as their bits do.
    rarity = ~counts[kept].astype(np.float32).view(np.int32)
    kept = kept[np.argsort(pair_keys(sides[kept], rarity), kind="stable")]
    used = np.bincount(sides[kept], minlength=len(keys)) > 0
    side_counts = np.bincount(sides, counts)[sides]
    keys, sides = keys[used], (np.cumsum(used) - 1)[sides]
    first_rule = offsets(np.bincount(sides[kept], minlength=len(keys)))

    # Each rule takes its details from an instance with its commonest labels and likeliest links.
    typical = (instances["lexical"] + instances["inverse_lexical"])[rows] + 10 * np.log(
        label_counts
    )
    examples = np.take(instances, rows[_best_of(rule_of, typical)[kept]])
    templates = _filled(examples["target"], examples["target_length"])
    rules, shapes = as_rules(examples, counts[kept], templates.lengths)
    smoothed, notes = (counts - DISCOUNT * np.minimum(counts, 1))[kept], np.zeros(len(kept), NOTE)
    notes["count"] = counts[kept]
    notes["forward"] = smoothed / side_counts[kept]
    whole = (instances["source_hidden"] == 0) | (instances["target_hidden"] == 0)
    notes["whole"] = np.bincount(rule_of, whole[rows])[kept] > 0
    labels, notes["labels"] = unique_rows(examples["labels"])
    rules["forward"] = as_cost(np.log(notes["forward"]))

    ranks = np.zeros(len(sides), np.int64)
    ranks[kept] = np.arange(len(kept)) - first_rule[sides[kept]]
    first_preference, listed = _list_preferences(preferences, sides, ranks, len(keys))
    sources = _filled(
        examples["source"][first_rule[:-1]], examples["source_length"][first_rule[:-1]]
    )
    orientations = _count_orientations(instances["orientations"][rows], weights, rule_of, kept)
    table = RuleTable(
        keys=keys,
        first_rule=first_rule,
        first_preference=first_preference,
        rules=rules,
        shapes=shapes,
        symbols=as_symbols(templates.values),
        links=_filled(examples["links"], examples["target_length"]).values,
        preferences=listed,
        orientations=orientations,
        doubtful=np.zeros(len(rules), bool),
    )
    book, target_counts = Rulebook(table, notes, sources, labels), np.bincount(targets, counts)
    places, instance_rules = np.full(len(counts), -1), np.full(len(instances), -1)
    places[kept] = np.arange(len(kept))
    instance_rules[rows] = places[rule_of]
    rule_targets = target_keys[targets[kept]]
    return Counted(book, smoothed, rule_targets, target_keys, target_counts, instance_rules)


def _count_contexts(
    contexts: Array,
    weights: Array,
    rule_of: Array,
    sides: Array,
    rule_counts: Array,
    labels_only: bool,
) -> tuple[_Preferences, Array]:
    """Every context's preferences, and how often each instance's rule has its labels.

    Only labels are noted for a source side that has one translation.
    """
    ambiguous = np.flatnonzero((np.bincount(sides) > 1)[sides][rule_of])
    tie_breaks, parts = 1e-3 * np.log(rule_counts), []
    for context in [LABELS] if labels_only else range(CONTEXT_COUNT):
        chosen = slice(None) if context == LABELS else ambiguous
        pairs, which = number_keys(pair_keys(rule_of[chosen], contexts[chosen, context]))
        counts = np.bincount(which, weights[chosen])
        if context == LABELS:
            label_counts = counts[which]
        rules, keys = split_keys(pairs)
        groups = number_keys(pair_keys(sides[rules], keys))[1]
        shares = counts / np.bincount(groups, counts + TRUST * np.minimum(counts, 1))[groups]
        kept = among_best(groups, counts + tie_breaks[rules], CONTEXT_RULES) & (keys != NO_CONTEXT)
        evidence = np.bincount(groups, counts)[groups]
        parts.append((rules[kept], keys[kept], shares[kept], evidence[kept]))
    return _Preferences(*map(np.concatenate, zip(*parts, strict=True))), label_counts


def _count_orientations(seen: Array, weights: Array, rule_of: Array, kept: Array) -> Array:
    """RuleTable.orientations for the kept rules, from INSTANCE.orientations."""
    if not seen.any():
        return np.zeros((0, 2, 3), np.float32)
    size = 4 * (rule_of.max() + 1)
    counts = [np.bincount(4 * rule_of + side, weights, size).reshape(-1, 4) for side in seen.T]
    return np.stack(counts, axis=1)[kept, :, 1:].astype(np.float32, order="C")


def _list_preferences(
    preferences: _Preferences, sides: Array, ranks: Array, side_count: int
) -> tuple[Array, Records]:
    """RuleTable's `first_preference` and `preferences`."""
    rules, keys, shares, _ = (
        column[ranks[preferences.rules] < SHARE_UNIT] for column in preferences
    )
    order = np.argsort(pair_keys(sides[rules], keys), kind="stable")
    listed = np.zeros(len(order), PREFERENCE)
    listed["key"], listed["rank"] = keys[order], ranks[rules[order]]
    listed["share"] = np.maximum(shares[order] * SHARE_UNIT, 1)
    return offsets(np.bincount(sides[rules], minlength=side_count)), listed


def _best_of(groups: Array, scores: Array) -> Array:
    """For each group, the first index with its highest score."""
    best = np.full(groups.max(initial=-1) + 1, -np.inf)
    np.maximum.at(best, groups, scores)
    winners = np.flatnonzero(scores == best[groups])
    first = np.full(len(best), len(scores))
    np.minimum.at(first, groups[winners], winners)
    return first


def _filled(rows: Array, lengths: Array) -> Ragged:
    """The used part of each row."""
    return Ragged(offsets(lengths), rows[np.arange(rows.shape[1]) < lengths[:, None]])
