import pytest

import tree2str
from tree2str import InputError
from tree2str.report.tables import render

TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (PP (IN in) (NP (DT the) (NN house)))) (. .))"
REORDER = "children\torder\treordered\tprobability\n"


@pytest.mark.parametrize("name", ["reorder", "insert", "translate"])
def test_an_unchanged_export_changes_nothing(channel, write, name):
    edited = channel.edit(name, write("t.tsv", "\n".join(render(channel.table(name), "tsv"))))
    assert edited.table(name) == channel.table(name)


def test_an_edited_order_is_renormalised_and_used(channel, write, tmp_path):
    file = write(
        "t.csv", "children;order;reordered;probability\nIN NP;0 1;IN NP;0,5\nIN NP;1 0;NP IN;0\n"
    )
    channel.edit("reorder", file).save(tmp_path / "new")
    edited = tree2str.load(tmp_path / "new")
    assert [row["probability"] for row in edited.table("reorder", "IN NP")] == pytest.approx([1, 0])
    assert "में घर" in edited.translate(TREE).text and "घर में" in channel.translate(TREE).text


def test_a_new_translation(channel, write):
    file = write("t.tsv", "source\ttarget\tprobability\nhouse\tघर\t0\nHouse\t'=मकान\t1\n")
    assert "=मकान" in channel.edit("translate", file).translate(TREE).words


def test_an_inserted_word_can_be_forbidden(channel, write):
    file = write("t.tsv", "parent\tlabel\tside\tword\tprobability\n\t\t\tहै\t0\n")
    assert "है" in channel.translate(TREE).words
    assert "है" not in channel.edit("insert", file).translate(TREE).words


@pytest.mark.parametrize(
    "row, message",
    [
        ("IN NP\t0 1\t\t1.5", "t:2: '1.5' is not a probability"),
        ("IN NP\t0 0\t\t1", "t:2: .*not an order"),
        ("IN NP\t0 1\tNP IN\t1", "t:2: .*does not give"),
        ("IN XP\t0 1\t\t1", "t:2: .*no node"),
        ("IN NP\t0 1\t\t0\nIN NP\t1 0\t\t0", "no probability at all"),
    ],
)
def test_bad_rows(channel, write, row, message):
    with pytest.raises(InputError, match=message):
        channel.edit("reorder", write("t", REORDER + row))


def test_it_says_when_fragments_override(folders, write, caplog):
    tree2str.load(folders / "fragment").edit("reorder", write("t", REORDER + "IN NP\t0 1\t\t1"))
    assert "fragments override" in caplog.text and "'IN NP'" in caplog.text


def test_two_models_side_by_side(channel, write):
    other = channel.edit("reorder", write("t", REORDER + "IN NP\t0 1\t\t1\nIN NP\t1 0\t\t0"))
    table = channel.table("reorder", against=other)
    assert [row["children"] for row in table[:2]] == [["IN", "NP"]] * 2
    assert abs(table[0]["difference"]) > 0.95 and table[2]["difference"] == 0
    assert max(row["other_probability"] for row in table[:2]) == pytest.approx(1)
    assert f"{channel.name}  count  model 2" in next(render(table, "table"))


def test_a_word_s_places_can_be_exported_but_not_changed(channel, write):
    word = next(row["word"] for row in channel.table("insert") if row["word"])
    table = channel.table("insert", word)
    own, *places = table
    assert own["parent"] is None and {row["word"] for row in places} == {word}
    assert sum(row["probability"] for row in places) == pytest.approx(1, abs=0.05)
    same = channel.edit("insert", write("same.tsv", "\n".join(render(table, "tsv"))))
    assert same.table("insert", word)[0] == own
    places[0]["probability"] /= 2
    with pytest.raises(tree2str.InputError, match="cannot be changed"):
        channel.edit("insert", write("changed.tsv", "\n".join(render(table, "tsv"))))
