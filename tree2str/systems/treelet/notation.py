"""Treelets as people read them: root( turn prt( off ) ) gives बंद कर."""

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array
from tree2str.systems.rules.table import Rulebook, shown, variable
from tree2str.systems.treelet.shapes import LABEL_BASE, WILDCARD


def treelet_labels(labels: Array) -> Array:
    """The label ids in Rulebook.labels."""
    return labels // LABEL_BASE


def describe_treelet(book: Rulebook, rule: int, vocabularies: Vocabularies) -> tuple[str, str]:
    words, packed = book.source(rule), book.labels_of(rule).tolist()
    names = [vocabularies.labels[label // LABEL_BASE] for label in packed if label >= 0]

    def branch(top: int) -> str:
        parts = [
            shown(vocabularies.source[word]) if index == top else branch(index)
            for index, word in enumerate(words)
            if top in (index, packed[index] % LABEL_BASE - 1)
        ]
        return f"{names[top]}( {' '.join(parts)} )"

    if words == [WILDCARD]:
        source = f"{names[0]}( [0:{names[1]}] )"
    else:
        source = branch([label % LABEL_BASE for label in packed].index(0))
    target = [
        shown(vocabularies.target[word]) if word >= 0 else variable(0)
        for word in book.template(rule)
    ]
    return source, " ".join(target)
