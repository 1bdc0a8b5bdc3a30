"""From the files that people have to line-parallel train, dev and test files."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tree2str.corpus.bitext import MAX_TRAINING_WORDS
from tree2str.corpus.sides import Item, read_sides
from tree2str.corpus.slips import Texts, slipped_pairs
from tree2str.corpus.vocabulary import fold
from tree2str.formats.lines import FilePath, display_name
from tree2str.formats.output import output
from tree2str.runtime.errors import InputError, require_range

#: By default dev and test each get a twentieth of the pairs, up to this many.
MOST_HELD_OUT = 1000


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
    skip_bad: bool = False,
) -> Prepared:
    """Split one file of pairs, or parallel files with the source first and the target last.

    Sides that have slipped against each other stop it. With `skip_bad`, those pairs are dropped.
    """
    for name, value in (("dev", dev), ("test", test), ("seed", seed)):
        require_range(name, value or 0, 0)
    sides = read_sides(files, None if columns is None else list(map(str, columns)))
    source, target = (Texts.of([item.words for item in sides[n].items]) for n in (0, -1))
    slipped = slipped_pairs(source, target, " and ".join(map(display_name, files)), skip_bad)

    dropped: Counter[str] = Counter()
    groups = defaultdict(list)  # the pairs that have each source
    for index, items in enumerate(zip(*(side.items for side in sides), strict=True)):
        if reason := "slipped" if index in slipped else _fault(items):
            dropped[reason] += 1
        else:
            groups[source_key(items[0].words)].append(index)
    total = sum(map(len, groups.values()))
    usual = min(MOST_HELD_OUT, total // 20)
    wanted = {"dev": usual if dev is None else dev, "test": usual if test is None else test}
    if total <= sum(wanted.values()):
        reasons = "".join(f"; {count} dropped as {reason}" for reason, count in dropped.items())
        raise InputError(f"{total} usable pairs leave none to train on{reasons}")

    parts = _split(list(groups.values()), wanted, int(seed))
    contents = {
        Path(folder, f"{part}.{side.name}"): [side.items[index].text for index in sorted(rows)]
        for part, rows in parts.items()
        for side in sides
        if rows
    }
    _write(contents, Path(folder), inputs=files)
    sizes = {part: len(rows) for part, rows in parts.items()}
    return Prepared(list(contents), sizes, dict(dropped))


def _fault(items: Sequence[Item]) -> str:
    """Why a pair must be dropped, or nothing."""
    if problem := next((item.problem for item in items if item.problem), ""):
        return problem
    if not all(any(word.strip() for word in item.words) for item in items):
        return "empty"
    return "too long" if max(len(item.words) for item in items) > MAX_TRAINING_WORDS else ""


def _split(groups: list[list[int]], wanted: Mapping[str, int], seed: int) -> dict[str, list[int]]:
    """In random order, each group goes whole to dev or test if it fits there, or else to train."""
    parts: dict[str, list[int]] = {"train": [], "dev": [], "test": []}
    for group in random.Random(seed).sample(groups, len(groups)):
        fitting = (name for name, size in wanted.items() if len(parts[name]) + len(group) <= size)
        parts[next(fitting, "train")] += group
    return parts


def _write(contents: Mapping[Path, list[str]], folder: Path, inputs: Sequence[FilePath]) -> None:
    """No file is put in place until all are complete, and none that exists is touched."""
    try:
        for path, lines in contents.items():
            if not path.exists() or path.read_bytes() == "\n".join([*lines, ""]).encode():
                continue
            if any(os.path.exists(file) and path.samefile(file) for file in inputs):
                raise InputError(f"{path} is an input, and would change. Name another folder")
            raise InputError(f"{path} exists and would change. Remove it, or name another folder")
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as unfinished:
            for path, lines in contents.items():
                if not path.exists():
                    unfinished.enter_context(output(path))(lines)
    except OSError as error:
        raise InputError(f"cannot write into {folder}: {error.strerror}") from None
