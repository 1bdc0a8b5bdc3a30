"""Which of a source side's rules to try in a context, and their features."""

import math
from typing import NamedTuple

import numpy as np

from tree2str.channel.leaves import FEATURES as CHANNEL_FEATURES
from tree2str.runtime.arrays import Array, Ragged, Records
from tree2str.runtime.jit import step
from tree2str.search.hypergraph import Rules
from tree2str.systems.rules.table import (
    CONTEXT_COUNT,
    COST_UNIT,
    SHARE_UNIT,
    SYMBOL_SHIFT,
    RuleTable,
)

GENERAL_TRIED = 20
MOST_TRIED = GENERAL_TRIED + CONTEXT_COUNT * 10
_LEAST_REST = 1e-4

FEATURES = (
    *CHANNEL_FEATURES,
    "rules",
    "rule",
    "rule_inverse",
    "lexical",
    "lexical_inverse",
    "seen_once",
    "seen_twice",
    "rule_insertions",
    "rule_deletions",
    "relaxed",
    "in_labels",
    "in_parent",
    "in_left",
    "in_right",
    "in_below",
    "order",
    "channel",
)
_WORDS, _FIRST, _IN_CONTEXT = map(FEATURES.index, ("words", "rules", "in_labels"))


class Choice(NamedTuple):
    """The rules picked for one match."""

    rules: Array  # rows of the table
    shares: Array  # [picked, context]
    chances: Array  # [picked] p(target | source)
    rests: Array  # [context] the probability that the shares leave
    log_rests: Array
    least: float  # how well supported a rule must be, as a share of the best one's support

    @classmethod
    def empty(cls, least: float = 0.0) -> "Choice":
        picked = np.empty(MOST_TRIED, np.int64), np.empty((MOST_TRIED, CONTEXT_COUNT))
        rests, log_rests = np.empty((2, CONTEXT_COUNT))
        return cls(*picked, np.empty(MOST_TRIED), rests, log_rests, least)


def most_chosen(table: RuleTable, sides: Array) -> Array:
    """How many rules `choose` may pick for each source side."""
    return np.minimum(table.first_rule[sides + 1] - table.first_rule[sides], MOST_TRIED)


@step
def choose(table: RuleTable, side: int, keys: Array, choice: Choice) -> int:
    """Pick the commonest rules and those that each context key prefers. Returns how many."""
    first = table.first_rule[side]
    general = count = min(table.first_rule[side + 1] - first, GENERAL_TRIED)
    for picked in range(count):
        _pick(choice, picked, first + picked)
    for context in range(CONTEXT_COUNT):
        choice.rests[context] = 1.0
        end = table.first_preference[side + 1]
        for index in range(_first_preference(table, side, keys[context]), end):
            preference = table.preferences[index]
            if preference.key != keys[context] or count == len(choice.rules):
                break
            picked = min(preference.rank, general)
            while picked < count and choice.rules[picked] != first + preference.rank:
                picked += 1
            if picked == count:
                _pick(choice, picked, first + preference.rank)
                count += 1
            choice.shares[picked, context] = preference.share / SHARE_UNIT
            choice.rests[context] -= preference.share / SHARE_UNIT
        choice.log_rests[context] = math.log(max(choice.rests[context], _LEAST_REST))
    return _keep_likely(table, choice, count)


@step
def _keep_likely(table: RuleTable, choice: Choice, count: int) -> int:
    best, kept = 0.0, 0
    for picked in range(count):
        choice.chances[picked] = math.exp(-COST_UNIT * table.rules[choice.rules[picked]].forward)
        best = max(best, _support(choice, picked))
    for picked in range(count):
        if _support(choice, picked) >= choice.least * best:
            choice.rules[kept], choice.chances[kept] = choice.rules[picked], choice.chances[picked]
            for context in range(CONTEXT_COUNT):
                choice.shares[kept, context] = choice.shares[picked, context]
            kept += 1
    return kept


@step
def _support(choice: Choice, picked: int) -> float:
    support = choice.chances[picked]
    for context in range(CONTEXT_COUNT):
        support += choice.shares[picked, context]
    return support


@step
def _pick(choice: Choice, picked: int, rule: int) -> None:
    choice.rules[picked] = rule
    for context in range(CONTEXT_COUNT):
        choice.shares[picked, context] = 0.0


@step
def _first_preference(table: RuleTable, side: int, key: int) -> int:
    low, high = table.first_preference[side], table.first_preference[side + 1]
    while low < high:
        middle = (low + high) >> 1
        if table.preferences[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@step
def shape_of(table: RuleTable, rule: int) -> Records:
    return table.shapes[table.rules[rule].shape]


@step
def write_features(table: RuleTable, choice: Choice, picked: int, arity: int, row: Array) -> None:
    """Fill a row of FEATURES, from `rules` to the last context, for a rule with `arity` slots."""
    rule, shape = table.rules[choice.rules[picked]], shape_of(table, choice.rules[picked])
    for feature in range(len(row)):
        row[feature] = 0.0
    row[_WORDS] = shape.length - arity
    row[_FIRST] = 1.0
    row[_FIRST + 1] = -COST_UNIT * rule.forward
    row[_FIRST + 2] = -COST_UNIT * rule.backward
    row[_FIRST + 3] = -COST_UNIT * rule.lexical
    row[_FIRST + 4] = -COST_UNIT * rule.inverse_lexical
    row[_FIRST + 5] = shape.seen == 1
    row[_FIRST + 6] = shape.seen == 2
    row[_FIRST + 7] = shape.inserted
    row[_FIRST + 8] = shape.deleted
    row[_FIRST + 9] = choice.shares[picked, 0] == 0
    for context in range(CONTEXT_COUNT):
        row[_IN_CONTEXT + context] = choice.log_rests[context]
        if choice.shares[picked, context] > 0:
            odds = choice.shares[picked, context] / choice.chances[picked]
            row[_IN_CONTEXT + context] = math.log(odds + max(choice.rests[context], _LEAST_REST))


@step
def write_rule(
    table: RuleTable, choice: Choice, picked: int, arity: int, rules: Rules, row: int
) -> None:
    """A picked rule as the table has it."""
    write_features(table, choice, picked, arity, rules.features[row])
    write_template(table, choice.rules[picked], rules.templates, row)
    rules.origins[row].row = choice.rules[picked]


@step
def write_template(table: RuleTable, rule: int, templates: Ragged, row: int) -> None:
    length, at = shape_of(table, rule).length, templates.starts[row]
    templates.starts[row + 1] = copy_symbols(table, rule, 0, length, templates.values, at)


@step
def copy_symbols(table: RuleTable, rule: int, start: int, end: int, out: Array, at: int) -> int:
    """Write part of a rule's template at `at`, and return where it ends."""
    first = table.rules[rule].first_symbol
    for place in range(start, end):
        out[at + place - start] = table.symbols[first + place] - SYMBOL_SHIFT
    return at + end - start
