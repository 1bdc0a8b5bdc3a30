"""Filling in an XLIFF file, of version 1.2 or 2."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from tree2str.formats.documents import Content, Document, Edit, Inline, Message, edited
from tree2str.formats.lines import FilePath, display_name, read_blocks
from tree2str.formats.segments import is_break
from tree2str.formats.sentence import Role
from tree2str.formats.xliff import REVIEW_OF_SEGMENT, REVIEW_OF_TARGET
from tree2str.formats.xml_spans import Element, XmlFile, spelt
from tree2str.runtime.errors import InputError

#: Inline elements that hold text. All others hold a document's codes, or nothing.
_HOLDERS = {"g", "mrk", "pc"}
_ROLES = {
    **dict.fromkeys(("bpt", "bx", "sc", "sm"), Role.OPENS),
    **dict.fromkeys(("ept", "ex", "ec", "em"), Role.CLOSES),
    **dict.fromkeys(("ph", "x"), Role.WORD),
}
#: Some tools write each tag of a pair as a placeholder.
_PAIRED_TAG = re.compile(r"<(/?)(?!img|input)[A-Za-z][^<>]*(?<!/)>")
#: An empty target that somebody has accepted is meant to be empty.
_ACCEPTED = {"final", "reviewed", "signed-off"}


class _Gap(NamedTuple):
    unit: Element  # a trans-unit, or a segment
    source: Element
    target: Element | None  # the empty element to fill, if there is one


def open_xliff(path: FilePath) -> Document:
    name = display_name(path)
    file = XmlFile(b"".join(read_blocks(path)), name)
    if file.root.name != "xliff":
        raise InputError(f"{name} is not XLIFF: its root is <{file.root.tag}>")
    units = (e for e in file.root.descendants() if e.name in ("trans-unit", "segment"))
    gaps = [gap for unit in units for gap in _gaps(unit)]

    def filled(translations: Sequence[Content | None]) -> bytes:
        pairs = zip(gaps, translations, strict=True)
        edits = [edit for gap, found in pairs if found for edit in _edits(gap, found, file)]
        return file.stored(edited(file.content, edits))

    messages = [Message(f"{name}:{gap.source.line}", _content(gap.source, file)) for gap in gaps]
    return Document(messages, filled)


def _gaps(unit: Element) -> Iterator[_Gap]:
    source, target = unit.child("seg-source") or unit.child("source"), unit.child("target")
    states = {element.attributes.get("state") for element in (unit, target) if element}
    if states & _ACCEPTED or unit.attributes.get("approved") == "yes":
        return
    if not source or _is_empty(source) or unit.inherited("translate") == "no":
        return
    if not target or _is_empty(target):
        yield _Gap(unit, source, target)
        return
    sentences = {e.attributes.get("mid"): e for e in source.descendants() if _is_sentence(e)}
    for mark in filter(_is_sentence, target.descendants()):
        own = sentences.get(mark.attributes.get("mid"))
        if own and _is_empty(mark) and not _is_empty(own):
            yield _Gap(unit, own, mark)


def _is_empty(element: Element) -> bool:
    return not element.children and not element.text.strip(" \t\r\n")


def _is_sentence(element: Element) -> bool:
    """XLIFF 1.2 marks the sentences of a unit so."""
    return element.attributes.get("mtype") == "seg"


def _content(source: Element, file: XmlFile) -> Content:
    indented = source.inherited("xml:space") != "preserve"
    content: list[str | Inline] = []
    stack: list[Element | str | Inline] = [*reversed(source.content)]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            content.append(re.sub(r"\n[ \t]+", " ", item) if indented else item)
        elif isinstance(item, Inline):
            content.append(item)
        elif item.name in _HOLDERS and item.content and not _is_protected(item):
            roles = (Role.BREAK, Role.BREAK) if _is_sentence(item) else (Role.OPENS, Role.CLOSES)
            content.append(Inline(file.between(item.start, item.inner_start), roles[0], item.start))
            stack.append(Inline(file.between(item.inner_end, item.end), roles[1], item.start))
            stack += reversed(item.content)
        else:
            content.append(Inline(file.between(item.start, item.end), _role(item)))
    return content


def _is_protected(element: Element) -> bool:
    attributes = element.attributes
    return attributes.get("translate") == "no" or attributes.get("mtype") == "protected"


def _role(code: Element) -> Role:
    if is_break(code.attributes, code.text):
        return Role.BREAK
    native = code.text or code.attributes.get("equiv-text") or code.attributes.get("disp", "")
    if code.name in ("ph", "x") and (tag := _PAIRED_TAG.fullmatch(native)):
        return Role.CLOSES if tag[1] else Role.OPENS
    return Role.WORD if _is_protected(code) else _ROLES.get(code.name, Role.ALONE)


def _edits(gap: _Gap, translation: Content, file: XmlFile) -> Iterator[Edit]:
    unit, source, target = gap
    markup = "".join(
        escape(item, quote=False).replace("\r", "&#13;") if isinstance(item, str) else item.markup
        for item in translation
    )
    if unit.name == "segment":
        yield from file.setting(unit, REVIEW_OF_SEGMENT)
    elif whole := unit.child("target"):
        yield from file.setting(whole, REVIEW_OF_TARGET)
    if target:
        yield file.filling(target, markup)
        return
    attributes = {} if unit.name == "segment" else dict(REVIEW_OF_TARGET)
    if source.attributes.get("xml:space") == "preserve":
        attributes["xml:space"] = "preserve"
    tag, before = (
        source.tag.removesuffix(source.name) + "target",
        file.between(unit.start, source.start),
    )
    indent = before[len(before.rstrip(" \t\r\n")) :]
    yield Edit(
        source.end, source.end, f"{indent}<{tag}{spelt(attributes)}>{markup}</{tag}>".encode()
    )
