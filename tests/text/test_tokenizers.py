import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tree2str import InputError
from tree2str.corpus.bitext import read_text
from tree2str.formats.lines import read_lines, tokens
from tree2str.text.languages import language_code
from tree2str.text.tokenizers import Orthography, Tokenizer
from tree2str.text.untokenized import untokenized


def learned(language, lines):
    parts = list(map(tokens, lines))
    tokenizer = Tokenizer.learned(language, parts)
    return tokenizer.with_case(list(map(tokenizer.split, parts)), [""] * len(lines))


def from_bare_words(tokenizer, line):
    """There and back, with nothing remembered of the line but its words."""
    return tokenizer.detokenize(list(map(str, tokenizer.tokenize(line))))


@pytest.mark.parametrize(
    "language, text, words",
    [
        ("hi", "क्\u200dया, (ज़रा) 3.5 लो।", "क्\u200dया , ( ज़रा ) 3.5 लो ।"),
        ("ta", "நான் வந்தேன்.", "நான் வந்தேன் ."),
        ("de", "Sieh http://a.de/b?c=1, R&D!", "Sieh http://a.de/b?c=1 , R&D !"),
        (
            "de",
            "„Vor- und Nachteil“, z.B. -5 um 9:30.",
            "„ Vor- und Nachteil “ , z.B. -5 um 9:30 .",
        ),
        ("de", "Hund &amp; Katze, @ich.", "Hund &amp; Katze , @ich ."),
        ("es", '¿Dijo "sí" o "no"?', '¿ Dijo " sí " o " no " ?'),
        ("ko", "우리는 바다에 간다.", "우리는 바다에 간다 ."),
        ("ja", "私は本を読む。", "私 は 本 を 読む 。"),
        ("zh", "我看书。", "我 看 书 。"),
    ],
)
def test_there_and_back_with_nothing_learned(language, text, words):
    if language == "ja":
        pytest.importorskip("fugashi")
    tokenizer = Tokenizer(language)
    assert tokenizer.split(text.split(" ")) == words.split(" ")
    assert tokenizer.detokenize(words.split(" ")) == text


FRENCH = [
    "Il voit un arbre, une île et un ours.",
    "Dr. Roy dit\u00a0: «\u00a0l’arbre est là\u00a0».",
    "Où est l’île\u202f?",
    "Le Dr. Roy aime l’ours.",
]
TURKISH = ["Dün Ali, Can ve Ece geldi.", "Bu Ali'nin.", "O da Ece'nin.", "İyi, ılık ve iyi."]
WIXARIKA = ["m+k+ t+r+ xeiya.", "ik+ 'uki p+ta.", "ne ke'ane, h+k+.", "'aix+ ta.", "ne pe'ane."] * 2
THAI = ["แมวกินปลา หมากินข้าว", "เด็กกินข้าวกับปลา", "แมวนอนกับหมาและเด็ก", "เด็กนอนและหมากินปลา"] * 3


@pytest.mark.parametrize(
    "corpus, line, words",
    [
        (FRENCH, "Où est l’âne du Dr. Li\u202f?", "où est l’ âne du Dr. Li ?"),
        (FRENCH, "Roy dit\u00a0: «\u00a0oui\u00a0».", "Roy dit : « oui » ."),
        (TURKISH, "İyi ev Ayşe'nin.", "iyi ev Ayşe 'nin ."),
        (TURKISH, "Geldi. İyi ev, 2. ev.", "geldi . iyi ev , 2 . ev ."),
        (TURKISH, "Ilık su Can'a.", "ılık su Can'a ."),
        (WIXARIKA, "'ik+ y+k+ te'uta.", "'ik+ y+k+ te'uta ."),
    ],
)
def test_a_corpus_shows_what_belongs_to_a_word_and_how_marks_are_spaced(corpus, line, words):
    tokenizer = learned("und", corpus)
    stored = Orthography.from_array(tokenizer.orthography.to_array())
    assert stored == tokenizer.orthography
    assert tokenizer.tokenize(line) == words.split(" ")
    assert from_bare_words(tokenizer, line) == line


def test_apostrophes_take_the_usual_style_unless_styles_differ_in_meaning():
    address = "http://a.fr/l'eau"
    assert learned("fr", FRENCH).split(["l'âne", address]) == ["l’", "âne", address]
    uzbek = learned("uz", ["O‘zbek ma’no.", "Bog‘da san’at.", "To‘g‘ri e’lon."])
    assert from_bare_words(uzbek, "Ko‘p ta’lim.") == "Ko‘p ta’lim."


def test_thai_gets_pieces_and_keeps_its_pauses():
    tokenizer, line = learned("th", THAI), "หมานอน แมวกินข้าวกับเด็ก"
    words = tokenizer.tokenize(line)
    assert "เด็ก" in words and from_bare_words(tokenizer, line) == line


@pytest.mark.parametrize("corpus", [FRENCH, WIXARIKA, THAI])
@given(line=st.text("aIİé\u0301 \u00a0\u200b\t'’\"«.,-+@1แม่ว我。😀", max_size=20))
def test_any_line_comes_back_as_it_was_written(corpus, line):
    tokenizer = learned("zh", corpus)
    words = tokenizer.tokenize(line)
    assert all(word and " " not in word for word in words)
    assert tokenizer.detokenize(words) == (line if words else "")


@pytest.mark.parametrize(
    "words, text",
    [
        ("Tom ' un evi .", "Tom'un evi."),
        ("l ’ eau , c ’ est ça .", "l’eau, c’est ça."),
        ("l' eau d' ici .", "l'eau d'ici."),
        ("`` He does n't , '' Al 's dog said .", "``He doesn't,'' Al's dog said."),
        ("나는 간다 .", "나는 간다."),
        ("私 は 行く 。", "私は行く。"),
    ],
)
def test_a_vocabulary_stands_in_for_a_corpus(words, text):
    tokenizer = Tokenizer("und", lambda: Orthography.of_vocabulary(words.split()))
    assert tokenizer.detokenize(words.split()).lower() == text.lower()


def test_a_tokenised_corpus_does_not_teach_spaces_before_stops():
    tokenizer = learned("fr", ["il voit l' eau , ici .", "oui , l' ami ."])
    assert from_bare_words(tokenizer, "oui, l'eau.") == "oui, l'eau."
    assert tokenizer.split(["l'", "eau"]) == tokenizer.split(["l’eau"]) == ["l'", "eau"]


@pytest.mark.parametrize(
    "given, code",
    [
        *[(code, "zh") for code in ("zho", "chi", "zh-CN", "zh_TW", "ZH", "cmn_Hans", "yue")],
        *[("jpn", "ja"), ("ja_JP.UTF-8", "ja"), ("pt-BR", "pt"), ("hch", "hch"), ("None", "none")],
    ],
)
def test_language_codes_in_any_spelling(given, code):
    assert language_code(given) == code


@pytest.mark.parametrize("given", ["", "Turkish", "a b", "x-foo"])
def test_what_is_no_language_code(given):
    with pytest.raises(InputError, match="takes a language code"):
        language_code(given)


@pytest.mark.parametrize(
    "name, least", [("eng", 0.95), ("tur", 0.95), ("fra", 0.75), ("tha", 0.85)]
)
def test_real_lines_come_back(data, name, least):
    lines = list(read_lines(data / "ntrex" / f"{name}.txt.xz"))
    unseen = lines[::5]
    del lines[::5]
    tokenizer = learned(language_code(name), lines)
    assert [tokenizer.detokenize(tokenizer.tokenize(line)) for line in unseen] == unseen
    assert sum(from_bare_words(tokenizer, line) == line for line in unseen) >= least * len(unseen)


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
