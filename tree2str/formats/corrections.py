"""A file of corrections: on each line, a JSON object with a "source" and a "target"."""

import json
import logging
import os
from pathlib import Path

from tree2str.formats.lines import FilePath, display_name, read_blocks
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)


def read_corrections(path: FilePath) -> list[tuple[str, str]]:
    """The pairs, oldest first. One that a crash cut short was not acknowledged, and is skipped."""
    name, pairs = display_name(path), []
    content = b"".join(read_blocks(path)).removeprefix(b"\xef\xbb\xbf")
    for number, line in enumerate(content.split(b"\n"), 1):
        if pair := _pair(line):
            pairs.append(pair)
        elif _is_cut_short(line):
            log.warning("%s:%d: skipped a correction that was cut short", name, number)
        elif line.strip():
            raise InputError(
                f"{name}:{number}: expected a correction in UTF-8, such as "
                '{"source": "Yes", "target": "Oui"}'
            )
    return pairs


def _pair(line: bytes) -> tuple[str, str] | None:
    try:
        record = json.loads(line.decode())
    except (ValueError, RecursionError):
        return None
    match record:
        case {"source": str(source), "target": str(target)}:
            return source, target
    return None


def _is_cut_short(line: bytes) -> bool:
    """Whether it is the start of a line as `append_correction` writes them."""
    import regex

    text = rb'"(?:[^"\\]|\\.)*+"'
    pattern = rb'\{"source": %s, "target": %s\}' % (text, text)
    match = regex.fullmatch(pattern, line, partial=True)
    return bool(line and match and match.partial)


def start_corrections(path: FilePath) -> list[tuple[str, str]]:
    """The pairs of a file that is to be added to. It is made if there is none."""
    if path == "-" or Path(path).suffix.lower() in (".gz", ".bz2", ".xz"):
        raise InputError(f"corrections are added to a plain file, and {path} cannot be one")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is not a file, so it cannot keep corrections")
    open(path, "ab").close()
    if os.name == "posix":  # The file's name must outlast a crash too.
        folder = os.open(Path(path).resolve().parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return read_corrections(path)


def append_correction(path: FilePath, source: str, target: str) -> None:
    """When this returns, the pair is on the disk. Nothing that the file holds is rewritten."""
    line = json.dumps({"source": source, "target": target}, ensure_ascii=False) + "\n"
    with open(path, "a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            line = "\n" + line
        file.write(line.encode())
        file.flush()
        os.fsync(file.fileno())
