"""No command loses a file: not an input, a model or a protected file, and not on a signal."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import tree2str
from tree2str.cli.main import main
from tree2str.display.drawing import draw_curve
from tree2str.formats.output import output

TREE = "(S (NP (NNP Amit)) (VP (VBZ sleeps) (ADVP (RB here))) (. .))"
COMMAND = [sys.executable, "-m", "tree2str"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or signals")


@pytest.fixture
def desk(folders, tmp_path, monkeypatch):
    """A working folder with two models and some files."""
    monkeypatch.chdir(tmp_path)
    for name in ("M", "other"):
        shutil.copytree(folders / "channel", name)
    for name, text in {"a.ptb": TREE, "hyp": "a b", "ref": "a c", "f.py": "f = len"}.items():
        Path(name).write_text(f"{text}\n")
    return tmp_path


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def refusal(command, desk, capsys):
    before = snapshot(desk)
    assert main(command.split()) == 1
    assert snapshot(desk) == before
    return capsys.readouterr().err


@pytest.mark.parametrize(
    "command, reason",
    [
        ("score hyp ref -o ref", "also an input"),
        ("score hyp hyp --baseline ref -o M/../ref", "also an input"),
        ("decode M a.ptb -o ./a.ptb", "also an input"),
        ("decode M a.ptb --trace a.ptb", "also an input"),
        ("decode M a.ptb --glossary ref -o ref", "also an input"),
        ("decode M a.ptb --feature f.py:f -o f.py", "also an input"),
        ("decode M a.ptb --trace new -o ./new", "another output"),
        ("align M a.ptb ref -o ref", "also an input"),
        ("report M --examples a.ptb ref -o ref", "also an input"),
        ("preorder a.ptb --rules en-ja -o a.ptb", "also an input"),
        ("clauses a.ptb -o a.ptb", "also an input"),
        ("parse hyp -o hyp", "also an input"),
        ("parse hyp --model . -o ref", "part of an input"),
        ("edit M reorder ref -o M/", "also an input"),
        ("inspect M -o M/manifest.json", "belongs to the model"),
        ("inspect M -o other/manifest.json", "belongs to the model"),
        (f"score hyp ref -o other/{'a' * 32}.npy", "belongs to the model"),
    ],
)
def test_an_output_that_would_lose_a_file_is_refused(desk, capsys, command, reason):
    assert reason in refusal(command, desk, capsys)


@posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("file", ["a.ptb", "M/manifest.json"])
def test_links_are_seen_through(desk, capsys, link, file):
    link(file, "alias")
    assert "will not write to alias" in refusal("decode M a.ptb -o alias", desk, capsys)


@posix
def test_a_write_protected_file_is_left_alone(desk, capsys):
    Path("f.py").chmod(0o444)
    assert "write-protected" in refusal("score hyp ref -o f.py", desk, capsys)


@pytest.mark.parametrize(
    "stream, mode, arguments", [("stdin", "r", ["-o", "a.ptb"]), ("stdout", "a", ["a.ptb"])]
)
def test_redirections_are_seen_through(desk, stream, mode, arguments):
    with open("a.ptb", mode) as file:
        result = subprocess.run(
            [*COMMAND, "decode", "M", *arguments], stderr=subprocess.PIPE, **{stream: file}
        )
    assert result.returncode == 1 and b"also an input" in result.stderr
    assert Path("a.ptb").read_text() == f"{TREE}\n"


@pytest.mark.parametrize("path", ["M/notes.json", "manifest.json", "json", "n" * 255])
def test_other_outputs_may_be_written_again(desk, path):
    for _ in range(2):
        assert main(["inspect", "M", "--format", "json", "-o", path]) == 0
    assert "channel" in Path(path).read_text("utf-8") and tree2str.load("M").system == "channel"


@pytest.mark.parametrize("path", ["a.ptb", "ref", "M/manifest.json"])
def test_a_report_from_python_is_refused_likewise(desk, path):
    before = snapshot(desk)
    with pytest.raises(tree2str.InputError, match="will not write"):
        tree2str.write_report(tree2str.load("M"), path, Path("a.ptb"), examples=([TREE], "ref"))
    assert snapshot(desk) == before


def test_a_drawing_is_saved_only_as_svg(tmp_path):
    drawing = draw_curve([1.0, 2.0], 0)
    drawing.save(tmp_path / "d.SVG")
    with pytest.raises(tree2str.InputError, match=r"must end in \.svg"):
        drawing.save(tmp_path / "d.pdf")
    assert snapshot(tmp_path) == {tmp_path / "d.SVG": drawing.svg.encode()}


@posix
@pytest.mark.parametrize("name, ignored", [("SIGTERM", False), ("SIGHUP", False), ("SIGHUP", True)])
def test_a_signal_leaves_no_temporary_file(desk, name, ignored):
    number, before = getattr(signal, name), snapshot(desk)
    with subprocess.Popen(
        [*COMMAND, "decode", "-q", "M", "-o", "ref", "--trace", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(number, signal.SIG_IGN if ignored else signal.SIG_DFL),
    ) as process:
        process.stdin.write(f"{TREE}\n".encode())
        assert process.stdout.readline() and len(snapshot(desk)) == len(before) + 1
        process.send_signal(number)
        if ignored:  # as under nohup
            process.stdin.close()
        assert process.stderr.read() == b""
    assert process.returncode == (0 if ignored else -number)
    assert snapshot(desk).keys() == before.keys()
    assert (Path("ref").read_text("utf-8") == "a c\n") != ignored


@pytest.mark.parametrize(
    "platform, raised", [("win32", BrokenPipeError), ("linux", tree2str.InputError)]
)
def test_einval_is_a_closed_pipe_only_on_windows(monkeypatch, platform, raised):
    def write(content):
        raise OSError(errno.EINVAL, "Invalid argument")

    stdout = SimpleNamespace(buffer=SimpleNamespace(write=write))
    monkeypatch.setattr(
        "tree2str.formats.output.sys", SimpleNamespace(platform=platform, stdout=stdout)
    )
    with pytest.raises(raised), output(None) as write_lines:
        write_lines(["a"])
