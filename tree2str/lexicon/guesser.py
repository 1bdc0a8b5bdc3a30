"""What to write for a word that training saw rarely or never."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary, fold
from tree2str.lexicon.literals import is_literal
from tree2str.lexicon.relatives import learn_endings, relatives
from tree2str.lexicon.transliteration import Transliterator, learn_transliteration
from tree2str.runtime.arrays import Array, best_in_groups, pair_keys, split_keys

WAYS = ("copied", "transliterated", "like a relative", "in parts")
COPY, TRANSLITERATE, RELATIVE, PARTS = range(4)

#: A word seen at most this often gets guesses beside its own translations.
RARE = 2
SPELLINGS = 8
TRANSLATIONS = 5
MAX_PARTS = 5
#: The evidence, in attested pairs of endings, for a word having no relative at all.
DOUBT = 20
#: The most pairs of words that transliteration is learned from.
MAX_PAIRS = 30_000


class Guess(NamedTuple):
    text: str
    way: int  # an index into WAYS
    score: float = 0.0  # the log probability of this way, and of a relative's translation
    spelling: float = 0.0  # the log probability of a transliteration


class GuessTables(NamedTuple):
    frequencies: Array  # [source word]
    translations: Array  # pair_keys(source word, target word) of the commonest links, by source
    shares: Array  # [translation] of the source word's uses
    endings: Vocabulary
    ending_counts: Array
    ways: Array  # [tag, way but PARTS] how its rare words came out; a last row for other tags
    transliterator: Transliterator | None
    inventive: int  # 0 if unknown words are only copied


def learn_guessing(
    aligned: Aligned, tags: Array, vocabularies: Vocabularies, inventive: bool
) -> GuessTables:
    """tags[source token] is its label's id. Unless `inventive`, unknown words will be copied."""
    frequencies = np.bincount(aligned.source.values, minlength=len(vocabularies.source))
    sources, targets = aligned.link_tokens()
    links = pair_keys(aligned.source.values[sources], aligned.target.values[targets])
    keys, first, counts = np.unique(links, return_index=True, return_counts=True)
    kept = best_in_groups(keys >> 32, counts, TRANSLATIONS)
    keys, first, counts = keys[kept], first[kept], counts[kept]
    words, translations = split_keys(keys)
    pairs = [
        (vocabularies.source[word], vocabularies.target[translation])
        for word, translation in zip(words.tolist(), translations.tolist(), strict=True)
    ]
    tried = np.argsort(-counts / frequencies[words], kind="stable")[: MAX_PAIRS * inventive]
    transliterator, mined = learn_transliteration([pairs[index] for index in tried])
    way = np.array([COPY if word == fold(other) else RELATIVE for word, other in pairs], int)
    way[tried[mined]] = TRANSLITERATE
    rare = frequencies[words] <= RARE
    ways = np.zeros((len(vocabularies.labels) + 1, PARTS))
    np.add.at(ways, (tags[sources[first[rare]]], way[rare]), 1)
    ways += 5 * (ways.sum(axis=0) + 1) / (ways.sum() + PARTS)
    endings = learn_endings(pairs if inventive else [])
    return GuessTables(
        frequencies.astype(np.int32),
        keys,
        (counts / (frequencies[words] + 0.5)).astype(np.float32),
        Vocabulary(endings),
        np.array(list(endings.values()), np.int32),
        ways / ways.sum(axis=1, keepdims=True),
        transliterator,
        int(inventive),
    )


class Guesser:
    def __init__(self, tables: GuessTables, vocabularies: Vocabularies) -> None:
        self._tables, self._vocabularies = tables, vocabularies
        self._endings = dict(zip(tables.endings.words, tables.ending_counts.tolist(), strict=True))
        self._spell = lru_cache(1 << 14)(self._transliterate)

    def protects(self, word: str, number: int) -> bool:
        """Whether a known word is a literal that training gives no good reason to change."""
        return number >= 0 and is_literal(word) and not self._is_worded(number)

    def guess(self, word: str, tag: str, number: int, untranslated: bool) -> Sequence[Guess]:
        """Guesses for a word with that id (-1 if it has none), which may lack any translation."""
        if is_literal(word):
            return [Guess(word, COPY)]
        if number >= 0 and self._tables.frequencies[number] > RARE:
            return [Guess(word, COPY, math.log(1e-3))] if untranslated else []
        ways = np.log(self._tables.ways[self._vocabularies.labels.find(tag)]).tolist()
        copy = Guess(word, COPY, ways[COPY])
        spelt = [
            Guess(spelling, TRANSLITERATE, ways[TRANSLITERATE], score)
            for spelling, score in self._spell(fold(word))
        ]
        related = [
            Guess(translation, RELATIVE, ways[RELATIVE] + math.log(chance))
            for translation, chance in self._like_relatives(fold(word))
        ]
        joined = [Guess(text, PARTS) for text in self._in_parts(fold(word))] if number < 0 else []
        return spelt + related + joined + ([copy] if untranslated else [])

    def _rows(self, number: int) -> slice:
        return slice(*np.searchsorted(self._sources, [number, number + 1]))

    @cached_property
    def _sources(self) -> Array:
        return self._tables.translations >> 32

    @cached_property
    def _sorted_words(self) -> list[str]:
        return sorted(self._vocabularies.source.words)

    def _is_worded(self, number: int) -> bool:
        """Whether the word was seen often, and mostly became something other than itself."""
        best = split_keys(self._tables.translations[self._rows(number)])[1][:1].tolist()
        itself = self._vocabularies.source[number]
        changed = [fold(self._vocabularies.target[word]) != itself for word in best]
        return self._tables.frequencies[number] > RARE and any(changed)

    def _transliterate(self, word: str) -> list[tuple[str, float]]:
        transliterator = self._tables.transliterator
        return transliterator.spell(word, SPELLINGS) if transliterator else []

    def _in_parts(self, word: str) -> list[str]:
        """A hyphenated word from each part's likeliest translation, with or without hyphens."""
        parts, (source, target, _) = word.split("-"), self._vocabularies
        if not self._tables.inventive or not 1 < len(parts) <= MAX_PARTS:
            return []
        found = []
        for part in parts:
            known = split_keys(self._tables.translations[self._rows(source.find(part))])[1][:1]
            found += [target[n] for n in known] or [text for text, _ in self._spell(part)[:1]]
        hyphen = " - " if target.find("-") >= 0 else "-"
        return [" ".join(found), hyphen.join(found)] if len(found) == len(parts) else []

    def _like_relatives(self, word: str) -> list[tuple[str, float]]:
        found = list(relatives(word, self._sorted_words, self._endings))
        total = sum(count for _, count in found) + DOUBT
        chances: dict[str, float] = defaultdict(float)
        for relative, count in found:
            rows = self._rows(self._vocabularies.source.find(relative))
            targets = split_keys(self._tables.translations[rows])[1].tolist()
            for target, share in zip(targets, self._tables.shares[rows].tolist(), strict=True):
                chances[self._vocabularies.target[target]] += share * count / total
        return sorted(chances.items(), key=lambda item: -item[1])[:TRANSLATIONS]
