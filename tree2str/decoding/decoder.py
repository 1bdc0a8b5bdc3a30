"""Decoding: a sentence becomes a chart, the chart a list of translations, and that is reranked."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.decoding.reranking import Feature, Reranker, list_size
from tree2str.decoding.translation import Translation
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array, reuse_memory
from tree2str.search.derivation import Derivations, Step
from tree2str.search.kbest import KBest, k_best
from tree2str.store.parts import Parts
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.tree import Tree
from tree2str.systems.searchers import Request, searcher_of
from tree2str.tuning.candidates import Candidates, Texts
from tree2str.tuning.mbr import LIST_SIZE, least_risky

#: Sentences are searched this many words at a time, so that little of the time goes to Python.
#: With a beam or a list above USUAL_BREADTH there are fewer, so that memory stays the same.
BATCH_WORDS = 200
USUAL_BREADTH = 100


class _Search(NamedTuple):
    tree: Tree
    words: SentenceWords
    derivations: Derivations
    best: KBest
    lattice: Lattice | None  # the user's own

    def texts(self) -> Texts:
        return Texts.renumbered(self.best.words, self.words.spell)


class Translator:
    def __init__(self, parts: Parts, own: Mapping[str, Feature] | None = None) -> None:
        """`own` has the user's reranking features."""
        self._parts, self._own = parts, own
        self.searcher, self.reranker = searcher_of(parts), Reranker(parts, own or {})
        self.features = (*self.searcher.features, *self.reranker.features)
        reuse_memory()

    def __reduce__(self) -> tuple[Any, ...]:
        return Translator, (self._parts, self._own)

    def find(self, sentences: Sequence[Sentence], request: Request) -> list[list[Translation]]:
        """The best few of each, with no way yet to their steps."""
        searches = self._listed([sentence for sentence in sentences if sentence.tree], request)
        return [
            self._choose(next(searches), request)
            if sentence.tree
            else [Translation(features=dict.fromkeys(self.features, 0.0))]
            for sentence in sentences
        ]

    def explained(
        self, sentence: Sentence, request: Request, found: list[Translation]
    ) -> list[Translation]:
        """Steps search again when asked for, so that no translation keeps its chart alive."""
        again = cache(lambda: next(self._listed([sentence], request)))
        return [self._explained(again, entry) if sentence.tree else entry for entry in found]

    def candidates(self, sentences: Sequence[Sentence], request: Request) -> list[Candidates]:
        """The search's own lists, with its own features."""
        return [Candidates(s.texts(), s.best.features) for s in self._search(sentences, request)]

    def rescored(self, sentences: Sequence[Sentence], request: Request) -> list[Candidates]:
        """The lists that are reranked, with the search's score and then the reranker's features."""
        return [
            Candidates(search.texts(), np.column_stack([search.best.scores, self._rescore(search)]))
            for search in self._listed(sentences, request._replace(nbest=1))
        ]

    def batch_words(self, request: Request) -> int:
        """How many source words to search at once. A reranker takes one sentence at a time."""
        breadth = max(request.beam, request.nbest, LIST_SIZE * request.mbr, USUAL_BREADTH)
        return 1 if self.reranker.features else max(BATCH_WORDS * USUAL_BREADTH // breadth, 1)

    def _choose(self, search: _Search, request: Request) -> list[Translation]:
        """With `mbr`, the least risky of a longer list is put first."""
        added, weights = self._rescore(search), request.weights[len(self.searcher.features) :]
        scores = search.best.scores + (added * weights).sum(axis=1)
        ranks = (-scores).argsort(kind="stable")
        if request.mbr:
            chosen = least_risky(search.best.words.take(ranks), scores[ranks], request.weights)
            ranks = np.append(ranks[chosen], np.delete(ranks, chosen))
        return [
            self._translation(search, rank, float(scores[rank]), added[rank].tolist())
            for rank in ranks[: request.nbest].tolist()
        ]

    def _listed(self, sentences: Sequence[Sentence], request: Request) -> Iterator[_Search]:
        """Searches whose lists are long enough for the reranker and for `mbr`."""

        def size(sentence: Sentence) -> int:
            length = sentence.lattice.depths[-1] if sentence.lattice else len(sentence.tree.words)
            reranked = list_size(length or 1) if self.reranker.features else 0
            return max(request.nbest, LIST_SIZE * request.mbr, reranked)

        for nbest, run in groupby(sentences, size):
            yield from self._search(list(run), request._replace(nbest=nbest))

    def _search(self, given: Sequence[Sentence], request: Request) -> Iterator[_Search]:
        sentences, forced = zip(*(self._with_terms(s, request) for s in given), strict=True)
        words = [SentenceWords(self._parts.vocabularies.target, own) for own in forced]
        request = request._replace(weights=request.weights[: len(self.searcher.features)])
        found = (
            (forest, chart, best)
            for forest, chart in self.searcher.search(sentences, words, request)
            for best in k_best(chart, request.weights, request.nbest)
        )
        for sentence, own, (forest, chart, best) in zip(sentences, words, found, strict=True):
            derivations = Derivations(forest, chart, self.searcher.features, own.spell)
            yield _Search(sentence.tree, own, derivations, best, sentence.lattice)

    def _with_terms(
        self, sentence: Sentence, request: Request
    ) -> tuple[Sentence, dict[int, list[str]]]:
        """The sentence with each glossary term made one word, and the fixed translations."""
        if sentence.lattice:
            return sentence, {at: [] for at, word in enumerate(sentence.tree.words) if not word}
        if not request.glossary:
            return sentence, {}
        marked = self._parts.transforms.heads.mark(sentence.tree)
        tree, forced, starts = request.glossary.apply(marked)
        zones = sentence.zones.moved(partial(bisect_left, starts))
        return sentence._replace(tree=tree, zones=zones), forced

    def _translation(
        self, search: _Search, rank: int, score: float, added: list[float]
    ) -> Translation:
        values = search.best.features[rank].tolist() + added
        spelt = tuple(map(search.words.spell, search.best.words.row(rank).tolist()))
        features = dict(zip(self.features, values, strict=False))
        return Translation(spelt, score, features, search.tree, "", rank, self.reranker.features)

    def _rescore(self, search: _Search) -> Array:
        if not self.reranker.features:
            return np.zeros((len(search.best.scores), 0))
        entries = [
            self._explained(lambda: search, self._translation(search, rank, score, []))
            for rank, score in enumerate(search.best.scores.tolist())
        ]
        source = search.tree.words
        if search.lattice:  # The source is the path that the search liked best.
            taken = set(entries[0].steps[0].place.positions)
            path = (source[arc.word] for arc in search.lattice.arcs if arc.word in taken)
            source = tuple(filter(None, path))
        return self.reranker.values(source, entries)

    def _explained(self, search: Callable[[], _Search], entry: Translation) -> Translation:
        return replace(entry, _explain=partial(self._steps, search, entry.rank))

    def _steps(self, search: Callable[[], _Search], entry: int) -> list[Step]:
        found = search()
        return self.searcher.tell(found.derivations.steps(found.best.edges.row(entry)))
