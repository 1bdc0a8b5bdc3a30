"""Decoding itself: sentences become a forest, then a chart, then lists that are reranked."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from tree2str.corpus.intake import ORTHOGRAPHY
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.decoding.clues import Decoded
from tree2str.decoding.contractions import Contractions
from tree2str.decoding.drafts import DraftSearcher, draft_features
from tree2str.decoding.fidelity import Fidelity
from tree2str.decoding.marks import MarkKeeper, Searched
from tree2str.decoding.memory import Memory
from tree2str.decoding.names import NameFinder
from tree2str.decoding.options import Request
from tree2str.decoding.reranking import Feature, Reranker
from tree2str.decoding.review import Review, Reviewer
from tree2str.decoding.searchers import searcher_of
from tree2str.decoding.terms import Merged, Terminology
from tree2str.decoding.translation import Translation
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array, reuse_memory
from tree2str.search.derivation import Derivations, Step
from tree2str.search.hypergraph import Forest, Hypergraph
from tree2str.search.kbest import KBest, k_best
from tree2str.search.usage import Usage, usage_of
from tree2str.store.stored import StoredModel
from tree2str.systems.system import System
from tree2str.text.compounds import without_loose_ties
from tree2str.text.enclosures import has_enclosures
from tree2str.tuning import mbr
from tree2str.tuning.candidates import Candidates, Texts

#: With a beam or a list above this, batches shrink, so that memory stays the same.
USUAL_BREADTH = 100


class Found(NamedTuple):
    """One sentence's k best, and their order after reranking."""

    source: Merged
    words: SentenceWords
    forest: Forest  # of its batch
    searched: Searched
    derivations: Derivations
    usage: Callable[[Array], Usage]  # of an entry's edges
    best: KBest
    added: Array  # [entry, feature] the reranker's
    scores: Array  # [entry] with those
    ranking: Array  # the entries, best first

    def texts(self) -> Texts:
        return Texts.renumbered(self.best.words, self.words.spell)


class Engine:
    """A model's searcher and reranker. It holds no weights, and threads may share it."""

    def __init__(
        self, system: type[System], stored: StoredModel, functions: Mapping[str, Feature]
    ) -> None:
        """`functions` are the user's own reranking features."""
        self.system, self._stored, self._functions = system, stored, dict(functions)
        self.searcher = searcher_of(system, stored)
        self.reranker = Reranker(stored, self._functions)
        if self.reranker.scorers and draft_features(stored):
            self.searcher = DraftSearcher(self.searcher, self.reranker.scorers)
        self.features = (*self.searcher.features, *self.reranker.features)
        self.terminology, self.memory = Terminology(stored), Memory.of(stored)
        self._fidelity = Fidelity(stored)
        self._keeper = MarkKeeper(stored, self.searcher, self._fidelity)
        self._reviewer = Reviewer(stored)
        self._names, self._contractions = NameFinder(stored), Contractions(stored)
        self._writes_text = ORTHOGRAPHY in stored.arrays
        reuse_memory()

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's workers are sent only what decoding reads."""
        unread = ("cases.", "dictionary", *self.system.unsearched, *self.reranker.unread)
        return Engine, (self.system, self._stored.without(unread), self._functions)

    def decode(self, sentences: Sequence[Sentence], request: Request) -> list[Found]:
        """For one batch of sentences that have words."""
        merged = (self.terminology.merge(s, request.glossary) for s in sentences)
        sources = list(map(self._contractions.spelt_out, merged))
        target = self._stored.vocabularies.target
        words = [
            SentenceWords(target, s.forced, self._names.find(s.sentence.tree), s.listed)
            for s in sources
        ]
        searched, search = [source.sentence for source in sources], request.search

        forest = self.searcher.forest(searched, words, search)
        forest = self.searcher.least_faulty(forest, self._fidelity.judge(searched, words))
        chart = self.searcher.chart(forest, search)
        count = self._list_size(sentences, request)
        lists = Searched.each(searched, forest, chart, k_best(chart, search.weights, count))
        lists = self._keeper.keep(searched, words, lists, search, count)
        found = map(partial(self._read_off, forest), sources, words, lists)
        return [self._rerank(own, request) for own in found]

    def translations(
        self, sentences: Sequence[Sentence], request: Request
    ) -> list[list[Translation]]:
        """The best few of each. Only the first can give its review, and seldom its steps yet."""
        recalled = [request.recall and self.memory.recall(s, self.features) for s in sentences]
        worded = [s for s, own in zip(sentences, recalled, strict=True) if s.tree and not own]
        lists = iter(self.decode(worded, request) if worded else ())
        results = []
        for sentence, remembered in zip(sentences, recalled, strict=True):
            if remembered:
                results.append([remembered])
            elif sentence.tree:
                found = next(lists)
                ranks = found.ranking[: request.nbest].tolist()
                first, *others = (self._translation(found, rank) for rank in ranks)
                first = replace(first, _find_review=self._reviewing(found, first.rank, request))
                if self._needs_steps(sentence):
                    first = replace(first, _find_steps=self._steps(found, first.rank).copy)
                results.append([first, *others])
            else:
                problem = sentence.message if sentence.problem else ""
                features = dict.fromkeys(self.features, 0.0)
                results.append([Translation(features=features, problem=problem)])
        return results

    def with_steps(
        self, sentence: Sentence, request: Request, entries: list[Translation]
    ) -> list[Translation]:
        """What the entries lack is found by searching again, so that none keeps its chart alive."""
        if not sentence.tree or entries[0].remembered:
            return entries
        same_list = Request(request.search, self._list_size([sentence], request), request.glossary)
        again = cache(lambda: self.decode([sentence], same_list)[0])
        first, *others = entries
        if not self._needs_steps(sentence):
            first = self._with_steps(first, again)
        others = [self._with_steps(entry, again) for entry in others]
        return [first, *(self._with_review(entry, again, request) for entry in others)]

    def best_of(self, found: Found, request: Request) -> Translation:
        """The first of a list, complete with its steps and its review."""
        entry = self._with_steps(self._translation(found, int(found.ranking[0])), lambda: found)
        return copy(self._with_review(entry, lambda: found, request))  # A copy drops the chart.

    def in_another_chart(
        self, found: Found, chart: Hypergraph, entries: KBest, request: Request
    ) -> Found:
        """Entries from another search of the forest of a sentence that was decoded alone."""
        searched = Searched(found.forest, chart, entries)
        other = self._read_off(found.forest, found.source, found.words, searched)
        return self._rerank(other, request)

    def breaches(self, found: Found) -> int:
        """How many marks, such as negations, the search's first entry lacks or has uncaused."""
        return self._keeper.breaches(found.source.sentence, found.words, found.searched)

    def candidates(self, sentences: Sequence[Sentence], request: Request) -> list[Candidates]:
        """For tuning the search: its own lists, with its own features."""
        lists = self.decode(sentences, request._replace(reranking=None))
        return [Candidates(found.texts(), found.best.features) for found in lists]

    def rescored(self, sentences: Sequence[Sentence], request: Request) -> list[Candidates]:
        """For tuning the reranker: its lists, with the search's score and then its features."""
        return [
            Candidates(found.texts(), np.column_stack([found.best.scores, found.added]))
            for found in self.decode(sentences, request._replace(nbest=1))
        ]

    def batch_words(self, request: Request) -> int:
        """How many source words to search at once. A reranker takes one sentence at a time."""
        if self.reranker.features:
            return 1
        breadth = max(request.search.beam, request.nbest, USUAL_BREADTH)
        if request.mbr:
            breadth = max(breadth, mbr.LIST_SIZE)
        return max(self.searcher.batch_words * USUAL_BREADTH // breadth, 1)

    def _list_size(self, sentences: Sequence[Sentence], request: Request) -> int:
        """Lists are long enough for the reranker and for minimum Bayes risk."""
        size = request.nbest
        if request.mbr:
            size = max(size, mbr.LIST_SIZE)
        if request.reranking is not None:
            (sentence,) = sentences
            length = sentence.lattice.depths[-1] if sentence.lattice else len(sentence.tree.words)
            size = max(size, self.reranker.list_size(length or 1))
        return size

    def _read_off(
        self, whole: Forest, source: Merged, words: SentenceWords, searched: Searched
    ) -> Found:
        """A sentence's list in the search's own order, with the ways into its derivations."""
        forest, chart, best = searched.forest, searched.chart, searched.best
        return Found(
            source=source,
            words=words,
            forest=whole,
            searched=searched,
            derivations=Derivations(forest, chart, self.searcher.features, words.spell),
            usage=partial(usage_of, chart, forest.own_words, first_token=searched.first_token),
            best=best,
            added=np.zeros((len(best.scores), 0)),
            scores=best.scores,
            ranking=np.arange(len(best.scores)),
        )

    def _rerank(self, found: Found, request: Request) -> Found:
        best, added, scores, weights = found.best, found.added, found.scores, request.search.weights
        if request.reranking is not None:
            added = self._reranking_features(found, request)
            scores = scores + (added * request.reranking).sum(axis=1)
            weights = np.append(weights, request.reranking)
        ranking = (-scores).argsort(kind="stable")
        if request.mbr:
            chosen = mbr.least_risky(best.words.take(ranking), scores[ranking], weights)
            ranking = np.append(ranking[chosen], np.delete(ranking, chosen))
        return found._replace(added=added, scores=scores, ranking=ranking)

    def _reranking_features(self, found: Found, request: Request) -> Array:
        entries = [
            self._with_review(
                self._with_steps(self._translation(found, rank), lambda: found),
                lambda: found,
                request,
            )
            for rank in found.ranking.tolist()
        ]
        source = found.source.tree.words
        if lattice := found.source.sentence.lattice:  # The source is the search's best path.
            taken = set(entries[0].steps[0].place.positions)
            path = (source[arc.word] for arc in lattice.arcs if arc.word in taken)
            source = tuple(filter(None, path))
        return self.reranker.values(source, entries)

    def _translation(self, found: Found, rank: int) -> Translation:
        values = found.best.features[rank].tolist() + found.added[rank].tolist()
        words = list(map(found.words.spell, found.best.words.row(rank).tolist()))
        terms = {word for term in found.words.forced.values() for word in term}
        return Translation(
            words=tuple(without_loose_ties(words, apart=terms)),
            score=float(found.scores[rank]),
            features=dict(zip(self.features, values, strict=False)),
            source=found.source.tree,
            rank=rank,
            reranked_by=self.reranker.features,
        )

    def _needs_steps(self, sentence: Sentence) -> bool:
        """Whether writing it will ask for its links, to pair its quotation marks and brackets."""
        return self._writes_text and has_enclosures(sentence.tree.words)

    def _steps(self, found: Found, rank: int) -> list[Step]:
        chain = found.derivations.steps(found.best.edges.row(rank))
        return found.source.restore(self.searcher.arrange(chain))

    def _with_steps(self, entry: Translation, decoded: Callable[[], Found]) -> Translation:
        return replace(entry, _find_steps=lambda: self._steps(decoded(), entry.rank))

    def _with_review(
        self, entry: Translation, decoded: Callable[[], Found], request: Request
    ) -> Translation:
        return replace(
            entry, _find_review=lambda: self._reviewing(decoded(), entry.rank, request)()
        )

    def _reviewing(self, found: Found, rank: int, request: Request) -> Callable[[], Review]:
        """What gives an entry's review when it is wanted. It does not keep the chart alive."""
        word_ids = found.best.words.row(rank).copy()
        decoded = Decoded(
            source=found.source.sentence.tree.words,
            words=list(map(found.words.spell, word_ids.tolist())),
            word_ids=word_ids,
            usage=found.usage(found.best.edges.row(rank)),
            features=dict(
                zip(self.searcher.features, found.best.features[rank].tolist(), strict=True)
            ),
            unlearned=found.words.unlearned,
            made_marks=found.words.made_marks,
            tags=found.source.sentence.tree.tags(),
            fine_tags=found.source.sentence.tree.fine_tags,
        )
        source, reviewer, coefficients = found.source, self._reviewer, request.confidence
        return lambda: source.restore_review(reviewer.review(decoded, coefficients))
