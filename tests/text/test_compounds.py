from itertools import product

import pytest

import tree2str
from tree2str.text.compound_learning import learn_compounds
from tree2str.text.compounds import CompoundRules, Splitter, without_loose_ties

STUFFS = {"wood": "Holz", "stone": "Stein", "wedding": "Hochzeit", "glass": "Glas"}
THINGS = {"bench": "Bank", "house": "Haus", "table": "Tisch", "tower": "Turm"}
UNSEEN = ("wedding", "tower")


def corpus():
    pairs = [(f"We see {a}.", f"Wir sehen {b}.") for a, b in (STUFFS | THINGS).items()] * 12
    for stuff, thing in set(product(STUFFS, THINGS)) - {UNSEEN}:
        compound = STUFFS[stuff] + ("s" if stuff == "wedding" else "") + THINGS[thing].lower()
        pairs += [(f"We see {stuff} {thing}.", f"Wir sehen {compound}.")] * 3
    return tuple(map(list, zip(*sorted(pairs), strict=True)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compounds") / "model"
    options = {"system": "phrase", "tokenize": "de", "tokenize_source": "en", "jobs": 1}
    tree2str.train(*corpus(), **options).save(folder)
    return tree2str.load(folder)


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("We see wedding tower.", "Wir sehen Hochzeitsturm."),
        ("WE SEE WEDDING TOWER.", "WIR SEHEN HOCHZEITSTURM."),
        ("We see <b>wedding</b> tower.", "Wir sehen <b>Hochzeits</b>turm."),
    ],
)
def test_a_compound_that_the_corpus_lacks_is_written_as_one_word(model, source, written):
    best = model.translate(source)
    assert model.detokenize(best) == written
    assert best.text == written.replace(".", " .")


def test_a_compound_is_one_word_to_align_tokenize_and_explain(model):
    source, target = "We see wedding tower.", "Wir sehen Hochzeitsturm."
    assert len(model.tokenize(target)) == 4
    assert [j for i, j in model.align(source, target) if i in (2, 3, 4)] == [2, 2, 3]
    assert model.align(source, model.translate(source).words) == model.align(source, target)
    assert model.explain(source, target).verdict == "best"


def test_a_term_is_not_swallowed_by_a_modifier(model):
    best = model.translate("We see wood tower.", glossary={"tower": "Turm"})
    assert model.detokenize(best) == "Wir sehen Holz Turm."


def test_words_that_only_look_like_compounds_stay_whole():
    sources, targets = corpus()
    lines = [target.rstrip(".").split() for target in targets]
    assert "Hochzeits" in learn_compounds(lines, sources, THINGS.values()).modifiers
    unrelated = [source if len(source.split()) == 3 else "We see it." for source in sources]
    assert learn_compounds(lines, unrelated, THINGS.values()) == CompoundRules()


def test_a_common_compound_and_an_unknown_head_stay_whole():
    splitter = Splitter(CompoundRules(["Holz"], whole=["Holzhaus"]), ["Haus", "Bank"])
    words = ["Holzbank", "Holzhaus", "Holzweg", "HOLZBANK"]
    assert splitter.split(words) == ["Holz‿", "Bank", *words[1:]]


@pytest.mark.parametrize("after", [["."], ["und"], ["12"], ["IBM"], []])
def test_a_modifier_with_no_head_stands_alone(after):
    assert without_loose_ties(["Holz‿", *after], apart=()) == ["Holz", *after]
