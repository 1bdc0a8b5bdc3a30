"""The results of training's stages. On disk they spare memory, and let a run resume."""

import json
import os
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tree2str.runtime.arrays import Array
from tree2str.runtime.heap import release_memory
from tree2str.runtime.mapping import map_file
from tree2str.runtime.packing import pack, unpack
from tree2str.runtime.workers import Lazy, Workers

Result = TypeVar("Result")

#: A file is raw arrays, padded to multiples of this, then their layout, its offset and a CRC.
_ALIGNMENT = 64


class _Layout(NamedTuple):
    is_compressed: bool  # whether the arrays together are one Zstandard frame
    places: dict[str, tuple[int, np.dtype[Any], list[int]]]  # each one's offset, type and shape

    @classmethod
    def of(cls, header: bytes) -> "_Layout":
        def dtype(described: Any) -> np.dtype[Any]:
            fields: Any = described if isinstance(described, str) else list(map(tuple, described))
            return np.lib.format.descr_to_dtype(fields)

        is_compressed, places = json.loads(header)
        typed = {key: (at, dtype(kind), shape) for key, (at, kind, shape) in places.items()}
        return cls(is_compressed, typed)


class Stash:
    """With no folder, results stay in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def get(self, name: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """What an earlier run left under this name, or else a new result."""
        if found := self._find(name, kind):
            return found.load()
        return self.replace(name, kind, compute)

    def parked(self, name: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """Like `get`, but its arrays are left on the disk, and take memory only once they are read.

        They outlast the deletion of their file.
        """
        if not (found := self._find(name, kind)):
            release_memory()
            found = self._put(name, kind, compute())
        return found.load()

    def replace(self, name: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        """A new result, in place of any earlier one."""
        release_memory()  # What reading and the earlier stages freed would add to this one's peak.
        self._put(name, kind, value := compute())
        return value

    def map(
        self,
        name: str,
        kind: type[Result],
        function: Callable[[Any, Any], Result],
        items: Sequence[Any],
        shared: Any,
        workers: Workers,
        *,
        compressed: bool = False,
    ) -> list[Lazy[Result]]:
        """function(item, shared) for each item that an earlier run did not finish."""
        found = [self._find(f"{name}.{number}", kind) for number in range(len(items))]
        missing = [item for item, done in zip(items, found, strict=True) if not done]
        release_memory()
        results = workers.map(function, missing, shared)
        return [
            done or self._put(f"{name}.{number}", kind, next(results), compressed)
            for number, done in enumerate(found)
        ]

    def finished(self, name: str, kind: type[Result], count: int) -> list[Lazy[Result]]:
        """The results of a `map` over so many items if an earlier run left them all, or none."""
        whole = [found for n in range(count) if (found := self._find(f"{name}.{n}", kind))]
        return whole if len(whole) == count else []

    def discard(self, *names: str) -> None:
        """Start deleting numbered results. Some disks take seconds for each gigabyte."""
        if self._folder:
            files = [file for name in names for file in self._folder.glob(f"{name}.*")]
            threading.Thread(target=_delete, args=(files,), name="discard", daemon=True).start()

    def _put(
        self, name: str, kind: type[Result], value: Result, compressed: bool = False
    ) -> Lazy[Result]:
        if self._folder is None:
            return Lazy(lambda: value)
        places, size = {}, 0
        parts: list[Any] = []
        for key, array in pack("", value):
            described = array.dtype.descr if array.dtype.names else array.dtype.str
            places[key] = size, described, array.shape
            padding = bytes(-array.nbytes % _ALIGNMENT)
            parts += [array.reshape(-1).view(np.uint8).data, padding]
            size += array.nbytes + len(padding)
        if compressed:
            import zstandard

            parts = [zstandard.compress(b"".join(parts), level=1)]
        header, checksum = json.dumps([compressed, places]).encode(), 0
        with open(self._folder / f"{name}.part", "wb") as out:
            for data in (*parts, header):
                out.write(data)
                checksum = zlib.crc32(data, checksum)
            out.write(np.array([sum(map(len, parts)), checksum], "<i8").tobytes())
        os.replace(self._folder / f"{name}.part", self._folder / name)
        return Lazy(partial(_load, self._folder / name, _Layout.of(header), kind))

    def _find(self, name: str, kind: type[Result]) -> Lazy[Result] | None:
        if self._folder is None or not (self._folder / name).is_file():
            return None
        data = (self._folder / name).read_bytes()
        offset, checksum = np.frombuffer(data[-16:].rjust(16, b"\xff"), "<i8").tolist()
        if zlib.crc32(memoryview(data)[:-16]) != checksum:
            return None
        return Lazy(partial(_load, self._folder / name, _Layout.of(data[offset:-16]), kind))


def _delete(files: list[Path]) -> None:
    for file in files:
        with suppress(OSError):  # Windows keeps a file that is still mapped.
            file.unlink()


def _load(path: Path, layout: _Layout, kind: type[Result]) -> Result:
    with open(path, "rb") as file:
        data = map_file(file)
    if layout.is_compressed:
        import zstandard

        data = np.frombuffer(bytearray(zstandard.decompress(data.data)), np.uint8)
    arrays: dict[str, Array] = {
        key: np.ndarray(shape, dtype, data, offset)
        for key, (offset, dtype, shape) in layout.places.items()
    }
    return unpack("", kind, arrays)
