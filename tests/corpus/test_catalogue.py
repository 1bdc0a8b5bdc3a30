import hashlib

import pytest

from tree2str import InputError
from tree2str.cli.main import main
from tree2str.corpus import catalogue


@pytest.fixture
def tiny(monkeypatch, mirror):
    file = {"path": "a.txt", "sha256": hashlib.sha256(b"right").hexdigest()}
    entry = {"credit": "its makers", "licence": "CC0", "files": {"a.en": file}}
    monkeypatch.setattr(catalogue, "catalogue", lambda: {"corpora": {"tiny": entry}})
    return mirror / "a.txt"


def test_list(capsys):
    assert main(["corpus", "list"]) == 0
    assert "CC BY-SA 3.0" in capsys.readouterr().out


def test_get_verifies_and_does_not_fetch_twice(tiny, tmp_path):
    tiny.write_bytes(b"right")
    (path,) = catalogue.download("tiny", tmp_path / "out")
    tiny.unlink()
    assert catalogue.download("tiny", tmp_path / "out") == [path]
    assert path.read_bytes() == b"right"


def test_a_wrong_or_missing_file_is_not_kept(tiny, tmp_path):
    with pytest.raises(InputError, match="404"):
        catalogue.download("tiny", tmp_path / "out")
    tiny.write_bytes(b"wrong")
    with pytest.raises(InputError, match="checksum"):
        catalogue.download("tiny", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_users_file_is_not_replaced(tiny, write, tmp_path):
    tiny.write_bytes(b"right")
    mine = write("a.en", "mine")
    with pytest.raises(InputError, match="another file"):
        catalogue.download("tiny", tmp_path)
    assert mine.read_text() == "mine"
