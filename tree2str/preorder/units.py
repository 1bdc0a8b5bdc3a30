"""A sentence as a row of tagged words, or of chunks."""

from tree2str.syntax.patterns import Item, items_of
from tree2str.syntax.tree import CONSTITUENCY, Tree

#: Each unit, and the positions of its words.
Units = list[tuple[Item, range]]


def tags_of(tree: Tree) -> Units:
    rows = zip(tree.finest_tags(), tree.tags(), tree.words, strict=True)
    return [
        (Item(fine, tag, fine, word.lower(), False), range(position, position + 1))
        for position, (fine, tag, word) in enumerate(rows)
    ]


def chunks_of(tree: Tree) -> Units:
    """A chunk is a bracket with nothing but words in it. Any other word stands alone."""
    units = dict(enumerate(tags_of(tree)))
    if tree.kind == CONSTITUENCY:
        for node, item in zip(tree.nodes[:-1], items_of(tree), strict=False):
            positions = [tree.nodes[child].position for child in node.children]
            if positions and min(positions) >= 0:
                for position in positions:
                    del units[position]
                units[positions[0]] = (
                    item._replace(head=False),
                    range(positions[0], positions[-1] + 1),
                )
    return [units[position] for position in sorted(units)]
