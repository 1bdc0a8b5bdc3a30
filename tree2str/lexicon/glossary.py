"""The user's own translations of terms, which decoding must use."""

import logging
from collections.abc import Iterable, Iterator

from tree2str.formats.sentence import Sentence
from tree2str.lexicon.terms import (
    Bases,
    Divide,
    TermList,
    Terms,
    find_terms,
    key_of,
    name_of_terms,
    read_entries,
)
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)


class Glossary:
    def __init__(self, terms: Terms, split: Divide, divide: Divide = list) -> None:
        """From a file of two columns, or a mapping.

        `split` tokenises the translations, and `divide` the terms, as the source is tokenised.
        """
        self.name = name_of_terms(terms, "the glossary")
        written: dict[str, list[list[str]]] = {}
        divided = {}
        for place, term, source, words in read_entries(terms, self.name, split, divide):
            if written.setdefault(key_of(term), [words]) != [words]:
                raise InputError(f"{place}: {term!r} already has another translation")
            divided[key_of(" ".join(source))] = [words]
        self.terms = TermList(written | {k: v for k, v in divided.items() if k not in written})

    def watching(self, sentences: Iterable[Sentence], bases: Bases) -> Iterator[Sentence]:
        """The sentences, and after the last a warning if none of them held a term."""
        used, any_words = False, False
        for sentence in sentences:
            any_words = any_words or bool(sentence.tree.words)
            used = used or bool(find_terms(sentence.tree.words, [self.terms], bases))
            yield sentence
        if any_words and not used:
            first = next(iter(self.terms.translations), "")
            log.warning(
                "no term of %s occurs in the input. %s",
                self.name,
                f"Its first is {first!r}; are its columns swapped?" if first else "It is empty",
            )
