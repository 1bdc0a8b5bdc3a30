import json

import pytest

import tree2str
from tree2str.cli.main import main
from tree2str.systems.meanings import MEANINGS

BOOK = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (JJ red) (NN book))) (. .))"
HINDI = "राजा लाल किताब ख़रीदता है ।"


def test_each_entry_of_a_list_is_found_again_with_at_least_its_score(model):
    entries = model.nbest(BOOK, 25, beam=20)
    for entry in entries:
        why = model.explain(BOOK, entry.words, beam=20)
        assert why.forced.words == entry.words == tuple(why.forced.steps[0].output)
        assert why.score >= entry.score - 1e-3 and why.best == entries[0]
        assert (why.verdict == "best") == (entry is entries[0])
        gains = sum(difference.gain for difference in why.differences)
        assert gains == pytest.approx(why.score - why.best_score, abs=0.05)


def test_the_forced_score_is_that_of_an_exhaustive_search(model):
    tree = "(S (NP (NN king)) (VP (VBZ buys) (NP (NN book))))"
    for entry in model.nbest(tree, 15, beam=20_000):
        why = model.explain(tree, entry.words, beam=20_000)
        assert why.score == pytest.approx(entry.score, abs=1e-3)
        assert why.verdict in ("best", "model")


def test_what_a_narrow_beam_loses_is_the_searchs_fault(channel):
    channel.weights = channel.weights | {"reorder": -0.1}  # Only the language models know better.
    narrow, wide = (channel.translate(BOOK, beam=beam) for beam in (1, 1000))
    why = channel.explain(BOOK, wide.text, beam=1)
    assert (why.verdict, why.best.text) == ("search", narrow.text)
    assert why.score == pytest.approx(wide.score, abs=1e-3) and why.score > why.best_score


def test_a_worse_order_parts_at_its_node_and_the_reorder_table_decides(channel):
    why = channel.explain(BOOK, "राजा ख़रीदता है लाल किताब ।")
    own, rival = why.parting()
    assert why.verdict == "model" and why.score < why.best_score
    assert [(s.place.label, s.template) for s in own if s.kind == "reorder"] == [("VP", [0, 1])]
    assert [(s.place.label, s.template) for s in rival if s.kind == "reorder"] == [("VP", [1, 0])]
    assert {d.feature: d.gain for d in why.differences}["reorder"] < 0


def test_missing_words_are_named_with_the_nearest_translation(model):
    why = model.explain(BOOK, "सम्राट लाल किताब ख़रीदता है गाता ।")
    assert (why.verdict, why.score) == ("unreachable", None)
    assert (why.missing, why.unseen) == (("सम्राट", "गाता"), ("सम्राट",))
    assert "लाल किताब ख़रीदता है" in why.nearest.text


def test_the_nearest_is_nearer_than_the_output(channel):
    why = channel.explain(BOOK, "राजा ख़रीदता है लाल किताब । सम्राट")
    assert (why.best.text, why.nearest.text) == (HINDI, "राजा ख़रीदता है लाल किताब ।")


def test_an_order_that_the_tree_forbids_names_its_node(channel):
    why = channel.explain(BOOK, "लाल राजा किताब ख़रीदता है ।")
    assert (why.verdict, why.missing) == ("unreachable", ())
    assert why.splits == (("NP", "the red book", "king", "NN"),)


def test_a_glossary_and_a_reranker_count(channel):
    terms = {"red book": "पोथी"}
    assert channel.explain(BOOK, "राजा पोथी ख़रीदता है ।", glossary=terms).verdict == "best"
    assert channel.explain(BOOK, HINDI, glossary=terms).missing == ("लाल", "किताब")
    channel.add_feature(lambda entry: entry.text == HINDI, -1000.0, "usual")
    why = channel.explain(BOOK, HINDI)
    assert (why.verdict, why.differences[0].feature) == ("model", "usual")
    assert why.differences[0].gain == -1000


def test_every_feature_has_a_meaning(model):
    assert set(model.weights) <= set(MEANINGS)


def test_the_command_gives_a_line_for_each_pair_and_a_summary(folders, write, capsys):
    trees = write("in", f"{BOOK}\n(S (\n{BOOK}\n{BOOK}\n")
    targets = write("mine", f"{HINDI}\nx\nसम्राट ।\n\n")
    command = ["explain", str(folders / "fragment"), str(trees), str(targets)]
    assert main([*command, "--format", "json"]) == 1
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [line["verdict"] for line in lines] == ["best", None, "unreachable", None]
    assert lines[0]["score"] == lines[0]["best_score"] and "in:2" in lines[1]["problem"]
    main(command)
    summary = " ".join(capsys.readouterr().out.split("Verdicts of 2 pair(s):")[1].split())
    assert "best 1 50%" in summary and "Commonest missing words: सम्राट (1)" in summary


def test_a_pair_past_the_limit_is_refused(channel):
    with pytest.raises(tree2str.InputError, match="at most 200 words"):
        channel.explain(BOOK, ["है"] * 201)
