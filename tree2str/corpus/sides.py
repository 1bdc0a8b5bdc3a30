"""The sides of a corpus that is to be prepared, from whatever files hold them."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

from tree2str.corpus.bitext import require_equal_counts
from tree2str.formats.detection import is_parsed
from tree2str.formats.kinds import read_file_of_pairs, require_sentences
from tree2str.formats.lines import (
    FilePath,
    clean,
    display_name,
    is_path,
    plain_name,
    read_lines,
    tokens,
)
from tree2str.formats.segments import FORBIDDEN
from tree2str.formats.sentence import parsed
from tree2str.formats.sgml import Segments, in_order_of, looks_sgml, parse_sgml
from tree2str.formats.trees import read_arriving
from tree2str.runtime.errors import InputError
from tree2str.syntax.tree import DEPENDENCY

log = logging.getLogger(__name__)

#: XML's forbidden characters, and those that JSON can spell but a file of text cannot hold.
_UNWRITABLE = re.compile(f"[{FORBIDDEN}\0\ud800-\udfff]")


class Item(NamedTuple):
    """One side of one pair."""

    words: Sequence[str]
    text: str  # as it is written out, without the last line feed
    problem: str = ""

    @classmethod
    def of(cls, text: str, problem: str = "") -> "Item":
        words = tokens(text)
        return cls(words, " ".join(words), problem)


class Side(NamedTuple):
    name: str  # the ending of its files
    items: list[Item]
    parsed: bool = False  # whether its file held trees
    segments: Segments | None = None  # if its file was SGML


def read_sides(files: Sequence[FilePath], columns: Sequence[str] | None) -> list[Side]:
    """Sides of equal length and different names, the source first and the target last."""
    if is_path(files) or not files or not all(map(is_path, files)):
        raise InputError("give a list of files")
    if columns is not None and (len(columns) != 2 or len(set(columns)) < 2 or len(files) > 1):
        raise InputError("--columns takes SOURCE,TARGET, and goes with one file of pairs")
    sides = _of_one_file(files[0], columns) if len(files) == 1 else _of_parallel_files(files)
    names = [re.sub(r"[^\w-]+", "_", side.name.strip().lower()) for side in sides]
    if len(set(names)) < len(names) or not all(map(_is_usable_ending, names)):
        names = ["source", *(f"side{n}" for n in range(2, len(sides))), "target"]
    return [side._replace(name=name) for side, name in zip(sides, names, strict=True)]


def _is_usable_ending(name: str) -> bool:
    """An ending such as gz would be taken for compression."""
    compressed = plain_name(f"train.{name}").suffix == ""
    return 0 < len(name) <= 50 and not name.isdigit() and not compressed


def _of_one_file(file: FilePath, columns: Sequence[str] | None) -> list[Side]:
    names, rows = read_file_of_pairs(file, columns)
    if columns is None:
        log.info("Took the sides of %s for %s and %s", display_name(file), *names)
    sources, targets = Side(names[0], []), Side(names[1], [])
    for row in rows:
        for side, text in ((sources, row.source), (targets, row.target)):
            if _UNWRITABLE.search(text):
                side.items.append(Item.of("", "a control character"))
            else:
                side.items.append(Item.of(clean(text.replace("\r", " ")), row.problem))
    return [sources, targets]


def _of_parallel_files(files: Sequence[FilePath]) -> list[Side]:
    sides = [_read_side(file, is_target=False) for file in files[:-1]]
    sides.append(_read_side(files[-1], is_target=True))
    if sides[-1].parsed and not any(side.parsed for side in sides[:-1]):
        log.warning(
            "only the target holds trees, and only its words are kept. Are the files swapped?"
        )
    first = sides[0]
    for file, side in zip(files[1:], sides[1:], strict=True):
        name = display_name(file)
        require_equal_counts((display_name(files[0]), len(first.items)), (name, len(side.items)))
        if first.segments and side.segments:
            side.items[:] = map(Item.of, in_order_of(first.segments, side.segments, name))
    return sides


def _read_side(file: FilePath, is_target: bool) -> Side:
    """Trees stay trees, except in the target, of which only the written words are wanted."""
    require_sentences(file, sgml=True)
    name, lines = display_name(file), list(read_lines(file))
    ending = plain_name(file).suffix[1:]
    inner_ending = plain_name(file).stem.rpartition(".")[2]  # fr, of a.fr.conllu or fr.conllu
    if looks_sgml(lines):
        segments, *others = parse_sgml(lines, name)
        if others:
            log.warning("%s holds %d versions; only the first is kept", name, 1 + len(others))
        return Side(inner_ending, list(map(Item.of, segments.values())), segments=segments)
    if not is_parsed(lines):
        return Side(ending, list(map(Item.of, lines)))
    items = []
    for sentence in parsed(read_arriving(iter([lines]), name)):
        if sentence.problem:
            items.append(Item.of("", "bad tree"))
        elif is_target:
            items.append(Item.of(" ".join(sentence.written_words())))
        elif sentence.tree.kind == DEPENDENCY:
            items.append(Item(sentence.tree.words, f"{sentence.text}\n"))
        else:
            items.append(Item(sentence.tree.words, " ".join(tokens(sentence.text))))
    return Side(inner_ending if is_target else ending, items, parsed=True)
