import pytest

from tree2str import InputError
from tree2str.corpus.bitext import read_bitext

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
