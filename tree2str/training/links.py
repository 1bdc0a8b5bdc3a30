"""The stage that links the corpus: the word models, then the channel model, then their vote."""

import copy
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned, cells_of, links_of
from tree2str.align.estimation import NO_HINTS
from tree2str.align.grid import Cooccurrences, Shard, index_cooccurrences
from tree2str.align.models import LEAST_COUNT, SCHEDULE, WordModel, WordModels, train_word_models
from tree2str.align.reliable import BestLinks, ReliableModel, train_reliable_model
from tree2str.align.symmetrize import symmetrize, with_fallback
from tree2str.align.ties import with_ties_broken
from tree2str.channel.counting import tables_of_links
from tree2str.channel.em import ChannelTrainer, IndexedTrees, links_and_insertions
from tree2str.channel.inside_outside import Events
from tree2str.channel.tables import ChannelTables, InsertedWords
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers, together
from tree2str.systems.lesson import Corpus


class Alignment(NamedTuple):
    word_models: WordModels
    tables: ChannelTables
    inserted: InsertedWords
    links: Ragged
    reliable: BestLinks  # [source token] links that favour no order; none without a channel model
    perplexities: Array  # [iteration]
    underivable: int


class _Posteriors(NamedTuple):
    """For each cell of a shard: the HMM's two posteriors, and the one that favours no order."""

    forward: Array
    backward: Array
    reliable: Array


class _Linked(NamedTuple):
    links: Ragged
    inserted: InsertedWords
    reliable: BestLinks


def learn_alignment(
    corpus: Corpus, iterations: int, stash: Stash, workers: Workers, hints: Array = NO_HINTS
) -> Alignment:
    """With no iterations there is no channel model, and the HMM links the corpus alone."""
    alignment = stash.get(
        "alignment", Alignment, partial(_align, corpus, iterations, stash, workers, hints)
    )
    stash.discard("cells", "shards", *SCHEDULE, "reliable", "posteriors", "indexed", "em", "links")
    return alignment


def _align(
    corpus: Corpus, iterations: int, stash: Stash, workers: Workers, hints: Array
) -> Alignment:
    index = index_cooccurrences(corpus.grids(), stash, workers)
    frequencies = [
        np.bincount(side.values).astype(float) for side in (corpus.source, corpus.target)
    ]
    vocabularies = corpus.vocabularies[:2]
    word_models, hmm = train_word_models(index, vocabularies, frequencies, stash, workers, hints)
    if not iterations:
        return _without_channel(corpus, index, word_models, hmm, stash, workers)

    model = train_reliable_model(index, vocabularies, frequencies, stash, workers, hints)
    given = [corpus.links and corpus.links.take(pairs) for pairs in corpus.shards]
    items = together(index.shards, given)
    posteriors = stash.map("posteriors", _Posteriors, _posteriors, items, (hmm, model), workers)
    del hmm, model  # Each has a row for every two words that share a pair.

    trusted = [shard.then(attrgetter("reliable")) for shard in posteriors]
    channel = ChannelTrainer(index, corpus.trees, trusted, frequencies, stash, workers)
    fits = channel.train(iterations)

    items = together(index.shards, channel.trees, posteriors)
    linked = stash.map("links", _Linked, _vote, items, channel.probabilities(), workers)
    links, inserted, reliable = zip(*(copy.deepcopy(shard.load()) for shard in linked), strict=True)
    aligned = Aligned(corpus.source, corpus.target, corpus.links or Ragged.join(links))
    translate = channel.with_rare_words_from(tables_of_links(aligned).translate)
    return Alignment(
        word_models=word_models,
        tables=channel.tables._replace(translate=translate.pruned(LEAST_COUNT)),
        inserted=InsertedWords.summed(*map(np.concatenate, zip(*inserted, strict=True))),
        links=aligned.links,
        reliable=BestLinks.join(reliable),
        perplexities=np.array([fit.perplexity for fit in fits]),
        underivable=fits[-1].underivable,
    )


def _without_channel(
    corpus: Corpus,
    index: Cooccurrences,
    word_models: WordModels,
    hmm: WordModel,
    stash: Stash,
    workers: Workers,
) -> Alignment:
    found = stash.map("links", Ragged, _hmm_links, index.shards, hmm, workers)
    links = corpus.links or Ragged.join([copy.deepcopy(shard.load()) for shard in found])
    return Alignment(
        word_models=word_models,
        tables=tables_of_links(Aligned(corpus.source, corpus.target, links)),
        inserted=InsertedWords(np.zeros(0, int), np.zeros(0)),
        links=links,
        reliable=BestLinks(np.zeros(0, np.int32), np.zeros(0, np.float32)),
        perplexities=np.zeros(0),
        underivable=0,
    )


def _both_ways(shard: Shard, hmm: WordModel) -> tuple[Array, Array]:
    """The HMM's forward and backward posteriors."""
    forward, backward = (way.links for way in hmm.expect_shard(shard, markov=True))
    return with_ties_broken(shard.grid, forward, backward)


def _posteriors(
    item: tuple[Shard, Ragged | None], models: tuple[WordModel, ReliableModel]
) -> _Posteriors:
    """Where the user gave links, those are the reliable ones."""
    (shard, given), (hmm, model) = item, models
    forward, backward = _both_ways(shard, hmm)
    reliable = model.posteriors(shard) if given is None else cells_of(shard.grid, given)
    return _Posteriors(*(cells.astype(np.float32) for cells in (forward, backward, reliable)))


def _hmm_links(shard: Shard, hmm: WordModel) -> Ragged:
    forward, backward = _both_ways(shard, hmm)
    return links_of(shard.grid, symmetrize(shard.grid, [forward], backward, "posterior"))


def _vote(item: tuple[Shard, IndexedTrees, _Posteriors], table: Events) -> _Linked:
    """The links that the channel model and the HMM's two directions favour on average."""
    shard, trees, (forward, backward, reliable) = item
    channel, inserted = links_and_insertions(shard, trees, reliable, table)
    forwards = [forward, with_fallback(shard.grid, channel, forward)]
    linked = symmetrize(shard.grid, forwards, backward, "posterior")
    return _Linked(links_of(shard.grid, linked), inserted, BestLinks.of(shard.grid, reliable))
