"""How a system shows one of its tables to people."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tree2str.formats.links import Links
from tree2str.runtime.arrays import Array
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import Tree

#: For each row: what is given, then the outcome, then its probability and its count.
Rows: TypeAlias = Iterator[tuple[Any, ...]]
#: The cells that name a row, and the source positions of each part that the row puts in order.
Shown: TypeAlias = Iterator[tuple[tuple[Any, ...], list[list[int]]]]


class Query(NamedTuple):
    terms: list[str]  # words and labels; with none, every row is wanted
    sentences: bool = True  # whether to show rules that give away a training sentence


class Listing(NamedTuple):
    about: str  # one or two sentences for the report
    given: tuple[str, ...]  # the columns that name a distribution
    outcome: tuple[str, ...]  # the columns that name one of its outcomes
    rows: Callable[[StoredModel, Query], Rows]  # most frequent first
    #: The rows that a linked pair is an example of, if the table has examples.
    shown_by: Callable[[StoredModel, Tree, Links], Shown] | None = None
    note: str = ""  # a warning that goes wherever people see the table
    #: The distributions that rest on little, each by its `given` cells, if the table can tell.
    thin: Callable[[StoredModel], frozenset[tuple[Any, ...]]] | None = None


def falling(values: Array) -> list[int]:
    """The indexes of the values, from the largest down."""
    return np.argsort(-values, kind="stable").tolist()


def target_order(groups: list[list[int]], links: Links) -> tuple[int, ...] | None:
    """The order of the groups' translations, if all have one and none overlap."""
    places = [[j for i, j in links if i in group] for group in groups]
    if not all(places):
        return None
    order = sorted(range(len(groups)), key=lambda group: min(places[group]))
    apart = all(max(places[a]) < min(places[b]) for a, b in zip(order, order[1:], strict=False))
    return tuple(order) if apart else None
