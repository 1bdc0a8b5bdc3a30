"""The files that an output must not replace: inputs, models, and what is write-protected."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from tree2str.formats.lines import FilePath, display_name
from tree2str.formats.model_files import is_model, is_own_name
from tree2str.runtime.errors import InputError

#: A device and an inode: one file, through any link or spelling of its path.
_Identity = tuple[int, int]


def check_outputs(outputs: Iterable[FilePath], inputs: Iterable[object] = ()) -> None:
    """Refuse outputs whose writing would lose something. `-` is a standard stream.

    Inputs that are not paths, such as sentences in memory, are passed over.
    """
    paths = [source for source in inputs if isinstance(source, str | os.PathLike)]
    taken: dict[_Identity | str, FilePath] = {}
    for path in outputs:
        name = "standard output" if path == "-" else os.fspath(path)
        identity = _identity(path, sys.stdout)
        if path != "-":
            _check_file(path)
        for source in paths if identity else ():
            if identity == _identity(source, sys.stdin):
                raise _refusal(name, f"it is also an input ({display_name(source)})")
            if identity in _contents(source):
                raise _refusal(name, f"it is part of an input ({source})")
        if path != "-" and (identity or not os.path.exists(path)):
            place = identity or os.path.normcase(os.path.realpath(path))
            if place in taken:
                raise _refusal(name, f"it is the same file as another output ({taken[place]})")
            taken[place] = path


def is_protected(path: FilePath) -> bool:
    """Whether it exists and is write-protected. That holds for root too, who could write it."""
    if not os.path.exists(path):
        return False
    anyone = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return not os.stat(path).st_mode & anyone or not os.access(path, os.W_OK)


def _check_file(path: FilePath) -> None:
    if os.path.isfile(path) and is_protected(path):
        raise _refusal(os.fspath(path), "it is write-protected")
    # A link may lead into a model, and a model's own file may be a link.
    for spelling in (Path(path).absolute(), Path(os.path.realpath(path))):
        for place in (spelling, *spelling.parents):
            if is_own_name(place.name) and is_model(place.parent):
                raise _refusal(os.fspath(path), f"it belongs to the model in {place.parent}")


def _identity(path: FilePath, standard: TextIO) -> _Identity | None:
    """None for what holds no data to lose: a terminal, a pipe, or a file that is not there."""
    try:
        status = os.fstat(standard.fileno()) if path == "-" else os.stat(path)
    except (OSError, ValueError, AttributeError):  # A standard stream may be closed, or absent.
        return None
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _contents(folder: FilePath) -> Iterator[_Identity | None]:
    """The files that may be read from a folder: a model's own, or else all, as of a parser's."""
    if not os.path.isdir(folder):
        return
    if is_model(Path(folder)):
        files = [file for file in Path(folder).iterdir() if is_own_name(file.name)]
    else:
        files = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    yield from (_identity(file, sys.stdin) for file in files)


def _refusal(name: str, reason: str) -> InputError:
    return InputError(f"will not write to {name}: {reason}. Name another output")
