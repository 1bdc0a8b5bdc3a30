"""Parts of a sentence that reordering must respect."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class Wall(NamedTuple):
    """Among the words from `start` up to `end`, those before `position` are translated first."""

    start: int
    position: int
    end: int


class Clause(NamedTuple):
    start: int
    end: int
    finite: bool


class Zones(NamedTuple):
    """A zone stays whole but may move. Zones nest, and a wall holds within its own zone."""

    spans: tuple[tuple[int, int], ...] = ()  # (start, end)
    walls: tuple[Wall, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.spans or self.walls)

    def adding(self, spans: Iterable[tuple[int, int]]) -> "Zones":
        """With those of the spans that neither a zone nor a wall cuts."""
        kept = list(dict.fromkeys(self.spans))
        for start, end in spans:
            cut = any(a < start < b < end or start < a < end < b for a, b in kept) or any(
                wall.start <= start < wall.position < end <= wall.end for wall in self.walls
            )
            if not cut and (start, end) not in kept:
                kept.append((start, end))
        return self._replace(spans=tuple(kept))

    def moved(self, place: Callable[[int], int]) -> "Zones":
        """After words were split or joined. place(boundary) never falls."""
        spans = ((place(start), place(end)) for start, end in self.spans)
        walls = (Wall(*map(place, wall)) for wall in self.walls)
        return Zones(
            tuple(span for span in spans if span[0] < span[1]),
            tuple(wall for wall in walls if wall.start < wall.position < wall.end),
        )

    def mend(self, order: Sequence[int]) -> list[int]:
        """The nearest thing to an order of the words that respects the zones and walls.

        From the smallest zone outwards, the words and inner zones of each become one block.
        """
        ranks = {word: rank for rank, word in enumerate(order)}
        blocks = {word: [word] for word in order}  # by their first source position
        for start, end in sorted({*self.spans, (0, len(order))}, key=lambda s: s[1] - s[0]):
            walls = [wall.position for wall in self.walls if (wall.start, wall.end) == (start, end)]
            keyed = []
            for first in range(start, end):
                if block := blocks.pop(first, None):
                    walls_before = sum(position <= first for position in walls)
                    mean_rank = sum(ranks[word] for word in block) / len(block)
                    keyed.append((walls_before, mean_rank, block))
            blocks[start] = [word for *_, block in sorted(keyed) for word in block]
        return blocks[0]

    def reordered(self, order: Sequence[int]) -> "Zones":
        """The same zones and walls, once the words stand in an order that respects them."""
        ranks = {word: rank for rank, word in enumerate(order)}

        def shift(start: int, end: int) -> int:
            return min(ranks[word] for word in range(start, end)) - start

        return Zones(
            tuple((a + shift(a, b), b + shift(a, b)) for a, b in self.spans),
            tuple(Wall(*(at + shift(w.start, w.end) for at in w)) for w in self.walls),
        )
