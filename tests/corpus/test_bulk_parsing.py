import pytest

import tree2str
from tree2str.cli.main import main
from tree2str.corpus import parsing
from tree2str.formats.model_files import PARSES
from tree2str.runtime.workers import Workers
from tree2str.syntax.parsers import Parser, ParserSettings

LINES = [f"King {number} buys the book." for number in range(9)] + ["", "word " * 1001]


@pytest.fixture(scope="module")
def parser():
    pytest.importorskip("en_core_web_sm")
    return Parser(ParserSettings.of("spacy", None, False))


@pytest.fixture
def parsed(parser, monkeypatch):
    """The lines that this process parses, two at a time. A line `Stop.` interrupts it."""
    lines, parse = [], parsing._parse

    def noting(chunk, parser):
        if "Stop." in chunk:
            raise KeyboardInterrupt
        lines.extend(chunk)
        return parse(chunk, parser)

    monkeypatch.setattr(parsing, "_parse", noting)
    monkeypatch.setattr(parsing, "CHUNK", 2)
    for module in ("cli.commands", "corpus.intake", "corpus.parsing"):
        monkeypatch.setattr(f"tree2str.{module}.Parser", lambda _: parser)
    return lines


def test_processes_give_the_same_sentences(parser, parsed, monkeypatch):
    alone = list(parsing.parse_batches([LINES], "sentence ", parser))
    parsed.clear()
    monkeypatch.setattr(parsing, "LINES_FOR_A_PROCESS", 4)
    assert list(parsing.parse_lines(LINES, parser, Workers(2))) == alone
    assert not parsed


def test_a_cluster_gives_the_same_trees(parsed):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, protocol="tcp", **options) as cluster:
        remote = tree2str.parse(LINES, cluster=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 6
    assert remote == tree2str.parse(LINES, jobs=1)


def test_parse_resumes_but_not_from_a_damaged_file_or_other_text(parsed, write, tmp_path):
    def run(lines, name="out"):
        parsed.clear()
        return main(["parse", str(write("in", "\n".join(lines))), "-o", str(tmp_path / name)])

    assert run(LINES[:9], "whole") == 0
    assert run(["Other.", *LINES[1:8], "Stop."]) == 130
    files = list((tmp_path / "out.parsing").iterdir())
    assert len(files) == 4 and not (tmp_path / "out").exists()
    for file in files:
        if b'"King","3"' in parsing.KeptParses(file.parent).read(file):
            file.write_bytes(file.read_bytes()[:-5])
    assert run(LINES[:9]) == 0
    assert parsed == [*LINES[:4], LINES[8]]
    assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not (tmp_path / "out.parsing").exists()


def test_training_resumes_its_parse(parsed, tmp_path):
    targets = [f"raja {number} kitab kharidta" for number in range(9)]
    options = {"parser": "spacy", "system": "channel", "output": tmp_path / "m", "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        tree2str.train([*LINES[:8], "Stop."], targets, **options)
    assert (tmp_path / "m" / PARSES).is_dir()
    parsed.clear()
    assert tree2str.train(LINES[:9], targets, **options).summary["training"]["pairs"] == 9
    assert parsed == [LINES[8]] and not (tmp_path / "m" / PARSES).exists()
