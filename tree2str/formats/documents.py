"""A document to translate: the messages that lack a translation, and how to write them in."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from tree2str.formats.sentence import Role


class Inline(NamedTuple):
    """A part of a message that goes into its translation as the file has it."""

    markup: str
    role: Role
    element: int | None = None  # shared by a start tag and its end tag, which must stay nested


Content: TypeAlias = Sequence[str | Inline]


class Message(NamedTuple):
    place: str  # file:line
    content: Content
    problem: str = ""  # why it cannot be translated


class Document(NamedTuple):
    messages: list[Message]
    #: The file with these translations of the messages. For None, a target stays empty.
    filled: Callable[[Sequence[Content | None]], bytes]


class Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Every other byte stays. An edit that is given twice is made once."""
    pieces, done = [], 0
    for start, end, replacement in sorted(set(edits)):
        pieces += [content[done:start], replacement]
        done = end
    return b"".join([*pieces, content[done:]])
