"""Small random problems that several tests draw."""

from itertools import combinations

from hypothesis import strategies as st

from tree2str.formats.trees import as_tree
from tree2str.syntax.building import from_heads
from tree2str.syntax.zones import Wall, Zones

seeds = st.integers(0, 2**32 - 1)


def bracketed(max_leaves=4, max_width=4, words="abc"):
    leaves = st.builds("({} {})".format, st.sampled_from("NV"), st.sampled_from(words))

    def phrases(children):
        bodies = st.lists(children, min_size=1, max_size=max_width).map(" ".join)
        return st.builds("({} {})".format, st.sampled_from(["NP", "VP"]), bodies)

    return st.recursive(leaves, phrases, max_leaves=max_leaves).map(as_tree)


@st.composite
def dependency_trees(draw, max_words=5):
    """Any tree over the words, crossing arcs included."""
    order = draw(st.permutations(range(draw(st.integers(1, max_words)))))
    heads = [-1] * len(order)
    for rank, word in enumerate(order[1:], 1):
        heads[word] = order[draw(st.integers(0, rank - 1))]
    words = [draw(st.sampled_from("abc")) for _ in order]
    relations = ["root" if head < 0 else draw(st.sampled_from(["obj", "det"])) for head in heads]
    return from_heads(words, ["X"] * len(words), heads, relations)


def sentences(size=4, max_length=6, **options):
    return st.lists(st.lists(st.integers(0, size - 1), max_size=max_length), **options)


@st.composite
def zones(draw, length):
    """Nested zones over so many words, with walls inside and outside them."""
    bounds = st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)
    found = Zones().adding(map(tuple, draw(st.lists(bounds, max_size=3))))
    walls = []
    for position in draw(st.lists(st.integers(0, length), max_size=2, unique=True)):
        around = [(a, b) for a, b in found.spans if a < position < b] + [(0, length)]
        start, end = min(around, key=lambda span: span[1] - span[0])
        walls.append(Wall(start, position, end))
    return found._replace(walls=tuple(walls)).moved(int)


def respects(order, marks):
    ranks = {word: rank for rank, word in enumerate(order)}
    places = [sorted(ranks[word] for word in range(*span)) for span in marks.spans]
    return all(own[-1] - own[0] < len(own) for own in places) and all(
        ranks[a] < ranks[b]
        for start, position, end in marks.walls
        for a in range(start, position)
        for b in range(position, end)
    )


def is_itg(order):
    """Whether an order avoids the two patterns that no bracketing gives (Wu 1997)."""
    return not any(c < a < d < b or b < d < a < c for a, b, c, d in combinations(order, 4))
