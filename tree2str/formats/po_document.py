"""Filling in a PO file. polib reads it, but would wrap every entry anew if it wrote it."""

import gettext
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from tree2str.formats.documents import Content, Document, Edit, Message, edited
from tree2str.formats.lines import FilePath, display_name, read_blocks
from tree2str.formats.po import parse_po
from tree2str.runtime.errors import InputError

#: A plural rule is tried on the numbers below this.
COUNTS_TRIED = 200

_TARGET = re.compile(rb'\s*msgstr(?:\[(\d+)\])?\s*"')
#: polib leaves an escape such as \033 as it is, and it would then be taken for text.
_UNREAD_ESCAPE = re.compile(rb"(?<!\\)(?:\\\\)*\\[0-7xa]")


class _Gap(NamedTuple):
    """An empty msgstr."""

    message: Message
    at: int  # the byte after its opening quotation mark
    mark: list[Edit]  # what makes its entry fuzzy


def open_po(path: FilePath) -> Document:
    import polib

    name, content = display_name(path), b"".join(read_blocks(path))
    catalogue, lines = parse_po(content, name), _Lines(content)
    counts = _counts_by_form(catalogue.metadata.get("Plural-Forms", ""))
    entries = (entry for entry in catalogue if entry.msgid and not entry.obsolete)
    gaps = [gap for entry in entries for gap in _gaps(entry, lines, counts, name)]

    def filled(translations: Sequence[Content | None]) -> bytes:
        edits = []
        for gap, translation in zip(gaps, translations, strict=True):
            if translation:
                text = "".join(p if isinstance(p, str) else p.markup for p in translation)
                try:
                    written = polib.escape(text).encode(catalogue.encoding)
                except UnicodeEncodeError:
                    raise InputError(
                        f"{gap.message.place}: its charset, {catalogue.encoding}, cannot hold "
                        f"{text!r}. Convert the file first: msgconv --to-code=UTF-8"
                    ) from None
                edits += [Edit(gap.at, gap.at, written), *gap.mark]
        return edited(content, edits)

    return Document([gap.message for gap in gaps], filled)


class _Lines:
    def __init__(self, content: bytes) -> None:
        mark = b"\xef\xbb\xbf" if content.startswith(b"\xef\xbb\xbf") else b""
        self.texts = content.removeprefix(mark).splitlines(keepends=True)
        self.starts = list(accumulate(map(len, self.texts), initial=len(mark)))

    def first(self, openings: tuple[bytes, ...], start: int) -> int:
        """The index of the first line from `start` that opens so, or else the end."""
        found = (n for n in range(start, len(self.texts)) if self.opens(n, openings))
        return next(found, len(self.texts))

    def opens(self, index: int, openings: tuple[bytes, ...]) -> bool:
        return self.texts[index].lstrip().startswith(openings)


def _gaps(entry: Any, lines: _Lines, counts: dict[int, list[int]], name: str) -> Iterator[_Gap]:
    start = max(entry.linenum - 1, 0)
    source = lines.first((b"msgid",), start)
    first_target = lines.first((b"msgstr",), source)
    end = lines.first((b"msgid", b"msgctxt"), first_target)
    problem = ""
    if _UNREAD_ESCAPE.search(b"".join(lines.texts[source:first_target])):
        problem = "this message has an escape such as \\033, and is left empty"
    for index in range(first_target, end):
        if not (target := _TARGET.match(lines.texts[index])):
            continue
        text, translation = entry.msgid, entry.msgstr
        if target[1]:
            translation = entry.msgstr_plural[int(target[1][:1])]  # polib reads one digit.
            if not _is_singular(counts.get(int(target[1]), []), entry):
                text = entry.msgid_plural or text
        if not translation:
            mark = [] if entry.fuzzy else [_fuzzy_mark(lines, start, source)]
            message = Message(f"{name}:{source + 1}", [text], problem)
            yield _Gap(message, lines.starts[index] + target.end(), mark)


def _fuzzy_mark(lines: _Lines, start: int, source: int) -> Edit:
    """On the entry's line of flags, or on a new one where gettext would write it."""
    for index in reversed(range(start, source)):
        if flags := re.match(rb"\s*#,(?=\s+\S)", lines.texts[index]):
            at = lines.starts[index] + flags.end()
            return Edit(at, at, b" fuzzy,")
    at = lines.starts[lines.first((b"#|", b"msgctxt", b"msgid"), start)]
    line = lines.texts[source]
    return Edit(at, at, b"#, fuzzy" + line[len(line.rstrip(b"\r\n")) :])


def _counts_by_form(header: str) -> dict[int, list[int]]:
    """The numbers that take each plural form. A template, which has no rule yet, gets English's."""
    rule = re.search(r"\bplural\s*=([^;]+)", header)
    try:
        forms = list(map(gettext.c2py(rule[1] if rule else "n != 1"), range(COUNTS_TRIED)))
    except (ValueError, ZeroDivisionError):
        return _counts_by_form("")
    return {form: [n for n, own in enumerate(forms) if own == form] for form in forms}


def _is_singular(counts: list[int], entry: Any) -> bool:
    """A form that also serves 21, as Russian's first does, must have the number in it."""
    if 1 not in counts or len(counts) == COUNTS_TRIED:
        return False
    has_number = all(entry.msgid.count(mark) >= entry.msgid_plural.count(mark) for mark in "%{")
    return max(counts) == 1 or has_number
