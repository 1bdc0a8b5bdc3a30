"""Any system's searcher, with a feature for agreeing with a network's own translations.

The network only says which runs of words it likes. The rules still write every word.
"""

from collections.abc import Sequence

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.lm.guides import indifferent_guide, lenient_guide
from tree2str.lm.ngrams import LanguageModel
from tree2str.neural.scorers import TRANSFORMER, Scorers
from tree2str.search.hypergraph import Forest
from tree2str.store.stored import StoredModel
from tree2str.systems.extending import ExtendedSearcher
from tree2str.systems.searcher import Searcher, SearchSettings

DRAFT = "draft"
#: Its weight before tuning, if the network charges so many nats for a word, or fewer.
DRAFT_WEIGHT, GOOD_ENTROPY = 4.0, 1.3
#: With this, the feature makes translations neither longer nor shorter on the whole.
WORD_COST = -0.2
#: A draft counts by this power of its probability.
FLATTENING = 0.5


def draft_weight(word_entropy: float) -> float:
    """The drafts of a network that has learned little would do harm at the full weight."""
    return DRAFT_WEIGHT * GOOD_ENTROPY / max(word_entropy, GOOD_ENTROPY)


def draft_features(stored: StoredModel) -> tuple[str, ...]:
    return (DRAFT,) if TRANSFORMER in stored.arrays else ()


class DraftSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, scorers: Scorers) -> None:
        super().__init__(searcher, ())
        self.features, self.batch_words = (*searcher.features, DRAFT), 1
        self._scorers = scorers

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        (sentence,), forest = sentences, self._searcher.forest(sentences, words, search)
        return forest._replace(models=(*forest.models, self._guide(sentence, words[0])))

    def _guide(self, sentence: Sentence, words: SentenceWords) -> LanguageModel:
        drafts = [] if sentence.lattice else self._scorers.drafts(tuple(sentence.tree.words))
        if not drafts:
            return indifferent_guide()
        scores = np.array([draft.score for draft in drafts])
        shares = np.exp(FLATTENING * (scores - scores.max()))
        targets = [np.array(list(map(words.number, draft.words)), int) for draft in drafts]
        return lenient_guide(targets, (shares / shares.sum()).tolist(), WORD_COST)
