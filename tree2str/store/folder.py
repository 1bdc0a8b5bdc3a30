"""The model folder: a JSON manifest, and arrays that are named by their content.

Replacing the manifest commits a model, so a reader sees the old one or the new one, whole.
"""

import hashlib
import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from tree2str.formats.lines import FilePath
from tree2str.runtime.arrays import Array
from tree2str.runtime.errors import ModelError
from tree2str.store.migration import upgrade
from tree2str.systems.rules.migration import upgrade_rules
from tree2str.systems.weights import DEFAULT_WEIGHTS

log = logging.getLogger(__name__)

FORMAT = "tree2str"
VERSION = 3
MANIFEST = "manifest.json"
#: A folder holds a translation system, or else the CRFs that mark clauses.
CLAUSES = "clauses"

CHECKPOINT = re.compile(r"checkpoint-[0-9a-f]{16}")

#: So many arrays are saved at once, since each waits for the disk.
_WRITERS = 3
_LOCK = "write.lock"
_ARRAY = re.compile(r"[0-9a-f]{32}\.npy")
_LEFTOVER = re.compile(rf"({_ARRAY.pattern}|{MANIFEST})\.part")


def fingerprint(array: Array) -> str:
    digest = hashlib.sha256(repr((array.dtype.descr, array.shape)).encode())
    digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:32]


class StoredArrays(Mapping[str, Array]):
    """A folder's arrays. All are mapped at once, so that a later save cannot take one away, and
    each is checked on first use, since kernels trust what they read."""

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self._folder, self._files = folder, files
        self._arrays = {name: _map(folder / file) for name, file in files.items()}
        self._checked: set[str] = set()

    def __getitem__(self, name: str) -> Array:
        if name not in self._files:
            raise _damaged(self._folder, f"it has no array {name!r}")
        if name not in self._checked:
            if f"{fingerprint(self._arrays[name])}.npy" != self._files[name]:
                raise _damaged(self._folder, f"{self._files[name]} ({name}) fails its checksum")
            self._checked.add(name)
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def read_folder(
    path: FilePath, system: str | None = None
) -> tuple[dict[str, Any], Mapping[str, Array]]:
    """The manifest's own entries, and the arrays."""
    folder = Path(path)
    while True:
        manifest = _read_manifest(folder)
        _require_purpose(path, manifest, system)
        try:
            arrays = StoredArrays(folder, manifest["arrays"])
        except ModelError:
            if _read_manifest(folder) == manifest:
                raise
            continue  # Another run replaced the model just now.
        outer = ("format", "version", "arrays", "checksum")
        entries = {key: value for key, value in manifest.items() if key not in outer}
        if manifest["version"] == VERSION or system == CLAUSES:
            return entries, arrays
        log.info("Converting %s from an older format. Once saved or tuned, it opens faster.", path)
        if isinstance(weights := entries.get("weights"), dict):
            # Older versions gave weights to some features that could not fire.
            kept = [*DEFAULT_WEIGHTS[entries["system"]], *entries["reranking"]]
            entries["weights"] = {name: weights[name] for name in weights if name in kept}
        return entries, upgrade_rules(upgrade(arrays, manifest["version"]), manifest["version"])


def _require_purpose(path: FilePath, manifest: dict[str, Any], system: str | None) -> None:
    held, wanted = (
        "a clause model" if name == CLAUSES else "a translation model"
        for name in (manifest.get("system"), system)
    )
    if held != wanted:
        raise ModelError(f"{path} holds {held}, not {wanted}. Name another folder")


def check_destination(path: FilePath, system: str | None = None) -> None:
    """Refuse a place that holds anything but a model, or that cannot be written."""
    folder = Path(path).absolute()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise ModelError(f"cannot write a model to {path}: {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise ModelError(f"cannot write a model to {path}: {nearest} is read-only")
    if nearest != folder:
        return
    if (manifest := _parse(folder / MANIFEST)).get("format") == FORMAT:
        return _require_purpose(path, manifest, system)
    # What an interrupted first save, or a model with a damaged manifest, leaves.
    names = set(os.listdir(folder))
    ours = {
        name
        for name in names
        if _is_disposable(name) or CHECKPOINT.fullmatch(name) or name == _LOCK
    }
    if names - ours - ({MANIFEST} if _LOCK in ours else set()):
        raise ModelError(
            f"{path} is not a tree2str model and is not empty, so it is left alone. "
            "Name a new folder"
        )


def write_folder(path: FilePath, entries: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    from filelock import FileLock

    check_destination(path, entries.get("system"))
    folder = Path(path)
    digests = _map_threads(fingerprint, arrays.values())
    files = {name: f"{digest}.npy" for name, digest in zip(arrays, digests, strict=True)}
    manifest = {"format": FORMAT, "version": VERSION, **entries, "arrays": files}
    manifest["checksum"] = _checksum(manifest)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            try:
                contents = {folder / file: arrays[name] for name, file in files.items()}
                _map_threads(_write_array, contents, contents.values())
                text = json.dumps(manifest, indent=1, allow_nan=False)
                _replace(folder / MANIFEST, lambda out: out.write(text.encode()))
            finally:
                _sweep(folder)
    except OSError as error:
        raise ModelError(f"cannot write a model to {path}: {error.strerror or error}") from None


def _map_threads(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """No call outlasts this one, even after an error."""
    with ThreadPoolExecutor(_WRITERS) as pool:
        return list(pool.map(function, *columns))


def _checksum(manifest: dict[str, Any]) -> str:
    """Of everything but the weights, which users may edit."""
    fixed = {key: value for key, value in manifest.items() if key not in ("weights", "checksum")}
    return hashlib.sha256(json.dumps(fixed, sort_keys=True).encode()).hexdigest()[:32]


def _parse(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(parsed := json.loads(file.read_bytes()), dict):
            return parsed
    return {}


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        what = "is a file, not a model folder" if folder.exists() else "does not exist"
        raise ModelError(f"{folder} {what}. `tree2str train` makes a model")
    manifest = _parse(folder / MANIFEST)
    if manifest.get("format") != FORMAT:
        if any(map(CHECKPOINT.fullmatch, os.listdir(folder))):
            raise ModelError(f"training of {folder} has not finished; the same command resumes it")
        if any(_ARRAY.fullmatch(name) for name in os.listdir(folder)):
            raise _damaged(folder, f"{MANIFEST} is missing or cannot be read")
        raise ModelError(f"{folder} is not a tree2str model: it has no {MANIFEST} of ours")
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise ModelError(
            f"{folder} has format version {version}, which is newer than this tree2str reads "
            f"({VERSION}). Upgrade tree2str"
        )
    files = manifest.get("arrays")
    named = isinstance(files, dict) and all(_ARRAY.fullmatch(str(f)) for f in files.values())
    if not named or manifest.get("checksum") != _checksum(manifest):
        raise _damaged(folder, f"{MANIFEST} has been altered; only its weights may be edited")
    return manifest


def _map(file: Path) -> Array:
    try:
        # Copy-on-write, since Numba would compile each kernel again for read-only arrays.
        return np.asarray(np.lib.format.open_memmap(file, mode="c"))
    except (OSError, ValueError, TypeError, SyntaxError, TokenError, OverflowError):
        raise _damaged(file.parent, f"{file.name} is missing or cut short") from None


def _damaged(folder: Path, reason: str) -> ModelError:
    return ModelError(f"the model in {folder} is damaged: {reason}. Restore it or train it again")


def _is_whole(file: Path) -> bool:
    with suppress(ModelError):
        return fingerprint(_map(file)) == file.stem
    return False


def _write_array(file: Path, array: Array) -> None:
    if not _is_whole(file):
        _replace(file, lambda out: np.save(out, array))


def _is_disposable(name: str) -> bool:
    return bool(_ARRAY.fullmatch(name) or _LEFTOVER.fullmatch(name))


def _replace(file: Path, write: Callable[..., object]) -> None:
    partial = file.with_name(f"{file.name}.part")
    out: BinaryIO
    with open(partial, "wb") as out:
        write(out)
        out.flush()
        os.fsync(out.fileno())
    os.replace(partial, file)


def _sweep(folder: Path) -> None:
    """Delete our files that the committed manifest does not name."""
    files = _parse(folder / MANIFEST).get("arrays")
    used = set(map(str, files.values())) if isinstance(files, dict) else set()
    for name in os.listdir(folder):
        if _is_disposable(name) and name not in used:
            with suppress(OSError):  # Windows keeps a mapped file until its reader is done.
                (folder / name).unlink()
