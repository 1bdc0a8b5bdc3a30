"""Expectation maximisation for the three tables. `ChannelTrainer.train` is the loop."""

import logging
import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from tree2str.align.grid import Cooccurrences, Shard, count_links, unlinked_counts
from tree2str.channel.encoding import EncodedTrees
from tree2str.channel.evidence import shown_orders
from tree2str.channel.inside_outside import Events, inside_outside
from tree2str.channel.orders import ORDER_COUNTS, PARTIAL_COUNTS
from tree2str.channel.tables import (
    ChannelTables,
    InsertedWords,
    InsertTable,
    ReorderTable,
    TranslateTable,
    widths_of,
)
from tree2str.channel.trust import trust_in
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    blocks,
    distinct,
    halves_of,
    offsets,
    pair_keys,
    ranges,
    unique_rows,
)
from tree2str.runtime.stash import Stash
from tree2str.runtime.tallies import add_at, sums_by
from tree2str.runtime.workers import Lazy, Workers, loaded, together

log = logging.getLogger(__name__)

#: A smaller posterior that some word was inserted at some node is not counted.
LEAST_INSERTED = 0.02
#: Links are found without the spans that have a smaller posterior.
LEAST_SPAN = 1e-5
#: How many observations the even back-off of t counts for.
SMOOTHING = 0.5
#: So many of each word's occurrences are left to `with_rare_words_from`.
RARE = 2.0
#: At the start, any two words that share a pair count as this much of a link.
STARTING_LINK = 1e-3
#: Training skips less likely orders of three or four children, where most of its work would lie.
LEAST_ORDER = 0.005
#: Beside a sample's counts, a source word's links in the whole corpus count as up to so many uses.
LINKED_USES = 5.0
#: Likewise, the whole corpus's unlinked target words count as this share of the sample's.
LINKED_SHARE = 0.1


class Fit(NamedTuple):
    """How well the tables that an iteration started with explain the corpus."""

    log_likelihood: float
    words: int  # target words in derivable pairs

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_likelihood / max(self.words, 1))


class Expected(NamedTuple):
    counts: Events  # by table row, but `reorder` has each sequence's PARTIAL_ORDERS
    fit: Fit


class IndexedTrees(NamedTuple):
    """A shard's trees, and the table row of each of their events."""

    nodes: Ragged  # NODE records
    orders: Array  # [NODE.first_order + order] its row of r
    sequences: Array  # [node of two children or more] its row of ReorderTable.sequences
    contexts: Array  # [node] its row of n


class Derived(NamedTuple):
    """What the tables make of a shard."""

    posteriors: Array  # [cell] of its link
    inserted: InsertedWords
    sides: Array  # [row of n, NONE | LEFT | RIGHT] expected counts


class _Rows(NamedTuple):
    """IndexedTrees without its nodes, which are on the disk already, or their orders."""

    sequences: Array
    contexts: Array


class _Prior(NamedTuple):
    """Counts, as in Events."""

    translate: Array
    delete: Array
    word: Array


class ChannelTrainer:
    """A corpus indexed for EM, and the tables so far."""

    def __init__(
        self,
        corpus: Cooccurrences,
        trees: Sequence[Lazy[EncodedTrees]],
        links: Sequence[Lazy[Array]],
        frequencies: Sequence[Array],
        stash: Stash,
        workers: Workers,
        every: int = 1,
    ) -> None:
        """links[shard][cell] is a word model's posterior, which gives the start and the trust.

        frequencies[source | target][word] is how often each word occurs. The iterations see only
        a sample, one shard in `every`, and must then be followed by `recount`.
        """
        self._keys, self._shards, self._links = corpus.keys, corpus.shards, links
        self._corpus, self._stash, self._workers = corpus, stash, workers
        self._every, self._frequencies = every, frequencies
        self._source_size, self._target_size = map(len, frequencies)
        self._sources = halves_of(corpus.keys)[0]
        sequences, contexts = zip(*workers.map(_survey, trees), strict=True)
        self._contexts = distinct(np.concatenate(contexts))
        self._sequences = unique_rows(np.concatenate(sequences))[0]
        widths = widths_of(self._sequences)
        self._partial_starts = offsets(PARTIAL_COUNTS[widths])
        known = self._sequences, self._contexts
        rows = stash.map("indexed", _Rows, _index, trees, known, workers)
        whole = partial(_indexed_trees, starts=offsets(ORDER_COUNTS[widths]))
        self.trees = [both.then(whole) for both in together(trees, rows)]
        self.tables = self.maximise(self._starting_counts())
        self.tables = self.tables._replace(reorder=self.reorder_table_of(links))

    def train(self, iterations: int) -> list[Fit]:
        """The EM loop."""
        fits, prior = [], self._prior_counts() if self._every > 1 else None
        for number in range(1, iterations + 1):
            if prior:
                counts, fit = self._expect_sample(f"em.{number}", prior)
            else:
                counts, fit = self._stash.get(f"em.{number}", Expected, self.expect)
            self.tables = self.maximise(counts)
            fits.append(fit)
            log.info(
                "Channel EM: iteration %d of %d, perplexity %.2f",
                number,
                iterations,
                fit.perplexity,
            )
        return fits

    def recount(self, links: Sequence[Lazy[Array]], sides: Sequence[Lazy[Array]]) -> None:
        """A last M-step, with words' counts from the whole corpus's links[shard][cell].

        sides[shard] has its counts of n, as in Derived.
        """
        translated = count_links(self._corpus, links, self._workers)
        deleted, inserted = unlinked_counts(self._keys, translated, self._frequencies, least=0.0)
        by_context = reduce(np.add, map(loaded, sides))
        self.tables = self.tables._replace(
            insert=InsertTable.estimate(self._contexts, by_context, inserted, 1.0),
            translate=self._estimate_t(translated, deleted, smoothing=1.0),
        )

    def underivable(self) -> int:
        """How many pairs have more target words than their tree can yield."""
        count = 0
        for shard, trees in zip(self._shards, self.trees, strict=True):
            nodes = trees.load().nodes
            capacities = nodes.values["capacity"][nodes.starts[1:] - 1]
            count += int((shard.load().grid.target.lengths > capacities + 1).sum())
        return count

    def _prior_counts(self) -> _Prior:
        """What the starting tables lend to each of a sample's E-steps."""
        _, insert, translate = self.tables
        shares = LINKED_USES / np.maximum(self._frequencies[0], LINKED_USES)
        return _Prior(
            translate=translate.counts * self._by_row(shares),
            delete=translate.delete_counts * shares,
            word=insert.word_counts * LINKED_SHARE / self._every,
        )

    def _expect_sample(self, name: str, prior: _Prior) -> Expected:
        """The sample's counts, with some from the starting tables for the words that it lacks."""
        rows = distinct(np.concatenate([own.load().rows for own in self._shards[:: self._every]]))

        def of_own_rows() -> Expected:
            counts, fit = self.expect(every=self._every)
            return Expected(counts._replace(translate=counts.translate[rows]), fit)

        counts, fit = self._stash.get(name, Expected, of_own_rows)
        translate = prior.translate.copy()
        translate[rows] += counts.translate
        delete, word = counts.delete + prior.delete, counts.word + prior.word
        return Expected(counts._replace(translate=translate, delete=delete, word=word), fit)

    def expect(self, exact: bool = False, every: int = 1) -> Expected:
        """The E-step: each operation's count c, summed over derivations by their posteriors."""
        totals = Events(
            reorder=np.zeros(self._partial_starts[-1]),
            insert=np.zeros((len(self._contexts), 3)),
            word=np.zeros(self._target_size),
            translate=np.zeros(len(self._keys), self._corpus.precision),
            delete=np.zeros(self._source_size),
        )
        fit, items = Fit(0.0, 0), together(self._shards, self.trees, self._links)
        shared = self.probabilities(exact), self._partial_starts
        for rows, (counts, part) in self._workers.map(_expect, items[::every], shared):
            totals.reorder[:] += counts.reorder
            totals.insert[:] += counts.insert
            totals.word[:] += counts.word
            add_at(totals.translate, rows, counts.translate)
            totals.delete[:] += counts.delete
            fit = Fit._make(total + more for total, more in zip(fit, part, strict=True))
        return Expected(totals, fit)

    def maximise(self, counts: Events, smoothing: float = 1.0) -> ChannelTables:
        """The M-step: r(ρ | R) = c(ρ, R) / Σ c(ρ', R), and likewise n and t.

        Each count is first smoothed toward a back-off, unless `smoothing` is 0.
        """
        return ChannelTables(
            ReorderTable.estimate(self._sequences, counts.reorder, smoothing),
            InsertTable.estimate(self._contexts, counts.insert, counts.word, smoothing),
            self._estimate_t(counts.translate, counts.delete, smoothing),
        )

    def reorder_table_of(
        self, links: Sequence[Lazy[Array]], least: Array | None = None
    ) -> ReorderTable:
        """r, from the orders that links[shard][cell] show.

        least[row of t] is the posterior from which two words' link counts.
        """
        counts = np.zeros(self._partial_starts[-1])
        items = together(self._shards, self.trees, links)
        for sequences, shown in self._workers.map(_shown, items, least):
            np.add.at(counts, self._partial_starts[sequences] + shown, 1)
        return ReorderTable.estimate(self._sequences, counts, smoothing=1.0)

    def with_rare_words_from(self, other: TranslateTable) -> TranslateTable:
        """t, with rare words' counts partly taken from a table of the same corpus.

        Trust needs a second pair to vouch for a link, so EM drops most words that it has seen only
        once or twice. That is right for r, but would leave those words with no translation.
        """
        own = self.tables.translate
        seen = sums_by(self._sources, own.counts, self._source_size) + own.delete_counts
        share = RARE / np.maximum(seen, RARE)
        translated = self._by_row(1 - share) * own.counts
        rows = np.searchsorted(self._keys, other.keys)
        translated[rows] += share[self._sources[rows]] * other.counts
        deleted = (1 - share) * own.delete_counts + share * other.delete_counts
        return self._estimate_t(translated, deleted, smoothing=1.0)

    def _estimate_t(self, translated: Array, deleted: Array, smoothing: float) -> TranslateTable:
        linked = sums_by(self._sources, translated, self._source_size)
        usual = (deleted.sum() + 1) / (deleted.sum() + linked.sum() + 2)
        weight = SMOOTHING * smoothing + 1e-30
        totals = linked + deleted + weight
        unseen = weight * (1 - usual) / self._target_size
        probabilities = translated + float(unseen)
        by_word = totals.astype(self._corpus.precision)
        for rows in blocks(len(probabilities)):
            probabilities[rows] /= by_word[self._sources[rows]]
        return TranslateTable(
            keys=self._keys,
            probabilities=probabilities,
            counts=translated,
            delete_probabilities=(deleted + weight * usual) / totals,
            delete_counts=deleted,
        )

    def _by_row(self, values: Array) -> Array:
        """[row of t] the value of its source word."""
        return values.astype(self._corpus.precision)[self._sources]

    def probabilities(self, exact: bool = False) -> Events:
        """The tables' probabilities by row. Unless `exact`, without wide nodes' rare orders."""
        reorder, insert, translate = self.tables
        r = reorder.probabilities
        if not exact:
            sizes = np.diff(reorder.starts)
            r = np.where((r < LEAST_ORDER) & np.repeat(sizes > 2, sizes), 0, r)
        return Events(
            reorder=r,
            insert=insert.probabilities,
            word=insert.word_probabilities,
            translate=translate.probabilities,
            delete=translate.delete_probabilities,
        )

    def _starting_counts(self) -> Events:
        """Counts from the word model's links, but none of orders."""
        links = count_links(self._corpus, self._links, self._workers, least=STARTING_LINK)
        deleted, inserted = unlinked_counts(self._keys, links, self._frequencies)
        return Events(
            reorder=np.zeros(self._partial_starts[-1]),
            insert=np.tile([0.8, 0.1, 0.1], (len(self._contexts), 1)),
            word=inserted,
            translate=links,
            delete=deleted,
        )


def derive(shard: Shard, trees: IndexedTrees, links: Array, table: Events) -> Derived:
    probabilities = _gather(shard, trees, links, table)
    counts = inside_outside(
        shard.grid, trees.nodes, probabilities, by_node=True, negligible=LEAST_SPAN
    )[1]
    target, pairs = shard.grid.target, np.repeat(trees.nodes.owners, 2)
    starts = offsets(target.lengths[pairs])
    found = np.flatnonzero(counts.word > LEAST_INSERTED)
    place = np.searchsorted(starts, found, "right") - 1
    words = target.values[target.starts[pairs[place]] + found - starts[place]]
    keys = pair_keys(2 * trees.contexts[place // 2] + place % 2, words)
    return Derived(
        posteriors=counts.translate,
        inserted=InsertedWords.summed(keys, counts.word[found]),
        sides=_by_context(trees, counts, table),
    )


def _by_context(trees: IndexedTrees, counts: Events, table: Events) -> Array:
    """The nodes' counts of n, summed for each row of the table."""
    sides = [np.bincount(trees.contexts, side, len(table.insert)) for side in counts.insert.T]
    return np.column_stack(sides)


def _survey(encoded: EncodedTrees, _: None) -> tuple[Array, Array]:
    """The distinct R and N of a shard."""
    return unique_rows(encoded.sequences)[0], distinct(encoded.contexts)


def _index(encoded: EncodedTrees, known: tuple[Array, Array]) -> _Rows:
    sequences, contexts = known
    rows = unique_rows(np.concatenate([sequences, encoded.sequences]))[1][len(sequences) :]
    return _Rows(
        sequences=rows.astype(np.int32),
        contexts=np.searchsorted(contexts, encoded.contexts).astype(np.int32),
    )


def _indexed_trees(item: tuple[EncodedTrees, _Rows], starts: Array) -> IndexedTrees:
    """starts[sequence] is its first row of r."""
    encoded, (sequences, contexts) = item
    orders = ranges(starts[sequences], starts[sequences + 1] - starts[sequences])
    return IndexedTrees(encoded.trees, orders, sequences, contexts)


def _shown(item: tuple[Shard, IndexedTrees, Array], least: Array | None) -> tuple[Array, Array]:
    """For each node of two children or more, its sequence and its partial order."""
    shard, trees, links = item
    if least is not None:
        links = links * (links > shard.gather(least))
    return trees.sequences, shown_orders(shard.grid, trees.nodes, links)


def _gather(shard: Shard, trees: IndexedTrees, links: Array, table: Events) -> Events:
    """The probability of each event of a shard, from those of the tables' rows."""
    return Events(
        reorder=table.reorder[trees.orders],
        insert=table.insert[trees.contexts],
        word=table.word[shard.grid.target.values],
        translate=shard.gather(table.translate) * trust_in(links),
        delete=table.delete[shard.grid.source.values],
    )


def _expect(
    item: tuple[Shard, IndexedTrees, Array], shared: tuple[Events, Array]
) -> tuple[Array, Expected]:
    """A shard's rows of t, and its counts, which for t are of those rows alone."""
    (shard, trees, links), (table, partial_starts) = item, shared
    scores, counts = inside_outside(shard.grid, trees.nodes, _gather(shard, trees, links, table))
    # A sequence's whole orders are the last of its partial orders.
    sizes = ORDER_COUNTS[trees.nodes.values["width"][trees.nodes.values["width"] > 1]]
    orders = ranges(partial_starts[trees.sequences + 1] - sizes, sizes)
    by_row = Events(
        reorder=np.bincount(orders, counts.reorder, partial_starts[-1]),
        insert=_by_context(trees, counts, table),
        word=np.bincount(shard.grid.target.values, counts.word, len(table.word)),
        translate=shard.sum_by_row(counts.translate),
        delete=np.bincount(shard.grid.source.values, counts.delete, len(table.delete)),
    )
    derived = np.isfinite(scores)
    fit = Fit(
        log_likelihood=float(scores[derived].sum()),
        words=int(shard.grid.target.lengths[derived].sum()),
    )
    return shard.rows, Expected(by_row, fit)
