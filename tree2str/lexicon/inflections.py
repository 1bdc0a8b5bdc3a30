"""Which words a word may be an inflected form of, by the endings that a model has learned."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from os.path import commonprefix

from tree2str.corpus.vocabulary import Vocabularies, fold
from tree2str.lexicon.guesser import RARE, GuessTables
from tree2str.lexicon.relatives import LEAST_STEM, MAX_ENDING, learn_endings
from tree2str.runtime.arrays import split_keys

#: A change of ending that has this share of the commonest one's evidence suits any word.
GENERAL = 0.25
#: A rarer one suits the words that end in some letter, if the known words that do so are at least
#: this many, and it keeps their translation this often beside how often the commonest change does.
LEAST_EXAMPLES, LEAST_RELATIVE_RATE = 2, 0.6
#: Two translations are alike if they start the same for this share of the shorter.
SHARED_START = 0.6


class Inflections:
    """A term's translation is forced on its forms, so a doubtful form is not taken for one."""

    def __init__(self, tables: GuessTables, vocabularies: Vocabularies) -> None:
        self._tables, self._vocabularies = tables, vocabularies
        #: For a folded word, the words that it may be a form of, likeliest first.
        self.bases = lru_cache(1 << 12)(self._bases)
        self._suits = lru_cache(1 << 12)(self._suits_letter)

    @cached_property
    def _translations(self) -> dict[str, list[str]]:
        source, target, _ = self._vocabularies
        found = defaultdict(list)
        words, translations = split_keys(self._tables.translations)
        for word, translation in zip(words.tolist(), translations.tolist(), strict=True):
            found[source[word]].append(target[translation])
        return dict(found)

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        """[a form's ending] what stands before it in the known words."""
        stems: dict[str, list[str]] = {ending: [] for ending in self._changes}
        for word in self._translations:
            for cut in _cuts(word):
                if word[cut:] in stems:
                    stems[word[cut:]].append(word[:cut])
        return stems

    @cached_property
    def _changes(self) -> Mapping[str, Counter[str]]:
        """[a form's ending] the endings of its base, which are no longer, with their evidence."""
        tables = self._tables
        counts = dict(zip(tables.endings.words, tables.ending_counts.tolist(), strict=True))
        if tables.copy_only:  # Its guesser needs no endings, so training stored none.
            pairs = ((word, text) for word, own in self._translations.items() for text in own)
            counts = learn_endings(pairs)
        changes: dict[str, Counter[str]] = defaultdict(Counter)
        for change, count in counts.items():
            ending, other = change.split("\t")
            if len(other) <= len(ending):
                changes[ending][other] = count
        return dict(changes)

    @cached_property
    def _commonest(self) -> tuple[int, float]:
        """The commonest change's evidence, and how often it keeps a word's translation."""
        count, ending, other = max(
            (count, ending, other)
            for ending, others in self._changes.items()
            for other, count in others.items()
        )
        kept, tried = self._examples(ending, other, other)
        return count, kept / max(tried, 1)

    def _bases(self, word: str) -> list[str]:
        found = []
        for cut in _cuts(word):
            for other, count in self._changes.get(word[cut:], {}).items():
                base = word[:cut] + other
                if count >= GENERAL * self._commonest[0] or self._suits(
                    word[cut:], other, base[-1]
                ):
                    found.append((count, base))
        ranked = (base for _, base in sorted(found, reverse=True))
        return [base for base in ranked if not self._known_to_differ(word, base)]

    def _suits_letter(self, ending: str, other: str, letter: str) -> bool:
        kept, tried = self._examples(ending, other, other or letter)
        return kept >= max(LEAST_EXAMPLES, LEAST_RELATIVE_RATE * self._commonest[1] * tried)

    def _examples(self, ending: str, other: str, end: str) -> tuple[int, int]:
        """Of the known words with this end whose changed form is known too: how many share a
        translation with it, and how many there are."""
        known = self._translations
        bases = ((stem + other, stem + ending) for stem in self._stems[ending])
        shared = [
            not set(known[base]).isdisjoint(known[form])
            for base, form in bases
            if base in known and base.endswith(end)
        ]
        return sum(shared), len(shared)

    def _known_to_differ(self, word: str, base: str) -> bool:
        """Whether the corpus knows both well, and translates them unlike, as `news` and `new`."""
        numbers = [self._vocabularies.source.find(own) for own in (word, base)]
        if min(numbers) < 0 or self._tables.frequencies[numbers].min() <= RARE:
            return False
        own, others = (self._translations.get(form, []) for form in (word, base))
        if others and others[0] in own:
            return False
        pairs = [[fold(one), fold(other)] for one in own[:1] for other in others[:3]]
        return not any(len(commonprefix(p)) >= SHARED_START * min(map(len, p)) for p in pairs)


def _cuts(word: str) -> range:
    """Where an ending may start."""
    return range(max(LEAST_STEM, len(word) - MAX_ENDING), len(word))
