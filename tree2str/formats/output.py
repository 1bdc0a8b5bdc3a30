"""Where results go: standard output or a file, as UTF-8 with LF."""

import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from tree2str.formats.lines import FilePath, open_binary
from tree2str.formats.overwriting import check_outputs
from tree2str.runtime.errors import InputError

#: Writes lines, and flushes them.
Writer = Callable[[Iterable[str]], None]


@contextmanager
def output(path: FilePath | None) -> Iterator[Writer]:
    """An existing file is replaced only once the new one is complete."""
    with _destination(path) as write_bytes:

        def write(lines: Iterable[str]) -> None:
            remaining = iter(lines)
            while batch := list(islice(remaining, 1000)):
                write_bytes("".join(f"{line}\n" for line in batch).encode())

        yield write


def write_file(path: FilePath, content: bytes) -> None:
    """`output`, for bytes that are all at hand."""
    with _destination(path) as write_bytes:
        write_bytes(content)


@contextmanager
def _destination(path: FilePath | None) -> Iterator[Callable[[bytes], None]]:
    if path is None or path == "-":
        yield _flushing(sys.stdout.buffer, "standard output")
        return
    for standard in (sys.stdout, sys.stderr):
        if _is_same(path, standard):  # /dev/stdout may lead to a file that the shell appends to.
            yield _flushing(standard.buffer, path)
            return
    check_outputs([path])
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
        with _opened(path, name=path) as stream:
            yield _flushing(stream, path)
        return
    final = Path(os.path.realpath(path))
    partial = final.with_name(f".tree2str-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        with _opened(partial, name=path) as stream:
            yield _flushing(stream, path)
        with _naming_errors(path):
            if final.exists():
                shutil.copymode(final, partial)
            os.replace(partial, final)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _opened(path: FilePath, *, name: FilePath) -> Iterator[BinaryIO]:
    with _naming_errors(name):
        stream = open_binary(path, "wb")
    try:
        yield stream
    finally:
        with _naming_errors(name):
            stream.close()


def _flushing(stream: BinaryIO, name: FilePath) -> Callable[[bytes], None]:
    def write_bytes(content: bytes) -> None:
        with _naming_errors(name):
            try:
                stream.write(content)
                stream.flush()
            except OSError as error:
                if sys.platform == "win32" and error.errno == errno.EINVAL:
                    raise BrokenPipeError from None  # So Windows reports a closed pipe.
                raise

    return write_bytes


@contextmanager
def _naming_errors(name: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror or error}") from None


def _is_same(path: FilePath, stream: TextIO) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(stream.fileno()))
    except OSError:
        return False
