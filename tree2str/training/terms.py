"""Putting a glossary and a dictionary into a model, and deciding which entries decoding uses."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.align.estimation import stem
from tree2str.align.hints import Entries
from tree2str.corpus.intake import Intake
from tree2str.corpus.vocabulary import Vocabularies, fold
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.terms import (
    DICTIONARY,
    ENTRIES_IN_USE,
    GLOSSARY,
    SHOWN_ENTRIES,
    TermList,
    Terms,
    key_of,
    name_of_terms,
    read_entries,
)
from tree2str.runtime.errors import InputError
from tree2str.store.stored import StoredModel
from tree2str.systems.common import guess_tables, stored_terms
from tree2str.systems.system import System

log = logging.getLogger(__name__)

#: The corpus's evidence is good if it links a word this often to translations with one stem, or
#: has a phrase this often. It is also good for any word that it has this often.
GOOD_LINKS, COMMON_USES = 3, 10
#: A word's corpus translation is an entry of several words if each has this share of its uses.
AGREEING_SHARE = 0.6
#: The most translations of one term that the search is offered.
MOST_CHOICES = 20
#: The columns look swapped if the model knows at least this many more words that way round.
LEAST_SWAPPED = 3


class GivenTerms(NamedTuple):
    """A glossary and a dictionary that have been read. Either may be empty."""

    glossary: dict[str, list[list[str]]] = {}
    dictionary: dict[str, list[list[str]]] = {}  # by the term's words, with spaces between
    dictionary_name: str = ""

    @classmethod
    def read(cls, glossary: Terms | None, dictionary: Terms | None, intake: Intake) -> "GivenTerms":
        given, dividers = cls(), (intake.target_term, intake.source_term)
        if glossary is not None:
            read = Glossary(glossary, *dividers)
            if not read.terms:
                raise InputError(f"{read.name} has no terms")
            given = given._replace(glossary=dict(read.terms.translations))
        if dictionary is not None:
            name = name_of_terms(dictionary, "the dictionary")
            entries: dict[str, list[list[str]]] = {}
            for entry in read_entries(dictionary, name, *dividers):
                translations = entries.setdefault(" ".join(entry.source), [])
                if entry.translation not in translations:
                    translations.append(entry.translation)
            if not entries:
                raise InputError(f"{name} has no entries")
            given = given._replace(dictionary=entries, dictionary_name=name)
        return given

    def entries(self, stored: StoredModel) -> dict[str, list[list[str]]]:
        """The model's dictionary with this one, whose terms replace those that it had."""
        return {**stored_terms(stored, DICTIONARY).translations, **self.dictionary}

    def require_direction(self, vocabularies: Vocabularies) -> None:
        """Refuse a dictionary whose terms are a model's target words, and the other way round."""
        sources, targets = vocabularies.source.ids, vocabularies.target.ids
        straight = swapped = 0
        for term, (translation, *_) in self.dictionary.items():
            words = term.split(" ")
            straight += sum(w in sources for w in words) + sum(w in targets for w in translation)
            swapped += sum(w in targets for w in words) + sum(
                fold(w) in sources for w in translation
            )
        if swapped >= 2 * straight + LEAST_SWAPPED:
            raise InputError(
                f"the columns of {self.dictionary_name} seem to be swapped. Put the source "
                "language first, or head the columns `source` and `target`"
            )


def with_terms(stored: StoredModel, system: type[System], given: GivenTerms) -> StoredModel:
    """The model with these terms beside its own, and its whole dictionary weighed anew."""
    tables, sizes = {}, {}
    if glossary := {**stored_terms(stored, GLOSSARY).translations, **given.glossary}:
        tables[GLOSSARY], sizes["glossary_terms"] = TermList(glossary), len(glossary)
    used = {}
    if entries := given.entries(stored):
        used = _entries_in_use(entries, stored, system)
        tables[DICTIONARY] = TermList(entries)
        sizes |= {"dictionary_terms": len(entries), "dictionary_terms_in_use": len(used)}
        log.info(
            "Dictionary: %d term(s), of which the corpus settles %d",
            len(entries),
            len(entries) - len(used),
        )
    if entries or SHOWN_ENTRIES in stored.arrays:
        shown = _entries_in_use(_borne_out(stored), stored, system)
        tables[ENTRIES_IN_USE] = TermList(used | shown)
    if not tables:
        return stored
    return stored.with_tables(tables).with_manifest(taught=stored.manifest.taught | sizes)


def _borne_out(stored: StoredModel) -> Entries:
    """The entries that corrections have shown, but for those that later ones took back."""
    corpus = guess_tables(stored).dictionary(stored.vocabularies)
    return {
        word: translations
        for word, translations in stored_terms(stored, SHOWN_ENTRIES).translations.items()
        if {entry.text for entry in corpus.entries(corpus.source.find(word))}
        >= set(translations[0])
    }


def _entries_in_use(
    entries: Entries, stored: StoredModel, system: type[System]
) -> dict[str, list[list[str]]]:
    """Those that the corpus has no good evidence against, by `key_of`."""
    if not entries:
        return {}
    source = stored.vocabularies.source
    corpus = guess_tables(stored).dictionary(stored.vocabularies)
    terms = source.encode(term.split(" ") for term in entries)
    phrase_counts = system.phrase_counts(stored, terms)
    used = {}
    for (term, given), words, seen in zip(
        entries.items(), terms.rows(), phrase_counts.tolist(), strict=True
    ):
        choices = list(map(list, given))
        if len(words) > 1:
            if seen > GOOD_LINKS - 0.5:
                continue
        elif words[0] >= 0:
            links = {entry.text: entry.links for entry in corpus.entries(words[0])}
            choices = _weighed(choices, links, int(corpus.frequencies[words[0]]))
        if choices:
            used[key_of(term)] = choices[:MOST_CHOICES]
    return used


def _weighed(translations: list[list[str]], links: dict[str, int], uses: int) -> list[list[str]]:
    """What the search is offered for a word with these links, or nothing if they are enough.

    Links that bear out an entry of several words are not enough, since any one is half of it.
    """
    by_stem: Counter[str] = Counter()
    for text, count in links.items():
        by_stem[stem(fold(text))] += count
    if uses >= COMMON_USES or max(by_stem.values(), default=0) >= GOOD_LINKS:
        translations = [
            words
            for words in translations
            if len(words) > 1
            and all(by_stem[stem(fold(w))] >= AGREEING_SHARE * uses for w in words)
        ]
    forms = [form for words in translations for form in _corpus_forms(words, list(links))]
    return list(map(list, dict.fromkeys(map(tuple, translations + forms))))


def _corpus_forms(words: list[str], links: Sequence[str]) -> list[list[str]]:
    """A translation with one of its words as the corpus inflected it."""
    return [
        [*words[:at], text, *words[at + 1 :]]
        for at, word in enumerate(words)
        for text in links
        if stem(fold(text)) == stem(fold(word))
    ]
