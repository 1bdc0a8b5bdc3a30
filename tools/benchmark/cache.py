"""Work that is done once for each state of the source, the data and the machine."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import tree2str
from tools.files import ROOT

PARTS = Path(__file__).resolve().with_name("parts")
#: The libraries whose versions may change a result.
LIBRARIES = (
    *("numpy", "numba", "sacrebleu", "langcodes", "spacy", "en_core_web_sm"),
    *("fugashi", "unidic-lite", "python-crfsuite", "sentencepiece", "torch"),
)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:12]


def contents(folders: Iterable[Path], without: Path | None = None) -> str:
    """A digest of the names and bytes of the files in some folders."""
    found = []
    for folder in folders:
        for parent, inner, names in os.walk(folder, followlinks=True):
            inner[:] = sorted(n for n in inner if n != "__pycache__" and Path(parent, n) != without)
            for path in (Path(parent, name) for name in sorted(names)):
                with open(path, "rb") as file:
                    own = hashlib.file_digest(file, "sha256").hexdigest()
                found.append((path.relative_to(folder), own))
    return digest(found)


def source_state() -> str:
    """A digest of all that makes a model. The parts only use models, so they are left out."""
    package = Path(tree2str.__file__).parent
    return contents([package, ROOT / "grammars", ROOT / "corpora", PARTS.parent], without=PARTS)


def commit() -> dict[str, Any]:
    """The commit, and whether any file differs from it. Both are None outside a clone."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()

    if not (ROOT / ".git").exists():
        return {"commit": None, "modified": None}
    return {"commit": git("rev-parse", "HEAD"), "modified": bool(git("status", "--porcelain"))}


def machine() -> dict[str, Any]:
    processor, listing = platform.processor(), Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
    versions = {}
    for name in LIBRARIES:
        for distribution in metadata.distributions(name=name):
            versions.setdefault(name, distribution.version)
    return {
        "processor": processor,
        "cores": usable_cores(),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "libraries": versions,
    }


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SourceChanged(Exception):
    """Results from two states of the source must not be mixed."""


class Cache:
    """A folder of WORK, named by the state of the source and by all else that it is given."""

    def __init__(self, work: Path, *circumstances: object) -> None:
        self.source = source_state()
        self.folder = work.resolve() / digest(self.source, *circumstances)

    def once(self, name: str, key: object, make: Callable[[Path], Any]) -> tuple[Path, Any]:
        """A folder that `make` has filled, and what it returned, which must suit JSON.

        `name` is for people, and `key` tells this work from other work of that name. Work that was
        cut short is done again from an empty folder, so that its time is that of the whole.
        """
        folder = self.folder / f"{name}.{digest(key)}"
        finished = folder / "finished.json"
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            result = make(folder)
            if source_state() != self.source:
                raise SourceChanged("the source changed during the run; start it again")
            partial = finished.with_suffix(".partial")
            partial.write_text(json.dumps(result))
            partial.replace(finished)
        return folder, json.loads(finished.read_text())
