import pytest

from tree2str import InputError, as_tree
from tree2str.formats.sentence import Sentence
from tree2str.preorder.methods import Preordering
from tree2str.syntax.building import from_heads
from tree2str.syntax.clauses import default_clause_rules

PENN = "(S (NP (NN dog)) (VP (VBZ barks)))"


def dependencies(*relations):
    """A verb with a dependent for each relation."""
    count = len(relations)
    tags = ["VERB", *["NOUN"] * count]
    return from_heads("w" * (count + 1), tags, [-1, *[0] * count], ["root", *relations])


def fit(rules, *trees):
    stored = Preordering("mine", rules) if "->" in rules else Preordering.read(rules)
    stored.require_fit(Sentence(as_tree(tree), "a:1") for tree in trees)


@pytest.mark.parametrize(
    "rules, tree, cause",
    [
        ("en-ja", PENN.lower(), "has the Penn Treebank's labels in lower case"),
        ("de-en", dependencies("sb", "oa", "cc", "punct"), "for Universal .* has TIGER's"),
        ("de-en", PENN, "has the Penn Treebank's labels"),
        ("en-hi", dependencies("SBJ", "P"), "CoNLL 2008"),
        ("en-ja", dependencies("su", "obj1", "mod", "vc"), r"other labels \(.*obj1"),
        ("TAGS : JJ NN -> 2 1", PENN.lower(), "upper and lower case"),
        ("GN : ADJ NOM -> 2 1", PENN, "the labels ADJ, GN, NOM"),
    ],
)
def test_rules_for_another_set_are_refused(rules, tree, cause):
    with pytest.raises(InputError, match=cause):
        fit(rules, tree)


@pytest.mark.parametrize(
    "rules, trees",
    [
        ("PP : IN NP -> 2 1", ["(INTJ (UH oh))"]),
        ("de-en", [dependencies(), dependencies("obl:tmod", "det")]),
        ("_ : ^ oa -> swap", [dependencies("sb")]),
        ("_ : ^VERB _ -> swap", [dependencies("su", "obj1", "mod", "vc")]),
        ("_ : ^ _ -> swap", [PENN.lower()]),
        ("GN : ADJ NOM -> 2 1", ["(A (B c))"] * 300 + ["(GN (B c))"]),
    ],
)
def test_rules_that_merely_do_not_fire_pass(caplog, rules, trees):
    fit(rules, *trees)
    assert not caplog.text


def test_the_shipped_clause_rules_name_the_other_set():
    with pytest.raises(InputError, match="clauses.txt .*TIGER"):
        default_clause_rules().label_check().see(dependencies("sb", "oc"), "a:1")
