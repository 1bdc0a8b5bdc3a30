import json
import random
import re
from xml.etree import ElementTree

import pytest

import tree2str
from tree2str.cli.main import main
from tree2str.report.latex import escape
from tree2str.report.tables import render
from tree2str.syntax.building import from_heads
from tree2str.training import cases

ODD = "<b>&\\x_%"
NOUNS, VERBS = [f"n{n}" for n in range(14)] + [ODD], [f"v{n}" for n in range(8)]


def corpus(main_ov, relation="obj", size=500):
    """A language that drops "the", has adjectives first 70% of the time, and fronts "what".

    Objects come before the verb in subordinate clauses, and in main clauses if `main_ov`.
    """
    draw, trees, targets = random.Random(1), [], []
    for _ in range(size):
        (subject, one, other), (verb, inner) = draw.sample(NOUNS, 3), draw.sample(VERBS, 2)
        adjective = f"a{draw.randrange(6)}"
        one = "what" if draw.random() < 0.1 else one
        words = [adjective, subject, verb, "the", one]
        tags, heads = ["ADJ", "NOUN", "VERB", "DET", "NOUN"], [1, 2, -1, 4, 2]
        relations = ["amod", "nsubj", "root", "det", relation]
        target = [adjective, subject] if draw.random() < 0.7 else [subject, adjective]
        if one == "what":
            target = [one, *target, verb]
        else:
            target += [one, verb] if main_ov else [verb, one]
        if draw.random() < 0.4:
            words, tags, heads = words + [inner, other], tags + ["VERB", "NOUN"], heads + [2, 5]
            relations, target = relations + ["advcl", relation], target + [other, inner]
        trees.append(from_heads(words, tags, heads, relations))
        targets.append([f"T{word}" for word in target])
    return trees, targets


@pytest.fixture(scope="module")
def mixed():
    return tree2str.train(*corpus(main_ov=False), system="treelet", jobs=1)


@pytest.fixture(scope="module")
def final():
    return tree2str.train(*corpus(True, relation="dobj"), system="channel", jobs=1)


def firsts(table, column):
    return {row[column]: row["first"] for row in table}


def test_a_mixed_order_is_found_within_its_interval(mixed):
    (row,) = mixed.table("order", "NOUN amod")
    assert row["first"] == pytest.approx(0.7, abs=0.06) and row["low"] < 0.7 < row["high"]
    assert row["count"] == row["coverage"] * 500 > 450 and not row["thin"]


def test_a_dropped_word_has_no_order(mixed):
    table = mixed.table("order", "det")
    assert not table and "None of the 500 cases" in table.notes[0]


def test_by_tells_main_from_subordinate_clauses(mixed):
    table = mixed.table("order", "obj word!=what", by="head-relation")
    assert firsts(table, "head_relation") == pytest.approx({"root": 0, "advcl": 1}, abs=0.02)
    assert firsts(mixed.table("order", "obj", by="length"), "length")["1"] > 0.98
    assert firsts(mixed.table("order", "obj", by="tag,word"), "word")["what"] > 0.95


def test_words_and_sisters(mixed):
    (row,) = mixed.table("order", "What")
    assert (row["head"], row["dependent"], row["word"]) == ("*", "obj", "what")
    (row,) = mixed.table("order", "obj nsubj what")
    assert row["sister"] == "nsubj" and row["first"] > 0.95
    assert mixed.table("order", "nsubj obj")[0]["first"] == pytest.approx(0.9, abs=0.04)


def test_obj_is_one_query_in_every_scheme(final, folders):
    assert firsts(final.table("order", "obj"), "dependent") == pytest.approx({"obj": 1}, abs=0.01)
    for system in ("channel", "fragment", "treelet"):
        model = tree2str.load(folders / system)
        (row,) = model.table("order", "VERB obj")
        assert (row["head"], row["dependent"]) == ("VERB", "obj") and row["first"] > 0.95
        assert model.table("order", "IN NP/PP")[0]["low"] > 0.9
    with pytest.raises(tree2str.InputError, match="Ask for 'NP/PP'"):
        model.table("order", "NOUN case")


def test_a_tag_s_beginning_is_not_taken_for_a_relation_s():
    trees = [f"(VP (VBZ v{n % 3}) (NP (VBN p{n % 4}) (NN n{n % 5})))" for n in range(60)]
    targets = [f"p{n % 4} n{n % 5} v{n % 3}" for n in range(60)]
    (row,) = tree2str.train(trees, targets, system="channel", jobs=1).table("order", "VB* NP/VP")
    assert row["head"] == "VB*" and row["first"] > 0.95


def test_the_treelet_reorder_table_agrees(mixed):
    before = [row for row in mixed.table("reorder") if row["place"] == "before"]
    assert {(r["head"], r["relation"]): r["probability"] for r in before} == pytest.approx(
        {(r["head"], r["dependent"]): r["first"] for r in mixed.table("order")}
    )


def test_examples_show_both_orders_with_the_right_words(mixed):
    (row,) = mixed.table("order", "amod", examples=corpus(False, size=60), jobs=1)
    orders = []
    for example in row["examples"]:
        places = [example["target_parts"].index(part) for part in (1, 0)]
        assert example["source_parts"][:2] == [1, 0]
        assert [example["target"][j] for j in places] == [f"T{w}" for w in example["source"][:2]]
        orders.append(places[0] < places[1])
    assert orders == [True] * 3 + [False] * 3


def test_many_models_are_all_compared(mixed, final, folders, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, model in {"a": mixed, "b": final, "c": mixed}.items():
        model.save(name)
    main(["inspect", "a", "order", "amod", "--against", "b", "--against", "c", "--format", "json"])
    assert [row["model"] for row in json.loads(capsys.readouterr().out)] == ["a", "b", "c"]
    main(["inspect", "a", "order", "--against", "b", "c"])
    assert capsys.readouterr().out.split()[:5] == ["head", "dependent", "a", "b", "c"]
    row = mixed.table("translate", "n1", against=[final, mixed])[0]
    assert row["other2_count"] == row["count"]
    assert row["difference"] == row["probability"] - row["other_probability"]


def test_exports_keep_words_as_text(mixed):
    table = mixed.table("order", "obj", by="word")
    plot = ElementTree.fromstring("".join(render(table, "svg")))
    assert f"* obj {ODD}" in [element.text for element in plot]
    latex = "\n".join(render(table, "latex"))
    assert r"{*} & obj & \textless{}b\textgreater{}\&\textbackslash{}x\_\% &" in latex
    assert escape("[a]--₂") == r"{[}a]-{}-\textsubscript{2}"


def test_a_figure_on_few_cases_is_marked(mixed):
    lines = list(render(mixed.table("order", "amod a1 head-word=n1"), "table"))
    assert re.search(r"\? \d\.\d\d ", lines[1]) and lines[-1].startswith("? marks")
    assert "?" not in "".join(render(mixed.table("order", "amod"), "table"))


def test_the_treelet_reorder_table_marks_the_same_figures():
    model = tree2str.train(*corpus(True, size=30), system="treelet", jobs=1)
    thin = {(row["head"], row["dependent"]) for row in model.table("order") if row["thin"]}
    lines = list(render(model.table("reorder"), "table"))
    marked = {tuple(line.split()[:2]) for line in lines if " ? " in line and line[0] != " "}
    assert marked == thin and 0 < len(thin) < len(model.table("order"))


def test_a_large_corpus_keeps_a_sample_of_its_cases(monkeypatch):
    monkeypatch.setattr(cases, "MOST_WORDS", 1000)
    table = tree2str.train(*corpus(True), system="channel", jobs=1).table("order", "obj")
    assert table[0]["cases"] < 300 and table[0]["first"] > 0.98
    assert re.fullmatch(r"The counts are of 1\d\d of the 500 pairs.", table.notes[0])


def test_a_parsed_target_gives_evidence_for_words_too_rare_to_link():
    sources, targets = [], []
    for n in range(120):
        verb, noun = f"v{n % 5}", f"n{n % 4}" if n < 60 else f"rare{n}"
        sources.append(from_heads([verb, noun], ["VERB", "NOUN"], [-1, 0], ["root", "dobj"]))
        targets.append(from_heads([f"T{noun}", f"T{verb}"], ["N", "V"], [1, -1], ["obj", "root"]))
    (plain,), (parsed,) = (
        tree2str.train(sources, side, system="channel", jobs=1).table("order", "obj")
        for side in ([tree.words for tree in targets], targets)
    )
    assert plain["count"] <= 60 and parsed["count"] == 120 and parsed["first"] > 0.98


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["order", "--by", "colour"], "choose from word"),
        (["order", "obj length=3"], "choose from 1, 2-3"),
        (["order", "king queen"], r"write king|queen"),
        (["reorder", "--by", "word"], "--by divides"),
        (["reorder", "--format", "svg"], "only the order table"),
        (["translate", "--examples", "a", "b"], "not translate"),
        (["--format", "latex"], "name a table"),
    ],
)
def test_mistakes_are_named(folders, arguments, message, capsys):
    assert main(["inspect", str(folders / "channel"), *arguments]) == 1
    assert message in capsys.readouterr().err


def test_a_model_without_trees_has_no_profile(folders):
    with pytest.raises(tree2str.InputError, match="without trees"):
        tree2str.load(folders / "phrase").table("order")
