"""Changes of shape that trees undergo, alike in training and in decoding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from tree2str.runtime.errors import require_choice
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import DEPENDENCY, Node, Tree

#: The label of a node that groups some of a wide node's children is this and its head's label.
PART = "@"


def relabel(tree: Tree) -> Tree:
    """Give each phrase the tag of its head word."""
    tags, heads = tree.tags(), tree.head_words()
    inner = zip(tree.nodes[:-1], heads, strict=False)
    nodes = [node._replace(label=tags[head]) for node, head in inner]
    return replace(tree, nodes=(*nodes, tree.nodes[-1]))


def flatten(tree: Tree) -> Tree:
    """Merge each phrase into a parent with the same head word, so SVO can become VSO."""
    merged = {node.children[node.head] for node in tree.nodes[:-1] if node.children}
    return _dissolve(tree, merged)


def collapse(tree: Tree) -> Tree:
    """Keep only the top phrase of a chain of phrases with one child each."""
    only = {node.children[0] for node in tree.nodes[:-1] if len(node.children) == 1}
    return _dissolve(tree, only) if any(tree.nodes[n].children for n in only) else tree


def _dissolve(tree: Tree, doomed: set[int]) -> Tree:
    """Replace each doomed phrase by its children. Leaves stay."""
    nodes: list[Node] = []
    stand_ins: list[tuple[list[int], int]] = []  # for each old node: new nodes, and their head
    for index, node in enumerate(tree.nodes):
        children: list[int] = []
        head = -1
        for rank, child in enumerate(node.children):
            if rank == node.head:
                head = len(children) + stand_ins[child][1]
            children += stand_ins[child][0]
        if children and index in doomed:
            stand_ins.append((children, head))
        else:
            stand_ins.append(([len(nodes)], 0))
            nodes.append(Node(node.label, tuple(children), node.position, head, node.origin))
    return replace(tree, nodes=tuple(nodes))


def merge_words(tree: Tree, spans: Mapping[int, range]) -> Tree:
    """Make each span one word, at the leaf of the position that is its key.

    In a dependency tree, the dependents of a word that goes move up. Heads must be marked again.
    Until then, each node below the root has its origin in the given tree.
    """
    gone = {position for kept, span in spans.items() for position in span if position != kept}
    left = [position for position in range(len(tree.words)) if position not in gone]
    renumbered = {old: new for new, old in enumerate(left)}
    words = tuple(" ".join(tree.words[p] for p in spans.get(kept, [kept])) for kept in left)
    nodes: list[Node] = []
    stand_ins: list[list[int]] = []
    for node, word in zip(tree.nodes, tree.head_words(), strict=True):
        parts = [stand_ins[child] for child in node.children]
        children = [child for part in parts for child in part]
        if (
            word in gone
            and node is not tree.nodes[-1]
            and (tree.kind == DEPENDENCY or not children)
        ):
            stand_ins.append(children)
            continue
        head = min(sum(map(len, parts[: node.head])), len(children) - 1)
        stand_ins.append([len(nodes)])
        position = renumbered.get(node.position, -1)
        nodes.append(Node(node.label, tuple(children), position, head, node.origin))
    nodes[-1] = nodes[-1]._replace(origin=-1)
    fine_tags = tuple(tree.fine_tags[kept] for kept in left) if tree.fine_tags else ()
    return Tree(tuple(nodes), words, tree.kind, fine_tags)


def permute(tree: Tree, order: Sequence[int]) -> Tree:
    """The tree over its words in another order. Nodes may then have gaps. Heads must be marked."""
    ranks, nodes = {old: new for new, old in enumerate(order)}, []
    places = [ranks[word] for word in tree.head_words()]
    for node in tree.nodes:
        children = sorted(node.children, key=places.__getitem__)
        head = children.index(node.children[node.head]) if children else -1
        position = ranks.get(node.position, -1)
        nodes.append(Node(node.label, tuple(children), position, head, node.origin))
    words, fine_tags = (tuple(own[p] for p in order if own) for own in (tree.words, tree.fine_tags))
    return Tree(tuple(nodes), words, tree.kind, fine_tags)


def factor(tree: Tree, width: int, punctuation: set[str], by_parent: bool = False) -> Tree:
    """Group the children of wider nodes around their head until none has more than `width`.

    The nearest sisters join the head first, and punctuation at either end joins last. A group is
    named after the head, as in @VERB, or `by_parent` after the wide node.
    """
    if all(len(node.children) <= width for node in tree.nodes):
        return tree
    nodes: list[Node] = []
    moved: list[int] = []
    for node in tree.nodes:
        if not node.children:
            moved.append(len(nodes))
            nodes.append(node)
            continue
        children, head = list(map(moved.__getitem__, node.children)), node.head
        name = node.label if by_parent else nodes[children[head]].label
        while len(children) > width:
            start, end = head, head + 1
            while end - start < min(width, len(children) - width + 1):
                closing = end == len(children) - 1 and nodes[children[end]].label in punctuation
                nearer = end - head <= head - start + 1
                if start == 0 or (end < len(children) and nearer and not closing):
                    end += 1
                else:
                    start -= 1
            part = tuple(children[start:end])
            nodes.append(Node(PART + name, part, -1, head - start, node.origin))
            children[start:end], head = [len(nodes) - 1], start
        moved.append(len(nodes))
        nodes.append(Node(node.label, tuple(children), node.position, head, node.origin))
    return replace(tree, nodes=tuple(nodes))


STEPS: dict[str, Callable[[Tree], Tree]] = {
    "collapse": collapse,
    "flatten": flatten,
    "relabel": relabel,
}
PRESETS = {"none": (), "paper": ("relabel", "flatten")}


def step_names(names: str) -> tuple[str, ...]:
    """The steps of a preset or a comma-separated list."""
    steps: list[str] = []
    for name in map(str.strip, names.split(",")):
        require_choice("transform", name, (*PRESETS, *STEPS))
        steps += PRESETS.get(name, (name,))
    return tuple(steps)


@dataclass(frozen=True)
class Transforms:
    """Named steps, applied in order to a tree whose heads have been marked."""

    names: tuple[str, ...]
    heads: HeadRules
    parts_by_parent: bool = False  # how formats 1 and 2 named the groups of `factor`

    def apply(self, tree: Tree) -> Tree:
        tree = self.heads.mark(tree)
        for name in self.names:
            tree = STEPS[name](tree)
        return tree
