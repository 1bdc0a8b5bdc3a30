"""Any system's searcher, with the endings of its rules chosen again for each sentence."""

from collections.abc import Mapping, Sequence

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords, fold
from tree2str.formats.sentence import Sentence
from tree2str.morphology.contexts import letter_digests, source_features
from tree2str.morphology.endings import Endings
from tree2str.morphology.variants import WEIGHTS, Inflector, Tokens
from tree2str.order.pairs import Arcs, encode_arcs
from tree2str.runtime.arrays import Ragged, pick
from tree2str.search.hypergraph import Forest
from tree2str.store.stored import StoredModel
from tree2str.syntax.building import flat_tree
from tree2str.syntax.tree import TEXT, Tree
from tree2str.systems.common import guess_tables, marks_of
from tree2str.systems.extending import ExtendedSearcher
from tree2str.systems.searcher import Searcher, SearchSettings

#: The name of the table. Only some models of running text have it.
ENDINGS = "endings"


def ending_weights(stored: StoredModel) -> Mapping[str, float]:
    """The features that go before its system's, with their weights before tuning."""
    return WEIGHTS if f"{ENDINGS}.priors" in stored.arrays else {}


def with_endings(searcher: Searcher, stored: StoredModel) -> Searcher:
    return InflectingSearcher(searcher, stored) if ending_weights(stored) else searcher


class InflectingSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, stored: StoredModel) -> None:
        super().__init__(searcher, tuple(WEIGHTS))
        self._vocabularies = stored.vocabularies
        self._heads = None if TEXT in stored.manifest.reads else stored.heads
        guessing, target = guess_tables(stored), stored.vocabularies.target
        self._frequencies, self._edited = guessing.frequencies, list(guessing.edited(target))
        self._causes = marks_of(stored).causes
        self._inflector = Inflector(stored.table(ENDINGS, Endings), len(target))

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        forest = self._searcher.forest(sentences, words, search)
        tokens = self._tokens(sentences, words, forest.arcs)
        return self._extended(forest, lambda own: self._inflector.inflect(own, tokens))

    def _tokens(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], arcs: Arcs | None
    ) -> Tokens:
        """The sentences as training saw its own. A grammar's arcs hide the words that it spares."""
        trees = [sentence.tree for sentence in sentences]
        ids = self._vocabularies.source_ids(tree.words for tree in trees)
        arcs = self._arcs(trees, ids) if arcs is None else arcs._replace(words=ids.values)
        letters = letter_digests([fold(word) for tree in trees for word in tree.words])
        caused = np.bitwise_or.reduceat(pick(self._causes, ids.values, 0), ids.starts[:-1])
        return Tokens(
            contexts=source_features(arcs, letters),
            frequencies=pick(self._frequencies, ids.values, 0),
            settled=np.isin(ids.values, self._edited),
            caused=caused[ids.owners],
            words=[words[sentence] for sentence in ids.owners.tolist()],
        )

    def _arcs(self, trees: Sequence[Tree], ids: Ragged) -> Arcs:
        marked = [self._heads.mark(own) if self._heads else flat_tree(own.words) for own in trees]
        return encode_arcs(marked, ids, self._vocabularies.labels)
