"""A model as it is stored: a manifest, and arrays that are read as tables when first needed."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from tree2str.corpus.vocabulary import Vocabularies
from tree2str.runtime.arrays import Array
from tree2str.runtime.packing import pack, unpack
from tree2str.store.manifest import Manifest
from tree2str.syntax.heads import HeadRules

Derived = TypeVar("Derived")


class StoredModel:
    """It never changes. Tuning and editing make a new one that shares what is the same."""

    def __init__(self, manifest: Manifest, arrays: Mapping[str, Array]) -> None:
        self.manifest, self.arrays = manifest, arrays
        self._tables: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredModel, (self.manifest, dict(self.arrays))

    def __deepcopy__(self, _: object) -> "StoredModel":
        return self

    def table(self, name: str, kind: Any) -> Any:
        """The table that was stored under this name. `kind` is its type."""
        return self.derived(name, lambda: unpack(name, kind, self.arrays))

    def derived(self, name: str, compute: Callable[[], Derived]) -> Derived:
        """What follows from the tables alone, and so is worked out once."""
        if name not in self._tables:
            self._tables[name] = compute()
        return self._tables[name]

    @property
    def vocabularies(self) -> Vocabularies:
        return self.table("vocabularies", Vocabularies)

    @cached_property
    def heads(self) -> HeadRules:
        return HeadRules(self.table("head_rules", str))

    def with_manifest(self, **changes: Any) -> "StoredModel":
        changed = StoredModel(replace(self.manifest, **changes), self.arrays)
        changed._tables = self._tables
        return changed

    def with_tables(self, tables: Mapping[str, Any]) -> "StoredModel":
        """With these tables added, or put in the place of those of the same names."""
        return StoredModel(self.manifest, {**self.arrays, **pack_tables(tables)})

    def without(self, prefixes: tuple[str, ...]) -> "StoredModel":
        """The model without the arrays whose names start so."""
        kept = [name for name in self.arrays if not name.startswith(prefixes)]
        return StoredModel(self.manifest, {name: self.arrays[name] for name in kept})


def pack_tables(tables: Mapping[str, Any]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, table in tables.items():
        arrays.update(pack(name, table))
    return arrays
