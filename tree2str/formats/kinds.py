"""Telling files of pairs, and formats that are not read at all, from files of sentences."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from tree2str.formats.bars import BARS, looks_barred, read_bars
from tree2str.formats.detection import is_parsed
from tree2str.formats.documents import Document
from tree2str.formats.jsonl import read_jsonl
from tree2str.formats.lines import FilePath, display_name, plain_name, read_blocks
from tree2str.formats.pairs import Pairs
from tree2str.formats.po import read_po
from tree2str.formats.po_document import open_po
from tree2str.formats.sgml import looks_sgml
from tree2str.formats.sheets import WORKBOOKS, read_sheet_pairs
from tree2str.formats.tmx import read_tmx
from tree2str.formats.xliff import read_xliff
from tree2str.formats.xliff_document import open_xliff
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)


class _Format(NamedTuple):
    name: str
    read: Callable[[FilePath, Sequence[str] | None], Pairs]
    endings: Sequence[str]
    opening: str = "(?!)"  # a pattern for the start of such a file, whatever its name
    open: Callable[[FilePath], Document] | None = None  # if its targets can be filled in


_PROLOGUE = r"\s*((?s:<!--.*?-->)\s*|<[?!][^>]*>\s*)*+"
_FORMATS = (
    _Format("a TMX file", read_tmx, [".tmx"], _PROLOGUE + r"<tmx\b"),
    _Format(
        "an XLIFF file",
        read_xliff,
        [".xlf", ".xliff", ".sdlxliff"],
        _PROLOGUE + r"<xliff\b",
        open_xliff,
    ),
    _Format("an Excel workbook", read_sheet_pairs, WORKBOOKS),
    _Format("a JSON file", read_jsonl, [".jsonl", ".ndjson", ".json"], r'\s*\{"[\w-]+": ?["{\d]'),
    # By its text alone, since people also end a file of Polish or Portuguese in .po.
    _Format("a PO file", read_po, [], r'(#.*\n|[ \t\r]*\n)*(msgid|msgctxt) +"', open_po),
)
_SAVE_AS_SHEET = "Save it as .xlsx, or as CSV in UTF-8"
_SAVE_AS_TEXT = "Save its text as UTF-8, one sentence on each line"
#: For the endings of formats that are not read: the format's name, and what to do.
_UNREAD = {
    ".xls .xlsb": ("an Excel workbook in a binary format", _SAVE_AS_SHEET),
    ".ods .numbers": ("an OpenDocument or Numbers spreadsheet", _SAVE_AS_SHEET),
    ".doc .docx .odt .rtf": ("a word processor's document", _SAVE_AS_TEXT),
    ".pptx": ("a PowerPoint presentation", _SAVE_AS_TEXT),
    ".epub": ("an EPUB book", _SAVE_AS_TEXT),
    ".pdf": ("a PDF document", _SAVE_AS_TEXT),
    ".parquet .arrow .feather": ("a Parquet or Arrow table", "Export it as JSON Lines"),
    ".mo .gmo": ("a compiled gettext catalogue", "Give its PO file, which msgunfmt can restore"),
    ".zip .7z .rar .tar .tgz .zst .sdlppx .mqxlz": ("an archive", "Unpack it first"),
    ".sdltm": ("a Trados translation memory", "Export it as TMX"),
    ".tbx .sdltb": ("a termbase", "Export it as a spreadsheet"),
}
#: The start of a SubRip or WebVTT file, whose numbers and times would be taken for sentences.
_SUBTITLES = re.compile(r"WEBVTT\b|\s*\d+ *\n\d+:\d\d:\d\d[,.]\d+ +--> ")


def read_file_of_pairs(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    """The pairs of one file in any format. What is in no other is taken for CSV or TSV."""
    refuse_unread(path)
    head = _head(path)
    if not head and os.path.isfile(path):
        raise InputError(f"{display_name(path)} is empty")
    if found := _format_of(path, head):
        return found.read(path, columns)
    if looks_sgml(head):
        raise InputError(f"{display_name(path)} is SGML, which holds one side. Give the other too")
    _refuse_xml(path, head)
    if looks_barred(head):
        return read_bars(path, columns)
    return read_sheet_pairs(path, columns)


def is_document(source: Any) -> bool:
    """Whether it is a file whose empty targets can be filled in."""
    found = isinstance(source, str | os.PathLike) and _format_of(source, _head(source))
    return bool(found and found.open)


def open_document(path: FilePath) -> Document:
    found = _format_of(path, _head(path))
    if not found or not found.open:
        raise InputError(f"{display_name(path)} is not a PO or XLIFF file that can be read")
    return found.open(path)


def refuse_piped_document(lines: Sequence[str], name: str) -> None:
    found = _format_of("-", list(lines[:200]))
    if found and found.open:
        raise InputError(f"{name} is {found.name}. Give it by its name, and not through a pipe")


def require_sentences(source: Any, sgml: bool = False) -> None:
    """Refuse a file that is not one side's sentences. `sgml` allows a test set in SGML."""
    if not isinstance(source, str | os.PathLike):
        return
    refuse_unread(source)
    name, head = display_name(source), _head(source)
    if found := _format_of(source, head):
        raise InputError(
            f"{name} is {found.name}, not one language's sentences. "
            f"`tree2str prepare {name} -o FOLDER` writes a file for each side"
        )
    if looks_sgml(head):
        if sgml:
            return
        raise InputError(
            f"{name} is SGML. `tree2str prepare SOURCE.sgm TARGET.sgm --dev 0 --test 0 -o FOLDER` "
            "writes its segments as lines"
        )
    _refuse_xml(source, head)
    # These are not refused, since bars, tabs and commas are also ordinary text.
    if plain_name(source).suffix.lower() == ".csv" or (len(head) > 2 and looks_barred(head)):
        log.warning(
            "%s is read as one side's sentences. If it holds pairs, in columns or around %s, "
            "divide them with `tree2str prepare` first",
            name,
            BARS,
        )


def refuse_unread(path: FilePath) -> None:
    """Refuse, by its name, a format that nothing here reads."""
    if _SUBTITLES.match("\n".join(_head(path))):
        raise InputError(
            f"{display_name(path)} holds subtitles, which tree2str does not read. {_SAVE_AS_TEXT}"
        )
    ending = plain_name(path).suffix.lower()
    for endings, (name, remedy) in _UNREAD.items():
        if ending in endings.split() and not _is_plain_text(_head(path)):
            raise InputError(
                f"{display_name(path)} is {name} ({ending}), which tree2str does not read. {remedy}"
            )


def _is_plain_text(head: list[str]) -> bool:
    """An ending such as .mo or .tar may also be a language's code, or short for `target`."""
    text = "\n".join(head)
    return bool(text) and not re.search(r"[\0\ufffd]|\A(%PDF|\{\\rtf|<|PK|PAR1)", text)


def _refuse_xml(path: FilePath, head: list[str]) -> None:
    if head and head[0].startswith("<?xml ") and not is_parsed(head):
        raise InputError(
            f"{display_name(path)} is XML. Of that, tree2str reads only TMX, XLIFF, "
            "and test sets with a <srcset>, <refset> or <tstset>"
        )


def _format_of(path: FilePath, head: list[str]) -> _Format | None:
    ending, text = plain_name(path).suffix.lower(), "\n".join(head)
    by_text = (known for known in _FORMATS if re.match(known.opening, text))
    by_name = (known for known in _FORMATS if ending in known.endings)
    return next(by_text, None) or next(by_name, None)


def _head(path: FilePath) -> list[str]:
    """The first lines, roughly decoded. A pipe gives none, since it cannot be read twice."""
    if path == "-" or not os.path.isfile(path):
        return []
    blocks: Any = read_blocks(path)
    with closing(blocks):
        start = next(blocks, b"")[: 1 << 16]
    return start.decode("utf-8-sig", errors="replace").splitlines()[:200]
