"""XML whose elements know where their bytes lie, which lxml does not tell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from tree2str.formats.documents import Edit
from tree2str.runtime.errors import InputError

_START_TAG = re.compile(rb"""<(?:"[^"]*"|'[^']*'|[^"'>])*+>""")
_ATTRIBUTE = re.compile(rb"""([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_DECLARED = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_WIDE = {b"\xff\xfe": "utf-16le", b"\xfe\xff": "utf-16be", b"<\0": "utf-16le", b"\0<": "utf-16be"}


@dataclass
class Element:
    """Its tags run from `start` to `inner_start`, and from `inner_end` to `end`."""

    tag: str  # with its prefix
    attributes: dict[str, str]
    parent: "Element | None"
    line: int
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    content: list["Element | str"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def children(self) -> list["Element"]:
        return [item for item in self.content if isinstance(item, Element)]

    @property
    def text(self) -> str:
        """Without that of its children."""
        return "".join(item for item in self.content if isinstance(item, str))

    @property
    def closes_itself(self) -> bool:
        return self.inner_start == self.end

    def child(self, name: str) -> "Element | None":
        return next((child for child in self.children if child.name == name), None)

    def descendants(self) -> Iterator["Element"]:
        stack = self.children[::-1]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def inherited(self, attribute: str) -> str:
        holder: Element | None = self
        while holder and attribute not in holder.attributes:
            holder = holder.parent
        return holder.attributes[attribute] if holder else ""


class XmlFile:
    """Positions count the bytes of `content`, which is the file in UTF-8."""

    def __init__(self, stored: bytes, name: str) -> None:
        declared = _DECLARED.match(stored)
        self._encoding = _WIDE.get(stored[:2]) or (declared[1].decode() if declared else "utf-8")
        try:
            self.content = stored.decode(self._encoding).encode()
            self.root = _parse(self.content)
        except (expat.ExpatError, UnicodeError, LookupError) as error:
            raise InputError(f"{name} is not well-formed XML: {error}") from None

    def stored(self, content: bytes) -> bytes:
        """In the file's own encoding."""
        return content.decode().encode(self._encoding, errors="xmlcharrefreplace")

    def between(self, start: int, end: int) -> str:
        return self.content[start:end].decode()

    def setting(self, element: Element, values: dict[str, str]) -> Iterator[Edit]:
        """The edits that give an element these attributes."""
        end, missing = element.start + 1 + len(element.tag.encode()), dict(values)
        for found in _ATTRIBUTE.finditer(self.content, end, element.inner_start):
            end = found.end()
            if value := missing.pop(found[1].decode(), ""):
                yield Edit(found.start(2) + 1, end - 1, value.encode())
        yield Edit(end, end, spelt(missing).encode())

    def filling(self, element: Element, markup: str) -> Edit:
        """The edit that puts this at the start of an element, in place of any mere space."""
        if element.closes_itself:
            return Edit(element.end - 2, element.end, f">{markup}</{element.tag}>".encode())
        blank = not self.content[element.inner_start : element.inner_end].strip()
        end = element.inner_end if blank else element.inner_start
        return Edit(element.inner_start, end, markup.encode())


def spelt(attributes: dict[str, str]) -> str:
    """For values that need no escaping."""
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _parse(content: bytes) -> Element:
    parser = expat.ParserCreate("utf-8")
    skipped = len(content) - len(content.lstrip(b"\r\n "))  # Some tools write a blank line first.
    opened = [Element("", {}, None, 0, 0, 0)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        at = skipped + parser.CurrentByteIndex
        if not (written := _START_TAG.match(content, at)):
            raise expat.ExpatError(f"line {parser.CurrentLineNumber}: an entity holds an element")
        element = Element(tag, attributes, opened[-1], parser.CurrentLineNumber, at, written.end())
        opened[-1].content.append(element)
        opened.append(element)

    def end(_: str) -> None:
        element = opened.pop()
        if content.endswith(b"/>", 0, element.inner_start):
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = skipped + parser.CurrentByteIndex
            element.end = content.index(b">", element.inner_end) + 1

    def text(characters: str) -> None:
        items = opened[-1].content
        if items and isinstance(items[-1], str):
            items[-1] += characters
        else:
            items.append(characters)

    def undefined(entity: str, *_: object) -> int:
        raise expat.ExpatError(f"line {parser.CurrentLineNumber}: {entity} is not in the file")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = text
    parser.SkippedEntityHandler = parser.ExternalEntityRefHandler = undefined
    parser.Parse(content[skipped:], True)
    return opened[0].children[0]
