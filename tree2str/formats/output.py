"""Where results go: standard output or a file, as UTF-8 with LF."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from tree2str.formats.lines import FilePath, open_binary
from tree2str.runtime.errors import InputError

#: Writes lines, and flushes them.
Writer = Callable[[Iterable[str]], None]


@contextmanager
def output(path: FilePath | None) -> Iterator[Writer]:
    """An existing file is replaced only once the new one is complete."""
    if path is None or path == "-":
        yield _writer(sys.stdout.buffer)
        return
    for standard in (sys.stdout, sys.stderr):
        if _is_same(path, standard):  # /dev/stdout may lead to a file that the shell appends to.
            yield _writer(standard.buffer)
            return
    final = Path(path)
    direct = final.exists() and not final.is_file()  # a device or a pipe
    final = final if direct else final.resolve()
    partial = final if direct else final.with_name(f".{os.getpid()}.{final.name}")
    try:
        stream = open_binary(partial, "wb")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with stream:
            yield _writer(stream)
        if not direct:
            if final.exists():
                shutil.copymode(final, partial)
            os.replace(partial, final)
    finally:
        if not direct:
            partial.unlink(missing_ok=True)


def _is_same(path: FilePath, stream: TextIO) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(stream.fileno()))
    except OSError:
        return False


def _writer(stream: BinaryIO) -> Writer:
    def write(lines: Iterable[str]) -> None:
        remaining = iter(lines)
        while batch := list(islice(remaining, 1000)):
            stream.write("".join(f"{line}\n" for line in batch).encode())
        stream.flush()

    return write
