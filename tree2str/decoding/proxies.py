"""A name that the language model knows, to hold a placeholder's place where no tree does."""

from functools import cached_property

import numpy as np

from tree2str.corpus.vocabulary import UNKNOWN, fold
from tree2str.formats.sentence import Sentence
from tree2str.runtime.arrays import split_keys
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import TEXT
from tree2str.systems.common import channel_tables
from tree2str.text.codes import NOUN_SLOT

#: The name must have been translated as itself this often for each training pair.
LEAST_SHARE = 0.01


class Proxy:
    """A stand-in that training never saw fits nowhere, and drifts to where it does least harm.

    A parser's tree places it better than another word's contexts do, so trees are left alone.
    """

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored

    def __call__(self, line: Sentence) -> Sentence:
        if not line.passage or not line.passage.placeholders or line.tree.kind != TEXT:
            return line
        parts = tuple(map(self._with_name, line.passage.parts))
        return line._replace(passage=line.passage._replace(parts=parts))

    def _with_name(self, sentence: Sentence) -> Sentence:
        terms = (
            term._replace(translation=(self._name,)) if term.translation == (NOUN_SLOT,) else term
            for term in sentence.terms
        )
        return sentence._replace(terms=tuple(terms))

    @cached_property
    def _name(self) -> str:
        """The commonest that is spelt alike on both sides, or else the stand-in itself."""
        source, target, _ = self._stored.vocabularies
        if target.find(NOUN_SLOT) != UNKNOWN:
            return NOUN_SLOT
        table = channel_tables(self._stored).translate
        rows = np.flatnonzero(table.counts >= LEAST_SHARE * self._stored.manifest.training.pairs)
        rows = rows[(-table.counts[rows]).argsort(kind="stable")]
        for given, written in zip(*split_keys(table.keys[rows]), strict=True):
            name = target[written]
            if name.isalpha() and name.istitle() and fold(name) == source[given]:
                return name
        return NOUN_SLOT
