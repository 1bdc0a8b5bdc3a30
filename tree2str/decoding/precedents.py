"""Any system's searcher, with a feature for agreeing with the translations of similar sentences."""

from collections.abc import Sequence

from tree2str.context.precedents import PrecedentFinder, Precedents
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.decoding.memory import Memory
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Ragged
from tree2str.search.hypergraph import Forest
from tree2str.store.stored import StoredModel
from tree2str.systems.extending import ExtendedSearcher
from tree2str.systems.searcher import Searcher, SearchSettings

#: The name of the feature, and of its table. A model has them if its sentences are much alike.
PRECEDENTS = "precedents"


def precedent_features(stored: StoredModel) -> tuple[str, ...]:
    return (PRECEDENTS,) if f"{PRECEDENTS}.sources.values" in stored.arrays else ()


def with_precedents(searcher: Searcher, stored: StoredModel) -> Searcher:
    return PrecedentSearcher(searcher, stored) if precedent_features(stored) else searcher


class PrecedentSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, stored: StoredModel) -> None:
        super().__init__(searcher, ())
        self.features, self._vocabularies = (*searcher.features, PRECEDENTS), stored.vocabularies
        self._finder = PrecedentFinder(_with_corrections(stored), len(stored.vocabularies.source))

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        """A lattice's words are not one sentence, so it has no precedent."""
        sources = self._vocabularies.source_ids(
            () if sentence.lattice else sentence.tree.words for sentence in sentences
        )
        forest = self._searcher.forest(sentences, words, search)
        return forest._replace(models=(*forest.models, self._finder.guide(sources)))


def _with_corrections(stored: StoredModel) -> Precedents:
    """The corpus's pairs, and the corrections whose words the tables have learned.

    One that has a space within a word is left out, since its words cannot be told apart.
    """
    corpus, vocabularies = stored.table(PRECEDENTS, Precedents), stored.vocabularies
    corrections = Memory.of(stored).corrections.values()
    learned = [own for own in corrections if own.learned and not own.is_passage]
    learned = [own for own in learned if own.source.count(" ") + 1 == own.length]
    if not learned:
        return corpus
    sources = vocabularies.source_ids(own.source.split(" ") for own in learned)
    targets = vocabularies.target.encode(own.learned for own in learned)
    return Precedents(
        Ragged.join([corpus.sources, sources]), Ragged.join([corpus.targets, targets])
    )
