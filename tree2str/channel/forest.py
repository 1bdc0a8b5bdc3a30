"""The channel model's edges: a node's children are ordered, then a word may be inserted."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from tree2str.channel.encoding import EncodedTrees, encode_trees, prepare
from tree2str.channel.insertions import Insertions
from tree2str.channel.leaves import FEATURES, Leaves
from tree2str.channel.orders import ORDER_COUNTS, ORDER_TABLE
from tree2str.channel.tables import ReorderTable
from tree2str.corpus.vocabulary import SentenceWords, Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, ranges
from tree2str.search.hypergraph import Edges, Forest, Hypergraph, Place, Rules
from tree2str.syntax.transforms import Transforms
from tree2str.syntax.tree import Tree


class ChannelGrammar:
    """Turns trees into forests with the three tables alone."""

    features = FEATURES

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

    def forest(self, tree: Tree, words: SentenceWords) -> Forest:
        prepared = prepare(tree, self.transforms)
        before = 2 * np.arange(len(prepared.nodes))
        every = np.ones(len(before), bool)
        edges = self.edges(prepared, words, before, before + 1, every)
        places = node_places(prepared)
        graph = Hypergraph.assemble(2 * len(before), edges, len(FEATURES))
        return Forest(graph, lambda node: places(node // 2))

    def edges(
        self, tree: Tree, words: SentenceWords, before: Array, after: Array, wanted: Array
    ) -> list[Edges]:
        """The edges of a prepared tree's wanted nodes.

        before[node] and after[node] are its forest nodes, either side of insertion.
        """
        encoded = encode_trees([tree], self.labels)
        nodes = encoded.trees.values
        leaves = np.flatnonzero(wanted & (nodes["width"] == 0))
        inner = np.where(nodes["width"] == 1, after[nodes["children"][:, 0]], before)
        return [
            self.leaves.edges(tree, nodes["position"][leaves].tolist(), before[leaves], words),
            self._reorder_edges(encoded, wanted, before, after),
            self._insertions.edges(encoded.contexts[wanted], inner[wanted], after[wanted]),
        ]

    def _reorder_edges(
        self, encoded: EncodedTrees, wanted: Array, before: Array, after: Array
    ) -> Edges:
        wide = encoded.trees.values["width"] > 1
        nodes = encoded.trees.values[wide & wanted]
        children, sizes = nodes["children"], ORDER_COUNTS[nodes["width"]]
        widths = np.repeat(nodes["width"], sizes)
        orders = ORDER_TABLE[widths, ranges(np.zeros_like(sizes), sizes)]
        slots = -1 - orders[np.arange(orders.shape[1]) < widths[:, None]]
        features = np.zeros((len(widths), len(FEATURES)), np.float32)
        chances = self._reorder.look_up(encoded.sequences[wanted[wide]])
        features[:, FEATURES.index("reorder")] = np.log(chances)
        tails = Ragged(offsets(nodes["width"]), after[children[children >= 0]])
        rules = Rules.of(Ragged(offsets(widths), slots), features, "reorder")
        return Edges(before[wide & wanted], tails, sizes, rules)


def node_places(tree: Tree) -> Callable[[int], Place]:
    """Where each node of a prepared tree is, worked out only if a trace asks."""
    covered: Callable[[], Sequence[list[int]]] = lru_cache(tree.covered)
    return lambda node: Place(tree.nodes[node].label, covered()[node], tree.nodes[node].origin)
