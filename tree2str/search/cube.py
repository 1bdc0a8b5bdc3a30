"""Bottom-up search with cube pruning (Chiang 2007): a forest and n-gram models give a chart.

A chart node is a forest node with one state of each model. Each bundle is a cube: its rules,
sorted, are one dimension, and each tail's chart nodes are another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import LanguageModel, symbol_of
from tree2str.lm.states import append_string, append_symbol, empty_state, end_score, start_state
from tree2str.runtime.arrays import Array, Records, record
from tree2str.runtime.hashing import extend, scramble, table_size
from tree2str.runtime.jit import kernel, step
from tree2str.search.heap import pop, push
from tree2str.search.hypergraph import BUNDLE, Hypergraph
from tree2str.search.ranking import MAX_MODELS, Scoring, rank_rules

_CANDIDATE = record(
    score=np.float64,
    digest=np.int64,  # of its states
    corner=np.int64,  # a digest of its bundle and ranks
    lm_scores=(np.float64, MAX_MODELS),
    states=(np.int32, 3 * MAX_MODELS),
    bundle=np.int32,
    next_edge=np.int32,  # once popped: the next candidate with the same states, or -1
)
_ITEM = record(score=np.float64, states=(np.int32, 3 * MAX_MODELS))
#: The popped candidates with one state: the best score, and the first and last of their list.
_GROUP = record(score=np.float64, first=np.int32, last=np.int32)


class _Search(NamedTuple):
    scoring: Scoring
    first_item: Array  # [forest node] its chart nodes follow, best first
    items: Records  # [chart node]
    candidates: Records  # of the current forest node
    ranks: Array  # [candidate, dimension] its corner of the cube; the rule is dimension 0
    heap: Array
    visited: Array  # hash table of the current node's corners, each marked with the node
    groups: Records
    seen: Array  # hash table of groups; it holds their first chart node's number plus their own


def cube_prune(
    forest: Hypergraph, models: Sequence[LanguageModel], weights: Array, beam: int
) -> Hypergraph:
    """The chart that `beam` pops at each node reach, recombined edges included.

    `weights` has one for each rule feature, then one for each model.
    """
    nodes = len(forest.node_starts) - 1
    widths = np.diff(forest.node_starts)
    arities = np.maximum.reduceat(forest.bundles["arity"], forest.node_starts[:-1][widths > 0])
    edges, arity = len(arities) * beam, int(arities.max())
    room = int(widths.max()) + beam * (arity + 1)
    search = _Search(
        Scoring.of(forest, models, weights),
        np.zeros(nodes + 1, np.int64),
        np.empty(edges, _ITEM),
        np.empty(room, _CANDIDATE),
        np.empty((room, arity + 1), np.int32),
        np.empty(room, np.int32),
        np.full((table_size(room), 2), -1, np.int64),
        np.empty(beam, _GROUP),
        np.full(table_size(2 * beam), -1, np.int64),
    )
    chart = Hypergraph(
        np.zeros(edges + 1, np.int64),
        np.empty(edges, BUNDLE),
        np.empty(int(arities.sum()) * beam, np.int32),
        forest.rules,
        np.empty((edges, len(models))),
        forest.goals,
    )
    tails = _cube_prune(forest, beam, search, chart)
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
def _cube_prune(forest: Hypergraph, beam: int, search: _Search, chart: Hypergraph) -> int:
    candidates, ranks, tails, sentence = search.candidates, search.ranks, 0, 0
    for node in range(len(forest.node_starts) - 1):
        goal = node == forest.goals[sentence]
        sentence += goal
        made = scored = queued = groups = 0
        for bundle in range(forest.node_starts[node], forest.node_starts[node + 1]):
            if _is_built(forest, bundle, search):
                rank_rules(forest, bundle, search.scoring)
                candidates[made].bundle, candidates[made].corner = bundle, scramble(-1 - bundle)
                for dimension in range(forest.bundles[bundle].arity + 1):
                    ranks[made, dimension] = 0
                made += 1
        for _ in range(beam):
            while scored < made:
                _score(forest, scored, goal, search)
                queued = push(search.heap, queued, candidates, scored)
                scored += 1
            if queued == 0:
                break
            best = search.heap[0]
            queued = pop(search.heap, queued, candidates)
            groups = _recombine(best, groups, search.first_item[node], search)
            made = _add_neighbours(forest, node, best, made, search)
        tails = _write_items(forest, node, groups, tails, search, chart)
    return tails


@step
def _is_built(forest: Hypergraph, bundle: int, search: _Search) -> bool:
    for dimension in range(forest.bundles[bundle].arity + 1):  # noqa: SIM110
        if _extent(forest, bundle, dimension, search) == 0:
            return False
    return True


@step
def _extent(forest: Hypergraph, bundle: int, dimension: int, search: _Search) -> int:
    if dimension == 0:
        return forest.bundles[bundle].size
    tail = forest.tails[forest.bundles[bundle].first_tail + dimension - 1]
    return search.first_item[tail + 1] - search.first_item[tail]


@step
def _rule_of(forest: Hypergraph, index: int, search: _Search) -> int:
    bundle = forest.bundles[search.candidates[index].bundle]
    return search.scoring.ranked[bundle.first_rule + search.ranks[index, 0]]


@step
def _item_of(forest: Hypergraph, index: int, tail: int, search: _Search) -> int:
    node = forest.tails[forest.bundles[search.candidates[index].bundle].first_tail + tail]
    return search.first_item[node] + search.ranks[index, tail + 1]


@step
def _score(forest: Hypergraph, index: int, goal: bool, search: _Search) -> None:
    """Run each model over the candidate's template."""
    candidate, rule = search.candidates[index], _rule_of(forest, index, search)
    templates = forest.rules.templates
    score, digest = search.scoring.rule_scores[rule], 0
    for tail in range(forest.bundles[candidate.bundle].arity):
        score += search.items[_item_of(forest, index, tail, search)].score
    for number in range(len(search.scoring.lm_weights)):
        model, total, at = search.scoring.models[number], 0.0, 3 * number
        state = start_state(model) if goal else empty_state()
        for place in range(templates.starts[rule], templates.starts[rule + 1]):
            word = templates.values[place]
            if word >= 0:
                gain, state = append_symbol(model, state, symbol_of(model, word))
            else:
                held = search.items[_item_of(forest, index, -1 - word, search)].states
                gain, state = append_string(model, state, (held[at], held[at + 1], held[at + 2]))
            total += gain
        if goal:
            total += end_score(model, state)
            state = empty_state()
        candidate.lm_scores[number] = total
        candidate.states[at], candidate.states[at + 1], candidate.states[at + 2] = state
        score += search.scoring.lm_weights[number] * total
        digest = extend(digest, (state[0] << 32) | (state[1] << 1) | state[2])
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
def _add_neighbours(forest: Hypergraph, node: int, index: int, made: int, search: _Search) -> int:
    bundle, ranks = search.candidates[index].bundle, search.ranks
    dimensions = forest.bundles[bundle].arity + 1
    for dimension in range(dimensions):
        corner = search.candidates[index].corner + scramble(dimension + 1)
        inside = ranks[index, dimension] + 1 < _extent(forest, bundle, dimension, search)
        if inside and _visit(node, corner, search):
            search.candidates[made].bundle, search.candidates[made].corner = bundle, corner
            for other in range(dimensions):
                ranks[made, other] = ranks[index, other]
            ranks[made, dimension] += 1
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
        for part in range(3 * len(search.scoring.lm_weights)):
            search.items[item].states[part] = search.candidates[index].states[part]
        edge = chart.node_starts[item]
        while index >= 0:
            candidate, written = search.candidates[index], chart.bundles[edge]
            written.first_tail, written.arity = tails, forest.bundles[candidate.bundle].arity
            written.first_rule, written.size = _rule_of(forest, index, search), 1
            for tail in range(written.arity):
                chart.tails[tails + tail] = _item_of(forest, index, tail, search)
            for number in range(len(search.scoring.lm_weights)):
                chart.edge_features[edge, number] = candidate.lm_scores[number]
            tails, edge, index = tails + written.arity, edge + 1, candidate.next_edge
        chart.node_starts[item + 1] = edge
    return tails
