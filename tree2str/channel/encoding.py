"""Trees as the arrays that the channel model's kernels and tables read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Grid
from tree2str.channel.inside_outside import NODE, Events
from tree2str.channel.orders import MAX_WIDTH, ORDER_COUNTS
from tree2str.channel.tables import FLOOR, NO_CHILD, ChannelTables
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, split_keys
from tree2str.syntax.transforms import PART, Transforms, factor
from tree2str.syntax.tree import Tree


def prepare(tree: Tree, transforms: Transforms) -> Tree:
    """The tree whose nodes the tables describe."""
    punctuation = transforms.heads.punctuation
    return factor(transforms.apply(tree), MAX_WIDTH, punctuation, transforms.parts_by_parent)


class EncodedTrees(NamedTuple):
    trees: Ragged  # NODE records
    sequences: Array  # [node of two children or more, MAX_WIDTH] child labels
    contexts: Array  # [node] pair_keys(parent label, label); the root is its own parent

    def renumbered(self, labels: Array) -> "EncodedTrees":
        """labels[id] is a label's new id. Its last entries leave negative ids as they are."""
        contexts = pair_keys(*(labels[side] for side in split_keys(self.contexts)))
        return EncodedTrees(self.trees, labels[self.sequences], contexts)

    def probabilities(
        self, tables: ChannelTables, grid: Grid, floors: Array | float = FLOOR
    ) -> Events:
        """The tables' probabilities for these trees and their targets."""
        return Events(
            tables.reorder.look_up(self.sequences),
            tables.insert.look_up(self.contexts),
            tables.insert.look_up_words(grid.target.values),
            tables.translate.look_up(grid.cell_keys(), floors),
            tables.translate.look_up_deletions(grid.source.values),
        )


def encode_trees(trees: Sequence[Tree], labels: Vocabulary) -> EncodedTrees:
    """Encode prepared trees."""
    given = [node for tree in trees for node in tree.nodes]
    names, below, positions, heads, _ = zip(*given, strict=True) if given else [()] * 5
    label_ids, children = labels.encode([names]).values, Ragged.of(below)
    nodes = np.zeros(len(given), NODE)
    encoded = Ragged(offsets([len(tree.nodes) for tree in trees]), nodes)
    widths = children.lengths
    present = np.arange(MAX_WIDTH) < widths[:, None]
    children_of = np.full(present.shape, -1)
    children_of[present] = children.values
    absolute = children_of + encoded.starts[encoded.owners, None]
    parents = np.full(len(given), -1)
    parents[absolute[present]] = children.owners

    parts = {name for name in set(names) if name.startswith(PART)}
    is_part = np.fromiter(map(parts.__contains__, names), bool, len(given)) & (widths > 0)
    head_children = children_of[np.arange(len(given)), np.array(heads, int)]
    nodes["children"], nodes["width"], nodes["position"] = children_of, widths, positions
    nodes["capacity"] = _subtree_sums(np.maximum(widths, 1), parents)
    nodes["stands_for"] = np.where(is_part, head_children, -1)
    nodes["first_order"] = offsets(np.where(widths > 1, ORDER_COUNTS[widths], 0))[:-1]
    sequences = np.where(present, label_ids[absolute], NO_CHILD)[widths > 1]
    parent_labels = np.where(parents >= 0, label_ids[parents], label_ids)
    return EncodedTrees(encoded, sequences, pair_keys(parent_labels, label_ids))


def _subtree_sums(values: Array, parents: Array) -> Array:
    """[node] the sum of the values of the node and of all below it. A root's parent is -1."""
    sums, holders = values.copy(), parents
    while len(below := np.flatnonzero(holders >= 0)):  # Each value climbs to the root.
        values, holders = values[below], holders[below]
        np.add.at(sums, holders, values)
        holders = parents[holders]
    return sums
