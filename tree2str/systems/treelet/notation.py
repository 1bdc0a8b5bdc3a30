"""Treelets as people read them: root( turn prt( off ) ) gives बंद कर."""

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array
from tree2str.systems.rules.listing import Spell
from tree2str.systems.treelet.shapes import LABEL_BASE, WILDCARD


def treelet_labels(labels: Array) -> Array:
    """The label ids in Rulebook.labels."""
    return labels // LABEL_BASE


def describe_treelet(
    symbols: list[int], packed: list[int], spell: Spell, labels: Vocabulary
) -> str:
    names = [labels[label // LABEL_BASE] for label in packed if label >= 0]

    def branch(top: int) -> str:
        parts = [
            spell(word) if index == top else branch(index)
            for index, word in enumerate(symbols)
            if top in (index, packed[index] % LABEL_BASE - 1)
        ]
        return f"{names[top]}( {' '.join(parts)} )"

    if symbols == [WILDCARD]:
        return f"{names[0]}( [0:{names[1]}] )"
    return branch([label % LABEL_BASE for label in packed].index(0))
