"""What to write for a word that training saw rarely or never."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary, fold
from tree2str.lexicon.literals import is_literal
from tree2str.lexicon.relatives import Relatives, learn_endings
from tree2str.lexicon.transliteration import Spellings, Transliterator, learn_transliteration
from tree2str.runtime.arrays import Array, best_in_groups, offsets, pair_keys, split_keys

WAYS = ("copied", "transliterated", "like a relative", "in parts")
COPY, TRANSLITERATE, RELATIVE, PARTS = range(4)

#: A word seen at most this often gets guesses beside its own translations.
RARE = 2
SPELLINGS = 8
TRANSLATIONS = 5
MAX_PARTS = 5
#: The evidence, in attested pairs of endings, for a word having no relative at all.
NO_RELATIVE = 20
#: The most pairs of words that transliteration is learned from.
MAX_PAIRS = 30_000
#: How many words' spellings are kept, for when they come again.
MOST_REMEMBERED = 4096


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
    copy_only: int  # 1 if unknown words are only copied, as in the 2001 model


def learn_guessing(
    aligned: Aligned, tags: Array, vocabularies: Vocabularies, generalise: bool
) -> GuessTables:
    """tags[source token] is its label's id.

    With `generalise` it learns transliteration and endings. Without, unknown words will be copied.
    """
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
    surest = np.argsort(-counts / frequencies[words], kind="stable")
    tried = surest[: MAX_PAIRS if generalise else 0]
    transliterator, mined = learn_transliteration([pairs[index] for index in tried])
    way = np.array([COPY if word == fold(other) else RELATIVE for word, other in pairs], int)
    way[tried[mined]] = TRANSLITERATE
    rare = frequencies[words] <= RARE
    ways = np.zeros((len(vocabularies.labels) + 1, PARTS))
    np.add.at(ways, (tags[sources[first[rare]]], way[rare]), 1)
    ways += 5 * (ways.sum(axis=0) + 1) / (ways.sum() + PARTS)
    endings = learn_endings(pairs if generalise else [])
    return GuessTables(
        frequencies=frequencies.astype(np.int32),
        translations=keys,
        shares=(counts / (frequencies[words] + 0.5)).astype(np.float32),
        endings=Vocabulary(endings),
        ending_counts=np.array(list(endings.values()), np.int32),
        ways=ways / ways.sum(axis=1, keepdims=True),
        transliterator=transliterator,
        copy_only=int(not generalise),
    )


class RareWord(NamedTuple):
    """A token that needs guesses: training saw its word seldom or never, or it is a literal."""

    word: str
    tag: str
    number: int  # its id, or -1
    untranslated: bool  # whether training gave it no translation at all


class Guesser:
    def __init__(self, tables: GuessTables, vocabularies: Vocabularies) -> None:
        self._tables, self._vocabularies = tables, vocabularies
        changes = zip(tables.endings.words, tables.ending_counts.tolist(), strict=True)
        self._relatives = Relatives(changes, vocabularies.source.ids.keys())
        sources, self._targets = split_keys(tables.translations)
        self._firsts = offsets(np.bincount(sources + 1, minlength=len(tables.frequencies) + 1))
        self._ways: list[list[float]] = np.log(tables.ways).tolist()
        self._spelt: dict[str, Spellings] = {}
        #: Whether a word with that id has guesses even if it has translations.
        self.has_guesses = lru_cache(1 << 16)(self._has_guesses)

    def protects(self, word: str, number: int) -> bool:
        """Whether a known word is a literal that training gives no good reason to change."""
        return number >= 0 and is_literal(word) and not self._is_worded(number)

    def guess(self, tokens: Sequence[RareWord]) -> list[list[Guess]]:
        """Each token's guesses. Many are asked for at once, since spelling is a search."""
        rare = [t for t in tokens if self._is_rare(t.number) and not is_literal(t.word)]
        parts = [part for token in rare for part in self._parts(token)]
        strange = [part for part in parts if not self._translations(part)]
        spelt = self._spell([*(fold(token.word) for token in rare), *strange])
        return [self._guesses(token, spelt) for token in tokens]

    def _has_guesses(self, word: str, number: int) -> bool:
        return self._is_rare(number) or is_literal(word)

    def _is_rare(self, number: int) -> bool:
        return number < 0 or self._tables.frequencies[number] <= RARE

    def _guesses(self, token: RareWord, spelt: Mapping[str, Spellings]) -> list[Guess]:
        word, tag, number, untranslated = token
        if is_literal(word):
            return [Guess(word, COPY)]
        if not self._is_rare(number):
            return [Guess(word, COPY, math.log(1e-3))] if untranslated else []
        ways = self._ways[self._vocabularies.labels.find(tag)]
        guesses = [
            Guess(spelling, TRANSLITERATE, ways[TRANSLITERATE], score)
            for spelling, score in spelt[fold(word)]
        ]
        guesses += [
            Guess(translation, RELATIVE, ways[RELATIVE] + math.log(probability))
            for translation, probability in self._like_relatives(fold(word))
        ]
        guesses += [Guess(text, PARTS) for text in self._joined(self._parts(token), spelt)]
        if untranslated:
            guesses.append(Guess(word, COPY, ways[COPY]))
        return guesses

    def _translations(self, word: str) -> list[tuple[str, float]]:
        """A folded word's commonest links, each with its share of the word's uses."""
        source, target, _ = self._vocabularies
        row = source.find(word) + 1
        return [
            (target[self._targets.item(index)], self._tables.shares.item(index))
            for index in range(self._firsts[row], self._firsts[row + 1])
        ]

    def _is_worded(self, number: int) -> bool:
        """Whether the word was seen often, and mostly became something other than itself."""
        itself = self._vocabularies.source[number]
        changed = [fold(text) != itself for text, _ in self._translations(itself)[:1]]
        return not self._is_rare(number) and any(changed)

    def _spell(self, words: Sequence[str]) -> dict[str, Spellings]:
        if (transliterator := self._tables.transliterator) is None:
            return {word: [] for word in words}
        if len(self._spelt) > MOST_REMEMBERED:
            self._spelt = {}
        spelt = self._spelt  # Another thread may replace it, but never takes from it.
        new = [word for word in dict.fromkeys(words) if word not in spelt]
        spelt.update(zip(new, transliterator.spell(new, SPELLINGS), strict=True))
        return spelt

    def _parts(self, token: RareWord) -> list[str]:
        """Those of an unknown hyphenated word."""
        parts = fold(token.word).split("-")
        if self._tables.copy_only or token.number >= 0:
            return []
        return parts if 1 < len(parts) <= MAX_PARTS else []

    def _joined(self, parts: Sequence[str], spelt: Mapping[str, Spellings]) -> list[str]:
        """Each part's likeliest translation, with and without hyphens."""
        found = [
            text for part in parts for text, _ in (self._translations(part) or spelt[part])[:1]
        ]
        hyphen = " - " if self._vocabularies.target.find("-") >= 0 else "-"
        return [" ".join(found), hyphen.join(found)] if 0 < len(found) == len(parts) else []

    def _like_relatives(self, word: str) -> list[tuple[str, float]]:
        """p(translation | word), as a mixture over its relatives by how well attested each is."""
        found = self._relatives.of(word)
        total = sum(count for _, count in found) + NO_RELATIVE
        probabilities: dict[str, float] = defaultdict(float)
        for relative, count in found:
            for text, share in self._translations(relative):
                probabilities[text] += share * count / total
        return sorted(probabilities.items(), key=lambda item: -item[1])[:TRANSLATIONS]
