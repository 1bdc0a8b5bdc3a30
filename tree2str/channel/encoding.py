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

_PADDING = [(-1,) * (MAX_WIDTH - width) for width in range(MAX_WIDTH + 1)]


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
    find = labels.ids.get
    rows: list[int] = []
    for tree in trees:
        capacities: list[int] = []
        for label, children, position, head, _ in tree.nodes:
            capacity = len(children) or 1
            for child in children:
                capacity += capacities[child]
            capacities.append(capacity)
            stands_for = children[head] if children and label.startswith(PART) else -1
            rows += (
                find(label, -1),
                position,
                capacity,
                stands_for,
                *children,
                *_PADDING[len(children)],
            )
    table = np.array(rows, np.int32).reshape(-1, 4 + MAX_WIDTH)
    label_ids, children_of = table[:, 0], table[:, 4:]
    nodes = np.zeros(len(table), NODE)
    encoded = Ragged(offsets([len(tree.nodes) for tree in trees]), nodes)
    present = children_of >= 0
    widths = present.sum(axis=1)
    nodes["children"], nodes["width"] = children_of, widths
    nodes["position"], nodes["capacity"], nodes["stands_for"] = table[:, 1:4].T
    nodes["first_order"] = offsets(np.where(widths > 1, ORDER_COUNTS[widths], 0))[:-1]
    absolute = children_of + encoded.starts[encoded.owners, None]
    parents = label_ids.copy()
    parents[absolute[present]] = np.repeat(label_ids, widths)
    sequences = np.where(present, label_ids[absolute], NO_CHILD)[widths > 1]
    return EncodedTrees(encoded, sequences, pair_keys(parents, label_ids))
