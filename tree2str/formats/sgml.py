"""Test sets in the SGML of NIST and WMT."""

import html
import re
from collections.abc import Sequence
from html.parser import HTMLParser
from typing import TypeAlias

from tree2str.formats.detection import is_parsed
from tree2str.formats.lines import clean, tokens
from tree2str.runtime.errors import InputError

#: One system's or translator's text, by the ids of document and segment, in the file's order.
Segments: TypeAlias = dict[tuple[str, str], str]

_OPENING = re.compile(r"\s*(<[?!][^>]*>\s*)*<(mteval|srcset|refset|tstset|doc\s[^>]*docid)\b", re.I)
_ENTITY = re.compile(r"&#?\w+;")


def looks_sgml(lines: Sequence[str]) -> bool:
    """Some treebanks wrap their trees in like tags."""
    return bool(_OPENING.match("\n".join(lines[:20]))) and not is_parsed(lines)


class _Parser(HTMLParser):
    # These files are seldom well-formed: a segment's < and & are plain text.
    CDATA_CONTENT_ELEMENTS = ("seg",)  # type: ignore[misc, assignment, unused-ignore]

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.versions: dict[str, Segments] = {}
        self.open_segment: str | None = None
        self._set = self._version = self._document = self._text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {key: value or "" for key, value in attrs}
        if tag in ("srcset", "refset", "tstset"):
            self._set = self._version = values.get("refid") or values.get("sysid", "")
        elif tag == "doc":
            self._version = self._set or values.get("sysid", "")
            self._document = values.get("docid", "")
        elif tag == "seg":
            count = len(self.versions.setdefault(self._version, {}))
            self.open_segment, self._text = values.get("id", str(count + 1)), ""

    def handle_data(self, data: str) -> None:
        self._text += data

    def handle_endtag(self, tag: str) -> None:
        if tag != "seg" or self.open_segment is None:
            return
        segments, key = self.versions[self._version], (self._document, self.open_segment)
        if key in segments or "<seg " in self._text.lower():
            raise InputError(f"{self.name}: {_described(key)} occurs twice, or is never closed")
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), self._text)
        segments[key], self.open_segment = clean(" ".join(tokens(text))), None


def parse_sgml(lines: Sequence[str], name: str) -> list[Segments]:
    """Each version of the text. A file of references may hold several."""
    parser = _Parser(name)
    parser.feed("\n".join(lines))
    parser.close()
    if parser.open_segment is not None or not parser.versions:
        raise InputError(f"{name} is SGML, but has no <seg>, or ends inside one")
    return list(parser.versions.values())


def in_order_of(model: Segments, segments: Segments, name: str) -> list[str]:
    """The texts in the order of another file's, since files may order their documents freely."""
    if unmatched := sorted(model.keys() ^ segments.keys()):
        raise InputError(
            f"{name} does not match the other SGML file: only one has {_described(unmatched[0])}"
        )
    return [segments[key] for key in model]


def _described(key: tuple[str, str]) -> str:
    return f"segment {key[1]} of document {key[0]!r}"
