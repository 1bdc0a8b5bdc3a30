import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import bracketed, dependency_trees
from tree2str import InputError, as_tree
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.heads import HeadRules, default_head_rules
from tree2str.syntax.transforms import Transforms, factor, step_names

TREE = "(S (NP (PRP he)) (VP (VBZ sees) (NP (DT the) (NN cat))) (. .))"


def transformed(tree, names):
    return Transforms(step_names(names), default_head_rules()).apply(tree)


@pytest.mark.parametrize(
    "names, expected",
    [
        ("none", TREE),
        ("collapse", TREE),
        ("flatten", "(S (NP (PRP he)) (VBZ sees) (NP (DT the) (NN cat)) (. .))"),
        ("paper", "(VBZ (PRP (PRP he)) (VBZ sees) (NN (DT the) (NN cat)) (. .))"),
    ],
)
def test_shapes(names, expected):
    assert str(transformed(as_tree(TREE), names)) == f"(ROOT {expected})"


def test_collapse_keeps_the_top_of_a_chain():
    tree = as_tree("(SBAR (S (VP (TO to) (VB go))))")
    assert str(transformed(tree, "collapse")) == "(ROOT (SBAR (TO to) (VB go)))"


def test_wide_nodes_are_factored_around_the_head():
    tree = as_tree("(VP (RB a) (RB b) (VB c) (NP (NN d)) (PP (IN e)) (. .))")
    assert str(factor(transformed(tree, "none"), 4, {"."})) == (
        "(ROOT (VP (RB a) (@VB (RB b) (VB c) (NP (NN d))) (PP (IN e)) (. .)))"
    )


@given(
    bracketed(20, 12) | dependency_trees(12),
    st.sampled_from(["none", "paper", "collapse,flatten"]),
)
def test_transformed_nodes_keep_the_words_and_map_back(tree, names):
    result = factor(transformed(tree, names), 4, set())
    assert max(len(node.children) for node in result.nodes) <= 4
    assert result.covered()[-1] == list(range(len(tree.words)))
    for node, covered in zip(result.nodes, result.covered(), strict=True):
        assert set(covered) <= set(tree.covered()[node.origin])


def test_head_rules_give_arcs():
    heads, relations = arcs(transformed(as_tree(TREE), "none"))
    assert heads == [1, -1, 3, 1, 1]
    assert relations == ["NP/S", "root", "DT/NP", "NP/VP", "./S"]


def test_a_bad_head_rule_names_its_line():
    with pytest.raises(InputError, match="mine:2"):
        HeadRules("S left VP\nNP sideways NN", "mine")
