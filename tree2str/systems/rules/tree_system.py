"""What the fragment and treelet systems share: a direct model chooses among their rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Protocol

from tree2str.channel.leaves import Batch
from tree2str.channel.support import Support
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.lm.ngrams import LanguageModel
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers
from tree2str.search.derivation import Step
from tree2str.store.stored import StoredModel
from tree2str.systems.lesson import LARGE_CORPUS, Lesson
from tree2str.systems.rules.building import (
    USUAL_PRUNINGS,
    Extraction,
    Prunings,
    build_table,
    build_with_examples,
    pruning_for,
)
from tree2str.systems.rules.choice import feature_names
from tree2str.systems.rules.direct import DirectModel
from tree2str.systems.rules.direct_learning import learn_direct
from tree2str.systems.rules.examples import QUICK
from tree2str.systems.rules.system import RuleSystem
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.searcher import Grammar, SparseFeature, TreeSearcher


@dataclass(frozen=True, kw_only=True)
class TreeRuleSystem(RuleSystem):
    """It stores a DirectModel under the name "direct". Formats 1 and 2 had none."""

    prunings: ClassVar[Prunings] = {
        **USUAL_PRUNINGS,
        LARGE_CORPUS: USUAL_PRUNINGS[LARGE_CORPUS]._replace(
            thin=True, sparse=True, strict=True, pace=QUICK
        ),
    }

    def learn_rules(
        self, extraction: Lazy[Extraction], arcs: Sequence[Lazy[Arcs]], lesson: Lesson
    ) -> dict[str, Any]:
        """The rules and the direct model. `arcs` has the sentences of the extraction's shards.

        The extraction is loaded here, so that its evidence is freed before memory peaks.
        """
        stash, workers = lesson.stash, lesson.workers
        corpus, prunings = lesson.corpus, _labels_only(self.prunings)
        sizes, support = (
            list(map(len, corpus.shards)),
            Support.of(lesson.channel, corpus.vocabularies),
        )
        words = len(corpus.arcs.words)
        rules, examples = build_with_examples(extraction, sizes, support, prunings, stash, workers)
        direct = partial(
            learn_direct,
            rules,
            examples,
            arcs,
            corpus.vocabularies,
            words=words,
            pace=pruning_for(prunings, words).pace,
            seed=self.seed,
        )
        return {"rules": rules, "direct": stash.parked("direct", DirectModel, direct)}

    @classmethod
    def count_added(cls, stored: StoredModel, extraction: Extraction, workers: Workers) -> Rulebook:
        """The rules of some corrections, with the contexts that the model's own rules have."""
        prunings = _labels_only(cls.prunings) if _has_direct(stored.arrays) else cls.prunings
        extract, shards, shared, words, _ = extraction
        return build_table(extract, shards, shared, words, Stash(), workers, prunings)

    @classmethod
    def features(cls, arrays: Mapping[str, Array]) -> tuple[str, ...]:
        return feature_names(cls.weights, has_direct=_has_direct(arrays))


def direct_model(stored: StoredModel) -> DirectModel:
    return stored.table("direct", DirectModel | None) or DirectModel.none()


def _has_direct(arrays: Mapping[str, Array]) -> bool:
    return "direct.weights" in arrays


def _labels_only(prunings: Prunings) -> Prunings:
    return {size: pruning._replace(labels_only=True) for size, pruning in prunings.items()}


class RuleGrammar(Grammar, Protocol):
    def sparse_features(self, batch: Batch, steps: Sequence[Step]) -> dict[SparseFeature, float]:
        """The direct model's, in a derivation of a batch's only sentence."""


class RuleSearcher(TreeSearcher):
    def __init__(self, grammar: RuleGrammar, models: Sequence[LanguageModel]) -> None:
        super().__init__(grammar, models)
        self._rules = grammar

    def sparse_features(
        self, sentence: Sentence, words: SentenceWords, steps: Sequence[Step]
    ) -> dict[SparseFeature, float]:
        return self._rules.sparse_features(
            self._rules.leaves.batch([sentence.tree], [words]), steps
        )
