"""What TMX and XLIFF share: XML whose segments mix text with a document's formatting codes."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from tree2str.formats.lines import FilePath, display_name, read_blocks
from tree2str.runtime.errors import InputError

Element: TypeAlias = Any  # of lxml

#: Stands for a character that XML forbids. It is one that Unicode keeps for a program's own use.
FORBIDDEN = "\ufdd0"

_REFERENCE_OR_CONTROL = re.compile(
    r"&#(x[0-9a-fA-F]{1,8}|[0-9]{1,8});|[\x00-\x08\x0b\x0c\x0e-\x1f]"
)
#: Elements that stand alone for something that is not text, such as a picture or a variable.
_PLACEHOLDERS = {"ph", "x"}
#: All elements that hold formatting codes and no text.
_CODES = _PLACEHOLDERS | {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec"}
#: A code that breaks the line: by its type, in HTML, or in RTF.
_BREAK_TYPE = re.compile(r"(x-|xlf:)?(lb|pb|cb|br|tab)", re.IGNORECASE)
_BREAK_CODE = re.compile(r"</?(br|p|li|div|td|tab)\b|\\(n|line|par|tab)\b|^\s+$", re.IGNORECASE)


def elements(path: FilePath, *tags: str) -> Iterator[Element]:
    """The elements with these tags, in any namespace. Each is emptied when the next is taken."""
    from lxml import etree

    try:
        content = io.BytesIO(_marked(b"".join(read_blocks(path))))
        wanted = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(
            content, tag=wanted, resolve_entities="internal", remove_comments=True, remove_pis=True
        ):
            yield element
            element.clear()
    except (etree.XMLSyntaxError, UnicodeError) as error:
        reason = getattr(error, "msg", error)
        raise InputError(f"{display_name(path)} is not well-formed XML: {reason}") from None


def _marked(content: bytes) -> bytes:
    """The file with FORBIDDEN for each character that would stop an XML parser.

    Translation tools do write them. Latin-1 hands back any bytes that are not UTF-16 unchanged.
    """

    def mark(found: re.Match[str]) -> str:
        if number := found[1]:
            code = int(number[1:], 16) if number.startswith("x") else int(number)
            if code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE:
                return found[0]
            if code > 0xFFFF:
                return found[0]
        return f"&#{ord(FORBIDDEN)};"

    starts = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16le", b"\0<": "utf-16be"}
    encoding = starts.get(content[:2], "latin-1")
    return _REFERENCE_OR_CONTROL.sub(mark, content.decode(encoding).lstrip("\r\n ")).encode(
        encoding
    )


def text_of(segment: Element) -> str:
    """A segment's text without its codes. A code that parts two words leaves a space."""
    pieces = [segment.text or ""]
    for child in segment:
        tag, tail = str(child.tag).rpartition("}")[2], child.tail or ""
        if tag == "cp":  # XLIFF 2's way to write a forbidden character
            pieces.append(FORBIDDEN)
        elif tag not in _CODES:
            if child.get("mtype") != "x-sdl-deleted":  # a tracked deletion
                pieces.append(text_of(child))
        elif is_break(child.attrib, child.text) or (tag in _PLACEHOLDERS and tail[:1].isalnum()):
            pieces.append(" ")
        pieces.append(tail)
    return "".join(pieces).replace(f"&#{ord(FORBIDDEN)};", FORBIDDEN)  # as CDATA keeps it


def is_break(attributes: Mapping[str, str], text: str | None) -> bool:
    """Whether a code with these attributes, which holds this text, breaks the line."""
    types = (attributes.get(name, "") for name in ("type", "ctype", "subType"))
    native = text or attributes.get("equiv-text") or attributes.get("equiv", "")
    return any(map(_BREAK_TYPE.fullmatch, types)) or bool(_BREAK_CODE.search(native))
