"""A term of the glossary or the markup is searched as one word, and restored in the steps."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tree2str.decoding.review import Review
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.glossary import Glossary
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Place
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import Tree


class Merged(NamedTuple):
    tree: Tree  # as the user gave it
    sentence: Sentence  # as it is searched
    forced: dict[int, list[str]]  # the only translation of the searched words at these positions
    starts: list[int] | None = None  # [searched word] its first among the user's, if any differ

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
        """The review with the positions of the user's words."""
        if (starts := self.starts) is None:
            return review
        warnings = [
            warning
            if warning.position is None
            else warning._replace(position=starts[warning.position])
            for warning in review.warnings
        ]
        return review._replace(warnings=tuple(warnings))


def merge_terms(sentence: Sentence, glossary: Glossary | None, heads: HeadRules) -> Merged:
    tree = sentence.tree
    if sentence.lattice:  # An arc without a word gives none.
        return Merged(tree, sentence, {at: [] for at, word in enumerate(tree.words) if not word})
    if not glossary and not sentence.terms:
        return Merged(tree, sentence, {})
    glossary = glossary or Glossary({}, list)
    merged, forced, starts = glossary.apply(heads.mark(tree), sentence.terms)
    if not forced:
        return Merged(tree, sentence, {})
    zones = sentence.zones.moved(partial(bisect_left, starts))
    return Merged(tree, sentence._replace(tree=merged, zones=zones), forced, starts)
