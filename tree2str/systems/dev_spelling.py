"""Any system's searcher, with a feature for words that are not spelt as the dev set spells."""

import logging
from collections.abc import Sequence

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.dev_spelling import spelling_scores
from tree2str.runtime.arrays import Array, pick
from tree2str.search.hypergraph import Forest, Rules
from tree2str.store.stored import StoredModel
from tree2str.systems.common import channel_tables
from tree2str.systems.extending import ExtendedSearcher, with_first_feature
from tree2str.systems.searcher import Searcher, SearchSettings

log = logging.getLogger(__name__)

#: The name of the feature, and of its table: a score for each target word. Tuning may add both.
DEV_SPELLING = "dev_spelling"


def spelling_features(stored: StoredModel) -> tuple[str, ...]:
    return (DEV_SPELLING,) if DEV_SPELLING in stored.arrays else ()


def with_dev_spelling(searcher: Searcher, stored: StoredModel) -> Searcher:
    if DEV_SPELLING not in stored.arrays:
        return searcher
    return DevSpellingSearcher(searcher, stored.arrays[DEV_SPELLING])


def spelling_like(stored: StoredModel, references: Sequence[Sequence[str]]) -> StoredModel:
    """The model with the feature if these spell otherwise than its corpus, and else without it."""
    target, weights = stored.vocabularies.target, dict(stored.manifest.weights)
    counts = channel_tables(stored).target_counts(len(target)).tolist()
    scores = spelling_scores(dict(zip(target.words, counts, strict=True)), references)
    if scores is None:
        weights.pop(DEV_SPELLING, None)
        return stored.without((DEV_SPELLING,)).with_manifest(weights=weights)
    log.info("Dev is spelt otherwise than much of the corpus, so its spellings will be preferred")
    usual = float(np.abs(list(weights.values())).mean())
    return stored.with_tables({DEV_SPELLING: scores}).with_manifest(
        weights={DEV_SPELLING: usual} | weights
    )


class DevSpellingSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, scores: Array) -> None:
        super().__init__(searcher, (DEV_SPELLING,))
        self._scores = scores

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        return self._extended(self._searcher.forest(sentences, words, search), self._scored)

    def _scored(self, forest: Forest) -> tuple[Rules, Array]:
        """A word that was not in the model when it was tuned scores 0."""
        rules = forest.graph.rules
        symbols, size = rules.templates.values, rules.templates.size
        known = (symbols >= 0) & (symbols < len(self._scores))
        scores = pick(self._scores, np.where(known, symbols, -1))
        return with_first_feature(rules, np.bincount(rules.templates.owners, scores, size))
