import bz2
import gzip
import lzma
import os
from types import SimpleNamespace

import pytest

from tree2str import InputError
from tree2str.corpus.bitext import read_text
from tree2str.formats.lines import is_stream

CLEAN = "café b\n\nc d\n"


@pytest.mark.parametrize(
    "name, content",
    [
        ("crlf", CLEAN.replace("\n", "\r\n")),
        ("bom", "\ufeff" + CLEAN),
        ("unended", CLEAN[:-1]),
        ("spaces", " café  b \n \nc\td\n"),
        ("decomposed", CLEAN.replace("é", "e\u0301")),
        ("a.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.bz2", bz2.compress(CLEAN.encode())),
        ("a.xz", lzma.compress(CLEAN.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
def test_a_file_as_people_save_it(write, name, content):
    assert read_text(write(name, content)) == [["café", "b"], [], ["c", "d"]]


@pytest.mark.parametrize("odd", "\u2028\x85\f\r\xa0\u3000\u200d\u200c")
def test_only_lf_ends_a_line_and_only_ascii_blanks_a_token(write, odd):
    assert read_text(write("a", f"a{odd}b {odd} c\nd\n")) == [[f"a{odd}b", odd, "c"], ["d"]]


@pytest.mark.parametrize("encoding, line", [("utf-16", 1), ("utf-16-le", 1), ("cp1252", 2)])
def test_other_encodings_are_named(write, encoding, line):
    with pytest.raises(InputError, match=f"a:{line}: this is not UTF-8"):
        read_text(write("a", "tea\ncafé\n".encode(encoding)))


@pytest.mark.parametrize("content", [b"plain", lzma.compress(b"a b c\n" * 99)[:-9]], ids=len)
def test_a_damaged_archive(write, content):
    with pytest.raises(InputError, match="cannot read"):
        read_text(write("a.xz", content))


def test_an_endless_line_is_refused(write):
    with pytest.raises(InputError, match="a:2: .* limit"):
        read_text(write("a", "ok\n" + "x" * 3_000_000))


def test_a_pipe_is_a_stream_even_if_it_says_that_it_can_seek(monkeypatch, write):
    reading, writing = os.pipe()
    with open(reading) as pipe, open(writing, "w"), open(write("a", "x")) as file:
        for stream, expected in [(pipe, True), (file, False)]:
            stdin = SimpleNamespace(fileno=stream.fileno, seekable=lambda: True)
            monkeypatch.setattr("sys.stdin", stdin)
            assert is_stream("-") is expected


def test_old_mac_line_ends_are_refused_and_a_stray_cr_is_kept(write):
    with pytest.raises(InputError, match="lone CR"):
        read_text(write("a", "# one\rtwo\r"))
    assert read_text(write("a", "a\rb\rc\n")) == [["a\rb\rc"]]
