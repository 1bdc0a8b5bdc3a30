"""A table as a LaTeX tabular that needs no package."""

import re
from collections.abc import Iterator

from tree2str.display.table import SUBSCRIPTS, Table
from tree2str.report.cells import blocks_of, notes_of

#: Characters that are commands, or that LaTeX's default fonts print as something else.
_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
    **{digit: f"\\textsubscript{{{number}}}" for number, digit in enumerate(SUBSCRIPTS, 1)},
}
_ESCAPES = str.maketrans(_SPECIAL | dict.fromkeys(map(chr, (*range(32), 127)), " "))
_LIGATURE = re.compile(r"([-,])(?=\1)")


def escape(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_ESCAPES))


def latex_lines(table: Table) -> Iterator[str]:
    for (headings, *rows), numeric in blocks_of(table):
        yield f"\\begin{{tabular}}{{{'l' * (len(headings) - numeric)}{'r' * numeric}}}"
        yield from (r"\hline", _line(headings), r"\hline", *map(_line, rows), r"\hline")
        yield from (r"\end{tabular}", "")
    if notes := notes_of(table):
        yield f"{{\\footnotesize {escape(' '.join(notes))}\\par}}"


def _line(cells: list[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
