"""Training the word models, then the channel model, and linking the corpus by their vote."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import cells_of, links_of
from tree2str.align.estimation import Estimator
from tree2str.align.grid import Grid, index_cooccurrences
from tree2str.align.models import LEAST_COUNT, WordModel, train_word_models
from tree2str.align.symmetrize import symmetrize
from tree2str.channel.em import ChannelTrainer, Fit
from tree2str.channel.encoding import encode_trees
from tree2str.channel.tables import ChannelTables, InsertedWords
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.workers import ordered_map
from tree2str.syntax.tree import Tree

log = logging.getLogger(__name__)

#: The weight of a link that the backward HMM rejects outright.
LEAST_TRUST = 0.03
#: For trust, the odds that a source word comes from no word are multiplied by this.
DOUBT_OF_LINKS = 4.0


class Alignment(NamedTuple):
    word_models: dict[str, WordModel]
    tables: ChannelTables
    inserted: InsertedWords
    fits: list[Fit]
    links: Ragged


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


def learn_alignment(
    trees: Sequence[Tree],
    source: Ragged,
    target: Ragged,
    given: Ragged | None,
    vocabularies: Vocabularies,
    iterations: int,
    jobs: int | None,
) -> Alignment:
    """From prepared trees, both sides' word ids, and the user's own links if there are any."""
    corpus = index_cooccurrences(source, target, jobs)
    frequencies = [np.bincount(side.values).astype(float) for side in (source, target)]
    estimator = Estimator(corpus.keys, vocabularies[:2], frequencies)
    word_models = {}
    for name, model, counts in train_word_models(corpus, estimator, frequencies, jobs):
        word_models[name] = model.pruned(counts)
    del estimator
    opinions = [
        (one.links.astype(np.float32), other.links.astype(np.float32))
        for one, other in ordered_map(lambda s: model.expect_shard(s, True), corpus.shards, jobs)
    ]
    trust = [
        trust_in(
            shard.grid,
            backward if given is None else cells_of(shard.grid, given.take(shard.sentences)),
        )
        for shard, (_, backward) in zip(corpus.shards, opinions, strict=True)
    ]

    encoded = [
        encode_trees([trees[index] for index in shard.sentences], vocabularies.labels)
        for shard in corpus.shards
    ]
    trainer = ChannelTrainer(corpus, encoded, (len(frequencies[0]), len(frequencies[1])))
    tables, fits = trainer.start(counts, frequencies), []
    for iteration in range(1, iterations + 1):
        expected, fit = trainer.expect(tables, jobs, trust)
        tables = trainer.maximise(expected)
        fits.append(fit)
        log.info(
            "Channel EM: iteration %d of %d, perplexity %.2f", iteration, iterations, fit.perplexity
        )
    posteriors, inserted = trainer.explain(tables, jobs, trust)

    links = []
    for (_, grid, _, _), (forward, backward), own in zip(
        corpus.shards, opinions, posteriors, strict=True
    ):
        forwards = [forward, or_else(grid, own, forward)]
        links.append(links_of(grid, symmetrize(grid, forwards, backward, "posterior")))
    tables = tables._replace(translate=tables.translate.pruned(LEAST_COUNT))
    return Alignment(word_models, tables, inserted, fits, given or Ragged.join(links))
