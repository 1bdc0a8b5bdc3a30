import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tree2str.formats.sentence import Role
from tree2str.text.codes import Code, bare, is_unnumbered, pieces
from tree2str.text.sentences import MOST_TOKENS, PIECE_TOKENS, sentence_spans


@pytest.mark.parametrize(
    "line, seen",
    [
        ("Open <a href=\"a>b.html\" class='x'>the <B>door</b></a>!", "Open the door!"),
        ("one<br/>two</p><p>three", "one two  three"),
        (
            "Put {0}, {}, { x }, {{ a.b|c }}, ${u}, #{v} and %{w} away",
            "Put ⬚, ⬚, ⬚, ⬚, ⬚, ⬚ and ⬚ away",
        ),
        ("%s, %1$s, %(who)s, %-10s, %@, %HOME% or $PATH", "⬚, ⬚, ⬚, ⬚, ⬚, ⬚ or ⬚"),
        ("%d, %2$ld, %.2f, %(k)d, {count}, {{n}} or {0:d}", "⌗, ⌗, ⌗, ⌗, ⌗, ⌗ or ⌗"),
        ("{country} has {n, plural, one {# {a}} other {# dogs}} here", "⬚ has ⬚ here"),
        ("the {n}th of %s/%s in log_%d.txt", "the ⬚ of ⬚ in ⬚"),
        ("Give -K, --keep-all=N or -c", "Give ⬚, ⬚ or ⬚"),
        (r"Move /usr/local/bin, ~/.red or (../a/b.txt) to C:\Users\me.", "Move ⬚, ⬚ or (⬚) to ⬚."),
        ("Open <b>/var/log/</b> or /home/%(who)s/{n:>3}.{{ a }}", "Open ⬚ or ⬚"),
        ("copy %1 to %2", "copy ⬚ to ⬚"),
        ("AT&amp;T &amp; caf&eacute;s don&#39;t say &quot;%d%%&quot;", '⬚ & cafés don\'t say "⌗%"'),
        ("a&nbsp;b &brand;", "a b ⬚"),
        ('**Read** _the_ [~~old~~ *book*](http://a.b/c_(d) "T") ![x](y)', "Read the old book x"),
        ("Run `ls -l` or <code>rm x</code> at <http://a.b>", "Run ⬚ or ⬚ at ⬚"),
        ("Press <Enter> or <img src='k.png'/> now", "Press ⬚ or ⬚ now"),
        ("<x/>Press <b>it<!-- a <b> --> {% if a %}now. <x/>", "Press it now. "),
        ("## A title", " A title"),
        ("见{name}和<b>他</b>", "见⬚和他"),
        ("see http://a.b/{id}?x=1&amp;y=2.", "see ⬚."),
    ],
)
def test_a_model_sees_no_code(line, seen):
    assert bare(line) == seen


@pytest.mark.parametrize(
    "line",
    [
        "Up 50% so far, 20%off, %50'si and %5 of $3 or US$m",
        "If a < b and c > d, then x <3 y & R&D; ok",
        "So--no, not -5 -- an x-ray -I think",
        "2*3*4 is snake_case_name, f*** it * and * this",
        "He [sic] said {to no one at all} and [1][2]",
        "See https://a.b/c_d_/e",
        "A 'fight'--hitting hard--or \"a game?\"--nobody knew",
        "He/she/they and /or red / blue, on 1/2/2020 or /3/4 at /r/ .../so",
        "``Quoted'' and `so' or `thus'",
    ],
)
def test_ordinary_text_has_no_codes(line):
    assert all(isinstance(piece, str) for piece in pieces(line))
    assert bare(line) == line


FRAGMENTS = ["<b>", "</b>", "<i>", "</i>", "<p>", "**", "*", "[", "](u)", "]", "{", "}", "%", "s"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*FRAGMENTS, " ", "\n", "a", "<", ">", "`", "- ", "\r"])))
def test_any_line_is_kept_whole_and_its_pairs_nest(fragments):
    line = "".join(fragments)
    found, opened = pieces(line), []
    assert "".join(p.text if isinstance(p, Code) else p for p in found) == line
    for code in (piece for piece in found if isinstance(piece, Code)):
        if code.role is Role.OPENS:
            opened.append(code.name)
        elif code.role is Role.CLOSES:
            assert opened.pop() == code.name
    assert not opened


def test_which_placeholders_are_filled_by_their_order():
    assert all(map(is_unnumbered, ["%s", "%5d", "%.2f", "{}", "{:d}", "%s/%s"]))
    assert not any(
        map(is_unnumbered, ["%1$s", "%(a)s", "{0}", "{{}}", "%%", "%1", "%{a}", "&amp;"])
    )


@pytest.mark.parametrize(
    "language, sentences",
    [
        ("en", ["Dr. Lee paid 3.5 dollars. ", "Why? ", "See file.Name or a?b now!"]),
        ("en", ["The boys' dog runs. ", "The girls’ cat sleeps. ", "So does 'it'."]),
        ("en", ["1. Open it. ", "Done. 😀"]),
        ("en", ["it is tokenised . It stays whole ."]),
        ("de", ["Am 3. Oktober kam z. B. Dr. Ott. ", "Er blieb."]),
        ("ja", ["彼は来た。", "雨だ。"]),
        ("hi", ["वह आया। ", "वह गया।"]),
        ("hch", ["Ke 'aku. ", "Ne nep+ka."]),
        ("en", [""]),
    ],
)
def test_sentences_end_where_a_reader_ends_them(language, sentences):
    text = "".join(sentences)
    assert [text[a:b] for a, b in sentence_spans(text, language)] == sentences


@pytest.mark.parametrize("unit", ["word ", "two words, ", "字", "!"])
def test_a_sentence_without_end_is_cut(unit):
    assert len(sentence_spans("so " + unit * (MOST_TOKENS // 4), "en")) == 1
    text = "so " + unit * 1200
    cut = [text[a:b] for a, b in sentence_spans(text, "en")]
    assert "".join(cut) == text
    assert all(piece.endswith(unit) and piece.count(unit) <= PIECE_TOKENS for piece in cut[1:])
    assert len(cut) < 50


def test_a_models_words_tell_abbreviations_from_ordinary_words():
    sentences = [
        "He is ill. ",
        "A dog is on. ",
        "It is approx. five for Ann vs. Bob in art. ",
        "So it goes. ",
        "ok",
    ]
    text, known = "".join(sentences), {"ill", "on", "art", "goes", "vs", "vs."}
    assert [text[a:b] for a, b in sentence_spans(text, "en", known)] == sentences
