"""Word alignments for any pairs, from a trained model."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from tree2str.align.aligned import Aligned, cells_of, encode_links, links_of
from tree2str.align.bound import with_bound_words
from tree2str.align.fertility.models import NUMBERS as FERTILE
from tree2str.align.fertility.models import FertilityLinker
from tree2str.align.grid import Grid, cut_grids
from tree2str.align.models import WordModel
from tree2str.align.reordered import Reordered
from tree2str.align.symmetrize import SYMMETRIZATIONS, symmetrize, with_fallback
from tree2str.channel.encoding import EncodedTrees, encode_trees, prepare
from tree2str.channel.inside_outside import inside_outside
from tree2str.channel.ordering import likeliest_order
from tree2str.channel.trust import trust_in
from tree2str.channel.viterbi import best_derivation
from tree2str.corpus.bitext import too_long
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.formats.links import Links
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import Array, ranges
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.workers import ordered_map, worker_count
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import MAX_WORDS, Tree
from tree2str.systems import registry
from tree2str.systems.common import (
    channel_tables,
    fertility_models,
    has_channel_model,
    transforms_of,
    word_model,
)

METHODS = ("combined", "channel", "viterbi", "hmm", "ibm1", "ibm2", *FERTILE)
#: t for two words that training never linked: if they are spelt alike, and if not.
TWIN, STRANGER = 0.1, 1e-7


def _fertility_linker(stored: StoredModel, method: str) -> FertilityLinker:
    """They are learned from the whole corpus, which a model does not keep."""
    if models := fertility_models(stored):
        return FertilityLinker(models, method, word_model(stored, "hmm"))
    trainers = [name for name in registry.names() if "fertility" in registry.find(name).tables]
    raise InputError(
        f"{method} needs fertility tables, which a {stored.manifest.system} model does not have. "
        f"Train on the same pairs with --system {' or '.join(trainers)} and align with that "
        "model, or use hmm"
    )


class Aligner:
    def __init__(self, stored: StoredModel, method: str, symmetrization: str) -> None:
        require_choice("method", method, METHODS)
        require_choice("symmetrization", symmetrization, SYMMETRIZATIONS)
        if not has_channel_model(stored):
            if method in ("channel", "viterbi"):
                raise InputError(
                    "this model was trained without a channel model; use hmm, ibm2 or ibm1"
                )
            if method == "combined":
                method = "ibm6" if fertility_models(stored) else "hmm"
        self._stored, self._method, self._symmetrization = stored, method, symmetrization
        self._fertile = _fertility_linker(stored, method) if method in FERTILE else None
        self._markov = method not in ("ibm1", "ibm2")
        self._words = word_model(stored, "hmm" if self._markov else method)
        self._reordered = stored.table("words.reordered", WordModel | None)
        is_default = method == "combined" and symmetrization == "posterior"
        self._bound = stored.table("bound", Array | None) if is_default else None

    def align_all(
        self,
        sentences: Sequence[Sentence],
        targets: Sequence[Sequence[str]],
        target_name: str,
        jobs: int | None,
    ) -> Iterator[tuple[Links, str]]:
        """For each pair, good or bad, its links and what is wrong with it."""
        trees = [sentence.tree for sentence in sentences]
        usable = [
            bool(tree) and 0 < len(words) <= MAX_WORDS
            for tree, words in zip(trees, targets, strict=True)
        ]
        found = self.align(list(compress(trees, usable)), list(compress(targets, usable)), jobs)
        for index, sentence in enumerate(sentences):
            if sentence.lattice:
                raise InputError(f"{sentence.place}: a lattice cannot be aligned")
            problem = sentence.message if sentence.problem else ""
            if len(targets[index]) > MAX_WORDS:
                place = f"{target_name}:{index + 1}"
                problem = f"{place}: the sentence is over the limit of {MAX_WORDS} words"
            yield next(found) if usable[index] else [], problem

    def align(
        self, trees: Sequence[Tree], targets: Sequence[Sequence[str]], jobs: int | None
    ) -> Iterator[Links]:
        """The links of pairs that have words on both sides."""
        if not trees:
            return
        vocabularies = self._stored.vocabularies
        source = vocabularies.source_ids(tree.words for tree in trees)

        def align_shard(shard: tuple[Array, Grid]) -> list[list[list[int]]]:
            pairs, grid = shard
            linked = self._link(grid, [trees[p] for p in pairs], [targets[p] for p in pairs])
            aligned = Aligned(grid.source, grid.target, links_of(grid, linked))
            if self._bound is not None:
                aligned = with_bound_words(aligned, self._bound)
            return aligned.links.rows()

        shards = cut_grids(source, vocabularies.target.encode(targets))
        for rows in ordered_map(align_shard, shards, worker_count(jobs)):
            yield from ([(i, j) for i, j in links] for links in rows)

    def _link(self, grid: Grid, trees: list[Tree], targets: list[Sequence[str]]) -> Array:
        sides = [
            [list(map(fold, words)) for words in side]
            for side in ([t.words for t in trees], targets)
        ]
        spellings = Vocabulary.of(sides[0])
        one, other = (
            spellings.encode(side).values[tokens]
            for side, tokens in zip(sides, grid.cell_tokens(), strict=True)
        )
        floors = np.where(one == other, TWIN, STRANGER)
        forward, backward = self._words.posteriors(grid, self._markov, floors)
        if self._fertile:
            forward, backward = self._fertile.posteriors(grid, (forward, backward), floors)
        if self._fertile or self._method in ("hmm", "ibm1", "ibm2"):
            return symmetrize(grid, [forward], backward, self._symmetrization)
        transforms, labels = transforms_of(self._stored), self._stored.vocabularies.labels
        prepared = [prepare(tree, transforms) for tree in trees]
        channel = np.zeros(len(forward))
        short = np.flatnonzero([not too_long(*pair) for pair in zip(trees, targets, strict=True)])
        if len(short):
            part = Grid.of(grid.source.take(short), grid.target.take(short))
            cells = ranges(grid.cell_starts[short], np.diff(part.cell_starts))
            encoded = encode_trees([prepared[pair] for pair in short], labels)
            channel[cells] = self._by_channel(part, encoded, floors[cells], backward[cells])
        channel = with_fallback(grid, channel, forward)
        if self._method != "combined":
            return symmetrize(grid, [channel], None, self._symmetrization)
        forwards = [forward, channel]
        if self._reordered:
            encoded = encode_trees(prepared, labels)
            r = channel_tables(self._stored).reorder.look_up(encoded.sequences)
            moved = Reordered.of(grid, likeliest_order(encoded.trees, grid.source.starts, r))
            one, other = self._reordered.posteriors(moved.grid, True, floors[moved.cells])
            forwards = [(forward + moved.restored(one)) / 2, channel]
            backward = (backward + moved.restored(other)) / 2
        return symmetrize(grid, forwards, backward, self._symmetrization)

    def _by_channel(
        self, grid: Grid, encoded: EncodedTrees, floors: Array, backward: Array
    ) -> Array:
        probabilities = encoded.probabilities(channel_tables(self._stored), grid, floors)
        probabilities.translate[:] *= trust_in(backward)
        if self._method != "viterbi":
            return inside_outside(grid, encoded.trees, probabilities)[1].translate
        pairs = range(grid.source.size)
        best = [best_derivation(grid, encoded.trees, probabilities, pair) for pair in pairs]
        return cells_of(grid, encode_links([derivation.links for derivation in best]))
