"""Small random problems that several tests draw."""

from hypothesis import strategies as st

from tree2str.corpus.trees import as_tree
from tree2str.syntax.building import from_heads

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
