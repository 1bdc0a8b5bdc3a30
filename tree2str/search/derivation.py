"""A derivation, told step by step in terms of the source sentence."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.search.hypergraph import KINDS, Forest, Hypergraph, Place

#: The features that are logs of a table's probability, and the table's usual letter.
LETTERS = {
    "reorder": "r",
    "insert": "n",
    "insert_word": "w",
    "translate": "t",
    "rule": "p",
    "wildcard": "w",
}


@dataclass
class Step:
    """One edge of a derivation."""

    kind: str  # one of KINDS
    place: Place
    template: list[str | int]  # target words, and indexes into `tails`
    tails: list[Place]
    features: dict[str, float]  # those that are not zero
    row: int  # in the table of its kind, or -1
    depth: int
    output: list[str] = field(default_factory=list)  # the words that it and its tails yield
    links: dict[int, int] = field(default_factory=dict)  # place in `template` -> source position

    @property
    def probabilities(self) -> dict[str, float]:
        logs = {self.kind: 0.0} | self.features
        return {LETTERS[name]: math.exp(value) for name, value in logs.items() if name in LETTERS}

    @property
    def own_positions(self) -> list[int]:
        """The source words that this step translates itself."""
        below = {position for tail in self.tails for position in tail.positions}
        return [position for position in self.place.positions if position not in below]


def steps_of(
    forest: Forest,
    chart: Hypergraph,
    edges: Array,
    names: Sequence[str],
    spell: Callable[[int], str],
) -> list[Step]:
    """The steps for an entry of KBest.edges: each before those of its tails, in target order."""
    graph, rules = forest.graph, chart.rules
    by_rule = np.lexsort((graph.bundles["size"], graph.bundles["first_rule"]))
    used = chart.bundles["first_rule"][edges]
    bundles = by_rule[np.searchsorted(graph.bundles["first_rule"][by_rule], used, "right") - 1]
    heads = np.searchsorted(graph.node_starts, bundles, "right") - 1
    steps, depths = [], [0]
    rows = np.hstack([rules.features[used], chart.edge_features[edges]])
    for rule, bundle, head, values in zip(
        *(column.tolist() for column in (used, bundles, heads, rows)), strict=True
    ):
        symbols = rules.templates.row(rule).tolist()
        row, kind = rules.origins[rule].tolist()
        step = Step(
            KINDS[kind],
            forest.place(head),
            [spell(symbol) if symbol >= 0 else -1 - symbol for symbol in symbols],
            [forest.place(tail) for tail in graph.tails_of(bundle)],
            {name: value for name, value in zip(names, values, strict=True) if value},
            row,
            depths.pop(),
        )
        depths += [step.depth + 1] * len(step.tails)
        steps.append(step)
    outputs: list[list[str]] = []
    for step in reversed(steps):
        for symbol in step.template:
            step.output += [symbol] if isinstance(symbol, str) else outputs.pop()
        outputs.append(step.output)
    return steps


def links_of(steps: Sequence[Step]) -> list[tuple[int, int]]:
    """The steps' links, as (source position, target position)."""
    built: list[list[int]] = []  # for each word of a step's output, its source position or -1
    for step in reversed(steps):
        sources: list[int] = []
        for place, symbol in enumerate(step.template):
            sources += [step.links.get(place, -1)] if isinstance(symbol, str) else built.pop()
        built.append(sources)
    return sorted((i, j) for sources in built for j, i in enumerate(sources) if i >= 0)
