import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import bracketed, dependency_trees
from tree2str import InputError
from tree2str.decoding.terms import with_spans_merged
from tree2str.formats.trees import as_tree
from tree2str.lexicon.glossary import Glossary
from tree2str.lexicon.terms import find_terms
from tree2str.report.tables import render
from tree2str.syntax.heads import default_head_rules

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (JJ Red) (NN book))) (. .))"


def test_terms_are_forced_and_ordered_by_the_model(model, write):
    glossary = write("g.tsv", "red book\tलाल पोथी\nred\tसुर्ख़\nKing\tमहाराज\n")
    assert model.translate(TREE, glossary=glossary).text == "महाराज लाल पोथी ख़रीदता है ।"
    for entry in model.nbest(TREE, 20, glossary={"king buys": "X Y"}):
        assert entry.text.count("X Y") == 1 and "राजा" not in entry.words


def test_a_term_is_found_however_it_is_divided(channel):
    tree = "(S (NP (NNP COVID) (HYPH -) (CD 19)) (VP (VBZ sleeps)) (. .))"
    assert "Z" in channel.translate(tree, glossary={"covid-19": "Z"}).words
    assert "Z" not in channel.translate(TREE, glossary={"theking": "Z"}).words


@pytest.mark.parametrize("text", ["a\tb\nc\td\ne\n", "a\tb\nc\td\nA\tz\n"])
def test_a_bad_row_is_named(channel, write, text):
    with pytest.raises(InputError, match="g:3"):
        channel.translate(TREE, glossary=write("g", text))


@given(bracketed(8) | dependency_trees(8), st.sampled_from(["a b", "a a", "b c a", "c"]))
def test_merging_keeps_a_whole_tree(tree, term):
    spans = [match.span for match in find_terms(tree.words, [Glossary({term: "x"}, list).terms])]
    merged, starts = with_spans_merged(default_head_rules().mark(tree), spans)
    forced = [starts.index(span.start) for span in spans]
    assert " ".join(merged.words) == " ".join(tree.words)
    assert [n for n, word in enumerate(merged.words) if word == term] == forced
    assert merged.covered()[-1] == list(range(len(merged.words)))
    assert set(default_head_rules().mark(merged).head_words()) == set(range(len(merged.words)))


def terms_of(path):
    tree = default_head_rules().mark(as_tree(TREE))
    found = find_terms(tree.words, [Glossary(path, list).terms])
    starts = with_spans_merged(tree, [match.span for match in found])[1]
    return {starts.index(match.span.start): match.translations[0] for match in found}


@pytest.mark.parametrize(
    "text",
    [
        "# Glossary, by me\n# more\n# and more\nking\tK\nbook\tB\ta note, with a comma\n",
        "\ufefftarget\tsource\nK\tking\nB\tbook\n",
        "My terms\nNote;Translation;Term\nx;K;king\n;B;book\n",
        "id,English,Hindi\n1,king,K\n2,book,B\n",
    ],
)
def test_glossaries_as_people_keep_them(write, text):
    assert terms_of(write("g.txt", text)) == {1: ["K"], 5: ["B"]}


def test_a_glossary_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["king", "K", "a note"], ["book", "B"]):
        book.active.append(row)
    book.save(tmp_path / "g.xlsx")
    assert terms_of(tmp_path / "g.xlsx") == {1: ["K"], 5: ["B"]}


def test_a_glossary_that_matches_nothing_is_named(channel, caplog):
    list(channel.decode([TREE], glossary={"king": "K"}))
    assert "no term" not in caplog.text
    list(channel.decode([TREE], glossary={"K": "king"}))
    assert "no term of the glossary occurs" in caplog.text


def test_an_exported_table_has_a_byte_order_mark_and_is_a_glossary(channel, write):
    text = "\n".join(render(channel.table("translate", "king", top=1), "tsv"))
    assert text.startswith("\ufeffsource\t")
    assert terms_of(write("g.tsv", text)) == {1: ["राजा"]}
