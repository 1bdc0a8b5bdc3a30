"""The language models of a system: one over words, and one over induced word classes."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.classes import classes_by_ending
from tree2str.lm.kneser_ney import estimate
from tree2str.lm.ngrams import MAX_ORDER, UNKNOWN, LanguageModel
from tree2str.runtime.arrays import Array, Ragged, pick
from tree2str.store.folder import fingerprint

log = logging.getLogger(__name__)

DEFAULT_ORDER = 5
WORD_CLASSES = 150
CLASS_ORDER = 6
#: From a text of more than so many words, the n-grams longer than WHOLE that occur once are left
#: out. A SMALL_TEXT keeps all those of words, and those of classes up to CLASS_WHOLE.
SMALL_TEXT, LARGE_TEXT = 100_000, 2_000_000
WHOLE, CLASS_WHOLE = 3, 4
#: Short of a LARGE_TEXT, words are pruned leniently if that saves so many nats a held-out word.
WORTH_KEEPING = 0.015
#: One sentence in this many, up to a limit, is held out to measure what a word costs.
HELD_OUT_EVERY = 20
MAX_HELD_OUT = 1000


class Language(NamedTuple):
    words: LanguageModel
    classes: LanguageModel
    word_entropy: float  # the mean cost of a word of new text, in nats
    class_entropy: float


class LanguageInput(NamedTuple):
    """What the user has given for the language models."""

    order: int = DEFAULT_ORDER
    text: Sequence[list[str]] = ()  # besides the bitext's targets
    finished: tuple[LanguageModel, Vocabulary] | None = None  # a word model, and its words

    def inputs(self) -> Iterator[str]:
        """All of it, for telling whether a run may resume."""
        yield str(self.order)
        yield from map(" ".join, self.text)
        if self.finished:
            model, words = self.finished
            yield from (fingerprint(model.table), *words.words)

    def extend(self, words: Vocabulary) -> Vocabulary:
        """The bitext's target words, and then any that only this has."""
        own = self.finished[1].words if self.finished else []
        return Vocabulary.of([words.words, *self.text, own])

    def encoded(self, words: Vocabulary) -> Ragged:
        return words.encode(filter(None, self.text))

    def word_model(self, words: Vocabulary) -> LanguageModel | None:
        """The finished model, with its words numbered as these are."""
        if self.finished is None:
            return None
        model, own = self.finished
        symbols = pick(model.symbols, own.encode([words.words]).values, UNKNOWN)
        return model._replace(symbols=symbols)


def learn_language(targets: Ragged, vocabulary: Vocabulary, given: LanguageInput) -> Language:
    """From the bitext's targets, and whatever else the user has given."""
    log.info("Language models")
    size, finished = len(vocabulary), given.word_model(vocabulary)
    text = Ragged.join([targets, given.encoded(vocabulary)])
    classes = classes_by_ending(text, vocabulary, WORD_CLASSES)

    is_small, is_large = len(text.values) <= SMALL_TEXT, len(text.values) > LARGE_TEXT

    def word_model(sentences: Ragged, lenient: bool) -> LanguageModel:
        whole = MAX_ORDER if is_small else WHOLE
        return finished or estimate(sentences, np.arange(size), given.order, whole, lenient)

    def class_model(sentences: Ragged) -> LanguageModel:
        return estimate(sentences, classes, CLASS_ORDER, CLASS_WHOLE if is_small else WHOLE)

    held = np.arange(0, targets.size, max(HELD_OUT_EVERY, targets.size // MAX_HELD_OUT))
    rest = text.take(np.delete(np.arange(text.size), held if text.size > 1 else []))
    word_entropy, lenient = _entropy(word_model(rest, lenient=False), text, held), False
    if not is_small and not is_large:
        other = _entropy(word_model(rest, lenient=True), text, held)
        if other < word_entropy - WORTH_KEEPING:
            word_entropy, lenient = other, True
    class_entropy = _entropy(class_model(rest), text, held)
    return Language(word_model(text, lenient), class_model(text), word_entropy, class_entropy)


def _entropy(model: LanguageModel, text: Ragged, rows: Array) -> float:
    sentences = text.take(rows)
    total = sum(map(model.score, sentences.rows()))
    return min(-total / (len(sentences.values) + sentences.size), 10.0)
