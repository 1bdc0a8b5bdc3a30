"""Parsed targets, forced translations, running text and unfitting side files, end to end."""

import pytest

import tree2str
from tree2str import InputError
from tree2str.api.clauses import mark_clauses

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN book))) (. .))"
BOOK = "the king buys the book ."
HINDI = "राजा किताब ख़रीदता है ।"


@pytest.fixture(scope="module")
def phrase(folders):
    return tree2str.load(folders / "phrase")


def as_trees(path):
    lines = path.read_text("utf-8").splitlines()
    return ["(S" + "".join(f" (W {word})" for word in line.split()) + ")" for line in lines]


def test_a_parsed_target_is_as_good_as_its_text(phrase, demo, write):
    source, text = demo / "test.ptb", demo / "test.hi"
    trees = write("hi.ptb", "\n".join(as_trees(text)))
    models = [tree2str.train(source, target, system="phrase") for target in (text, trees)]
    assert models[0].summary["inputs"] == models[1].summary["inputs"]
    assert list(phrase.align_all(source, trees)) == list(phrase.align_all(source, text))


def test_a_bad_tree_in_any_reference_stops_tuning():
    with pytest.raises(InputError, match="in the target, unbalanced"):
        tree2str.train([TREE] * 2, [HINDI] * 2, dev=([TREE] * 2, [HINDI] * 2, [TREE, TREE[:-1]]))


def test_markup_forces_its_words_over_the_glossary(phrase):
    line = 'the <np translation="X Y"> king </np> buys the book .'
    assert phrase.translate(line, markup=True).text == HINDI.replace("राजा", "X Y")
    found = phrase.translate(line, markup=True, glossary={"the king": "Q", "book": "Z"})
    assert found.text == HINDI.replace("राजा", "X Y").replace("किताब", "Z")


@pytest.mark.parametrize("opening", ['"the king,"', "&quot; the &apos; king", "the k@@ i@@ ng"])
def test_a_forced_span_stays_on_its_words_when_others_are_respelt(phrase, opening):
    found = phrase.translate(f'{opening} <v translation="X">buys</v> the book', markup=True)
    assert "X" in found.words and "किताब" in found.words and "ख़रीदता" not in found.words


def test_running_text_is_translated_as_its_tokens_but_aligned_as_written(phrase):
    assert phrase.translate("The king buys the book.").text == HINDI
    assert max(source for source, _ in phrase.align("the king buys the book.", HINDI)) <= 4


def test_a_language_model_of_other_words_is_refused(write):
    arpa = write("lm", "\\data\\\n\\1-grams:\n-1 राजा\n-1 x\n\\end\\\n")
    with pytest.raises(InputError, match="covers only 25%"):
        tree2str.train([TREE], [HINDI], lm=arpa)


@pytest.mark.parametrize(
    "run",
    [
        lambda tree, _: list(tree2str.reorder([tree], rules="en-ja")),
        lambda tree, _: list(mark_clauses([tree])),
        lambda tree, _: tree2str.train([tree], [HINDI], preorder="en-hi"),
        lambda tree, model: model.translate(tree, clauses="finite"),
    ],
    ids=["preorder", "clauses", "train", "decode"],
)
def test_rules_for_other_labels_are_refused(phrase, run):
    with pytest.raises(InputError, match="in lower case"):
        run(TREE.lower(), phrase)


def test_own_rules_that_name_nothing_in_the_input_get_a_warning(write, caplog):
    (found,) = tree2str.reorder([TREE], rules=write("r", "GN : ADJ NOM -> 2 1"))
    assert str(found) == BOOK and "match no label" in caplog.text
