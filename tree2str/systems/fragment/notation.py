"""Fragments as people read them: VP( ate [0:NP] ) gives [0] を 食べ た."""

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array
from tree2str.systems.fragment.frontiers import VARIABLE
from tree2str.systems.fragment.spans import label_name
from tree2str.systems.rules.listing import Spell


def fragment_labels(labels: Array) -> Array:
    """The label ids in Rulebook.labels: the ends of the root's label, then of each variable's."""
    return labels


def describe_fragment(symbols: list[int], ends: list[int], spell: Spell, labels: Vocabulary) -> str:
    variables = 0
    parts = []
    for symbol in symbols:
        if symbol == VARIABLE:
            first, last = ends[2 * variables + 2 : 2 * variables + 4]
            parts.append(f"[{variables}:{label_name(first, last, labels)}]")
            variables += 1
        else:
            parts.append(spell(symbol))
    return f"{label_name(ends[0], ends[1], labels)}( {' '.join(parts)} )"
