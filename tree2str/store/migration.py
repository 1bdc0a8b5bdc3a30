"""The arrays that every system has, from an older format version to the current one.

A system upgrades its own tables: see `systems/rules/migration.py`.
"""

from collections.abc import Mapping

import numpy as np

from tree2str.corpus.vocabulary import Vocabularies, Vocabulary, fold
from tree2str.lexicon.guesser import GuessTables
from tree2str.lexicon.learning import judged
from tree2str.lm.ngrams import LanguageModel, Level
from tree2str.neural.scorers import NetworkSettings
from tree2str.runtime.arrays import Array, Records
from tree2str.runtime.packing import pack, unpack
from tree2str.text.typography import PENN_CLOSING, PENN_OPENING


def upgrade(stored: Mapping[str, Array], version: int) -> dict[str, Array]:
    """All the arrays of a model of that version, with the shared ones in their current form."""
    arrays = dict(stored)
    if version < 2:  # An n-gram model was one hash table, with empty slots.
        for name in [key.removesuffix(".hashed") for key in stored if key.endswith(".hashed")]:
            old = take_arrays(arrays, name)
            model = _language_model(old["table"], old["symbols"], int(old["order"]))
            arrays.update(pack(name, model))
    if version < 3:
        # This flag had the opposite sense.
        arrays.update(pack("guessing.copy_only", int(not arrays.pop("guessing.inventive"))))
        source = Vocabulary.from_array(arrays["vocabularies.source"])
        arrays["vocabularies.source"] = _in_plain_type(source).to_array()
        # The label of a wide node's part now names its head. These tables have the wide node's.
        arrays.update(pack("parts_by_parent", 1))
        if "neural" in arrays:
            arrays.update(pack("networks", NetworkSettings(width=256, longest_list=200)))
        guessing = unpack("guessing", GuessTables, arrays)
        vocabularies = unpack("vocabularies", Vocabularies, arrays)
        take_arrays(arrays, "guessing")
        arrays.update(pack("guessing", judged(guessing, vocabularies)))
    return arrays


def _in_plain_type(source: Vocabulary) -> Vocabulary:
    """Source words used to keep their typography. Each takes its plain form, if that is free."""
    directed = {"“": PENN_OPENING, "”": PENN_CLOSING, "«": PENN_OPENING, "»": PENN_CLOSING}
    words, taken = list(source.words), set(source.words)
    for number, word in enumerate(words):
        if (folded := directed.get(word) or fold(word)) not in taken:
            words[number] = folded
            taken.add(folded)
    return Vocabulary(words)


def take_arrays(arrays: dict[str, Array], table: str) -> dict[str, Array]:
    """Remove one table's arrays, and return them under their names within it."""
    own = [key for key in arrays if key.startswith(f"{table}.")]
    return {key.removeprefix(f"{table}."): arrays.pop(key) for key in own}


def _language_model(table: Records, symbols: Array, order: int) -> LanguageModel:
    """From the hash table of version 1."""
    levels, ranks = [], np.zeros(len(table), np.int32)
    for length in range(1, order + 1):
        slots = np.flatnonzero(table["length"] == length)
        own, ranks[slots] = table.take(slots), np.arange(len(slots))
        contexts, suffixes = ranks[own["context"]], ranks[own["suffix"]]
        levels.append(Level(contexts, own["symbol"], suffixes, own["score"], own["backoff"]))
    return LanguageModel.build(levels, symbols)
