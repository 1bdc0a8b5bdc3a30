"""Which tree2str this is: its version number, and more exactly, a digest of its code."""

import hashlib
from functools import cache

from tree2str.runtime.resources import PACKAGE

__version__ = "0.2.0.dev0"


@cache
def code_digest() -> str:
    """Of all the package's source. It is the same on any system, whatever its line ends."""
    digest = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py"), key=lambda file: file.parts):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
