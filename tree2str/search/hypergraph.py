"""The one hypergraph: a system's forest, and the scored chart that the search makes of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged, Records, offsets, record

#: What a rule does. An origin's kind is an index into this.
KINDS = (
    *("reorder", "insert", "translate", "guess", "glossary"),
    *("fragment", "treelet", "attach", "phrase", "join"),
)
#: Where a rule came from: its kind, and its row in that kind's table or -1.
ORIGIN = record(row=np.int32, kind=np.int32)

#: Edges that share their head and tails, one for each of some consecutive rules.
BUNDLE = record(first_tail=np.int32, arity=np.int32, first_rule=np.int32, size=np.int32)


def slot(tail: int) -> int:
    """The template symbol for a tail's string. Word ids are never negative."""
    return -1 - tail


class Rules(NamedTuple):
    """What edges write and what they cost."""

    templates: Ragged  # target words and slots, each tail once; may be empty
    features: Array  # [rule, feature] float32, unweighted
    origins: Records  # ORIGIN

    @classmethod
    def of(cls, templates: Ragged, features: Array, kind: str, rows: Array | int = -1) -> "Rules":
        origins = np.empty(templates.size, ORIGIN)
        origins["kind"], origins["row"] = KINDS.index(kind), rows
        return cls(templates, features, origins)

    @classmethod
    def room(cls, count: int, symbols: int, width: int, kind: str) -> "Rules":
        """For a kernel to fill, with up to so many rules and symbols."""
        templates = Ragged(np.zeros(count + 1, np.int64), np.empty(symbols, np.int32))
        return cls.of(templates, np.empty((count, width), np.float32), kind)

    def first(self, count: int) -> "Rules":
        starts, symbols = self.templates
        templates = Ragged(starts[: count + 1], symbols[: starts[count]])
        return Rules(templates, self.features[:count], self.origins[:count])

    def take(self, rows: Array) -> "Rules":
        return Rules(self.templates.take(rows), self.features[rows], self.origins.take(rows))

    @classmethod
    def join(cls, parts: Sequence["Rules"], width: int) -> "Rules":
        """All the parts' rules, with zeros for any later features that a part lacks."""
        templates = Ragged.join([part.templates for part in parts])
        features = np.zeros((templates.size, width), np.float32)
        first = 0
        for part in parts:
            count, columns = part.features.shape
            features[first : first + count, :columns] = part.features
            first += count
        # Plain integers are joined much faster than records.
        origins = np.concatenate([part.origins.view(np.int64) for part in parts]).view(ORIGIN)
        return cls(
            templates._replace(values=templates.values.astype(np.int32, copy=False)),
            features,
            origins,
        )


class Edges(NamedTuple):
    """Some bundles, in any order, on their way into a forest."""

    heads: Array  # [bundle]
    tails: Ragged  # [bundle]
    sizes: Array  # [bundle] how many of the rules are its own
    rules: Rules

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
    def assemble(
        cls, nodes: Sequence[int] | Array, parts: Sequence[Edges], width: int
    ) -> "Hypergraph":
        """nodes[sentence] is how many it has."""
        goals = np.cumsum(nodes) - 1
        heads = np.concatenate([part.heads for part in parts]).astype(np.int64)
        tails = Ragged.join([part.tails for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        order = np.argsort(heads, kind="stable")
        bundles = np.empty(len(heads), BUNDLE)
        bundles["first_tail"], bundles["arity"] = tails.starts[order], tails.lengths[order]
        bundles["first_rule"], bundles["size"] = offsets(sizes)[order], sizes[order]
        return cls(
            offsets(np.bincount(heads, minlength=goals[-1] + 1)),
            bundles,
            tails.values.astype(np.int32),
            Rules.join([part.rules for part in parts], width),
            np.zeros((len(heads), 0)),
            goals,
        )

    def tails_of(self, bundle: int) -> list[int]:
        first, arity, _, _ = self.bundles[bundle].tolist()
        return self.tails[first : first + arity].tolist()


class Place(NamedTuple):
    """What a forest node stands for in the source."""

    label: str
    positions: Sequence[int]
    node: int  # the nearest node of the user's tree


class Forest(NamedTuple):
    graph: Hypergraph
    place: Callable[[int], Place]
