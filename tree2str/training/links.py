"""Training the word models, then the channel model, and linking the corpus by their vote."""

import copy
import logging
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned, cells_of, links_of
from tree2str.align.estimation import Estimator
from tree2str.align.grid import Grid, Shard, index_cooccurrences
from tree2str.align.models import LEAST_COUNT, SCHEDULE, WordModel, train_word_models
from tree2str.align.symmetrize import symmetrize
from tree2str.channel.counting import tables_of_links
from tree2str.channel.em import ChannelTrainer, Expected, Part, explain, probabilities
from tree2str.channel.inside_outside import Events
from tree2str.channel.tables import ChannelTables, InsertedWords
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers, together
from tree2str.training.encoding import Corpus

log = logging.getLogger(__name__)

#: The weight of a link that the backward HMM rejects outright.
LEAST_TRUST = 0.03
#: For trust, the odds that a source word comes from no word are multiplied by this.
DOUBT_OF_LINKS = 4.0
#: No order is skipped until the data has had this many iterations to overrule the start.
EXACT_ITERATIONS = 2


class WordModels(NamedTuple):
    ibm1: WordModel
    ibm2: WordModel
    hmm: WordModel


class Alignment(NamedTuple):
    word_models: WordModels
    tables: ChannelTables
    inserted: InsertedWords
    links: Ragged
    perplexities: Array  # [iteration]
    underivable: int


def trust_in(grid: Grid, backward: Array) -> Array:
    """How much the channel model may believe each link, from the backward HMM's posteriors.

    Left to itself, EM lets "the" translate as whatever particle lies near. The backward model
    needs no particle to explain "the", so here the article is dropped instead.
    """
    rows = grid.cell_tokens()[0]
    unlinked = np.maximum(1 - np.bincount(rows, backward), 0)
    doubted = backward / (1 + (DOUBT_OF_LINKS - 1) * unlinked)[rows]
    return (LEAST_TRUST + (1 - LEAST_TRUST) * doubted).astype(np.float32)


def or_else(grid: Grid, channel: Array, forward: Array) -> Array:
    """The channel model's link posteriors, or a word model's for pairs that it cannot derive."""
    sizes = np.diff(grid.cell_starts)
    derived = np.add.reduceat(channel, grid.cell_starts[:-1]) > 0
    return np.where(np.repeat(derived, sizes), channel, forward)


class _Opinions(NamedTuple):
    """For each cell of a shard: the HMM's two posteriors, and the channel model's trust."""

    forward: Array
    backward: Array
    trust: Array


class _Linked(NamedTuple):
    links: Ragged
    inserted: InsertedWords


def learn_alignment(corpus: Corpus, iterations: int, stash: Stash, workers: Workers) -> Alignment:
    """With no iterations there is no channel model, and the HMM links the corpus alone."""
    alignment = stash.get(
        "alignment", Alignment, partial(_align, corpus, iterations, stash, workers)
    )
    stash.discard("cells", "shards", *SCHEDULE, "opinions", "parts", "em", "links")
    return alignment


def _align(corpus: Corpus, iterations: int, stash: Stash, workers: Workers) -> Alignment:
    index = index_cooccurrences(corpus.grids(), stash, workers)
    frequencies = [
        np.bincount(side.values).astype(float) for side in (corpus.source, corpus.target)
    ]
    estimator = Estimator(index.keys, corpus.vocabularies[:2], frequencies)
    pruned = {}
    for name, model, counts in train_word_models(index, estimator, frequencies, stash, workers):
        pruned[name] = model.pruned(counts)
    word_models = WordModels(**pruned)
    if not iterations:
        found = stash.map("links", Ragged, _link_words, index.shards, model, workers)
        own = corpus.links or Ragged.join([copy.deepcopy(part.load()) for part in found])
        tables = tables_of_links(Aligned(corpus.source, corpus.target, own))
        nothing = InsertedWords(np.zeros(0, int), np.zeros(0))
        return Alignment(word_models, tables, nothing, own, np.zeros(0), 0)
    given = [corpus.links and corpus.links.take(pairs) for pairs in corpus.shards]
    opinions = stash.map(
        "opinions", _Opinions, _consult, together(index.shards, given), model, workers
    )

    sizes = len(frequencies[0]), len(frequencies[1])
    trainer = ChannelTrainer(index, corpus.trees, sizes, stash, workers)
    tables, fits = trainer.start(counts, frequencies), []
    trust = [opinion.then(attrgetter("trust")) for opinion in opinions]
    del estimator, model, counts
    for number in range(1, iterations + 1):
        expected, fit = stash.get(
            f"em.{number}",
            Expected,
            partial(trainer.expect, tables, trust, number <= EXACT_ITERATIONS),
        )
        tables = trainer.maximise(expected)
        fits.append(fit)
        log.info(
            "Channel EM: iteration %d of %d, perplexity %.2f", number, iterations, fit.perplexity
        )

    items = together(index.shards, trainer.parts, opinions)
    linked = stash.map("links", _Linked, _link, items, probabilities(tables), workers)
    links, inserted = zip(*(copy.deepcopy(part.load()) for part in linked), strict=True)
    return Alignment(
        word_models,
        tables._replace(translate=tables.translate.pruned(LEAST_COUNT)),
        InsertedWords.summed(*map(np.concatenate, zip(*inserted, strict=True))),
        corpus.links or Ragged.join(links),
        np.array([fit.perplexity for fit in fits]),
        fits[-1].underivable,
    )


def _consult(item: tuple[Shard, Ragged | None], hmm: WordModel) -> _Opinions:
    """Where the user gave links, the channel model trusts those."""
    shard, given = item
    forward, backward = (way.links for way in hmm.expect_shard(shard, markov=True))
    trust = trust_in(shard.grid, backward if given is None else cells_of(shard.grid, given))
    return _Opinions(forward.astype(np.float32), backward.astype(np.float32), trust)


def _link_words(shard: Shard, hmm: WordModel) -> Ragged:
    forward, backward = (way.links for way in hmm.expect_shard(shard, markov=True))
    return links_of(shard.grid, symmetrize(shard.grid, [forward], backward, "posterior"))


def _link(item: tuple[Shard, Part, _Opinions], table: Events) -> _Linked:
    shard, part, (forward, backward, trust) = item
    channel, inserted = explain(shard, part, trust, table)
    forwards = [forward, or_else(shard.grid, channel, forward)]
    return _Linked(
        links_of(shard.grid, symmetrize(shard.grid, forwards, backward, "posterior")), inserted
    )
