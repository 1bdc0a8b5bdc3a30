import pytest

from tree2str.formats.corrections import append_correction, read_corrections, start_corrections
from tree2str.runtime.errors import InputError

PAIRS = [('(S (X "})\n  (Y é))', "नमस्ते\u2028"), ("Yes", 'Oui "}')]


def test_a_crash_at_any_byte_loses_no_earlier_or_later_correction(tmp_path):
    path = tmp_path / "c.jsonl"
    assert start_corrections(path) == []
    for pair in PAIRS:
        append_correction(path, *pair)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        finished = PAIRS[: whole[: size + 1].count(b"\n")]
        assert start_corrections(path) == finished
        append_correction(path, "No", "Non")
        assert read_corrections(path) == [*finished, ("No", "Non")]


def test_a_file_as_an_editor_saves_it(write):
    path = write("c.jsonl", '\ufeff{"target":"Oui","source":"Yes"}\r\n\r\n')
    assert read_corrections(path) == [("Yes", "Oui")]


@pytest.mark.parametrize(
    "content", ["my notes", '{"en": "Yes"}\n', '{"source": "a" "target": "b"}\n', "{\n}\n"]
)
def test_another_kind_of_file_is_refused_and_left_alone(write, content):
    path = write("c.jsonl", content)
    with pytest.raises(InputError, match=r"c.jsonl:\d: expected a correction"):
        start_corrections(path)
    assert path.read_text() == content
