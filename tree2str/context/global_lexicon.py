"""How likely each common target word is to be in a translation, given all of the source.

A rule sees a few source words. The cause of a particle, a pronoun or a polite ending is often far
away, or is the kind of sentence. This is the discriminative word lexicon of Mauser, Hasan and Ney
(2009), with the words' classifiers sharing one small hidden vector.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.context.precedents import LONGEST
from tree2str.corpus.vocabulary import STEM, Vocabularies
from tree2str.morphology.classifier import Classifier, fit_independent
from tree2str.morphology.contexts import letter_digests
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys, ranges, split_keys
from tree2str.runtime.hashing import number_keys

#: So many of the commonest target words are judged.
JUDGED = 400
#: It learns from no more pairs than this, spread over the corpus.
MOST_PAIRS = 50_000
#: The stretches of a source word that are features: all of it, its start and its end.
LETTERS = (slice(None), slice(STEM), slice(-2, None))
#: No word scores less than this, since a classifier is too sure of what it has never seen.
LEAST_SCORE = -6.0
#: So that output is no longer, each word pays this share of the expected gain for a source word.
CHARGE = 0.4
#: The digest that stands before a sentence's first word, and after its last.
_EDGE = 0


class GlobalLexicon(NamedTuple):
    words: Array  # [class] its target word
    log_odds: Array  # [class] that a translation has it, whatever the source
    classifier: Classifier  # of what the source adds to those odds

    def scores(self, sentences: Sequence[Sequence[str]]) -> Array:
        """[sentence, class] log p(word | source) - log p(word), less a charge for any word.

        The sentences' words are folded. The last class is that of words which are not judged.
        """
        lengths = np.array(list(map(len, sentences)))
        letters = letter_digests([word for words in sentences for word in words], LETTERS)
        hidden = self.classifier.hidden(_features(offsets(lengths), letters))
        hidden[lengths > LONGEST] = 0
        odds = self.log_odds + self.classifier.scores(hidden)
        log_probabilities = -np.logaddexp(0, -odds)
        gains = np.maximum(log_probabilities + np.logaddexp(0, -self.log_odds), LEAST_SCORE)
        expected = (np.exp(log_probabilities) * gains).sum(axis=1) / np.maximum(lengths, 1)
        return np.pad(gains, ((0, 0), (0, 1))) - CHARGE * expected[:, None].astype(np.float32)


def learn_global_lexicon(
    sources: Ragged, targets: Ragged, vocabularies: Vocabularies
) -> GlobalLexicon:
    """From pairs of word ids, whose sources have up to LONGEST words."""
    pairs = np.linspace(0, sources.size - 1, min(sources.size, MOST_PAIRS)).astype(int)
    sources, targets = sources.take(pairs), targets.take(pairs)
    owners, present = split_keys(number_keys(pair_keys(targets.owners, targets.values))[0])
    counts = np.bincount(present)
    words = np.argsort(-counts, kind="stable")[: min(JUDGED, np.count_nonzero(counts))]
    classes = classes_of(words, len(counts))[present]
    judged = classes >= 0
    rows = Ragged(offsets(np.bincount(owners[judged], minlength=len(pairs))), classes[judged])
    log_odds = np.log(counts[words] / (len(pairs) + 1 - counts[words])).astype(np.float32)
    letters = letter_digests(vocabularies.source.words, LETTERS)[sources.values]
    classifier = fit_independent(_features(sources.starts, letters), rows, log_odds)
    return GlobalLexicon(words, log_odds, classifier)


def classes_of(words: Array, target_words: int) -> Array:
    """[target word] its place among the judged words, or -1."""
    classes = np.full(target_words, -1, np.int32)
    classes[words] = np.arange(len(words))
    return classes


def _features(starts: Array, letters: Array) -> Ragged:
    """[sentence] its words' stretches, and its pairs of neighbours. letters[token] are digests."""
    lengths = np.diff(starts)
    before, after = Ragged(starts, letters[:, 0]).around_gaps(_EDGE)
    stretches = pair_keys(np.arange(len(LETTERS)) + 1, letters)
    rows = offsets((len(LETTERS) + 1) * lengths + 1)
    values, firsts = np.empty(rows[-1], np.int64), rows[:-1]
    values[ranges(firsts, lengths + 1)] = pair_keys(before, after)
    values[ranges(firsts + lengths + 1, len(LETTERS) * lengths)] = stretches.ravel()
    return Ragged(rows, values)
