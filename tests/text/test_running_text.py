"""A model of running text, from training to what it writes."""

import pickle
from itertools import product

import pytest

import tree2str
from tree2str.syntax.building import flat_tree

NOUNS = {"dog": "köpek", "goat": "keçi", "cow": "inek", "bird": "kuş"}
COLOURS = {"brown": "kahverengi", "young": "genç", "red": "kırmızı"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pairs = [("Today the TV sleeps here.", "Bugün televizyon burada uyuyor.")] * 3
    for (noun, isim), (colour, renk) in product(NOUNS.items(), COLOURS.items()):
        pairs += [
            (f"{colour.title()} {noun} sleeps here.", f"{renk.title()} {isim} burada uyuyor."),
            (f"Today {noun} doesn't sleep.", f"Bugün {isim} uyumuyor."),
            (f"Today {colour} {noun} eats.", f"Bugün {renk} {isim} yiyor."),
        ]
    for name in ("Ali", "Ece", "Ayşe"):
        pairs += [(f"Today {name} eats.", f"Bugün {name} yiyor.")]
        pairs += [
            (f"Today {name}'s {n} eats.", f"Bugün {name}'nin {i} yiyor.") for n, i in NOUNS.items()
        ]
    folder = tmp_path_factory.mktemp("running") / "model"
    sources, targets = map(list, zip(*pairs, strict=True))
    options = {"tokenize": "tur", "tokenize_source": "en-GB", "lm_text": targets[:3]}
    tree2str.train(sources, targets, system="phrase", output=folder, **options)
    return tree2str.load(folder)


@pytest.mark.parametrize(
    "source, wanted",
    [
        ("Cow sleeps here.", "İnek burada uyuyor."),
        ("Today Emre's goat eats.", "Bugün Emre'nin keçi yiyor."),
        ("Today Emre’s\u00a0goat eats.", "Bugün Emre'nin keçi yiyor."),
        ("Today {name}’s goat eats.", "Bugün {name}'nin keçi yiyor."),
        ("Red cow doesn’t sleep.", "Kırmızı inek uyumuyor."),
        ("RED COW EATS.", "KIRMIZI İNEK YİYOR."),
        ("Red Cow Sleeps Here", "Kırmızı İnek Burada Uyuyor"),
        ("Today RED cow eats.", "Bugün KIRMIZI inek yiyor."),
        ("Today the TV sleeps here.", "Bugün televizyon burada uyuyor."),
        ("Today Dr Brown eats.", "Bugün Dr Brown yiyor."),
        ("Today Brown cow eats.", "Bugün kahverengi inek yiyor."),
        ("red cow eats", "kırmızı inek yiyor"),
        ("Red cow", "Kırmızı inek"),
    ],
)
def test_what_it_writes(model, source, wanted):
    assert model.detokenize(model.translate(source)) == wanted


def test_plain_tokens_have_their_capital_too(model):
    assert model.translate("Cow doesn't sleep.").text == "İnek uyumuyor ."
    assert model.summary["tokenizer"] == "tr"


def test_a_label_loses_a_stop_that_the_search_gave_it(model):
    translation = model.translate("red cow", glossary={"cow": "inek."})
    assert translation.words[-1] == "." and model.detokenize(translation) == "kırmızı inek"


def test_a_term_is_divided_as_the_source_is(model):
    glossary = {"Emre's goat": "Ece'nin Tekesi"}
    translation = model.translate("Today Emre’s goat eats.", glossary=glossary)
    assert model.detokenize(translation) == "Bugün Ece'nin Tekesi yiyor."


@pytest.mark.parametrize("term", ["C++", ".NET", "C#", "keçi(ler)", "a:b", "Dr. med.", "<b>a</b>"])
def test_a_term_is_written_as_it_was_given(model, term):
    translation = model.translate("Today red goat eats.", glossary={"goat": term})
    assert model.detokenize(translation) == f"Bugün kırmızı {term} yiyor."


def test_a_lone_surrogate_is_copied_like_any_unknown_character(model):
    assert "\udce9" in model.translate("Today \udce9 eats. Red cow eats.").words


def test_a_clitic_leans_on_a_placeholder_as_on_a_word():
    targets = ["L'ami et un ami.", "L'arbre et un arbre."] * 3
    sources = ["The friend and a friend.", "The tree and a tree."] * 3
    model = tree2str.train(sources, targets, system="phrase", tokenize="fr", tokenize_source="en")
    assert model.tokenize("(l'⬚), '⬚'") == ["(", "l'", "⬚", ")", ",", "'", "⬚", "'"]


@pytest.fixture(scope="module")
def coloured():
    """Its corpus is large enough for each colour to be learned as a mark."""
    names = ("Ali", "Ece", "Emre", "Can", "Su")
    pairs = [
        (f"Today {name} sees {colour} {noun}.", f"Bugün {name} {renk} {isim} görüyor.")
        for (noun, isim), (colour, renk), name in product(NOUNS.items(), COLOURS.items(), names)
    ]
    pairs += [(f"Today Dr {name} eats.", f"Bugün Dr {name} yiyor.") for name in names] * 4
    options = {"system": "phrase", "tokenize": "tr", "tokenize_source": "en"}
    return tree2str.train(*map(list, zip(*pairs, strict=True)), **options)


def test_a_name_is_not_missed_as_the_common_word_that_it_spells(coloured):
    translation = coloured.translate("Today Dr Brown eats.")
    assert [(w.kind, w.word) for w in translation.warnings] == [("copied", "Brown")]


def test_tokenize_gives_the_models_words(model):
    line = "İnek  Emre’nin ."
    words = pickle.loads(pickle.dumps(model)).tokenize(line)
    assert words == ["inek", "Emre", "'nin", "."]
    assert model.detokenize(words) == line
    assert model.detokenize(list(map(str, words))) == "İnek Emre'nin."


def test_dev_is_divided_as_the_bitext_is():
    sources, targets = ["It's a dog.", "It's a cat, Al."] * 3, ["Ein Hund.", "Ein Kater, Al."] * 3
    options = {"system": "phrase", "tokenize": "de", "tokenize_source": "en"}
    model = tree2str.train(sources, targets, dev=(sources, targets), **options)
    assert max(model.summary["tuning"]["scores"]) == pytest.approx(100)


def test_a_model_of_tokenised_text_writes_running_text_by_its_vocabulary():
    model = tree2str.train(["water , Al"] * 3, ["l' eau , Al"] * 3, system="phrase")
    assert model.detokenize(model.translate("water , Al")) == "l'eau, Al"
    assert model.detokenize(model.translate("Water , Al")) == "L'eau, Al"
    assert model.tokenize("l’eau, Al") == ["l'", "eau", ",", "Al"]


@pytest.mark.parametrize("name, wanted", [("Blue Hill", "Blue Goat"), ("Blau Berg", "blau Ziege")])
def test_names_stay_as_they_are_if_the_corpus_leaves_them(name, wanted):
    """A word is common if nine of its uses in ten are in lower case."""
    pairs = [("We saw Blue Hill.", f"Wir sahen {name}.")] * 12
    pairs += [("We saw blue.", "Wir sahen blau."), ("We saw hill.", "Wir sahen Berg.")] * 130
    pairs += [("We saw goat.", "Wir sahen Ziege.")] * 20
    options = {"system": "phrase", "tokenize": "de", "tokenize_source": "en"}
    model = tree2str.train(*map(list, zip(*pairs, strict=True)), **options)
    assert model.translate("We saw Blue Goat.").text.lower() == f"wir sahen {wanted} .".lower()
    assert model.translate("We saw Goat.").text == "Wir sahen Ziege ."


@pytest.mark.parametrize(
    ("source", "written"),
    [("Today , dog eats .", "Bugün, köpek yiyor."), ("Today , , dog .", "Bugün,, köpek yiyor,.")],
)
def test_a_comma_before_another_mark_is_left_out_unless_the_source_has_one(model, source, written):
    words = ("Bugün", ",", ",", "köpek", "yiyor", ",", ".")
    translation = tree2str.Translation(words, source=flat_tree(source.split()))
    assert model.detokenize(translation) == written
