"""What a reader should check in a translation: its warnings, and how far to trust it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from tree2str.align.strays import LEAST_USES
from tree2str.channel.support import LEAST_LINKS, Support
from tree2str.corpus.vocabulary import fold
from tree2str.decoding.clues import ClueFinder, Decoded
from tree2str.decoding.confidence import Clues, confidence_of
from tree2str.lexicon.absorption import Absorption
from tree2str.lexicon.dictionary import links_behind
from tree2str.lexicon.guesser import COPY, GuessTables
from tree2str.lexicon.literals import is_literal
from tree2str.lexicon.marks import as_set
from tree2str.lexicon.numbers import numbers_in
from tree2str.lexicon.relatives import is_verb
from tree2str.runtime.arrays import Array, Ragged, find_sorted, pair_keys, pick, split_keys
from tree2str.search.usage import Usage
from tree2str.store.stored import StoredModel
from tree2str.systems.common import channel_tables, guess_tables, marks_of, support_of
from tree2str.text.number_words import SMALL

GUESSED, COPIED, DROPPED, NUMBER, RARE = "guessed", "copied", "dropped", "number", "rare"

#: A word without a link still shows if the output has a translation that is this likely.
LIKELY_TRANSLATION = 0.05
#: A number may be written otherwise if training linked the two ways this often.
WELL_ATTESTED = 2.5
#: Penn and STTS tags. Such a word often has no link, but "went up" and "went down" differ by it.
PARTICLE_TAGS = ("RP", "RB", "PTKVZ")


class WordWarning(NamedTuple):
    """A word to check."""

    kind: str  # one of the five above
    word: str  # as the source has it, or for a number that it lacks, as the translation has it
    position: int | None  # in the source, from 0


def in_source_order(warnings: Iterable[WordWarning]) -> tuple[WordWarning, ...]:
    """Those without a position come last."""
    return tuple(sorted(warnings, key=lambda own: (own.position is None, own.position or 0)))


class Rating(NamedTuple):
    confidence: float = 0.0
    clues: Clues | None = None  # that the confidence rests on


class Review(NamedTuple):
    warnings: tuple[WordWarning, ...] = ()
    rate: Callable[[], Rating] = Rating  # It costs more than the warnings, and is seldom wanted.

    @property
    def confidence(self) -> float:
        return self.rate().confidence

    @property
    def clues(self) -> Clues | None:
        return self.rate().clues


class Reviewer:
    """Judges a translation by what the word tables know of its words and links."""

    def __init__(self, stored: StoredModel) -> None:
        tables, vocabularies = channel_tables(stored), stored.vocabularies
        self._marks, guessing = marks_of(stored), guess_tables(stored)
        self._support, self._rare = support_of(stored), guessing.frequencies < LEAST_USES
        self._seldom_verb = np.zeros(len(self._rare), bool)
        if guessing.seldom_verbs is not None:
            self._seldom_verb[guessing.seldom_verbs] = True
        edited = list(guessing.edited(vocabularies.target))
        self._rare[edited] = self._seldom_verb[edited] = False
        self._attested = _attested(self._support, guessing)
        self._absorption = stored.table("absorption", Absorption | None)
        self._table, self._vocabularies = tables.translate, vocabularies
        self._source_counts, self._finder = self._table.source_counts(), ClueFinder(stored)

    def review(self, decoded: Decoded, coefficients: Mapping[str, float]) -> Review:
        """`coefficients` are those of the model's confidence."""
        find = self._vocabularies.source.find
        ids = np.array([find(fold(word)) for word in decoded.source])
        usage = decoded.usage
        linked = np.zeros(len(ids), bool)
        linked[usage.link_positions] = True
        unlinked = usage.positions[~linked[usage.positions]]
        warnings = [
            *self._guesses(decoded),
            *self._new_forms(decoded, ids),
            *self._drops(decoded, ids, unlinked),
            *self._changed_numbers(decoded, ids),
        ]
        for doubts in (self._halves, self._single_links, self._unknown_verbs):
            warned = {warning.position for warning in warnings}
            warnings += [own for own in doubts(decoded, ids) if own.position not in warned]

        @cache
        def rate() -> Rating:
            clues = self._finder.clues(decoded, ids, unlinked)
            return Rating(confidence_of(clues, coefficients), clues)

        return Review(in_source_order(warnings), rate)

    def _guesses(self, decoded: Decoded) -> Iterator[WordWarning]:
        """A number, an address or a punctuation mark is meant to be copied."""
        usage = decoded.usage
        for index in np.flatnonzero(usage.origins["kind"] == b"guess").tolist():
            position = int(usage.positions[index])
            word = decoded.source[position]
            if usage.origins["row"][index] != COPY:
                yield WordWarning(GUESSED, word, position)
            elif _has_letter(word) and not is_literal(word):
                yield WordWarning(COPIED, word, position)

    def _new_forms(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """Each word that was made of a stem and an ending, by the rarest of its source words."""
        usage = decoded.usage
        if not decoded.features.get("new_form"):
            return
        unlearned = usage.positions[np.isin(usage.origins["kind"], (b"guess", b"glossary"))]
        made = usage.link_words >= len(self._vocabularies.target)
        made &= ~np.isin(usage.link_positions, unlearned)
        for word in np.unique(usage.link_words[made]).tolist():
            positions = usage.link_positions[made & (usage.link_words == word)]
            counts = pick(self._source_counts, ids[positions])
            for position in positions[counts == counts.min()].tolist():
                yield WordWarning(GUESSED, decoded.source[position], position)

    def _single_links(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """Rare words whose translation rests on the links of one pair, which may be wrong or free.

        A word that had another translation each time is no safer than one that was seen once.
        """
        usage, support = decoded.usage, self._support
        known = np.where(usage.link_words < len(support.stems), usage.link_words, -1)
        keys = pair_keys(ids[usage.link_positions], pick(support.stems, known, -1))
        doubted = np.zeros(len(ids), bool)
        doubted[usage.link_positions] = pick(self._rare, ids[usage.link_positions], False)
        doubted[usage.link_positions[find_sorted(self._attested, keys) >= 0]] = False
        for position in np.flatnonzero(doubted).tolist():
            word = decoded.source[position]
            if (
                _has_letter(word)
                and word not in decoded.words
                and position not in decoded.unlearned
            ):
                yield WordWarning(RARE, word, position)

    def _unknown_verbs(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """Verbs that training knows as other words, as it may know `bit` from `a bit`."""
        for position, tag in enumerate(decoded.tags):
            if is_verb(tag) and ids[position] >= 0 and self._seldom_verb[ids[position]]:
                is_translated = position in decoded.usage.link_positions
                if is_translated and position not in decoded.unlearned:
                    yield WordWarning(GUESSED, decoded.source[position], position)

    def _drops(self, decoded: Decoded, ids: Array, unlinked: Array) -> Iterator[WordWarning]:
        """Words that usually have a translation, and have none here."""
        usage, usual = decoded.usage, ~pick(self._support.dispensable, ids[unlinked], False)
        usual |= np.isin(unlinked, _lone_particles(decoded))
        if self._absorption and usual.any():
            absorbed = self._absorption.absorbed(ids, usage.link_positions, usage.link_words)
            usual &= ~np.isin(unlinked, absorbed)
        # A word such as "not" is judged by its mark, which another word's ending may carry.
        leaves_mark = pick(self._marks.triggers, ids, 0) != 0
        if leaves_mark.any():
            yield from self._lost_marks(decoded, ids)
        for position in unlinked[usual & ~leaves_mark[unlinked]].tolist():
            word = decoded.source[position]
            if _has_letter(word) and not numbers_in(word):
                t = self._table.look_up(pair_keys(ids[position], decoded.word_ids))
                if not (t >= LIKELY_TRANSLATION).any():
                    yield WordWarning(DROPPED, word, position)

    def _lost_marks(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """The triggers of each mark that the translation shows too seldom."""
        usage, marks = decoded.usage, self._marks.for_source(ids)
        positions = np.unique(usage.positions)
        unlearned = np.isin(positions, np.fromiter(decoded.unlearned, int))
        source = Ragged.of([np.where(unlearned, -1, ids[positions]).tolist()])
        (least,), _ = marks.bounds(source)
        (shown,) = marks.shown(Ragged.of([decoded.word_ids.tolist()]), decoded.made_marks)
        lacking = as_set(shown < least)
        for position in positions[marks.called_for(source) & lacking != 0].tolist():
            yield WordWarning(DROPPED, decoded.source[position], position)

    def _halves(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """Words whose translation here needs a mark that is missing."""
        if not self._marks.halves:
            return
        marks, target = self._marks.for_source(ids), decoded.word_ids
        (shown,) = marks.shown(Ragged.of([target.tolist()]), decoded.made_marks)
        for position in np.flatnonzero(marks.lacking(ids, target, shown)).tolist():
            if position not in decoded.unlearned:
                yield WordWarning(DROPPED, decoded.source[position], position)

    def _changed_numbers(self, decoded: Decoded, ids: Array) -> Iterator[WordWarning]:
        """Numbers in digits that one side has more often than the other, and with no good link."""
        usage = decoded.usage
        given = [(at, numbers_in(decoded.source[at])) for at in sorted(usage.positions.tolist())]
        written = list(map(numbers_in, decoded.words))
        wanted = Counter(number for _, numbers in given for number in numbers)
        made = Counter(number for numbers in written for number in numbers)
        if wanted == made:
            return
        lost, added, good = wanted - made, made - wanted, self._good_links(usage, ids)
        added -= Counter(str(SMALL[word]) for word in map(fold, decoded.source) if word in SMALL)
        for position, numbers in given:
            if lost.keys() & numbers and position not in usage.link_positions[good]:
                yield WordWarning(NUMBER, decoded.source[position], position)
        for word, word_id, numbers in zip(decoded.words, decoded.word_ids, written, strict=True):
            if added.keys() & numbers and word_id not in usage.link_words[good]:
                yield WordWarning(NUMBER, word, None)

    def _good_links(self, usage: Usage, ids: Array) -> Array:
        """[link] whether it is the user's own term, or well attested, as 2 is for "two"."""
        rows = find_sorted(self._table.keys, pair_keys(ids[usage.link_positions], usage.link_words))
        likely = pick(self._table.probabilities, rows) >= LIKELY_TRANSLATION
        forced = usage.positions[usage.origins["kind"] == b"glossary"]
        attested = likely & (pick(self._table.counts, rows) >= WELL_ATTESTED)
        return attested | np.isin(usage.link_positions, forced)


def _attested(support: Support, guessing: GuessTables) -> Array:
    """As `Support.attested`, and also the links of a correction, which count several times."""
    words, targets = split_keys(guessing.translations)
    repeated = links_behind(guessing.shares, guessing.frequencies[words]) >= LEAST_LINKS
    return np.union1d(support.attested, pair_keys(words, support.stems[targets])[repeated])


def _lone_particles(decoded: Decoded) -> list[int]:
    """The positions of those whose rule has no other word, so that it cannot know the verb."""
    tags = decoded.fine_tags or decoded.tags
    return [at for at in decoded.usage.alone.tolist() if tags and tags[at] in PARTICLE_TAGS]


def _has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))
