"""Words and labels as numbers."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Ragged
from tree2str.text.typography import plain

UNKNOWN = -1

#: Words that start with the same so many letters are taken for forms of one word.
STEM = 4


def fold(word: str) -> str:
    """The form under which a source word is looked up: `The` is `the`, and `n’t` is `n't`."""
    if word.isascii():
        return word.lower() if word.isalnum() else plain(word.lower())
    return plain(unicodedata.normalize("NFC", word.lower()))


def _is_punctuation(word: str) -> bool:
    if word[:1].isalnum():  # nearly every word
        return False
    return {unicodedata.category(letter)[0] for letter in word} == {"P"}


class Vocabulary:
    """A fixed list of strings, numbered from 0. No string is special."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys(words))

    @classmethod
    def of(cls, sentences: Iterable[Iterable[str]]) -> "Vocabulary":
        return cls(chain.from_iterable(sentences))

    @classmethod
    def from_array(cls, array: Array) -> "Vocabulary":
        return cls(array.tobytes().decode().split("\n")[:-1])

    def to_array(self) -> Array:
        return np.frombuffer("".join(f"{word}\n" for word in self.words).encode(), np.uint8)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, number: int) -> str:
        return self.words[number]

    def find(self, word: str) -> int:
        return self.ids.get(word, UNKNOWN)

    def punctuation(self) -> Array:
        """Whether each word is made of punctuation marks."""
        return np.array(list(map(_is_punctuation, self.words)))

    def lettered(self) -> Array:
        """Whether each word starts with a letter."""
        return np.array([word[:1].isalpha() for word in self.words], bool)

    def stems(self, letters: int = STEM) -> Array:
        """[word] a number that it shares with the words that start with the same letters."""
        starts = [word[:letters].lower() for word in self.words]
        return Vocabulary(starts).encode([starts]).values

    def encode(self, sentences: Iterable[Iterable[str]]) -> Ragged:
        return Ragged.of(list(map(self.ids.get, words, repeat(UNKNOWN))) for words in sentences)


class SentenceWords:
    """A vocabulary, extended by the words that one sentence brings with it."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        forced: Mapping[int, Sequence[str]],
        names: frozenset[int] = frozenset(),
        listed: Mapping[int, Sequence[Sequence[str]]] | None = None,
    ) -> None:
        self._vocabulary = vocabulary
        self.forced = forced  # the only translation of the source words at these positions
        self.listed = listed or {}  # or for those of them that a dictionary gives, all its choices
        self.unlearned = names.union(forced)  # the positions that no learned rule may touch
        self._added: list[str] = []
        self._numbers: dict[str, int] = {}
        #: For a word that was made of a stem and an ending, the set of marks that it shows, if any.
        self.made_marks: dict[int, int] = {}

    def number(self, word: str) -> int:
        if (known := self._vocabulary.find(word)) != UNKNOWN:
            return known
        if word not in self._numbers:
            self._numbers[word] = len(self._vocabulary) + len(self._added)
            self._added.append(word)
        return self._numbers[word]

    def spell(self, number: int) -> str:
        size = len(self._vocabulary)
        return self._vocabulary[number] if number < size else self._added[number - size]


class Vocabularies(NamedTuple):
    source: Vocabulary  # folded
    target: Vocabulary  # the bitext's words, then any that only the language model has
    labels: Vocabulary

    def source_ids(self, sentences: Iterable[Iterable[str]]) -> Ragged:
        return self.source.encode(map(fold, words) for words in sentences)
