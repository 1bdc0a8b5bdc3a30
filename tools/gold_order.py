"""Eight facts of word order, counted in a language's own Universal Dependencies trees."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.syntax.dependencies import arcs
from tree2str.syntax.tree import Tree

_NOUNS = ("NOUN", "PROPN")


class Feature(NamedTuple):
    heads: tuple[str, ...]  # tags
    relations: tuple[str, ...]


def features_of(trees: Sequence[Tree]) -> dict[str, Feature]:
    """By the labels of these trees. Some treebanks have no subtype for a relative clause."""
    subtyped = any(node.label == "acl:relcl" for tree in trees for node in tree.nodes)
    return {
        "obj": Feature(("VERB",), ("obj",)),
        "nsubj": Feature(("VERB",), ("nsubj",)),
        "case": Feature(_NOUNS, ("case", "case:loc")),
        "amod": Feature(_NOUNS, ("amod",)),
        "nmod": Feature(_NOUNS, ("nmod", "nmod:poss")),
        "acl:relcl": Feature(_NOUNS, ("acl:relcl" if subtyped else "acl",)),
        "nummod": Feature(_NOUNS, ("nummod",)),
        "det": Feature(_NOUNS, ("det",)),
    }


def gold_shares(trees: Sequence[Tree]) -> dict[str, float]:
    """For each feature that the trees have, how often the dependent comes before its head."""
    counts: Counter[tuple[str, str, bool]] = Counter()
    for tree in trees:
        tags = tree.tags()
        for word, (head, relation) in enumerate(zip(*arcs(tree), strict=True)):
            if head >= 0:
                counts[tags[head], relation, word < head] += 1
    shares = {}
    for name, (heads, relations) in features_of(trees).items():
        before, after = (
            sum(counts[head, relation, first] for head in heads for relation in relations)
            for first in (True, False)
        )
        if before + after:
            shares[name] = before / (before + after)
    return shares


def is_wrong(estimate: float, truth: float) -> bool:
    """Whether an estimate names the other order as the commoner one, or names neither."""
    return (estimate - 0.5) * (truth - 0.5) <= 0
