"""The user's own translations of terms, which decoding must use."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from tree2str.corpus.vocabulary import fold
from tree2str.formats.kinds import refuse_unread
from tree2str.formats.lines import FilePath, clean, display_name, tokens
from tree2str.formats.pairs import obvious_columns, role_columns
from tree2str.formats.sentence import Sentence, Term
from tree2str.formats.sheets import Sheet, is_error, restore
from tree2str.runtime.errors import InputError
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.transforms import merge_words
from tree2str.syntax.tree import Tree
from tree2str.text.typography import PENN_CLOSING, PENN_OPENING

log = logging.getLogger(__name__)

Terms: TypeAlias = FilePath | Mapping[str, str]
_Divide: TypeAlias = Callable[[Sequence[str]], list[str]]

#: Terms are compared piece by piece, so that COVID-19 is found however a parser divides it.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]|[^!-/:-@\[-`{-~\s]+")


def _pieces(text: str) -> tuple[str, ...]:
    folded = " ".join(map(fold, tokens(text)))
    return tuple(_PIECE.findall(folded.replace(PENN_OPENING, '"').replace(PENN_CLOSING, '"')))


class _Entry(NamedTuple):
    place: str
    term: str
    translation: str


def _read(path: FilePath) -> Iterator[_Entry]:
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
        yield _Entry(place, restore(term), restore(translation))


def _beside_a_key(header: list[str]) -> list[str]:
    """The two languages of a header such as `id, English, Hindi`."""
    return obvious_columns(header) if header[0].strip().casefold() in ("", "#", "id") else []


class Glossary:
    def __init__(self, terms: Terms, split: _Divide, divide: _Divide = list) -> None:
        """From a file of two columns, or a mapping.

        `split` tokenises the translations, and `divide` the terms, as the source is tokenised.
        """
        entries: Iterable[_Entry]
        if isinstance(terms, Mapping):
            self.name = "the glossary"
            entries = (_Entry(self.name, clean(term), clean(text)) for term, text in terms.items())
        else:
            self.name, entries = display_name(terms), _read(terms)
        self._terms: dict[tuple[str, ...], list[str]] = {}
        divided = {}
        for place, term, translation in entries:
            key, words = _pieces(term), split(tokens(translation))
            if not key or not words:
                raise InputError(f"{place}: expected a term, a tab, and its translation")
            if self._terms.setdefault(key, words) != words:
                raise InputError(f"{place}: {term!r} already has another translation")
            divided[_pieces(" ".join(divide(tokens(term))))] = words
        self._terms |= {key: words for key, words in divided.items() if key not in self._terms}
        self._longest = max(map(len, self._terms), default=0)

    def apply(
        self, tree: Tree, fixed: Sequence[Term] = ()
    ) -> tuple[Tree, dict[int, list[str]], list[int]]:
        """A tree with marked heads, with each term made one word; those words' translations; and
        where each word used to start.

        The term takes the place of its highest word, so the model orders it like that word.
        `fixed` has the sentence's own terms, which overrule the glossary's.
        """
        found = {range(term.start, term.end): list(term.translation) for term in fixed}
        taken = {position for span in found for position in span}
        found |= self._find(["" if at in taken else word for at, word in enumerate(tree.words)])
        inner = {position for span in found for position in span[1:]}
        starts = [position for position in range(len(tree.words)) if position not in inner]
        if not found:
            return tree, {}, starts
        heads = arcs(tree)[0]

        def depth(word: int) -> int:
            steps = 0
            while (word := heads[word]) >= 0:
                steps += 1
            return steps

        merged = merge_words(tree, {min(span, key=depth): span for span in found})
        return merged, {starts.index(span.start): words for span, words in found.items()}, starts

    def watching(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """The sentences, and after the last a warning if none of them held a term."""
        used, any_words = False, False
        for sentence in sentences:
            any_words = any_words or bool(sentence.tree.words)
            used = used or bool(self._find(sentence.tree.words))
            yield sentence
        if any_words and not used:
            first = " ".join(next(iter(self._terms), ()))
            log.warning(
                "no term of %s occurs in the input. %s",
                self.name,
                f"Its first is {first!r}; are its columns swapped?" if first else "It is empty",
            )

    def _find(self, words: Sequence[str]) -> dict[range, list[str]]:
        """From the left, the longest term at each place."""
        pieces, found, start = list(map(_pieces, words)), {}, 0
        while start < len(words):
            key: tuple[str, ...] = ()
            best = None
            for end in range(start, min(len(words), start + self._longest)):
                key += pieces[end] or ("",)
                if key in self._terms:
                    best = range(start, end + 1), self._terms[key]
            if best:
                found[best[0]] = best[1]
            start = best[0].stop if best else start + 1
        return found
