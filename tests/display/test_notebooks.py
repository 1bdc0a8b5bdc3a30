from xml.etree import ElementTree

import pytest

import tree2str

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN <script>\f))) (. .))"


def words_drawn(translation, stage):
    texts = ElementTree.fromstring(translation.drawing(stage).svg).findall("{*}text")
    bottom = max(float(text.get("y")) for text in texts)
    kept = [text for text in texts if text.get("text-decoration") != "line-through"]
    row = [text for text in kept if float(text.get("y")) == bottom]
    return [text.text for text in sorted(row, key=lambda text: float(text.get("x")))]


def test_the_four_stages(model):
    translation, odd = model.translate(TREE), "<script>\ufffd"
    assert words_drawn(translation, "parsed") == ["the", "king", "buys", "the", odd, "."]
    assert [w for w in words_drawn(translation, "reordered") if w != "the"] == [
        "king",
        odd,
        "buys",
        ".",
    ]
    assert [w for w in words_drawn(translation, "inserted") if w != "the"] == [
        "king",
        odd,
        "buys",
        "है",
        ".",
    ]
    assert words_drawn(translation, "translated") == ["राजा", odd, "ख़रीदता", "है", "।"]
    assert translation.links == [(1, 0), (2, 2), (4, 1), (5, 4)]


def test_things_show_themselves(channel, tmp_path):
    translation = channel.translate(TREE)
    assert "<svg" in translation._repr_html_() and "<script>" not in translation._repr_html_()
    translation.drawing("alignment").save(tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    table = tree2str.train(["(NN <b>)"], ["<i>"], system="channel").table("translate")
    assert "<td>&lt;b&gt;</td><td>&lt;i&gt;</td>" in table._repr_html_()


def test_pandas_takes_a_table(channel):
    frame = pytest.importorskip("pandas").DataFrame(channel.table("translate", "king").rows)
    assert frame.loc[frame["count"].idxmax(), "target"] == "राजा"
