"""Damaged copies of good files give a result or an error of ours, and never anything else."""

import json
import shutil
from collections import Counter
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


def survivors(text, read, check, examples=200):
    """Check what is read from each damaged copy. Some must be read, and some refused.

    Only reading may fail, so a check that raises an error of ours fails the test too.
    """
    outcomes = Counter()

    @settings(max_examples=examples)
    @given(damaged(text))
    def attempt(copy):
        try:
            result = read(copy)
        except Tree2StrError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            check(result)

    check(read(text))
    attempt()
    assert outcomes["read"] >= 5 and outcomes["refused"] >= 5


@pytest.mark.parametrize("text", [BRACKETS, CONLL], ids=["brackets", "conll"])
def test_trees_that_are_read_can_be_translated(scratch, models, text):
    def check(trees):
        for tree in filter(None, trees):
            assert tree.covered()[-1] == list(range(len(tree.words)))
            assert models[tree.kind].translate(tree, beam=2).source.words == tree.words

    assert sum(map(bool, tree2str.read_trees(scratch(text)))) == 2
    survivors(text, lambda copy: tree2str.read_trees(scratch(copy)), check)


@pytest.mark.parametrize("good", [f"{TREE}\n", CONLL[: len(CONLL) // 2]], ids=["brackets", "conll"])
@given(data=st.data())
def test_damage_to_one_sentence_spares_those_around_it(scratch, good, data):
    middle = data.draw(damaged(good.strip())).strip()
    text = f"{good * 9}{middle}{good[len(good.rstrip()) :]}{good * 9}"
    trees = [sentence.tree for sentence in read_sentences(scratch(text))]
    assert trees[:8] + trees[-9:] == [tree2str.as_tree(good)] * 17


def test_a_language_model_that_is_read_scores_finitely(scratch):
    def check(model):
        assert abs(model.score([0, 0, 1, -1, 0])) < 1e4

    survivors(ARPA, lambda copy: read_arpa(scratch(copy))[0], check, examples=400)


def test_links_that_are_read_lie_inside_the_pair(scratch):
    def check(bitext):
        (links,) = bitext.links
        assert all(0 <= i < 3 and 0 <= j < 2 for i, j in links)

    survivors("0-0 1-1 2-0", lambda copy: read_bitext([TREE], ["a b"], scratch(copy)), check)


@pytest.mark.parametrize("text", ['a,b\n"c, ""d""",e\n', "a\tb\nc\td\n"])
def test_sheet_rows_have_the_wanted_cells(scratch, text):
    def check(rows):
        assert all(len(row.cells) == 2 for row in rows)

    survivors(text, lambda copy: list(read_sheet(scratch(copy), "ab")), check, examples=100)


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
