import pytest

from tree2str.corpus.bitext import read_bitext
from tree2str.corpus.intake import Intake
from tree2str.text.preprocessing import restored, restored_batches


@pytest.mark.parametrize(
    "line, expected",
    [
        ("l&apos; eau &#91; &amp;lt; &#124;", "l' eau [ &lt; |"),
        ("Was@@ s@@ er da@@", "Wasser da"),
        ("▁Was ser ▁ da", "Wasser da"),
        ("well @-@ known l&ap@@ os;", "well-known l'"),
    ],
)
def test_each_is_undone_and_named(line, expected, caplog):
    assert restored([line, line], "a.txt") == [expected, expected]
    assert "a.txt has" in caplog.text


@pytest.mark.parametrize(
    "lines", [["a &amp; b", "it's"], ["@@", "a @@ b"], ["a@@ b", *["c"] * 30], ["a ▁ b"]]
)
def test_odd_tokens_stay_ordinary_words(lines, caplog):
    assert restored(lines, "a.txt") == lines and not caplog.text


def test_what_one_batch_shows_holds_for_the_next():
    batches = [["a@@ b"], ["c@@ d", *["e"] * 30]]
    assert [lines[0] for lines in restored_batches(batches, "a.txt")] == ["ab", "cd"]


def test_both_sides_of_a_bitext_are_restored_unless_links_count_their_words():
    pair, intake = (["it &apos;s wa@@ ter"], ["l&apos; e@@ au"]), Intake(unparsed=True)
    bitext = read_bitext(*pair, intake=intake)
    assert (bitext.trees[0].words, bitext.targets) == (("it", "'s", "water"), [["l'", "eau"]])
    linked = read_bitext(*pair, ["3-2"], intake=intake)
    assert (linked.targets, linked.links) == ([["l'", "e@@", "au"]], [[(3, 2)]])


def test_escapes_in_trees_are_named(caplog):
    read_bitext(["(S (NN it) (VB &apos;s))"], ["a"])
    assert "&apos;s" in caplog.text
