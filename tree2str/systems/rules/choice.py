"""Which of a source side's rules to try in a context, and their features."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.jit import step
from tree2str.search.hypergraph import Room, Rules
from tree2str.systems.rules.direct import (
    DROPPED,
    LINKED,
    MOST_EVENTS,
    WEIGHT_UNIT,
    Scorer,
    find_events,
    forget_events,
    is_crowded,
)
from tree2str.systems.rules.table import (
    ANCHOR_COUNT,
    BELOW,
    CONTEXT_COUNT,
    COST_UNIT,
    LABELS,
    LEFT,
    PARENT,
    RIGHT,
    SHARE_UNIT,
    SYMBOL_SHIFT,
    RuleTable,
)

GENERAL_TRIED = 20
MOST_TRIED = GENERAL_TRIED + CONTEXT_COUNT * 10
_LEAST_REST = 1e-4

#: What `write_rule_features` writes.
RULE_FEATURES = (
    *("rules", "rule", "rule_inverse", "lexical", "lexical_inverse"),
    *("seen_once", "seen_twice", "rule_insertions", "rule_deletions"),
)
#: The direct model's log p(rule | side, sentence) / p(rule | side), and the parts of its score.
DIRECT_FEATURES = ("direct", "direct_linked", "direct_inserted", "direct_dropped")
_GAIN, _LINKED, _INSERTED, _DROPPED = range(len(DIRECT_FEATURES))
#: A model without a direct model has the gains of four counted contexts in those columns.
COUNTED_FEATURES = ("in_parent", "in_left", "in_right", "in_below")
#: What `write_tree_contexts` writes.
TREE_CONTEXTS = ("in_labels", *DIRECT_FEATURES)


class Choice(NamedTuple):
    """The rules picked for one match."""

    rules: Array  # rows of the table
    shares: Array  # [picked, context]
    probabilities: Array  # [picked] p(target | source)
    supports: Array  # [picked] that, as the direct model has it if there is one, plus its shares
    direct: Array  # [picked, feature] DIRECT_FEATURES, or zeros
    rests: Array  # [context] the probability that the shares leave
    log_rests: Array
    anchors: Array  # the match's, as tokens of the batch
    slots: Array  # for `find_events`
    least: float  # how well supported a rule must be, as a share of the best one's support

    @classmethod
    def empty(cls, least: float = 0.0, contexts: int = CONTEXT_COUNT) -> "Choice":
        """Only the first so many contexts will be looked up."""
        return cls(
            rules=np.empty(MOST_TRIED, np.int64),
            shares=np.empty((MOST_TRIED, contexts)),
            probabilities=np.empty(MOST_TRIED),
            supports=np.empty(MOST_TRIED),
            direct=np.zeros((MOST_TRIED, len(DIRECT_FEATURES))),
            rests=np.empty(contexts),
            log_rests=np.empty(contexts),
            anchors=np.empty(ANCHOR_COUNT, int),
            slots=np.empty(MOST_EVENTS, int),
            least=least,
        )

    @classmethod
    def in_tree(cls, least: float, scorer: Scorer) -> "Choice":
        """For `choose_in_tree`. A table that has a direct model counts only the labels."""
        return cls.empty(least, LABELS + 1 if len(scorer.model.weights) else CONTEXT_COUNT)


def feature_names(names: Iterable[str], *, has_direct: bool) -> tuple[str, ...]:
    """What a model calls these columns of its system's layout."""
    if has_direct:
        return tuple(names)
    counted = dict(zip(DIRECT_FEATURES, COUNTED_FEATURES, strict=True))
    return tuple(counted.get(name, name) for name in names)


def most_chosen(table: RuleTable, sides: Array) -> Array:
    """How many rules `choose` may pick for each source side."""
    return np.minimum(table.first_rule[sides + 1] - table.first_rule[sides], MOST_TRIED)


@step
def choose(table: RuleTable, side: int, keys: Array, choice: Choice) -> int:
    """Pick the commonest rules and those that each context key prefers. Returns how many."""
    return _keep_likely(table, choice, _pick_all(table, side, keys, choice))


@step
def choose_in_tree(table: RuleTable, side: int, keys: Array, scorer: Scorer, choice: Choice) -> int:
    """Likewise, with the direct model's judgement of them at `choice.anchors`."""
    count = _pick_all(table, side, keys, choice)
    if len(scorer.model.weights):
        _judge(table, count, scorer, choice)
    return _keep_likely(table, choice, count)


@step
def _judge(table: RuleTable, count: int, scorer: Scorer, choice: Choice) -> None:
    """Fill in `direct` and `supports`. The picked rules share the probability that they had.

    A source word is translated or dropped once, but any number of rules can add a word beside it.
    So an added word counts as log(2 * sigmoid(score)), which is too little to pay for it twice.
    """
    if is_crowded(scorer):
        forget_events(scorer)
    before = after = 0.0
    for picked in range(count):
        if table.doubtful[choice.rules[picked]]:
            continue
        direct = choice.direct[picked]
        for feature in range(len(direct)):
            direct[feature] = 0.0
        size = find_events(table, choice.rules[picked], choice.anchors, scorer, choice.slots)
        for slot in choice.slots[:size]:
            role, score = scorer.events[slot].role, WEIGHT_UNIT * scorer.events[slot].score
            direct[_GAIN] += score
            if role == LINKED:
                direct[_LINKED] += score
            elif role == DROPPED:
                direct[_DROPPED] += score
            else:
                direct[_INSERTED] += math.log(2 / (1 + math.exp(-score)))
        choice.supports[picked] *= math.exp(direct[_GAIN])
        before += choice.probabilities[picked]
        after += choice.supports[picked]
    normaliser = after / before if before else 1.0
    log_normaliser = math.log(normaliser)
    for picked in range(count):
        choice.direct[picked, _GAIN] -= log_normaliser
        choice.supports[picked] /= normaliser


@step
def _pick_all(table: RuleTable, side: int, keys: Array, choice: Choice) -> int:
    """The commonest rules and those that each context key prefers, doubtful or not."""
    first = table.first_rule[side]
    general = count = min(table.first_rule[side + 1] - first, GENERAL_TRIED)
    for picked in range(count):
        _pick(choice, picked, first + picked)
    for context in range(len(choice.rests)):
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
    for picked in range(count):
        cost = table.rules[choice.rules[picked]].forward
        choice.probabilities[picked] = choice.supports[picked] = math.exp(-COST_UNIT * cost)
    return count


@step
def _keep_likely(table: RuleTable, choice: Choice, count: int) -> int:
    """Keep the picked rules with `least` of the best one's support, but no doubtful one.

    Returns how many.
    """
    best, kept = 0.0, 0
    for picked in range(count):
        for context in range(len(choice.rests)):
            choice.supports[picked] += choice.shares[picked, context]
        if not table.doubtful[choice.rules[picked]]:
            best = max(best, choice.supports[picked])
    for picked in range(count):
        doubtful = table.doubtful[choice.rules[picked]]
        if not doubtful and choice.supports[picked] >= choice.least * best:
            choice.rules[kept] = choice.rules[picked]
            choice.probabilities[kept] = choice.probabilities[picked]
            for context in range(len(choice.rests)):
                choice.shares[kept, context] = choice.shares[picked, context]
            for feature in range(choice.direct.shape[1]):
                choice.direct[kept, feature] = choice.direct[picked, feature]
            kept += 1
    return kept


@step
def _pick(choice: Choice, picked: int, rule: int) -> None:
    """Put a rule in a row of the choice, with no shares yet."""
    choice.rules[picked] = rule
    for context in range(len(choice.rests)):
        choice.shares[picked, context] = 0.0


@step
def has_preferences(table: RuleTable, side: int, key: int) -> bool:
    """Whether the context with this key prefers any of a source side's rules."""
    index = _first_preference(table, side, key)
    return index < table.first_preference[side + 1] and table.preferences[index].key == key


@step
def _first_preference(table: RuleTable, side: int, key: int) -> int:
    """By bisection, a source side's first preference whose key is not below this one."""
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
    """A rule's SHAPE record."""
    return table.shapes[table.rules[rule].shape]


@step
def start_rule(room: Room, row: int, rule: int) -> Records:
    """Give a row of the room its origin, a rule or -1, and return its features, all zero."""
    for feature in range(room.rules.features.shape[1]):
        room.rules.features[row, feature] = 0.0
    room.rules.origins[row].row = rule
    return room.features[row]


@step
def write_rule_features(table: RuleTable, rule: int, features: Records) -> None:
    """RULE_FEATURES, which do not depend on the context."""
    costs, shape = table.rules[rule], shape_of(table, rule)
    features.rules = 1.0
    features.rule = -COST_UNIT * costs.forward
    features.rule_inverse = -COST_UNIT * costs.backward
    features.lexical = -COST_UNIT * costs.lexical
    features.lexical_inverse = -COST_UNIT * costs.inverse_lexical
    features.seen_once = shape.seen == 1
    features.seen_twice = shape.seen == 2
    features.rule_insertions = shape.inserted
    features.rule_deletions = shape.deleted


@step
def context_gain(choice: Choice, picked: int, context: int) -> float:
    """log p(target | source, context) / p(target | source), where

    p(target | source, context) = the rule's share + the context's rest * p(target | source)
    """
    if choice.shares[picked, context] == 0:
        return choice.log_rests[context]
    ratio = choice.shares[picked, context] / choice.probabilities[picked]
    return math.log(ratio + max(choice.rests[context], _LEAST_REST))


@step
def write_tree_contexts(choice: Choice, picked: int, scorer: Scorer, features: Records) -> None:
    """TREE_CONTEXTS, or with COUNTED_FEATURES in their place if there is no direct model."""
    features.in_labels = context_gain(choice, picked, LABELS)
    if len(scorer.model.weights):
        features.direct = choice.direct[picked, _GAIN]
        features.direct_linked = choice.direct[picked, _LINKED]
        features.direct_inserted = choice.direct[picked, _INSERTED]
        features.direct_dropped = choice.direct[picked, _DROPPED]
    else:
        features.direct = context_gain(choice, picked, PARENT)
        features.direct_linked = context_gain(choice, picked, LEFT)
        features.direct_inserted = context_gain(choice, picked, RIGHT)
        features.direct_dropped = context_gain(choice, picked, BELOW)


@step
def write_template(table: RuleTable, rule: int, rules: Rules, row: int) -> None:
    """Make a rule's whole template, with its links, that of a row."""
    length, starts = shape_of(table, rule).length, rules.templates.starts
    starts[row + 1] = copy_symbols(table, rule, 0, length, rules, starts[row])


@step
def copy_symbols(table: RuleTable, rule: int, start: int, end: int, rules: Rules, at: int) -> int:
    """Write part of a rule's template, with its links, at `at`. Returns where it ends."""
    first = table.rules[rule].first_symbol
    for place in range(start, end):
        rules.templates.values[at + place - start] = table.symbols[first + place] - SYMBOL_SHIFT
        rules.links[at + place - start] = table.links[first + place]
    return at + end - start
