"""Lists of terms: reading them, storing them in a model, and finding them in a sentence."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from tree2str.corpus.vocabulary import fold
from tree2str.formats.kinds import refuse_unread
from tree2str.formats.lines import FilePath, clean, display_name, tokens
from tree2str.formats.pairs import obvious_columns, role_columns
from tree2str.formats.sheets import Sheet, is_error, restore
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import InputError
from tree2str.text.typography import PENN_CLOSING, PENN_OPENING

#: A file of two columns, or a mapping. Only a dictionary may give a term several translations.
Terms: TypeAlias = FilePath | Mapping[str, str] | Mapping[str, str | Sequence[str]]
#: Gives the words of a text from its blank-separated parts.
Divide: TypeAlias = Callable[[Sequence[str]], list[str]]
#: Gives the words that a folded word may be a form of.
Bases: TypeAlias = Callable[[str], Sequence[str]]

#: The names under which a model stores its glossary, its dictionary, the entries that corrections
#: have shown, and those of both kinds of entry that decoding uses.
GLOSSARY, DICTIONARY = "glossary", "dictionary"
SHOWN_ENTRIES, ENTRIES_IN_USE = "shown_entries", "entries_in_use"

#: Terms are compared piece by piece, so that COVID-19 is found however a parser divides it.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]|[^!-/:-@\[-`{-~\s]+")


def key_of(text: str) -> str:
    """The form in which terms are compared: folded pieces, with a space between each two."""
    folded = " ".join(map(fold, tokens(text)))
    return " ".join(_PIECE.findall(folded.replace(PENN_OPENING, '"').replace(PENN_CLOSING, '"')))


class Entry(NamedTuple):
    place: str
    term: str  # as the user wrote it
    source: list[str]  # its words, folded
    translation: list[str]


def read_entries(terms: Terms, name: str, split: Divide, divide: Divide) -> Iterator[Entry]:
    """`split` tokenises the translations, and `divide` the terms. `name` is for a mapping."""
    rows = _given(terms, name) if isinstance(terms, Mapping) else _read(terms)
    for place, term, translation in rows:
        words = split(tokens(translation))
        if not key_of(term) or not words:
            raise InputError(f"{place}: expected a term, a tab, and its translation")
        yield Entry(place, term, list(map(fold, divide(tokens(term)))), words)


def name_of_terms(terms: Terms, role: str) -> str:
    return role if isinstance(terms, Mapping) else display_name(terms)


def _given(terms: Mapping[str, str | Sequence[str]], name: str) -> Iterator[tuple[str, str, str]]:
    for term, given in terms.items():
        for text in given if isinstance(given, list | tuple) else [given]:
            if not isinstance(term, str) or not isinstance(text, str):
                raise InputError(f"{name}: terms and translations are text, not {(term, text)!r}")
            yield name, clean(term), clean(text)


def _read(path: FilePath) -> Iterator[tuple[str, str, str]]:
    """Columns go by their header if it names them, and are otherwise the first two."""
    refuse_unread(path)
    sheet = Sheet(path)
    columns = sheet.header(role_columns) or sheet.header(_beside_a_key, first=True)
    for place, (term, translation), overfull in sheet.rows(columns or ("1", "2")):
        if term.startswith("#") and not translation:
            continue  # a comment, such as OmegaT's first line
        # After a tab comes a note, but after a comma perhaps the rest of the translation.
        if overfull and sheet.delimiter != "\t":
            raise InputError(f"{place}: this row has too many cells; put tabs between them")
        if is_error(term) or is_error(translation):
            raise InputError(f"{place}: a spreadsheet has put an error in place of the text")
        yield place, restore(term), restore(translation)


def _beside_a_key(header: list[str]) -> list[str]:
    """The two languages of a header such as `id, English, Hindi`."""
    return obvious_columns(header) if header[0].strip().casefold() in ("", "#", "id") else []


class TermList:
    """The translations of each term, the preferred one first."""

    def __init__(self, translations: Mapping[str, list[list[str]]]) -> None:
        self.translations = translations

    @classmethod
    def from_array(cls, array: Array) -> "TermList":
        return cls(json.loads(array.tobytes()))

    def to_array(self) -> Array:
        text = json.dumps(self.translations, ensure_ascii=False, separators=(",", ":"))
        return np.frombuffer(text.encode(errors="backslashreplace"), np.uint8)

    def __len__(self) -> int:
        return len(self.translations)

    @cached_property
    def beginnings(self) -> set[str]:
        """The first pieces of the terms that have several, each with the space after it."""
        found = set()
        for key in self.translations:
            end = key.find(" ")
            while end >= 0:
                found.add(key[: end + 1])
                end = key.find(" ", end + 1)
        return found


class Match(NamedTuple):
    span: range
    translations: list[list[str]]
    inflected: list[int]  # the positions of the words that differ from the term's


def find_terms(
    words: Sequence[str], lists: Sequence[TermList], bases: Bases = lambda word: ()
) -> list[Match]:
    """From the left, the longest term at each place, by `key_of`. An empty word is in no term.

    Among terms of one length, the fewest inflected words win, and then the earliest list.
    """
    keys, found, start = list(map(key_of, words)), [], 0
    while start < len(keys):
        matches = [match for own in lists for match in _starting_at(start, keys, own, bases)]
        if matches:
            found.append(min(matches, key=lambda m: (-len(m.span), len(m.inflected))))
        start = found[-1].span.stop if matches else start + 1
    return found


def _starting_at(start: int, keys: list[str], terms: TermList, bases: Bases) -> Iterator[Match]:
    begun: list[tuple[str, list[int]]] = [("", [])]
    for at in range(start, len(keys)):
        before, space, last = keys[at].rpartition(" ")
        forms = [(keys[at], []), *((before + space + base, [at]) for base in bases(last))]
        grown = [(text + form, own + more) for text, own in begun for form, more in forms]
        for key, inflected in grown:
            if key in terms.translations:
                yield Match(range(start, at + 1), terms.translations[key], inflected)
        begun = [(f"{key} ", own) for key, own in grown if f"{key} " in terms.beginnings]
        if not begun:
            return
