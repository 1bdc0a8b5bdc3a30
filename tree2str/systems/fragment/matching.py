"""The edges that a table of fragments gives a sentence."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, offsets
from tree2str.runtime.hashing import find_keys
from tree2str.runtime.jit import kernel, step
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Room, Rules
from tree2str.systems.fragment.frontiers import (
    MAX_VARIABLES,
    context_key,
    frontiers,
    symbol_bounds,
    write_anchors,
)
from tree2str.systems.fragment.spans import WHOLE, Spans
from tree2str.systems.rules.choice import (
    RULE_FEATURES,
    TREE_CONTEXTS,
    Choice,
    choose_in_tree,
    has_preferences,
    shape_of,
    start_rule,
    write_rule_features,
    write_template,
    write_tree_contexts,
)
from tree2str.systems.rules.direct import Scorer
from tree2str.systems.rules.table import CONTEXT_COUNT, LABELS, MAX_SOURCE, MAX_TARGET, RuleTable

LAYOUT = Layout(
    *("reorder", "insert", "insert_word", "insert_here", "translate", "inverse"),
    *("words", "insertions", "deletions", "unlearned", "spelling", "guess"),
    *RULE_FEATURES,
    "relaxed",
    *TREE_CONTEXTS,
    *("order", "channel", "structural", "partial"),
)
#: A rule is tried if it has this share of the best one's support, over the root of the beam.
SUPPORT = 0.35
#: Rules are written this many at a time. Room for all that might be tried would be mostly waste.
ROOM = 8192


class _Work(NamedTuple):
    bounds: Array  # these two are filled by `symbol_bounds`
    slots: Array
    keys: Array  # [context]
    between: Array  # [symbol, symbol] the order model's gain if the one precedes the other
    sizes: Array  # [match] how many rules it gives


def match_fragments(
    table: RuleTable, spans: Spans, gains: Array, scorer: Scorer, beam: int
) -> list[Edges]:
    """Edges between spans, in parts. `gains` is from OrderModel.gains."""
    found = frontiers(spans, np.ones(len(spans.spans.values), bool))
    sides = find_keys(table.keys, found["digest"])
    matched = np.flatnonzero(sides >= 0)
    found, sides = found.take(matched), sides[matched]
    work = _Work(
        bounds=np.empty(MAX_SOURCE + 1, int),
        slots=np.empty(MAX_SOURCE + 1, int),
        keys=np.empty(CONTEXT_COUNT, int),
        between=np.empty((MAX_SOURCE, MAX_SOURCE)),
        sizes=np.zeros(len(found), int),
    )
    totals = np.zeros((len(gains) + 1,) * 2)
    gains.cumsum(axis=1, out=totals[1:, 1:])
    totals.cumsum(axis=0, out=totals)
    choice, done = Choice.in_tree(SUPPORT / beam**0.5, scorer), 0
    parts: list[Edges] = []
    while done < len(found) or not parts:
        first, room = done, Room.of(LAYOUT, rules=ROOM, symbols=ROOM * MAX_TARGET)
        done, count = _match(table, spans, found, sides, first, totals, scorer, choice, work, room)
        rules = room.written(count, "fragment")
        parts.append(_edges(spans, found[first:done], work.sizes[first:done], rules))
    return parts


def _edges(spans: Spans, found: Records, sizes: Array, rules: Rules) -> Edges:
    """A bundle for each frontier that has rules."""
    used = np.flatnonzero(sizes)
    found = found.take(used)
    variables = found["variables"][np.arange(MAX_VARIABLES) < found["arity"][:, None]]
    words = np.full((len(found), MAX_SOURCE), -1, np.int32)
    _own_words(spans, found, words)
    tails = Ragged(offsets(found["arity"]), variables)
    return Edges(found["root"], tails, sizes[used], rules, words)


@kernel
def _own_words(spans: Spans, found: Records, words: Array) -> None:
    """words[frontier, rank] becomes the token of each word that is in none of its variables."""
    table = spans.spans.values
    for index in range(len(found)):
        frontier = found[index]
        position, variable, rank = table[frontier.root].start, 0, 0
        while position < table[frontier.root].end:
            if variable < frontier.arity and table[frontier.variables[variable]].start == position:
                position = table[frontier.variables[variable]].end
                variable += 1
            else:
                words[index, rank] = spans.words.starts[frontier.sentence] + position
                position, rank = position + 1, rank + 1


@kernel
def _match(
    table: RuleTable,
    spans: Spans,
    found: Records,
    sides: Array,
    first: int,
    totals: Array,
    scorer: Scorer,
    choice: Choice,
    work: _Work,
    room: Room,
) -> tuple[int, int]:
    """From match `first` until the room is full. Returns the next match, and how many rules."""
    count = 0
    for index in range(first, len(found)):
        if count + len(choice.rules) > len(room.features):
            return index, count
        frontier = found[index]
        symbols = symbol_bounds(spans, frontier, work.bounds, work.slots)
        for context in range(len(choice.rests)):
            work.keys[context] = context_key(spans, frontier, context)
        structural = symbols == frontier.arity
        if structural and not has_preferences(table, sides[index], work.keys[LABELS]):
            continue  # With neither a word nor known labels, the reorder table knows better.
        write_anchors(spans, frontier, spans.words.starts[frontier.sentence], choice.anchors)
        chosen = choose_in_tree(table, sides[index], work.keys, scorer, choice)
        _sum_gains(totals, spans.words.starts[frontier.sentence], symbols, work)
        for picked in range(chosen):
            rule = choice.rules[picked]
            shape, features = shape_of(table, rule), start_rule(room, count, rule)
            write_template(table, rule, room.rules, count)
            write_rule_features(table, rule, features)
            write_tree_contexts(choice, picked, scorer, features)
            features.words = shape.length - frontier.arity
            features.relaxed = choice.shares[picked, LABELS] == 0
            features.order = _order_gain(shape.places, symbols, work)
            features.structural = structural
            features.partial = spans.spans.values[frontier.root].last != WHOLE
            count += 1
        work.sizes[index] = chosen
    return len(found), count


@step
def _sum_gains(totals: Array, base: int, symbols: int, work: _Work) -> None:
    """Fill `between`. totals[a, b] sums the gains of the tokens before a over those before b."""
    for one in range(symbols):
        top, bottom = totals[base + work.bounds[one]], totals[base + work.bounds[one + 1]]
        for other in range(symbols):
            left, right = base + work.bounds[other], base + work.bounds[other + 1]
            work.between[one, other] = bottom[right] - bottom[left] - top[right] + top[left]


@step
def _order_gain(places: Array, symbols: int, work: _Work) -> float:
    """The order model's gain, summed over each two symbols that have a place in the target."""
    gain = 0.0
    for one in range(symbols):
        for other in range(symbols):
            if 0 <= places[one] < places[other]:
                gain += work.between[one, other]
    return gain
