"""What a derivation does with each source word, as arrays. It costs far less than its steps."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, ranges
from tree2str.search.hypergraph import Hypergraph, OwnWords


class Usage(NamedTuple):
    positions: Array  # the source words that it covers, which in a lattice are not all
    origins: Records  # [covered word] of the rule that has it as its own
    link_positions: Array  # [link] the source word
    link_words: Array  # [link] the target word's id
    inserted: Array  # the ids of the target words that have no link


def usage_of(chart: Hypergraph, own_words: OwnWords, edges: Array, first_token: int) -> Usage:
    """For an entry of KBest.edges, whose sentence starts at this token of its batch."""
    rules, (starts, symbols) = chart.bundles["first_rule"][edges], chart.rules.templates
    tokens = own_words.tokens[own_words.groups[rules]]
    owners, ranks = np.nonzero(tokens >= 0)
    lengths = starts[rules + 1] - starts[rules]
    places = ranges(starts[rules], lengths)
    masks, written = chart.rules.links[places], symbols[places]
    linked, bits = np.nonzero(np.unpackbits(masks[:, None], axis=1, bitorder="little"))
    edge_of = np.repeat(np.arange(len(rules)), lengths)
    return Usage(
        positions=tokens[owners, ranks] - first_token,
        origins=chart.rules.origins.take(rules[owners]),
        link_positions=tokens[edge_of[linked], bits] - first_token,
        link_words=written[linked],
        inserted=written[(masks == 0) & (written >= 0)],
    )
