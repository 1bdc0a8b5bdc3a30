"""Spelling a word in the target script, learned from aligned words.

Each source letter becomes up to three target letters. EM fits that model to pairs of aligned
words in a mixture with "the two are unrelated" (Sajjad, Fraser and Schmid 2012), which picks out
the transliterations. An n-gram model over their (letter, letters) units then spells new words,
through the same search as sentences, together with a model of each letter's context. Mining finds
some pairs in any corpus, so all this is kept only if the n-gram model alone can spell mined words
that it was not shown.
"""

import math
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lexicon.letter_contexts import NO_UNIT, context_scores, learn_contexts
from tree2str.lexicon.names import likeness
from tree2str.lexicon.numbers import numbers_in
from tree2str.lm.kneser_ney import estimate
from tree2str.lm.ngrams import LanguageModel
from tree2str.runtime.arrays import Array, Ragged, offsets, pair_keys
from tree2str.runtime.jit import kernel, step
from tree2str.search.cube import cube_prune
from tree2str.search.hypergraph import Edges, Hypergraph, Rules, slot
from tree2str.search.kbest import KBest, k_best

MAX_LETTERS = 24
MAX_PIECE = 3
ITERATIONS = 10
#: In the first of them, every pair is taken for a transliteration.
PLAIN_ITERATIONS = 2
#: Taken from each count, so that a unit that only one pair uses does not explain that pair.
DISCOUNT = 0.9
#: With fewer transliterations than this in the corpus, words are copied.
LEAST_PAIRS = 100
#: One in so many mined pairs is held out, with all that start with the same few letters.
HELD_OUT, FAMILY_LETTERS = 8, 3
MOST_JUDGED = 150
#: How like the true spellings the model's own must be, on average.
LEAST_LIKENESS = 0.6
ORDER = 4
#: The log cost of leaving a letter out. Mined pairs with a prefix or an ending make that too cheap.
SILENCE = 0.8
#: And that of starting with a vowel sign, which needs a letter before it.
BAD_START = 20.0
#: A spelling must be this long, compared with the likeliest ones.
LEAST_LENGTH = 0.65
#: How many units a letter may have. Without a model of contexts, the rarer ones do harm.
UNITS_TRIED, UNITS_WITHOUT_CONTEXTS = 20, 12
BEAM = 30
#: The weight of each of the two models. They mostly agree, and would together be too sure.
SHARED_WEIGHT = 0.6

#: Likely spellings of a word, each with its log probability among them.
Spellings = list[tuple[str, float]]


class _Lattice(NamedTuple):
    """For each pair, [source letter, target start, piece length] the unit's id, or -1."""

    units: Array
    starts: Array
    sizes: Array  # [pair, source | target]


@dataclass(frozen=True)
class Transliterator:
    units: Vocabulary  # a source letter, then the target letters; commonest first
    model: LanguageModel
    contexts: Array | None = None  # from `learn_contexts`; formats 1 and 2 had none

    @cached_property
    def _letters(self) -> Vocabulary:
        return Vocabulary(unit[0] for unit in self.units.words)

    @cached_property
    def _choices(self) -> Array:
        """[letter, choice] its commonest units, and then NO_UNIT."""
        choices: list[list[int]] = [[] for _ in self._letters.words]
        for number, unit in enumerate(self.units.words):
            choices[self._letters.find(unit[0])].append(number)
        return np.array([(units + [NO_UNIT] * UNITS_TRIED)[:UNITS_TRIED] for units in choices])

    @cached_property
    def _pieces(self) -> list[str]:
        return [unit[1:] for unit in self.units.words]

    @cached_property
    def _scores(self) -> Array:
        """[whether a letter comes before it, unit] what is added to the model's score."""
        silent = np.array([not piece for piece in self._pieces])
        signs = np.array(list(map(_starts_with_a_sign, self._pieces)))
        return -np.array([SILENCE * silent + BAD_START * signs, SILENCE * silent], np.float32)

    def spell(self, words: Sequence[str], count: int) -> list[Spellings]:
        """For each word. One with a new letter has none."""
        known = self._letters.ids.keys()
        usable = [word for word in words if 0 < len(word) <= MAX_LETTERS and known >= set(word)]
        found: dict[str, Spellings] = {}
        if usable:
            weights = np.full(2, 1.0 if self.contexts is None else SHARED_WEIGHT)
            chart = cube_prune(self._forest(usable), [self.model], weights, BEAM, even=True)
            for word, best in zip(usable, k_best(chart, weights, 2 * count), strict=True):
                found[word] = self._ranked(best, count)
        return [found.get(word, []) for word in words]

    def with_contexts(self, words: Sequence[str], units: Array) -> "Transliterator":
        """With a model of contexts, from some words and the unit of each of their letters."""
        choices = self._choices[self._letters.encode(words).values]
        return replace(self, contexts=learn_contexts(_code_points(words), choices, units))

    def _forest(self, words: Sequence[str]) -> Hypergraph:
        """Each letter has a node, which adds one of its units to the node before."""
        letters = self._letters.encode(words)
        nodes, choices = np.arange(len(letters.values)), self._choices[letters.values]
        if self.contexts is None:
            choices = choices[:, :UNITS_WITHOUT_CONTEXTS]
        offered = choices != NO_UNIT
        units = Ragged(offsets(offered.sum(axis=1)), choices[offered])
        follows = nodes > letters.starts[letters.owners]
        extending = follows[units.owners]
        symbols = np.insert(units.values, np.flatnonzero(extending), slot(0))
        features = self._scores[extending.astype(int), units.values, None]
        if self.contexts is not None:
            features[:, 0] += context_scores(self.contexts, _code_points(words), choices)[offered]
        rules = Rules.of(Ragged(offsets(1 + extending), symbols), features, "guess")
        edges = Edges(nodes, Ragged(offsets(follows), nodes[follows] - 1), units.lengths, rules)
        return Hypergraph.assemble(letters.lengths, [edges])

    def _ranked(self, best: KBest, count: int) -> Spellings:
        """The likeliest spellings, each summed over its sequences of units."""
        probabilities = np.exp(best.scores - np.logaddexp.reduce(best.scores))
        found: dict[str, float] = {}
        for units, probability in zip(best.words.rows(), probabilities.tolist(), strict=True):
            text = "".join(map(self._pieces.__getitem__, units))
            if text and not _starts_with_a_sign(text) and not numbers_in(text):
                found[text] = found.get(text, 1e-30) + probability
        ranked = sorted(found.items(), key=lambda item: -item[1])[:count]
        # The language model would choose a scrap of the word whenever that is a common word.
        shortest = max((LEAST_LENGTH * len(text) for text, _ in ranked[:3]), default=0)
        return [
            (text, math.log(probability)) for text, probability in ranked if len(text) >= shortest
        ]


def learn_transliteration(pairs: Sequence[tuple[str, str]]) -> tuple[Transliterator | None, Array]:
    """A transliterator if the pairs support one, and which of them are transliterations."""
    mined = np.zeros(len(pairs), bool)
    usable = [
        number
        for number, (source, target) in enumerate(pairs)
        if source.isalpha() and not numbers_in(target)
        if 2 < len(source) <= MAX_LETTERS and len(target) <= 2 * len(source)
        if _scripts(source).isdisjoint(_scripts(target))  # Within one, a copy is the better guess.
    ]
    if len(usable) < LEAST_PAIRS:
        return None, mined
    sources, targets = zip(*(pairs[number] for number in usable), strict=True)
    lattice, letters, pieces = _lattice(sources, targets)
    related, paths = _mine(lattice, letters, _unrelated_scores(targets))
    if related.sum() < LEAST_PAIRS:
        return None, mined
    families = np.array([zlib.crc32(source[:FAMILY_LETTERS].encode()) for source in sources])
    held = related & (families % HELD_OUT == 0)
    shown, judged = np.flatnonzero(related & ~held), np.flatnonzero(held)[:MOST_JUDGED]
    if not len(shown) or not len(judged):
        return None, mined
    trial, _ = _estimate(paths.take(shown), letters, pieces)
    if _mean_likeness(trial, [pairs[usable[index]] for index in judged]) < LEAST_LIKENESS:
        return None, mined
    mined[np.array(usable)[related]] = True
    kept = np.flatnonzero(related)
    transliterator, units = _estimate(paths.take(kept), letters, pieces)
    return transliterator.with_contexts([sources[pair] for pair in kept], units), mined


def _code_points(words: Sequence[str]) -> Ragged:
    return Ragged.of([ord(letter) for letter in word] for word in words)


def _starts_with_a_sign(text: str) -> bool:
    return bool(text) and unicodedata.category(text[0])[0] == "M"


def _scripts(word: str) -> set[str]:
    return set(map(_script, word))


@cache
def _script(letter: str) -> str:
    """The first word of its name in Unicode, such as LATIN or KATAKANA."""
    return unicodedata.name(letter, "").partition(" ")[0]


def _mean_likeness(transliterator: Transliterator, pairs: Sequence[tuple[str, str]]) -> float:
    """Of its best spelling of each source word to the target word."""
    spelt = transliterator.spell([source for source, _ in pairs], 1)
    found = zip(spelt, pairs, strict=True)
    return sum(likeness(own[0][0], target) for own, (_, target) in found if own) / len(pairs)


def _estimate(paths: Ragged, letters: Array, pieces: Sequence[str]) -> tuple[Transliterator, Array]:
    """From each pair's units, which come back as it numbers them.

    letters[unit] and pieces[unit] are as `_lattice` gives them.
    """
    used, which, counts = np.unique(paths.values, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    units = Vocabulary(chr(letters[unit]) + pieces[unit] for unit in used[order].tolist())
    text = paths._replace(values=np.argsort(order)[which])
    return Transliterator(units, estimate(text, np.arange(len(units)), ORDER)), text.values


def _lattice(sources: Sequence[str], targets: Sequence[str]) -> tuple[_Lattice, Array, list[str]]:
    """The pairs' lattice, and each unit's source letter and target piece."""
    spans = [
        [
            target[start : start + size] if start + size <= len(target) else "\t"
            for start in range(len(target) + 1)
            for size in range(MAX_PIECE + 1)
        ]
        for target in targets
    ]
    pieces = Vocabulary.of([["\t"], *spans])  # Piece 0 runs past the end of the word.
    letters = _code_points(sources)
    repeated = pieces.encode(spans).take(letters.owners)
    keys = pair_keys(np.repeat(letters.values, repeated.lengths), repeated.values)
    keys, units = np.unique(keys, return_inverse=True)
    sizes = np.stack([letters.lengths, [len(target) for target in targets]], axis=1)
    units = np.where(repeated.values > 0, units, -1).astype(np.int32)
    lattice = _Lattice(units, repeated.starts[letters.starts], sizes)
    return lattice, keys >> 32, [pieces[piece] for piece in (keys & 0xFFFFFFFF).tolist()]


def _unrelated_scores(words: Sequence[str]) -> Array:
    """Each word's log probability under a bigram model of letters."""
    alphabet = Vocabulary.of(words)
    spelt = alphabet.encode(words)
    model = estimate(spelt, np.arange(len(alphabet)), 2)
    return np.array([model.score(letters) for letters in spelt.rows()])


def _mine(lattice: _Lattice, letters: Array, unrelated: Array) -> tuple[Array, Ragged]:
    """Which pairs are transliterations, and each pair's best units."""
    letters = np.unique(letters, return_inverse=True)[1]
    counts, related = np.ones(len(letters)), np.full(len(unrelated), 0.5)
    starts = offsets(lattice.sizes[:, 0])
    paths = Ragged(starts, np.zeros(starts[-1], np.int32))
    tables = np.empty((3, MAX_LETTERS + 1, 2 * MAX_LETTERS + MAX_PIECE + 1))
    for iteration in range(ITERATIONS):
        mixing = iteration >= PLAIN_ITERATIONS
        kept = np.maximum(counts - (DISCOUNT if mixing else 0), 1e-6)
        probabilities = kept / (np.bincount(letters, counts) + 1)[letters]
        share = related.mean().clip(0.01, 0.99)
        rivals = np.exp(unrelated) * (1 - share) / share if mixing else np.zeros(len(unrelated))
        counts = np.zeros(len(letters))
        _expect(lattice, probabilities, rivals, tables, counts, related, paths)
    return related > 0.5, paths


@kernel
def _expect(
    lattice: _Lattice,
    probabilities: Array,
    rivals: Array,
    tables: Array,
    counts: Array,
    related: Array,
    paths: Ragged,
) -> None:
    """The E step: forward-backward over each pair's lattice.

    related[pair] becomes the posterior of a transliteration, p / (p + rivals[pair]), where p sums
    over the pair's paths. Each unit's expected count, weighted by that, is added to `counts`, and
    the best path is written to `paths`. `tables` is work space.
    """
    forward, backward, best = tables[0], tables[1], tables[2]
    for pair in range(len(related)):
        letters, length = lattice.sizes[pair, 0], lattice.sizes[pair, 1]
        for letter in range(letters + 1):
            for start in range(length + MAX_PIECE + 1):
                forward[letter, start] = backward[letter, start] = best[letter, start] = 0.0
        forward[0, 0] = backward[letters, length] = best[letters, length] = 1.0
        for letter in range(letters - 1, -1, -1):
            for start in range(length + 1):
                for size in range(min(MAX_PIECE, length - start) + 1):
                    probability = probabilities[_unit(lattice, pair, letter, start, size)]
                    backward[letter, start] += probability * backward[letter + 1, start + size]
                    through = probability * best[letter + 1, start + size]
                    best[letter, start] = max(best[letter, start], through)
        total = backward[0, 0] + rivals[pair] + 1e-300
        related[pair] = backward[0, 0] / total
        reached = 0  # along the best path
        for letter in range(letters):
            top, chosen = -1.0, 0
            for start in range(length + 1):
                for size in range(min(MAX_PIECE, length - start) + 1):
                    unit = _unit(lattice, pair, letter, start, size)
                    flow = forward[letter, start] * probabilities[unit]
                    forward[letter + 1, start + size] += flow
                    counts[unit] += flow * backward[letter + 1, start + size] / total
                    through = probabilities[unit] * best[letter + 1, start + size]
                    if start == reached and through > top:
                        top, chosen = through, size
            unit = _unit(lattice, pair, letter, reached, chosen)
            paths.values[paths.starts[pair] + letter] = unit
            reached += chosen


@step
def _unit(lattice: _Lattice, pair: int, letter: int, start: int, size: int) -> int:
    """The unit in which a pair's source letter becomes `size` target letters from `start`."""
    place = letter * (lattice.sizes[pair, 1] + 1) + start
    return lattice.units[lattice.starts[pair] + place * (MAX_PIECE + 1) + size]
