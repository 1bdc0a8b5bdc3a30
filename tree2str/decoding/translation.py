"""What decoding gives: a sentence, its score, and the steps that made it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from tree2str.decoding.review import Rating, Review, WordWarning
from tree2str.display.drawing import Drawing, draw_alignment, draw_tree
from tree2str.display.markup import escape
from tree2str.display.stages import STAGES, Words, stage_tree
from tree2str.formats.links import Links
from tree2str.runtime.errors import require_choice
from tree2str.search.derivation import Step, links_of
from tree2str.syntax.tree import Tree
from tree2str.text.spacing import closed_up


@dataclass(frozen=True)
class Translation:
    """A target sentence. `str` gives its text."""

    words: tuple[str, ...] = ()
    score: float = 0.0
    features: dict[str, float] = field(default_factory=dict)
    source: Tree = field(default=Tree(), repr=False)
    problem: str = ""  # why the source could not be read, with its file and line
    rank: int = 0  # its place in the search's own list, from 0
    reranked_by: tuple[str, ...] = ()  # the features that the reranker added
    remembered: str = ""  # the correction that it repeats, as that was written
    _find_steps: Callable[[], list[Step]] = field(default=list, repr=False, compare=False)
    _find_review: Callable[[], Review] = field(default=Review, repr=False, compare=False)

    @property
    def text(self) -> str:
        """Its words, where the parts of a compound are written as one."""
        return closed_up(self.words)

    def __str__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, Any]:
        """A copy holds its steps and review, since the model that finds them stays behind."""
        fields = {name: value for name, value in self.__dict__.items() if name != "review"}
        return fields | {
            "_find_steps": partial(list, self.steps),
            "_find_review": partial(Review, self.warnings, partial(Rating, *self.review.rate())),
        }

    @cached_property
    def review(self) -> Review:
        return self._find_review()

    @property
    def warnings(self) -> tuple[WordWarning, ...]:
        """Words that are guessed, copied, dropped or rest on one link, and changed numbers."""
        return self.review.warnings

    @property
    def confidence(self) -> float:
        """The chrF, from 0 to 1, that translations like this one scored on dev."""
        return self.review.confidence

    @cached_property
    def steps(self) -> list[Step]:
        """Its derivation, from the root down."""
        return self._find_steps()

    @cached_property
    def links(self) -> Links:
        """(source position, target position) for each link of the rules that made it."""
        return links_of(self.steps)

    def drawing(self, stage: str = "translated") -> Drawing:
        """The tree when parsed, reordered, inserted or translated; or the alignment."""
        require_choice("stage", stage, (*STAGES, "alignment"))
        if stage == "alignment":
            return draw_alignment(
                *Words(self.steps).rows(self.source.words, self.words), self.links
            )
        return draw_tree(stage_tree(self.source, self.steps, stage))

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.text)}</p>{self.drawing().svg}"
