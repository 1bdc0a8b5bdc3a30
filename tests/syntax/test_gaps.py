import pytest

import tree2str
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.gaps import fill_gaps, word_classes

LABELS = ["dobj", "pobj", "ccomp", "xcomp"]
#: Words 2 to 4 of a question, as form/tag/head/relation. Heads count from 1.
ASKS = "did/VBD/4/aux she/PRP/4/nsubj {}/VB/0/root"


def filled(text):
    """Each word's head word and relation."""
    words, tags, heads, relations = zip(*(word.split("/") for word in text.split()), strict=True)
    heads = [int(head) - 1 for head in heads]
    heads, relations = fill_gaps(words, tags, heads, relations, word_classes("en", LABELS))
    return {word: (words[h], r) for word, h, r in zip(words, heads, relations, strict=True)}


@pytest.mark.parametrize(
    "fronted, verb, rest, expected",
    [
        ("what/WP/4/dobj", "testify", "we/PRP/6/nsubj hid/VBD/4/ccomp", ("hid", "dobj")),
        ("who/WP/4/dobj", "say", "rang/VBD/4/ccomp", ("rang", "nsubj")),
        ("who/WP/4/dep", "say", "was/VBD/6/auxpass hurt/VBN/4/ccomp", ("hurt", "nsubjpass")),
        ("who/WP/4/dobj", "say", "we/PRP/6/nsubj sat/VBD/4/ccomp by/IN/6/prep", ("by", "pobj")),
        ("who/WP/4/dep", "think", "I/PRP/6/nsubj was/VBD/4/ccomp", ("was", "attr")),
        ("where/WRB/4/advmod", "say", "we/PRP/6/nsubj met/VBD/4/ccomp", ("met", "advmod")),
        ("when/WRB/4/advmod", "think", "we/PRP/6/nsubj met/VBD/4/ccomp", ("met", "advmod")),
        ("who/WP/4/dobj", "try", "to/TO/6/aux ring/VB/4/xcomp", ("ring", "dobj")),
        # These have no gap, or two readings.
        ("when/WRB/4/advmod", "say", "we/PRP/6/nsubj met/VBD/4/ccomp", ("say", "advmod")),
        ("who/WP/4/dobj", "warn", "we/PRP/6/nsubj knew/VBD/4/ccomp", ("warn", "dobj")),
        ("who/WP/4/dobj", "want", "to/TO/6/aux ring/VB/4/xcomp", ("want", "dobj")),
        ("who/WP/4/dobj", "hear", "singing/VBG/4/xcomp", ("hear", "dobj")),
        ("what/WP/4/dobj", "say", "if/IN/7/mark we/PRP/7/nsubj won/VBD/4/ccomp", ("say", "dobj")),
        ("what/WP/4/dobj", "say", ",/,/4/punct I/PRP/7/nsubj ask/VBP/4/ccomp", ("say", "dobj")),
        ("what/WP/4/dobj", "say", "we/PRP/6/nsubj hid/VBD/4/ccomp it/PRP/6/dobj", ("say", "dobj")),
    ],
)
def test_a_question_word_moves_only_to_a_clear_gap(fronted, verb, rest, expected):
    assert filled(f"{fronted} {ASKS.format(verb)} {rest}")[fronted.split("/")[0]] == expected


def test_the_object_that_was_there_becomes_the_receiver():
    rest = "we/PRP/6/nsubj lent/VBD/4/ccomp him/PRP/6/dobj"
    found = filled(f"what/WP/4/dobj {ASKS.format('say')} {rest}")
    assert (found["what"], found["him"]) == (("lent", "dobj"), ("lent", "dative"))


def test_a_hearer_stops_at_its_own_verb():
    rest = "we/PRP/6/nsubj told/VBD/4/ccomp it/PRP/8/nsubj rained/VBD/6/ccomp"
    assert filled(f"who/WP/4/dobj {ASKS.format('think')} {rest}")["who"] == ("told", "dobj")


def test_a_misparsed_free_relative_is_left_alone():
    text = "what/WP/3/dobj he/PRP/3/nsubj thought/VBD/0/root mattered/VBD/3/ccomp"
    assert filled(text)["what"] == ("thought", "dobj")


def test_other_languages_and_label_sets_are_left_alone():
    assert word_classes("de", LABELS) is None
    assert word_classes("en", ["obj", "obl", "ccomp", "xcomp"]) is None


def test_parse_attaches_a_whole_phrase_across_two_clauses():
    pytest.importorskip("en_core_web_sm")
    (tree,) = tree2str.parse(["Which boat did Ann say that Bob thought that the sailor painted?"])
    heads, relations = arcs(tree)
    assert (heads[0], tree.words[heads[1]], relations[1]) == (1, "painted", "dobj")
