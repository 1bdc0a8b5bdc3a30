"""Metrics as statistics that add up over sentences, and a score from 0 to 100 for any sum.

BLEU and chrF give sacreBLEU's numbers for tokenised text, at the speed that n-best lists need.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged
from tree2str.tuning.candidates import Texts
from tree2str.tuning.ngrams import matches, totals
from tree2str.tuning.ribes import ribes

References = Sequence[Sequence[str]]

BLEU_ORDER = 4
CHRF_ORDER = 6
CHRF_BETA = 2
#: chrF favours recall, so tuning would pad the output. It pays for a greater length than this.
LONGEST = 1.03
#: BLEU holds the length back too, so beside it chrF may go further, in letters and in words.
LONGEST_WITH_BLEU = 1.08


class Metric(NamedTuple):
    statistics: Callable[[Texts, References], Array]  # [candidate, statistic] for one sentence
    score: Callable[[Array], Array]  # over the last axis


def _encoded(texts: Texts, references: References) -> Ragged:
    ids = {word: number for number, word in enumerate(texts.spellings)}
    return Ragged.of([ids.get(word, -1) for word in reference] for reference in references)


def _bleu_statistics(texts: Texts, references: References) -> Array:
    """Matches of each order, n-grams of each order, and the closest reference's length."""
    encoded, lengths = _encoded(texts, references), texts.words.lengths
    options = np.sort(encoded.lengths)
    closest = options[np.abs(lengths[:, None] - options).argmin(axis=1)]
    found = matches(texts.words, encoded, BLEU_ORDER)
    return np.column_stack([found, totals(lengths, BLEU_ORDER), closest])


def _bleu(statistics: Array) -> Array:
    """100 * min(1, exp(1 - reference length / length)) * the geometric mean of the precisions."""
    found, made = statistics[..., :BLEU_ORDER], statistics[..., BLEU_ORDER:-1]
    # Each order without a match counts half as many as the last such order.
    found = np.where(found > 0, found, 0.5 ** np.cumsum(found <= 0, axis=-1))
    brevity = np.minimum(1 - statistics[..., -1] / np.maximum(made[..., 0], 1e-9), 0)
    score = 100 * np.exp(np.log(found / np.maximum(made, 1e-9)).mean(axis=-1) + brevity)
    return np.where((made[..., -1] > 0) & (statistics[..., 0] > 0), score, 0.0)


def _letters(words: Sequence[str]) -> list[int]:
    return [ord(letter) for word in words for letter in word if not letter.isspace()]


def _chrf_statistics(texts: Texts, references: References) -> Array:
    """For each order of letter n-grams: matches, the candidate's, and the best reference's."""
    spelt = Ragged.of(_letters([word]) for word in texts.spellings).take(texts.words.values)
    letters = Ragged(spelt.starts[texts.words.starts], spelt.values)
    options = []
    for reference in references:
        encoded = Ragged.of([_letters(reference)])
        wanted = np.repeat(totals(encoded.lengths, CHRF_ORDER), letters.size, axis=0)
        made = np.where(wanted > 0, totals(letters.lengths, CHRF_ORDER), 0)
        options.append(np.column_stack([matches(letters, encoded, CHRF_ORDER), made, wanted]))
    stacked = np.array(options)
    return stacked[_chrf(stacked).argmax(axis=0), np.arange(letters.size)]


def _chrf(statistics: Array) -> Array:
    """100 * (1 + beta^2) P R / (beta^2 P + R), with P and R averaged over the orders."""
    found, made, wanted = np.split(statistics, 3, axis=-1)
    orders = np.maximum(((made > 0) & (wanted > 0)).sum(axis=-1), 1)
    precision, recall = ((found / np.maximum(n, 1)).sum(axis=-1) / orders for n in (made, wanted))
    weight = CHRF_BETA**2
    return 100 * (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-30)


def _letter_ratio(statistics: Array) -> Array:
    """Of chrF's statistics: letters made over letters wanted."""
    return statistics[..., CHRF_ORDER] / np.maximum(statistics[..., 2 * CHRF_ORDER], 1)


def _unpadded(score: Array, length_ratio: Array, longest: float) -> Array:
    """score * exp(longest - length_ratio), if the ratio is over `longest`."""
    return score * np.exp(np.minimum(longest - length_ratio, 0))


def _chrf_at_length(statistics: Array) -> Array:
    return _unpadded(_chrf(statistics), _letter_ratio(statistics), LONGEST)


def _both_statistics(texts: Texts, references: References) -> Array:
    return np.hstack([_bleu_statistics(texts, references), _chrf_statistics(texts, references)])


def _mean_of_both(statistics: Array) -> Array:
    """BLEU gives nothing for the right stem with the wrong ending, and chrF little for order."""
    of_words, of_letters = np.split(statistics, [2 * BLEU_ORDER + 1], axis=-1)
    word_ratio = of_words[..., BLEU_ORDER] / np.maximum(of_words[..., -1], 1)
    length_ratio = np.maximum(word_ratio, _letter_ratio(of_letters))
    return (_bleu(of_words) + _unpadded(_chrf(of_letters), length_ratio, LONGEST_WITH_BLEU)) / 2


def _ribes_statistics(texts: Texts, references: References) -> Array:
    """As the official script has it: in lower case, and against the best reference with words."""
    written = [[word.lower() for word in reference] for reference in references if reference]
    if not written:
        return np.zeros((texts.words.size, 2))
    lowered = [word.lower() for word in texts.spellings]
    vocabulary = Vocabulary(lowered)
    words = texts.words._replace(values=vocabulary.encode([lowered]).values[texts.words.values])
    encoded = vocabulary.encode(written)
    best = np.max([ribes(words, encoded.row(row)) for row in range(encoded.size)], axis=0)
    return np.column_stack([best, np.ones(len(best))])


def ratio(statistics: Array) -> Array:
    """The first statistic as a percentage of the second."""
    return 100 * statistics[..., 0] / np.maximum(statistics[..., 1], 1)


METRICS = {
    "bleu": Metric(_bleu_statistics, _bleu),
    "chrf": Metric(_chrf_statistics, _chrf),
    "ribes": Metric(_ribes_statistics, ratio),
}
#: What tuning can maximise.
OBJECTIVES = METRICS | {
    "chrf": Metric(_chrf_statistics, _chrf_at_length),
    "bleu+chrf": Metric(_both_statistics, _mean_of_both),
}
