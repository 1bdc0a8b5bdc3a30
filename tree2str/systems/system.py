"""What a translation system declares. The rest of the package knows a system only through this."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from types import NoneType
from typing import Any, ClassVar

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.formats.sentence import Pending
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.errors import require_range
from tree2str.store.stored import StoredModel
from tree2str.syntax.transforms import step_names
from tree2str.syntax.tree import PARSED, Tree
from tree2str.systems.lesson import Addition, Lesson
from tree2str.systems.listing import Listing
from tree2str.systems.searcher import Searcher


@dataclass(frozen=True, kw_only=True)
class System(ABC):
    """The class says what a system is. An instance's fields are its options for one training.

    Every model also gets word models, the channel tables, language models and guesses for unknown
    words; `systems/common.py` reads them.
    """

    name: ClassVar[str]
    #: The kinds of sentence that it can be trained on.
    reads: ClassVar[tuple[str, ...]] = PARSED
    #: Each of its searcher's features, with its weight before tuning.
    weights: ClassVar[Mapping[str, float]]
    #: What those of its features measure that `systems/meanings.py` does not list.
    meanings: ClassVar[Mapping[str, str]] = {}
    beam: ClassVar[int] = 100
    #: The options of decoding that it takes, besides those that every system does.
    search_options: ClassVar[tuple[str, ...]] = ()
    #: Whether unknown words are only copied, and get no other guesses.
    copy_only: ClassVar[bool] = False
    #: Whether its rules may be adapted: given other endings, and scored by dev's orthography.
    adapts: ClassVar[bool] = False
    #: What `inspect` and the report show, by name.
    tables: ClassVar[Mapping[str, Listing]]
    #: The channel tables that it decodes with, and that are therefore worth editing.
    editable: ClassVar[tuple[str, ...]] = ("translate",)
    #: What it calls the rules that override those tables, if it has any.
    rule_name: ClassVar[str] = ""
    #: Above so many source words, the iterations of the channel model's EM see only a sample.
    samples_above: ClassVar[float] = math.inf
    #: The type of what `encode` gives.
    encoding: ClassVar[type] = NoneType
    #: How the names of its arrays start that only people read. A cluster is not sent them.
    unsearched: ClassVar[tuple[str, ...]] = ()

    transforms: str = "collapse"  # of the trees that the channel model describes
    iterations: int = 6  # of the channel model's EM

    def __post_init__(self) -> None:
        step_names(self.transforms)
        require_range("iterations", self.iterations, 1)

    # Training

    def settings(self) -> dict[str, Any]:
        """The options that have an effect, for the manifest."""
        return asdict(self)

    def inputs(self) -> Iterator[str]:
        """All that its learning depends on, besides the corpus. A run resumes if it is the same."""
        yield repr(self)

    @property
    def kinds(self) -> tuple[str, ...]:
        """Those of `reads` that it can use with these options."""
        return self.reads

    @property
    def trains_channel(self) -> bool:
        """Whether the channel model is trained. If not, the HMM links the corpus alone."""
        return True

    @property
    def rereads_corpus(self) -> bool:
        """Whether `learn` needs `Corpus.pieces`, which keep the text in memory."""
        return False

    def require_fit(self, sentences: Iterable[Pending]) -> None:
        """Refuse, before the long work, a corpus that its options do not suit."""
        return None

    def encode(self, trees: Sequence[Tree], words: Ragged, labels: Vocabulary) -> Any:
        """Its own arrays for a shard's trees, with a method `renumbered(words, labels)`."""
        return None

    def learn(self, lesson: Lesson) -> dict[str, Any]:
        """Its own tables, by the names to store them under. One may replace a common table."""
        return {}

    # A stored model

    @classmethod
    @abstractmethod
    def searcher(cls, stored: StoredModel) -> Searcher: ...

    @classmethod
    def features(cls, arrays: Mapping[str, Array]) -> tuple[str, ...]:
        """Its searcher's, in a model with these arrays. An earlier format may have others."""
        return tuple(cls.weights)

    @classmethod
    def constraints(cls, stored: StoredModel, options: Mapping[str, Any]) -> Any:
        """Its `search_options` that were given, checked and put in the form its searcher takes."""
        return None

    @classmethod
    def update(cls, stored: StoredModel, addition: Addition) -> dict[str, Any]:
        """Those of its own tables that corrections change. The common ones are changed for it.

        The vocabularies may have grown, so an id can lie beyond a table that is left as it was.
        """
        return {}

    @classmethod
    def forget(cls, stored: StoredModel, words: Array) -> dict[str, Any]:
        """Those of its own tables that change if these source words were never seen."""
        return {}

    @classmethod
    def phrase_counts(cls, stored: StoredModel, phrases: Ragged) -> Array:
        """How often it has learned each row of source words as a whole."""
        return np.zeros(phrases.size)

    @classmethod
    def upgrade(cls, arrays: Mapping[str, Array], version: int) -> Mapping[str, Array]:
        """The arrays of a model of an earlier format, with its own as they are stored today."""
        return arrays
