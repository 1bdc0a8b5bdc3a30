import pytest

import tree2str
from tree2str import InputError
from tree2str.corpus.bitext import read_text
from tree2str.text.tokenizers import Tokenizer, untokenized


@pytest.mark.parametrize(
    "language, text, words",
    [
        ("hi", "क्\u200dया, (ज़रा) 3.5 लो।", "क्\u200dया , ( ज़रा ) 3.5 लो ।"),
        ("ta", "நான் வந்தேன்.", "நான் வந்தேன் ."),
        ("de", "Sieh http://a.de/b?c=1, R&D!", "Sieh http://a.de/b?c=1 , R & D !"),
        ("ja", "私は本を読む。", "私 は 本 を 読む 。"),
        ("zh", "我看书。", "我 看 书 。"),
    ],
)
def test_there_and_back(language, text, words):
    if language == "ja":
        pytest.importorskip("fugashi")
    tokenizer = Tokenizer(language)
    assert tokenizer.split(text.split(" ")) == words.split(" ")
    assert tokenizer.join(words.split(" ")) == text.replace("R&D", "R & D")


@pytest.mark.parametrize(
    "target",
    [
        "वह सोता है।",
        "彼はここでよく眠ります。",
        "Er schläft.",
        "वह सोता है|",
        'Er sagt "ja."',
        "ይተኛል።",
    ],
)
def test_an_untokenised_target_is_not_trained_on_unasked(target):
    pairs = ["(S (PRP he) (VBZ sleeps))"] * 3, [target] * 3
    with pytest.raises(InputError, match="looks untokenised.*--tokenize"):
        tree2str.train(*pairs, system="channel")
    assert tree2str.train(*pairs, system="channel", tokenize="none").summary["tokenizer"] == "none"


def test_the_wrong_language_code_is_noticed():
    with pytest.raises(InputError, match="divided as 'jp', looks untokenised"):
        tree2str.train(["(S (NN a))"], ["私は昨日東京で本を買いました。"], tokenize="jp")


def test_numbers_and_addresses_stay_whole():
    assert Tokenizer("zh").split(["是3.14和a@b.com。"]) == ["是", "3.14", "和", "a@b.com", "。"]


def test_trees_are_not_taken_for_text(demo):
    with pytest.raises(InputError, match="holds parse trees"):
        tree2str.score(demo / "test.hi", [demo / "test.ptb"])
    with pytest.raises(InputError, match="holds parse trees"):
        tree2str.train(demo / "test.ptb", demo / "test.hi", lm_text=demo / "test.ptb")


def test_real_tokenised_text_passes(data):
    for name in ("en-ja/train.ja", "en-hi/train.hi", "en-hi/test.en", "kyoto/gold.ja"):
        assert not untokenized(read_text(data / f"{name}.xz"))


def test_score_notices_different_tokenisation():
    hypothesis, reference = ["वह यहाँ सोता है ।"], ["वह यहाँ सोता है।"]
    with pytest.raises(InputError, match="tokenised differently"):
        tree2str.score(hypothesis, [reference])
    assert tree2str.score(hypothesis, [reference], tokenize="hi")[0].score == pytest.approx(100)
