"""What `inspect` asks of one model or several: a table, compared or with examples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tree2str.analysis.comparison import compare, compare_profiles
from tree2str.analysis.examples import (
    LinkedPairs,
    key_of,
    profile_examples,
    reorder_examples,
    with_examples,
)
from tree2str.analysis.profile import Profile
from tree2str.analysis.tables import list_table, table_names
from tree2str.display.table import Table
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.systems.listing import Query
from tree2str.systems.system import System

ORDER = "order"
WITH_EXAMPLES = (ORDER, "reorder")


class Inspected(NamedTuple):
    system: type[System]
    stored: StoredModel


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """One table, and which of its rows are wanted."""

    name: str
    query: Query
    by: str | None = None
    top: int | None = None
    min_count: float = 0
    outcomes: int | None = None

    def __post_init__(self) -> None:
        if self.by is not None and self.name != ORDER:
            raise InputError(f"--by divides the rows of the order table, not of {self.name}")

    def of(self, model: Inspected, pairs: Callable[[], LinkedPairs] | None = None) -> Table:
        """`pairs` reads a bitext from which each row takes its examples."""
        if pairs and self.name not in WITH_EXAMPLES:
            raise InputError(f"the order and reorder tables have examples, but not {self.name}")
        system, stored = model
        if self.name == ORDER:
            profile = Profile(stored, self.query.terms, self.by)
            table = profile.table(self.top, self.min_count)
            if pairs is None:
                return table
            return with_examples(table, profile_examples(table, profile.question, pairs()))
        if self.name not in system.tables:
            raise InputError(
                f"a {system.name} model has no table {self.name!r}; "
                f"choose from {', '.join(table_names(system, stored))}"
            )
        limits = self.top, self.min_count, self.outcomes
        table = list_table(self.name, system.tables[self.name], stored, self.query, *limits)
        if pairs is None:
            return table
        found = reorder_examples(system, pairs)
        return with_examples(table, [found.get(key_of(row), []) for row in table])

    def across(self, models: Mapping[str, Inspected]) -> Table:
        """The models' tables side by side."""
        if self.name == "rules":
            raise InputError("rules cannot be compared; choose order, reorder, insert or translate")
        least = self.min_count if self.name == ORDER else 0
        whole = Inspection(name=self.name, query=self.query, by=self.by, min_count=least)
        tables = {}
        for name, model in models.items():
            try:
                tables[name] = whole.of(model)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        if self.name == ORDER:
            return compare_profiles(tables, self.top)
        return compare(tables, self.top, self.min_count)
