import json
import sys
from types import SimpleNamespace

import pytest

import tree2str
from tree2str import InputError, Tree2StrError
from tree2str.cli.main import main
from tree2str.formats.trees import read_sentences
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.maxout import fuse_maxouts

RAW = ["The king buys the book.", "", "He left. She stayed (for now).", "word " * 1001, "Go!"]


@pytest.fixture(scope="module")
def spacy_model():
    pytest.importorskip("spacy")
    return pytest.importorskip("en_core_web_sm").__name__


@pytest.fixture(scope="module")
def benepar_model(tmp_path_factory, demo):
    """A real ChartParser over t5-small, briefly fitted to the demo trees."""
    pytest.importorskip("benepar")
    import torch
    from benepar import decode_chart, nkutil, parse_chart

    torch.manual_seed(0)
    trees = list(map(tree2str.to_nltk, tree2str.read_trees(demo / "train.ptb")[:64]))
    for tree in trees:
        tree.set_label("TOP")
    tags = sorted({tag for tree in trees for _, tag in tree.pos()})
    settings = nkutil.HParams(
        d_model=64,
        use_chars_lstm=False,
        use_pretrained=True,
        pretrained_model="google-t5/t5-small",
        use_encoder=False,
        d_label_hidden=64,
        predict_tags=True,
        d_tag_hidden=64,
        tag_loss_scale=5.0,
        force_root_constituent=True,
    )
    vocabularies = {t: n for n, t in enumerate(tags)}, decode_chart.ChartDecoder.build_vocab(trees)
    parser = parse_chart.ChartParser(*vocabularies, None, settings)
    parser.pretrained_model.requires_grad_(False)
    examples = [
        SimpleNamespace(words=t.leaves(), space_after=[True] * len(t.leaves()), tree=t, pos=t.pos)
        for t in trees
    ]
    optimiser = torch.optim.Adam([p for p in parser.parameters() if p.requires_grad], 0.02)
    for step in range(24):
        batch = examples[step % 8 :: 8]
        optimiser.zero_grad()
        parser.compute_loss(parser.encode_and_collate_subbatches(batch, 2000)[0][1]).backward()
        optimiser.step()
    folder = tmp_path_factory.mktemp("benepar")
    parser.pretrained_model.config.benepar = parser.config
    parser.pretrained_model.config.save_pretrained(folder)
    parser.retokenizer.tokenizer.save_pretrained(folder)
    stale = {"pretrained_model.embeddings.position_ids": torch.zeros(1)}
    torch.save(parser.state_dict() | stale, folder / "benepar_model.bin")
    return folder


@pytest.mark.parametrize("parser", ["spacy", "benepar"])
def test_one_tree_for_each_line(parser, request, write, tmp_path, capsys):
    model, out = request.getfixturevalue(f"{parser}_model"), tmp_path / "out"
    arguments = [
        "parse",
        write("in", "\n".join(RAW)),
        "--parser",
        parser,
        "--model",
        model,
        "-o",
        out,
    ]
    assert main(list(map(str, arguments))) == 1
    assert "in:4: the parser failed" in capsys.readouterr().err
    assert [" ".join(sentence.tree.words) for sentence in read_sentences(out)] == [
        "The king buys the book .",
        "",
        "He left . She stayed ( for now ) .",
        "",
        "Go !",
    ]


def test_spacy_keeps_the_users_tokens_and_one_root(spacy_model):
    (tree,) = tree2str.parse(
        ["He left . She bought -LRB- well-known -RRB- books ."], tokenized=True
    )
    assert tree.words[5:8] == ("(", "well-known", ")")
    assert arcs(tree)[1].count("root") == 1 and "dobj" in arcs(tree)[1]


def test_digits_that_hyphens_join_are_one_word(spacy_model):
    (tree,) = tree2str.parse(["It ended 3-2 on 2020-01-15, for 5-year-olds."])
    assert " ".join(tree.words) == "It ended 3-2 on 2020-01-15 , for 5 - year - olds ."


def test_a_line_too_long_for_benepar_loses_no_other(benepar_model):
    lines = ["the king sees the book .", "xqzj " * 300, "he sleeps here ."]
    trees = tree2str.parse(lines, parser="benepar", model=benepar_model, tokenized=True)
    assert [len(tree.words) for tree in trees] == [6, 0, 4]
    assert trees[0].tags()[:3] == ["DT", "NN", "VBZ"]


def test_benepar_is_shown_the_text_as_written(benepar_model, monkeypatch):
    benepar, shown = pytest.importorskip("benepar"), []
    parse = benepar.Parser.parse_sents
    monkeypatch.setattr(benepar.Parser, "parse_sents", lambda p, s: shown.extend(s) or parse(p, s))
    (tree,) = tree2str.parse(
        ["It sank to -3 (twice). \u200b"], parser="benepar", model=benepar_model
    )
    pairs = zip(shown[0].words, shown[0].space_after, strict=True)
    text = "".join(word + (" " if space else "") for word, space in pairs)
    assert text.strip() == "It sank to -3 (twice)." and len(tree.words) == 8


def test_raw_text_end_to_end(spacy_model, demo, write, tmp_path, capsys):
    english = [" ".join(tree.words[:-1]) + "." for tree in tree2str.read_trees(demo / "train.ptb")]
    hindi = (demo / "train.hi").read_text(encoding="utf-8").replace(" ।", "।").splitlines()
    dev = english[:20], hindi[:20]
    tree2str.train(english, hindi, parser="spacy", tokenize="hi", dev=dev).save(tmp_path / "m")
    model = tree2str.load(tmp_path / "m")
    assert (
        model.summary["parser"]["model"] == spacy_model
        and max(model.summary["tuning"]["scores"]) > 60
    )
    assert model.translate(RAW[0]).text == "राजा किताब ख़रीदता है ।"
    assert model.translate("(see above)").source.words == ("(", "see", "above", ")")
    assert model.translate(tree2str.parse(RAW[:1])[0]) == model.translate(RAW[0])
    assert (
        main(["decode", str(tmp_path / "m"), str(write("in", f"\n{RAW[0]}\n")), "--detokenize"])
        == 0
    )
    assert capsys.readouterr().out == "\nराजा किताब ख़रीदता है।\n"


@pytest.mark.parametrize(
    "parser, command", [("spacy", "python -m spacy download json"), ("benepar", "benepar.download")]
)
def test_a_missing_model_gets_its_command(parser, command):
    pytest.importorskip(parser)
    with pytest.raises(InputError, match=command):
        tree2str.parse(["a"], parser=parser, model=json.__name__)


def test_a_missing_extra_gets_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "benepar", None)
    with pytest.raises(Tree2StrError, match='python -m pip install "benepar.*"transformers<5"'):
        tree2str.parse(["a"], parser="benepar")


def test_fused_layers_give_what_spacys_own_give(spacy_model):
    nlp = pytest.importorskip("spacy").load(spacy_model, exclude=["ner", "lemmatizer", "senter"])
    before = nlp(RAW[2])
    assert fuse_maxouts(nlp) == 5
    after = nlp(RAW[2])
    assert after.tensor == pytest.approx(before.tensor, abs=1e-4)
    assert after.to_json() == before.to_json()
