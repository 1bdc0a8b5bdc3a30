"""The user's own translations of terms, which decoding must use."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from tree2str.corpus.vocabulary import fold
from tree2str.formats.lines import FilePath, clean, tokens
from tree2str.formats.sheets import read_sheet, restore
from tree2str.runtime.errors import InputError
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.transforms import merge_words
from tree2str.syntax.tree import Tree

Terms: TypeAlias = FilePath | Mapping[str, str]

#: Terms are compared piece by piece, so that COVID-19 is found however a parser divides it.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]|[^!-/:-@\[-`{-~\s]+")
_HEADERS = {(a, b) for a in ("source", "term") for b in ("target", "translation")}


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(_PIECE.findall(fold(text)))


class Glossary:
    def __init__(self, terms: Terms, split: Callable[[Sequence[str]], list[str]]) -> None:
        """From a file of two columns, or a mapping. `split` tokenises the translations."""
        if isinstance(terms, Mapping):
            rows = [("the glossary", [clean(k), clean(v)], False) for k, v in terms.items()]
        else:
            rows = list(read_sheet(terms, ("1", "2")))
            if rows and tuple(map(fold, rows[0][1])) in _HEADERS:
                del rows[0]
        self._terms: dict[tuple[str, ...], list[str]] = {}
        for place, (source, target), overfull in rows:
            key, words = _pieces(restore(source)), split(tokens(restore(target)))
            if overfull or not key or not words:
                raise InputError(f"{place}: expected a term, a tab, and its translation")
            if self._terms.setdefault(key, words) != words:
                raise InputError(f"{place}: {source!r} already has another translation")
        self._longest = max(map(len, self._terms), default=0)

    def apply(self, tree: Tree) -> tuple[Tree, dict[int, list[str]], list[int]]:
        """A tree with marked heads, with each term made one word; those words' translations; and
        where each word used to start.

        The term takes the place of its highest word, so the model orders it like that word.
        """
        found = self._find(tree.words)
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
