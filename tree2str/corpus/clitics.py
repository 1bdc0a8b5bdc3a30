"""Mending the labels of a clitic such as `n’t`, which parsers know only in plain type."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies, fold
from tree2str.runtime.arrays import Array
from tree2str.syntax.tree import DEPENDENCY, Tree

#: The name of the table in a model.
CLITICS = "clitics"
#: A word's labels are settled if it has them in this share of its uses, and this often.
LEAST_SHARE, LEAST_COUNT = 0.9, 10


class Labels(NamedTuple):
    tag: str
    fine_tag: str
    relation: str


class Clitics(NamedTuple):
    rows: Array  # [clitic] the ids of the word, and of its Labels

    @classmethod
    def learn(
        cls, vocabularies: Vocabularies, words: Array, labels: tuple[Array, Array, Array]
    ) -> "Clitics":
        """From each token's word, and its tag, fine tag and relation."""
        marked = np.array(["'" in word and len(word) > 1 for word in vocabularies.source.words])
        tokens = np.flatnonzero(marked[words])
        seen: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
        for word, *own in np.column_stack([c[tokens] for c in (words, *labels)]).tolist():
            seen[word][tuple(own)] += 1
        rows = [
            (word, *own)
            for word, counts in seen.items()
            for own, count in counts.most_common(1)
            if count >= max(LEAST_COUNT, LEAST_SHARE * counts.total())
        ]
        return cls(np.array(rows, np.int32).reshape(-1, 4))

    def by_word(self, vocabularies: Vocabularies) -> dict[str, Labels]:
        source, _, labels = vocabularies
        return {
            source[word]: Labels(labels[tag], labels[fine_tag], labels[relation])
            for word, tag, fine_tag, relation in self.rows.tolist()
        }


def with_usual_labels(tree: Tree, usual: Mapping[str, Labels]) -> Tree:
    """A dependency tree in which each settled word with a typeset apostrophe has its own tag.

    A word whose tag was right is left alone, and so is the relation of a root.
    """
    if tree.kind != DEPENDENCY or not usual or "".join(tree.words).isascii():
        return tree
    nodes, fine_tags, parents = list(tree.nodes), list(tree.fine_tags), tree.parents()
    for index, leaf in enumerate(tree.nodes):
        word = "" if leaf.children else tree.words[leaf.position]
        labels = None if word.isascii() else usual.get(fold(word))
        if labels and labels.tag != leaf.label:
            nodes[index], phrase = leaf._replace(label=labels.tag), parents[index]
            if fine_tags:
                fine_tags[leaf.position] = labels.fine_tag
            if parents[phrase] != len(nodes) - 1:
                nodes[phrase] = nodes[phrase]._replace(label=labels.relation)
    return replace(tree, nodes=tuple(nodes), fine_tags=tuple(fine_tags))
