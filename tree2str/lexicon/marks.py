"""Marks: what some source words nearly always leave in the target, such as a negation.

A mark has its triggers, the source words that call for it, and its forms, the target words and
pairs of neighbouring words that show it. A form may stand anywhere in the sentence. The causes of
a mark are its triggers and all other source words that sometimes give it. An idiom of two words
may make a trigger a mere cause, as "not only" does, or be a cause itself, as "have to" is in
Japanese.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tree2str.lexicon.halves import Halves
from tree2str.lexicon.weak_causes import WeakCauses
from tree2str.runtime.arrays import Array, Ragged, find_sorted, pair_keys, pick, split_keys
from tree2str.runtime.jit import kernel, step

#: A set of marks is an int64, with a bit for each.
MAX_MARKS = 63
#: The limit on a mark that may be written any number of times.
UNLIMITED = 1 << 20


class Forms(NamedTuple):
    """The marks that each target word shows, alone or after another."""

    words: Array  # [target word] a set of marks
    pairs: Array  # pair_keys(word, next word), rising
    of_pairs: Array  # [pair] a set of marks


class Idioms(NamedTuple):
    """Neighbouring source words that together bear on a mark otherwise than apart."""

    pairs: Array  # pair_keys(word, next word), rising
    waived: Array  # [pair] the set of marks that it does not call for
    caused: Array  # [pair] the set of marks that it sometimes gives

    def at_tokens(self, sets: Array, sources: Ragged) -> tuple[Array, Array]:
        """The tokens that start an idiom, and its set from `waived` or `caused`."""
        firsts, keys = neighbours(sources)
        rows = find_sorted(self.pairs, keys)
        return firsts[rows >= 0], sets[rows[rows >= 0]]


class Licences(NamedTuple):
    """Minor forms of two words, each of which shows its mark only for some source words."""

    sources: Array  # [licence] pair_keys of a trigger and its neighbour, in their order
    targets: Array  # [licence] those of the form
    marks: Array  # [licence] a set of marks


class Bounds(NamedTuple):
    """How often a translation of each sentence may show each mark: [sentence, mark]."""

    least: Array
    most: Array


class Marks(NamedTuple):
    triggers: Array  # [source word] a set of marks
    causes: Array  # [source word] likewise
    forms: Forms
    repeats: Array  # [mark] whether a second trigger calls for it a second time
    needs_cause: Array  # [mark] whether it is seldom written without one
    limited: Array  # [mark] whether a sentence with causes shows it at most once for each
    idioms: Idioms | None = None
    licences: Licences | None = None
    weak: WeakCauses | None = None
    halves: Halves | None = None

    @classmethod
    def none(cls) -> "Marks":
        sets, flags = np.zeros(0, np.int64), np.zeros(0, bool)
        return cls(sets, sets, Forms(sets, sets, sets), flags, flags, flags)

    @property
    def size(self) -> int:
        return len(self.repeats)

    def shown(self, targets: Ragged, made: Mapping[int, int] | None = None) -> Array:
        """[row, mark] how often a row of target words shows it. Forms that overlap count once.

        The rows may also hold slots and words from outside the vocabulary, which show nothing
        unless `made` gives their sets of marks.
        """
        counts = np.zeros((targets.size, self.size), np.int32)
        values = targets.values.astype(np.int32, copy=False)
        _count_forms(self.forms, targets.starts, values, counts)
        if made:
            words, sets = np.array(sorted(made.items())).T.copy()
            places = targets._replace(values=find_sorted(words, values))
            counts += count_members(sets, places, self.size)
        return counts

    def for_source(self, words: Array) -> "Marks":
        """With the forms that one sentence licenses, beside those that any does."""
        if not self.licences:
            return self
        held = (self.licences.sources[:, None] == pair_keys(words[:-1], words[1:])).any(axis=1)
        if not held.any():
            return self
        keys = np.append(self.forms.pairs, self.licences.targets[held])
        pairs, numbers = np.unique(keys, return_inverse=True)
        sets = np.zeros(len(pairs), np.int64)
        np.bitwise_or.at(sets, numbers, np.append(self.forms.of_pairs, self.licences.marks[held]))
        return self._replace(forms=Forms(self.forms.words, pairs, sets))

    def incomplete(self, words: Array, targets: Ragged, shown: Array) -> Array:
        """[row, mark] whether a translation of one sentence's words has a half without its mark.

        shown[row, mark] is how often the row shows it.
        """
        needed = np.zeros(shown.shape, bool)
        if self.halves and len((own := self.halves.of_source(words)).marks):
            rows, halves = own.written(targets)
            needed[rows, own.marks[halves]] = True
        return needed & (shown == 0)

    def lacking(self, words: Array, target: Array, shown: Array) -> Array:
        """[token] the set of marks that its half lacks in one translation. Of that, shown[mark]."""
        sets = np.zeros(len(words), np.int64)
        if self.halves:
            own = self.halves.of_source(words)
            own = own.only((own.targets[:, None] == target).any(axis=1) & (shown[own.marks] == 0))
            for source, mark in zip(own.sources.tolist(), own.marks.tolist(), strict=True):
                sets[words == source] |= 1 << mark
        return sets

    def paired_words(self, mark: int) -> Array:
        """The target words that show it only beside another."""
        return np.unique(split_keys(self.forms.pairs[self.forms.of_pairs >> mark & 1 != 0]))

    def called_for(self, sources: Ragged) -> Array:
        """[token] the set of marks that it triggers, in rows of source words. -1 is unknown."""
        sets = pick(self.triggers, sources.values, 0)
        if self.idioms:
            firsts, waived = self.idioms.at_tokens(self.idioms.waived, sources)
            sets[firsts] &= ~waived
            sets[firsts + 1] &= ~waived
        return sets

    def caused(self, sources: Ragged) -> Array:
        """[token] likewise, the marks that it may cause. An idiom's belong to its first word,
        and are weak."""
        strong = pick(self.causes, sources.values, 0)
        weak = self.weak.of_tokens(sources) if self.weak else np.zeros_like(strong)
        strong &= ~weak
        if self.idioms:
            firsts, caused = self.idioms.at_tokens(self.idioms.caused, sources)
            weak[firsts] |= caused
        if self.weak:
            weak &= ~self.weak.lapsed(weak, sources)
        return strong | weak

    def counted(self, sets: Array, sources: Ragged) -> Array:
        """[row, mark] how many of a row's tokens have the mark in sets[token]."""
        return count_members(sets, sources._replace(values=np.arange(len(sets))), self.size)

    def bounds(self, sources: Ragged) -> Bounds:
        triggers = self.counted(self.called_for(sources), sources)
        causes = self.counted(self.caused(sources), sources)
        return Bounds(
            least=np.where(self.repeats, triggers, triggers > 0),
            most=np.where(np.where(causes > 0, self.limited, self.needs_cause), causes, UNLIMITED),
        )

    def released(self, words: Array) -> "Marks":
        """With these source words free to have any translation."""
        words = words[words < len(self.triggers)]
        triggers, causes = self.triggers.copy(), self.causes.copy()
        triggers[words], causes[words] = 0, (1 << self.size) - 1
        weak = self.weak.without(words) if self.weak else None
        halves = self.halves.only(~np.isin(self.halves.sources, words)) if self.halves else None
        return self._replace(triggers=triggers, causes=causes, weak=weak, halves=halves)


def as_set(flags: Array) -> int:
    """The set of the marks for which flags[mark] is true."""
    return sum(1 << mark for mark in np.flatnonzero(flags).tolist())


def neighbours(rows: Ragged) -> tuple[Array, Array]:
    """Each token that is not its row's last, and the key of its word and the next."""
    owners = rows.owners
    (firsts,) = (owners[:-1] == owners[1:]).nonzero()
    return firsts, pair_keys(rows.values[firsts], rows.values[firsts + 1])


def count_members(sets: Array, rows: Ragged, marks: int) -> Array:
    """[row, mark] how many of a row's words have the mark in sets[word]."""
    counts = np.zeros((rows.size, marks), np.int32)
    _count_members(sets, rows.starts, rows.values.astype(np.int32, copy=False), counts)
    return counts


@kernel
def _count_members(sets: Array, starts: Array, words: Array, counts: Array) -> None:
    """Add each word's set to its row of the counts."""
    for row in range(len(counts)):
        for place in range(starts[row], starts[row + 1]):
            if 0 <= words[place] < len(sets):
                _add(sets[words[place]], counts, row)


@kernel
def _count_forms(forms: Forms, starts: Array, words: Array, counts: Array) -> None:
    """Count a mark at each word that starts a form, unless a pair joins it to the word before."""
    for row in range(len(counts)):
        joined = 0
        for place in range(starts[row], starts[row + 1]):
            word, opened = words[place], 0
            if 0 <= word < len(forms.words):
                if place + 1 < starts[row + 1] and words[place + 1] >= 0:
                    opened = _of_pair(forms, word, words[place + 1])
                _add((forms.words[word] | opened) & ~joined, counts, row)
            joined = opened


@step
def _of_pair(forms: Forms, word: int, following: int) -> int:
    """By bisection, the marks that two neighbours show together."""
    key, low, high = (word << 32) | following, 0, len(forms.pairs)
    while low < high:
        middle = (low + high) >> 1
        if forms.pairs[middle] < key:
            low = middle + 1
        else:
            high = middle
    return forms.of_pairs[low] if low < len(forms.pairs) and forms.pairs[low] == key else 0


@step
def _add(marks: int, counts: Array, row: int) -> None:
    """Count each mark of a set once."""
    mark = 0
    while marks >> mark:
        counts[row, mark] += marks >> mark & 1
        mark += 1
