"""Phrase pairs as people read them."""

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array
from tree2str.systems.rules.table import Rulebook, shown


def phrase_labels(labels: Array) -> Array:
    """Phrases have none."""
    return labels[:, :0]


def describe_phrase(book: Rulebook, rule: int, vocabularies: Vocabularies) -> tuple[str, str]:
    return (
        " ".join(shown(vocabularies.source[word]) for word in book.source(rule)),
        " ".join(shown(vocabularies.target[word]) for word in book.template(rule)),
    )
