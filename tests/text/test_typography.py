import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tree2str.corpus.vocabulary import fold
from tree2str.text.showing import Shown
from tree2str.text.typography import with_known_quotes


@pytest.mark.parametrize(
    "styles",
    ["n't N’T n‘t nʼt n`t n´t", '" “ ” „ « »', "- – — -- −", "... …", "re-do re‑do re‐do"],
)
def test_styles_are_looked_up_alike(styles):
    assert len(set(map(fold, styles.split()))) == 1
    assert fold(styles).count(" ") == styles.count(" ")


@pytest.mark.parametrize("line", ['" a " b " c "', "“ a ” b „ c “", "`` a '' b « c »"])
def test_quotes_take_the_style_that_training_met_first(line):
    penn = with_known_quotes(line.split(), {"``": 0, "''": 1, '"': 2})
    assert " ".join(penn) == "`` a '' b `` c ''"
    straight = with_known_quotes(line.split(), {'"': 0, "``": 1, "''": 2})
    assert " ".join(map(fold, straight)) == '" a " b " c "'


@pytest.mark.parametrize(
    "line, words",
    [
        ("“I don’t”—she\u00a0said…\u200b", '"I don\'t" -- she said...'),
        ("It fell - to −5 in 1990–95", "It fell -- to -5 in 1990-95"),
        ("THE DOG ISN’T HERE", "The dog isn't here"),
        ("A Dog Runs in the NATO Park Today", "A dog runs in the NATO park today"),
        ("New York City", "New York City"),
        ("a ⌗-year lease", "a 12 - year lease"),
    ],
)
def test_what_a_parser_is_shown(line, words):
    assert Shown.of(line).text.split() == words.split()


@given(st.text("aİB ’“…—–-`'\u00a01⌗", max_size=15))
def test_shown_words_lead_back_to_the_written_ones(line):
    shown = Shown.of(line)
    written, _ = shown.written(shown.text.split())
    assert "".join(written) == "".join(line.split())


def test_trees_translate_alike_in_any_type():
    tree = "(S (Q {}) (N dogs) (V do) (R n{}t) (V bark) (Q {}))".format
    model = tree2str.train(
        [tree("``", "'", "''")] * 4,
        ["< kukur bhukdaina >"] * 4,
        alignment=["0-0 1-1 2-2 3-2 4-2 5-3"] * 4,
    )
    for marks in (("“", "’", "”"), ('"', "'", '"')):
        assert model.translate(tree(*marks)).text == "< kukur bhukdaina >"


def test_a_parser_gives_one_tree_for_any_type_and_keeps_the_spelling():
    pytest.importorskip("en_core_web_sm")
    plain, typeset = tree2str.parse(['"We can\'t go" - he said.', "“We can’t\u00a0go”—he said."])
    assert plain.nodes == typeset.nodes
    assert " ".join(typeset.words) == "“ We ca n’t go ” — he said ."


def test_a_typeset_clitic_that_a_parser_mislabelled_gets_its_usual_labels():
    rows = "1\tdo\t_\tAUX\tVB\t_\t3\taux\t_\t_\n2\t{}\t_\t{}\t{}\t_\t3\t{}\t_\t_\n"
    tree = (rows + "3\tgo\t_\tVERB\tVB\t_\t0\troot\t_\t_").format
    usual = tree("n't", "PART", "RB", "neg")
    model = tree2str.train([usual] * 10, ["mat jao"] * 10)
    mended = model.translate(tree("n’t", "PRON", "PRP", "nsubj")).source
    wanted = tree2str.as_tree(usual)
    assert (mended.nodes, mended.fine_tags) == (wanted.nodes, wanted.fine_tags)
    assert mended.words[1] == "n’t"
