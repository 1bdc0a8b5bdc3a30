"""Decoding: a tree becomes a forest, the forest a chart, and the chart a list of translations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple, Protocol

from tree2str.channel.forest import ChannelGrammar
from tree2str.channel.insertions import Insertions
from tree2str.channel.leaves import Leaves
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.fragments.grammar import FragmentGrammar
from tree2str.lexicon.guesser import Guesser
from tree2str.model.parts import LANGUAGE_MODELS, Parts
from tree2str.runtime.arrays import Array
from tree2str.search.cube import cube_prune
from tree2str.search.derivation import Step, steps_of
from tree2str.search.hypergraph import Forest, Hypergraph
from tree2str.search.kbest import KBest, k_best
from tree2str.syntax.tree import Tree
from tree2str.treelets.grammar import TreeletGrammar
from tree2str.tuning.candidates import Candidates, Texts
from tree2str.tuning.mbr import LIST_SIZE, least_risky


class Grammar(Protocol):
    """What a system is to the search."""

    @property
    def features(self) -> tuple[str, ...]: ...

    def forest(self, tree: Tree, words: SentenceWords) -> Forest: ...


@dataclass(frozen=True)
class Translation:
    """A target sentence. `str` gives its text."""

    words: tuple[str, ...] = ()
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)
    source: Tree = field(default=Tree(), repr=False)
    problem: str = ""  # why the source could not be read, with its file and line
    _explain: Callable[[], list[Step]] = field(default=list, repr=False, compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def steps(self) -> list[Step]:
        """Its derivation, from the root down."""
        return self._explain()


class _Search(NamedTuple):
    words: SentenceWords
    forest: Forest
    chart: Hypergraph
    best: KBest


class Translator:
    def __init__(self, parts: Parts) -> None:
        self._vocabulary = parts.vocabularies.target
        self._models = [parts.language_model(name) for name in LANGUAGE_MODELS]
        self.grammar = _grammar(parts)
        self.features = (*self.grammar.features, *LANGUAGE_MODELS)

    def translate(
        self, tree: Tree, weights: Array, beam: int, count: int, mbr: bool
    ) -> list[Translation]:
        """The `count` best. With `mbr`, the least risky of a longer list is put first."""
        if not tree:
            return [Translation(features=dict.fromkeys(self.features, 0.0))]
        words, _, _, best = self._search(tree, weights, beam, max(count, LIST_SIZE * mbr))
        entries = list(range(len(best.scores)))
        if mbr:
            entries.insert(0, entries.pop(least_risky(best.words, best.scores)))
        steps = self._explainer(tree, weights, beam, len(entries))
        return [
            Translation(
                tuple(map(words.spell, best.words.row(entry).tolist())),
                float(best.scores[entry]),
                dict(zip(self.features, best.features[entry].tolist(), strict=True)),
                tree,
                _explain=lambda entry=entry: steps(entry),  # type: ignore[misc]
            )
            for entry in entries[:count]
        ]

    def candidates(self, tree: Tree, weights: Array, beam: int, count: int) -> Candidates:
        words, _, _, best = self._search(tree, weights, beam, count)
        return Candidates(Texts.renumbered(best.words, words.spell), best.features)

    def _search(self, tree: Tree, weights: Array, beam: int, count: int) -> _Search:
        words = SentenceWords(self._vocabulary)
        forest = self.grammar.forest(tree, words)
        chart = cube_prune(forest.graph, self._models, weights, beam)
        return _Search(words, forest, chart, k_best(chart, weights, count))

    def _explainer(
        self, tree: Tree, weights: Array, beam: int, count: int
    ) -> Callable[[int], list[Step]]:
        """Searches again when asked, so that a translation does not keep its chart alive."""
        search = cache(lambda: self._search(tree, weights, beam, count))

        def steps(entry: int) -> list[Step]:
            words, forest, chart, best = search()
            return steps_of(forest, chart, best.edges.row(entry), self.features, words.spell)

        return steps


def _grammar(parts: Parts) -> Grammar:
    vocabularies = parts.vocabularies
    guesser = Guesser(parts.guessing, vocabularies)
    leaves = Leaves(parts.channel, vocabularies.source, guesser)
    insertions = Insertions(parts.channel.insert, parts.inserted)
    channel = ChannelGrammar(
        parts.channel.reorder, insertions, leaves, vocabularies.labels, parts.transforms
    )
    if parts.system == "fragment":
        return FragmentGrammar(parts.rules, parts.order, channel)
    if parts.system == "treelet":
        return TreeletGrammar(parts.rules, parts.order, channel)
    return channel
