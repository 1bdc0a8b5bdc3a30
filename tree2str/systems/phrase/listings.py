"""The phrase system's own tables as rows."""

from tree2str.store.stored import StoredModel
from tree2str.systems.listing import Listing, Query, Rows
from tree2str.systems.phrase.grammar import Orientations
from tree2str.systems.phrase.notation import describe_phrase, phrase_labels
from tree2str.systems.rules.listing import Notation
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.stacks.options import ORIENTATIONS

PHRASES = Notation(describe_phrase, phrase_labels)


def _orientation_rows(stored: StoredModel, query: Query) -> Rows:
    """A query asks for the pairs that `rules` would show."""
    book: Rulebook = stored.table("rules", Rulebook)
    model = Orientations(book.table)
    for rules, sources, targets in PHRASES.written(stored, query):
        numbers = model.of_rules(rules).tolist(), book.table.orientations[rules].tolist()
        for *pair, probabilities, counts in zip(sources, targets, *numbers, strict=True):
            for side, neighbour in enumerate(("previous", "next")):
                for way, name in enumerate(ORIENTATIONS):
                    yield *pair, neighbour, name, probabilities[side][way], counts[side][way]


ORIENTATION_TABLE = Listing(
    about="How each phrase pair stands to the phrase before it and to the phrase after it.",
    given=("source", "target", "neighbour"),
    outcome=("orientation",),
    rows=_orientation_rows,
)
