"""Open parallel corpora, listed in corpora/catalogue.toml and downloaded on request."""

import hashlib
import logging
import os
import tomllib
from pathlib import Path
from typing import Any

from tree2str.formats.lines import FilePath
from tree2str.formats.output import write_file
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.progress import tracked
from tree2str.runtime.resources import shipped

log = logging.getLogger(__name__)

#: This environment variable names a server to ask in place of the catalogue's.
MIRROR = "TREE2STR_MIRROR"
MAX_BYTES = 1 << 28
BLOCK_BYTES = 64_000
TIMEOUT = 60


def catalogue() -> dict[str, Any]:
    return tomllib.loads(shipped("corpora", "catalogue.toml").read_text(encoding="utf-8"))


def download(name: str, folder: FilePath) -> list[Path]:
    """Fetch a corpus's files. One is put in place only when its checksum is right."""
    listed = catalogue()
    require_choice("corpus", name, tuple(listed["corpora"]))
    entry, server = listed["corpora"][name], os.environ.get(MIRROR) or listed["server"]
    paths = []
    for file_name, file in entry["files"].items():
        paths.append(path := Path(folder, file_name))
        if not path.exists():
            content = _fetch(f"{server.rstrip('/')}/{file['path']}", file_name)
            if hashlib.sha256(content).hexdigest() != file["sha256"]:
                raise InputError(f"{file_name} arrived with the wrong checksum and was not kept")
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, content)
        elif hashlib.sha256(path.read_bytes()).hexdigest() != file["sha256"]:
            raise InputError(
                f"{path} exists and is another file. Remove it, or name another folder"
            )
    log.info("%s. Licence: %s", entry["credit"], entry["licence"])
    return paths


def _fetch(address: str, name: str) -> bytes:
    import requests

    content = bytearray()
    try:
        with requests.get(address, stream=True, timeout=TIMEOUT) as response:
            response.raise_for_status()
            length = response.headers.get("Content-Length", "")
            for block in tracked(
                response.iter_content(BLOCK_BYTES),
                f"Downloading {name}",
                "kB",
                total=lambda: int(length) // 1000 if length.isdecimal() else None,
                size=lambda block: len(block) // 1000,
            ):
                content += block
                if len(content) >= MAX_BYTES:
                    break
    except (OSError, ValueError) as error:
        raise InputError(f"cannot download {address}: {error}") from None
    return bytes(content)
