import io
import re
import shutil
import subprocess
import sys

import pytest

import tree2str
from tree2str.cli.main import main

#: In these files, «old¦new» is a change that filling in must make. All else must stay.
CHANGE = re.compile("«([^¦]*)¦([^»]*)»")

PO = r"""# Somebody's notes
msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;\n"

#. for the café
#: a.c:1   b.c:2
«¦#, fuzzy
»#| msgid "Older"
msgctxt "menu"
msgid ""
"The dog sees "
"the <a href=\"x\">cat</a>.\n"
msgstr   "«¦Hundo <a href=\"x\">katon</a> vidas.\n»"
#,«¦ fuzzy,» c-format
msgid "  The cat sees %s.\tThe king sees the dog. "
msgstr "«¦  Kato %s vidas.\tRego hundon vidas. »"
""

msgid "The dog sees the king."
msgstr ""
"Done by a person, "
"and wrapped oddly"

#, fuzzy
msgid "The dog likes the cat."
msgstr "«¦Hundo katon amas.»"

#,«¦ fuzzy,» c-format
msgid "The dog sees %d."
msgid_plural "The king sees %d."
msgstr[0] "«¦Hundo %d vidas.»"
msgstr[1] "Kept %d."
msgstr[2] "«¦Rego %d vidas.»"

«¦#, fuzzy
»msgid "The dog sees the cat."
msgid_plural "The king sees {n}."
msgstr[0] "«¦Rego {n} vidas.»"
msgstr[1] "«¦Rego {n} vidas.»"
msgstr[2] "«¦Rego {n} vidas.»"

#~ msgid "The dog sees the horse."
#~ msgstr ""

«¦#, fuzzy
»msgid "%s: %s"
msgstr "«¦%s: %s»"
""".rstrip("\n")

MARK = ' state="needs-review-translation" state-qualifier="mt-suggestion"'
XLIFF_1 = f"""<?xml version='1.0' encoding="ENCODING" ?>
<!-- <trans-unit><source>café</source></trans-unit> -->
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original='a>b'><body>
  <trans-unit id = 'a'>
    <source>The dog <g id='1'>sees</g> the <g id="2" >red
      cat</g >.</source>«¦
    <target{MARK}>Hundo <g id="2" >katon ruga</g > <g id='1'>vidas</g>.</target>»
    <note>&#65; &amp; <![CDATA[<b>]]></note>
  </trans-unit>
  <trans-unit id="b"><source>The king sees <ph id="1">&lt;img/&gt;</ph>.</source>
    <target state='«new¦needs-review-translation»'«¦ state-qualifier="mt-suggestion"» «/>¦>Rego <ph id="1">&lt;img/&gt;</ph> vidas.</target>»
    <alt-trans><source>The dog.</source><target/></alt-trans></trans-unit>
  <trans-unit id="c"><source><![CDATA[The dog sees the <b>cat</b>.]]></source>
    <target«¦{MARK}»>« ¦Hundo &lt;b&gt;katon&lt;/b&gt; vidas.»</target></trans-unit>
  <trans-unit id="d"><source>The dog <bpt id="1">[</bpt>sees<ept id="1">]</ept> the cat.<x id="2" ctype="lb"/>The cat sees <mrk mtype="protected">the dog</mrk>.</source>«¦<target{MARK}>Hundo katon <bpt id="1">[</bpt>vidas<ept id="1">]</ept>.<x id="2" ctype="lb"/>Kato <mrk mtype="protected">the dog</mrk> vidas.</target>»</trans-unit>
  <trans-unit id="e"><source>The dog sees the cat. The cat sees the dog.</source>
    <seg-source><mrk mtype="seg" mid="1">The dog sees the cat.</mrk> <mrk mtype="seg" mid="2">The cat sees the dog.</mrk></seg-source>
    <target«¦{MARK}»><mrk mtype="seg" mid="1">Kept.</mrk> <mrk mtype="seg" mid="2"«/>¦>Kato hundon vidas.</mrk>»</target></trans-unit>
  <trans-unit id="f"><source>The dog sees the cat.</source><seg-source><mrk mtype="seg" mid="1">The dog sees the cat.</mrk></seg-source>«¦<target{MARK}><mrk mtype="seg" mid="1">Hundo katon vidas.</mrk></target>»</trans-unit>
  <trans-unit id="g"><source>The king likes the cat.</source><target>Done.</target></trans-unit>
  <trans-unit id="h"><source>The dog.</source><target state="final"/></trans-unit>
  <group translate="no"><trans-unit id="i"><source>The dog.</source></trans-unit></group>
</body></file></xliff>
"""  # noqa: E501

XLIFF_2 = """<?xml version="1.0" encoding="ENCODING"?>
<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="eo">
<x:file id="f"><x:unit id="1">
 <x:segment id="s"«¦ state="initial" subState="tree2str:needs-review"»>
  <x:source>The dog <x:pc id="1">sees</x:pc> <x:ph id="2"/>.</x:source>«¦
  <x:target>Hundo <x:ph id="2"/> <x:pc id="1">vidas</x:pc>.</x:target>»
 </x:segment>
 <x:ignorable><x:source> </x:source></x:ignorable>
 <x:segment state="«translated¦initial»"«¦ subState="tree2str:needs-review"»>
  <x:source>The cat sees the <x:sc id="3"/>dog<x:ec startRef="3"/>.</x:source>
  <x:target>«¦Kato <x:sc id="3"/>hundon<x:ec startRef="3"/> vidas.»</x:target>
 </x:segment>
 <x:segment><x:source>The king likes the cat.</x:source><x:target>Done.</x:target></x:segment>
</x:unit></x:file></x:xliff>"""


@pytest.fixture(scope="module")
def raw(raw_folder):
    return tree2str.load(raw_folder)


def sides(text, newline="\n", encoding="utf-8"):
    text = text.replace("ENCODING", encoding.removesuffix("-sig"))
    return [
        CHANGE.sub(side, text).replace("\n", newline).encode(encoding) for side in (r"\1", r"\2")
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "name, text, encoding",
    [
        ("a.po", PO, "utf-8"),
        ("a.pot", PO, "utf-8-sig"),
        ("a.po", PO.replace("UTF-8", "ISO-8859-1"), "latin-1"),
        ("a.xlf", XLIFF_1, "utf-8"),
        ("a.xml", XLIFF_1, "utf-8-sig"),
        ("a.xlf", XLIFF_1, "iso-8859-1"),
        ("a.xliff", XLIFF_2, "utf-8"),
        ("a.xliff", XLIFF_2, "utf-16"),
    ],
    ids=lambda value: value[:10],
)
def test_empty_targets_are_filled_and_no_other_byte_changes(
    raw, write, name, text, encoding, newline
):
    before, after = sides(text, newline, encoding)
    source = write(name, before)
    output, again = source.with_stem("filled"), source.with_stem("again")
    translations = raw.translate_document(source, output, jobs=1)
    assert output.read_bytes() == after
    assert translations and not any(translation.problem for translation in translations)
    assert raw.translate_document(output, again, jobs=1) == []
    assert again.read_bytes() == after


def test_the_command_writes_a_catalogue_that_gettext_accepts(raw_folder, write, capfd):
    before, after = sides(PO)
    assert main(["decode", str(raw_folder), str(write("a.po", before)), "--jobs", "1"]) == 0
    out, err = capfd.readouterr()
    assert out.encode() == after and "Filled in 9 empty" in err
    if shutil.which("msgfmt"):
        check = ["msgfmt", "--check-format", "--use-fuzzy", "-o", "-", write("b.po", after)]
        subprocess.run(check, check=True, capture_output=True)


@pytest.mark.parametrize(
    "rule, expected",
    [
        ("nplurals=INTEGER; plural=EXPRESSION;", ["Hundo", "Rego"]),
        ("nplurals=2; plural=(n > 1);", ["Hundo", "Rego"]),
        ("nplurals=1; plural=0;", ["Rego"]),
        ("nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;", ["Rego", "Hundo", "Rego"]),
    ],
)
def test_the_singular_goes_to_the_form_that_one_takes(raw, write, tmp_path, rule, expected):
    lines = ['msgid ""', f'msgstr "Plural-Forms: {rule}\\n"', 'msgid "The dog sees the cat."']
    lines += [
        'msgid_plural "The king sees %d."',
        *(f'msgstr[{n}] ""' for n in range(len(expected))),
    ]
    raw.translate_document(write("a.po", "\n".join(lines)), tmp_path / "b.po", jobs=1)
    assert re.findall(r'msgstr\[\d\] "(\w+)', (tmp_path / "b.po").read_text()) == expected


@pytest.mark.parametrize("name, text", [("a.xlf", XLIFF_1), ("b.xlf", XLIFF_2)], ids=["1.2", "2"])
def test_translations_that_await_review_are_not_trained_on(write, tmp_path, name, text):
    files = tree2str.prepare([write(name, sides(text)[1])], tmp_path / "out").files
    assert [file.read_text() for file in files] == ["The king likes the cat.\n", "Done.\n"]


def test_a_message_that_cannot_be_filled_is_named_and_left(raw_folder, write, tmp_path, capfd):
    source = write("a.po", 'msgid "\\033[1mThe dog"\nmsgstr ""\n')
    assert main(["decode", str(raw_folder), str(source), "-o", str(tmp_path / "b.po")]) == 1
    assert "a.po:1: this message has an escape" in capfd.readouterr().err
    assert (tmp_path / "b.po").read_bytes() == source.read_bytes()


def test_what_cannot_be_filled_is_refused(raw, raw_folder, channel, write, monkeypatch, capfd):
    ascii_only = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ASCII\\n"\n'
    source = write("a.po", ascii_only + 'msgid "The dog sees Zo&euml;."\nmsgstr ""\n')
    output = source.with_name("out")
    for model, given, written, message in [
        (raw, source, output, "a.po:3: its charset, ASCII"),
        (raw, source, source, "a.po"),
        (raw, write("a.xlf", "<xliff><file></xliff>"), output, "not well-formed"),
        (raw, write("a.txt", "The dog."), output, "not a PO or XLIFF"),
        (channel, source, output, "--parser"),
    ]:
        with pytest.raises(tree2str.InputError, match=message):
            model.translate_document(given, written, jobs=1)
    assert not output.exists()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(source.read_bytes())))
    assert main(["decode", str(raw_folder)]) == 1
    assert "not through a pipe" in capfd.readouterr().err
