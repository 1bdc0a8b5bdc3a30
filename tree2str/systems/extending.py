"""What searchers share that add features, or variants of rules, to the forests of another."""

from collections.abc import Callable, Sequence

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array
from tree2str.search.derivation import Step
from tree2str.search.faults import Judge
from tree2str.search.hypergraph import Forest, Hypergraph, Rules
from tree2str.search.kbest import KBest
from tree2str.systems.searcher import Searcher, SearchSettings, SparseFeature

#: From a forest, the rules and their parents that `Forest.with_variants` takes.
Extension = Callable[[Forest], tuple[Rules, Array]]


def with_first_feature(rules: Rules, values: Array) -> tuple[Rules, Array]:
    """What an Extension gives that keeps every rule, and only adds a feature."""
    features = np.column_stack([values.astype(np.float32, copy=False), rules.features])
    return rules._replace(features=features), np.arange(len(values))


class ExtendedSearcher(Searcher):
    """A subclass gives `forest`, by way of `_extended`. The other searcher does the rest."""

    def __init__(self, searcher: Searcher, features: Sequence[str]) -> None:
        """Its own features go before the other's."""
        self._searcher, self.features = searcher, (*features, *searcher.features)
        self.batch_words, self.follows_tree = searcher.batch_words, searcher.follows_tree

    def with_variants(self, forest: Forest, rules: Rules, parents: Array) -> Forest:
        return self._searcher.with_variants(forest, rules, parents)

    def least_faulty(self, forest: Forest, judge: Judge) -> Forest:
        return self._searcher.least_faulty(forest, judge)

    def chart(self, forest: Forest, search: SearchSettings) -> Hypergraph:
        return self._searcher.chart(forest, search)

    def force(
        self, forest: Forest, target: Array, search: SearchSettings
    ) -> tuple[Hypergraph, KBest] | None:
        return self._searcher.force(forest, target, search)

    def sparse_features(
        self, sentence: Sentence, words: SentenceWords, steps: Sequence[Step]
    ) -> dict[SparseFeature, float]:
        return self._searcher.sparse_features(sentence, words, steps)

    def arrange(self, steps: list[Step]) -> list[Step]:
        return self._searcher.arrange(steps)

    def _extended(self, forest: Forest, extend: Extension) -> Forest:
        """The forest with other rules, and likewise any fuller one that is later asked of it."""
        grown = self.with_variants(forest, *extend(forest))
        if (fuller := forest.with_fallbacks) is None:
            return grown
        return grown._replace(with_fallbacks=lambda nodes: self._extended(fuller(nodes), extend))
