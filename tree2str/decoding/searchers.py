"""A model's searcher: its system's own, inside those that add the features of its other tables."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tree2str.decoding.drafts import draft_features
from tree2str.decoding.precedents import precedent_features, with_precedents
from tree2str.store.stored import StoredModel
from tree2str.systems.dev_spelling import spelling_features, with_dev_spelling
from tree2str.systems.global_lexicon import lexicon_features, with_global_lexicon
from tree2str.systems.inflecting import ending_weights, with_endings
from tree2str.systems.person import person_features, with_person
from tree2str.systems.searcher import Searcher
from tree2str.systems.system import System


class _Layer(NamedTuple):
    features: Callable[[StoredModel], Iterable[str]]  # none, if the model lacks its table
    wrap: Callable[[Searcher, StoredModel], Searcher]


#: Innermost first. Each puts its features before those of the searcher that it wraps.
_LAYERS = (
    _Layer(ending_weights, with_endings),
    _Layer(person_features, with_person),
    _Layer(lexicon_features, with_global_lexicon),
    _Layer(spelling_features, with_dev_spelling),
)


def searcher_of(system: type[System], stored: StoredModel) -> Searcher:
    """Without a network's drafts, which need its scorers."""
    searcher = system.searcher(stored)
    for layer in _LAYERS:
        searcher = layer.wrap(searcher, stored)
    return with_precedents(searcher, stored)


def search_features(system: type[System], stored: StoredModel) -> tuple[str, ...]:
    """Those of the searcher and of any drafts, in order. No table is read."""
    added = (name for layer in reversed(_LAYERS) for name in layer.features(stored))
    own = system.features(stored.arrays)
    return (*added, *own, *precedent_features(stored), *draft_features(stored))
