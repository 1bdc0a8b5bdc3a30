"""The model folder: a JSON manifest, and arrays that are named by their content.

Replacing the manifest commits a model, so a reader sees the old one or the new one, whole.
"""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tree2str.formats.lines import FilePath
from tree2str.formats.model_files import (
    ARRAY,
    CHECKPOINT,
    FORMAT,
    LOCK,
    MANIFEST,
    PARTIAL,
    parse_manifest,
)
from tree2str.formats.overwriting import is_protected
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import ModelError
from tree2str.runtime.mapping import map_file
from tree2str.store.array_file import ENDING, read_array, read_plain_array, write_array

log = logging.getLogger(__name__)

VERSION = 3
#: A folder holds a translation system, or else the CRFs that mark clauses.
CLAUSES = "clauses"

#: So many arrays are saved at once, since each waits for the disk.
_WRITERS = 3
#: Threads that want one array wait for it, and do not each make a copy.
_unpacking = threading.Lock()


def fingerprint(array: Array) -> str:
    digest = hashlib.sha256(repr((array.dtype.descr, array.shape)).encode())
    digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:32]


class StoredArrays(Mapping[str, Array]):
    """A folder's arrays. All the files are mapped at once, so that a later save cannot take one
    away. Each is unpacked and checked on first use, since kernels trust what they read."""

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self._folder, self._files = folder, files
        with _explaining(f"cannot read the model in {folder}"):
            self._unread = {name: _map(folder / file) for name, file in files.items()}
        self._arrays: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._files:
            raise _damaged(self._folder, f"it has no array {name!r}")
        with _unpacking:
            if name not in self._arrays:
                self._arrays[name] = _checked(self._folder / self._files[name], self._unread[name])
                del self._unread[name]
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def read_folder(
    path: FilePath, system: str | None = None
) -> tuple[dict[str, Any], Mapping[str, Array]]:
    """The manifest's own entries with its format `version`, and the arrays as they were stored."""
    folder = Path(path)
    while True:
        last_save, manifest = _last_save(folder), _read_manifest(folder)
        _require_purpose(path, manifest, system)
        try:
            arrays = StoredArrays(folder, manifest["arrays"])
        except ModelError:
            if _last_save(folder) == last_save:
                raise
            continue  # Another run replaced the model just now.
        outer = ("format", "arrays", "checksum")
        return {key: value for key, value in manifest.items() if key not in outer}, arrays


def _last_save(folder: Path) -> tuple[int, int] | None:
    """What differs after any save, even one that puts back the model that was there before."""
    with suppress(OSError):
        status = (folder / MANIFEST).stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _require_purpose(path: FilePath, manifest: dict[str, Any], system: str | None) -> None:
    held, wanted = (
        "a clause model" if name == CLAUSES else "a translation model"
        for name in (manifest.get("system"), system)
    )
    if held != wanted:
        raise ModelError(f"{path} holds {held}, not {wanted}. Name another folder")


def check_destination(path: FilePath, system: str | None = None) -> None:
    """Refuse a place that holds anything but a model, or that cannot or should not be written."""
    folder, failure = Path(path).absolute(), f"cannot write a model to {path}"
    with _explaining(failure):
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not nearest.is_dir():
            raise ModelError(f"{failure}: {nearest} is a file")
        if not os.access(nearest, os.W_OK):
            raise ModelError(f"{failure}: {nearest} is read-only")
        if nearest != folder:
            return
        if is_protected(folder) or is_protected(folder / MANIFEST):
            raise ModelError(f"{failure}: it is write-protected. Name another folder")
        manifest = parse_manifest(folder)
        if manifest.get("format") == FORMAT:
            _require_purpose(path, manifest, system)
        elif not _holds_only_remains(folder):
            raise ModelError(
                f"{path} is not a tree2str model and is not empty, so it is left alone. "
                "Name a new folder"
            )


def _holds_only_remains(folder: Path) -> bool:
    """Whether all in it is what an interrupted run, or a model with a damaged manifest, leaves.

    Other programs name files as we do, so the proof is an array that is named by its checksum.
    """
    names = [
        name
        for name in os.listdir(folder)
        if not (name.endswith(PARTIAL) or CHECKPOINT.fullmatch(name))
    ]
    if LOCK in names and (folder / LOCK).stat().st_size == 0:
        names.remove(LOCK)
    if not names:
        return True
    arrays = [name for name in names if ARRAY.fullmatch(name)]
    manifest = parse_manifest(folder)
    if set(names) - {*arrays, MANIFEST} or (manifest and "arrays" not in manifest):
        return False
    if any(_is_whole(folder / name) for name in arrays):
        return True
    return parse_manifest(folder).get("format") == FORMAT  # Another run has just saved here.


def write_folder(path: FilePath, entries: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    from filelock import FileLock

    check_destination(path, entries.get("system"))
    folder = Path(path)
    digests = _map_threads(fingerprint, arrays.values())
    files = {name: digest + ENDING for name, digest in zip(arrays, digests, strict=True)}
    manifest = {"format": FORMAT, "version": VERSION, **entries, "arrays": files}
    manifest["checksum"] = _checksum(manifest)
    text = json.dumps(manifest, indent=1, allow_nan=False, default=_plain)
    contents = {folder / file: arrays[name] for name, file in files.items()}
    with _explaining(f"cannot write a model to {path}"):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            replaced = _committed_arrays(folder)
            added = set(files.values()) - set(os.listdir(folder))
            try:
                _map_threads(_write_array, contents, contents.values())
                _replace(folder / MANIFEST, lambda out: out.write(text.encode()))
            except BaseException:
                _sweep(folder, lambda name: name in added)
                raise
            # A whole array that no manifest names was left by a save that was killed.
            _sweep(folder, lambda name: name in replaced or _is_whole(folder / name))


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    """Give the system's own reason, such as permissions or too many open files. It is no damage."""
    try:
        yield
    except OSError as error:
        raise ModelError(f"{failure}: {error.strerror or error}") from None


def _plain(value: object) -> Any:
    """A NumPy number among the settings, as JSON can write it."""
    if not isinstance(value, np.generic):
        raise TypeError(f"a manifest cannot hold {value!r}")
    return value.item()


def _map_threads(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """No call outlasts this one, even after an error."""
    with ThreadPoolExecutor(_WRITERS) as pool:
        return list(pool.map(function, *columns))


def _checksum(manifest: dict[str, Any]) -> str:
    """Of everything but the weights, which users may edit."""
    fixed = {key: value for key, value in manifest.items() if key not in ("weights", "checksum")}
    text = json.dumps(fixed, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _read_manifest(folder: Path) -> dict[str, Any]:
    with _explaining(f"cannot read the model in {folder}"):
        if not folder.is_dir():
            what = "is a file, not a model folder" if folder.exists() else "does not exist"
            raise ModelError(f"{folder} {what}. `tree2str train` makes a model")
        manifest = parse_manifest(folder)
        if manifest.get("format") != FORMAT:
            names = os.listdir(folder)
            if any(map(CHECKPOINT.fullmatch, names)):
                raise ModelError(
                    f"training of {folder} has not finished; the same command resumes it"
                )
            if any(ARRAY.fullmatch(name) and _is_whole(folder / name) for name in names):
                raise _damaged(folder, f"{MANIFEST} is missing or cannot be read")
            raise ModelError(f"{folder} is not a tree2str model: it has no {MANIFEST} of ours")
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise ModelError(
            f"{folder} has format version {version}, which is newer than this tree2str reads "
            f"({VERSION}). Upgrade tree2str"
        )
    files = manifest.get("arrays")
    named = isinstance(files, dict) and all(ARRAY.fullmatch(str(f)) for f in files.values())
    if not named or manifest.get("checksum") != _checksum(manifest):
        raise _damaged(folder, f"{MANIFEST} has been altered; only its weights may be edited")
    return manifest


def _map(file: Path) -> Array:
    """A file's bytes, which are paged in as they are read."""
    try:
        with open(file, "rb") as stream:
            if os.fstat(stream.fileno()).st_size == 0:
                raise _damaged(file.parent, f"{file.name} is empty")
            return map_file(stream)
    except (FileNotFoundError, IsADirectoryError):
        raise _damaged(file.parent, f"{file.name} is missing") from None


def _checked(file: Path, data: Array) -> Array:
    """The array in a file's bytes, which must be the one that the file is named for."""
    try:
        array = read_array(data) if file.suffix == ENDING else read_plain_array(data)
    except ValueError:
        raise _damaged(file.parent, f"{file.name} is cut short or is not an array") from None
    if fingerprint(array) != file.stem:
        raise _damaged(file.parent, f"{file.name} fails its checksum")
    return array


def _damaged(folder: Path, reason: str) -> ModelError:
    return ModelError(f"the model in {folder} is damaged: {reason}. Restore it or train it again")


def _is_whole(file: Path) -> bool:
    with suppress(ModelError):
        _checked(file, _map(file))
        return True
    return False


def _write_array(file: Path, array: Array) -> None:
    if not _is_whole(file):
        _replace(file, lambda out: write_array(out, array))


def _replace(file: Path, write: Callable[..., object]) -> None:
    partial = file.with_name(file.name + PARTIAL)
    out: BinaryIO
    with open(partial, "wb") as out:
        write(out)
        out.flush()
        os.fsync(out.fileno())
    os.replace(partial, file)


def _committed_arrays(folder: Path) -> set[str]:
    files = parse_manifest(folder).get("arrays")
    return set(map(str, files.values())) if isinstance(files, dict) else set()


def _sweep(folder: Path, is_ours: Callable[[str], bool]) -> None:
    """Delete half-written files, and those of our arrays that the manifest does not name."""
    try:
        unused = set(os.listdir(folder)) - _committed_arrays(folder)
    except OSError:  # Then there is no knowing which are used.
        return
    for name in unused:
        with suppress(OSError):  # Windows keeps a mapped file until its reader is done.
            if name.endswith(PARTIAL) or (ARRAY.fullmatch(name) and is_ours(name)):
                (folder / name).unlink()
