"""The commands and the Python in the docs are run, in order, one folder for each page.

An `output` block shows all that the example before it prints. `...` stands for any text.
"""

import csv
import doctest
import io
import json
import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from tree2str.corpus.catalogue import catalogue
from tree2str.formats.lines import open_binary, read_lines

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"(?<!<!-- not run -->\n)^```(sh|python|output)\n(.*?)^```", re.MULTILINE | re.DOTALL
)
PAGES = [
    page
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if "```" in page.read_text("utf-8")
]


@pytest.fixture
def follow(tmp_path, monkeypatch, demo):
    if not shutil.which("sh"):
        pytest.skip("there is no sh")
    shutil.copytree(demo, tmp_path / "corpora" / "demo")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    def follow(text):
        """What each example printed, by its code."""
        names, printed, last = {}, {}, None
        for kind, block in BLOCK.findall(text):
            if kind == "output":
                assert matches(block, last), f"shown:\n{block}\nprinted:\n{last}"
                continue
            if kind == "python":
                with redirect_stdout(io.StringIO()) as captured:
                    exec(block, names)
                last = captured.getvalue()
            else:
                last = subprocess.check_output(["sh", "-ec", block], encoding="utf-8")
            printed[block] = last
        assert printed
        return printed

    return follow


def matches(shown, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


def printed_by(words, printed):
    """The output of the one example that has these words."""
    (output,) = (output for code, output in printed.items() if words in code)
    return output


def test_a_page_that_shows_a_wrong_output_fails(follow):
    page = "```sh\necho one two\n```\n```output\none ...\n```\n```python\nprint(3)\n```\n"
    follow(page + "```output\n3\n```\n")
    with pytest.raises(AssertionError, match="shown"):
        follow(page + "```output\n4\n```\n")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.stem not in ("README", "tutorial")], ids=lambda p: p.stem
)
def test_page(page, follow):
    follow(page.read_text("utf-8"))


def test_readme(follow):
    printed = follow((ROOT / "README.md").read_text("utf-8"))
    assert stated(r"BLEU\D+([\d.]+)", printed_by("tree2str score", printed)) > 90


def stated(pattern, text):
    return float(re.search(pattern, text)[1])


def first_row(*query):
    command = ["tree2str", "inspect", *query, "--format", "json"]
    return json.loads(subprocess.check_output(command))[0]


def test_tutorial(follow, data, mirror):
    pytest.importorskip("en_core_web_sm")
    for name, file in catalogue()["corpora"]["pud"]["files"].items():
        (mirror / file["path"]).parent.mkdir(parents=True)
        with open_binary(data / "pud" / f"{name}.xz", "rb") as published:
            (mirror / file["path"]).write_bytes(published.read())
    sides = (read_lines(data / "en-hi" / f"train.{side}.xz") for side in ("en", "hi"))
    with open("pairs.csv", "w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([("en", "hi"), *list(zip(*sides, strict=True))[::20]])
    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    printed = follow(text)
    found = stated(r"BLEU\D+([\d.]+)", printed_by("tree2str score test.out", printed))
    assert found == pytest.approx(stated(r"Expect a BLEU of about (\d+)", text), abs=1.5)
    row = first_row("pud-model", "order", "obj")
    share = stated(r"before its verb about (\d+)% of\sthe time", text)
    assert 100 * row["first"] == pytest.approx(share, abs=7)
    assert first_row("both-parsed", "order", "obj")["low"] > row["low"]
    assert first_row("pud-model", "order", "NOUN case")["high"] < 0.5
    word = first_row("pud-model", "translate", "government")["target"]
    assert f'"government" is most often {word}.' in text
    for name in ("trace.txt", "report.html", "reordered.svg"):
        assert "doctor" in Path(name).read_text("utf-8")


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
        for target in re.findall(r"\]\(([^)#]+)", prose):
            assert "://" in target or (page.parent / target).exists(), f"{page.name}: {target}"
