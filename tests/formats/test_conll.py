import networkx
import pytest
from hypothesis import given

from tests.strategies import dependency_trees
from tree2str import InputError, as_tree, read_trees, to_networkx
from tree2str.formats.trees import read_sentences


def rows(*words):
    return "".join(
        f"{n}\t{form}\t_\tX\t_\t_\t{head}\t{'dep' if head else 'root'}\t_\t_\n"
        for n, (form, head) in enumerate(words, 1)
    )


GOOD = rows(("a", 2), ("b", 0))


@pytest.mark.parametrize(
    "text",
    [
        GOOD + "\n\n",
        GOOD[:-1],
        "# text = ab\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n"
        + GOOD
        + "2.1\tc\t_\t_\t_\t_\t_\t_\t_\t_\n",
        GOOD.replace("\t_\t_\n", "\n").replace("root", "ROOT"),
        GOOD.replace("X\t_", "_\tX"),
        GOOD.replace("\t", " "),
    ],
)
def test_forms_of_one_tree(write, text):
    assert read_trees(write("a", text)) == [as_tree(GOOD)]


def test_crossing_arcs_several_roots_and_spaces():
    tree = as_tree(rows(("New York", 3), ("b", 0), ("c", 2), ("#", 0), ("_", 1)))
    assert tree.words == ("New York", "b", "c", "#", "_")
    assert [0, 2, 4] in tree.covered()
    assert sorted(to_networkx(tree).edges) == [(1, 5), (2, 3), (3, 1)]


def test_comments_alone_are_an_empty_sentence(write):
    assert list(map(bool, read_trees(write("a", f"# a\n\n{GOOD}\n# b\n")))) == [False, True, False]


@pytest.mark.parametrize(
    "bad, message",
    [
        (rows(("x", 2), ("y", 1), ("z", 0)), "a:4: a cycle .*'x y'"),
        (rows(("x", 0), ("y", 7)), "a:4: the head of 'y' is 7"),
        (rows(("x", 0)) + "2\ty\t_\n", "a:5: '2 y _' has 3 columns"),
        (rows(("x", "_")), "a:4: the head of 'x'"),
        (GOOD + GOOD, "a:6: .*blank line"),
    ],
)
def test_a_bad_sentence_is_named_and_harms_no_other(write, bad, message):
    path = write("a", f"{GOOD}\n{bad}\n{GOOD}")
    assert [bool(sentence.tree) for sentence in read_sentences(path)] == [True, False, True]
    with pytest.raises(InputError, match=message):
        read_trees(path)


@given(dependency_trees(8))
def test_networkx_round_trip(tree):
    assert networkx.is_arborescence(to_networkx(tree))
    assert as_tree(to_networkx(tree)) == tree
