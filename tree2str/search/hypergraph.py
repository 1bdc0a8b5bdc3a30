"""The one hypergraph: a system's forest, and the scored chart that the search makes of it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2str.lm.ngrams import LanguageModel
from tree2str.runtime.arrays import Array, Ragged, Records, offsets, ranges, record
from tree2str.search.features import Layout

#: Where a rule came from: a short name for its kind, such as b"insert" or b"fragment", which each
#: system chooses for itself, and its row in that kind's table or -1.
ORIGIN = record(row=np.int32, kind="S12")
#: Records are copied much faster as plain bytes.
_ORIGIN_BYTES = np.dtype(f"V{ORIGIN.itemsize}")

#: An edge has at most this many source words of its own: one for each bit of its links.
MAX_OWN_WORDS = 8

#: Edges that share their head and tails, one for each of some consecutive rules.
BUNDLE = record(first_tail=np.int32, arity=np.int32, first_rule=np.int32, size=np.int32)


def slot(tail: int) -> int:
    """The template symbol for a tail's string. Word ids are never negative."""
    return -1 - tail


class Rules(NamedTuple):
    """What edges write, which source words they translate by it, and what they cost.

    An edge's own source words are those of its head's Place that are in no tail's, in the order
    of the Place. Bit k of links[n] is set if templates.values[n] translates the k-th of them.
    """

    templates: Ragged  # target words and slots, each tail once; may be empty
    links: Array  # [symbol of the templates] uint8; 0 for a slot or an inserted word
    features: Array  # [rule, feature] float32, unweighted, in the system's Layout
    origins: Records  # [rule] ORIGIN

    @classmethod
    def of(
        cls,
        templates: Ragged,
        features: Array,
        kind: str,
        *,
        rows: Array | int = -1,
        links: Array | int = 0,
    ) -> "Rules":
        """Rules of one kind. With links=1, every target word translates the first source word."""
        masks = np.where(templates.values >= 0, links, 0).astype(np.uint8)
        return cls(templates, masks, features, _origins(templates.size, kind, rows))

    def take(self, rows: Array) -> "Rules":
        starts, symbols = self.templates.places(rows)
        return Rules(
            templates=Ragged(starts, self.templates.values[symbols]),
            links=self.links[symbols],
            features=self.features.take(rows, axis=0),
            origins=self.origins.take(rows),
        )

    @classmethod
    def join(cls, parts: Sequence["Rules"]) -> "Rules":
        """All the parts' rules, end to end. The parts have one Layout."""
        templates = Ragged.join([part.templates for part in parts])
        origins = np.concatenate([part.origins.view(_ORIGIN_BYTES) for part in parts])
        return cls(
            templates=templates._replace(values=templates.values.astype(np.int32, copy=False)),
            links=np.concatenate([part.links for part in parts]),
            features=np.concatenate([part.features for part in parts], dtype=np.float32),
            origins=origins.view(ORIGIN),
        )


def _origins(count: int, kind: str, rows: Array | int) -> Records:
    name = kind.encode()
    if len(name) > ORIGIN["kind"].itemsize:
        raise ValueError(f"the kind {kind!r} is longer than {ORIGIN['kind'].itemsize} bytes")
    origins = np.empty(count, ORIGIN)
    origins["kind"], origins["row"] = name, rows
    return origins


class Room(NamedTuple):
    """Rules for a kernel to write, one after another. Nothing is filled in."""

    rules: Rules
    features: Records  # rules.features, by name

    @classmethod
    def of(cls, layout: Layout, *, rules: int, symbols: int) -> "Room":
        """For up to so many rules, with so many symbols in all."""
        empty = Rules(
            templates=Ragged(np.zeros(rules + 1, np.int64), np.empty(symbols, np.int32)),
            links=np.empty(symbols, np.uint8),
            features=np.empty((rules, len(layout.names)), np.float32),
            origins=np.empty(rules, ORIGIN),
        )
        return cls(empty, layout.by_name(empty.features))

    def written(self, count: int, kind: str) -> Rules:
        """The first `count` rules, which are of this kind."""
        (starts, symbols), links, features, origins = self.rules
        end = starts[count]
        templates = Ragged(starts[: count + 1], symbols[:end])
        origins = _origins(count, kind, origins["row"][:count])
        return Rules(templates, links[:end], features[:count], origins)


class Edges(NamedTuple):
    """Some bundles, in any order, on their way into a forest."""

    heads: Array  # [bundle]
    tails: Ragged  # [bundle]
    sizes: Array  # [bundle] how many of the rules are its own
    rules: Rules
    #: [bundle, rank] its own source words, as tokens of the batch and then -1. None if it has none.
    words: Array | None = None

    def renumbered(self, numbers: Array) -> "Edges":
        tails = self.tails._replace(values=numbers[self.tails.values])
        return self._replace(heads=numbers[self.heads], tails=tails)


class Hypergraph(NamedTuple):
    """Nodes are numbered so that tails come before heads. It may hold several sentences, end to
    end, and the last node of each is its goal.

    In a chart each bundle is one edge, and `edge_features` holds those that depend on its tails,
    such as each n-gram model's score. A forest has no such columns, and may have nodes that
    nothing builds.
    """

    node_starts: Array  # node n has the bundles from node_starts[n] up to node_starts[n + 1]
    bundles: Records  # BUNDLE
    tails: Array
    rules: Rules
    edge_features: Array  # [bundle, feature]
    goals: Array  # [sentence]

    @classmethod
    def assemble(cls, nodes: Sequence[int] | Array, parts: Sequence[Edges]) -> "Hypergraph":
        """A forest of the parts' edges. nodes[sentence] is how many nodes it has."""
        goals = np.cumsum(nodes) - 1
        heads = np.concatenate([part.heads for part in parts]).astype(np.int64)
        tails = Ragged.join([part.tails for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        order = np.argsort(heads, kind="stable")
        bundles = np.empty(len(heads), BUNDLE)
        bundles["first_tail"], bundles["arity"] = tails.starts[order], tails.lengths[order]
        bundles["first_rule"], bundles["size"] = offsets(sizes)[order], sizes[order]
        return cls(
            node_starts=offsets(np.bincount(heads, minlength=goals[-1] + 1)),
            bundles=bundles,
            tails=tails.values.astype(np.int32),
            rules=Rules.join([part.rules for part in parts]),
            edge_features=np.zeros((len(heads), 0)),
            goals=goals,
        )

    def rule_sentences(self) -> Array:
        """[rule] the sentence of its bundle. A rule that is in no bundle gets the first."""
        counts = np.diff(self.node_starts[self.goals + 1], prepend=0)
        sizes, sentences = self.bundles["size"], np.zeros(len(self.rules.origins), np.int32)
        of_bundles = np.arange(len(self.goals)).repeat(counts)
        sentences[ranges(self.bundles["first_rule"], sizes)] = of_bundles.repeat(sizes)
        return sentences

    def tails_of(self, bundle: int) -> list[int]:
        first, arity, _, _ = self.bundles[bundle].tolist()
        return self.tails[first : first + arity].tolist()


class Place(NamedTuple):
    """What a forest node stands for in the source."""

    label: str
    positions: Sequence[int]  # of its words, in the order in which its rules read them
    node: int  # the nearest node of the user's tree


class WordPair(NamedTuple):
    """Two source words whose order a model judges: a dependent and its head, or two sisters."""

    positions: tuple[int, int]
    words: tuple[str, str]
    probabilities: tuple[float, float]  # that each is translated before the other
    sisters: bool


class OwnWords(NamedTuple):
    """The source words that each rule of a forest translates itself.

    The tokens of a batch's sentences are numbered end to end.
    """

    groups: Array  # [rule] the rules of one bundle have the same words
    tokens: Array  # [group, MAX_OWN_WORDS] in the order of the bits of Rules.links, and then -1

    @classmethod
    def of(cls, parts: Sequence[Edges]) -> "OwnWords":
        sizes = np.concatenate([part.sizes for part in parts])
        tokens, first = np.full((len(sizes), MAX_OWN_WORDS), -1, np.int32), 0
        for part in parts:
            if part.words is not None:
                tokens[first : first + len(part.words), : part.words.shape[1]] = part.words
            first += len(part.sizes)
        return cls(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), tokens)


class Forest(NamedTuple):
    """A system's hypergraph, and what its nodes and edges stand for in the source."""

    graph: Hypergraph
    place: Callable[[int], Place]
    own_words: OwnWords
    guide: Any = None  # what a system's own search needs besides the graph
    #: For a grammar that leaves out its fallback edges where better ones match. It gives the same
    #: forest with those edges at some of its nodes: [node] whether it needs them.
    with_fallbacks: "Callable[[Array], Forest] | None" = None
    #: Those of a node's sentence, if the system has an order model.
    word_pairs: Callable[[int], Sequence[WordPair]] | None = None
    #: The batch's `Arcs` as they were parsed, if the system made them. Later steps need not.
    arcs: Any = None
    #: N-gram models of its own sentences, to be searched with after the system's own.
    models: tuple[LanguageModel, ...] = ()

    @classmethod
    def of(
        cls, nodes: Sequence[int] | Array, parts: Sequence[Edges], place: Callable[[int], Place]
    ) -> "Forest":
        """nodes[sentence] is how many nodes it has."""
        return cls(Hypergraph.assemble(nodes, parts), place, OwnWords.of(parts))

    def with_variants(self, rules: Rules, parents: Array) -> "Forest":
        """With each old rule replaced by some of these. parents[rule] is the old one, rising."""
        old, bundles = self.graph.bundles, self.graph.bundles.copy()
        firsts = offsets(np.bincount(parents))
        bundles["first_rule"] = firsts[old["first_rule"]]
        bundles["size"] = firsts[old["first_rule"] + old["size"]] - bundles["first_rule"]
        return self._replace(
            graph=self.graph._replace(bundles=bundles, rules=rules),
            own_words=self.own_words._replace(groups=self.own_words.groups[parents]),
        )
