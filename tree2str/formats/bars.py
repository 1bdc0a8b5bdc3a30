"""Pairs written `source ||| target`, as fast_align and cdec take them."""

from collections.abc import Sequence

from tree2str.formats.lines import FilePath, display_name, read_lines, tokens
from tree2str.formats.pairs import UNNAMED, Pairs, Unit, select

BARS = "|||"


def looks_barred(lines: Sequence[str]) -> bool:
    written = [line for line in lines if line.strip()]
    return sum(tokens(line).count(BARS) == 1 for line in written) > len(written) / 2


def read_bars(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    units = []
    for words in filter(None, map(tokens, read_lines(path))):
        if words.count(BARS) == 1:
            middle = words.index(BARS)
            sides = " ".join(words[:middle]), " ".join(words[middle + 1 :])
            units.append(Unit(dict(zip(UNNAMED, sides, strict=True))))
        else:
            units.append(Unit({}, f"not divided by one {BARS}"))
    return select(units, UNNAMED[0], columns, display_name(path))
