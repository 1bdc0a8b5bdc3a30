"""Any tree with marked heads, seen as arcs between words."""

from tree2str.syntax.tree import DEPENDENCY, Tree


def arcs(tree: Tree) -> tuple[list[int], list[str]]:
    """Each word's head and relation. The first root has head -1, and further roots hang from it.

    In a bracketed tree the relation is the word's largest phrase and its parent, as in NP/VP.
    """
    heads, relations = [-1] * len(tree.words), ["root"] * len(tree.words)
    head_words = tree.head_words()
    for index, node in enumerate(tree.nodes):
        for rank, child in enumerate(node.children):
            if rank != node.head:
                word, label = head_words[child], tree.nodes[child].label
                heads[word] = head_words[index]
                relations[word] = label if tree.kind == DEPENDENCY else f"{label}/{node.label}"
    return heads, relations
