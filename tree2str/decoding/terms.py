"""A term of a glossary, a dictionary or the markup is searched as one word, and then restored."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tree2str.corpus.vocabulary import fold
from tree2str.decoding.number_order import with_ends_in_zones
from tree2str.decoding.number_reader import NumberReader
from tree2str.decoding.review import NUMBER, Review, WordWarning, in_source_order
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.guesser import RARE
from tree2str.lexicon.inflections import Inflections
from tree2str.lexicon.terms import ENTRIES_IN_USE, GLOSSARY, Match, find_terms
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Place
from tree2str.store.stored import StoredModel
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.transforms import merge_words
from tree2str.syntax.tree import Tree
from tree2str.systems.common import guess_tables, stored_terms


class Merged(NamedTuple):
    tree: Tree  # as the user gave it
    sentence: Sentence  # as it is searched
    forced: dict[int, list[str]]  # the only translation of the searched words at these positions
    starts: list[int] | None = None  # [searched word] its first among the user's, if any differ
    listed: dict[int, list[list[str]]] = {}  # all the choices, where they are a dictionary's
    doubted: Sequence[range] = ()  # the user's words of numbers that may be meant in another way

    def restore(self, steps: list[Step]) -> list[Step]:
        """The steps with the positions and nodes of the user's tree."""
        if self.starts is None:
            return steps
        bounds = [*self.starts, len(self.tree.words)]
        origins = [node.origin for node in self.sentence.tree.nodes]
        origins[-1] = len(self.tree.nodes) - 1

        def words_of(position: int) -> range:
            return range(bounds[position], bounds[position + 1])

        def restored(place: Place) -> Place:
            positions = [word for position in place.positions for word in words_of(position)]
            return Place(place.label, positions, origins[place.node] if place.node >= 0 else -1)

        return [
            replace(
                step,
                place=restored(step.place),
                tails=list(map(restored, step.tails)),
                links=[(word, at) for position, at in step.links for word in words_of(position)],
            )
            for step in steps
        ]

    def restore_review(self, review: Review) -> Review:
        """The review with the positions of the user's words, and with the doubted numbers."""
        warnings = list(review.warnings)
        for index, warning in enumerate(warnings):
            if self.starts is not None and warning.position is not None:
                warnings[index] = warning._replace(position=self.starts[warning.position])
        for span in self.doubted:
            words = self.tree.words[span.start : span.stop]
            warnings.append(WordWarning(NUMBER, " ".join(words), span.start))
        return review._replace(warnings=in_source_order(warnings))


class Terminology:
    """A model's own glossary and dictionary, and the endings by which any term is recognised."""

    def __init__(self, stored: StoredModel) -> None:
        self._heads, self._source = stored.heads, stored.vocabularies.source
        self._glossary = stored_terms(stored, GLOSSARY)
        self._dictionary = stored_terms(stored, ENTRIES_IN_USE)
        self._frequencies = guess_tables(stored).frequencies
        self._numbers = NumberReader(stored)
        self.bases = Inflections(guess_tables(stored), stored.vocabularies).bases

    def merge(self, sentence: Sentence, glossary: Glossary | None) -> Merged:
        """The markup's terms come first, then this glossary's with the model's own, and the
        dictionary has the words that are left. Numbers and ranges in words come last."""
        tree = sentence.tree
        if sentence.lattice:  # An arc without a word gives none.
            return Merged(tree, sentence, {at: [] for at, w in enumerate(tree.words) if not w})
        terms = {range(term.start, term.end): list(term.translation) for term in sentence.terms}
        if lists := [own for own in (glossary and glossary.terms, self._glossary) if own]:
            found = find_terms(_outside(tree, terms), lists, self.bases)
            terms |= {match.span: match.translations[0] for match in found}
        entries = self._entries(_outside(tree, terms)) if self._dictionary else []
        terms |= {match.span: match.translations[0] for match in entries}
        numbers, number_terms, doubted = self._numbers.read(
            _outside(tree, terms), heads=lambda: arcs(self._heads.mark(tree))[0]
        )
        terms |= number_terms
        if not terms and not numbers:
            return Merged(tree, with_ends_in_zones(sentence), {}, doubted=doubted)
        merged, starts = with_spans_merged(self._heads.mark(tree), [*terms, *numbers])
        digits = {span.start: text for span, text in numbers.items()}
        merged = replace(merged, words=tuple(map(digits.get, starts, merged.words)))
        zones = sentence.zones.moved(partial(bisect_left, starts))
        return Merged(
            tree=tree,
            sentence=with_ends_in_zones(sentence._replace(tree=merged, zones=zones)),
            forced={starts.index(span.start): words for span, words in terms.items()},
            starts=starts,
            listed={starts.index(match.span.start): match.translations for match in entries},
            doubted=doubted,
        )

    def _entries(self, words: Sequence[str]) -> list[Match]:
        """A form that the corpus knows well keeps the corpus's translations."""

        def is_known(match: Match) -> bool:
            number = self._source.find(fold(words[match.span.start]))
            return len(match.span) == 1 and number >= 0 and self._frequencies[number] > RARE

        found = find_terms(words, [self._dictionary], self.bases)
        return [match for match in found if not (match.inflected and is_known(match))]


def _outside(tree: Tree, spans: Iterable[range]) -> list[str]:
    """The words, with an empty one for each that is in a span."""
    taken = {position for span in spans for position in span}
    return ["" if at in taken else word for at, word in enumerate(tree.words)]


def with_spans_merged(tree: Tree, spans: Collection[range]) -> tuple[Tree, list[int]]:
    """A tree with marked heads, with each span made one word; and where each word used to start.

    A span takes the place of its highest word, so the model orders it like that word.
    """
    inner = {position for span in spans for position in span[1:]}
    starts = [position for position in range(len(tree.words)) if position not in inner]
    heads = arcs(tree)[0]

    def depth(word: int) -> int:
        steps = 0
        while (word := heads[word]) >= 0:
            steps += 1
        return steps

    return merge_words(tree, {min(span, key=depth): span for span in spans}), starts
