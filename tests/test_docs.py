"""The commands and the Python in the docs are run, in order, one folder for each page."""

import csv
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

import tree2str
from tree2str.corpus.catalogue import catalogue
from tree2str.formats.lines import open_binary, read_lines

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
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
        names, blocks = {}, BLOCK.findall(text)
        assert blocks
        for language, code in blocks:
            if language == "python":
                exec(code, names)
            else:
                subprocess.run(["sh", "-ec", code], check=True)

    return follow


@pytest.mark.parametrize("page", [p for p in PAGES if p.stem != "tutorial"], ids=lambda p: p.stem)
def test_page(page, follow):
    follow(page.read_text("utf-8"))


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
    follow(text)
    promised = float(re.search(r"Expect a BLEU of about (\d+)", text)[1])
    found = tree2str.score("test.out", ["data/test.hi"], metrics=["bleu"])[0].score
    assert found == pytest.approx(promised, abs=1.5)


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
