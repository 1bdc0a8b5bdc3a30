"""The stage that links the corpus: word models, the channel model, the HMM again, and a vote."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tree2str.align.aligned import Aligned, cells_of, links_of
from tree2str.align.association import words_brought
from tree2str.align.estimation import NO_HINTS, Estimator
from tree2str.align.grid import Grid, Shard, count_links, index_cooccurrences, unlinked_counts
from tree2str.align.models import (
    LEAST_COUNT,
    SCHEDULE,
    Counts,
    Trained,
    WordModel,
    WordModels,
    model_of,
    train_word_models,
)
from tree2str.align.packed import Packed
from tree2str.align.reliable import BestLinks, ReliableModel, train_reliable_model
from tree2str.align.reordered import Reordered, train_reordered_hmm
from tree2str.align.strays import stray_pairs
from tree2str.align.symmetrize import THRESHOLD, with_fallback
from tree2str.align.ties import with_ties_broken
from tree2str.channel.counting import tables_of_links
from tree2str.channel.em import ChannelTrainer, IndexedTrees, derive
from tree2str.channel.evidence import least_posteriors
from tree2str.channel.inside_outside import Events
from tree2str.channel.ordering import likeliest_order
from tree2str.channel.tables import ChannelTables, InsertedWords, ReorderTable
from tree2str.runtime.arrays import Array, Ragged, blocks
from tree2str.runtime.heap import release_memory
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers, load_all, together
from tree2str.systems.lesson import Corpus

Result = TypeVar("Result")
Compact = Callable[[WordModels], WordModels]


#: The channel model's sample has about so many source words.
SAMPLE_WORDS = 30_000
_SHARDS_AT_ONCE = 64
_NO_PAIRS = np.zeros(0, np.int64)


class Alignment(NamedTuple):
    word_models: WordModels
    tables: ChannelTables
    inserted: InsertedWords
    links: Ragged
    strays: Array  # from `stray_pairs`
    reliable: BestLinks  # [source token] links that favour no order; none without a channel model
    perplexities: Array  # [iteration]
    underivable: int


class _Posteriors(NamedTuple):
    """For each cell of a shard: the HMM's two posteriors, and the one that favours no order."""

    forward: Packed
    backward: Packed
    reliable: Packed


class _Derived(NamedTuple):
    """What the finished channel model makes of a shard."""

    posteriors: Packed
    inserted: InsertedWords
    sides: Array  # the counts of n
    reliable: BestLinks


class _Links(NamedTuple):
    links: Ragged
    votes: Array  # [link]

    @classmethod
    def of(cls, grid: Grid, votes: Array) -> "_Links":
        """From each cell's mean posterior."""
        linked = votes > THRESHOLD
        return cls(links_of(grid, linked), votes[linked].astype(np.float32))


class _Linked(NamedTuple):
    votes: Packed  # the mean of all the models' posteriors
    links: _Links


def learn_alignment(
    corpus: Corpus,
    iterations: int,
    stash: Stash,
    workers: Workers,
    hints: Array = NO_HINTS,
    *,
    sampled: bool = False,
    compact: Compact | None = None,
) -> Alignment:
    """With no iterations there is no channel model, and the HMM links the corpus alone.

    If `sampled`, the channel model sees the whole corpus only once, after its iterations.
    The word models are made `compact` as soon as they are trained, which spares memory.
    """

    def align() -> Alignment:
        linker = _Linker(corpus, hints, compact, stash, workers)
        return linker.with_channel(iterations, sampled) if iterations else linker.without_channel()

    alignment = stash.parked("alignment", Alignment, align)
    stash.discard("shards", "words", "posteriors", "indexed", "em")
    stash.discard("derived", "orders", "reordered", "links")
    return alignment


class _Linker:
    """A corpus that is indexed for the word models. Each list that it makes is by shard."""

    def __init__(
        self, corpus: Corpus, hints: Array, compact: Compact | None, stash: Stash, workers: Workers
    ) -> None:
        self._corpus, self._hints, self._stash, self._workers = corpus, hints, stash, workers
        self._compact = compact
        self._index = index_cooccurrences(corpus.grids(), stash, workers)
        self._frequencies = [
            np.bincount(side.values).astype(float) for side in (corpus.source, corpus.target)
        ]
        sides = corpus.vocabularies[:2]
        self._estimator = Estimator(self._index.keys, sides, self._frequencies, hints)

    def without_channel(self) -> Alignment:
        word_models, hmm = self._trained_word_models()
        if self._corpus.links:
            links, strays = self._corpus.links, _NO_PAIRS
        else:
            links, strays = self._joined(self._map("links", _Links, _hmm_links, shared=hmm()))
        tables = self._tables_of(links)
        return Alignment(
            word_models=word_models,
            tables=tables._replace(translate=tables.translate.without(strays)),
            inserted=InsertedWords(np.zeros(0, int), np.zeros(0)),
            links=links,
            strays=strays,
            reliable=BestLinks(np.zeros(0, np.int32), np.zeros(0, np.float32)),
            perplexities=np.zeros(0),
            underivable=0,
        )

    def with_channel(self, iterations: int, sampled: bool) -> Alignment:
        corpus, index = self._corpus, self._index
        word_models, posteriors = self._word_models()
        trusted, words = _unpacked(posteriors, "reliable"), len(corpus.source.values)
        every = max(words // SAMPLE_WORDS, 1) if sampled else 1
        channel = ChannelTrainer(
            index, corpus.trees, trusted, self._frequencies, self._stash, self._workers, every
        )
        fits = channel.train(iterations)
        columns = channel.trees, posteriors
        derived = self._map("derived", _Derived, _derive, *columns, shared=channel.probabilities())
        derivations = _unpacked(derived, "posteriors")
        if every > 1:
            channel.recount(derivations, _field(derived, "sides"))

        r = channel.reorder_table_of(derivations).probabilities
        orders = self._map("orders", Ragged, _order, channel.trees, shared=r)
        votes = [both.then(_first_votes) for both in together(posteriors, derivations)]
        reordered, counts = self._reordered_hmm(votes, orders, word_models.hmm.moves)
        word_models = word_models._replace(reordered=reordered.pruned(counts.links))
        if corpus.links:
            links, strays, reorder = corpus.links, _NO_PAIRS, channel.reorder_table_of(trusted)
        else:
            voters = posteriors, derivations, orders
            linked = self._map("links", _Linked, _vote, *voters, shared=reordered)
            del reordered, counts
            links, strays = self._joined(_field(linked, "links"))
            reorder = self._reorder_table(channel, _unpacked(linked, "votes"))

        release_memory()
        translate = channel.with_rare_words_from(self._tables_of(links).translate)
        translate = translate.pruned(LEAST_COUNT).without(strays)
        insert, underivable = channel.tables.insert, channel.underivable()
        del channel
        return Alignment(
            word_models=word_models,
            tables=ChannelTables(reorder, insert, translate),
            inserted=_all_inserted(_field(derived, "inserted")),
            links=links,
            strays=strays,
            reliable=BestLinks.join(_copies(_field(derived, "reliable"))),
            perplexities=np.array([fit.perplexity for fit in fits]),
            underivable=underivable,
        )

    def _word_models(self) -> tuple[WordModels, list[Lazy[_Posteriors]]]:
        """The whole models are not kept: each has a row for every two words that share a pair."""
        stash, links, shards = self._stash, self._corpus.links, self._corpus.shards
        word_models, hmm = self._trained_word_models()
        if not (found := stash.finished("posteriors", _Posteriors, len(shards))):
            corpus = self._index, self._corpus.vocabularies[:2], self._frequencies
            reliable = train_reliable_model(*corpus, stash, self._workers, self._hints)
            shared = hmm(), reliable, self._index.is_large
            given = [links and links.take(pairs) for pairs in shards]
            found = self._map("posteriors", _Posteriors, _posteriors, given, shared=shared)
        stash.discard("reliable")
        return word_models, found

    def _trained_word_models(self) -> tuple[WordModels, Callable[[], WordModel]]:
        """The pruned models, and what makes the whole HMM."""
        index, estimator, stash, workers = self._index, self._estimator, self._stash, self._workers

        def train() -> Trained:
            found = train_word_models(index, self._frequencies, estimator, stash, workers)
            return found._replace(models=self._compact(found.models)) if self._compact else found

        models, counts = stash.parked("words.0", Trained, train)
        stash.discard(*SCHEDULE)
        return models, partial(model_of, index.keys, counts, estimator, workers)

    def _reordered_hmm(
        self, votes: list[Lazy[Array]], orders: list[Lazy[Ragged]], moves: Array
    ) -> tuple[WordModel, Counts]:
        """It starts from the votes for links so far, and from these weights of jumps."""
        links = count_links(self._index, votes, self._workers)
        sources, targets = unlinked_counts(self._index.keys, links, self._frequencies)
        start = Counts(links, unlinked_targets=targets, unlinked_sources=sources, moves=moves)
        return train_reordered_hmm(
            self._index,
            orders,
            start=start,
            estimator=self._estimator,
            stash=self._stash,
            workers=self._workers,
        )

    def _reorder_table(self, channel: ChannelTrainer, votes: list[Lazy[Array]]) -> ReorderTable:
        release_memory()
        brought = words_brought(
            self._index, self._corpus.source, self._corpus.target, self._workers
        )
        links = count_links(self._index, votes, self._workers)
        t, stem_links = channel.tables.translate, self._estimator.by_stems(links)
        least = least_posteriors(t, links=links, stem_links=stem_links, brought=brought)
        del links, brought, stem_links
        return channel.reorder_table_of(votes, least)

    def _joined(self, shards: Sequence[Lazy[_Links]]) -> tuple[Ragged, Array]:
        """The whole corpus's links, and its stray pairs. A dictionary's pair is never stray."""
        corpus, parts = self._corpus, _copies(shards)
        aligned = Aligned(corpus.source, corpus.target, Ragged.join([own.links for own in parts]))
        votes = np.concatenate([own.votes for own in parts])
        strays = stray_pairs(aligned, votes, corpus.vocabularies)
        return aligned.links, np.setdiff1d(strays, self._hints)

    def _tables_of(self, links: Ragged) -> ChannelTables:
        return tables_of_links(Aligned(self._corpus.source, self._corpus.target, links))

    def _map(
        self,
        name: str,
        kind: type[Result],
        function: Callable[[Any, Any], Result],
        *columns: Sequence[Any],
        shared: Any,
    ) -> list[Lazy[Result]]:
        """A stage that gives `function` each shard, together with its part of each column."""
        items = together(self._index.shards, *columns)
        task = kind, function, items, shared
        return self._stash.map(name, *task, self._workers, compressed=self._index.is_large)


def _field(shards: Sequence[Lazy[Any]], name: str) -> list[Lazy[Any]]:
    return [shard.then(attrgetter(name)) for shard in shards]


def _unpacked(shards: Sequence[Lazy[Any]], name: str) -> list[Lazy[Array]]:
    return [shard.then(Packed.unpacked) for shard in _field(shards, name)]


def _copies(shards: Sequence[Lazy[Result]]) -> list[Result]:
    """They outlast the files that the shards are read from."""
    return [copy.deepcopy(shard.load()) for shard in shards]


def _all_inserted(shards: Sequence[Lazy[InsertedWords]]) -> InsertedWords:
    """Summed in runs, since the shards repeat most of each other's keys."""
    runs = blocks(len(shards), _SHARDS_AT_ONCE)
    return InsertedWords.join(InsertedWords.join(load_all(shards[run])) for run in runs)


def _both_ways(shard: Shard, hmm: WordModel) -> tuple[Array, Array]:
    """The HMM's forward and backward posteriors."""
    forward, backward = (way.links for way in hmm.expect_shard(shard, markov=True))
    return with_ties_broken(shard.grid, forward, backward)


def _posteriors(
    item: tuple[Shard, Ragged | None], shared: tuple[WordModel, ReliableModel, bool]
) -> _Posteriors:
    """Where the user gave links, those are the reliable ones."""
    (shard, given), (hmm, model, is_large) = item, shared
    forward, backward = _both_ways(shard, hmm)
    reliable = model.posteriors(shard) if given is None else cells_of(shard.grid, given)
    ways = forward, backward, reliable
    return _Posteriors._make(Packed.of(cells, tightly=is_large) for cells in ways)


def _hmm_links(item: tuple[Shard], hmm: WordModel) -> _Links:
    (shard,) = item
    return _Links.of(shard.grid, np.mean(_both_ways(shard, hmm), axis=0))


def _derive(item: tuple[Shard, IndexedTrees, _Posteriors], table: Events) -> _Derived:
    shard, trees, words = item
    reliable = words.reliable.unpacked()
    posteriors, inserted, sides = derive(shard, trees, reliable, table)
    posteriors = with_fallback(shard.grid, posteriors, words.forward.unpacked())
    packed = words.reliable.like(posteriors)
    return _Derived(packed, inserted, sides, BestLinks.of(shard.grid, reliable))


def _order(item: tuple[Shard, IndexedTrees], r: Array) -> Ragged:
    shard, trees = item
    return likeliest_order(trees.nodes, shard.grid.source.starts, r[trees.orders])


def _first_votes(item: tuple[_Posteriors, Array]) -> Array:
    hmm, channel = item
    return (hmm.forward.unpacked() + hmm.backward.unpacked() + channel) / 3


def _vote(item: tuple[Shard, _Posteriors, Array, Ragged], reordered: WordModel) -> _Linked:
    """The links that the channel model and both HMMs' two directions favour on average."""
    shard, hmm, channel, order = item
    moved = Reordered.of(shard.grid, order)
    again = (moved.restored(way.links) for way in reordered.expect_shard(moved.shard(shard), True))
    forward, backward = with_ties_broken(shard.grid, *again)
    votes = (forward + backward + hmm.forward.unpacked() + hmm.backward.unpacked() + channel) / 5
    return _Linked(hmm.forward.like(votes), _Links.of(shard.grid, votes))
