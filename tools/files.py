"""Reading and writing the plain files that the tools pass to tree2str."""

import lzma
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "corpora" / "demo"


class Word(NamedTuple):
    form: str
    upos: str
    head: int  # counted from 1; 0 for the root
    relation: str
    xpos: str = "_"


def read_text(path: Path) -> str:
    content = path.read_bytes()
    return (lzma.decompress(content) if path.suffix == ".xz" else content).decode("utf-8")


def read_lines(path: Path) -> list[str]:
    """Only a line feed ends a line, as in tree2str."""
    text = read_text(path)
    return text.removesuffix("\n").split("\n") if text else []


def write_lines(path: Path, lines: Iterable[object]) -> Path:
    with open(path, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def conllu(words: Iterable[Word]) -> str:
    """The text of one dependency tree."""
    return "".join(
        f"{number}\t{word.form}\t_\t{word.upos}\t{word.xpos}\t_\t{word.head}\t{word.relation}\t_\t_\n"
        for number, word in enumerate(words, 1)
    )


def read_links(path: Path) -> list[list[tuple[int, int]]]:
    """Each pair's links, as (source position, target position)."""
    return [
        [(int(source), int(target)) for source, target in re.findall(r"(\d+)-(\d+)", line)]
        for line in read_lines(path)
    ]
