"""Damaged copies of good files give a result or an error of ours, and never anything else."""

import json
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tree2str
from tree2str import Tree2StrError
from tree2str.corpus.bitext import read_bitext
from tree2str.formats.sheets import read_sheet
from tree2str.formats.trees import read_sentences
from tree2str.lm.arpa import read_arpa

TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps)) (. .))"
BRACKETS = f"( (S (NP-SBJ (-NONE- *))\n\t(VP (VB go))))\n\n{TREE}\n(())\n"
CONLL = "# a\n1-2\tab\t_\n1\ta\t_\tX\t_\t_\t2\tdet\t_\t_\n2\tb\t_\tX\t_\t_\t0\troot\t_\t_\n\n" * 2
ARPA = (
    "\\data\\\nngram 1=3\nngram 2=1\nngram 3=1\n\\1-grams:\n-1 a -0.5\n-99 <s> -1\n-0.3 </s>\n"
    "\\2-grams:\n-0.2 a a -0.1\n\\3-grams:\n-0.1 <s> a b\n\\end\\\n"
)
PIECES = [
    *'()\t\n\r -_#0129."\\,{}:',
    "\xa0",
    "٣",
    "²",
    "nan",
    "1e999",
    "-inf",
    "ROOT",
    "null",
    "[]",
]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from([*PIECES, "", text[start // 2 : start]]))
        text = text[:start] + piece + text[start + draw(st.integers(0, 6)) :]
    return text


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    def scratch(text):
        path.write_bytes(text.encode())
        return path

    path = tmp_path_factory.mktemp("fuzz") / "file"
    return scratch


@pytest.fixture(scope="module")
def models(folders, dependency_model):
    return {"constituency": tree2str.load(folders / "fragment"), "dependency": dependency_model}


@settings(max_examples=400)
@given(damaged(BRACKETS) | damaged(CONLL))
def test_trees_that_are_read_can_be_translated(scratch, models, text):
    with suppress(Tree2StrError):
        for sentence in read_sentences(scratch(text)):
            assert sentence.tree.covered()[-1:] in ([], [list(range(len(sentence.tree.words)))])
            models[sentence.tree.kind].translate(sentence.tree, beam=2)


@settings(max_examples=400)
@given(damaged(ARPA))
def test_a_language_model_that_is_read_scores_finitely(scratch, text):
    with suppress(Tree2StrError):
        assert abs(read_arpa(scratch(text))[0].score([0, 0, 1, -1, 0])) < 1e4


@settings(max_examples=200)
@given(damaged("0-0 1-1 2-0"))
def test_links_that_are_read_lie_inside_the_pair(scratch, text):
    with suppress(Tree2StrError):
        (links,) = read_bitext([TREE], ["a b"], scratch(text)).links
        assert all(0 <= i < 3 and 0 <= j < 2 for i, j in links)


@settings(max_examples=200)
@given(damaged('a,b\n"c, ""d""",e\n') | damaged("a\tb\nc\td\n"), st.sampled_from(["ab", "12"]))
def test_sheet_rows_have_the_wanted_cells(scratch, text, columns):
    with suppress(Tree2StrError):
        assert all(len(row.cells) == 2 for row in read_sheet(scratch(text), columns))


@pytest.fixture(scope="module")
def stored(folders, tmp_path_factory):
    folder = shutil.copytree(folders / "channel", tmp_path_factory.mktemp("fuzz") / "model")
    return folder, (folder / "manifest.json").read_text()


@settings(max_examples=200)
@given(st.data())
def test_a_manifest_that_loads_names_the_same_arrays(stored, data):
    folder, text = stored
    (folder / "manifest.json").write_bytes((changed := data.draw(damaged(text))).encode())
    with suppress(tree2str.ModelError):
        tree2str.load(folder).translate(TREE, beam=2)
        assert json.loads(changed)["arrays"] == json.loads(text)["arrays"]


@settings(max_examples=100)
@given(st.data())
def test_a_changed_array_header_is_caught_or_harmless(stored, data):
    folder, text = stored
    (folder / "manifest.json").write_text(text)
    expected = tree2str.load(folder).translate(TREE, beam=2)
    file = folder / json.loads(text)["arrays"]["lm.table"]
    whole, place = file.read_bytes(), data.draw(st.integers(0, 200))
    file.write_bytes(
        whole[:place] + data.draw(st.binary(min_size=1, max_size=1)) + whole[place + 1 :]
    )
    try:
        with suppress(tree2str.ModelError):
            assert tree2str.load(folder).translate(TREE, beam=2) == expected
    finally:
        file.write_bytes(whole)
