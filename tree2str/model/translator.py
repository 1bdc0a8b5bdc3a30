"""Decoding: a tree becomes a forest, the forest a chart, and the chart a list of translations."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple, Protocol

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

    def translate(self, tree: Tree, request: Request) -> list[Translation]:
        """The best few. With `mbr`, the least risky of a longer list is put first."""
        if not tree:
            return [Translation(features=dict.fromkeys(self.features, 0.0))]
        longer = request._replace(nbest=max(request.nbest, LIST_SIZE * request.mbr))
        source, words, _, _, best = self._search(tree, longer)
        entries = list(range(len(best.scores)))
        if request.mbr:
            entries.insert(0, entries.pop(least_risky(best.words, best.scores)))
        # Steps search again when asked for, so that a translation does not keep its chart alive.
        again = cache(partial(self._search, tree, longer))
        return [
            Translation(
                tuple(map(words.spell, best.words.row(entry).tolist())),
                float(best.scores[entry]),
                dict(zip(self.features, best.features[entry].tolist(), strict=True)),
                source,
                _explain=partial(self._steps, again, entry),
            )
            for entry in entries[: request.nbest]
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
