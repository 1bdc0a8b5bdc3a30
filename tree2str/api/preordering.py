"""`preorder`: sentences in the target's order, by a rule file or by a model's pre-orderer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from tree2str.api.model import Model, load
from tree2str.corpus.intake import Intake
from tree2str.decoding.admission import require_kind
from tree2str.formats.conll import conll_lines
from tree2str.formats.lines import FilePath
from tree2str.formats.plf import format_plf
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeSource
from tree2str.preorder.methods import DEFAULT_ORDERS, MAX_ORDERS, Preordering
from tree2str.runtime.errors import InputError, require_range
from tree2str.syntax.building import flat_tree
from tree2str.syntax.heads import default_head_rules
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.transforms import permute
from tree2str.syntax.tree import DEPENDENCY, TAGGED, Tree


@dataclass(frozen=True)
class Preordered:
    """A source sentence in a new order. `str` gives its text."""

    source: Tree
    order: list[int]  # the source's positions, in their new order
    problem: str = ""  # why the source could not be read, with its file and line
    _orders: Callable[[], list[tuple[float, list[int]]]] = field(default=list, repr=False)
    _explain: Callable[[], Iterator[str]] = field(default=lambda: iter(()), repr=False)

    @property
    def words(self) -> list[str]:
        return [self.source.words[position] for position in self.order]

    def __str__(self) -> str:
        return " ".join(self.words)

    @property
    def tree(self) -> Tree:
        """The reordered tree. If the order breaks up any bracket, it is flat."""
        if not self.source:
            return self.source
        tree = permute(self.source, self.order)
        whole = all(words[-1] - words[0] < len(words) for words in tree.covered())
        return tree if whole or tree.kind == DEPENDENCY else flat_tree(tree.words, tree.tags())

    @property
    def tree_lines(self) -> list[str]:
        tree = self.tree
        return list(conll_lines(tree)) if self.source.kind in (DEPENDENCY, TAGGED) else [str(tree)]

    @property
    def plf(self) -> str:
        """The best few orders as a weighted lattice."""
        return (
            format_plf(self.source.words, Lattice.of_orders(self._orders())) if self.source else ""
        )

    @property
    def trace(self) -> list[str]:
        """Which rule moved what."""
        return list(self._explain())


def reorder(
    source: TreeSource,
    *,
    rules: FilePath | None = None,
    model: Model | FilePath | None = None,
    orders: int = DEFAULT_ORDERS,
) -> Iterator[Preordered]:
    """One result for each sentence, as they arrive. A lattice holds the best `orders`."""
    require_range("orders", orders, 1, MAX_ORDERS)
    if rules is not None and model is None:
        stored, intake, heads = Preordering.read(rules), Intake(unparsed=True), default_head_rules()
        (preorderer, kinds), labels = stored.open(), stored.label_check()
    elif model is not None and rules is None:
        loaded = model if isinstance(model, Model) else load(model)
        preordering = loaded.stored.table("preordering", Preordering | None)
        if preordering is None:
            raise InputError(f"{model} has no pre-orderer; `train --preorder METHOD` makes one")
        preorderer, kinds = preordering.open()[0], tuple(loaded.stored.manifest.reads)
        intake, heads, labels = loaded.intake, loaded.stored.heads, preordering.label_check()
    else:
        raise InputError("give either --rules or --model")

    def one(sentence: Sentence) -> Preordered:
        if sentence.lattice:
            raise InputError(f"{sentence.place}: a lattice cannot be pre-ordered")
        require_kind(sentence, kinds)
        labels.see(sentence.tree, sentence.place)
        if not (tree := heads.mark(sentence.tree)):
            return Preordered(tree, [], sentence.problem and sentence.message)
        later = partial(preorderer.orders, tree, orders), partial(preorderer.explain, tree)
        return Preordered(tree, preorderer.orders(tree, 1)[0][1], "", *later)

    def each(sentences: Iterator[Sentence]) -> Iterator[Preordered]:
        yield from map(one, sentences)
        labels.finish()

    return each(parsed(intake.sentences(source)))
