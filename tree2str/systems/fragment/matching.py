"""The edges that a table of fragments gives a sentence."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, find_sorted, offsets
from tree2str.runtime.jit import kernel, step
from tree2str.search.hypergraph import Edges, Rules
from tree2str.systems.fragment.frontiers import MAX_VARIABLES, context_key, frontiers, symbol_bounds
from tree2str.systems.fragment.spans import WHOLE, Spans
from tree2str.systems.rules.choice import FEATURES as RULE_FEATURES
from tree2str.systems.rules.choice import Choice, choose, shape_of, write_rule
from tree2str.systems.rules.table import CONTEXT_COUNT, MAX_SOURCE, MAX_TARGET, RuleTable

FEATURES = (*RULE_FEATURES, "structural", "partial")
_ORDER, _STRUCTURAL, _PARTIAL = map(FEATURES.index, ("order", "structural", "partial"))
#: A rule is tried if it has this share of the best one's support, over the root of the beam.
SUPPORT = 0.35
#: Rules are written this many at a time. Room for all that might be tried would be mostly waste.
ROOM = 8192


class _Work(NamedTuple):
    bounds: Array
    slots: Array
    keys: Array  # [context]
    between: Array  # [symbol, symbol] the order model's gain if the one precedes the other
    sizes: Array  # [match] how many rules it gives


def match_fragments(table: RuleTable, spans: Spans, gains: Array, beam: int) -> list[Edges]:
    """Edges between spans, in parts. `gains` is from OrderModel.gains."""
    found = frontiers(spans, np.ones(len(spans.spans.values), bool))
    sides = find_sorted(table.keys, found["digest"])
    found, sides = found[sides >= 0], sides[sides >= 0]
    work = _Work(
        np.empty(MAX_SOURCE + 1, int),
        np.empty(MAX_SOURCE + 1, int),
        np.empty(CONTEXT_COUNT, int),
        np.empty((MAX_SOURCE, MAX_SOURCE)),
        np.zeros(len(found), int),
    )
    totals = np.zeros((len(gains) + 1,) * 2)
    gains.cumsum(axis=1, out=totals[1:, 1:])
    totals.cumsum(axis=0, out=totals)
    choice, done = Choice.empty(SUPPORT / beam**0.5), 0
    parts: list[Edges] = []
    while done < len(found) or not parts:
        first, room = done, Rules.room(ROOM, ROOM * MAX_TARGET, len(FEATURES), "fragment")
        done, count = _match(table, spans, found, sides, first, totals, choice, work, room)
        parts.append(_edges(found[first:done], work.sizes[first:done], room.first(count)))
    return parts


def _edges(found: Records, sizes: Array, rules: Rules) -> Edges:
    used = np.flatnonzero(sizes)
    arities = found["arity"][used]
    variables = found["variables"][used][np.arange(MAX_VARIABLES) < arities[:, None]]
    return Edges(found["root"][used], Ragged(offsets(arities), variables), sizes[used], rules)


@kernel
def _match(
    table: RuleTable,
    spans: Spans,
    found: Records,
    sides: Array,
    first: int,
    totals: Array,
    choice: Choice,
    work: _Work,
    rules: Rules,
) -> tuple[int, int]:
    """From match `first` until `rules` is full. Returns the next match, and how many rules."""
    count = 0
    for index in range(first, len(found)):
        if count + len(choice.rules) > len(rules.origins):
            return index, count
        frontier = found[index]
        symbols = symbol_bounds(spans, frontier, work.bounds, work.slots)
        for context in range(CONTEXT_COUNT):
            work.keys[context] = context_key(spans, frontier, context)
        chosen = choose(table, sides[index], work.keys, choice)
        structural = symbols == frontier.arity
        if structural and choice.rests[0] == 1:
            continue  # With neither a word nor known labels, the reorder table knows better.
        _sum_gains(totals, spans.words.starts[frontier.sentence], symbols, work)
        for picked in range(chosen):
            write_rule(table, choice, picked, frontier.arity, rules, count)
            row, rule = rules.features[count], choice.rules[picked]
            row[_ORDER] = _order_gain(shape_of(table, rule).places, symbols, work)
            row[_STRUCTURAL] = structural
            row[_PARTIAL] = spans.spans.values[frontier.root].last != WHOLE
            count += 1
        work.sizes[index] = chosen
    return len(found), count


@step
def _sum_gains(totals: Array, base: int, symbols: int, work: _Work) -> None:
    for one in range(symbols):
        top, bottom = totals[base + work.bounds[one]], totals[base + work.bounds[one + 1]]
        for other in range(symbols):
            left, right = base + work.bounds[other], base + work.bounds[other + 1]
            work.between[one, other] = bottom[right] - bottom[left] - top[right] + top[left]


@step
def _order_gain(places: Array, symbols: int, work: _Work) -> float:
    gain = 0.0
    for one in range(symbols):
        for other in range(symbols):
            if 0 <= places[one] < places[other]:
                gain += work.between[one, other]
    return gain
