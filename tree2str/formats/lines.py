"""Lines of UTF-8 text from files, compressed files and pipes."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import stat
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

from tree2str.runtime.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

MAX_LINE_BYTES = 1 << 20
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TOKEN = re.compile(r"[^ \t\n]+")


class BinaryFileError(InputError):
    """A file that is not text in any encoding that marks itself."""


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def display_name(path: FilePath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def plain_name(path: FilePath) -> Path:
    """The file's name without the ending of its compression."""
    name = Path(Path(path).name)
    return Path(name.stem) if name.suffix.lower() in _OPENERS else name


def is_stream(path: FilePath) -> bool:
    """Whether later lines may not have been written yet."""
    if path != "-":
        return not os.path.isfile(path)
    try:
        # On Windows a pipe calls itself seekable, so only the kind of file tells.
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except io.UnsupportedOperation:  # Standard input has been replaced by text in memory.
        return False


def open_binary(path: FilePath, mode: str) -> Any:
    """Open a file, through the compression that its name ends in."""
    opener = _OPENERS.get(Path(path).suffix.lower())
    return opener(path, mode) if opener else open(path, mode, buffering=0 if "r" in mode else -1)


def clean(line: str) -> str:
    """One spelling for a line: composed letters, no byte-order mark, no line end."""
    return unicodedata.normalize("NFC", line.removeprefix("\ufeff").rstrip("\r\n"))


def tokens(line: str) -> list[str]:
    """Only ASCII space and tab divide the tokens of a line."""
    return _TOKEN.findall(line)


def read_batches(path: FilePath, lone_cr: bool = False) -> Iterator[list[str]]:
    """Clean lines, in batches that hold what has arrived so far. `-` is standard input.

    A file with several CRs and no LF is refused, unless `lone_cr` asks for it as one line.
    """
    name, count, partial = display_name(path), 0, b""
    for block in read_blocks(path):
        *lines, partial = (partial + block).split(b"\n")
        yield [_decode(line, name, count + rank) for rank, line in enumerate(lines, 1)]
        count += len(lines)
        if len(partial) > MAX_LINE_BYTES:
            break
    if not count and not lone_cr and partial.count(b"\r") > 1 and b"\0" not in partial:
        raise InputError(f"{name}: its lines end in a lone CR; save with LF")
    if partial.removeprefix("\ufeff".encode()):
        yield [_decode(partial, name, count + 1)]


def read_lines(source: FilePath | Iterable[str], lone_cr: bool = False) -> Iterator[str]:
    """The clean lines of a file, or of lines in memory."""
    if isinstance(source, str | os.PathLike):
        return (line for batch in read_batches(source, lone_cr) for line in batch)
    return map(clean, source)


def read_blocks(path: FilePath) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            # Unbuffered, so that a read returns whatever a pipe holds.
            stdin = sys.stdin.buffer if path == "-" else None
            stream = getattr(stdin, "raw", stdin) or stack.enter_context(open_binary(path, "rb"))
            while block := stream.read(MAX_LINE_BYTES):
                yield block
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {display_name(path)}: {reason}") from None


def _decode(line: bytes, name: str, number: int) -> str:
    if len(line) > MAX_LINE_BYTES:
        raise InputError(f"{name}:{number}: the line is longer than the limit of 1 MiB")
    # NUL is legal UTF-8, but in a line of text it means UTF-16 or a binary file.
    if b"\0" not in line:
        try:
            return clean(line.decode("utf-8"))
        except UnicodeDecodeError:
            pass
    binary = b"\0" in line and not line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    kind = BinaryFileError if binary else InputError
    raise kind(f"{name}:{number}: this is not UTF-8 text. Save the file as UTF-8")
