"""The names of a model folder's own files. `store` writes them, and nothing else may."""

import json
import re
from pathlib import Path
from typing import Any

FORMAT = "tree2str"
MANIFEST = "manifest.json"
LOCK = "write.lock"
#: The ending of a file that is still being written.
PARTIAL = ".tree2str-part"
ARRAY = re.compile(r"[0-9a-f]{32}\.(zst|npy)")
CHECKPOINT = re.compile(r"checkpoint-[0-9a-f]{16}")
#: The checkpoint of `--parser`. Runs share it, since its files are named by their text.
PARSES = "checkpoint-" + "0" * 16


def parse_manifest(folder: Path) -> dict[str, Any]:
    """Empty if it is missing, or is not a JSON object. Any other failure to read is an OSError."""
    try:
        parsed = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def is_model(folder: Path) -> bool:
    return parse_manifest(folder).get("format") == FORMAT


def is_own_name(name: str) -> bool:
    name = name.lower()  # On macOS and Windows, MANIFEST.JSON is the same file.
    return name in (MANIFEST, LOCK) or bool(ARRAY.fullmatch(name) or CHECKPOINT.fullmatch(name))
