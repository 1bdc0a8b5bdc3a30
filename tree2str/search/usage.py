"""What a derivation does with each source word, as arrays. It costs far less than its steps."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.jit import kernel
from tree2str.search.hypergraph import MAX_OWN_WORDS, Hypergraph, OwnWords, Rules


class Usage(NamedTuple):
    positions: Array  # the source words that it covers, which in a lattice are not all
    origins: Records  # [covered word] of the rule that has it as its own
    link_positions: Array  # [link] the source word
    link_words: Array  # [link] the target word's id
    inserted: Array  # the ids of the target words that have no link
    alone: Array  # the source words whose rule has no other


def usage_of(chart: Hypergraph, own_words: OwnWords, edges: Array, first_token: int) -> Usage:
    """For an entry of KBest.edges, whose sentence starts at this token of its batch."""
    rules, starts = chart.bundles["first_rule"][edges], chart.rules.templates.starts
    most = MAX_OWN_WORDS * (len(rules) + int((starts[rules + 1] - starts[rules]).sum()))
    room = Usage._make(np.empty((len(Usage._fields), most), np.int32))
    covered, links, inserted = _list_usage(chart.rules, own_words, rules, first_token, room)
    return Usage(
        positions=room.positions[:covered].copy(),
        origins=chart.rules.origins.take(room.origins[:covered]),
        link_positions=room.link_positions[:links].copy(),
        link_words=room.link_words[:links].copy(),
        inserted=room.inserted[:inserted].copy(),
        alone=room.positions[:covered][room.alone[:covered] != 0],
    )


@kernel
def _list_usage(
    rules: Rules, own_words: OwnWords, used: Array, first_token: int, found: Usage
) -> tuple[int, int, int]:
    """Fill `found`, with rules for origins and flags for `alone`.

    Returns how many words, links and insertions there are.
    """
    covered = links = inserted = 0
    for rule in used:
        tokens = own_words.tokens[own_words.groups[rule]]
        for token in tokens:
            if token >= 0:
                found.positions[covered], found.origins[covered] = token - first_token, rule
                found.alone[covered] = tokens[1] < 0
                covered += 1
        for place in range(rules.templates.starts[rule], rules.templates.starts[rule + 1]):
            word, mask = rules.templates.values[place], rules.links[place]
            if word >= 0 and mask == 0:
                found.inserted[inserted] = word
                inserted += 1
            for rank in range(len(tokens)):
                if mask >> rank & 1:
                    found.link_positions[links] = tokens[rank] - first_token
                    found.link_words[links] = word
                    links += 1
    return covered, links, inserted
