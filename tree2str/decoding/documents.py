"""Translating a document's messages. Its own inline elements travel through as tags."""

import re
import unicodedata
from dataclasses import replace

from tree2str.corpus.intake import Intake
from tree2str.decoding.decoder import Decoder
from tree2str.decoding.passages import as_running_text
from tree2str.decoding.translation import Translation
from tree2str.formats.documents import Content, Document, Inline
from tree2str.formats.sentence import Role

#: How an inline element is written in a line, around its name.
_TAGS = {
    Role.OPENS: "<bx {}>",
    Role.CLOSES: "</bx {}>",
    Role.ALONE: "<!-- {} -->",
    Role.BREAK: "<br {}/>",
    Role.WORD: "<x {}/>",
}
_TAGS_OF_ELEMENT = _TAGS | {Role.OPENS: "<g {}>", Role.CLOSES: "</g {}>"}
#: Space that lays a message out in columns.
_GUTTER = re.compile(r"((?<![\n \t])(?:[ \t]{3,}| ?\t ?))")


class _Carried:
    """A message as a line of text with tags, and the way back."""

    def __init__(self, content: Content) -> None:
        self._name = "inline"
        while any(isinstance(item, str) and self._name in item for item in content):
            self._name += "x"
        self._inlines: dict[str, Inline] = {}
        line = "".join(map(self._written, content))
        self._before = line[: len(line) - len(line.lstrip())]
        self._after = line.lstrip()[len(line.strip()) :]
        gutters = _GUTTER.split(line.strip())
        gutters[1::2] = (self._written(Inline(space, Role.BREAK)) for space in gutters[1::2])
        self.line = "".join(gutters)

    def _written(self, item: str | Inline) -> str:
        if isinstance(item, str):
            return unicodedata.normalize("NFC", item)
        tags = _TAGS if item.element is None else _TAGS_OF_ELEMENT
        tag = tags[item.role].format(f"{self._name}{len(self._inlines)}")
        self._inlines[tag] = item
        return tag

    def content(self, translation: str) -> Content:
        """The space at both ends is the source's."""
        pieces = re.split(rf"(<[^<> ]+ {self._name}\d+(?:/| --)?>)", translation)
        content = [self._before, *(self._inlines.get(p, p) for p in pieces), self._after]
        return [item for item in content if item]


def fill(document: Document, decoder: Decoder, intake: Intake) -> tuple[bytes, list[Translation]]:
    """The file with its translations, and each of those. One with a `problem` is not written in."""
    carried = [_Carried(message.content) for message in document.messages]
    sentences = [
        sentence.parsed()._replace(place=message.place)
        for sentence, message in zip(
            intake.passages([own.line for own in carried]), document.messages, strict=True
        )
    ]
    contents: list[Content | None] = []
    translations = []
    found = decoder.decode(sentences)
    for message, own, (best,) in zip(document.messages, carried, found, strict=True):
        content, problem = own.content(as_running_text(best, intake)), message.problem
        if not _is_nested(content):
            problem = "this message's inline elements overlap its own tags, and it is left empty"
        if problem:
            best = replace(best, problem=f"{message.place}: {problem}")
        contents.append(None if best.problem else content)
        translations.append(best)
    return document.filled(contents), translations


def _is_nested(content: Content) -> bool:
    opened: list[int] = []
    for item in content:
        if isinstance(item, str) or item.element is None:
            continue
        if not item.markup.startswith("</"):
            opened.append(item.element)
        elif not opened or opened.pop() != item.element:
            return False
    return not opened
