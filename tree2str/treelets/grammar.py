"""The treelet system: learning it, and the forest that it gives a tree."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.channel.forest import ChannelGrammar
from tree2str.corpus.vocabulary import SentenceWords, Vocabularies
from tree2str.order.model import OrderModel, learn_order
from tree2str.order.pairs import Arcs, encode_arcs
from tree2str.rules.counting import build_table
from tree2str.rules.evidence import Evidence
from tree2str.rules.table import RuleTable
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.workers import cut_shards, ordered_map
from tree2str.search.hypergraph import Forest, Hypergraph, Place
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.syntax.tree import Tree
from tree2str.treelets.extraction import extract_treelets
from tree2str.treelets.matching import ALONE, FEATURES, match_treelets
from tree2str.treelets.placements import Placements, count_placements
from tree2str.treelets.projection import Projection, leanings, project
from tree2str.treelets.shapes import Family

WORDS_PER_SHARD = 5000


class Learned(NamedTuple):
    rules: RuleTable
    order: OrderModel
    placements: Placements


def learn_treelets(
    arcs: Arcs, evidence: Evidence, vocabularies: Vocabularies, seed: int, jobs: int | None
) -> Learned:
    leaning = leanings(Family.of(arcs), evidence, vocabularies.target.punctuation())

    def project_shard(pairs: np.ndarray) -> tuple[Family, Evidence, Projection]:
        family, part = Family.of(arcs.between(pairs[0], pairs[-1] + 1)), evidence.take(pairs)
        return family, part, project(family, part, leaning)

    cuts = cut_shards(evidence.source.lengths, WORDS_PER_SHARD)
    shards = list(ordered_map(project_shard, cuts, jobs))
    anchors = np.concatenate([projection.anchors for _, _, projection in shards])
    linked = evidence.source.values["place"].astype(float)
    places = np.where(np.isnan(linked) & (anchors >= 0), anchors, linked)
    return Learned(
        build_table(lambda shard: extract_treelets(*shard), shards, jobs),
        learn_order(arcs, places, seed),
        count_placements(arcs, linked),
    )


class TreeletGrammar:
    features = FEATURES

    def __init__(self, table: RuleTable, order: OrderModel, channel: ChannelGrammar) -> None:
        self._table, self._order, self._channel = table, order, channel

    def forest(self, tree: Tree, words: SentenceWords) -> Forest:
        channel, size = self._channel, len(tree.words)
        marked = channel.transforms.heads.mark(tree)
        ids = Ragged.of([channel.leaves.ids(tree, words)])
        arcs = encode_arcs([marked], ids, channel.labels)
        family = Family.of(arcs)
        treelets = match_treelets(self._table, family, self._order.gains(arcs))
        alone = channel.leaves.edges(tree, range(size), 3 * np.arange(size) + ALONE, words)
        upwards = np.argsort(-family.depths, kind="stable")
        number = (3 * np.argsort(upwards)[:, None] + np.arange(3)).ravel()
        edges = [alone.renumbered(number), treelets.renumbered(number)]
        graph = Hypergraph.assemble(3 * size, edges, len(FEATURES))
        graph.rules.features[: alone.rules.templates.size, FEATURES.index("channel")] = 1
        places = cache(lambda: _places(marked))
        return Forest(graph, lambda node: places()[upwards[node // 3]][node % 3 != ALONE])


def _places(tree: Tree) -> list[tuple[Place, Place]]:
    """For each word, the place of the word alone and of its subtree."""
    relations, covered = arcs_of(tree)[1], tree.covered()
    leaves: dict[int, Place] = {}
    tops: dict[int, int] = {}
    for index, word in enumerate(tree.head_words()):
        leaves.setdefault(word, Place(tree.nodes[index].label, [word], index))
        tops[word] = index
    return [
        (leaves[word], Place(relations[word], covered[tops[word]], tops[word]))
        for word in range(len(tree.words))
    ]
