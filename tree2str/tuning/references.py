"""The hypotheses and references that `score` is given, as lines of words."""

import logging
import os
from collections.abc import Sequence
from math import sqrt
from statistics import fmean

from tree2str.corpus.bitext import TextSource, name_of
from tree2str.formats.detection import require_plain
from tree2str.formats.kinds import require_sentences
from tree2str.formats.lines import read_lines
from tree2str.formats.sgml import Segments, in_order_of, looks_sgml, parse_sgml
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)

#: More cells than this on a line, with no spaces in them, are words and not references.
MOST_UNSPACED = 4


class VersionReader:
    """Reads each file's versions of a text. SGML files all take the order of the first."""

    def __init__(self) -> None:
        self._order: Segments | None = None

    @property
    def has_read_sgml(self) -> bool:
        return self._order is not None

    def versions(self, source: TextSource, role: str) -> list[list[str]]:
        name = name_of(source, role)
        require_sentences(source, sgml=True)
        if not isinstance(source, str | os.PathLike):
            source = [line if isinstance(line, str) else " ".join(line) for line in source]
        lines = list(read_lines(source))
        if not looks_sgml(lines):
            require_plain(lines, name)
            return [lines]
        versions = parse_sgml(lines, name)
        self._order = self._order or versions[0]
        return [in_order_of(self._order, segments, name) for segments in versions]

    def only_version(self, source: TextSource, role: str) -> list[str]:
        first, *others = self.versions(source, role)
        if others:
            raise InputError(
                f"{name_of(source, role)} is SGML with the output of {1 + len(others)} systems; "
                "give one system's"
            )
        return first


def tabbed_references(lines: list[str], hypotheses: Sequence[str], name: str) -> list[list[str]]:
    """Each reference, if tabs divide several on a line.

    Tabs may also stand between words. So cells count as references only if they are sentences:
    they hold spaces, or one of them is nearer the hypothesis's length than the whole line is.
    """
    rows = [[cell.strip() for cell in line.split("\t") if cell.strip()] for line in lines]
    widths = [len(row) for row in rows if row]
    tabbed = [index for index, row in enumerate(rows) if len(row) > 1]
    if len(tabbed) <= len(widths) / 10:
        return [lines]
    if all(rows[index][0].isdigit() for index in tabbed) and len(tabbed) == len(widths) > 2:
        raise InputError(f"{name} has a column of numbers before its text. Remove it")
    cells = [cell for index in tabbed for cell in rows[index]]
    spaced = fmean(" " in cell for cell in cells)
    cell_length, line_length = fmean(map(len, cells)), sum(map(len, cells)) / len(tabbed)
    own_length = fmean(len(hypotheses[index]) for index in tabbed)
    like_a_cell = own_length < sqrt(cell_length * line_length)
    if len(set(widths)) == 1 and (spaced > 0.8 or (like_a_cell and widths[0] <= MOST_UNSPACED)):
        log.warning("%s is read as %d references on each line, between tabs", name, widths[0])
        return [[row[column] if row else "" for row in rows] for column in range(widths[0])]
    if like_a_cell and spaced > 0.5:
        raise InputError(
            f"{name} seems to hold several references on a line, between tabs, but not as many on "
            "each. Put each reference in a file of its own"
        )
    return [lines]
