"""Finding where one side of a corpus has slipped against the other by some lines.

A sentence and its translation have like lengths (Gale and Church 1993), so a stretch whose lengths
fit better at another offset is suspect. That takes no words, and so no parsing. Words then decide:
two sentences that share words have translations that share words, but only at the true offset.
"""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.formats.sentence import Pending, Unparsed
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)

#: The offsets that are tried run from minus this many lines to plus this many.
MAX_OFFSET = 20
#: A sentence's length is compared with that of this many on either hand.
NEIGHBOURS = 25
#: The correlation that is assumed between the lengths of a true pair. Most corpora have more.
CORRELATION = 0.6
#: The most that one pair's lengths may say, in nats, so that no few outliers make a case.
MOST_PER_PAIR = 2.5
#: A stretch is suspect if its lengths favour another offset by this many nats.
LEAST_EVIDENCE = 12.0
#: The words of this many pairs of a suspect stretch are compared, up to this many letters each.
SAMPLE = 300
MOST_LETTERS = 500
#: Words confirm an offset that beats none by this many standard errors, and by this factor.
LEAST_ERRORS = 6.0
LEAST_FACTOR = 2.0
#: The search ends once the words have cleared this many suspects.
MOST_CLEARED = 20
#: Slips of fewer pairs in all, or a smaller share of the corpus, bring only a warning.
SERIOUS_PAIRS = 50
SERIOUS_SHARE = 0.01


class Texts(NamedTuple):
    """One side of a corpus."""

    lengths: Sequence[int]  # [sentence] in any unit that grows with the sentence
    text: Callable[[int], str]  # of the sentence with an index; asked only of suspects

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Texts":
        def text(index: int) -> str:
            return " ".join(sentences[index])

        return cls([len(" ".join(words)) for words in sentences], text)

    @classmethod
    def of_pending(cls, sentences: Sequence[Pending]) -> "Texts":
        """The length of a tree's text serves for its sentence's, which saves reading the tree."""

        def text(index: int) -> str:
            return " ".join(sentences[index].parsed().tree.words)

        lengths = [
            len(sentence.text if isinstance(sentence, Unparsed) else text(index))
            for index, sentence in enumerate(sentences)
        ]
        return cls(lengths, text)


class Slip(NamedTuple):
    start: int  # the index of the first pair
    end: int  # one past the last
    offset: int  # source sentence i is translated by target sentence i + offset

    @property
    def message(self) -> str:
        direction = "later" if self.offset > 0 else "earlier"
        return (
            f"from about sentence {self.start + 1} to {self.end}, "
            f"the translations stand {abs(self.offset)} line(s) {direction} than their sources"
        )


def slipped_pairs(source: Texts, target: Texts, name: str, skip_bad: bool) -> set[int]:
    """The indexes of the pairs to set aside. A serious slip is refused unless `skip_bad`."""
    slips = find_slips(source, target)
    slipped = {index for slip in slips for index in range(slip.start, slip.end)}
    if not slips:
        return slipped
    found = f"the sides of {name} have slipped: " + "; ".join(slip.message for slip in slips[:3])
    if len(slips) > 3:
        found += f"; and in {len(slips) - 3} more place(s)"
    serious = len(slipped) >= max(SERIOUS_PAIRS, SERIOUS_SHARE * len(source.lengths))
    if serious and not skip_bad:
        raise InputError(
            f"{found}. Look for a line that was lost, split or added near sentence "
            f"{slips[0].start + 1}, or pass --skip-bad to set these {len(slipped)} pairs aside"
        )
    log.warning("%s. These %d pairs are set aside", found, len(slipped))
    return slipped


def find_slips(source: Texts, target: Texts) -> list[Slip]:
    """The slipped stretches, in order."""
    size = len(source.lengths)
    if size <= MAX_OFFSET:
        return []
    source_scores = _standard_scores(source.lengths)
    target_scores = np.pad(_standard_scores(target.lengths), MAX_OFFSET)

    def fit(start: int, end: int, offset: int) -> Array:
        shift = MAX_OFFSET + offset
        return _length_fit(source_scores[start:end], target_scores[start + shift : end + shift])

    slips, cleared, unsearched = [], 0, [(0, size)]
    while unsearched and cleared < MOST_CLEARED:
        start, end = unsearched.pop()
        if suspect := _suspect(fit, start, end):
            if _words_confirm(suspect, source, target):
                slips.append(suspect)
            else:
                cleared += 1
            unsearched += [(start, suspect.start), (suspect.end, end)]
    return _widened(sorted(slips), fit(0, size, 0))


def _standard_scores(lengths: Sequence[int]) -> Array:
    """Each log length against its neighbours', since a corpus may join texts of many kinds."""

    def local_mean(values: Array) -> Array:
        window = np.full(2 * NEIGHBOURS + 1, 1 / (2 * NEIGHBOURS + 1))
        return np.convolve(np.pad(values, NEIGHBOURS, mode="reflect"), window, mode="valid")

    logs = np.log1p(np.asarray(lengths, float))
    deviations = logs - local_mean(logs)
    return (deviations / np.sqrt(local_mean(deviations**2) + 1e-4)).astype(np.float32)


def _length_fit(source: Array, target: Array) -> Array:
    """log p(s, t) / (p(s) p(t)) for standard normal scores s and t with the assumed correlation."""
    r = CORRELATION
    exponent = (2 * r * source * target - r**2 * (source**2 + target**2)) / (2 * (1 - r**2))
    return np.clip(exponent - float(np.log(1 - r**2)) / 2, -MOST_PER_PAIR, MOST_PER_PAIR)


def _suspect(fit: Callable[[int, int, int], Array], start: int, end: int) -> Slip | None:
    """The stretch and offset that gain most over the pairs as they stand, if that is enough."""
    standing = fit(start, end, 0)
    best, best_gain = None, LEAST_EVIDENCE
    for offset in range(-MAX_OFFSET, MAX_OFFSET + 1):
        totals = np.append(0, np.cumsum(fit(start, end, offset) - standing, dtype=float))
        gains = totals - np.minimum.accumulate(totals)
        last = int(gains.argmax())
        if gains[last] > best_gain:
            first = int(totals[:last].argmin())
            best, best_gain = Slip(start + first, start + last, offset), gains[last]
    return best


def _words_confirm(slip: Slip, source: Texts, target: Texts) -> bool:
    """Whether the two sides' similarities correlate far better at the slip's offset."""
    first = max(slip.start, -slip.offset)
    end = min(slip.end, len(target.lengths) - slip.offset)
    if end - first < 3:
        return False
    sample = np.unique(np.linspace(first, end - 1, SAMPLE).astype(int)).tolist()
    sources = _similarities([source.text(index) for index in sample])
    standing = sources @ _similarities([target.text(index) for index in sample])
    moved = sources @ _similarities([target.text(index + slip.offset) for index in sample])
    error = 1 / np.sqrt(len(sources))
    return bool(moved > max(standing + LEAST_ERRORS * error, LEAST_FACTOR * standing))


def _similarities(texts: Sequence[str]) -> Array:
    """For each two texts, the cosine of their letter trigrams, weighted by rarity.

    The result is centred, so that a text that is like all others says nothing, and has norm 1.
    Letters serve scripts without spaces too.
    """
    padded = [f" {fold(text[:MOST_LETTERS])} " for text in texts]
    trigrams = [[text[start : start + 3] for start in range(len(text) - 2)] for text in padded]
    vocabulary = Vocabulary.of(trigrams)
    encoded = vocabulary.encode(trigrams)
    vectors = np.zeros((len(texts), len(vocabulary)), np.float32)
    vectors[encoded.owners, encoded.values] = 1
    vectors *= np.log(len(texts) / vectors.sum(axis=0))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    means = cosines.sum(axis=0) / (len(texts) - 1)
    centred = (cosines - means - means[:, None] + means.mean())[np.triu_indices(len(texts), 1)]
    return centred / max(float(np.linalg.norm(centred)), 1e-9)


def _widened(slips: list[Slip], standing: Array) -> list[Slip]:
    """Each slip carried on while the pairs fit worse than chance, as past the largest offset."""
    widened = []
    limits = [slip.start for slip in slips[1:]] + [len(standing)]
    for slip, limit in zip(slips, limits, strict=False):
        totals = np.append(0, np.cumsum(standing[slip.end : limit], dtype=float))
        widened.append(slip._replace(end=slip.end + int(totals.argmin())))
    return widened
