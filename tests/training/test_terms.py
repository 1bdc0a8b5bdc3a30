"""A dictionary, and a glossary that is stored in the model."""

import pytest

import tree2str
from tests.training.test_update import clause, seeing
from tree2str import InputError
from tree2str.align.aligned import Aligned, encode_links
from tree2str.align.hints import with_entries_whole
from tree2str.cli.main import main
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.report.translations import trace_lines

SYSTEMS = ("channel", "fragment", "treelet", "phrase")
ENTRIES = {"toothbrush": "दाँत का ब्रश", "red panda": "लालपांडा", "king": "गधा", "the book": "ग़लत"}


def test_entries_cover_unknown_words_whole_and_lose_to_the_corpus(model):
    taught = model.update(dictionary=ENTRIES)
    found = taught.translate(clause("king", "buys", "toothbrush"))
    assert (found.text, found.warnings) == ("राजा दाँत का ब्रश ख़रीदता है ।", ())
    assert any("dictionary toothbrush" in line for line in trace_lines(0, found))
    panda = clause("panda", thing="shirt").replace("(NN panda)", "(JJ red) (NN panda)")
    assert taught.translate(panda).text == "लालपांडा कमीज़ देखता है ।"
    if model.system != "channel":  # It learns no phrases.
        assert taught.translate(clause("king")).text == seeing("राजा")


def test_the_search_chooses_among_an_entrys_translations(model):
    taught = model.update(dictionary={"monarch": ["अनजान", "राजा"]})
    assert taught.translate(clause("monarch")).text == seeing("राजा")


def test_a_glossary_and_a_correction_outrank_an_entry(model):
    taught = model.update(dictionary={"zebra": "एक"})
    assert taught.translate(clause("zebra"), glossary={"zebra": "दो"}).text == seeing("दो")
    corrected = taught.update([clause("boy", "finds", "zebra")], ["लड़का तीन पाता है ।"])
    assert corrected.translate(clause("zebra")).text == seeing("तीन")
    assert taught.update(dictionary={"zebra": "चार"}).translate(clause("zebra")).words[0] == "चार"


@pytest.mark.parametrize("system", SYSTEMS)
def test_training_with_entries_keeps_them_whole_and_the_order_as_it_was(
    system, demo, write, tmp_path
):
    sources = (demo / "train.ptb").read_text("utf-8").splitlines()[:80]
    targets = (demo / "train.hi").read_text("utf-8").splitlines()[:80]
    sources += [clause(person, "buys", "toothbrush") for person in ("king", "boy", "farmer")]
    targets += [f"{person} दंत कूची ख़रीदता है ।" for person in ("राजा", "लड़का", "किसान")]
    files = [str(write(n, "\n".join(lines))) for n, lines in (("s", sources), ("t", targets))]
    rows = "target\tsource\nदंत कूची\ttoothbrush\n" + "".join(
        f"ख{n} क{n}\tred thing{n}\n" for n in range(300)
    )
    options = "--system", system, "--dictionary", str(write("words.tsv", rows))
    assert main(["train", *files, *options, "-o", str(tmp_path / "model")]) == 0
    model, plain = tree2str.load(tmp_path / "model"), tree2str.train(*files, system=system)
    assert "दंत कूची देखता" in model.translate(clause("teacher", thing="toothbrush")).text
    assert model.summary["training"]["pairs"] == plain.summary["training"]["pairs"]
    if "order" in plain.tables:
        one, other = (
            {(row["head"], row["dependent"]): row["first"] for row in m.table("order")}
            for m in (model, plain)
        )
        assert one == pytest.approx(other, abs=0.02)


def test_entries_guide_alignment():
    sources, targets = ["a b", "b a", "a", "b", "c d"], ["A B", "A B", "A", "B", "X Y"]
    for entries, wanted in (({"c": "X", "d": "Y"}, "X"), ({"c": "Y", "d": "X"}, "Y")):
        trained = tree2str.train(sources, targets, system="phrase", dictionary=entries)
        assert trained.table("translate", "c")[0]["target"] == wanted
        updated = tree2str.train(sources[:4], targets[:4], system="phrase").update(
            sources[4:], targets[4:], dictionary=entries
        )
        assert updated.table("translate", "c")[0]["target"] == wanted


def test_a_half_linked_entry_is_linked_whole():
    source, target = Vocabulary(["my", "toothbrush"]), Vocabulary(["benim", "diş", "fırçam"])
    sides = source.encode([source.words] * 2), target.encode([target.words] * 2)
    aligned = Aligned(*sides, encode_links([[(0, 0), (1, 1)], [(0, 2), (1, 1)]]))
    whole = with_entries_whole(aligned, {"toothbrush": [["diş", "fırçası"]]}, source, target)
    assert whole.links.rows() == [[[0, 0], [1, 1], [1, 2]], [[0, 2], [1, 1]]]


def test_a_swapped_or_empty_dictionary_is_refused(channel, write):
    with pytest.raises(InputError, match="swapped"):
        channel.update(dictionary={"राजा": "king", "किताब": "book"})
    with pytest.raises(InputError, match="no entries"):
        channel.update(dictionary=write("empty.tsv", ""))


def test_a_glossary_travels_with_its_model(folder, write, tmp_path):
    terms = write("g.tsv", "king\tनरेश\nbook\tपोथी\n")
    assert main(["update", str(folder), "--glossary", str(terms), "-o", str(tmp_path / "m")]) == 0
    terms.unlink()
    model = tree2str.load(tmp_path / "m")
    assert model.translate(clause("king")).text == "नरेश पोथी देखता है ।"
    assert model.translate(clause("king"), glossary={"book": "ग्रंथ"}).words[:2] == ("नरेश", "ग्रंथ")
    later = model.update(glossary={"king": "भूप"})
    assert later.translate(clause("king")).words[:2] == ("भूप", "पोथी")


@pytest.fixture(scope="module", params=["channel", "phrase"])
def inflecting(request):
    """A source language with plurals in -ok. `malok` only looks like one."""
    stems = ["bar", "dun", "fel", "gor", "hin", "kap"]
    words = {stem + ending: stem.upper() for stem in stems for ending in ("", "ok")}
    words |= {"mal": "BAD", "malok": "APPLE"}
    sources = [f"(S (N {word}) (V {verb}))" for word in words for verb in "xyz"]
    targets = [f"{text} {verb}" for text in words.values() for verb in "XYZ"]
    glossary = {"delfin": "D", "sea pig": "P", "mal": "M", "tur": "T", "turok": "TT", "pantok": "Q"}
    return tree2str.train(sources, targets, system=request.param, glossary=glossary)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("delfinok", "D"),
        ("seaok pigok", "P"),
        ("turok", "TT"),  # It has an entry of its own.
        ("delfins", "delfins"),  # That is no ending of this language.
        ("malok", "APPLE"),
        ("pant", "pant"),  # A term is not shortened.
    ],
)
def test_a_term_matches_the_forms_that_the_model_has_learned(inflecting, words, wanted):
    leaves = " ".join(f"(N {word})" for word in words.split())
    assert inflecting.translate(f"(S {leaves} (V x))").text == f"{wanted} X"


def test_given_terms_and_entries_are_inflected_too(inflecting, caplog):
    tree = "(S (N yakok) (V x))"
    assert [t.text for (t,) in inflecting.decode([tree], glossary={"yak": "Y"})] == ["Y X"]
    assert "no term" not in caplog.text
    assert inflecting.update(dictionary={"yak": "Y"}).translate(tree).text == "Y X"
