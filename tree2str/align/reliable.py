"""Links that are fit to be evidence of word order.

Links from the usual word models are not. Where the words say little, those models guess from
position, and the guesses repeat the source's order. These links differ in two ways: the model
cannot tell left from right (`nearness.py`), and a pair's links are judged by the other pairs alone,
so that two rare words cannot vouch for each other.
"""

import logging
import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tree2str.align.estimation import MIXED_WEIGHT, NO_HINTS
from tree2str.align.grid import Cooccurrences, Grid, Shard, cut_grids, index_cooccurrences
from tree2str.align.nearness import link_posteriors
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.runtime.arrays import Array, Ragged, find_sorted, halves_of
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.jit import kernel
from tree2str.runtime.stash import Stash
from tree2str.runtime.tallies import add_at, gathered, number_pairs, sums_by
from tree2str.runtime.workers import Workers

log = logging.getLogger(__name__)

ITERATIONS = 4
FEW_ITERATIONS = 3  # for a large corpus
#: A rare word shares its counts with the others that start with the same letters.
STEM_LETTERS, WIDE_STEM_LETTERS = 5, 2
#: A word seen this often needs no such help.
COMMON = 20
#: How many links two stems start with, if they are spelt alike or a dictionary pairs them.
TWIN_LINKS = 1.0
#: The mass that each stem reserves for translations that it was never linked to.
UNSEEN_WEIGHT = 1.0
#: Added to t(stem | no word), so that a rare word with no good link is left unlinked.
LEAST_NULL = 0.004


class BestLinks(NamedTuple):
    """For each source token, its likeliest link."""

    positions: Array  # in the target sentence
    posteriors: Array

    @classmethod
    def of(cls, grid: Grid, posteriors: Array) -> "BestLinks":
        """From the posterior of each cell."""
        rows, columns = grid.cell_tokens()
        best = np.zeros(len(grid.source.values), posteriors.dtype)
        np.maximum.at(best, rows, posteriors)
        cells = np.flatnonzero(posteriors == best[rows])
        positions = np.zeros(len(best), np.int32)
        positions[rows[cells]] = (
            columns[cells] - grid.target.starts[grid.target.owners[columns[cells]]]
        )
        return cls(positions, best.astype(np.float32))

    @classmethod
    def join(cls, parts: Sequence["BestLinks"]) -> "BestLinks":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Stems(NamedTuple):
    """The stems of one side."""

    of_word: Array  # [word] its stem
    null: Array  # [stem] t(stem | no word)
    marks: Array  # [stem] whether it is punctuation


class _Counts(NamedTuple):
    """Expected links."""

    pairs: Array  # [pair of stems]
    source: Array  # [stem] their sum
    target: Array


class ReliableModel(NamedTuple):
    """A word model in both directions over stems, with the counts of its last two iterations."""

    source: _Stems
    target: _Stems
    stem_pairs: Array  # [row of Cooccurrences.keys] its pair of stems
    mixed: Array  # [pair of stems] whether just one is punctuation, so that its links count less
    previous: _Counts
    latest: _Counts

    def posteriors(self, shard: Shard) -> Array:
        """[cell] each link's posterior, by the counts of all pairs but its own."""
        grid = shard.grid
        pairs, cells = number_keys(self.stem_pairs.take(shard.rows).astype(np.int64))
        by_stems = Shard(grid, pairs, cells.take(shard.cells))
        own = self.links(shard, self.previous)
        own *= gathered(np.where(self.mixed[pairs], MIXED_WEIGHT, 1.0), by_stems.cells)
        elsewhere = by_stems.gather(self.latest.pairs)
        _leave_out(grid.cell_starts, by_stems.cells, own, np.zeros(len(pairs)), elsewhere)
        return self._agreed(grid, elsewhere, self.latest)

    def links(self, shard: Shard, counts: _Counts) -> Array:
        """[cell] each link's posterior, by the counts of all pairs."""
        by_stems = shard._replace(rows=self.stem_pairs.take(shard.rows))
        return self._agreed(shard.grid, by_stems.gather(counts.pairs), counts)

    def _agreed(self, grid: Grid, links: Array, counts: _Counts) -> Array:
        """The geometric mean of both directions' posteriors. links[cell] is the count behind t."""
        source = self.source.of_word[grid.source.values]
        target = self.target.of_word[grid.target.values]
        totals = counts.source[source], counts.target[target]
        forward, backward = grid.spread(*(1 / (own + UNSEEN_WEIGHT) for own in totals))
        forward *= links
        backward *= links
        agreed = link_posteriors(grid, False, forward, self.target.null[target])
        agreed *= link_posteriors(grid, True, backward, self.source.null[source])
        return np.sqrt(agreed, out=agreed)


def train_reliable_model(
    corpus: Cooccurrences,
    vocabularies: Sequence[Vocabulary],
    frequencies: Sequence[Array],
    stash: Stash,
    workers: Workers,
    hints: Array = NO_HINTS,
) -> ReliableModel:
    """`vocabularies` and `frequencies` are the source's and the target's.

    `hints` are the keys of the pairs of words that a dictionary gives.
    """
    iterations = FEW_ITERATIONS if corpus.is_large else ITERATIONS
    log.info("Word alignment: ignoring order, both directions, %d iteration(s)", iterations)
    (source, source_names), (target, target_names) = map(_stems, vocabularies, frequencies)
    words = halves_of(corpus.keys)
    firsts, seconds, stem_pairs = number_pairs(source.of_word[words[0]], target.of_word[words[1]])
    alike = np.array([source_names.find(name) for name in target_names.words], np.int32)
    twins = np.flatnonzero(alike[seconds] == firsts)
    hinted = find_sorted(corpus.keys, hints)
    vouched = np.union1d(twins, stem_pairs[hinted[hinted >= 0]])
    mixed = source.marks[firsts] != target.marks[seconds]
    sizes = len(source_names), len(target_names)

    def count(model: ReliableModel) -> _Counts:
        links = np.zeros(len(firsts), corpus.precision)
        for rows, counts in workers.map(_count_shard, corpus.shards, model):
            add_at(links, stem_pairs.take(rows), counts)
        np.multiply(links, MIXED_WEIGHT, out=links, where=mixed)
        links[vouched] += TWIN_LINKS
        return _Counts(links, sums_by(firsts, links, sizes[0]), sums_by(seconds, links, sizes[1]))

    # At first every two stems are linked alike, and far likelier than no link.
    even = _Counts(np.ones(len(firsts), np.uint8), *map(np.zeros, sizes))
    model = ReliableModel(source, target, stem_pairs, mixed, even, even)
    for iteration in range(iterations):
        model = model._replace(previous=model.latest)  # Only two are held at once.
        counts = stash.get(f"reliable.{iteration}", _Counts, partial(count, model))
        model = model._replace(latest=counts)
    return model


def reliable_links(
    source: Ragged, target: Ragged, vocabularies: Sequence[Vocabulary], workers: Workers
) -> BestLinks:
    """Learn from a bitext and link it. Each pair must have words on both sides, all with ids."""
    stash = Stash()
    corpus = index_cooccurrences([grid for _, grid in cut_grids(source, target)], stash, workers)
    frequencies = [np.bincount(side.values) for side in (source, target)]
    model = train_reliable_model(corpus, vocabularies, frequencies, stash, workers)
    return BestLinks.join(list(workers.map(_best_links, corpus.shards, model)))


def _stems(vocabulary: Vocabulary, frequencies: Array) -> tuple[_Stems, Vocabulary]:
    """One side's stems, and their spellings."""
    words = map(fold, vocabulary.words)
    spellings = [
        word if frequency >= COMMON else _stem(word)
        for word, frequency in zip(words, frequencies.tolist(), strict=False)
    ]
    names = Vocabulary(spellings)
    of_word = names.encode([spellings]).values
    null = np.bincount(of_word, frequencies) / frequencies.sum() + LEAST_NULL
    return _Stems(of_word, null, names.punctuation()), names


def _stem(word: str) -> str:
    """A word's first letters. An East Asian character says more, and every digit matters."""
    if any(map(str.isdigit, word)):
        return word
    wide = unicodedata.east_asian_width(word[0]) == "W"
    return word[: WIDE_STEM_LETTERS if wide else STEM_LETTERS]


def _count_shard(shard: Shard, model: ReliableModel) -> tuple[Array, Array]:
    return shard.rows, shard.sum_by_row(model.links(shard, model.latest))


def _best_links(shard: Shard, model: ReliableModel) -> BestLinks:
    return BestLinks.of(shard.grid, model.posteriors(shard))


@kernel
def _leave_out(starts: Array, rows: Array, own: Array, totals: Array, counts: Array) -> None:
    """counts[cell] -= the sum of `own` over the cells of the same pair that share its row.

    Pair p has the cells from starts[p]. `totals` is work space, with a zero for each row.
    """
    for pair in range(len(starts) - 1):
        for cell in range(starts[pair], starts[pair + 1]):
            totals[rows[cell]] += own[cell]
        for cell in range(starts[pair], starts[pair + 1]):
            counts[cell] = max(counts[cell] - totals[rows[cell]], 0.0)
        for cell in range(starts[pair], starts[pair + 1]):
            totals[rows[cell]] = 0.0
