"""The arrays of a model of format version 1, as the current version has them."""

from collections.abc import Mapping

import numpy as np

from tree2str.lm.ngrams import LanguageModel, Level
from tree2str.runtime.arrays import Array, Ragged, Records
from tree2str.runtime.packing import pack
from tree2str.systems.rules.table import NOTE, Rulebook, RuleTable, as_cost, as_rules, as_symbols


def from_version_1(stored: Mapping[str, Array]) -> dict[str, Array]:
    arrays = dict(stored)

    def taken(name: str) -> dict[str, Array]:
        own = [key for key in arrays if key.startswith(f"{name}.")]
        return {key.removeprefix(f"{name}."): arrays.pop(key) for key in own}

    for name in [key.removesuffix(".hashed") for key in stored if key.endswith(".hashed")]:
        old = taken(name)
        arrays.update(pack(name, _language_model(old["table"], old["symbols"], int(old["order"]))))
    if old := taken("rules"):
        arrays.update(pack("rules", _rulebook(old)))
    return arrays


def _language_model(table: Records, symbols: Array, order: int) -> LanguageModel:
    """From one hash table with empty slots."""
    levels, ranks = [], np.zeros(len(table), np.int32)
    for length in range(1, order + 1):
        slots = np.flatnonzero(table["length"] == length)
        own, ranks[slots] = table.take(slots), np.arange(len(slots))
        contexts, suffixes = ranks[own["context"]], ranks[own["suffix"]]
        levels.append(Level(contexts, own["symbol"], suffixes, own["score"], own["backoff"]))
    return LanguageModel.build(levels, symbols)


def _rulebook(old: Mapping[str, Array]) -> Rulebook:
    """From one record a rule, with its scores as floats."""
    wide = old["rules"]
    rules, shapes = as_rules(wide, wide["count"], wide["length"])
    rules["forward"] = as_cost(np.log(wide["forward"]))
    rules["backward"] = as_cost(wide["backward"])
    notes = np.zeros(len(wide), NOTE)
    for name in ("count", "forward", "labels", "whole"):
        notes[name] = wide[name]
    table = RuleTable(
        old["keys"],
        old["first_rule"],
        old["first_preference"],
        rules,
        shapes,
        as_symbols(old["symbols"]),
        old["preferences"],
        old["orientations"],
    )
    sources = Ragged(old["sources.starts"], old["sources.values"])
    return Rulebook(table, notes, sources, old["labels"])
