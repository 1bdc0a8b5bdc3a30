"""Other libraries' trees: nltk.Tree for brackets, and networkx graphs for dependencies."""

from typing import Any

from tree2str.formats.lines import clean
from tree2str.runtime.errors import InputError
from tree2str.runtime.extras import require_extra
from tree2str.syntax.building import from_heads
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import DEPENDENCY, Tree


def to_nltk(tree: Tree) -> Any:
    """An nltk.Tree with the same nodes."""
    nltk = require_extra("nltk", "nltk")
    built: list[Any] = []
    for node in tree.nodes:
        children = [built[child] for child in node.children] or [tree.words[node.position]]
        built.append(nltk.Tree(node.label, children))
    return built[-1] if built else nltk.Tree("ROOT", [])


def from_networkx(graph: Any) -> Tree:
    """The tree of a DiGraph like those of `to_networkx`. Sorted nodes give the word order."""
    if not graph.is_directed():
        raise InputError("a dependency graph must be directed, from each head to its dependents")
    position = {node: rank for rank, node in enumerate(sorted(graph.nodes))}
    words, tags, fine_tags, heads, relations = [], [], [], [], []
    for node in position:
        data, incoming = graph.nodes[node], list(graph.in_edges(node, data=True))
        if not data.get("form"):
            raise InputError(f"node {node!r} of the graph has no 'form' attribute")
        if len(incoming) > 1:
            raise InputError(f"{data['form']!r} has {len(incoming)} heads")
        words.append(clean(str(data["form"])))
        tags.append(data.get("upos") or data.get("xpos") or "_")
        fine_tags.append(data.get("xpos") or tags[-1])
        heads.append(position[incoming[0][0]] if incoming else -1)
        relations.append(incoming[0][2].get("deprel", "_") if incoming else "root")
    return from_heads(words, tags, heads, relations, fine_tags)


def to_networkx(tree: Tree) -> Any:
    """A DiGraph: nodes from 1 with form, upos and xpos; edges from heads, with deprel."""
    networkx = require_extra("networkx", "networkx")
    if tree.kind != DEPENDENCY:
        raise InputError("only a dependency tree becomes a graph; use to_nltk for brackets")
    graph = networkx.DiGraph()
    for number, word in enumerate(zip(tree.words, tree.tags(), tree.fine_tags, strict=True), 1):
        graph.add_node(number, form=word[0], upos=word[1], xpos=word[2])
    for number, (head, relation) in enumerate(zip(*arcs(tree), strict=True), 1):
        if relation != "root":
            graph.add_edge(head + 1, number, deprel=relation)
    return graph
