"""How often each kind of dependent comes before its head: the order profile, as a reorder table."""

from typing import NamedTuple

import numpy as np

from tree2str.formats.links import Links
from tree2str.order.cases import Cases, Evidence
from tree2str.order.shares import LEAST_COUNT, Shares, estimate_shares
from tree2str.runtime.arrays import Array, pair_keys, split_keys
from tree2str.store.stored import StoredModel
from tree2str.syntax.dependencies import arcs as arcs_of
from tree2str.syntax.tree import Tree
from tree2str.systems.common import order_cases
from tree2str.systems.listing import Listing, Query, Rows, Shown, falling, target_order

PLACES = ("before", "after")


class Placements(NamedTuple):
    keys: Array  # pair_keys(the head's tag, the dependent's relation)
    counts: Array  # [key, before | after] in the targets


def _shares(cases: Cases) -> tuple[Array, Shares]:
    kinds = pair_keys(cases.heads.tags[cases.families], cases.dependents.relations)
    keys, rows = np.unique(kinds, return_inverse=True)
    return keys, estimate_shares(rows, len(keys), Evidence.of(cases.phrase, cases.head))


def _thin(stored: StoredModel) -> frozenset[tuple[str, ...]]:
    if cases := order_cases(stored):
        keys, shares = _shares(cases)
        thin = keys[shares.thin]
    else:
        keys, counts = _placements(stored)
        thin = keys[counts.sum(axis=1) < LEAST_COUNT]
    labels = stored.vocabularies.labels
    return frozenset((labels[h], labels[r]) for h, r in zip(*split_keys(thin), strict=True))


def _placements(stored: StoredModel) -> Placements:
    """The profile's cases, divided as it estimates. Formats 1 and 2 stored plain counts instead."""
    cases = order_cases(stored)
    if cases is None:
        return stored.table("placements", Placements)
    keys, shares = _shares(cases)
    counts = np.column_stack([shares.first, 1 - shares.first]) * shares.counts[:, None]
    return Placements(keys[shares.counts > 0], counts[shares.counts > 0])


def _rows(stored: StoredModel, query: Query) -> Rows:
    """A query names a relation, a head's tag, or both."""
    table, labels = _placements(stored), stored.vocabularies.labels
    for row in falling(table.counts.sum(axis=1)):
        head, relation = (labels[int(label)] for label in split_keys(table.keys[row]))
        if set(query.terms) <= {head, relation}:
            for side in falling(table.counts[row]):
                count = float(table.counts[row, side])
                yield head, relation, PLACES[side], count / float(table.counts[row].sum()), count


def _arcs_shown(stored: StoredModel, tree: Tree, links: Links) -> Shown:
    tree = stored.heads.mark(tree)
    tags = tree.tags()
    for word, (head, relation) in enumerate(zip(*arcs_of(tree), strict=True)):
        if head >= 0 and (order := target_order([[head], [word]], links)):
            place = "before" if order == (1, 0) else "after"
            yield (tags[head], relation, place), [[head], [word]]


PLACEMENTS = Listing(
    about="How often each kind of dependent comes before or after its head in the target language.",
    given=("head", "relation"),
    outcome=("place",),
    rows=_rows,
    shown_by=_arcs_shown,
    thin=_thin,
)
