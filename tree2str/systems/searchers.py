"""Each system's way from a sentence to a chart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from tree2str.channel.forest import ChannelGrammar
from tree2str.channel.insertions import Insertions
from tree2str.channel.leaves import Batch, Leaves
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.guesser import Guesser
from tree2str.lm.ngrams import LanguageModel
from tree2str.runtime.arrays import Array
from tree2str.search.cube import cube_prune
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Forest, Hypergraph
from tree2str.store.parts import LANGUAGE_MODELS, Parts
from tree2str.syntax.building import flat_tree
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.tree import TEXT
from tree2str.systems.fragment.grammar import FragmentGrammar
from tree2str.systems.phrase.constraints import Constraints
from tree2str.systems.phrase.grammar import PhraseGrammar, side_by_side
from tree2str.systems.phrase.stacks import stack_decode
from tree2str.systems.treelet.grammar import TreeletGrammar


class Request(NamedTuple):
    """How to search."""

    weights: Array  # the search's, and then any of the reranker's
    beam: int
    nbest: int
    mbr: bool = False
    glossary: Glossary | None = None
    constraints: Constraints = Constraints()
    orders: int = 1


class Grammar(Protocol):
    """What a tree system is to the search."""

    leaves: Leaves

    @property
    def features(self) -> tuple[str, ...]: ...

    def forest(self, batch: Batch, beam: int) -> Forest:
        """A grammar may leave out rules that so narrow a beam would not reach."""


class TreeSearcher:
    """One forest for all the sentences, searched bottom-up."""

    def __init__(self, grammar: Grammar, models: Sequence[LanguageModel]) -> None:
        self.grammar, self._models = grammar, models
        self.features = (*grammar.features, *LANGUAGE_MODELS)

    def search(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], request: Request
    ) -> Iterator[tuple[Forest, Hypergraph]]:
        """Forests and their charts, with a goal for each sentence in turn."""
        batch = self.grammar.leaves.batch([sentence.tree for sentence in sentences], words)
        forest = self.grammar.forest(batch, request.beam)
        yield forest, cube_prune(forest.graph, self._models, request.weights, request.beam)

    def tell(self, steps: list[Step]) -> list[Step]:
        return steps


class PhraseSearcher:
    """A lattice of the words, perhaps pre-ordered, searched from the target's left to its right."""

    def __init__(self, parts: Parts, leaves: Leaves, models: Sequence[LanguageModel]) -> None:
        self._grammar, self._models = PhraseGrammar(parts.rules, leaves), models
        self._preorderer = parts.preordering and parts.preordering.open()[0]
        self._heads, self._untagged = parts.transforms.heads, TEXT in parts.kinds
        self.features = (*self._grammar.features, *LANGUAGE_MODELS)

    def search(
        self, sentences: Sequence[Sentence], words: Sequence[SentenceWords], request: Request
    ) -> Iterator[tuple[Forest, Hypergraph]]:
        return (self._search(*pair, request) for pair in zip(sentences, words, strict=True))

    def _search(
        self, sentence: Sentence, words: SentenceWords, request: Request
    ) -> tuple[Forest, Hypergraph]:
        tree, lattice, zones = sentence.tree, sentence.lattice, sentence.zones
        if lattice is None and self._preorderer:
            orders = self._preorderer.orders(self._heads.mark(tree), 1 if zones else request.orders)
            if zones:
                order = zones.mend(orders[0][1])
                orders, zones = [(0.0, order)], zones.reordered(order)
            lattice = Lattice.of_orders(orders)
        lattice = lattice or Lattice.line(range(len(tree.words)))
        tree = flat_tree(tree.words) if self._untagged else tree
        forest, options = self._grammar.options(tree, words, lattice, zones)
        scoring = self._models, request.weights, request.beam
        return forest, stack_decode(options, *scoring, request.constraints, zones)

    def tell(self, steps: list[Step]) -> list[Step]:
        return side_by_side(steps)


def searcher_of(parts: Parts) -> TreeSearcher | PhraseSearcher:
    models = [parts.language_model(name) for name in LANGUAGE_MODELS]
    vocabularies = parts.vocabularies
    leaves = Leaves(parts.channel, vocabularies.source, Guesser(parts.guessing, vocabularies))
    if parts.system == "phrase":
        return PhraseSearcher(parts, leaves, models)
    insertions = Insertions(parts.channel.insert, parts.inserted)
    channel = ChannelGrammar(
        parts.channel.reorder, insertions, leaves, vocabularies.labels, parts.transforms
    )
    if parts.system == "channel":
        return TreeSearcher(channel, models)
    grammar = FragmentGrammar if parts.system == "fragment" else TreeletGrammar
    return TreeSearcher(grammar(parts.rules, parts.order, channel), models)
