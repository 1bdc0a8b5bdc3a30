import gzip

import openpyxl
import pytest

from tree2str import InputError, prepare
from tree2str.corpus.bitext import read_bitext

PAIRS = [("Good day.", "Bonne journée."), ("Yes, sir.", "Oui, monsieur.")]
XLIFF_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file source-language="en-US" target-language="fr-FR"><body><group>
<trans-unit id="1"><source>Good day. Yes, sir.</source>
<seg-source><mrk mtype="seg" mid="1">Good <g id="1">day</g>.</mrk>
<mrk mtype="seg" mid="2">Yes,<x id="2" ctype="lb"/>sir.</mrk></seg-source>
<target><mrk mtype="seg" mid="2">Oui, monsieur.</mrk><mrk mtype="seg" mid="1">Bonne journée.</mrk>
</target></trans-unit></group>
<trans-unit id="2"><source>No</source><alt-trans><target>Si</target></alt-trans></trans-unit>
<trans-unit id="3"><source>Go</source><target state="needs-translation">Go</target></trans-unit>
<group translate="no"><trans-unit id="4"><source>X</source><target>X</target></trans-unit></group>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">
<file><unit><segment><source>Good <pc id="1">day</pc>.</source><target>Bonne journée.</target>
</segment><ignorable><source> </source></ignorable>
<segment><source>Yes, sir<ph id="2"/>.</source><target>Oui, monsieur.</target></segment>
<segment state="initial"><source>Go</source><target>Go</target></segment></unit></file></xliff>"""
PO = """# A comment
msgid ""
msgstr "Language: fr\\nContent-Type: text/plain; charset={}\\n"

msgctxt "greeting"
msgid "Good day."
msgid_plural "Yes, "
"sir."
msgstr[0] "Bonne\\njournée."
msgstr[1] "Oui, monsieur."

#, fuzzy
msgid "No"
msgstr "Si"

msgid "Go"
msgstr ""

#~ msgid "Old"
#~ msgstr "Vieux"
"""
SGML = '<{0}set>\n<DOC docid="{1}">\n<seg id=1> {2} </seg>\n</DOC>\n'
SGML += '<doc docid="{3}"><seg id="1">{4}</seg>'


@pytest.fixture
def read(write, tmp_path_factory):
    def read(name, content, columns=None):
        file = name if content is None else write(name, content)
        prepared = prepare([file], tmp_path_factory.mktemp("out"), columns=columns)
        sides = (path.read_text(encoding="utf-8").splitlines() for path in prepared.files)
        return list(zip(*sides, strict=True)), prepared.dropped

    return read


def tmx(*units, source="en"):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(map(variant, unit, unit.values()))}</tu>" for unit in units)
    return f'<tmx><header srclang="{source}"/><body>{body}</body></tmx>'


def each(template):
    return "".join(template % pair + "\n" for pair in PAIRS)


FILES = {
    "a.xlf": (XLIFF_1, {"untranslated": 2, "not to be translated": 1}),
    "b.xml": (XLIFF_2, {"untranslated": 1}),
    "a.po": (PO.format("UTF-8"), {"fuzzy": 1, "untranslated": 1}),
    "b.po.gz": (
        gzip.compress(PO.format("latin1").encode("latin1")),
        {"fuzzy": 1, "untranslated": 1},
    ),
    "a.jsonl": (each('{"id": "7", "translation": {"en": "%s", "fr": "%s"}}'), {}),
    "b.jsonl": (
        each('{"id": "7", "en": "%s", "fr": "%s", "score": 1}') + '{"en": "a", "fr": null}',
        {"empty": 1},
    ),
    "c.txt": (
        each('{"lang": "fr", "src": "%s", "tgt": "%s"}') + '{"src": "\\ud800", "tgt": "a"}',
        {"a control character": 1},
    ),
    "a.json": ("[" + each('{"en": "%s", "fr": "%s"},')[:-2] + "]", {}),
    "a.en-fr": (each("%s ||| %s") + "a ||| b ||| c\n", {"not divided by one |||": 1}),
    "a.tsv": (each("%s\t%s"), {}),
    "a.csv": (
        "id;English;French\n" + each("1;%s;%s") + "2;#NAME?;a\n",
        {"a spreadsheet's error, such as #NAME?": 1},
    ),
    "b.csv": ("Target,Source\n" + "".join(f'"{b}","{a}"\n' for a, b in PAIRS), {}),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_its_pairs_with_no_columns_named(read, name):
    assert read(name, FILES[name][0]) == (PAIRS, FILES[name][1])


@pytest.mark.parametrize(
    "name, columns", [("a.xlf", ["fr", "en"]), ("a.po", ["fr", "en"]), ("a.en-fr", [2, 1])]
)
def test_columns_swap_the_sides(read, name, columns):
    assert read(name, FILES[name][0], columns)[0] == [pair[::-1] for pair in PAIRS]


def test_a_workbook_gives_every_sheet_with_the_header(read, tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    for rows in (
        [["My title"], [], ["en", "fr"], [*PAIRS[0], "a remark"], ["#NAME?", "x"]],
        [["FR", "EN"], ["Oui,_x000D_\nmonsieur.", PAIRS[1][0]], [12, 12]],
    ):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", None)[0] == [*PAIRS, ("12", "12")]
    assert "were not read: Sheet" in caplog.text


def test_the_exact_language_code_wins(read):
    memory = tmx({"en": "a", "fr-CA": "CA", "fr": "FR"}, {"en": "b", "fr-CA": "CA"})
    assert read("a.tmx", memory, ["en", "fr"]) == ([("a", "FR")], {"in other languages": 1})
    assert read("a.tmx", memory, ["fr_ca", "fr"])[0] == [("CA", "FR")]
    assert read("a.tmx", memory, ["en", "fr+fr-CA"])[0] == [("a", "FR"), ("b", "CA")]


@pytest.mark.parametrize("columns", [None, ["en", "zh"], ["zh", "en"]])
def test_two_scripts_are_never_mixed_unasked(read, columns):
    with pytest.raises(InputError, match="zh-cn.*zh-tw.*--columns"):
        read("a.tmx", tmx({"en": "a", "zh-CN": "书"}, {"en": "b", "zh-TW": "馬"}), columns)


@pytest.mark.parametrize(
    "code, expected",
    [
        ('<ph type="lb"/>', "a b"),
        ("<ph>{1}</ph>", "a b"),
        ("<ept>&lt;/p&gt;</ept>", "a b"),
        ("<ut>\\line </ut>", "a b"),
        ("<bpt>&lt;b&gt;</bpt>", "ab"),
        ("<!-- note -->", "ab"),
    ],
)
def test_a_code_that_parts_words_leaves_a_space(read, code, expected):
    assert read("a.tmx", tmx({"en": f"a{code}b", "fr": "x"}))[0] == [(expected, "x")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("control", ["&#xB;", "&#31;", "\x02", "<![CDATA[\x02]]>", "&#xD83D;"])
def test_a_control_character_costs_only_its_unit(read, control, encoding):
    memory = tmx({"en": f"a{control}", "fr": "x"}, {"en": "&#x1F600;", "fr": "ऋ"}).encode(encoding)
    assert read("a.tmx", memory) == ([("😀", "ऋ")], {"a control character": 1})


def test_xml_cannot_pull_in_another_file(read, write):
    doctype = f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{write("other", "text").as_uri()}">]>'
    with pytest.raises(InputError, match="well-formed"):
        read("a.tmx", doctype + tmx({"en": "a &e;", "fr": "x"}))


def test_sgml_segments_are_paired_by_their_ids(write, tmp_path):
    source = write("t.en.sgm", SGML.format("src", "A", "R&D <b>", "B", "x &amp; y"))
    target = write("t.fr.sgm", SGML.format("ref", "B", "two", "A", "one"))
    files = prepare([source, target], tmp_path / "o").files
    assert {path.name: path.read_text() for path in files} == {
        "train.en": "R&D <b>\nx & y\n",
        "train.fr": "one\ntwo\n",
    }
    with pytest.raises(InputError, match="only one has segment 1 of document 'B'"):
        prepare([source, write("c.sgm", SGML.format("ref", "A", "a", "C", "c"))], tmp_path / "p")


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.xls", b"\xd0\xcf\x11\xe0\0", r"Excel workbook in a binary format \(.xls\)"),
        ("a.pdf", "%PDF-1.4\n", "PDF document"),
        ("a.mo", b"\xde\x12\x04\x95\0", "compiled gettext"),
        ("a.zip", b"PK\3\4\0", "archive"),
        ("a.xlsx", "en,fr\n", "not an Excel workbook"),
        ("a.xml", '<?xml version="1.0"?>\n<resources/>', "is XML"),
        ("a.jsonl", '{"en": "a", "fr": "b"}\n{"en": \n', "a.jsonl:2: this is not JSON"),
        ("a.jsonl", '{"en": "a", "fr": "b", "de": "c"}\n', "en, fr, de; choose"),
        ("a.po", 'msgid "a"\nnonsense here\n', "line 2"),
        ("a.csv", "Well, yes\nNo, sir\n", "--columns"),
        ("a.srt", "1\r\n00:00:01,000 --> 00:00:02,500\r\nHello\r\n", "holds subtitles"),
        ("a.txt", "WEBVTT\n\n00:01.000 --> 00:02.500\nHello\n", "holds subtitles"),
    ],
    ids=range(12),
)
def test_refusals_name_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_language_whose_code_is_a_format_s_ending_is_text(write, tmp_path):
    assert (
        prepare([write("a.po", "tak\n"), write("a.mo", "da\n")], tmp_path / "o").sizes["train"] == 1
    )


@pytest.mark.parametrize("name", ["a.xlf", "b.xml", "a.po", "a.jsonl"])
def test_training_on_a_file_of_pairs_points_to_prepare(write, name):
    file = write(name, FILES[name][0])
    for sides in ((file, ["a"]), (["(S (X a))"], file)):
        with pytest.raises(InputError, match="tree2str prepare"):
            read_bitext(*sides)
