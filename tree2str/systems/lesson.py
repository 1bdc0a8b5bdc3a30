"""What a system learns from: the corpus as arrays, its links, and somewhere to work."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from tree2str.align.aligned import Aligned
from tree2str.align.grid import Grid
from tree2str.align.models import WordModels
from tree2str.channel.encoding import EncodedTrees
from tree2str.channel.tables import ChannelTables
from tree2str.corpus.bitext import RawBitext
from tree2str.corpus.vocabulary import Vocabularies
from tree2str.order.counterparts import TargetArcs
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers
from tree2str.syntax.heads import HeadRules
from tree2str.syntax.tree import Tree

Result = TypeVar("Result")

#: Fewer shards than this are not worth starting processes for.
LEAST_FOR_PROCESSES = 4
#: With up to so many source words, training is quick and the model small without any short cut.
SMALL_CORPUS = 100_000
#: With more than so many, there is evidence to spare, and training takes every short cut.
LARGE_CORPUS = 2_000_000


class Corpus(NamedTuple):
    """A bitext as arrays, in shards."""

    kind: str  # of its source sentences
    set_aside: Counter[str]
    vocabularies: Vocabularies
    arcs: Arcs
    shapes: Array  # [source token] its case, from `encode_shapes`
    target: Ragged
    links: Ragged | None  # the user's own
    shards: list[Array]  # the pairs of each
    trees: list[Lazy[EncodedTrees]]  # [shard] as the channel model sees them
    encoded: list[Lazy[Any]]  # [shard] what `System.encode` made of it
    pieces: list[Lazy[RawBitext]]  # [shard] as it was read, if the system asks for that
    target_arcs: TargetArcs | None = None  # if the targets came parsed

    @property
    def source(self) -> Ragged:
        return Ragged(self.arcs.starts, self.arcs.words)

    def grids(self) -> list[Lazy[Grid]]:
        def grid_of(pairs: Array) -> Grid:
            return Grid.of(self.source.take(pairs), self.target.take(pairs))

        return [Lazy(partial(grid_of, pairs)) for pairs in self.shards]

    def sources(self) -> Iterator[list[str]]:
        words = self.vocabularies.source.words
        for pairs in self.shards:
            yield from ([words[n] for n in row] for row in self.source.take(pairs).rows())


class Lesson(NamedTuple):
    corpus: Corpus
    aligned: Aligned
    strays: Array  # the keys of the pairs of words whose link is to teach no translation
    channel: ChannelTables
    heads: HeadRules
    stash: Stash
    workers: Workers
    word_models: WordModels
    hints: Array  # the keys of the pairs of words that a dictionary gives


class Addition(NamedTuple):
    """Corrections, with the ids of the model that is to learn them."""

    trees: Sequence[Tree]  # with their heads marked
    aligned: Aligned
    shards: list[Array]  # the pairs of each
    weight: int  # how many pairs each counts for; negative to take back what they taught
    workers: Workers


def start_stage(
    name: str, kind: type[Result], compute: Callable[[], Result], stash: Stash, workers: Workers
) -> Callable[[], Result]:
    """Run a serial stage on a spare thread, unless an earlier run finished it.

    Calling what is returned waits for its result. With no thread to spare it runs now, since later
    stages leave less memory free.
    """
    result = workers.beside(partial(stash.parked, name, kind, compute))
    if workers.jobs == 1:
        result()
    return result
