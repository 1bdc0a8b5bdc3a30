"""The fragment system: fragments where they match, and the channel model where none does."""

from collections.abc import Sequence

import numpy as np

from tree2str.channel.encoding import prepare
from tree2str.channel.forest import ChannelGrammar, node_places
from tree2str.channel.leaves import Batch
from tree2str.order.model import OrderModel, with_word_pairs
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import Array, Records, find_sorted, pair_keys, pick
from tree2str.runtime.workers import Lazy, together
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Edges, Forest, Place
from tree2str.syntax.dependencies import projective
from tree2str.systems.fragment.extraction import admissible_frontiers, extract_fragments
from tree2str.systems.fragment.matching import LAYOUT, match_fragments
from tree2str.systems.fragment.spans import Spans, encode_spans, extents, label_name
from tree2str.systems.lesson import LARGE_CORPUS, SMALL_CORPUS
from tree2str.systems.rules.building import USUAL_PRUNINGS, Extraction
from tree2str.systems.rules.choice import feature_names
from tree2str.systems.rules.counting import Pruning
from tree2str.systems.rules.direct import DirectModel
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.examples import BRISK, QUICK
from tree2str.systems.rules.reasons import Use, direct_features
from tree2str.systems.rules.sieve import Sieve
from tree2str.systems.rules.table import RuleTable
from tree2str.systems.searcher import SparseFeature

#: Overlapping spans make many rules, and in all but a small corpus the rare ones are seldom used.
_THIN = Pruning((1, 1, 2, 3, 4), thin=True, pace=BRISK)
PRUNINGS = {
    -1: USUAL_PRUNINGS[-1],
    SMALL_CORPUS: _THIN,
    LARGE_CORPUS: _THIN._replace(sparse=True, pace=QUICK),
}


def fragment_extraction(
    spans: Sequence[Lazy[Spans]], evidence: Sequence[Lazy[Evidence]], words: int
) -> Extraction:
    """For each shard of a corpus of so many source words."""
    return Extraction(_extract, together(spans, evidence), None, words, _survey)


def _survey(item: tuple[Spans, Evidence]) -> Records:
    return admissible_frontiers(*item)[0]


def _extract(item: tuple[Spans, Evidence], _: None, sieve: Sieve | None = None) -> Records:
    return extract_fragments(*item, sieve)


class FragmentGrammar:
    """Turns trees into forests."""

    def __init__(
        self, table: RuleTable, direct: DirectModel, order: OrderModel, channel: ChannelGrammar
    ) -> None:
        self.features = feature_names(LAYOUT.names, has_direct=len(direct.weights) > 0)
        self._direct = direct
        self._table, self._order, self._channel = table, order, channel
        self.leaves = channel.leaves

    def forest(self, batch: Batch, beam: int) -> Forest:
        channel, ids = self._channel, batch.ids
        marked = list(map(channel.transforms.heads.mark, batch.trees))
        prepared = [prepare(projective(tree), channel.transforms) for tree in marked]
        spans = encode_spans(marked, ids, channel.labels)
        arcs = encode_arcs(marked, ids, channel.labels)
        gains = self._order.gains(arcs)
        scorer = self._direct.scorer(arcs, [word for tree in marked for word in tree.words])
        fragments = match_fragments(self._table, spans, gains, scorer, beam)

        # The tokens from `starts` up to `ends` are those of each channel node, and then each span.
        table, sizes = spans.spans.values, [len(tree.nodes) for tree in prepared]
        count, local = sum(sizes), np.array([pair for tree in prepared for pair in extents(tree)])
        sentences = np.append(np.repeat(np.arange(len(sizes)), sizes), spans.spans.owners)
        starts = np.append(local[:, 0], table["start"]) + ids.starts[sentences]
        ends = np.append(local[:, 1], table["end"]) + ids.starts[sentences]
        keys, lengths = pair_keys(starts, ends), ends - starts
        span_of = find_sorted(keys[count:], keys[:count])
        shared = span_of[span_of >= 0]

        # Each channel node has a forest node before insertion and one after. A span is the last
        # of the channel nodes that cover it, or else a node of its own. Shorter ones come first.
        lengths[count + shared] = 0  # These stay unused.
        owners = np.append(np.repeat(np.arange(count), 2), np.arange(count, len(keys)))
        by_length = np.argsort(pair_keys(sentences, lengths)[owners], kind="stable")
        number = np.argsort(by_length)
        before, after = number[: 2 * count].reshape(-1, 2).T
        node_of = number[2 * count :].copy()
        np.maximum.at(node_of, shared, after[span_of >= 0])

        channel_place = node_places(prepared)

        def place(node: int) -> Place:
            if (index := int(owners[by_length[node]])) < count:
                return channel_place(index)
            start, end, first, last, _, _ = table[index - count].tolist()
            covering = np.flatnonzero((starts <= starts[index]) & (ends >= ends[index]))[0]
            label = label_name(first, last, channel.labels)
            return Place(label, range(start, end), channel_place(covering).node)

        def assemble(wanted: Array) -> Forest:
            """With the channel model's edges at the wanted channel nodes."""
            tables = channel.edges(
                batch, prepared, LAYOUT, before=before, after=after, wanted=wanted
            )
            for standing_in in (tables.translate, tables.reorder):
                LAYOUT.by_name(standing_in.rules.features)["channel"] = 1
            edges = [*tables, *(part.renumbered(node_of) for part in fragments)]
            forest = Forest.of(np.bincount(sentences[owners]), edges, place)
            return with_word_pairs(forest._replace(arcs=arcs), marked, arcs, gains)

        covered = pick(_covered(fragments, shared, len(table)), span_of, False)
        needed = ~covered | (lengths[:count] == 1)
        forest = assemble(needed)
        return forest._replace(with_fallbacks=lambda nodes: assemble(needed | nodes[after]))

    def sparse_features(self, batch: Batch, steps: Sequence[Step]) -> dict[SparseFeature, float]:
        tree, labels = self._channel.transforms.heads.mark(batch.trees[0]), self._channel.labels
        spans = encode_spans([tree], batch.ids, labels).spans.values
        heads = {
            (start, end): head for start, end, head in spans[["start", "end", "head"]].tolist()
        }

        def head_of(place: Place) -> int:
            return heads[place.positions[0], place.positions[-1] + 1]

        uses = [
            Use(step.row, step.own_positions, list(map(head_of, step.tails)))
            for step in steps
            if step.kind == "fragment"
        ]
        return direct_features(
            self._direct,
            self._table,
            uses,
            arcs=encode_arcs([tree], batch.ids, labels),
            words=tree.words,
            labels=labels,
            spell=batch.words[0].spell,
        )


def _covered(fragments: list[Edges], certain: Array, count: int) -> Array:
    """Which of `count` spans have a fragment whose variables are all among the certain spans.

    Those are the spans of channel nodes, which always have a translation.
    """
    uncertain = np.ones(count, bool)
    uncertain[certain] = False
    covered = np.zeros(count, bool)
    for part in fragments:
        heads, tails = part.heads, part.tails
        uncertain_tails = np.bincount(tails.owners, uncertain[tails.values], tails.size)
        covered[heads[uncertain_tails == 0]] = True
    return covered
