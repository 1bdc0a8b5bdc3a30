"""The parses of a long text on disk, a chunk to a file, so that an interrupted run resumes."""

import gzip
import hashlib
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tree2str.syntax.tree import Node, Tree

_OWN_FILE = re.compile(r"[0-9a-f]{64}\.(gz|\w+\.part)")


class KeptParses:
    """A file is named by all that its trees depend on, so no other text or parser can use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def file_for(self, lines: Sequence[str], parser: Sequence[object]) -> Path:
        """`parser` tells one from any other."""
        digest = hashlib.sha256(json.dumps([parser, lines]).encode()).hexdigest()
        return self._folder / f"{digest}.gz"

    def read(self, file: Path) -> bytes | None:
        """None if it is missing or damaged."""
        try:
            return gzip.decompress(file.read_bytes()) or None
        except (OSError, EOFError, zlib.error):
            return None

    def write(self, file: Path, content: bytes) -> None:
        """A disk that is full costs only the chance to resume."""
        partial = file.with_suffix(f".{os.urandom(6).hex()}.part")
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(gzip.compress(content, 1))
            os.replace(partial, file)


@contextmanager
def keeping_parses(folder: Path | None) -> Iterator[KeptParses | None]:
    """The folder is made when there is something to keep, and goes when the block succeeds."""
    if folder is None:
        yield None
        return
    yield KeptParses(folder)
    with suppress(OSError):
        for name in filter(_OWN_FILE.fullmatch, os.listdir(folder)):
            (folder / name).unlink()
        folder.rmdir()


def encoded(results: Sequence[Tree | str]) -> bytes:
    """Trees, or why there are none, as JSON. Unlike a pickle, that is safe to read from a disk."""
    rows = [
        own if isinstance(own, str) else [own.nodes, own.words, own.kind, own.fine_tags]
        for own in results
    ]
    return json.dumps(rows, separators=(",", ":")).encode()


def decoded(content: bytes) -> list[Tree | str]:
    return [row if isinstance(row, str) else _tree(*row) for row in json.loads(content)]


def _tree(nodes: list[list], words: list[str], kind: str, fine_tags: list[str]) -> Tree:
    return Tree(
        nodes=tuple(Node(sys.intern(label), tuple(own), *rest) for label, own, *rest in nodes),
        words=tuple(map(sys.intern, words)),
        kind=kind,
        fine_tags=tuple(map(sys.intern, fine_tags)),
    )
