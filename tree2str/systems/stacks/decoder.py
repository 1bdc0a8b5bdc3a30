"""The stack decoder (Koehn 2004). Its word graph is a chart like any other.

Stack s holds the hypotheses that cover s words. Each takes the candidates with the best estimates,
scores them with the language models, recombines them, and keeps the best to expand.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import END, LanguageModel, match, state_after
from tree2str.lm.states import start_state
from tree2str.runtime.arrays import Array, Records, record
from tree2str.runtime.hashing import extend, scramble, table_size
from tree2str.runtime.jit import kernel, step
from tree2str.search.heap import pop, push
from tree2str.search.hypergraph import BUNDLE, Hypergraph
from tree2str.search.ranking import Scoring, rank_rules, symbol_in
from tree2str.syntax.zones import Zones
from tree2str.systems.stacks.constraints import Constraints, Limits
from tree2str.systems.stacks.hypotheses import (
    CANDIDATE,
    EDGE,
    EDGE_FEATURES,
    HYPOTHESIS,
    Agenda,
    State,
    estimate_futures,
    expand,
    jump,
    placement_scores,
)
from tree2str.systems.stacks.options import NEXT, NO_STOP, ORIENTATIONS, PREVIOUS, Options

#: A stack scores this many candidates for each hypothesis that it may keep.
TRIED = 6
#: The candidates with one state: its digest, the best of them and its promise, and their list.
_GROUP = record(score=np.float64, key=np.int64, best=np.int32, first=np.int32)


class _Stack(NamedTuple):
    """The current stack's candidates, scored."""

    trials: Records  # HYPOTHESIS
    features: Records  # [trial] EDGE
    values: Array  # [trial, edge feature] the same, as a matrix
    columns: Array  # those of the matrix that the system has, as the chart gives them
    following: Array  # [trial] the next in its group, or -1
    groups: Records
    seen: Array  # hash table of the current stack's groups, each marked with the stack
    heap: Array


def stack_decode(
    options: Options,
    edge_features: Sequence[str],
    models: Sequence[LanguageModel],
    weights: Array,
    beam: int,
    constraints: Constraints,
    zones: Zones,
) -> Hypergraph:
    """The chart that stacks of `beam` hypotheses reach.

    `weights` has one for each rule feature, then for these of EDGE_FEATURES, then for each model.
    """
    depths, nodes, tried = options.depths, len(options.depths), beam * TRIED
    rows = int(np.diff(depths[options.spans]).max()) + 1
    kept, edges = depths[-1] * beam + 1, depths[-1] * tried + 1
    columns = np.array(
        [*map(EDGE_FEATURES.index, edge_features), *len(EDGE_FEATURES) + np.arange(len(models))]
    )
    edge_weights, features = np.zeros(1, EDGE), np.empty(tried, EDGE)
    _as_matrix(edge_weights)[0, columns] = weights[-len(columns) :]
    state = State(
        hypotheses=np.zeros(kept, HYPOTHESIS),
        coverage=np.zeros((kept, nodes // 8 + 1), np.uint8),
        futures=np.full((nodes, nodes), -np.inf),
        gaps=np.empty((nodes + 1, 2), np.int64),
        free=np.zeros(nodes, np.int64),
    )
    agenda = Agenda(
        candidates=np.empty((rows, tried), CANDIDATE),
        heaps=np.empty((rows, tried), np.int32),
        sizes=np.zeros(rows, np.int64),
        best=np.full(rows, -np.inf),
        margin=constraints.threshold * float(np.abs(weights).mean() or 1),
        weights=edge_weights,
    )
    stack = _Stack(
        trials=np.zeros(tried, HYPOTHESIS),
        features=features,
        values=_as_matrix(features),
        columns=columns,
        following=np.empty(tried, np.int32),
        groups=np.empty(tried, _GROUP),
        seen=np.full((table_size(tried), 2), -1, np.int32),
        heap=np.empty(tried, np.int32),
    )
    chart = Hypergraph(
        node_starts=np.zeros(kept + 1, np.int64),
        bundles=np.zeros(edges, BUNDLE),
        tails=np.zeros(edges, np.int32),
        rules=options.forest.rules,
        edge_features=np.zeros((edges, len(columns))),
        goals=np.zeros(1, np.int64),
    )
    scoring, limits = Scoring.of(options.forest, models, weights), Limits.of(constraints, zones)
    if not (count := _decode(options, limits, scoring, beam, state, agenda, stack, chart)):
        # Every hypothesis came to a dead end. The source's own order never does.
        assert constraints.distortion_limit
        monotone = replace(constraints, distortion_limit=0)
        return stack_decode(options, edge_features, models, weights, beam, monotone, zones)
    edges = chart.node_starts[count]
    return chart._replace(
        node_starts=chart.node_starts[: count + 1],
        bundles=chart.bundles[:edges],
        tails=chart.tails[:edges],
        edge_features=chart.edge_features[:edges],
        goals=np.array([count - 1]),
    )


def _as_matrix(edges: Records) -> Array:
    """A view of EDGE records whose columns are EDGE_FEATURES, and then the models."""
    return edges.view(np.float64).reshape(len(edges), -1)


@kernel
def _decode(
    options: Options,
    limits: Limits,
    scoring: Scoring,
    beam: int,
    state: State,
    agenda: Agenda,
    stack: _Stack,
    chart: Hypergraph,
) -> int:
    """Fill the stacks in turn. Returns the number of chart nodes, or 0 if the last is empty."""
    for bundle in range(len(options.forest.bundles)):
        rank_rules(options.forest, 0, bundle, scoring)
    estimate_futures(options, scoring, state.futures)
    start = state.hypotheses[0]
    start.future = state.futures[0, -1]
    for number in range(len(scoring.lm_weights)):
        start.contexts[number] = start_state(scoring.models[number]).right
    chart.node_starts[1], chart.bundles[0].size = 1, 1
    first, count = 0, 1
    for size in range(1, options.depths[-1] + 1):
        for index in range(first, count):
            expand(index, size - 1, options, limits, scoring, state, agenda)
        row, groups, done = size % len(agenda.sizes), 0, size == options.depths[-1]
        for index in range(agenda.sizes[row]):
            candidate = agenda.candidates[row, index]
            if -candidate.score >= agenda.best[row] - agenda.margin:
                key = _try(candidate, index, done, options, limits.itg, scoring, state, stack)
                promise = stack.trials[index].score + candidate.future + candidate.detour
                groups = _recombine(index, 0 if done else key, promise, size, groups, stack)
        agenda.sizes[row], agenda.best[row] = 0, -np.inf
        first = count
        count = _keep(groups, count, beam, agenda.margin, options, state, stack, chart)
    return count if count > first else 0


@step
def _try(
    candidate: Records,
    index: int,
    done: bool,
    options: Options,
    itg: bool,
    scoring: Scoring,
    state: State,
    stack: _Stack,
) -> int:
    """Make a candidate's hypothesis and edge features, and return a digest of its state."""
    old, new = state.hypotheses[candidate.previous], stack.trials[index]
    features = stack.features[index]
    rule, way, templates = candidate.rule, candidate.orientation, options.forest.rules.templates
    start, end = options.spans[candidate.bundle, 0], options.spans[candidate.bundle, 1]
    new.rule, new.bundle, new.previous = rule, candidate.bundle, candidate.previous
    new.future, new.first_gap = candidate.future, candidate.first_gap
    new.reach = max(old.reach, end)
    new.covered = old.covered + scramble(end + 1) - scramble(start + 1)
    if itg:
        _join_blocks(new, start, end, state.hypotheses)
    for other in range(len(ORIENTATIONS)):
        features.to_previous[other] = features.to_next[other] = 0.0
    features.distortion = -jump(old, candidate.bundle, options)
    features.to_previous[way] = options.orientations[rule, PREVIOUS, way]
    features.to_next[way] = options.orientations[old.rule, NEXT, way]
    features.placement, features.skips = placement_scores(old, rule, options.placement)
    key = extend(new.covered, new.blocks)
    if len(options.placement.stops):
        stops = options.placement.stops
        new.stop = old.stop if stops[rule].entry_class == NO_STOP else rule
        new.skips = old.skips + stops[rule].skips
        key = extend(extend(key, end), new.skips)
        key = extend(extend(key, stops[new.stop].exit), stops[new.stop].exit_class)
    else:
        key = extend(key, rule)  # It has the orientations of the next.
    for number in range(len(scoring.lm_weights)):
        model, context, total = scoring.models[number], old.contexts[number], 0.0
        for place in range(templates.starts[rule] + 1, templates.starts[rule + 1]):
            score, ngram = match(model, context, symbol_in(model, 0, templates.values[place]))
            context, total = state_after(model, ngram), total + score
        if done:
            total += match(model, context, END)[0]
        features.models[number] = total
        new.contexts[number], key = context, extend(key, context)
    new.score = old.score + scoring.rule_scores[rule]
    weights = scoring.weights[options.forest.rules.features.shape[1] :]
    for feature in range(len(weights)):
        new.score += weights[feature] * stack.values[index, stack.columns[feature]]
    return key


@step
def _join_blocks(new: Records, low: int, high: int, hypotheses: Records) -> None:
    """Shift a phrase onto the stack of blocks, and reduce while the top two are neighbours."""
    below = new.previous
    while below > 0 and (hypotheses[below].high == low or hypotheses[below].low == high):
        low, high = min(low, hypotheses[below].low), max(high, hypotheses[below].high)
        below = hypotheses[below].below
    new.low, new.high, new.below = low, high, below
    new.blocks = extend(extend(hypotheses[below].blocks, low), high)


@step
def _recombine(index: int, key: int, promise: float, size: int, groups: int, stack: _Stack) -> int:
    """File a trial under its state, and return the number of groups."""
    mask = len(stack.seen) - 1
    place = key & mask
    while stack.seen[place, 0] == size and stack.groups[stack.seen[place, 1]].key != key:
        place = (place + 1) & mask
    if stack.seen[place, 0] != size:
        stack.seen[place, 0], stack.seen[place, 1] = size, groups
        fresh = stack.groups[groups]
        fresh.key, fresh.score, fresh.best, fresh.first = key, promise, index, -1
        groups += 1
    group = stack.groups[stack.seen[place, 1]]
    stack.following[index], group.first = group.first, index
    if promise > group.score:
        group.score, group.best = promise, index
    return groups


@step
def _keep(
    groups: int,
    count: int,
    beam: int,
    margin: float,
    options: Options,
    state: State,
    stack: _Stack,
    chart: Hypergraph,
) -> int:
    """Histogram and threshold pruning: the best groups become hypotheses and chart nodes."""
    queued, floor = 0, -np.inf
    for number in range(groups):
        queued = push(stack.heap, queued, stack.groups, number)
    for _ in range(min(groups, beam)):
        group = stack.groups[stack.heap[0]]
        queued, floor = pop(stack.heap, queued, stack.groups), max(floor, group.score - margin)
        if group.score < floor:
            break
        state.hypotheses[count] = stack.trials[group.best]
        new, bits = state.hypotheses[count], state.coverage[count]
        for byte in range(len(bits)):
            bits[byte] = state.coverage[new.previous, byte]
        for node in range(options.spans[new.bundle, 0], options.spans[new.bundle, 1]):
            bits[node >> 3] |= 1 << (node & 7)
        edge, index = chart.node_starts[count], group.first
        while index >= 0:
            written = chart.bundles[edge]
            written.first_tail, written.arity, written.size = edge, 1, 1
            written.first_rule = stack.trials[index].rule
            chart.tails[edge] = stack.trials[index].previous
            for feature in range(chart.edge_features.shape[1]):
                chart.edge_features[edge, feature] = stack.values[index, stack.columns[feature]]
            edge, index = edge + 1, stack.following[index]
        count += 1
        chart.node_starts[count] = edge
    return count
