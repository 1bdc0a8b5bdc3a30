"""Phrase pairs as people read them."""

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array
from tree2str.systems.rules.listing import Spell


def phrase_labels(labels: Array) -> Array:
    """Phrases have none."""
    return labels[:, :0]


def describe_phrase(symbols: list[int], _: list[int], spell: Spell, labels: Vocabulary) -> str:
    return " ".join(map(spell, symbols))
