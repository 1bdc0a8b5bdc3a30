"""Word alignments for any pairs, from a trained model."""

from collections.abc import Iterator, Sequence

import numpy as np

from tree2str.align.aligned import cells_of, encode_links, links_of
from tree2str.align.grid import Grid, cut_grids
from tree2str.align.symmetrize import SYMMETRIZATIONS, symmetrize, with_fallback
from tree2str.channel.encoding import encode_trees, prepare
from tree2str.channel.inside_outside import inside_outside
from tree2str.channel.trust import trust_in
from tree2str.channel.viterbi import best_derivation
from tree2str.corpus.bitext import too_long
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.formats.links import Links
from tree2str.runtime.arrays import Array, ranges
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.workers import ordered_map, worker_count
from tree2str.store.parts import Parts
from tree2str.syntax.tree import Tree

METHODS = ("combined", "channel", "viterbi", "hmm", "ibm2", "ibm1")
#: t for two words that training never linked: if they are spelt alike, and if not.
TWIN, STRANGER = 0.1, 1e-7


class Aligner:
    def __init__(self, parts: Parts, method: str, symmetrization: str) -> None:
        require_choice("method", method, METHODS)
        require_choice("symmetrization", symmetrization, SYMMETRIZATIONS)
        if not parts.has_channel:
            if method in ("channel", "viterbi"):
                raise InputError("this phrase model has no channel model; use hmm, ibm2 or ibm1")
            method = "hmm" if method == "combined" else method
        self._parts, self._method, self._symmetrization = parts, method, symmetrization
        self._markov = not method.startswith("ibm")
        self._words = parts.word_model("hmm" if self._markov else method)

    def align(
        self, trees: Sequence[Tree], targets: Sequence[Sequence[str]], jobs: int | None
    ) -> Iterator[Links]:
        """The links of pairs that have words on both sides."""
        if not trees:
            return
        vocabularies = self._parts.vocabularies
        source = vocabularies.source_ids(tree.words for tree in trees)

        def align_shard(shard: tuple[Array, Grid]) -> list[list[list[int]]]:
            pairs, grid = shard
            linked = self._link(grid, [trees[p] for p in pairs], [targets[p] for p in pairs])
            return links_of(grid, linked).rows()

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
        if self._method in ("hmm", "ibm1", "ibm2"):
            return symmetrize(grid, [forward], backward, self._symmetrization)
        channel = np.zeros(len(forward))
        short = np.flatnonzero([not too_long(*pair) for pair in zip(trees, targets, strict=True)])
        if len(short):
            part = Grid.of(grid.source.take(short), grid.target.take(short))
            cells = ranges(grid.cell_starts[short], np.diff(part.cell_starts))
            channel[cells] = self._by_channel(
                part, [trees[p] for p in short], floors[cells], backward[cells]
            )
        channel = with_fallback(grid, channel, forward)
        if self._method == "combined":
            return symmetrize(grid, [forward, channel], backward, self._symmetrization)
        return symmetrize(grid, [channel], None, self._symmetrization)

    def _by_channel(self, grid: Grid, trees: list[Tree], floors: Array, backward: Array) -> Array:
        prepared = [prepare(tree, self._parts.transforms) for tree in trees]
        encoded = encode_trees(prepared, self._parts.vocabularies.labels)
        probabilities = encoded.probabilities(self._parts.channel, grid, floors)
        probabilities.translate[:] *= trust_in(grid, backward)
        if self._method != "viterbi":
            return inside_outside(grid, encoded.trees, probabilities)[1].translate
        best = [
            best_derivation(grid, encoded.trees, probabilities, pair) for pair in range(len(trees))
        ]
        return cells_of(grid, encode_links([derivation.links for derivation in best]))
