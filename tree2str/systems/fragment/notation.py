"""Fragments as people read them: VP( ate [0:NP] ) gives [0] を 食べ た."""

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array
from tree2str.systems.fragment.frontiers import VARIABLE
from tree2str.systems.fragment.spans import label_name
from tree2str.systems.rules.table import Rulebook, shown, variable


def fragment_labels(labels: Array) -> Array:
    """The label ids in Rulebook.labels: the ends of the root's label, then of each variable's."""
    return labels


def describe_fragment(book: Rulebook, rule: int, vocabularies: Vocabularies) -> tuple[str, str]:
    ends = book.labels_of(rule).reshape(-1, 2).tolist()
    root, *names = (label_name(first, last, vocabularies.labels) for first, last in ends)
    variables = (f"[{number}:{name}]" for number, name in enumerate(names))
    source = [
        next(variables) if word == VARIABLE else shown(vocabularies.source[word])
        for word in book.source(rule)
    ]
    target = [
        shown(vocabularies.target[word]) if word >= 0 else variable(-1 - word)
        for word in book.template(rule)
    ]
    return f"{root}( {' '.join(source)} )", " ".join(target)
