"""Decoding: a tree becomes a forest, the forest a chart, and the chart a list of translations."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

from tree2str.channel.forest import ChannelGrammar
from tree2str.channel.insertions import Insertions
from tree2str.channel.leaves import Leaves
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.fragments.grammar import FragmentGrammar
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.guesser import Guesser
from tree2str.model.parts import LANGUAGE_MODELS, Parts
from tree2str.model.translation import Translation
from tree2str.runtime.arrays import Array, pair_keys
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


class Request(NamedTuple):
    """How to search."""

    weights: Array
    beam: int
    nbest: int
    mbr: bool = False
    glossary: Glossary | None = None

    def lengthened(self) -> "Request":
        return self._replace(nbest=max(self.nbest, LIST_SIZE * self.mbr))


class _Search(NamedTuple):
    tree: Tree
    words: SentenceWords
    forest: Forest
    chart: Hypergraph
    best: KBest


class Translator:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._models = [parts.language_model(name) for name in LANGUAGE_MODELS]
        self.grammar = _grammar(parts)
        self.features = (*self.grammar.features, *LANGUAGE_MODELS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Translator, (self._parts,)

    def find(self, tree: Tree, request: Request) -> list[tuple[int, Translation]]:
        """The best few, each with its rank by score, and no way yet to their steps.

        With `mbr`, the least risky of a longer list is put first.
        """
        if not tree:
            return [(0, Translation(features=dict.fromkeys(self.features, 0.0)))]
        source, words, _, _, best = self._search(tree, request.lengthened())
        ranks = list(range(len(best.scores)))
        if request.mbr:
            ranks.insert(0, ranks.pop(least_risky(best.words, best.scores, request.weights)))

        def translation(rank: int) -> Translation:
            features = dict(zip(self.features, best.features[rank].tolist(), strict=True))
            spelt = tuple(map(words.spell, best.words.row(rank).tolist()))
            return Translation(spelt, float(best.scores[rank]), features, source)

        return [(rank, translation(rank)) for rank in ranks[: request.nbest]]

    def explained(
        self, tree: Tree, request: Request, found: list[tuple[int, Translation]]
    ) -> list[Translation]:
        """Steps search again when asked for, so that no translation keeps its chart alive."""
        again = cache(partial(self._search, tree, request.lengthened()))
        return [
            replace(t, _explain=partial(self._steps, again, rank)) if tree else t
            for rank, t in found
        ]

    def candidates(self, tree: Tree, request: Request) -> Candidates:
        _, words, _, _, best = self._search(tree, request)
        return Candidates(Texts.renumbered(best.words, words.spell), best.features)

    def _search(self, tree: Tree, request: Request) -> _Search:
        forced: dict[int, list[str]] = {}
        if request.glossary:
            tree, forced = request.glossary.apply(self._parts.transforms.heads.mark(tree))
        words = SentenceWords(self._parts.vocabularies.target, forced)
        forest = self.grammar.forest(tree, words)
        chart = cube_prune(forest.graph, self._models, request.weights, request.beam)
        return _Search(tree, words, forest, chart, k_best(chart, request.weights, request.nbest))

    def _steps(self, search: Callable[[], _Search], entry: int) -> list[Step]:
        tree, words, forest, chart, best = search()
        steps = steps_of(forest, chart, best.edges.row(entry), self.features, words.spell)
        for step in steps:
            step.links = self._link(step, tree)
        return steps

    def _link(self, step: Step, tree: Tree) -> dict[int, int]:
        """Link each target word to its likeliest source word, unless insertion is likelier."""
        own = step.own_positions
        written = {place: word for place, word in enumerate(step.template) if isinstance(word, str)}
        if not own or not written:
            return {}
        if step.kind not in ("fragment", "treelet"):
            return dict.fromkeys(written, own[0])
        vocabularies, tables = self._parts.vocabularies, self._parts.channel
        sources = vocabularies.source_ids([[tree.words[position] for position in own]]).values
        targets = vocabularies.target.encode([written.values()]).values
        chances = tables.translate.look_up(pair_keys(sources[:, None], targets))
        linked = chances.max(axis=0) > tables.insert.look_up_words(targets)
        likeliest = zip(written, chances.argmax(axis=0).tolist(), linked, strict=True)
        return {place: own[source] for place, source, is_linked in likeliest if is_linked}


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
