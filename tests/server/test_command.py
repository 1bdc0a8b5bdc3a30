import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import tree2str
from tests.serving import send
from tree2str.cli.main import main
from tree2str.runtime.twins import CAN_FORK

pytest.importorskip("waitress")

SOURCE, TARGET = "Anna likes the zebra.", "Anna tre amas zebron."
TREE = "(S (NN Peter)\n  (VB sleeps))"


@contextmanager
def running(*arguments, folder):
    """The address of a server in a process of its own, which is killed at the end."""
    command = [sys.executable, "-m", "tree2str", "serve", *map(str, arguments), "--port", "0"]
    environment = os.environ | {"TMPDIR": str(folder), "TREE2STR_API_KEY": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def translated(url):
    asked = {"q": SOURCE, "source": "en", "target": "eo"}
    return send(url, "/translate", asked)[1]["translatedText"]


def test_a_correction_survives_a_kill_and_update_takes_it(raw_folder, tmp_path):
    path = tmp_path / "corrections.jsonl"
    with running(raw_folder, "--corrections", path, folder=tmp_path) as url:
        assert url.startswith("http://127.0.0.1:") and translated(url) != TARGET
        assert send(url, "/workbench/correct", {"source": SOURCE, "target": " "})[0] == 400
        for source, target in ((SOURCE, "Unua."), (TREE, "Petro dormas"), (SOURCE, TARGET)):
            answer = send(url, "/workbench/correct", {"source": source, "target": target})
            assert answer[:2] == (200, {"kept": True})
    assert list(tmp_path.iterdir()) == [path] and len(path.read_bytes().splitlines()) == 3
    with running(raw_folder, "--corrections", path, folder=tmp_path) as url:
        assert translated(url) == TARGET
    assert main(["update", str(raw_folder), str(path), "-o", str(tmp_path / "new")]) == 0
    model = tree2str.load(tmp_path / "new")
    assert [model.detokenize(model.translate(s)) for s in (SOURCE, TREE)] == [
        TARGET,
        "Petro dormas",
    ]


@pytest.mark.skipif(not CAN_FORK, reason="it needs fork")
def test_every_process_learns_a_correction_and_ends_with_the_first(raw_folder, tmp_path):
    def answers(url):
        with ThreadPoolExecutor(8) as pool:
            return set(pool.map(translated, [url] * 64))

    command = [sys.executable, "-m", "tree2str", "serve", raw_folder, "--port", "0", "--jobs", "3"]
    file = tmp_path / "kept" / "corrections.jsonl"
    file.parent.mkdir()
    command += ["--corrections", file]
    environment = os.environ | {"TREE2STR_API_KEY": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().strip()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            assert len(children.read_text().split()) == 2
            (before,) = answers(url)
            assert send(url, "/workbench/correct", {"source": SOURCE, "target": " "})[0] == 400
            file.parent.rename(tmp_path / "away")
            assert send(url, "/workbench/correct", {"source": SOURCE, "target": TARGET})[0] == 500
            assert answers(url) == {before}
            (tmp_path / "away").rename(file.parent)
            assert send(url, "/workbench/correct", {"source": SOURCE, "target": TARGET})[0] == 200
            assert before != TARGET and answers(url) == {TARGET}
            first, _ = children.read_text().split()
            os.kill(int(first), signal.SIGKILL)
            assert answers(url) == {TARGET}
        finally:
            process.kill()
        assert process.communicate(timeout=60)[0] == ""  # Each process holds this pipe open.


def test_mistakes_are_named(raw_folder, capsys):
    from tree2str.server.app import listen

    with listen("127.0.0.1", 0) as taken:
        port = str(taken.getsockname()[1])
        for options, cause in (
            (["--port", port], "Choose another --host or --port"),
            (["--port", port, "--jobs", "0"], "jobs must be"),
            (["--port", "70000"], "from 0 to 65535"),
            (["--port", port, "--languages", "en"], "such as en,hi"),
            (["--port", "0", "--corrections", str(raw_folder / "manifest.json")], "manifest.json"),
        ):
            assert main(["serve", str(raw_folder), *options]) == 1
            assert cause in capsys.readouterr().err
