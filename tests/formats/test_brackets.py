import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import bracketed
from tree2str import InputError, as_tree, read_trees, to_nltk
from tree2str.formats.brackets import read_brackets
from tree2str.formats.sentence import parsed
from tree2str.formats.trees import read_sentences

CORE = "(S (NP (NN a)) (VP (VB b)))"
TREE = as_tree(CORE)
SPREAD = "( (S (NP (NN a))\n\t(VP (VB b))))\n"


@pytest.mark.parametrize(
    "text",
    [
        *(f"({root} {CORE})" for root in ("ROOT", "TOP", "S1", "")),
        "(S(NP(NN a))(VP(VB b)))",
        "(S (NP-SBJ-1 (NN a)) (VP=2 (VB b) (NP (-NONE- *T*-1))) (SU /) (X (CODE <p>)))",
        SPREAD,
        "(S\n  (NP (NN a))\n  (VP (VB b))\n)",
        f"  {CORE}  ",
    ],
)
def test_forms_of_one_tree(write, text):
    assert read_trees(write("a", text)) == [TREE]


def test_an_unlabelled_root_with_several_children():
    assert as_tree("( (NN a) (NN b))") == as_tree("(ROOT (NN a) (NN b))")


def test_blank_lines_are_sentences_unless_trees_span_lines(write):
    assert list(map(bool, read_trees(write("a", f"{CORE}\n\n{CORE}\n")))) == [True, False, True]
    assert read_trees(write("a", f"{CORE}\n\n{SPREAD}\n\n{SPREAD}")) == [TREE] * 3


def test_a_pipe_may_deliver_a_tree_in_pieces():
    lines = f"{SPREAD}\n{SPREAD}".splitlines()
    assert [s.parsed().tree for s in read_brackets([[line] for line in lines], "a")] == [TREE] * 2


def test_bracket_names_become_brackets():
    tree = as_tree(r"(NP (-LRB- -LRB-) (NN f-LRB-x-RRB-) (SYM \) (SYM -RSB-))")
    assert tree.words == ("(", "f(x)", "\\", "]")
    assert tree.tags()[0] == "-LRB-"


@pytest.mark.parametrize("mark", ["(())", "()"])
def test_a_failure_mark_is_empty_with_a_warning(write, mark, caplog):
    assert list(map(bool, read_trees(write("a", f"{CORE}\n{mark}\n")))) == [True, False]
    assert "a:2" in caplog.text


@pytest.mark.parametrize(
    "bad", [CORE[:-1], CORE + ")", CORE + CORE, "(NP the cat)", "(NP (-LRB- ())", "(NP (NN))", "hi"]
)
def test_a_bad_line_swallows_no_other(write, bad):
    first, second, blank, third = read_sentences(write("a", f"{CORE}\n{bad}\n\n{CORE}\n"))
    assert first.tree == third.tree == TREE
    assert second.problem and second.place.endswith("a:2")
    assert not blank.problem and not blank.tree


def test_old_mac_line_ends_are_named(write):
    with pytest.raises(InputError, match="lone CR"):
        read_trees(write("a", f"{CORE}\r{CORE}\r"))


def test_plain_text_points_to_parse(write):
    with pytest.raises(InputError, match="a:1: .*plain text.*tree2str parse"):
        list(read_sentences(write("a", "the cat sat .\n( it was late )\n")))


def test_depth_needs_no_recursion_and_has_a_limit():
    deep = as_tree("(X " * 3000 + "a" + ")" * 3000)
    assert as_tree(str(deep)) == deep
    with pytest.raises(InputError, match="limit"):
        as_tree("(X " * 6000 + "a" + ")" * 6000)
    with pytest.raises(InputError, match="limit"):
        as_tree("(X " + "(N a)" * 1001 + ")")


@given(bracketed(8, words=["a", "-LRB-", "\xa0", "\\", "|||"]))
def test_round_trips(tree):
    assert as_tree(str(tree)) == tree
    assert isinstance(to_nltk(tree), nltk.Tree)
    assert as_tree(to_nltk(tree)) == tree


@given(st.lists(st.text("()  aN-\t", max_size=12), max_size=5))
def test_noise_gives_sentences_and_no_exception(lines):
    for sentence in parsed(read_brackets([lines], "a")):
        assert not (sentence.problem and sentence.tree)
        assert as_tree(str(sentence.tree)) == sentence.tree or not sentence.tree


def test_the_treebank_as_published(data):
    trees = read_trees(data / "treebank" / "masc.mrg.xz")
    assert (len(trees), sum(not tree for tree in trees)) == (5846, 484)


@pytest.mark.parametrize(
    "text, good",
    [
        ("(S (NN a)\n  (NN b)\n\n(S (NN c))\n", [False, True]),
        (" (S (NN a) (NN b)\n (S (NN c))\n (S (NN d)))\n", [False, True, False]),
    ],
)
def test_indentation_confines_a_bad_tree(write, text, good):
    assert [not sentence.problem for sentence in read_sentences(write("a", text))] == good
