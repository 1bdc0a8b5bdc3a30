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
#: It takes this many words of names to show that a corpus leaves them untranslated.
LEAST_NAME_WORDS = 20
#: A word is an acronym if it is in capitals in this share of its uses, or this often.
ACRONYM_SHARE, ACRONYM_COUNT = 0.5, 3
#: A common word is in lower case in this share of its uses inside a sentence.
COMMON_SHARE = 0.9


class Habits(NamedTuple):
    capitalises: int  # 1 if most sources start with a capital
    stops: int  # 1 if most sources end in a mark
    headings: int  # 1 unless the target was seen to write headings as it does sentences
    keeps_names: int  # 1 if the common words in a name, as in Long Beach, mostly stay as they are
    acronyms: Array  # [source word] whether capitals are its own, and no emphasis
    lower_shares: Array  # [source word] of its uses inside a sentence

    @classmethod
    def of_vocabulary(cls, source: Sequence[str]) -> "Habits":
        """For a model that kept no record of case."""
        return cls(
            capitalises=1,
            stops=int(not FULL_STOPS.isdisjoint(source)),
            headings=1,
            keeps_names=0,
            acronyms=np.ones(len(source), bool),
            lower_shares=np.ones(len(source), np.float32),
        )


class Side(NamedTuple):
    """One side of a bitext."""

    words: Sequence[str]  # its vocabulary
    ids: Ragged  # [sentence]
    shapes: Array  # [token] from `encode_shapes`


def encode_shapes(words: Iterable[str]) -> Array:
    """Each word's shape, as a byte."""
    return np.frombuffer(shapes(words).encode(), np.uint8)


def learn_habits(source: Side, target: Side) -> Habits:
    text, target_shapes = source.shapes.tobytes().decode(), Ragged(target.ids.starts, target.shapes)
    inner = np.zeros(len(text), bool)
    capital = stopped = headings = kept = 0
    for pair, (start, end) in enumerate(pairwise(source.ids.starts.tolist())):
        own = text[start:end]
        inner[start:end][inner_positions(own)] = True
        capital += own[first_word(own) :][:1] in (CAPITALISED, CAPITALS, INITIAL)
        stopped += first_word(own[-1:])
        if style_of(own) is Style.HEADING:
            headings += 1
            kept += ord(LOWER) not in target_shapes.row(pair)

    def tokens_of(*wanted: str) -> Array:
        return inner & np.isin(source.shapes, list(map(ord, wanted)))

    lower, capitalised, capitals = (
        np.bincount(source.ids.values[tokens_of(*wanted)], minlength=len(source.words))
        for wanted in ((LOWER, SHORT), (CAPITALISED,), (CAPITALS,))
    )
    uses = lower + capitalised + capitals
    # A token is judged without itself, as a new one would be.
    common = (lower > 0) & (lower >= COMMON_SHARE * (uses - 1))
    named = tokens_of(CAPITALISED)
    in_names = named & (np.roll(named, 1) | np.roll(named, -1)) & common[source.ids.values]
    return Habits(
        capitalises=int(2 * capital > source.ids.size),
        stops=int(2 * stopped > source.ids.size),
        headings=int(headings < LEAST_HEADINGS or 2 * kept > headings),
        keeps_names=int(_mostly_copied(np.flatnonzero(in_names), source, target)),
        acronyms=(capitals >= ACRONYM_SHARE * uses) | (capitals >= ACRONYM_COUNT),
        lower_shares=(lower / np.maximum(uses, 1)).astype(np.float32),
    )


def _mostly_copied(tokens: Array, source: Side, target: Side) -> bool:
    """Whether most of these source tokens are in their translations too."""
    copied = 0
    for token, pair in zip(tokens.tolist(), source.ids.owners[tokens].tolist(), strict=True):
        translation = " ".join(target.words[word] for word in target.ids.row(pair))
        copied += source.words[source.ids.values[token]].capitalize() in translation
    return len(tokens) >= LEAST_NAME_WORDS and 2 * copied > len(tokens)
