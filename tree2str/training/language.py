"""The language models of a system: one over words, and one over induced word classes."""

import logging
from typing import NamedTuple

import numpy as np

from tree2str.lm.classes import induce_classes
from tree2str.lm.kneser_ney import estimate
from tree2str.lm.ngrams import LanguageModel
from tree2str.runtime.arrays import Array, Ragged

log = logging.getLogger(__name__)

WORD_CLASSES = 150
CLASS_ORDER = 6
#: Longer n-grams of classes must occur twice.
CLASS_WHOLE = 4
#: One sentence in this many, up to a limit, is held out to measure what a word costs.
HELD_OUT_EVERY = 20
MAX_HELD_OUT = 1000


class Language(NamedTuple):
    words: LanguageModel
    classes: LanguageModel
    word_entropy: float  # the mean cost of a word of new text, in nats
    class_entropy: float


def learn_language(
    targets: Ragged, extra: Ragged, size: int, order: int, given: LanguageModel | None
) -> Language:
    """From the bitext's targets and any extra text, over `size` words."""
    log.info("Language models")
    text = Ragged.join([targets, extra])
    classes = induce_classes(text, size, WORD_CLASSES)

    def build(sentences: Ragged) -> tuple[LanguageModel, LanguageModel]:
        words = given or estimate(sentences, np.arange(size), order)
        return words, estimate(sentences, classes, CLASS_ORDER, CLASS_WHOLE)

    held = np.arange(0, targets.size, max(HELD_OUT_EVERY, targets.size // MAX_HELD_OUT))
    rest = np.delete(np.arange(text.size), held if text.size > 1 else [])
    word_entropy, class_entropy = (_entropy(model, text, held) for model in build(text.take(rest)))
    return Language(*build(text), word_entropy, class_entropy)


def _entropy(model: LanguageModel, text: Ragged, rows: Array) -> float:
    sentences = text.take(rows)
    total = sum(map(model.score, sentences.rows()))
    return min(-total / (len(sentences.values) + sentences.size), 10.0)
