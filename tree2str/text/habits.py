"""How a corpus's source is usually written, which says what is special about one sentence."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.text.casing import (
    CAPITALISED,
    CAPITALS,
    INITIAL,
    LOWER,
    SHORT,
    Style,
    first_word,
    inner_positions,
    shapes,
    style_of,
)

FULL_STOPS = frozenset(".。।۔።։။។")
#: It takes this many headings to show that a target language does not capitalise them.
LEAST_HEADINGS = 5
#: A word is an acronym if it is in capitals in this share of its uses, or this often.
ACRONYM_SHARE, ACRONYM_COUNT = 0.5, 3
#: A word is common if it is capitalised inside a sentence in no more than this share of its uses.
MOST_CAPITALISED_SHARE = 0.1


class Habits(NamedTuple):
    capitalises: int  # 1 if most sources start with a capital
    stops: int  # 1 if most sources end in a mark
    headings: int  # 1 unless the target was seen to write headings as it does sentences
    acronyms: Array  # [source word] whether capitals are its own, and no emphasis
    common: Array  # [source word] whether it is written in lower case inside a sentence

    @classmethod
    def of_vocabulary(cls, source: Sequence[str]) -> "Habits":
        """For a model that kept no record of case."""
        every = np.ones(len(source), bool)
        return cls(
            capitalises=1,
            stops=int(not FULL_STOPS.isdisjoint(source)),
            headings=1,
            acronyms=every,
            common=every,
        )


def encode_shapes(words: Iterable[str]) -> Array:
    """Each word's shape, as a byte."""
    return np.frombuffer(shapes(words).encode(), np.uint8)


def learn_habits(source: Ragged, source_shapes: Array, size: int, target_shapes: Ragged) -> Habits:
    """`source_shapes` has each source token's shape. `size` is that of its vocabulary."""
    text = source_shapes.tobytes().decode()
    inner = np.zeros(len(text), bool)
    capital = stopped = headings = kept = 0
    bounds = source.starts.tolist()
    for pair, (start, end) in enumerate(pairwise(bounds)):
        own = text[start:end]
        inner[start:end][inner_positions(own)] = True
        capital += own[first_word(own) :][:1] in (CAPITALISED, CAPITALS, INITIAL)
        stopped += first_word(own[-1:])
        if style_of(own) is Style.HEADING:
            headings += 1
            kept += ord(LOWER) not in target_shapes.row(pair)

    def count(*wanted: str) -> Array:
        chosen = inner & np.isin(source_shapes, list(map(ord, wanted)))
        return np.bincount(source.values[chosen], minlength=size)

    lower, capitalised, capitals = count(LOWER, SHORT), count(CAPITALISED), count(CAPITALS)
    uses = lower + capitalised + capitals
    return Habits(
        capitalises=int(2 * capital > source.size),
        stops=int(2 * stopped > source.size),
        headings=int(headings < LEAST_HEADINGS or 2 * kept > headings),
        acronyms=(capitals >= ACRONYM_SHARE * uses) | (capitals >= ACRONYM_COUNT),
        common=(lower > 0) & (capitalised <= MOST_CAPITALISED_SHARE * uses),
    )
