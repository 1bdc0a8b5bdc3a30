"""Any system's searcher, with a feature for how well each word suits the source as a whole."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tree2str.context.global_lexicon import GlobalLexicon, classes_of
from tree2str.corpus.vocabulary import SentenceWords, fold
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.jit import kernel
from tree2str.search.hypergraph import Forest, Rules
from tree2str.store.stored import StoredModel
from tree2str.systems.extending import ExtendedSearcher, with_first_feature
from tree2str.systems.searcher import Searcher, SearchSettings

#: The name of the feature, and of its table. A model has them if its sentences are much alike.
GLOBAL_LEXICON = "global_lexicon"


def lexicon_features(stored: StoredModel) -> tuple[str, ...]:
    return (GLOBAL_LEXICON,) if f"{GLOBAL_LEXICON}.words" in stored.arrays else ()


def with_global_lexicon(searcher: Searcher, stored: StoredModel) -> Searcher:
    return LexiconSearcher(searcher, stored) if lexicon_features(stored) else searcher


class LexiconSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, stored: StoredModel) -> None:
        super().__init__(searcher, (GLOBAL_LEXICON,))
        self._lexicon = stored.table(GLOBAL_LEXICON, GlobalLexicon)
        self._classes = classes_of(self._lexicon.words, len(stored.vocabularies.target))

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        """A lattice's words are not one sentence, so they say nothing."""
        scores = self._lexicon.scores([list(map(fold, own.tree.words)) for own in sentences])
        scores[[sentence.lattice is not None for sentence in sentences]] = 0
        forest = self._searcher.forest(sentences, words, search)
        return self._extended(forest, partial(self._scored, scores))

    def _scored(self, scores: Array, forest: Forest) -> tuple[Rules, Array]:
        rules = forest.graph.rules
        sums = np.zeros(len(rules.origins), np.float32)
        _score_rules(rules.templates, forest.graph.rule_sentences(), self._classes, scores, sums)
        return with_first_feature(rules, sums)


@kernel
def _score_rules(
    templates: Ragged, sentences: Array, classes: Array, scores: Array, sums: Array
) -> None:
    """Add to sums[rule] the scores[sentences[rule], class] of its words."""
    for rule, sentence in enumerate(sentences):
        for word in templates.values[templates.starts[rule] : templates.starts[rule + 1]]:
            if word >= 0:
                sums[rule] += scores[sentence, classes[word] if word < len(classes) else -1]
