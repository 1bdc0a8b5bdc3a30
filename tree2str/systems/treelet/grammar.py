"""The treelet system: learning it, and the forest that it gives a tree."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from tree2str.channel.forest import ChannelGrammar
from tree2str.channel.leaves import Batch
from tree2str.channel.tables import ChannelTables
from tree2str.order.fronting import Fronting, Roles
from tree2str.order.model import OrderModel, with_word_pairs
from tree2str.order.pairs import Arcs, encode_arcs
from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.workers import Lazy, together
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Forest, Place
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.syntax.tree import Tree
from tree2str.systems.rules.building import Extraction, arcs_by_shard
from tree2str.systems.rules.choice import feature_names
from tree2str.systems.rules.direct import DirectModel
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.reasons import Use, direct_features
from tree2str.systems.rules.sieve import Sieve
from tree2str.systems.rules.table import RuleTable
from tree2str.systems.searcher import SparseFeature
from tree2str.systems.treelet.extraction import extract_treelets
from tree2str.systems.treelet.matching import ALONE, LAYOUT, match_treelets
from tree2str.systems.treelet.projection import leanings, project
from tree2str.systems.treelet.questions import Asking
from tree2str.systems.treelet.shapes import Family, bare_treelets
from tree2str.systems.treelet.wildcards import grammatical_words


def treelet_extraction(
    arcs: Arcs, evidence: Evidence, shards: Sequence[Array], punctuation: Array
) -> Extraction:
    """`shards` are runs of sentences, and punctuation[target word] says whether it is that."""
    leaning = leanings(Family.of(arcs), evidence, punctuation)
    items = together(
        arcs_by_shard(arcs, shards), [Lazy(partial(evidence.take, pairs)) for pairs in shards]
    )
    return Extraction(_extract, items, leaning, len(arcs.words), _survey)


def _survey(item: tuple[Arcs, Evidence]) -> Records:
    return bare_treelets(Family.of(item[0]))


def _extract(item: tuple[Arcs, Evidence], leaning: Array, sieve: Sieve | None = None) -> Records:
    family, evidence = Family.of(item[0]), item[1]
    return extract_treelets(family, evidence, project(family, evidence, leaning), sieve)


def with_stand_ins(arcs: Arcs, places: Array) -> Array:
    """Each word's place in the target. One with no link is placed as its first dependent is."""
    places, words = places.copy(), np.flatnonzero(arcs.heads >= 0)
    while len(words := words[np.isnan(places[arcs.heads[words]])]):
        if not len(known := words[~np.isnan(places[words])]):
            break
        heads, first = np.unique(arcs.heads[known], return_index=True)
        places[heads] = places[known[first]]
    return places


class TreeletGrammar:
    """Turns trees into forests over their dependencies."""

    def __init__(
        self,
        table: RuleTable,
        direct: DirectModel,
        order: OrderModel,
        fronting: Fronting,
        channel: ChannelGrammar,
        tables: ChannelTables,
    ) -> None:
        self._table, self._order, self._channel = table, order, channel
        self._fronting, self._roles = fronting, Roles.of(channel.labels)
        self._grammatical, self._translate = grammatical_words(tables), tables.translate
        self.features = feature_names(LAYOUT.names, has_direct=len(direct.weights) > 0)
        self._direct = direct
        self.leaves = channel.leaves

    def forest(self, batch: Batch, beam: int) -> Forest:
        channel, tokens = self._channel, np.arange(len(batch.ids.values))
        marked = list(map(channel.transforms.heads.mark, batch.trees))
        parsed = encode_arcs(marked, batch.ids, channel.labels)
        moves = self._fronting.apply(parsed, self._roles)
        arcs, family, gains = moves.arcs, Family.of(moves.arcs), moves.gains(self._order)
        asking = Asking.of(arcs, moves.questions, self._translate)
        scorer = self._direct.scorer(arcs, [word for tree in marked for word in tree.words])
        treelets = match_treelets(
            self._table,
            family,
            gains,
            scorer,
            grammatical=self._grammatical,
            asking=asking,
            beam=beam,
        )
        alone = asking.unspoiled(self.leaves.edges(batch, tokens, 3 * tokens + ALONE, LAYOUT))
        LAYOUT.by_name(alone.rules.features)["channel"] = 1
        upwards = np.lexsort((-family.depths, batch.ids.owners))
        number = (3 * np.argsort(upwards)[:, None] + np.arange(3)).ravel()
        edges = [alone.renumbered(number), treelets.renumbered(number)]

        @cache
        def places(sentence: int) -> list[tuple[Place, Place]]:
            return _places(marked[sentence], arcs.between(sentence, sentence + 1).heads.tolist())

        def place(node: int) -> Place:
            token = upwards[node // 3]
            sentence = int(arcs.starts.searchsorted(token, "right")) - 1
            word, subtree = places(sentence)[token - arcs.starts[sentence]]
            return word if node % 3 == ALONE else subtree

        forest = Forest.of(3 * batch.ids.lengths, edges, place)
        return with_word_pairs(forest._replace(arcs=parsed), marked, arcs, gains)

    def sparse_features(self, batch: Batch, steps: Sequence[Step]) -> dict[SparseFeature, float]:
        tree, labels = self._channel.transforms.heads.mark(batch.trees[0]), self._channel.labels
        arcs = self._fronting.apply(encode_arcs([tree], batch.ids, labels), self._roles).arcs
        uses = []
        for step in steps:
            if step.kind != "treelet":
                continue
            if step.own_positions:
                uses.append(Use(step.row, step.own_positions, variables=[]))
            else:  # A wildcard's variable is the whole subtree.
                covered = step.place.positions
                roots = [word for word in covered if arcs.heads[word] not in covered]
                uses.append(Use(step.row, words=[], variables=roots))
        return direct_features(
            self._direct,
            self._table,
            uses,
            arcs=arcs,
            words=tree.words,
            labels=labels,
            spell=batch.words[0].spell,
        )


def _places(tree: Tree, heads: list[int]) -> list[tuple[Place, Place]]:
    """For each word, the place of the word alone and of its subtree under these heads."""
    relations = arcs_of(tree)[1]
    covered: list[list[int]] = [[] for _ in heads]
    for word in range(len(heads)):
        above = word
        while above >= 0:
            covered[above].append(word)
            above = heads[above]
    leaves: dict[int, Place] = {}
    tops: dict[int, int] = {}
    for index, word in enumerate(tree.head_words()):
        leaves.setdefault(word, Place(tree.nodes[index].label, [word], index))
        tops[word] = index
    return [
        (leaves[word], Place(relations[word], covered[word], tops[word]))
        for word in range(len(tree.words))
    ]
