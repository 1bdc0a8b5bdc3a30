from collections import Counter

import tree2str
from tree2str.cli.main import main
from tree2str.report.tables import columns, render


def test_equal_labels_are_told_apart_and_a_part_names_its_head():
    trees = ["(NP (NNP a) (NNP b))", "(NP (DT c) (JJ d) (CD e) (VBN f) (NN g))"] * 3
    model = tree2str.train(trees, ["B A", "C D E F G"] * 3, system="channel", jobs=1)
    text = "\n".join(render(model.table("reorder", "NNP"), "table"))
    assert "NNP₂ NNP₁" in text and text.count("NNP₁ NNP₂") == 2
    assert model.table("reorder", "DT")[0]["children"] == ["DT", "JJ", "CD", "@NN"]


def test_translate_opens_with_a_few_rows_for_each_word(capsys, tmp_path):
    targets = [f"T{n % 8}" for n in range(40)]
    model = tree2str.train(["(S (DT the))"] * 40, targets, system="channel", jobs=1)
    model.save(tmp_path)
    lengths = Counter()
    for query in ([], ["the"]):
        main(["inspect", str(tmp_path), "translate", *query])
        lengths[bool(query)] = capsys.readouterr().out.count(" T")
    assert lengths == {False: 3, True: 8}


def test_only_a_fragment_model_says_that_its_rules_order_most_nodes(folder, capsys):
    main(["inspect", str(folder), "reorder"])
    assert ("not this table" in capsys.readouterr().out) == (folder.name == "fragment")


def test_columns_go_by_a_terminal_s_cells_and_show_control_characters():
    rows = [["日本", "007"], ["\x01", "1e3"], ["\x1b[2J", "1"]]
    assert columns(rows, numeric=1) == ["日本  007", "␁     1e3", "␛[2J    1"]
