"""Bottom-up search with cube pruning (Chiang 2007): a forest and n-gram models give a chart.

A chart node is a forest node with one state of each model. Each bundle is a cube: its rules,
sorted, are one dimension, and each tail's chart nodes are another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import LanguageModel
from tree2str.lm.states import State, empty_state, end_score, start_state, state_of
from tree2str.runtime.arrays import Array, Records, record
from tree2str.runtime.hashing import extend, scramble, table_size
from tree2str.runtime.jit import kernel, step
from tree2str.search.heap import pop, push
from tree2str.search.hypergraph import BUNDLE, Hypergraph
from tree2str.search.joins import join_string, join_symbol, no_joins
from tree2str.search.prospects import Prospects
from tree2str.search.ranking import MAX_MODELS, Scoring, symbol_in

#: A node is finished once its candidates fall so many mean weights below its best. The margin grows
#: in proportion with a beam above the usual one, so that a wide enough search is exact.
MARGIN, USUAL_BEAM = 18.0, 100
#: But not before it has so many states, or a clear translation would have no runners-up.
LEAST_KEPT = 25
#: A pop leads to at most so many corners, or an edge would cost the square of its tails.
MOST_NEIGHBOURS = 16

#: The fields of each model's State.
_STATES = {
    "left": (np.int32, MAX_MODELS),
    "right": (np.int32, MAX_MODELS),
    "closed": (np.int8, MAX_MODELS),
}
#: A corner of a cube: one rule of a bundle, over one chart node of each tail.
_CANDIDATE = record(
    score=np.float64,
    digest=np.int64,  # of its states
    corner=np.int64,  # a digest of its bundle and places
    lm_scores=(np.float64, MAX_MODELS),
    **_STATES,
    bundle=np.int32,
    next_edge=np.int32,  # once popped: the next candidate with the same states, or -1
)
#: A chart node: its best inside score, and its states.
_ITEM = record(score=np.float64, **_STATES)
#: The popped candidates with one state: the best score, and the first and last of their list.
_GROUP = record(score=np.float64, first=np.int32, last=np.int32)


class _Search(NamedTuple):
    scoring: Scoring
    joins: Records  # [model, slot] those that were made lately
    beams: Array  # [forest node] the most pops
    first_item: Array  # [forest node] its chart nodes follow, best first
    items: Records  # [chart node]
    candidates: Records  # of the current forest node
    places: Array  # [candidate, dimension] its corner: an index of `ranked`, then its chart nodes
    heap: Array  # of the candidates not yet popped
    visited: Array  # hash table of the current node's corners, each marked with the node
    groups: Records  # of the current forest node
    seen: Array  # hash table of groups; it holds their first chart node's number plus their own


def cube_prune(
    forest: Hypergraph,
    models: Sequence[LanguageModel],
    weights: Array,
    beam: int,
    *,
    even: bool = False,
) -> Hypergraph:
    """The chart that about `beam` pops at each node reach, recombined edges included.

    `weights` has one for each rule feature, then one for each model. A node gets as much of the
    beam as its prospects are worth, or with `even` just the beam.
    """
    nodes, scoring = len(forest.node_starts) - 1, Scoring.of(forest, models, weights)
    prospects, unit = Prospects.of(forest, scoring), float(np.abs(scoring.lm_weights).sum())
    shares = np.ones(nodes) if even else prospects.shares(forest.goals, unit or 1.0)
    beams = np.maximum(beam * shares, 1).astype(np.int64)
    bundles = np.diff(forest.node_starts)
    used = bundles > 0
    arities = np.maximum.reduceat(forest.bundles["arity"], forest.node_starts[:-1][used])
    edges, widest, arity = int(beams[used].sum()), int(beams.max()), int(arities.max())
    room = int(bundles.max()) + widest * min(arity + 1, MOST_NEIGHBOURS)
    search = _Search(
        scoring=scoring,
        joins=no_joins(len(models)),
        beams=beams,
        first_item=np.zeros(nodes + 1, np.int64),
        items=np.empty(edges, _ITEM),
        candidates=np.empty(room, _CANDIDATE),
        places=np.empty((room, arity + 1), np.int32),
        heap=np.empty(room, np.int32),
        visited=np.full((table_size(room), 2), -1, np.int64),
        groups=np.empty(widest, _GROUP),
        seen=np.full(table_size(2 * widest), -1, np.int64),
    )
    chart = Hypergraph(
        node_starts=np.zeros(edges + 1, np.int64),
        bundles=np.empty(edges, BUNDLE),
        tails=np.empty(arities @ beams[used], np.int32),
        rules=forest.rules,
        edge_features=np.empty((edges, len(models))),
        goals=forest.goals,
    )
    margin = MARGIN * max(beam / USUAL_BEAM, 1) * float(np.abs(weights).mean())
    tails = _cube_prune(forest, margin, search, chart)
    starts = chart.node_starts[: search.first_item[-1] + 1]
    edges = starts[-1]
    return chart._replace(
        node_starts=starts,
        bundles=chart.bundles[:edges],
        tails=chart.tails[:tails],
        edge_features=chart.edge_features[:edges],
        goals=search.first_item[forest.goals],
    )


@kernel
def _cube_prune(forest: Hypergraph, margin: float, search: _Search, chart: Hypergraph) -> int:
    """Write the chart, and return its number of tails.

    At each node the heap starts with the best corner of every cube. Each pop is recombined with
    those that have the same states, and its neighbours in its cube are scored and queued.
    """
    candidates, tails, sentence = search.candidates, 0, 0
    for node in range(len(forest.node_starts) - 1):
        if node > forest.goals[sentence]:
            sentence += 1
        goal = node == forest.goals[sentence]
        made = scored = queued = groups = 0
        for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
            if _start_cube(forest, bundle, made, search):
                made += 1
        top = -np.inf
        for _ in range(search.beams[node]):
            while scored < made:
                _score(forest, sentence, scored, goal, search)
                queued = push(search.heap, queued, candidates, scored)
                scored += 1
            if queued == 0:
                break
            best = search.heap[0]
            top = max(top, candidates[best].score)
            if candidates[best].score < top - margin and groups >= LEAST_KEPT and not goal:
                break
            queued = pop(search.heap, queued, candidates)
            groups = _recombine(best, groups, search.first_item[node], search)
            made = _add_neighbours(forest, node, best, made, search)
        tails = _write_items(forest, node, groups, tails, search, chart)
    return tails


@step
def _start_cube(forest: Hypergraph, bundle: int, index: int, search: _Search) -> bool:
    """Make a candidate of the best corner. False if there is no rule, or a tail is not built."""
    search.candidates[index].bundle, search.candidates[index].corner = bundle, scramble(-1 - bundle)
    for dimension in range(forest.bundles[bundle].arity + 1):
        first, end = _side(forest, bundle, dimension, search)
        if first == end:
            return False
        search.places[index, dimension] = first
    return True


@step
def _side(forest: Hypergraph, bundle: int, dimension: int, search: _Search) -> tuple[int, int]:
    """Where one side of a bundle's cube starts and ends: among ranked rules, or chart nodes."""
    own = forest.bundles[bundle]
    if dimension == 0:
        return own.first_rule, own.first_rule + own.size
    tail = forest.tails[own.first_tail + dimension - 1]
    return search.first_item[tail], search.first_item[tail + 1]


@step
def _rule_of(index: int, search: _Search) -> int:
    """The rule of a candidate."""
    return search.scoring.ranked[search.places[index, 0]]


@step
def _item_of(index: int, tail: int, search: _Search) -> int:
    """The chart node that a candidate has for one of its tails."""
    return search.places[index, tail + 1]


@step
def _state(holder: Records, model: int) -> State:
    """One model's state in a candidate or a chart node."""
    return state_of(holder.left[model], holder.right[model], holder.closed[model])


@step
def _set_state(holder: Records, model: int, state: State) -> None:
    """Store one model's state in a candidate or a chart node."""
    holder.left[model], holder.right[model], holder.closed[model] = state


@step
def _score(forest: Hypergraph, sentence: int, index: int, goal: bool, search: _Search) -> None:
    """Fill in a candidate's states, and its score: that of its rule, its tails and the models."""
    candidate, rule = search.candidates[index], _rule_of(index, search)
    templates = forest.rules.templates
    score, digest = search.scoring.rule_scores[rule], 0
    for tail in range(forest.bundles[candidate.bundle].arity):
        score += search.items[_item_of(index, tail, search)].score
    for number in range(len(search.scoring.lm_weights)):
        model, joins, total = search.scoring.models[number], search.joins[number], 0.0
        state = start_state(model) if goal else empty_state()
        for place in range(templates.starts[rule], templates.starts[rule + 1]):
            word = templates.values[place]
            if word >= 0:
                gain, state = join_symbol(model, joins, state, symbol_in(model, sentence, word))
            else:
                item = search.items[_item_of(index, -1 - word, search)]
                gain, state = join_string(model, joins, state, _state(item, number))
            total += gain
        if goal:
            total += end_score(model, state)
            state = empty_state()
        candidate.lm_scores[number] = total
        _set_state(candidate, number, state)
        score += search.scoring.lm_weights[number] * total
        digest = extend(digest, (state.left << 32) | (state.right << 1) | state.closed)
    candidate.score, candidate.digest = score, digest


@step
def _recombine(index: int, groups: int, first_item: int, search: _Search) -> int:
    """File a popped candidate under its states, and return the number of groups."""
    candidate, mask = search.candidates[index], len(search.seen) - 1
    candidate.next_edge = -1
    place = candidate.digest & mask
    while search.seen[place] >= first_item:  # Smaller numbers are left from earlier nodes.
        group = search.groups[search.seen[place] - first_item]
        if search.candidates[group.first].digest == candidate.digest:
            search.candidates[group.last].next_edge = index
            group.last, group.score = index, max(group.score, candidate.score)
            return groups
        place = (place + 1) & mask
    search.seen[place] = first_item + groups
    group = search.groups[groups]
    group.first, group.last, group.score = index, index, candidate.score
    return groups + 1


@step
def _visit(node: int, corner: int, search: _Search) -> bool:
    """Note a corner, and return whether it is new at this node."""
    mask = len(search.visited) - 1
    place = (corner >> 20) & mask
    while search.visited[place, 0] == node:
        if search.visited[place, 1] == corner:
            return False
        place = (place + 1) & mask
    search.visited[place, 0], search.visited[place, 1] = node, corner
    return True


@step
def _fall(forest: Hypergraph, index: int, dimension: int, search: _Search) -> float:
    """What one step beyond a candidate loses before the models speak: infinity at the cube's edge.

    A step to the next rule counts as no loss.
    """
    _, end = _side(forest, search.candidates[index].bundle, dimension, search)
    if search.places[index, dimension] + 1 == end:
        return np.inf
    if dimension == 0:
        return 0.0
    item = _item_of(index, dimension - 1, search)
    return search.items[item].score - search.items[item + 1].score


@step
def _allowed_fall(forest: Hypergraph, index: int, dimensions: int, search: _Search) -> float:
    """The least that MOST_NEIGHBOURS of a candidate's steps stay within, or else infinity."""
    allowed, within = -np.inf, 0
    while within < MOST_NEIGHBOURS and allowed < np.inf:
        least, equal = np.inf, 0
        for dimension in range(dimensions):
            fall = _fall(forest, index, dimension, search)
            if allowed < fall < least:
                least, equal = fall, 0
            equal += fall == least
        allowed, within = least, within + equal
    return allowed


@step
def _add_neighbours(forest: Hypergraph, node: int, index: int, made: int, search: _Search) -> int:
    """Make the unvisited corners one step beyond a candidate. Returns how many are now made."""
    bundle, places, most = search.candidates[index].bundle, search.places, made + MOST_NEIGHBOURS
    dimensions, allowed = forest.bundles[bundle].arity + 1, np.inf
    if dimensions > MOST_NEIGHBOURS:
        allowed = _allowed_fall(forest, index, dimensions, search)
    for dimension in range(dimensions):
        corner = search.candidates[index].corner + scramble(dimension + 1)
        fall = _fall(forest, index, dimension, search)
        if fall < np.inf and fall <= allowed and made < most and _visit(node, corner, search):
            search.candidates[made].bundle, search.candidates[made].corner = bundle, corner
            for other in range(dimensions):
                places[made, other] = places[index, other]
            places[made, dimension] += 1
            made += 1
    return made


@step
def _write_items(
    forest: Hypergraph, node: int, groups: int, tails: int, search: _Search, chart: Hypergraph
) -> int:
    """Turn the node's groups into chart nodes, best first. Returns the chart's count of tails."""
    queued = 0
    for group in range(groups):
        queued = push(search.heap, queued, search.groups, group)
    search.first_item[node + 1] = search.first_item[node] + groups
    for item in range(search.first_item[node], search.first_item[node + 1]):
        index = search.groups[search.heap[0]].first
        search.items[item].score = search.groups[search.heap[0]].score
        queued = pop(search.heap, queued, search.groups)
        for number in range(len(search.scoring.lm_weights)):
            _set_state(search.items[item], number, _state(search.candidates[index], number))
        edge = chart.node_starts[item]
        while index >= 0:
            candidate, written = search.candidates[index], chart.bundles[edge]
            written.first_tail, written.arity = tails, forest.bundles[candidate.bundle].arity
            written.first_rule, written.size = _rule_of(index, search), 1
            for tail in range(written.arity):
                chart.tails[tails + tail] = _item_of(index, tail, search)
            for number in range(len(search.scoring.lm_weights)):
                chart.edge_features[edge, number] = candidate.lm_scores[number]
            tails, edge, index = tails + written.arity, edge + 1, candidate.next_edge
        chart.node_starts[item + 1] = edge
    return tails
