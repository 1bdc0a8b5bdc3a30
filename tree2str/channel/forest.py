"""The channel model's edges: a node's children are ordered, then a word may be inserted."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.channel.encoding import EncodedTrees, encode_trees, prepare
from tree2str.channel.insertions import Insertions
from tree2str.channel.leaves import Batch, Leaves
from tree2str.channel.orders import ORDER_COUNTS, ORDER_TABLE
from tree2str.channel.tables import ReorderTable
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, ranges
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Forest, Place, Rules
from tree2str.syntax.transforms import Transforms
from tree2str.syntax.tree import Tree

LAYOUT = Layout(
    *("reorder", "insert", "insert_word", "insert_here", "translate", "inverse"),
    *("words", "insertions", "deletions", "unlearned", "guess"),
)


class ChannelEdges(NamedTuple):
    """The edges of the three operations."""

    translate: Edges
    reorder: Edges
    insert: Edges


class ChannelGrammar:
    """Turns trees into forests with the three tables alone."""

    features = LAYOUT.names

    def __init__(
        self,
        reorder: ReorderTable,
        insertions: Insertions,
        leaves: Leaves,
        labels: Vocabulary,
        transforms: Transforms,
    ) -> None:
        self._reorder, self._insertions = reorder, insertions
        self.leaves, self.labels, self.transforms = leaves, labels, transforms

    def forest(self, batch: Batch, beam: int) -> Forest:
        prepared = [prepare(tree, self.transforms) for tree in batch.trees]
        sizes = np.array([len(tree.nodes) for tree in prepared])
        before = 2 * np.arange(sizes.sum())
        every = np.ones(len(before), bool)
        edges = self.edges(batch, prepared, LAYOUT, before=before, after=before + 1, wanted=every)
        places = node_places(prepared)
        return Forest.of(2 * sizes, edges, lambda node: places(node // 2))

    def edges(
        self,
        batch: Batch,
        prepared: Sequence[Tree],
        layout: Layout,
        *,
        before: Array,
        after: Array,
        wanted: Array,
    ) -> ChannelEdges:
        """The edges of the wanted nodes of the prepared trees, which are numbered end to end.

        before[node] and after[node] are its forest nodes, either side of insertion. The layout
        has at least the names of LAYOUT.
        """
        encoded = encode_trees(prepared, self.labels)
        nodes, owners = encoded.trees.values, encoded.trees.owners
        tails = after[nodes["children"] + encoded.trees.starts[owners, None]]
        leaves = np.flatnonzero(wanted & (nodes["width"] == 0))
        tokens = nodes["position"][leaves] + batch.ids.starts[owners[leaves]]
        inner = np.where(nodes["width"] == 1, tails[:, 0], before)
        return ChannelEdges(
            self.leaves.edges(batch, tokens, before[leaves], layout),
            self._reorder_edges(encoded, wanted, before, tails, layout),
            self._insertions.edges(encoded.contexts[wanted], inner[wanted], after[wanted], layout),
        )

    def _reorder_edges(
        self, encoded: EncodedTrees, wanted: Array, heads: Array, tails: Array, layout: Layout
    ) -> Edges:
        """A rule for each order of a node's children. tails[node, child] is padded to MAX_WIDTH."""
        wide = encoded.trees.values["width"] > 1
        nodes = encoded.trees.values[wide & wanted]
        sizes = ORDER_COUNTS[nodes["width"]]
        widths = np.repeat(nodes["width"], sizes)
        orders = ORDER_TABLE[widths, ranges(np.zeros_like(sizes), sizes)]
        slots = -1 - orders[np.arange(orders.shape[1]) < widths[:, None]]
        features = layout.zeros(len(widths))
        probabilities = self._reorder.look_up(encoded.sequences[wanted[wide]])
        layout.by_name(features)["reorder"] = np.log(probabilities)
        own = Ragged(offsets(nodes["width"]), tails[wide & wanted][nodes["children"] >= 0])
        rules = Rules.of(Ragged(offsets(widths), slots), features, "reorder")
        return Edges(heads[wide & wanted], own, sizes, rules)


def node_places(trees: Sequence[Tree]) -> Callable[[int], Place]:
    """Where each node of some prepared trees is, worked out only if a trace asks."""

    @cache
    def places() -> list[Place]:
        return [
            Place(node.label, positions, node.origin)
            for tree in trees
            for node, positions in zip(tree.nodes, tree.covered(), strict=True)
        ]

    return lambda node: places()[node]
