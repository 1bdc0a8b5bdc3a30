"""The edges that a table of treelets gives a sentence.

Word w has three forest nodes: 3w is the word alone, by the channel model's table or a guess;
3w + 1 is its subtree; and 3w + 2 is its subtree with a wildcard's words around it. A treelet's
edge has a tail for each dependent that it leaves uncovered, and a rule for each translation in
each of the best few orders. A dependent is placed around its own head's words, which may lie
inside the treelet.
"""

from typing import NamedTuple

import numpy as np

from tree2str.order.arrangements import BEAM, Arrangements, arrange
from tree2str.runtime.arrays import Array, Ragged, Records
from tree2str.runtime.hashing import extend, find_keys
from tree2str.runtime.jit import kernel, step
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Room, Rules
from tree2str.systems.rules.choice import (
    RULE_FEATURES,
    TREE_CONTEXTS,
    Choice,
    choose_in_tree,
    copy_symbols,
    most_chosen,
    shape_of,
    start_rule,
    write_rule_features,
    write_template,
    write_tree_contexts,
)
from tree2str.systems.rules.direct import Scorer
from tree2str.systems.rules.table import COST_UNIT, LABELS, MAX_TARGET, RuleTable
from tree2str.systems.treelet.questions import Asking, spoils_question
from tree2str.systems.treelet.shapes import (
    MAX_SIZE,
    Family,
    branch_extent,
    member,
    treelets,
    write_anchors,
)
from tree2str.systems.treelet.wildcards import is_safe

LAYOUT = Layout(
    *("translate", "inverse", "words", "deletions", "unlearned", "spelling", "guess"),
    *RULE_FEATURES,
    "relaxed",
    *TREE_CONTEXTS,
    *("order", "channel", "wildcard", "wildcard_words"),
)
ALONE, SUBTREE, WRAPPED = 0, 1, 2

#: The most orders tried for a translation, and how far their gain may fall below the best's.
ORDERS_TRIED = 6
MAX_LOSS = 4.0
#: A rule is tried if it has this share of the best one's support, over the root of the beam.
SUPPORT = 0.1

_BARE = -1  # the rule of a word that no treelet translates


class _Work(NamedTuple):
    family: Family
    gains: Array
    grammatical: Array
    asking: Asking
    arrangements: Arrangements
    orders: Array  # like Arrangements.words, changed to agree with the current rule
    scores: Array  # [treelet word, order] its gain, or minus infinity once it is spent
    chosen: Array  # [treelet word] the order in use
    keys: Array  # [treelet word] where the rule puts it, among its family
    slots: Array  # [word] its tail
    stack: Array  # for `_write_template`
    digests: Array  # of the current rule's templates so far


class _Bundles(NamedTuple):
    """Edges but for their rules: a bundle for each treelet."""

    heads: Array
    tails: Ragged
    sizes: Array


def match_treelets(
    table: RuleTable,
    family: Family,
    gains: Array,
    scorer: Scorer,
    *,
    grammatical: Array,
    asking: Asking,
    beam: int,
) -> Edges:
    """The edges of every treelet and safe wildcard that matches.

    `gains` is from OrderModel.gains, and `grammatical` from `grammatical_words`.
    """
    found = treelets(family)
    sides, is_wildcard = find_keys(table.keys, found["digest"]), found["size"] == 0
    # Every word is also a treelet that takes its translation from the node of the word alone.
    kept = np.flatnonzero((sides >= 0) | is_wildcard)
    taken = np.concatenate([kept, np.flatnonzero(is_wildcard)])
    found, sides = found.take(taken), sides[taken]
    bare, sides[len(kept) :] = found[len(kept) :], _BARE
    bare["size"], bare["words"][:, 0], bare["parents"] = 1, bare["root"], -1

    inside = np.arange(MAX_SIZE) < found["size"][:, None]
    widths = family.dependents.lengths[found["words"]].sum(axis=1, where=inside) + 1
    rules = np.maximum(most_chosen(table, sides), 1)
    rules = (rules + 1) * np.where(widths > 1, ORDERS_TRIED, 1)
    room = Room.of(LAYOUT, rules=rules.sum(), symbols=rules @ (widths + MAX_TARGET))
    out = _Bundles(
        heads=np.empty(len(found), int),
        tails=Ragged(np.zeros(len(found) + 1, int), np.empty(widths.sum(), int)),
        sizes=np.empty(len(found), int),
    )
    arrangements = arrange(family.dependents, gains)
    work = _Work(
        family=family,
        gains=gains,
        grammatical=grammatical,
        asking=asking,
        arrangements=arrangements,
        orders=np.empty_like(arrangements.words),
        scores=np.empty((MAX_SIZE, BEAM)),
        chosen=np.empty(MAX_SIZE, int),
        keys=np.empty(MAX_SIZE, int),
        slots=np.empty(len(gains), int),
        stack=np.empty(len(gains) + MAX_SIZE, int),
        digests=np.empty(ORDERS_TRIED, int),
    )
    choice = Choice.in_tree(SUPPORT / beam**0.5, scorer)
    written = room.written(_match(table, found, sides, scorer, choice, work, out, room), "treelet")
    written.origins["kind"][written.origins["row"] == _BARE] = b"attach"
    tails = Ragged(out.tails.starts, out.tails.values[: out.tails.starts[-1]])
    words = np.where(inside & (sides != _BARE)[:, None], found["words"], -1)
    return Edges(out.heads, tails, out.sizes, written, words)


@kernel
def _match(
    table: RuleTable,
    found: Records,
    sides: Array,
    scorer: Scorer,
    choice: Choice,
    work: _Work,
    out: _Bundles,
    room: Room,
) -> int:
    """Write each treelet's bundle and its rules. Returns how many rules there are."""
    count = 0
    for index in range(len(found)):
        treelet, side, first = found[index], sides[index], count
        write_anchors(treelet, 0, choice.anchors)
        chosen = choose_in_tree(table, side, treelet.contexts, scorer, choice) if side >= 0 else 0
        _write_tails(treelet, side, index, work, out)
        if treelet.size == 0:
            count = _write_wildcards(table, choice, chosen, scorer, work.grammatical, count, room)
        else:
            for picked in range(chosen if side >= 0 else 1):
                rule = choice.rules[picked] if side >= 0 else _BARE
                if rule != _BARE and spoils_question(table, rule, treelet, work.asking):
                    continue
                features = start_rule(room, count, rule)
                if rule != _BARE:
                    write_rule_features(table, rule, features)
                    write_tree_contexts(choice, picked, scorer, features)
                    features.words = shape_of(table, rule).length
                    features.relaxed = choice.shares[picked, LABELS] == 0
                count = _write_orders(table, rule, treelet, count, work, room)
        out.sizes[index] = count - first
    return count


@step
def _write_tails(treelet: Records, side: int, index: int, work: _Work, out: _Bundles) -> None:
    """A treelet's head, and its tails: the word's own lower node if it builds on that, and then
    each dependent that it leaves uncovered."""
    dependents, arity = work.family.dependents, 0
    tails = out.tails.values[out.tails.starts[index] :]
    out.heads[index] = 3 * treelet.root + (SUBTREE if treelet.size else WRAPPED)
    if treelet.size == 0 or side == _BARE:
        tails[0], arity = 3 * treelet.root + (ALONE if treelet.size else SUBTREE), 1
    for head in treelet.words[: treelet.size]:
        for word in dependents.values[dependents.starts[head] : dependents.starts[head + 1]]:
            if member(treelet, word) < 0:
                tails[arity], work.slots[word] = 3 * word + WRAPPED, arity
                arity += 1
    out.tails.starts[index + 1] = out.tails.starts[index] + arity


@step
def _write_wildcards(
    table: RuleTable,
    choice: Choice,
    chosen: int,
    scorer: Scorer,
    grammatical: Array,
    count: int,
    room: Room,
) -> int:
    """Write the chosen wildcards that are safe from row `count`, and a rule that adds no word
    unless one of them is that. Returns the next free row."""
    plain = False
    for picked in range(chosen):
        rule = choice.rules[picked]
        if not is_safe(table, rule, grammatical):
            continue
        features = start_rule(room, count, rule)
        write_template(table, rule, room.rules, count)
        write_tree_contexts(choice, picked, scorer, features)
        features.wildcard = -COST_UNIT * table.rules[rule].forward
        features.words = features.wildcard_words = shape_of(table, rule).length - 1
        plain |= features.words == 0
        count += 1
    if plain:
        return count
    start_rule(room, count, _BARE)
    starts = room.rules.templates.starts
    starts[count + 1] = _write_slot(0, room.rules, starts[count])
    return count + 1


@step
def _write_slot(tail: int, rules: Rules, at: int) -> int:
    """Write a tail's slot at `at`, and return the place after it."""
    rules.templates.values[at], rules.links[at] = -1 - tail, 0
    return at + 1


@step
def _write_orders(
    table: RuleTable, rule: int, treelet: Records, first: int, work: _Work, room: Room
) -> int:
    """Write the rule that was started in row `first` in its best order, and then in the orders
    that differ from that in one family. Returns the next free row."""
    best = 0.0
    for index in range(treelet.size):
        _fit_orders(table, rule, treelet, index, work)
        work.chosen[index] = 0
        for order in range(work.arrangements.counts[treelet.words[index]]):
            if work.scores[index, order] > work.scores[index, work.chosen[index]]:
                work.chosen[index] = order
        best += work.scores[index, work.chosen[index]]
    count, varied, variant, loss = first, 0, work.chosen[0], 0.0
    while varied >= 0 and count - first < ORDERS_TRIED:
        usual, work.chosen[varied] = work.chosen[varied], variant
        digest = _write_template(table, rule, treelet, count, work, room.rules)
        work.chosen[varied], fresh = usual, True
        for earlier in range(count - first):
            fresh &= work.digests[earlier] != digest
        if fresh:
            room.features[count] = room.features[first]
            room.features[count].order = best - loss
            room.rules.origins[count].row = rule
            work.digests[count - first] = digest
            count += 1
        if variant != usual:
            work.scores[varied, variant] = -np.inf
        varied, loss = -1, MAX_LOSS
        for index in range(treelet.size):
            for order in range(work.arrangements.counts[treelet.words[index]]):
                fall = work.scores[index, work.chosen[index]] - work.scores[index, order]
                if order != work.chosen[index] and fall < loss:
                    varied, variant, loss = index, order, fall
    return count


@step
def _fit_orders(table: RuleTable, rule: int, treelet: Records, index: int, work: _Work) -> None:
    """Copy a word's arrangements, put the treelet's own words in the rule's order, and rescore."""
    head = treelet.words[index]
    for other in range(treelet.size):
        work.keys[other] = -1
        if rule != _BARE:
            places = shape_of(table, rule).places
            work.keys[other] = (
                places[other] if other == index else branch_extent(treelet, places, other)[1]
            )
    columns = slice(work.arrangements.starts[head], work.arrangements.starts[head + 1])
    for order in range(work.arrangements.counts[head]):
        given, words = work.arrangements.words[order, columns], work.orders[order, columns]
        score = 0.0
        for place in range(len(words)):
            words[place] = given[place]
            key = _key(treelet, words[place], work)
            if key < 0:
                continue
            for earlier in range(place):
                if _key(treelet, words[earlier], work) > key:
                    words[earlier], words[place] = words[place], words[earlier]
                    key = _key(treelet, words[place], work)
        for place in range(len(words)):
            for earlier in range(place):
                score += work.gains[words[earlier], words[place]]
        work.scores[index, order] = score


@step
def _key(treelet: Records, word: int, work: _Work) -> int:
    """Where the current rule puts a word, or -1 if it leaves that to the order model."""
    index = member(treelet, word)
    return work.keys[index] if index >= 0 else -1


@step
def _write_template(
    table: RuleTable, rule: int, treelet: Records, row: int, work: _Work, rules: Rules
) -> int:
    """Read the treelet off in the chosen orders. Returns a digest of the template."""
    templates = rules.templates
    at, starts = templates.starts[row], work.arrangements.starts
    work.stack[0], depth = treelet.root, 1  # Words stand for subtrees, and -1 - word for itself.
    while depth > 0:
        depth -= 1
        word = work.stack[depth]
        index = member(treelet, max(word, -1 - word))
        if index < 0:
            at = _write_slot(work.slots[word], rules, at)
        elif word < 0 and rule == _BARE:
            at = _write_slot(0, rules, at)
        elif word < 0:
            at = _write_block(table, rule, treelet, index, rules, at)
        else:
            for column in range(starts[word + 1] - 1, starts[word] - 1, -1):
                other = work.orders[work.chosen[index], column]
                work.stack[depth] = -1 - word if other == word else other
                depth += 1
    templates.starts[row + 1], digest = at, 0
    for place in range(templates.starts[row], at):
        digest = extend(digest, templates.values[place])
    return digest


@step
def _write_block(
    table: RuleTable, rule: int, treelet: Records, index: int, rules: Rules, at: int
) -> int:
    """A word's translation runs from its place to the next word's."""
    entry = shape_of(table, rule)
    start, end = entry.places[index], entry.length
    for other in range(treelet.size):
        if entry.places[other] > start:
            end = min(end, entry.places[other])
    return copy_symbols(table, rule, start, end, rules, at) if start >= 0 else at
