import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest

import tree2str
from tools.demo_corpus import corpus
from tree2str.cli.main import main

TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (ADVP (RB here))) (. .))"
HINDI = "अमित यहाँ सोता है ।"
COMMAND = [sys.executable, "-m", "tree2str"]


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        code = main(list(map(str, arguments)))
        captured = capsys.readouterr()
        assert code == status, captured.err
        return captured

    return run


def test_demo(run, demo):
    out = run("demo").out
    assert "synthetic" in out and "NP IN" in out and "है ।" in out
    assert {name: (demo / name).read_text(encoding="utf-8") for name in corpus()} == corpus()


def test_an_option_may_stand_between_files(run, folders, write):
    assert run("decode", folders / "fragment", "--beam", 5, write("in", TREE)).out == HINDI + "\n"


def test_train_then_everything(run, demo, tmp_path):
    model, dev = tmp_path / "model", (demo / "test.ptb", demo / "test.hi")
    trained = run("train", demo / "train.ptb", demo / "train.hi", "-o", model, "--dev", *dev)
    assert not trained.out and trained.err.count("perplexity") == 6 and "Tuning" in trained.err
    assert "fragment" in run("inspect", model).out
    run("tune", model, *dev, dev[1], "--metric", "chrf", "--optimizer", "mert")
    assert json.loads(run("inspect", model, "--format", "json").out)["tuning"]["metric"] == "chrf"
    run("decode", model, dev[0], "--mbr", "-o", tmp_path / "out.gz")
    scores = json.loads(run("score", tmp_path / "out.gz", dev[1], "--format", "json").out)
    assert [row["metric"] for row in scores] == ["BLEU", "chrF", "TER", "RIBES"]
    assert scores[0]["score"] > 80 and "tok:none" in scores[0]["signature"]
    assert len(run("align", model, *dev).out.splitlines()) == 50
    assert run("inspect", model, "lm").out.startswith("\\data\\\n")
    assert "[0:NP]" in run("inspect", model, "rules", "buys").out


def test_reorder_as_json(run, folders):
    first, second = json.loads(
        run("inspect", folders / "channel", "reorder", "IN NP", "--format", "json").out
    )
    assert (first["children"], first["order"], second["order"]) == (["IN", "NP"], [1, 0], [0, 1])
    assert first["probability"] > 0.95 and first["count"] > 100


@pytest.mark.parametrize("table", ["reorder", "insert", "translate"])
def test_the_formats_agree(run, folder, table):
    rows = json.loads(run("inspect", folder, table, "--format", "json").out)
    cells = list(
        csv.DictReader(
            io.StringIO(run("inspect", folder, table, "--format", "tsv").out), dialect="excel-tab"
        )
    )
    assert [float(row["count"]) for row in cells] == pytest.approx([row["count"] for row in rows])
    assert f"{rows[0]['count']:.1f}" in run("inspect", folder, table, "--top", 1).out


def test_formulas_and_bars_stay_text(run, tmp_path, write):
    tree2str.train(["(S (NN a))", "(S (NN b))"] * 3, ["=1+1", "|||"] * 3, system="channel").save(
        tmp_path / "m"
    )
    assert "\t'=1+1\t" in run("inspect", tmp_path / "m", "translate", "a", "--format", "tsv").out
    assert (
        run("decode", tmp_path / "m", write("in", "(S (NN b))"), "--nbest", 1).out.count("|||") == 3
    )


def test_a_bad_sentence_gives_an_empty_line_and_status_one(run, folder, write):
    source = write("in", f"{TREE}\n{TREE[:-1]}\n\n{TREE}\n")
    decoded = run("decode", folder, source, status=1)
    assert decoded.out == f"{HINDI}\n\n\n{HINDI}\n" and "in:2: unbalanced" in decoded.err
    aligned = run("align", folder, source, write("out", f"{HINDI}\n" * 4), status=1)
    assert list(map(bool, aligned.out.splitlines())) == [True, False, False, True]


def test_nbest_and_trace(run, folders, write, tmp_path):
    out = run(
        "decode",
        folders / "channel",
        write("in", f"{TREE}\n\n"),
        "--nbest",
        3,
        "--trace",
        tmp_path / "t",
    ).out
    rows = [line.split(" ||| ") for line in out.splitlines()]
    assert [row[0] for row in rows] == ["0", "0", "0", "1"] and rows[0][1] == HINDI
    assert " words= 5 " in rows[0][2]
    trace = (tmp_path / "t").read_text(encoding="utf-8")
    for expected in ("reorder VBZ ADVP -> ADVP VBZ  r=", "insert है ", "translate here -> यहाँ  t="):
        assert expected in trace


def test_a_failed_run_keeps_the_old_model_and_output(run, folders, write, tmp_path):
    model, old = shutil.copytree(folders / "channel", tmp_path / "m"), write("old", "kept")
    assert (
        "1 sentences"
        in run("train", write("a", TREE), write("b", "x\ny"), "-o", model, status=1).err
    )
    assert "cannot read" in run("decode", model, tmp_path / "missing", "-o", old, status=1).err
    assert old.read_text() == "kept"
    assert run("decode", model, tmp_path / "a").out == f"{HINDI}\n"


def test_a_pipe_is_answered_line_by_line_in_any_locale(folders):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, "decode", "-q", folders / "channel"], env=environment, bufsize=0, **pipes
    ) as process:
        for line, expected in ((TREE, HINDI), ("", ""), (TREE, HINDI)):
            process.stdin.write(f"{line}\n".encode())
            assert process.stdout.readline().decode() == f"{expected}\n"
        process.stdout.close()
        process.stdin.write(f"{TREE}\n".encode())
        assert process.stderr.read() == b""


def test_help_and_inspect_never_import_numba(folders):
    for arguments in (
        ["--help"],
        ["inspect", folders / "fragment", "rules"],
        ["inspect", folders / "channel", "lm"],
    ):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True
        )
        assert (
            result.returncode == 0
            and b"argparse" in result.stderr
            and b"numba" not in result.stderr
        )
