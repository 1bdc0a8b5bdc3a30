"""The corrections that a model has been given, which come back as they were written."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tree2str.decoding.review import Rating, Review
from tree2str.decoding.translation import Translation
from tree2str.formats.lines import tokens
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.terms import key_of
from tree2str.runtime.arrays import Array
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Place
from tree2str.store.stored import StoredModel
from tree2str.syntax.building import flat_tree
from tree2str.syntax.tree import ROOT

#: The name of a model's table, and the kind of a remembered translation's one step.
MEMORY, REMEMBERED = "memory", "remembered"


class Correction(NamedTuple):
    source: str  # from `source_of`
    is_passage: bool  # whether that is a line with codes or several sentences
    text: str  # the translation, as it was written
    words: list[str]  # its words, in the case that they were written in
    learned: list[str]  # its words as the tables have them; none if the tables did not learn it
    length: int  # of the source that they learned it with, in words
    links: list[list[int]]  # [link, source | target] positions, to those


def source_of(sentence: Sentence) -> str:
    """What a sentence is remembered by. Its tree is no part of that, and its codes are."""
    if sentence.passage:
        return " ".join(tokens(sentence.text))
    return " ".join(sentence.tree.words)


class Memory:
    def __init__(self, corrections: Iterable[Correction] = (), corpus_words: int = 0) -> None:
        """Of two corrections of one source, the later is kept.

        Only corrections have taught the source words from `corpus_words` on.
        """
        self.corpus_words = corpus_words
        self.corrections: dict[str, Correction] = {}
        for correction in corrections:
            self.corrections.pop(correction.source, None)
            self.corrections[correction.source] = correction

    @classmethod
    def of(cls, stored: StoredModel) -> "Memory":
        if MEMORY in stored.arrays:
            return stored.table(MEMORY, cls)
        return cls(corpus_words=len(stored.vocabularies.source))

    @classmethod
    def from_array(cls, array: Array) -> "Memory":
        corpus_words, *corrections = json.loads(array.tobytes())
        return cls(map(Correction._make, corrections), corpus_words)

    def to_array(self) -> Array:
        rows = [self.corpus_words, *self.corrections.values()]
        text = json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
        return np.frombuffer(text.encode(errors="backslashreplace"), np.uint8)

    @cached_property
    def _by_key(self) -> dict[str, Correction]:
        return {key_of(source): correction for source, correction in self.corrections.items()}

    @cached_property
    def _by_letters(self) -> dict[str, Correction]:
        return {key.replace(" ", ""): correction for key, correction in self._by_key.items()}

    def find(self, sentence: Sentence) -> Correction | None:
        """Its own correction, or else the latest whose source differs only in case or typography.

        A lattice has none, and nor has a sentence whose markup forces some words.
        """
        if not self.corrections or sentence.lattice or sentence.terms or sentence.problem:
            return None
        source = source_of(sentence)
        key = key_of(source)
        if found := self.corrections.get(source) or self._by_key.get(key):
            return found
        # New words may change whether a line is divided into sentences, and so how it is known.
        found = self._by_letters.get(key.replace(" ", ""))
        return found if found and found.is_passage != bool(sentence.passage) else None

    def undivided(self, line: Sentence) -> Sentence:
        """A line with codes or several sentences as one sentence, if it was corrected whole."""
        if line.passage and (correction := self.find(line)):
            return Sentence(flat_tree(correction.source.split(" ")), line.place, text=line.text)
        return line

    def recall(self, sentence: Sentence, features: Sequence[str]) -> Translation | None:
        """The sentence's correction, as a translation of one step in which no feature fired."""
        if not (correction := self.find(sentence)):
            return None
        tree, words = sentence.tree, correction.words
        same_words = correction.length == len(tree.words)
        links = correction.links if same_words and len(correction.learned) == len(words) else []
        step = Step(
            kind=REMEMBERED,
            place=Place(ROOT, list(range(len(tree.words))), len(tree.nodes) - 1),
            template=list(words),
            tails=[],
            features={},
            row=-1,
            depth=0,
            output=list(words),
            links=[(position, place) for position, place in links],
        )
        return Translation(
            words=tuple(words),
            features=dict.fromkeys(features, 0.0),
            source=tree,
            remembered=correction.text,
            _find_steps=partial(list, [step]),
            _find_review=partial(Review, rate=partial(Rating, confidence=1.0)),
        )
