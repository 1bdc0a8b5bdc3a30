"""A tree system's searcher, with a feature for words that need a pronoun which the source lacks."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.morphology.person import Persons
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.jit import kernel, step
from tree2str.search.hypergraph import Forest, Rules
from tree2str.store.stored import StoredModel
from tree2str.systems.extending import ExtendedSearcher, with_first_feature
from tree2str.systems.searcher import Searcher, SearchSettings

#: The name of the feature, and of its table. A model has them if its target shows person.
PERSON = "person"
#: Its weight before tuning, as a multiple of the language model's.
STRENGTH = 1.5


def person_features(stored: StoredModel) -> tuple[str, ...]:
    return (PERSON,) if f"{PERSON}.scores" in stored.arrays else ()


def with_person(searcher: Searcher, stored: StoredModel) -> Searcher:
    return PersonSearcher(searcher, stored) if person_features(stored) else searcher


class PersonSearcher(ExtendedSearcher):
    def __init__(self, searcher: Searcher, stored: StoredModel) -> None:
        super().__init__(searcher, (PERSON,))
        self._vocabularies, self._persons = stored.vocabularies, stored.table(PERSON, Persons)

    def forest(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], search: SearchSettings
    ) -> Forest:
        sources = self._vocabularies.source_ids(sentence.tree.words for sentence in sentences)
        forest = self._searcher.forest(sentences, words, search)
        return self._extended(forest, partial(self._scored, sources))

    def _scored(self, sources: Ragged, forest: Forest) -> tuple[Rules, Array]:
        rules = forest.graph.rules
        scores = np.zeros(len(rules.origins), np.float32)
        _score_rules(self._persons, rules.templates, forest.graph.rule_sentences(), sources, scores)
        return with_first_feature(rules, scores)


@kernel
def _score_rules(
    persons: Persons, templates: Ragged, sentences: Array, sources: Ragged, scores: Array
) -> None:
    """Add to scores[rule] those of its words. One that training never saw scores 0."""
    known = len(persons.pronouns.starts) - 1
    for rule, sentence in enumerate(sentences):
        source = sources.values[sources.starts[sentence] : sources.starts[sentence + 1]]
        for word in templates.values[templates.starts[rule] : templates.starts[rule + 1]]:
            if 0 <= word < known:
                scores[rule] += _score_word(persons, word, source)


@step
def _score_word(persons: Persons, word: int, source: Array) -> float:
    """The worst score among the pronouns that the word needs and the source lacks, or 0."""
    worst = 0.0
    for need in range(persons.pronouns.starts[word], persons.pronouns.starts[word + 1]):
        is_there = False
        for other in source:
            is_there |= other == persons.pronouns.values[need]
        if not is_there:
            worst = min(worst, persons.scores[need])
    return worst
