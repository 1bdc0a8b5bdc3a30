import nltk
import pytest

from tree2str import InputError, as_tree
from tree2str.corpus.bitext import RawBitext, read_bitext
from tree2str.corpus.intake import Intake

TREE = "(S (NN a) (NN b))"


def test_unequal_counts_are_both_given():
    with pytest.raises(InputError, match="has 2 sentences .* has 1"):
        read_bitext([TREE, TREE], ["x"])


def test_swapped_sides(write):
    with pytest.raises(InputError, match="swapped"):
        read_bitext(write("a", "x y\n"), write("b", TREE))


def test_bad_sentences_stop_it_unless_skipped():
    pairs = [TREE, "(S", "", TREE, TREE], ["x", "y", "z", "", "w " * 101]
    with pytest.raises(InputError, match="(?s)--skip-bad.*sentence 2"):
        read_bitext(*pairs)
    bitext = read_bitext(*pairs, skip_bad=True)
    assert bitext.targets == [["x"]]
    assert bitext.set_aside == {"bad": 1, "empty": 2, "too long": 1}


def test_links_stay_with_their_pair():
    bitext = read_bitext([TREE, "", TREE], ["x", "y", "z"], ["1-0 0-0", "", ""])
    assert bitext.links == [[(0, 0), (1, 0)], []]


@pytest.mark.parametrize("line, message", [("0-1", "outside"), ("0:0", "not a link")])
def test_bad_links(line, message):
    with pytest.raises(InputError, match=f"alignment:1: .*{message}"):
        read_bitext([TREE], ["x"], [line])


def test_possible_links_are_links():
    assert read_bitext([TREE], ["x y"], ["0?1 1p0 1-1-P 0-0"]).links == [
        [(0, 0), (0, 1), (1, 0), (1, 1)]
    ]


CONTRACTED = (
    "1-2\tZum\t_\t_\t_\t_\t_\t_\t_\t_\n1\tZu\t_\tADP\t_\t_\t4\tcase\t_\t_\n"
    "2\tdem\t_\tDET\t_\t_\t4\tdet\t_\t_\n3\t10 000\t_\tNUM\t_\t_\t4\tnummod\t_\t_\n"
    "4\tMal\t_\tNOUN\t_\t_\t0\troot\t_\t_\n4.1\tist\t_\tAUX\t_\t_\t_\t_\t_\t_\n\n"
)


@pytest.mark.parametrize(
    "text, words",
    [(CONTRACTED, ["Zum", "10", "000", "Mal"]), ("(S (-NONE- *) (A x) (B -LRB-))\n", ["x", "("])],
)
def test_a_parsed_target_gives_its_written_words(write, text, words):
    for target in (write("b", text * 2), [text] * 2, iter([text] * 2)):
        raw = RawBitext.read([TREE] * 2, target, None, Intake())
        assert raw.targets == [words] * 2
        assert [s.parsed().tree for s in raw.between(1, 2).target_sentences] == [as_tree(text)]


def test_a_target_may_be_tree_objects():
    targets = [as_tree(TREE), nltk.Tree.fromstring(TREE)]
    assert read_bitext([TREE] * 2, targets).targets == [["a", "b"]] * 2


def test_a_text_target_keeps_no_trees():
    assert not RawBitext.read([TREE], ["( x ) y"], None, Intake()).target_sentences


def test_a_bad_target_tree_makes_its_pair_bad(write):
    pairs = [TREE] * 3, write("b", f"{TREE}\n{TREE[:-1]}\n{TREE}\n")
    with pytest.raises(InputError, match="b:2: in the target, unbalanced"):
        read_bitext(*pairs)
    assert read_bitext(*pairs, skip_bad=True).set_aside == {"bad": 1}


def test_text_with_a_parsed_target_is_swapped_only_where_trees_are_needed():
    with pytest.raises(InputError, match="swapped"):
        read_bitext(["x y"], [TREE])
    assert read_bitext(["x y"], [TREE], intake=Intake(unparsed=True)).targets == [["a", "b"]]
