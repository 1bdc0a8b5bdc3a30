"""The one tree type, for constituents and dependencies alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

ROOT = "ROOT"
CONSTITUENCY = "constituency"
DEPENDENCY = "dependency"
PARSED = (CONSTITUENCY, DEPENDENCY)
#: A sentence that is not parsed is ROOT over its words, with their tags or with UNTAGGED.
TAGGED = "tagged"
TEXT = "text"
UNTAGGED = "_"
KIND_NAMES = {
    CONSTITUENCY: "bracketed trees",
    DEPENDENCY: "dependency (CoNLL) trees",
    TAGGED: "tagged words",
    TEXT: "plain text",
}

MAX_WORDS = 1000
MAX_NODES = 5000

#: How the Penn Treebank writes brackets inside a tree.
BRACKET_NAMES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}


class Node(NamedTuple):
    """A phrase, or a leaf: a tag over the word at `position`."""

    label: str
    children: tuple[int, ...] = ()  # indexes of earlier nodes
    position: int = -1
    head: int = -1  # which child is the head, where that is known
    origin: int = -1  # after a transform, the user's node that this one came from


@dataclass(frozen=True, slots=True)
class Tree:
    """A parsed sentence. Children come before parents in `nodes`, and the last node is ROOT.

    Being flat, a tree of any depth is walked by one loop. A node's words may have gaps.
    In a dependency tree each word has a leaf, labelled with its tag, and a node, labelled with
    its relation, over that leaf and the nodes of its dependents. An empty sentence has no nodes.
    """

    nodes: tuple[Node, ...] = ()
    words: tuple[str, ...] = ()
    kind: str = CONSTITUENCY
    fine_tags: tuple[str, ...] = ()  # a dependency tree's language-specific tags

    def __bool__(self) -> bool:
        return bool(self.words)

    def __str__(self) -> str:
        pieces = []
        for index, opening in self.walk():
            node = self.nodes[index]
            if not opening:
                pieces.append(")")
                continue
            pieces.append(f" ({node.label}")
            if not node.children:
                word = self.words[node.position]
                pieces.append(" " + word.replace("(", "-LRB-").replace(")", "-RRB-"))
        return "".join(pieces)[1:]

    def walk(self) -> Iterator[tuple[int, bool]]:
        """(node, True) on the way down and (node, False) on the way up, left to right."""
        stack = [(len(self.nodes) - 1, True)] if self.nodes else []
        while stack:
            index, opening = stack.pop()
            yield index, opening
            if opening:
                stack.append((index, False))
                stack += [(child, True) for child in reversed(self.nodes[index].children)]

    def tags(self) -> list[str]:
        """Each word's tag."""
        tags = [""] * len(self.words)
        for node in self.nodes:
            if not node.children:
                tags[node.position] = node.label
        return tags

    def finest_tags(self) -> list[str]:
        """The language-specific tags, which a bracketed tree has as its only ones."""
        return list(self.fine_tags) or self.tags()

    def parents(self) -> list[int]:
        """Each node's parent, and -1 for the root."""
        parents = [-1] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            for child in node.children:
                parents[child] = index
        return parents

    def covered(self) -> list[list[int]]:
        """The positions of each node's words, rising."""
        covered: list[list[int]] = []
        for node in self.nodes:
            below = [position for child in node.children for position in covered[child]]
            covered.append(sorted(below) or [node.position])
        return covered

    def head_words(self) -> list[int]:
        """The position of each node's head word. Heads must have been marked."""
        heads: list[int] = []
        for node in self.nodes:
            heads.append(heads[node.children[node.head]] if node.children else node.position)
        return heads
