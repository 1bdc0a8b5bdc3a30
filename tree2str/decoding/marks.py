"""Holding the search to a model's marks, so that a negation is neither lost nor added.

Any rule of a derivation may write a mark, so whole translations are checked. A sentence whose best
translation fails is searched again. Each trigger then gets a bearer, a source word whose rule must
write the mark: the trigger itself, or a neighbour such as the verb that takes a negative ending.
Numbers that run together or change places are also seen only in whole translations, and count too.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.decoding.fidelity import Fidelity
from tree2str.decoding.number_gaps import NumberGaps
from tree2str.decoding.number_order import reversed_ends
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.marks import UNLIMITED, Bounds, Marks, as_set
from tree2str.runtime.arrays import Array, Ragged, offsets
from tree2str.search.faults import Judge
from tree2str.search.hypergraph import Forest, Hypergraph, Rules
from tree2str.search.kbest import KBest, k_best
from tree2str.store.stored import StoredModel
from tree2str.systems.common import marks_of
from tree2str.systems.searcher import Searcher, SearchSettings

#: How many bearers are tried for a trigger, and how many words from it they may be.
BEARERS = 3
REACH = 8
#: Each search offers so many translations. The first with the fewest breaches is taken.
OFFERED = 16
#: If no bearer helps, the first search offers this many.
LAST_RESORT = 1000
#: A list that loses entries is made up from one so many times as long.
REFILL = 4
#: What a rule's breach counts for among its other faults.
FAULT = 10


class Searched(NamedTuple):
    """One sentence's list, and the search that it comes from."""

    forest: Forest
    chart: Hypergraph
    best: KBest
    sentence: int = 0  # among those of the forest
    first_token: int = 0  # likewise

    @classmethod
    def each(
        cls, sentences: Sequence[Sentence], forest: Forest, chart: Hypergraph, lists: list[KBest]
    ) -> list["Searched"]:
        """For each sentence of a batch."""
        starts = offsets([len(sentence.tree.words) for sentence in sentences]).tolist()
        return [cls(forest, chart, best, n, starts[n]) for n, best in enumerate(lists)]

    def listing(self, weights: Array, count: int) -> "Searched":
        """With a list of another length."""
        alone = self.chart._replace(goals=self.chart.goals[self.sentence : self.sentence + 1])
        return self._replace(best=k_best(alone, weights, count)[0])


class _Source(NamedTuple):
    sentence: Sentence
    words: SentenceWords
    ids: Array  # [token]
    bounds: Bounds  # [mark]
    marks: Marks  # with the forms that it licenses
    halves: Array | int = 0  # [token] the set of marks that it is to call for, as if a trigger


class _Demand(NamedTuple):
    """What a second search asks of the rules, for one mark."""

    mark: int
    bearers: Array  # the tokens whose rule must write it
    licensed: Array | None  # the tokens whose rule may, or None if any rule may


class MarkKeeper:
    """Gives each sentence only translations that keep its marks as well as any that is found."""

    def __init__(self, stored: StoredModel, searcher: Searcher, fidelity: Fidelity) -> None:
        self._marks, self._vocabularies = marks_of(stored), stored.vocabularies
        self._searcher, self._fidelity = searcher, fidelity
        self._gaps = NumberGaps(stored, fidelity.numerals)

    def keep(
        self,
        sentences: Sequence[Sentence],
        words: Sequence[SentenceWords],
        searched: Sequence[Searched],
        search: SearchSettings,
        count: int,
    ) -> list[Searched]:
        """From each sentence's first search, with lists of up to `count`.

        The first entry does not depend on `count`.
        """
        sources = self._source_ids(sentences, words)
        least, most = self._marks.bounds(sources)
        least[[sentence.lattice is not None for sentence in sentences]] = 0  # No arc is certain.
        firsts = Ragged.of(found.best.words.row(0).tolist() for found in searched)
        shown = self._marks.shown(firsts)
        kept = []
        for number, (found, own) in enumerate(zip(searched, words, strict=True)):
            ids, bounds, allowed = sources.row(number), Bounds(least[number], most[number]), 0
            source = _Source(sentences[number], own, ids, bounds, self._marks.for_source(ids))
            first = firsts.between(number, number + 1)
            if own.made_marks or source.marks is not self._marks:
                shown[number] = source.marks.shown(first, own.made_marks)
            doubtful = np.any((shown[number] < bounds.least) | (shown[number] > bounds.most))
            doubtful |= self._marks.incomplete(ids, first, shown[number : number + 1]).any()
            doubtful |= self._wrong_numbers(source, first).any()
            if doubtful:
                found, allowed = self._mended(found, source, search)
            if doubtful or count > 1:
                found = self._within(found, source, allowed, search.weights, count)
            kept.append(found)
        return kept

    def breaches(self, sentence: Sentence, words: SentenceWords, found: Searched) -> int:
        """How many a list's first entry has."""
        ids = self._source_ids([sentence], [words])
        least, most = self._marks.bounds(ids)
        if sentence.lattice:
            least[:] = 0
        marks = self._marks.for_source(ids.values)
        source = _Source(sentence, words, ids.values, Bounds(least[0], most[0]), marks)
        return int(self._breaches(found, source)[0])

    def _mended(
        self, found: Searched, source: _Source, search: SearchSettings
    ) -> tuple[Searched, int]:
        """The search that offers the fewest breaches, and how many. Of equals, the best scored."""
        if len(found.best.scores) < OFFERED:
            found = found.listing(search.weights, OFFERED)
        fewest, score = int(self._breaches(found, source)[:OFFERED].min()), np.inf
        broken = np.flatnonzero(self._wrong_marks(found, source)[0]).tolist()
        if fewest and broken:
            for attempt in self._attempts(self._asking(found, source), broken, search):
                totals = self._breaches(attempt, source)
                first = totals.argmin()
                if (totals[first], -attempt.best.scores[first]) < (fewest, -score):
                    found, fewest, score = attempt, int(totals[first]), attempt.best.scores[first]
        if fewest and score == np.inf:  # An insertion may still write it, which no word bears.
            found = found.listing(search.weights, LAST_RESORT)
            fewest = int(self._breaches(found, source).min())
        return found, fewest

    def _asking(self, found: Searched, source: _Source) -> _Source:
        """With a trigger in each word whose half lacks a mark that the sentence may have."""
        first = found.best.words.between(0, 1)
        (shown,) = source.marks.shown(first, source.words.made_marks)
        halves = source.marks.lacking(source.ids, first.values, shown)
        halves &= as_set(source.bounds.most > 0)
        (asked,) = source.marks.counted(halves, Ragged.of([source.ids.tolist()])) > 0
        least = np.maximum(source.bounds.least, asked)
        return source._replace(halves=halves, bounds=source.bounds._replace(least=least))

    def _source_ids(self, sentences: Sequence[Sentence], words: Sequence[SentenceWords]) -> Ragged:
        """With -1 for a word whose translation is forced."""
        ids = self._vocabularies.source_ids(sentence.tree.words for sentence in sentences)
        for number, own in enumerate(words):
            if own.forced:
                ids.row(number)[list(own.forced)] = -1
        return ids

    def _breaches(self, found: Searched, source: _Source) -> Array:
        """[entry] how many it has."""
        numbers = self._wrong_numbers(source, found.best.words)
        return self._wrong_marks(found, source).sum(axis=1) + numbers

    def _wrong_numbers(self, source: _Source, entries: Ragged) -> Array:
        """[entry] how many pairs of its numbers run together, or have changed places."""
        given = source.sentence, source.words, entries
        return self._gaps.closed(*given) + reversed_ends(*given)

    def _wrong_marks(self, found: Searched, source: _Source) -> Array:
        """[entry, mark] how many times too seldom or too often it shows the mark."""
        shown, bounds = source.marks.shown(found.best.words, source.words.made_marks), source.bounds
        surplus = shown - bounds.most
        if (surplus > 0).any():
            rules, edges = found.chart.rules, found.best.edges
            used = found.chart.bundles["first_rule"][edges.values]
            excused = _is_unlearned(rules, used)
            templates = rules.templates.take(used[excused])
            theirs = source.marks.shown(templates, source.words.made_marks)
            np.subtract.at(surplus, edges.owners[excused], theirs)
        incomplete = source.marks.incomplete(source.ids, found.best.words, shown)
        return np.maximum(np.maximum(bounds.least - shown, surplus), incomplete)

    def _within(
        self, found: Searched, source: _Source, allowed: int, weights: Array, count: int
    ) -> Searched:
        """With up to `count` entries, none of which has more breaches than are allowed."""
        for size in (count, REFILL * count, None):
            good = np.flatnonzero(self._breaches(found, source) <= allowed)
            if len(good) >= count or size is None:
                break
            if size > len(found.best.scores):
                found = found.listing(weights, size)
        return found._replace(best=found.best.take(good[:count]))

    def _attempts(
        self, source: _Source, broken: list[int], search: SearchSettings
    ) -> Iterator[Searched]:
        """Searches of one sentence, each with other bearers for the broken marks."""
        forest = self._searcher.forest([source.sentence], [source.words], search)
        judge = self._fidelity.judge([source.sentence], [source.words])
        shown = source.marks.shown(forest.graph.rules.templates, source.words.made_marks)
        options = [
            self._demands(mark, source, _bearing(forest, shown[:, mark], len(source.ids)))
            for mark in broken
        ]
        for turn in range(max(map(len, options))):
            demands = [own[min(turn, len(own) - 1)] for own in options]
            faults = partial(self._faults, judge, source, demands)
            held = self._searcher.least_faulty(forest, faults)
            chart = self._searcher.chart(held, search)
            yield Searched(held, chart, k_best(chart, search.weights, OFFERED)[0])

    def _demands(self, mark: int, source: _Source, bearing: Array) -> list[_Demand]:
        """The ways to ask for a mark, likeliest first. bearing[token] is from `_bearing`."""
        bounds = source.bounds
        row = Ragged.of([source.ids.tolist()])
        triggers = np.flatnonzero((self._marks.called_for(row) | source.halves) >> mark & 1)
        causes = np.flatnonzero(self._marks.caused(row) >> mark & 1)
        others = np.setdiff1d(causes, triggers)
        # If one mark serves several triggers, it goes with the one that gives it most readily.
        asking = triggers[np.argsort(-bearing[triggers], kind="stable")][: bounds.least[mark]]
        ranked = [_bearers(trigger, bearing) for trigger in asking.tolist()]
        demands = []
        for turn in range(max(map(len, ranked), default=1)):
            bearers = np.array([own[min(turn, len(own) - 1)] for own in ranked], int)
            licensed = np.concatenate([bearers, others, np.setdiff1d(triggers, asking)])
            demands.append(
                _Demand(mark, bearers, None if bounds.most[mark] == UNLIMITED else licensed)
            )
        return demands

    def _faults(
        self, judge: Judge, source: _Source, demands: Sequence[_Demand], forest: Forest
    ) -> Array:
        """A Judge that adds the demands to another's faults."""
        rules, (groups, tokens) = forest.graph.rules, forest.own_words
        shown, faults = source.marks.shown(rules.templates, source.words.made_marks), judge(forest)
        for mark, bearers, licensed in demands:
            due = np.isin(tokens, bearers).sum(axis=1)[groups]
            faults = faults + FAULT * np.maximum(due - shown[:, mark], 0)
            if len(halves := source.marks.paired_words(mark)) and not shown[due > 0, mark].any():
                # Where rules write single words, half a pair is the most that can be asked.
                begun = rules.templates.owners[np.isin(rules.templates.values, halves)]
                faults[np.unique(begun[due[begun] > 0])] -= FAULT
            if licensed is not None:
                surplus = shown[:, mark] - np.isin(tokens, licensed).sum(axis=1)[groups]
                over = np.flatnonzero(surplus > 0)
                faults[over[~_is_unlearned(rules, over)]] += FAULT
        return faults


def _is_unlearned(rules: Rules, rows: Array) -> Array:
    """Whether each is a guess or a term. What those write needs no cause."""
    kinds = rules.origins["kind"][rows]
    return (kinds == b"guess") | (kinds == b"glossary")


def _bearing(forest: Forest, shown: Array, size: int) -> Array:
    """[token] the share of its rules that write the mark, which each does shown[rule] times."""
    groups, tokens = forest.own_words
    owners, places = np.nonzero(tokens >= 0)
    rules, writing = (
        np.bincount(tokens[owners, places], np.bincount(groups, w, len(tokens))[owners], size)
        for w in (None, shown > 0)
    )
    return writing / np.maximum(rules, 1)


def _bearers(trigger: int, bearing: Array) -> list[int]:
    """The trigger, and then the near words that write the mark most readily."""
    distances = np.abs(np.arange(len(bearing)) - trigger)
    near = np.flatnonzero((distances > 0) & (distances <= REACH) & (bearing > 0))
    near = near[np.argsort(-bearing[near] / distances[near], kind="stable")]
    return [trigger, *near[: BEARERS - 1].tolist()]
