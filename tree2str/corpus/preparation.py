"""From the files that people have to line-parallel train, dev and test files."""

import logging
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tree2str.corpus.bitext import MAX_TRAINING_WORDS, read_text, require_equal_counts
from tree2str.corpus.vocabulary import fold
from tree2str.formats.lines import FilePath, display_name, is_path, plain_name, read_lines, tokens
from tree2str.formats.sentence import parsed
from tree2str.formats.sheets import read_sheet
from tree2str.formats.tmx import read_tmx
from tree2str.formats.trees import is_parsed, read_arriving
from tree2str.runtime.errors import InputError, require_range
from tree2str.syntax.tree import DEPENDENCY

log = logging.getLogger(__name__)

#: By default dev and test each get a twentieth of the pairs, up to this many.
MOST_HELD_OUT = 1000


class _Item(NamedTuple):
    """One side of one pair."""

    words: Sequence[str]
    text: str  # as it is written out
    problem: str = ""

    @classmethod
    def of(cls, words: Sequence[str], problem: str = "") -> "_Item":
        return cls(words, " ".join(words) + "\n", problem)


class _Side(NamedTuple):
    name: str  # the ending of its files
    items: list[_Item]
    parsed: bool = False  # whether its file held trees


class Prepared(NamedTuple):
    files: list[Path]
    sizes: dict[str, int]  # of train, dev and test
    dropped: dict[str, int]  # by reason


def source_key(words: Sequence[str]) -> str:
    """Equal for sentences that differ only in case or tokenisation."""
    return fold("".join(words))


def prepare(
    files: Sequence[FilePath],
    folder: FilePath,
    *,
    columns: Sequence[str] | None = None,
    dev: int | None = None,
    test: int | None = None,
    seed: int = 0,
) -> Prepared:
    """Split a CSV, TSV or TMX file, or parallel files with the source first and the target last."""
    for name, value in (("dev", dev), ("test", test), ("seed", seed)):
        require_range(name, value or 0, 0)
    sides = _read(files, columns and list(map(str, columns)))
    dropped: Counter[str] = Counter()
    groups = defaultdict(list)
    for index, items in enumerate(zip(*(side.items for side in sides), strict=True)):
        if reason := _fault(items):
            dropped[reason] += 1
        else:
            groups[source_key(items[0].words)].append(index)
    total = sum(map(len, groups.values()))
    usual = min(MOST_HELD_OUT, total // 20)
    wanted = {"dev": usual if dev is None else dev, "test": usual if test is None else test}
    if total <= sum(wanted.values()):
        reasons = "".join(f"; {count} dropped as {reason}" for reason, count in dropped.items())
        raise InputError(f"{total} usable pairs leave none to train on{reasons}")
    parts: dict[str, list[int]] = {"train": [], "dev": [], "test": []}
    for group in random.Random(seed).sample(list(groups.values()), len(groups)):
        fitting = (name for name, size in wanted.items() if len(parts[name]) + len(group) <= size)
        parts[next(fitting, "train")] += group
    contents = {
        Path(folder, f"{part}.{side.name}"): "".join(
            side.items[i].text for i in sorted(rows)
        ).encode()
        for part, rows in parts.items()
        for side in sides
        if rows
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and would change. Remove it, or name another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    return Prepared(
        list(contents), {part: len(rows) for part, rows in parts.items()}, dict(dropped)
    )


def _fault(items: Sequence[_Item]) -> str:
    if problem := next((item.problem for item in items if item.problem), ""):
        return problem
    if not all(any(word.strip() for word in item.words) for item in items):
        return "empty"
    return "too long" if max(len(item.words) for item in items) > MAX_TRAINING_WORDS else ""


def _read(files: Sequence[FilePath], columns: Sequence[str] | None) -> list[_Side]:
    if is_path(files) or not files or not all(map(is_path, files)):
        raise InputError("give a list of files")
    if columns is not None and (len(columns) != 2 or len(set(columns)) < 2 or len(files) > 1):
        raise InputError("--columns takes SOURCE,TARGET, and goes with one CSV, TSV or TMX file")
    if len(files) > 1:
        sides = [
            _read_file(file, is_target=rank == len(files) - 1) for rank, file in enumerate(files)
        ]
        if sides[-1].parsed and not any(side.parsed for side in sides[:-1]):
            log.warning(
                "only the target holds trees, and only its words are kept. Are the files swapped?"
            )
        for file, side in zip(files[1:], sides[1:], strict=True):
            counted = (display_name(files[0]), len(sides[0].items))
            require_equal_counts(counted, (display_name(file), len(side.items)))
    else:
        if plain_name(files[0]).suffix.lower() == ".tmx":
            columns, cells = read_tmx(files[0], columns)
            problems = [""] * len(cells)
        elif columns is None:
            raise InputError("name the two columns with --columns SOURCE,TARGET, or give two files")
        else:
            rows = read_sheet(files[0], columns)
            cells = [row.cells for row in rows]
            problems = ["too many cells" * row.overfull for row in rows]
        sides = [
            _Side(
                name, [_Item.of(tokens(row[n]), p) for row, p in zip(cells, problems, strict=True)]
            )
            for n, name in enumerate(columns)
        ]
    names = [re.sub(r"[^\w-]+", "_", side.name.strip().lower()) for side in sides]
    if len(set(names)) < len(names) or not all(name and not name.isdigit() for name in names):
        names = ["source", *(f"side{n}" for n in range(2, len(sides))), "target"]
    return [side._replace(name=name) for side, name in zip(sides, names, strict=True)]


def _read_file(file: FilePath, is_target: bool) -> _Side:
    """Trees stay trees, except in the target, of which only the words are wanted."""
    name, lines = plain_name(file), list(read_lines(file))
    if not is_parsed(lines):
        return _Side(name.suffix[1:], [_Item.of(words) for words in read_text(lines)])
    items = []
    for sentence in parsed(read_arriving(iter([lines]), display_name(file))):
        problem, words = "bad tree" * bool(sentence.problem), sentence.tree.words
        if is_target:
            items.append(_Item.of(tokens(" ".join(words)), problem))
        elif sentence.tree.kind == DEPENDENCY:
            items.append(_Item(words, f"{sentence.text}\n\n", problem))
        else:
            items.append(_Item(words, " ".join(tokens(sentence.text)) + "\n", problem))
    return _Side(name.stem.rpartition(".")[2] if is_target else name.suffix[1:], items, True)
